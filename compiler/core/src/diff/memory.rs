//! The changes to what a request leaves in memory. Verdicts are compared on the same memory, which
//! says something of a whole conversation only if both policies keep their memory alike.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use skillguard_format::Policy;
use skillguard_format::bundle::{Rule, When};
use skillguard_format::condition::Term;

use super::{Change, Relation, RulePair};
use crate::prove::RuleId;

/// After this much work on the phases, the worst is assumed.
const MAX_STEPS: usize = 1_000_000;

/// What the two policies remember.
pub(super) struct Memory<'p> {
    old: PolicyMemory<'p>,
    new: PolicyMemory<'p>,
    /// Whether either policy has a move that waits for a result.
    awaits_results: bool,
}

/// What one policy remembers.
struct PolicyMemory<'p> {
    policy: &'p Policy,
    /// The longest window of each counter, which is how long its entries are kept.
    counters: BTreeMap<&'p str, u64>,
}

/// What an allowed request adds to one counter.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Charge<'p> {
    counter: &'p str,
    /// The terms that are summed and that pick the key, as text so that they can be ordered.
    terms: String,
    kept_for_ms: Option<u64>,
}

impl<'p> PolicyMemory<'p> {
    fn of(policy: &'p Policy) -> Self {
        let counters = policy.counters();
        PolicyMemory { policy, counters }
    }

    fn is_used(&self) -> bool {
        !self.policy.phases.is_empty() || !self.counters.is_empty()
    }

    fn has_rules(&self) -> bool {
        self.policy.rules().next().is_some()
    }

    /// What the phases are kept by.
    fn phases_by(&self) -> Option<&'p Term> {
        self.policy.rules().find_map(|rule| rule.phase_by.as_ref())
    }

    fn charges(&self, id: RuleId) -> BTreeSet<Charge<'p>> {
        let limits = id.rule(self.policy).limits();
        let charges = limits.map(|limit| Charge {
            counter: &limit.counter,
            terms: format!("{:?}", (&limit.sum, &limit.by)),
            kept_for_ms: self.counters.get(limit.counter.as_str()).copied(),
        });
        charges.collect()
    }

    fn task_state(&self, id: RuleId) -> Option<&'p String> {
        id.event(self.policy)?.task_state.as_ref()
    }

    /// Whether one of the rules is an event for just this task state.
    fn names_task_state(&self, rules: &[RuleId], wanted: &String) -> bool {
        rules.iter().any(|id| self.task_state(*id) == Some(wanted))
    }
}

impl<'p> Memory<'p> {
    pub fn new(old: &'p Policy, new: &'p Policy) -> Self {
        Memory {
            old: PolicyMemory::of(old),
            new: PolicyMemory::of(new),
            awaits_results: old.awaits_results() || new.awaits_results(),
        }
    }

    /// Compares the memory that each policy would start from.
    pub fn compare_starts(&self, change: &mut Change) {
        let Memory { old, new, .. } = self;
        // A policy with no rules denies everything, whatever its memory.
        if !new.has_rules() {
            return;
        }
        // Memory is stored under the skill's name.
        if old.is_used() && (!new.is_used() || old.policy.skill != new.policy.skill) {
            let detail = "the memory that has built up would no longer be used";
            change.note(Relation::Unknown, detail);
        }
        if old.has_rules() && old.policy.phases.first() != new.policy.phases.first() {
            let detail = "the initial phase is another, so memory is updated differently";
            change.note(Relation::Unknown, detail);
        }
        if old.has_rules() && old.phases_by() != new.phases_by() {
            let detail = "the phases are kept by another value, so memory is updated differently";
            change.note(Relation::Unknown, detail);
        }
    }

    /// Compares what an allowed request does to memory under each side of the pair.
    pub fn compare_updates(&self, pair: &RulePair, change: &mut Change) {
        for &old in &pair.old {
            for &new in &pair.new {
                if self.may_share_message(pair, old, new) && !self.update_alike(old, new) {
                    let detail =
                        "memory is updated differently, so later verdicts cannot be compared";
                    change.note(Relation::Unknown, detail);
                    return;
                }
            }
        }
    }

    /// Whether one message may reach both rules. An event that names no task state gets only those
    /// that no other event of its type names.
    fn may_share_message(&self, pair: &RulePair, old: RuleId, new: RuleId) -> bool {
        match (self.old.task_state(old), self.new.task_state(new)) {
            (Some(before), Some(after)) => before == after,
            (Some(before), None) => !self.new.names_task_state(&pair.new, before),
            (None, Some(after)) => !self.old.names_task_state(&pair.old, after),
            (None, None) => true,
        }
    }

    /// Whether a request that both rules allow leaves the same memory behind.
    fn update_alike(&self, old: RuleId, new: RuleId) -> bool {
        if self.old.charges(old) != self.new.charges(new) {
            return false;
        }
        let (old, new) = (old.rule(self.old.policy), new.rule(self.new.policy));
        for phase in &self.old.policy.phases {
            if self.new.policy.phases.contains(phase)
                && let Some(before) = next_phase(old, phase)
                && let Some(after) = next_phase(new, phase)
                && (before != after || self.awaits_results && when(old, phase) != when(new, phase))
            {
                return false;
            }
        }
        true
    }
}

/// The phase that the rule leads to from `phase`, or `None` if it does not run there.
fn next_phase<'p>(rule: &'p Rule, phase: &'p str) -> Option<&'p str> {
    if rule.transitions.is_empty() {
        return Some(phase);
    }
    let transition = rule.transitions.iter().find(|step| step.from == phase)?;
    Some(&transition.to)
}

/// When the rule moves on from `phase`. Even a move to the same phase cancels a pending one.
fn when(rule: &Rule, phase: &str) -> When {
    let transition = rule.transitions.iter().find(|step| step.from == phase);
    transition.map_or(When::Never, |step| step.when)
}

/// Whether refusing a message for the rule `refused` could later let another action run.
///
/// A refused message no longer moves the phase, so the new policy may stay in a phase that the old
/// one had left. The refused action itself does not count: trying it again is what the old policy
/// allowed once.
pub(super) fn may_keep_open(old: &Policy, refused: RuleId) -> bool {
    // A refused move no longer cancels a pending one, and a refused result no longer ends one.
    let moves = refused
        .rule(old)
        .transitions
        .iter()
        .any(|step| step.when != When::Never);
    if old.awaits_results() && (moves || refused.event(old).is_some()) {
        return true;
    }
    // Each entry is the phase under the new policy, and the phase under the old.
    let mut frontier: Vec<(&str, &str)> = Vec::new();
    for transition in &refused.rule(old).transitions {
        frontier.push((&transition.from, &transition.to));
    }
    let mut seen = HashSet::new();
    let mut steps = 0;
    while let Some((new_phase, old_phase)) = frontier.pop() {
        if new_phase == old_phase || !seen.insert((new_phase, old_phase)) {
            continue;
        }
        for id in RuleId::all(old) {
            let rule = id.rule(old);
            let new_next = next_phase(rule, new_phase);
            let old_next = next_phase(rule, old_phase);
            let is_other_action = matches!(id, RuleId::Action(_)) && id != refused;
            let runs_only_now = new_next.is_some() && old_next.is_none();
            steps += 1 + rule.transitions.len();
            if steps > MAX_STEPS || (is_other_action && runs_only_now) {
                return true;
            }
            let old_next = old_next.unwrap_or(old_phase);
            frontier.push((new_next.unwrap_or(new_phase), old_next));
            if id == refused {
                frontier.push((new_phase, old_next));
            }
        }
    }
    false
}
