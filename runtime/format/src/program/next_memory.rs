//! The steps that check a policy's memory, and those that write the next one.

use std::collections::BTreeMap;

use skillguard_core::MAX_KEYS;

use super::reason::{say, when};
use super::{Lowering, Operand, Precondition, Step, Test};
use crate::bundle::{Policy, Rule, When};
use crate::condition::Term;

/// What the rules of one policy share in memory.
pub(super) struct MemoryUse<'p> {
    /// How many milliseconds each counter keeps its entries.
    counters: BTreeMap<&'p str, u64>,
    initial_phase: Option<&'p String>,
    has_keyed_phases: bool,
    pub awaits_results: bool,
}

/// The stored memory is one that a decision could have returned.
pub(super) fn valid_memory() -> Precondition {
    Precondition {
        id: "memory",
        passes: Test::MemoryIsValid,
        reason: vec![say("memory is not one that a decision returned")],
    }
}

impl<'p> MemoryUse<'p> {
    pub fn of(policy: &'p Policy) -> MemoryUse<'p> {
        MemoryUse {
            counters: policy.counters(),
            initial_phase: policy.phases.first(),
            has_keyed_phases: policy.rules().any(|rule| rule.phase_by.is_some()),
            awaits_results: policy.awaits_results(),
        }
    }

    /// Whether the policy has phases or limits.
    pub fn remembers(&self) -> bool {
        self.initial_phase.is_some() || !self.counters.is_empty()
    }

    /// There is room for each key that the rule may add.
    pub fn room(&self, lowering: &mut Lowering<'_>, rule: &Rule) -> Vec<Precondition> {
        let stores_phase = rule.transitions.iter().any(|step| match step.when {
            When::AtOnce => Some(&step.to) != self.initial_phase,
            When::OnSuccess => true,
            When::Never => false,
        });
        let of_phase = rule.phase_by.iter().filter(|_| stores_phase);
        let mut terms: Vec<&Term> = Vec::new();
        for term in of_phase.chain(rule.limits().flat_map(|limit| &limit.by)) {
            if !terms.contains(&term) {
                terms.push(term);
            }
        }
        let others = terms.len().saturating_sub(1) as u32;
        let has_room = |term: &Term| Precondition {
            id: "memory",
            passes: Test::HasRoom {
                by: lowering.term(term),
                others,
            },
            reason: vec![say(format!(
                "memory is full (it holds {MAX_KEYS} keys), and this {term} is new to it"
            ))],
        };
        terms.into_iter().map(has_room).collect()
    }

    /// The steps that write the next memory: the phase, and a charge to each of the rule's counters.
    /// In a phase that the rule does not run in, the phase stays.
    pub fn next_memory(
        &self,
        lowering: &mut Lowering<'_>,
        rule: &Rule,
        is_event: bool,
    ) -> Vec<Step> {
        let by = lowering.by(&rule.phase_by);
        let set_phase = |phase, when| Step::SetPhase {
            by: by.clone(),
            phase,
            when,
        };
        let phase = lowering.phase(rule);
        let phase = phase.filter(|_| by.is_some() || !self.has_keyed_phases);
        let mut steps = Vec::from_iter(phase.clone().map(|phase| set_phase(phase, When::Never)));
        if is_event && self.awaits_results {
            steps.push(Step::Settle);
        }
        for step in rule
            .transitions
            .iter()
            .filter(|step| step.when != When::Never)
        {
            let is_there = phase.iter().map(|phase| phase.one_of_texts([&step.from]));
            let moves = vec![set_phase(Operand::text(&step.to), step.when)];
            steps.extend(when(Test::or(is_there), moves, Vec::new()));
        }
        steps.extend(self.charges(lowering, rule));
        steps.push(self.finish());
        steps
    }

    fn charges(&self, lowering: &mut Lowering<'_>, rule: &Rule) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut charged: Vec<&str> = Vec::new();
        for limit in rule.limits() {
            let counter = limit.counter.as_str();
            if charged.contains(&counter) {
                continue;
            }
            charged.push(counter);
            let longest_window = self.counters.get(counter).copied();
            steps.push(Step::Charge {
                by: lowering.by(&limit.by),
                counter: counter.to_owned(),
                keep_ms: longest_window.unwrap_or(limit.window_ms),
                amount: lowering.amount(limit),
            });
        }
        steps
    }

    pub fn finish(&self) -> Step {
        let initial = self.initial_phase.cloned().unwrap_or_default();
        Step::FinishMemory { initial }
    }
}
