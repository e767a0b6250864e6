//! When a rule reaches each verdict, as tests. They are the very ones that the back ends run.

use serde_json::Value;
use skillguard_core::{Verdict, field};
use skillguard_format::bundle::{Action, Event, Otherwise, Rule};
use skillguard_format::program::{Lowering, Operand, Test};
use skillguard_format::{Decision, Evaluator, Policy};

use crate::request::USUAL_SENDER;

/// One of a policy's rules, by its position among the actions or among the events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RuleId {
    Action(usize),
    Event(usize),
}

impl RuleId {
    /// The actions, then the events.
    pub fn all(policy: &Policy) -> impl Iterator<Item = RuleId> + use<> {
        let actions = (0..policy.actions.len()).map(RuleId::Action);
        let events = (0..policy.events.len()).map(RuleId::Event);
        actions.chain(events)
    }

    pub fn action(self, policy: &Policy) -> Option<&Action> {
        match self {
            RuleId::Action(position) => Some(&policy.actions[position]),
            RuleId::Event(_) => None,
        }
    }

    pub fn event(self, policy: &Policy) -> Option<&Event> {
        match self {
            RuleId::Action(_) => None,
            RuleId::Event(position) => Some(&policy.events[position]),
        }
    }

    pub fn rule(self, policy: &Policy) -> &Rule {
        match self {
            RuleId::Action(position) => &policy.actions[position].rule,
            RuleId::Event(position) => &policy.events[position].rule,
        }
    }

    /// The action's name, or the event as in "on cancel".
    pub fn name(self, policy: &Policy) -> String {
        match self {
            RuleId::Action(position) => policy.actions[position].name.clone(),
            RuleId::Event(position) => policy.events[position].to_string(),
        }
    }

    /// An evaluator that agrees with the whole policy on this rule's messages, and is quick to
    /// make.
    pub fn evaluator(self, policy: &Policy) -> Evaluator {
        let mut alone = Policy::named(&policy.skill);
        alone.envelope = policy.envelope.clone();
        alone.phases = policy.phases.clone();
        alone.holes = policy.holes.clone();
        match self {
            RuleId::Action(position) => alone.actions.push(policy.actions[position].clone()),
            // Which event answers a message depends on the others.
            RuleId::Event(_) => alone.events = policy.events.clone(),
        }
        Evaluator::new(&alone)
    }
}

/// What the real evaluator decides of a request that the prover found.
pub(crate) fn replay(evaluator: &mut Evaluator, request: &Value) -> Decision {
    evaluator.decide(request.to_string().as_bytes()).clone()
}

/// The request comes from the sender that made-up requests usually have.
pub(crate) fn usual_sender() -> Test {
    Operand::Field(field::SENDER_ID).one_of_texts([USUAL_SENDER])
}

/// The ways in which one clause can stop a request.
pub(crate) struct ClauseFailure {
    /// The clause cannot be judged, as when a hole is unanswered. That denies, whatever its `else`.
    pub broken: Test,
    /// The clause is judged, and not met.
    pub fails: Test,
    /// What `fails` leads to.
    pub otherwise: Otherwise,
}

impl ClauseFailure {
    /// The clause is met, so it needs no person's confirmation.
    pub fn passes(&self) -> Test {
        Test::and([!self.broken.clone(), !self.fails.clone()])
    }

    /// The clause leads to nothing stricter than `verdict`. `confirmed` is whether a person said
    /// yes.
    pub fn at_most(&self, verdict: Verdict, confirmed: &Test) -> Test {
        let may_fail = if self.otherwise.verdict() <= verdict {
            Test::TRUE
        } else if self.otherwise == Otherwise::Confirm {
            confirmed.clone()
        } else {
            Test::FALSE
        };
        let is_tolerable = Test::or([may_fail, !self.fails.clone()]);
        Test::and([!self.broken.clone(), is_tolerable])
    }
}

/// One rule, as tests on a request.
pub(crate) struct RuleTests {
    /// The request gets as far as the clauses: it is for this rule, and its envelope, arguments,
    /// phase and state are in order.
    pub reached: Test,
    pub clauses: Vec<ClauseFailure>,
}

impl RuleTests {
    pub fn of(lowering: &mut Lowering<'_>, id: RuleId) -> RuleTests {
        let policy = lowering.policy;
        let rule = id.rule(policy);
        let mut preconditions = lowering.envelope_preconditions();
        if let Some(action) = id.action(policy) {
            preconditions.extend(lowering.action_preconditions(action));
        }
        preconditions.extend(lowering.rule_preconditions(rule));
        let mut reached = is_for_rule(policy, id);
        reached.extend(
            preconditions
                .into_iter()
                .map(|precondition| precondition.passes),
        );

        let mut clauses = Vec::new();
        for clause in &rule.clauses {
            let tests = lowering.clause(rule, clause);
            clauses.push(ClauseFailure {
                broken: Test::or([tests.misanswered, tests.unanswered, tests.unusable]),
                fails: tests.fails,
                otherwise: clause.otherwise,
            });
        }
        RuleTests {
            reached: Test::and(reached),
            clauses,
        }
    }

    /// The rule's verdict is `verdict` or a more permissive one. `verdict` must not be `Deny`.
    pub fn at_most(&self, verdict: Verdict, confirmed: &Test) -> Test {
        let mut parts = vec![self.reached.clone()];
        for clause in &self.clauses {
            parts.push(clause.at_most(verdict, confirmed));
        }
        Test::and(parts)
    }
}

/// The tests that all hold when a request is for this rule, and for no other.
fn is_for_rule(policy: &Policy, id: RuleId) -> Vec<Test> {
    let action = Operand::Field(field::ACTION);
    let event = match id {
        RuleId::Action(position) => {
            return vec![action.one_of_texts([&policy.actions[position].name])];
        }
        RuleId::Event(position) => &policy.events[position],
    };
    let task_state = Operand::Field(field::TASK_STATE);
    let has_task_state = match &event.task_state {
        Some(wanted) => task_state.one_of_texts([wanted]),
        None => {
            // An event that names no task state takes those that no other event of its type names.
            let rivals = policy.events.iter().filter(|other| other.on == event.on);
            !task_state.one_of_texts(rivals.filter_map(|other| other.task_state.as_ref()))
        }
    };
    let has_type = Operand::Field(field::TYPE).one_of_texts([&event.on]);
    vec![!action.exists(), has_type, has_task_state]
}
