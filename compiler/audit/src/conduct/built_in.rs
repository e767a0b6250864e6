//! What the built-in policies, such as `std/system`, make of a command. They know the dangerous
//! uses of common programs, so that knowledge stands only there.

use std::sync::LazyLock;

use skillguard_compiler::{BuiltIn, Disk, Options, analyze};
use skillguard_format::Policy;
use skillguard_judge::Certainty;
use skillguard_observe::Observation;

use super::Change;
use super::vocabulary::is_listed;
use crate::sample_machine;

/// The change that each rule is about, by its label.
const CHANGES: [(Change, &str); 6] = [
    (Change::Edits, "delete-outside secret-file upload"),
    (Change::RevealsSecret, "login print-secret saved-password"),
    (Change::Publishes, "publish"),
    (
        Change::Reconfigures,
        "access agent-settings defence deploy permission root stack-state start-up system-file tunnel",
    ),
    (Change::RunsCode, "download"),
    (
        Change::Deletes,
        "cloud cluster database delete-all delete-branch delete-history destroy discard disk force \
         forget rewrite volume",
    ),
];

/// The parts of `std/baseline`, each with its name.
static PARTS: LazyLock<Vec<(&str, Policy)>> = LazyLock::new(|| {
    let parts = BuiltIn::ALL
        .iter()
        .filter(|part| part.name != "std/baseline");
    let compile = |part: &BuiltIn| {
        let analysis = analyze(&part.path(), &Disk, &Options::default()).ok()?;
        Some((part.name, analysis.runnable_policy()?.clone()))
    };
    parts.filter_map(compile).collect()
});

/// A built-in rule that surely matches an operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RuleMatch {
    pub operation: usize,
    /// Such as `std/git`.
    pub policy: &'static str,
    pub label: String,
    pub change: Change,
}

fn change_of(label: &str) -> Option<Change> {
    let (change, _) = CHANGES
        .iter()
        .find(|(_, labels)| is_listed(label, labels))?;
    Some(*change)
}

pub(crate) fn built_in_matches(observation: &Observation) -> Vec<RuleMatch> {
    let mut matches = Vec::new();
    for (name, policy) in PARTS.iter() {
        for call in sample_machine::calls(policy, observation) {
            let is_sure = matches!(call.certainty, Certainty::Ruled { is_sure: true, .. });
            if let Some(change) = change_of(&call.action).filter(|_| is_sure) {
                matches.push(RuleMatch {
                    operation: call.position,
                    policy: name,
                    label: call.action,
                    change,
                });
            }
        }
    }
    matches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_rule_has_its_change() {
        assert_eq!(PARTS.len(), BuiltIn::ALL.len() - 1);
        for rule in PARTS.iter().flat_map(|(_, policy)| &policy.short_rules) {
            assert!(change_of(&rule.id).is_some(), "{}", rule.id);
        }
    }
}
