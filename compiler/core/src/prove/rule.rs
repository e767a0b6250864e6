//! When a rule reaches each verdict, as tests. They are the very ones that the back ends run.

use serde_json::Value;
use skillguard_core::{Verdict, field};
use skillguard_format::bundle::{Otherwise, Rule};
use skillguard_format::program::{Lowering, Operand, Test};
use skillguard_format::{Decision, Evaluator, Policy};

/// One of a policy's rules, by its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Action(usize),
    Event(usize),
}

impl Subject {
    pub fn all(policy: &Policy) -> impl Iterator<Item = Subject> + use<> {
        (0..policy.actions.len())
            .map(Subject::Action)
            .chain((0..policy.events.len()).map(Subject::Event))
    }

    pub fn rule(self, policy: &Policy) -> &Rule {
        match self {
            Subject::Action(position) => &policy.actions[position].rule,
            Subject::Event(position) => &policy.events[position].rule,
        }
    }

    pub fn name(self, policy: &Policy) -> String {
        match self {
            Subject::Action(position) => policy.actions[position].name.clone(),
            Subject::Event(position) => policy.events[position].to_string(),
        }
    }

    /// An evaluator that agrees with the whole policy on this rule's messages, and is quick to make.
    pub fn evaluator(self, policy: &Policy) -> Evaluator {
        let mut alone = Policy::named(&policy.skill);
        (alone.envelope, alone.phases, alone.holes) = (
            policy.envelope.clone(),
            policy.phases.clone(),
            policy.holes.clone(),
        );
        match self {
            Subject::Action(position) => alone.actions.push(policy.actions[position].clone()),
            Subject::Event(_) => alone.events.clone_from(&policy.events),
        }
        Evaluator::new(&alone)
    }
}

pub(crate) fn replay(evaluator: &mut Evaluator, request: &Value) -> Decision {
    evaluator.decide(request.to_string().as_bytes()).clone()
}

pub(crate) struct ClauseOutcome {
    /// It denies whatever its `else` says.
    pub broken: Test,
    pub fails: Test,
    pub otherwise: Otherwise,
}

impl ClauseOutcome {
    /// With no person's confirmation.
    pub fn passes(&self) -> Test {
        Test::and([!self.broken.clone(), !self.fails.clone()])
    }

    /// The clause leads to nothing stricter than `verdict`.
    pub fn at_most(&self, verdict: Verdict, confirmed: &Test) -> Test {
        let tolerated = match self.otherwise {
            otherwise if otherwise.verdict() <= verdict => Test::TRUE,
            Otherwise::Confirm => confirmed.clone(),
            _ => Test::FALSE,
        };
        Test::and([
            !self.broken.clone(),
            Test::or([tolerated, !self.fails.clone()]),
        ])
    }
}

pub(crate) struct RuleTests {
    /// The request is for this rule, and passes its gates.
    pub reached: Test,
    pub clauses: Vec<ClauseOutcome>,
}

impl RuleTests {
    pub fn of(lowering: &mut Lowering<'_>, subject: Subject) -> RuleTests {
        let (policy, action) = (lowering.policy, Operand::Field(field::ACTION));
        let mut gates = lowering.envelope_gates();
        let mut reached = match subject {
            Subject::Action(position) => {
                gates.extend(lowering.action_gates(&policy.actions[position]));
                vec![action.one_of_texts([&policy.actions[position].name])]
            }
            Subject::Event(position) => {
                let (event, state) = (&policy.events[position], Operand::Field(field::TASK_STATE));
                let preferred = policy
                    .events
                    .iter()
                    .filter(|other| other.on == event.on)
                    .filter_map(|other| other.task_state.as_ref());
                let state = event.task_state.as_ref().map_or_else(
                    || !state.one_of_texts(preferred),
                    |own| state.one_of_texts([own]),
                );
                vec![
                    !action.exists(),
                    Operand::Field(field::TYPE).one_of_texts([&event.on]),
                    state,
                ]
            }
        };
        let rule = subject.rule(policy);
        reached.extend(
            gates
                .into_iter()
                .chain(lowering.phase_gates(rule))
                .map(|gate| gate.passes),
        );
        let clauses = rule.clauses.iter().map(|clause| {
            let tests = lowering.clause(clause);
            ClauseOutcome {
                broken: Test::or([tests.misanswered, tests.unanswered, tests.unusable]),
                fails: tests.fails,
                otherwise: clause.otherwise,
            }
        });
        RuleTests {
            reached: Test::and(reached),
            clauses: clauses.collect(),
        }
    }

    /// The rule's verdict is `verdict` or a more permissive one. It must be less than `Deny`.
    pub fn at_most(&self, verdict: Verdict, confirmed: &Test) -> Test {
        Test::and(
            [self.reached.clone()].into_iter().chain(
                self.clauses
                    .iter()
                    .map(|clause| clause.at_most(verdict, confirmed)),
            ),
        )
    }
}
