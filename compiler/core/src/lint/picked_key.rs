//! `sender-picked-key`: a limit that a sender escapes by writing another value.

use skillguard_format::bundle::{Check, Limit};
use skillguard_format::condition::{Path, Term};

use super::LintedRule;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::request::{is_picked_by_agent, sender_path};

pub(super) fn check(rule: &mut LintedRule<'_>) {
    let mut limits = rule.id.rule(rule.policy()).limits();
    if limits.any(|limit| limit.by.is_none()) {
        return;
    }
    for (clause, source) in rule.clauses() {
        if let Check::Limit(limit) = &clause.check
            && let Some(path) = picked_key(limit)
        {
            let message = format!("the sender picks `{path}`, and each new value has a new limit");
            let help = "put a limit with no `by` beside it, which caps all values together";
            rule.report(Diagnostic::new(Code::SenderPickedKey, source.at, message).help(help));
        }
    }
}

/// The path that the limit is kept by, if the sender picks its value.
fn picked_key(limit: &Limit) -> Option<&Path> {
    let path = limit.by.as_ref().and_then(Term::path)?;
    let is_picked = if path.is_state() {
        is_picked_by_agent(path)
            && path
                .0
                .last()
                .is_some_and(|key| key == "cwd" || key == "project")
    } else {
        *path != sender_path()
    };
    is_picked.then_some(path)
}
