//! `unchecked-source`: evidence is only as good as whatever produced it.

use skillguard_format::condition::{Condition, Path};
use skillguard_format::program::{Operand, Predicate, Test};

use super::LintedRule;
use super::example::{shown, shown_sender};
use super::fix::Remedy;
use super::freshness::{Window, windows};
use super::pinned::{is_path, pinned};
use super::timestamps::source_beside;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::prove::Proof;
use crate::request::is_picked_by_agent;

pub(super) fn check(rule: &mut LintedRule<'_>) -> Proof<()> {
    let mut seen = Vec::new();
    for window in windows(rule) {
        let Some(source) = source_beside(window.path) else {
            continue;
        };
        if seen.contains(&source) || !rule.types.declares(&source) {
            continue;
        }
        // Only a request that gets in on this very timestamp counts.
        let timestamp = rule.operand(window.path);
        let needs_timestamp = !when_stale(&rule.allowed, &timestamp);
        let is_restricted = rule.lowering.condition(&restrictions(rule, &source));
        let is_unchecked = Test::and([needs_timestamp, !is_restricted]);
        if rule.allows(&is_unchecked)? {
            report(rule, &window, &source, &is_unchecked)?;
        }
        seen.push(source);
    }
    Ok(())
}

fn report(
    rule: &mut LintedRule<'_>,
    window: &Window<'_>,
    source: &Path,
    is_unchecked: &Test,
) -> Proof<()> {
    let timestamp = window.path;
    let message = format!("`{timestamp}` must be fresh, but `{source}` may be anything");
    let mut finding = Diagnostic::new(Code::UncheckedSource, window.at, message);
    let wishes = vec![rule.wish_stranger(source, "unknown_sensor")];
    finding.counterexample = rule.allowed_example(is_unchecked, wishes, |request| {
        let sender = shown_sender(request);
        let value = shown(request, source);
        format!("allows {sender} when `{source}` is {value}")
    });
    let addition = rule.pin(source, "trusted_sensor")?;
    let remedy = Remedy {
        title: "Name the trusted source",
        additions: addition.map(|addition| vec![addition]),
        fallback_help: "require it to be `in` a list of sources that you trust",
    };
    rule.report_with_remedy(finding, remedy)
}

/// `test`, as it would be if the timestamp were stale.
fn when_stale(test: &Test, timestamp: &Operand) -> Test {
    let stale = |part: &Test| when_stale(part, timestamp);
    match test {
        Test::Holds(operand, Predicate::FresherThan(..)) if operand == timestamp => Test::FALSE,
        Test::Not(inner) => !stale(inner),
        Test::And(parts) => Test::and(parts.iter().map(stale)),
        Test::Or(parts) => Test::or(parts.iter().map(stale)),
        other => other.clone(),
    }
}

/// The source meets one of the rule's conditions that hold it to what the sender does not choose.
fn restrictions(rule: &LintedRule<'_>, source: &Path) -> Condition {
    let atoms = rule.atoms().map(|(atom, _)| atom);
    let mut ways: Vec<_> = atoms
        .filter(|atom| is_narrow_glob(atom, source))
        .cloned()
        .collect();
    let is_trusted = |path: &Path| path.is_trusted() && !is_picked_by_agent(path);
    ways.push(pinned(rule, source, is_trusted));
    Condition::Or(ways)
}

/// Whether the condition holds the source to a glob with some letter in it.
fn is_narrow_glob(atom: &Condition, source: &Path) -> bool {
    let Condition::Like {
        term,
        glob,
        negated: false,
    } = atom
    else {
        return false;
    };
    is_path(term, source) && glob.contains(|c| c != '*' && c != '?')
}
