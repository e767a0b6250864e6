//! `unchecked-source`: evidence is only as good as whatever produced it.

use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::{Operand, Predicate, Test};

use super::LintedRule;
use super::example::{shown, shown_sender};
use super::fix::{PLACEHOLDER_SOURCE, Remedy};
use super::freshness::{Window, source_beside, windows};
use super::lease::pinned;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::prove::Proof;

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
    let condition = rule.pin(source, PLACEHOLDER_SOURCE)?;
    let remedy = Remedy {
        title: "Name the trusted source",
        conditions: condition.map(|condition| vec![condition]),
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
    let mut ways = Vec::new();
    for (atom, _) in rule.atoms() {
        if restricts(atom, source) {
            ways.push(atom.clone());
        }
    }
    ways.push(pinned(rule, source));
    Condition::Or(ways)
}

/// Whether the condition holds the source to another trusted path, or to a glob with some letter in
/// it.
fn restricts(atom: &Condition, source: &Path) -> bool {
    let is_source = |term: &Term| matches!(term, Term::Path(path) if path == source);
    let is_trusted =
        |term: &Term| matches!(term, Term::Path(path) if path.is_trusted() && path != source);
    match atom {
        Condition::Compare { left, op, right } => {
            let source_is_left = is_source(left) && is_trusted(right);
            let source_is_right = is_source(right) && is_trusted(left);
            (source_is_left && matches!(op, Operator::Eq | Operator::In))
                || (source_is_right && matches!(op, Operator::Eq | Operator::Includes))
        }
        Condition::Like {
            term,
            glob,
            negated,
        } => is_source(term) && !negated && glob.contains(|c| c != '*' && c != '?'),
        _ => false,
    }
}
