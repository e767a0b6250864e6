//! Whether some request gets a more permissive verdict from one policy than from the other.

use serde_json::Value;
use skillguard_core::{Verdict, field};
use skillguard_format::condition::Path;
use skillguard_format::program::{Fields, Lowering, Operand, Test};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::joined;
use skillguard_format::{Decision, Evaluator, Policy};

use super::memory::may_keep_open;
use super::{Change, Relation, RulePair, Witness};
use crate::prove::{OverBudget, Proof, Prover, RuleId, RuleTests, replay, usual_sender};

/// The verdicts that are more permissive than some other.
const PERMISSIVE_VERDICTS: [Verdict; 3] = [Verdict::Allow, Verdict::Confirm, Verdict::Replan];
const MAX_WITNESSES: usize = 8;
/// A witness is made to pass this many of the old rule's other clauses, where it can.
const MAX_WISHED_CLAUSES: usize = 64;
/// After this many rules have used up their budget, the answer is unknown and the rest are not
/// tried.
const MAX_UNPROVED: usize = 3;

/// Compares the verdicts of two policies, one pair of rules at a time.
pub(super) struct Verdicts<'p> {
    old: &'p Policy,
    new: &'p Policy,
    /// For the whole old and new policies. They are made when a witness first needs them.
    evaluators: Option<[Evaluator; 2]>,
    /// Whether the policies agree on all that a rule's verdict depends on, outside the rule.
    same_context: bool,
    /// How many pairs have used up their budget.
    unproved: usize,
}

/// Which way a witness shows that the policy has moved.
#[derive(Clone, Copy)]
enum Direction {
    Looser,
    Tighter,
}

/// One policy's side of a pair, as tests.
struct Side {
    rules: Vec<RuleTests>,
    /// The envelope has no key that only the other policy allows.
    has_no_foreign_key: Test,
}

impl Side {
    /// Lowers the rules of `policy`. Both sides add to the same `fields`, so that their tests speak
    /// of the same request.
    fn lower(policy: &Policy, rules: &[RuleId], other: &Policy, fields: &mut Fields) -> Side {
        let mut lowering = Lowering::sharing(policy, std::mem::take(fields));
        let rules = rules
            .iter()
            .map(|id| RuleTests::of(&mut lowering, *id))
            .collect();
        let mut absences = Vec::new();
        for key in added_envelope_keys(other) {
            if !added_envelope_keys(policy).any(|known| known == key) {
                let field = lowering.field(&Path::of(&["envelope", key]));
                absences.push(!Operand::Field(field).exists());
            }
        }
        *fields = lowering.fields;
        Side {
            rules,
            has_no_foreign_key: Test::and(absences),
        }
    }

    /// This side's verdict is `verdict` or a more permissive one.
    fn at_most(&self, verdict: Verdict) -> Test {
        let rules = self.rules.iter();
        let by_some_rule = Test::or(rules.map(|rule| rule.at_most(verdict, &Test::Confirmed)));
        Test::and([self.has_no_foreign_key.clone(), by_some_rule])
    }

    fn more_permissive_than(&self, other: &Side) -> Test {
        let only_here = |verdict| Test::and([self.at_most(verdict), !other.at_most(verdict)]);
        Test::or(PERMISSIVE_VERDICTS.map(only_here))
    }
}

/// Both sides of a pair, and the prover that compares them.
struct LoweredPair {
    old: Side,
    new: Side,
    fields: Fields,
    prover: Prover,
}

impl LoweredPair {
    fn possible(&mut self, tests: &[&Test]) -> Proof<bool> {
        self.prover.possible(&self.fields, tests)
    }
}

/// The keys that the policy's `schema envelope` adds to the built-in ones.
fn added_envelope_keys(policy: &Policy) -> impl Iterator<Item = &str> {
    let declared = policy.envelope.iter().flat_map(Shape::fields);
    declared
        .map(|field| field.name.as_str())
        .filter(|key| !field::BUILT_IN.contains(&(field::ENVELOPE, key)))
}

fn hole_answers(policy: &Policy) -> impl Iterator<Item = (&String, &Vec<Value>)> {
    policy.holes.iter().map(|hole| (&hole.name, &hole.answers))
}

impl<'p> Verdicts<'p> {
    pub fn new(old: &'p Policy, new: &'p Policy) -> Self {
        let same_context = old.envelope == new.envelope
            && old.phases == new.phases
            && hole_answers(old).eq(hole_answers(new));
        Verdicts {
            old,
            new,
            evaluators: None,
            same_context,
            unproved: 0,
        }
    }

    /// `preconditions_differ` says whether the pair has changed in more than its clauses.
    pub fn compare(&mut self, pair: &RulePair, preconditions_differ: bool, change: &mut Change) {
        if self.is_unchanged(pair) {
            return;
        }
        let preconditions_differ = preconditions_differ || !self.same_context;
        if self.unproved >= MAX_UNPROVED
            || self.prove(pair, preconditions_differ, change) == Err(OverBudget)
        {
            self.unproved += 1;
            let detail = "could not prove anything: the clauses take the solver too many steps";
            change.note(Relation::Unknown, detail);
        }
    }

    /// Whether the two sides are the same as written, so that there is nothing to prove.
    fn is_unchanged(&self, pair: &RulePair) -> bool {
        let is_same =
            |(old, new): (&RuleId, &RuleId)| match (old.action(self.old), new.action(self.new)) {
                (Some(before), Some(after)) => {
                    before.on == after.on && before.args == after.args && before.rule == after.rule
                }
                (None, None) => old.event(self.old) == new.event(self.new),
                (Some(_), None) | (None, Some(_)) => false,
            };
        self.same_context
            && pair.old.len() == pair.new.len()
            && pair.old.iter().zip(&pair.new).all(is_same)
    }

    fn lower(&self, pair: &RulePair) -> LoweredPair {
        let mut fields = Fields::default();
        for key in added_envelope_keys(self.old).chain(added_envelope_keys(self.new)) {
            fields.add(field::ENVELOPE, key);
        }
        LoweredPair {
            old: Side::lower(self.old, &pair.old, self.new, &mut fields),
            new: Side::lower(self.new, &pair.new, self.old, &mut fields),
            fields,
            prover: Prover::default(),
        }
    }

    fn prove(
        &mut self,
        pair: &RulePair,
        preconditions_differ: bool,
        change: &mut Change,
    ) -> Proof<()> {
        let mut lowered = self.lower(pair);
        let looser = lowered.new.more_permissive_than(&lowered.old);
        let tighter = lowered.old.more_permissive_than(&lowered.new);
        let may_loosen = lowered.possible(&[&looser])?;
        let may_tighten = lowered.possible(&[&tighter])?;
        if may_loosen {
            self.explain_loosening(&mut lowered, looser, preconditions_differ, change)?;
        }
        if !may_tighten {
            return Ok(());
        }

        let no_longer_allowed = Test::and([
            lowered.old.at_most(Verdict::Allow),
            !lowered.new.at_most(Verdict::Allow),
        ]);
        let refusal_matters = pair.old.iter().any(|id| may_keep_open(self.old, *id));
        if refusal_matters && lowered.possible(&[&no_longer_allowed])? {
            let detail =
                "a refused message no longer moves the phase, which may keep another action open";
            change.note(Relation::Unknown, detail);
        } else if !may_loosen && !change.relation.is_safe() {
            // Another part of the change may be looser, so the sentence below would be false.
            change.relation = change.relation.with(Relation::Tighter);
        } else if !may_loosen {
            // Alone, a tightening is safe whether or not a real request shows it.
            change.note(Relation::Tighter, "no request is treated more permissively");
        } else {
            let witness = self.witness(&lowered.fields, &[&tighter], &[], Direction::Tighter)?;
            if witness.is_some() {
                change.note(
                    Relation::Tighter,
                    "other requests are treated more strictly",
                );
            }
        }
        Ok(())
    }

    /// Finds one witness for each clause of the old rule that a request can now get past, and one for
    /// what has changed beside the clauses. `looser` holds of the requests that are treated more
    /// permissively.
    fn explain_loosening(
        &mut self,
        lowered: &mut LoweredPair,
        looser: Test,
        preconditions_differ: bool,
        change: &mut Change,
    ) -> Proof<()> {
        let old_rules = &lowered.old.rules;
        let old_clauses = old_rules.iter().flat_map(|rule| &rule.clauses);
        let old_failures: Vec<Test> = old_clauses.map(|clause| !clause.passes()).collect();
        let reached = Test::or(old_rules.iter().map(|rule| rule.reached.clone()));

        // Why the old policy was stricter: a clause failed, no rule was reached, or anything else.
        let mut causes = Vec::new();
        for failure in &old_failures {
            causes.push(Test::and([reached.clone(), failure.clone()]));
        }
        causes.extend(preconditions_differ.then_some(!reached));
        causes.push(Test::TRUE);

        let mut wishes = vec![!Test::Confirmed, lowered.new.at_most(Verdict::Allow)];
        for failure in old_failures.into_iter().take(MAX_WISHED_CLAUSES) {
            wishes.push(!failure);
        }
        wishes.push(usual_sender());

        // The requests that are treated more permissively, for no cause that has a witness yet.
        let mut unexplained = vec![looser];
        for cause in causes {
            let is_explained = cause == Test::TRUE && !change.witnesses.is_empty();
            if is_explained || change.witnesses.len() >= MAX_WITNESSES {
                break;
            }
            let goal: Vec<&Test> = unexplained.iter().chain([&cause]).collect();
            if lowered.possible(&goal)?
                && let Some(witness) =
                    self.witness(&lowered.fields, &goal, &wishes, Direction::Looser)?
            {
                change.witnesses.push(witness);
                unexplained.push(!cause);
            }
        }

        if change.witnesses.is_empty() {
            let detail =
                "could not prove that it is no looser, nor find a request that shows it is";
            change.note(Relation::Unknown, detail);
        } else if change.details.is_empty() {
            let detail = "some requests are treated more permissively";
            change.note(Relation::Looser, detail);
        } else {
            change.relation = change.relation.with(Relation::Looser);
        }
        Ok(())
    }

    /// A request that meets `goal`, and whose verdict the evaluators confirm to have moved that
    /// way.
    fn witness(
        &mut self,
        fields: &Fields,
        goal: &[&Test],
        wishes: &[Test],
        direction: Direction,
    ) -> Proof<Option<Witness>> {
        let [old_evaluator, new_evaluator] = self
            .evaluators
            .get_or_insert_with(|| [self.old, self.new].map(Evaluator::new));
        let mut sentence = String::new();
        let has_moved = |request: &Value| {
            let old = replay(old_evaluator, request);
            let new = replay(new_evaluator, request);
            sentence = contrast(&old, &new);
            match direction {
                Direction::Looser => new.verdict() < old.verdict(),
                Direction::Tighter => new.verdict() > old.verdict(),
            }
        };
        let request = Prover::find(fields, goal, wishes, has_moved)?;
        Ok(request.map(|request| Witness { request, sentence }))
    }
}

/// "now allow, was deny for ..".
fn contrast(old: &Decision, new: &Decision) -> String {
    let reasons = old
        .failed()
        .map(|failure| format!("{}: {}", failure.id, failure.reason));
    format!(
        "now {}, was {} for {}",
        new.verdict().name(),
        old.verdict().name(),
        joined(reasons, "; ")
    )
}
