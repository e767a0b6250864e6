//! `assertion-fails` and `vacuous-assertion`: proves each `never` line, for every order of calls.
//!
//! No clause can read the phase, and the state may be anything at each call. So whether a rule's
//! clauses can pass is one question for the prover, and the order of calls is a search among phases:
//!
//! 1. Those of the line's actions are kept whose clauses can pass with no person's yes.
//! 2. `search` looks for the shortest way to a phase in which one of them runs. No way is a proof.
//! 3. `sequence` finds a request for each step of that way, and has the evaluator confirm them.
//! 4. `test_source` writes them as a test, for the quick fix.

mod search;
mod sequence;
mod test_source;

use std::collections::HashSet;

use skillguard_format::program::{Lowering, Test};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Span;

use self::search::{Search, Step};
use self::sequence::Sequence;
use super::cache::OpenCache;
use super::rule::LintedRule;
use super::survey::Survey;
use crate::assertion::{Assertion, Forbidden, Order};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::Sources;
use crate::parallel::map_in_parallel;
use crate::prove::{OverBudget, Proof, Prover, RuleId};

/// The findings of all assertions of a policy that has compiled.
pub(super) fn prove_assertions<'a>(
    survey: &'a Survey<'a>,
    sources: &'a Sources,
    cache: &mut Option<OpenCache<'_>>,
) -> Vec<Diagnostic> {
    let rules = Rules { survey, sources };
    let prove = |assertion: &Assertion| {
        rules
            .finding(assertion, cache)
            .unwrap_or_else(|OverBudget| {
                Some(unproved(assertion, "it takes the solver too many steps"))
            })
    };
    survey.checked.assertions.iter().filter_map(prove).collect()
}

fn unproved(assertion: &Assertion, why: &str) -> Diagnostic {
    let message = format!("could not prove {}: {why}", quoted(&assertion.name));
    let help = "have the action require the opposite of the `when`, in the same words; or check the case with a `test`";
    Diagnostic::new(Code::Unproved, assertion.at, message).help(help)
}

/// The rules of the policy, to ask the prover about.
struct Rules<'a> {
    survey: &'a Survey<'a>,
    sources: &'a Sources,
}

impl<'a> Rules<'a> {
    fn rule(&self, id: RuleId) -> LintedRule<'a> {
        let index = &self.survey.checked.index;
        let source = match id {
            RuleId::Action(position) => &index.actions[position],
            RuleId::Event(position) => &index.events[position],
        };
        LintedRule::new(self.survey, self.sources, id, source)
    }

    fn finding(
        &self,
        assertion: &Assertion,
        cache: &mut Option<OpenCache<'_>>,
    ) -> Proof<Option<Diagnostic>> {
        let passable = self.passable(assertion, cache)?;
        let Some(steps) = self.way_to(assertion, &passable)? else {
            return self.vacuity(assertion);
        };
        let when = |action| {
            passable
                .iter()
                .find(|one| one.action == action)?
                .when
                .as_ref()
        };
        let last_when = steps.last().and_then(|step| match step.rule()? {
            RuleId::Action(action) => when(action),
            RuleId::Event(_) => None,
        });
        Ok(Some(match Sequence::find(self, &steps, last_when) {
            Some(sequence) => self.failure(assertion, &sequence),
            None => {
                let way = search::described(&self.survey.checked.policy, &steps);
                let why =
                    format!("no requests were found for {way}, and they could not be ruled out");
                unproved(assertion, &why)
            }
        }))
    }

    /// The forbidden actions that may be allowed, unconfirmed, while their `when` holds.
    fn passable<'f>(
        &self,
        assertion: &'f Assertion,
        cache: &mut Option<OpenCache<'_>>,
    ) -> Proof<Vec<&'f Forbidden>> {
        let mut questions = Vec::new();
        for forbidden in &assertion.forbidden {
            let digest = |cache: &OpenCache<'_>| {
                cache.digest_of_refusal(forbidden.action, forbidden.when.as_ref())
            };
            let digest = cache.as_ref().map(digest);
            if !cache
                .as_ref()
                .zip(digest)
                .is_some_and(|(cache, digest)| cache.is_flawless(&digest))
            {
                questions.push((forbidden, digest));
            }
        }
        let answers = map_in_parallel(questions.iter(), |(forbidden, _)| {
            let mut rule = self.rule(RuleId::Action(forbidden.action));
            let when = forbidden
                .when
                .as_ref()
                .map_or(Test::TRUE, |when| rule.lowering.condition(when));
            rule.allows(&when)
        });
        let mut passable = Vec::new();
        let mut refused = Vec::new();
        for ((forbidden, digest), answer) in questions.into_iter().zip(answers) {
            if answer? {
                passable.push(forbidden);
            } else {
                refused.extend(digest);
            }
        }
        if let Some(cache) = cache {
            cache.remember(refused);
        }
        Ok(passable)
    }

    /// The shortest way to a call of one of `targets`. Nearly every rule can pass, so the prover is
    /// asked only about those on a way that was found.
    fn way_to(&self, assertion: &Assertion, targets: &[&Forbidden]) -> Proof<Option<Vec<Step>>> {
        let mut search = Search {
            policy: &self.survey.checked.policy,
            order: &assertion.order,
            targets: targets.iter().map(|target| target.action).collect(),
            may_be_confirmed: false,
            impassable: HashSet::new(),
            work: 0,
        };
        loop {
            let Some(steps) = search.shortest_way()? else {
                return Ok(None);
            };
            let known = search.impassable.len();
            let earlier = steps.iter().rev().skip(1).filter_map(|step| step.rule());
            for id in earlier.collect::<HashSet<_>>() {
                if !self.rule(id).can_pass_confirmed()? {
                    search.impassable.insert(id);
                }
            }
            if search.impassable.len() == known {
                return Ok(Some(steps));
            }
        }
    }

    /// The warning for an assertion that holds, if it does only because nothing can reach it.
    fn vacuity(&self, assertion: &Assertion) -> Proof<Option<Diagnostic>> {
        let policy = &self.survey.checked.policy;
        let why = if !self.when_can_hold(assertion)? {
            "its `when` is never true"
        } else if !search::can_run(policy, assertion.forbidden.iter().map(|one| one.action))? {
            "no order of calls reaches its action"
        } else if let Order::After(earlier) = &assertion.order
            && !search::can_run(policy, earlier.iter().copied())?
        {
            "no order of calls reaches the action after `after`"
        } else {
            return Ok(None);
        };
        let message = format!("{} holds only because {why}", quoted(&assertion.name));
        Ok(Some(Diagnostic::new(
            Code::VacuousAssertion,
            assertion.at,
            message,
        )))
    }

    fn when_can_hold(&self, assertion: &Assertion) -> Proof<bool> {
        for forbidden in &assertion.forbidden {
            let Some(when) = &forbidden.when else {
                return Ok(true);
            };
            let mut lowering = Lowering::new(&self.survey.checked.policy);
            let test = lowering.condition(when);
            if Prover::default().possible(&lowering.fields, &[&test])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn failure(&self, assertion: &Assertion, sequence: &Sequence) -> Diagnostic {
        let message = format!("the assertion {} does not hold", quoted(&assertion.name));
        let mut failure = Diagnostic::new(Code::AssertionFails, assertion.at, message);
        if let Some(last) = sequence.last_rule() {
            failure = failure.related(self.rule(last).source.name, "this is allowed");
        }
        failure.counterexample = Some(sequence.counterexample(&self.survey.checked.policy));
        let tests = &self.survey.checked.tests;
        if sequence.replay.skips_result_blocks {
            failure.help("a host reports a result by itself, and no `on result` block judges that")
        } else if sequence.replay.ignores_limits {
            failure.help("limits are taken to pass, so these calls have to be far enough apart")
        } else if tests.iter().any(|test| test.name == assertion.name) {
            failure
        } else {
            let block = assertion.block;
            let line_break = self.sources[block.file].line_break();
            let test = test_source::of(&self.survey.checked.policy, &assertion.name, sequence)
                .replace('\n', line_break);
            let end = block.file.at(Span::new(block.span.end, block.span.end));
            failure.fix(Fix::replacing(
                "Add these calls as a test",
                end,
                format!("{line_break}{line_break}{test}"),
            ))
        }
    }
}
