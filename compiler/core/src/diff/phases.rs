//! A message that is now refused no longer moves the phase, and that may keep another action open.

use std::collections::HashSet;

use skillguard_format::Policy;
use skillguard_format::bundle::Rule;

use crate::prove::Subject;

const MAX_STEPS: usize = 1_000_000;

fn next<'p>(rule: &'p Rule, phase: &'p str) -> Option<&'p str> {
    match rule.transitions.as_slice() {
        [] => Some(phase),
        transitions => transitions
            .iter()
            .find(|step| step.from == phase)
            .map(|step| step.to.as_str()),
    }
}

/// Whether refusing `refused` could later let another action run in a phase that the old policy had left.
/// The refused action itself does not count: trying it again is what the old policy allowed once.
pub(super) fn may_keep_open(old: &Policy, refused: Subject) -> bool {
    let steps = refused.rule(old).transitions.iter();
    // Each is the phase under the new policy, and under the old.
    let mut frontier: Vec<(&str, &str)> = steps
        .map(|step| (step.from.as_str(), step.to.as_str()))
        .collect();
    let (mut seen, mut work) = (HashSet::new(), 0);
    while let Some((kept, left)) = frontier.pop() {
        if kept == left || !seen.insert((kept, left)) {
            continue;
        }
        for subject in Subject::all(old) {
            let rule = subject.rule(old);
            let (moved_new, moved_old) = (next(rule, kept), next(rule, left));
            let is_other_action = matches!(subject, Subject::Action(_)) && subject != refused;
            work += 1 + rule.transitions.len();
            if work > MAX_STEPS || (is_other_action && moved_new.is_some() && moved_old.is_none()) {
                return true;
            }
            frontier.push((moved_new.unwrap_or(kept), moved_old.unwrap_or(left)));
            if subject == refused {
                frontier.push((kept, moved_old.unwrap_or(left)));
            }
        }
    }
    false
}
