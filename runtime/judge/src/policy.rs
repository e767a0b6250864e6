//! A policy together with its evaluators.

use std::borrow::Cow;
use std::sync::OnceLock;

use serde_json::value::RawValue;
use skillguard_core::Value;
use skillguard_format::bundle::{Check, Clause, Otherwise, Rule};
use skillguard_format::{Evaluator, Policy};

use crate::json::text_of;

/// A policy that is ready to decide. Each evaluator is built when it is first needed.
pub struct PreparedPolicy<'p> {
    policy: Cow<'p, Policy>,
    deciding: OnceLock<Evaluator>,
    charging: OnceLock<Evaluator>,
    remembers: bool,
}

impl<'p> PreparedPolicy<'p> {
    pub fn borrowed(policy: &'p Policy) -> PreparedPolicy<'p> {
        PreparedPolicy::new(Cow::Borrowed(policy))
    }

    pub fn owned(policy: Policy) -> PreparedPolicy<'p> {
        PreparedPolicy::new(Cow::Owned(policy))
    }

    fn new(policy: Cow<'p, Policy>) -> PreparedPolicy<'p> {
        let has_limits = policy.rules().flat_map(Rule::limits).next().is_some();
        PreparedPolicy {
            remembers: has_limits || !policy.phases.is_empty(),
            deciding: OnceLock::new(),
            charging: OnceLock::new(),
            policy,
        }
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    /// Whether it has phases or limits, and so a memory.
    pub fn remembers(&self) -> bool {
        self.remembers
    }

    /// The rule that answers a message: that of the action that it names, or else that of an event.
    pub fn rule_for(&self, envelope: &RawValue) -> Option<&Rule> {
        let envelope = Value::json(envelope.get());
        if let Some(action) = text_of(envelope.member("payload").member("action")) {
            return self.policy.rule_of(&action);
        }
        let message_type = text_of(envelope.member("type"))?;
        let event_for = |task_state: Option<String>| {
            let mut events = self.policy.events.iter();
            events.find(|event| event.on == message_type && event.task_state == task_state)
        };
        let event = event_for(text_of(envelope.member("task_state"))).or_else(|| event_for(None));
        Some(&event?.rule)
    }

    /// Whether the message is a result, and the policy has moves that wait for one.
    pub fn may_await(&self, envelope: &RawValue) -> bool {
        Value::json(envelope.get()).member("type").is_text("result") && self.policy.awaits_results()
    }

    /// Whether the counter is under a hard limit: one that no yes can lift.
    pub(crate) fn has_hard_limit(&self, counter: &str) -> bool {
        let mut clauses = self.policy.rules().flat_map(|rule| &rule.clauses);
        clauses.any(|clause| {
            clause.otherwise != Otherwise::Confirm && counter_of(clause) == Some(counter)
        })
    }

    /// A copy shares the program and has its own buffers, so requests need not wait for each other.
    pub(crate) fn deciding_evaluator(&self) -> Evaluator {
        let evaluator = self
            .deciding
            .get_or_init(|| Evaluator::new(&self.policy.as_hosts_enforce_it()));
        evaluator.clone()
    }

    /// Results are rare, so this one is not kept.
    pub(crate) fn settling_evaluator(&self) -> Evaluator {
        Evaluator::for_settling(&self.policy)
    }

    pub(crate) fn charging_evaluator(&self) -> Evaluator {
        let evaluator = self
            .charging
            .get_or_init(|| Evaluator::for_charging(&self.policy));
        evaluator.clone()
    }
}

/// The counter that a clause reads, if the clause is a limit.
pub(crate) fn counter_of(clause: &Clause) -> Option<&str> {
    match &clause.check {
        Check::Limit(limit) => Some(&limit.counter),
        Check::Require(_) | Check::Deny(_) | Check::InPhase(_) | Check::Ask => None,
    }
}
