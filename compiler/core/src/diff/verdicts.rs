//! Whether some request gets a more permissive verdict from one policy than from the other.

use serde_json::Value;
use skillguard_core::{Verdict, field};
use skillguard_format::condition::Path;
use skillguard_format::program::{Fields, Lowering, Operand, Test};
use skillguard_format::shape::Shape;
use skillguard_format::{Evaluator, Policy};

use super::phases::may_keep_open;
use super::{Change, Pair, Relation, Witness};
use crate::prove::{OverBudget, Proof, Prover, RuleTests, Subject, replay};

const SOFT_VERDICTS: [Verdict; 3] = [Verdict::Allow, Verdict::Confirm, Verdict::Replan];
const MOST_WITNESSES: usize = 8;
/// After this many rules have used up their budget, the answer is unknown and the rest are not tried.
const MAX_UNPROVED: usize = 3;

pub(super) struct Comparison<'p> {
    policies: [&'p Policy; 2],
    /// For the whole policies, made when a witness first needs them.
    evaluators: Option<[Evaluator; 2]>,
    same_context: bool,
    unproved: usize,
}

/// One policy's rules for the messages being compared.
struct Side {
    rules: Vec<RuleTests>,
    /// The envelope has no key that only the other policy allows.
    valid: Test,
}

impl Side {
    fn at_most(&self, verdict: Verdict) -> Test {
        Test::and([
            self.valid.clone(),
            Test::or(
                self.rules
                    .iter()
                    .map(|rule| rule.at_most(verdict, &Test::Confirmed)),
            ),
        ])
    }

    fn more_permissive_than(&self, other: &Side) -> Test {
        Test::or(
            SOFT_VERDICTS
                .map(|verdict| Test::and([self.at_most(verdict), !other.at_most(verdict)])),
        )
    }
}

fn added_keys(policy: &Policy) -> impl Iterator<Item = &str> {
    let is_built_in = |key: &&str| field::BUILT_IN.contains(&(field::ENVELOPE, key));
    policy
        .envelope
        .iter()
        .flat_map(Shape::fields)
        .map(|field| field.name.as_str())
        .filter(move |key| !is_built_in(key))
}

impl<'p> Comparison<'p> {
    pub fn new(old: &'p Policy, new: &'p Policy) -> Self {
        let answers = |policy: &'p Policy| {
            policy
                .holes
                .iter()
                .map(|hole| (&hole.name, &hole.answers))
                .collect::<Vec<_>>()
        };
        let same_context = old.envelope == new.envelope
            && old.phases == new.phases
            && answers(old) == answers(new);
        Comparison {
            policies: [old, new],
            evaluators: None,
            same_context,
            unproved: 0,
        }
    }

    fn is_unchanged(&self, pair: &Pair) -> bool {
        let [old, new] = self.policies;
        let same = |subjects| match subjects {
            (&Subject::Action(before), &Subject::Action(after)) => {
                let (before, after) = (&old.actions[before], &new.actions[after]);
                (&before.on, &before.args, &before.rule) == (&after.on, &after.args, &after.rule)
            }
            (&Subject::Event(before), &Subject::Event(after)) => {
                old.events[before] == new.events[after]
            }
            _ => false,
        };
        self.same_context
            && pair.old.len() == pair.new.len()
            && pair.old.iter().zip(&pair.new).all(same)
    }

    pub fn compare(&mut self, pair: &Pair, change: &mut Change) {
        if !self.is_unchanged(pair)
            && (self.unproved == MAX_UNPROVED || self.prove(pair, change) == Err(OverBudget))
        {
            self.unproved = MAX_UNPROVED.min(self.unproved + 1);
            change.note(
                Relation::Unknown,
                "could not prove anything: the clauses take the solver too many steps",
            );
        }
    }

    fn prove(&mut self, pair: &Pair, change: &mut Change) -> Proof<()> {
        let mut fields = Fields::default();
        self.policies
            .iter()
            .flat_map(|policy| added_keys(policy))
            .for_each(|key| _ = fields.add(field::ENVELOPE, key));
        let [old, new] = [(0, &pair.old), (1, &pair.new)].map(|(side, subjects)| {
            let (policy, other) = (self.policies[side], self.policies[1 - side]);
            let mut lowering = Lowering::sharing(policy, std::mem::take(&mut fields));
            let rules = subjects
                .iter()
                .map(|subject| RuleTests::of(&mut lowering, *subject))
                .collect();
            let foreign = added_keys(other).filter(|key| added_keys(policy).all(|own| own != *key));
            let valid = Test::and(foreign.map(|key| {
                !Operand::Field(lowering.field(&Path::of(&["envelope", key]))).exists()
            }));
            fields = lowering.fields;
            Side { rules, valid }
        });
        let (looser, tighter, mut prover) = (
            new.more_permissive_than(&old),
            old.more_permissive_than(&new),
            Prover::default(),
        );
        let (may_loosen, may_tighten) = (
            prover.possible(&fields, &[&looser])?,
            prover.possible(&fields, &[&tighter])?,
        );
        if may_loosen {
            self.loosenings(&fields, &mut prover, (&old, &new), &looser, change)?;
        }
        let no_longer_allowed =
            Test::and([old.at_most(Verdict::Allow), !new.at_most(Verdict::Allow)]);
        if may_tighten
            && pair
                .old
                .iter()
                .any(|subject| may_keep_open(self.policies[0], *subject))
            && prover.possible(&fields, &[&no_longer_allowed])?
        {
            change.note(
                Relation::Unknown,
                "a refused message no longer moves the phase, which may keep another action open",
            );
        // Beside a loosening, a tightening counts only if it is real. Alone, it is safe either way.
        } else if may_tighten && (!may_loosen || self.find(&fields, &[&tighter], &[], 0)?.is_some())
        {
            change.note(
                Relation::Tighter,
                if may_loosen {
                    "other requests are treated more strictly"
                } else {
                    "no request is treated more permissively"
                },
            );
        }
        Ok(())
    }

    /// One witness for each clause of the old rule that a request can now get past.
    fn loosenings(
        &mut self,
        fields: &Fields,
        prover: &mut Prover,
        (old, new): (&Side, &Side),
        looser: &Test,
        change: &mut Change,
    ) -> Proof<()> {
        let obstacles: Vec<Test> = old
            .rules
            .iter()
            .flat_map(|rule| &rule.clauses)
            .map(|clause| !clause.passes())
            .collect();
        let reached = Test::or(old.rules.iter().map(|rule| rule.reached.clone()));
        let goals = obstacles
            .iter()
            .map(|obstacle| Test::and([reached.clone(), obstacle.clone()]))
            .chain([!reached.clone(), Test::TRUE]);
        let mut wishes = vec![!Test::Confirmed, new.at_most(Verdict::Allow)];
        wishes.extend(obstacles.iter().take(64).map(|obstacle| !obstacle.clone()));
        wishes.push(Operand::Field(field::SENDER_ID).one_of_texts(["agent"]));
        let mut unexplained = vec![looser.clone()];
        for goal in goals {
            let question: Vec<_> = unexplained.iter().chain([&goal]).collect();
            if change.witnesses.len() < MOST_WITNESSES
                && prover.possible(fields, &question)?
                && let Some(witness) = self.find(fields, &question, &wishes, 1)?
            {
                change.witnesses.push(witness);
                unexplained.push(!goal);
            }
        }
        match change.witnesses.len() {
            0 => change.note(
                Relation::Unknown,
                "could not prove that it is no looser, nor find a request that shows it is",
            ),
            _ => change.note(
                Relation::Looser,
                "some requests are treated more permissively",
            ),
        }
        Ok(())
    }

    /// A request that the evaluator confirms to get the more permissive verdict from side `permissive`.
    fn find(
        &mut self,
        fields: &Fields,
        goal: &[&Test],
        wishes: &[Test],
        permissive: usize,
    ) -> Proof<Option<Witness>> {
        let evaluators = self
            .evaluators
            .get_or_insert_with(|| self.policies.map(Evaluator::new));
        let mut sentence = String::new();
        let confirm = |request: &Value| {
            let decisions = evaluators
                .each_mut()
                .map(|evaluator| replay(evaluator, request));
            let (lenient, strict) = (&decisions[permissive], &decisions[1 - permissive]);
            let reasons: Vec<_> = strict
                .failed()
                .map(|failure| format!("{}: {}", failure.id, failure.reason))
                .collect();
            sentence = format!(
                "now {}, was {} for {}",
                lenient.verdict().name(),
                strict.verdict().name(),
                reasons.join("; ")
            );
            lenient.verdict() < strict.verdict()
        };
        Ok(Prover::find(fields, goal, wishes, confirm)?
            .map(|request| Witness { request, sentence }))
    }
}
