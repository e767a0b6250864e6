//! The imports of a draft: the built-in policies that stop one of the skill's commands.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_format::spelling::{joined, quoted};

use super::intent::Intended;
use crate::lift::{Form, Usage};

const ANY_UPLOAD: (&str, &str) = ("std/network", "upload");

/// The policy and the label of the built-in rule that matches it.
fn rule_of(usage: &Usage) -> Option<(&'static str, &str)> {
    match &usage.form {
        Form::BuiltInRule { policy, label } => Some((policy, label)),
        // No other rule can tell a request of whose URL nothing is known.
        Form::Request(place) if place.is_unknown() => Some(ANY_UPLOAD),
        Form::Command(_) | Form::Request(_) | Form::Code { .. } => None,
    }
}

/// The rule for any upload is needed only if no narrower one can stop the command.
fn needed_rules<'a>(command: &'a Intended<'_>) -> impl Iterator<Item = (&'static str, &'a str)> {
    let has_own_rule = command.changes.iter().any(|usage| rule_of(usage).is_none());
    let rules = command.changes.iter().filter_map(rule_of);
    rules.filter(move |rule| *rule != ANY_UPLOAD || !has_own_rule)
}

/// Each import leaves out the rules that would ask about a documented read, unless a change needs them.
pub(super) fn imports(commands: &[Intended<'_>]) -> Vec<String> {
    let needed: BTreeSet<_> = commands.iter().flat_map(needed_rules).collect();
    let mut left_out: BTreeMap<&str, BTreeSet<&str>> = needed
        .iter()
        .map(|(policy, _)| (*policy, BTreeSet::new()))
        .collect();
    let reads = commands.iter().filter(|command| !command.should_ask());
    let nagging = reads
        .flat_map(|command| &command.documented.usages)
        .filter_map(rule_of);
    // That rule would ask about most requests of the agent, whether they are this skill's or not.
    for (policy, label) in nagging.chain([ANY_UPLOAD]) {
        if let Some(labels) = left_out
            .get_mut(policy)
            .filter(|_| !needed.contains(&(policy, label)))
        {
            labels.insert(label);
        }
    }
    let import = |(policy, labels): (&str, BTreeSet<&str>)| {
        let except = if labels.is_empty() { "" } else { " except " };
        format!("import {}{except}{}", quoted(policy), joined(labels, ", "))
    };
    left_out.into_iter().map(import).collect()
}
