//! `unchecked-source`: evidence is only as good as whatever produced it.

use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::{Operand, Predicate, Test};

use super::Examination;
use super::example::{sender, shown};
use super::freshness::windows;
use super::lease::pinned;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::prove::Proof;

/// `x_source` for `x_observed_at`.
pub(super) fn source_beside(timestamp: &Path) -> Option<Path> {
    let (parent, key) = timestamp.split_last()?;
    let stem = key
        .strip_suffix("observed_at")
        .filter(|stem| stem.is_empty() || stem.ends_with('_'))?;
    Some(parent.join(&format!("{stem}source")))
}

/// `test`, as it would be if the timestamp were stale.
fn when_stale(test: &Test, timestamp: &Operand) -> Test {
    let each = |parts: &[Test]| {
        parts
            .iter()
            .map(|part| when_stale(part, timestamp))
            .collect::<Vec<_>>()
    };
    match test {
        Test::Holds(operand, Predicate::FresherThan(..)) if operand == timestamp => Test::FALSE,
        Test::Not(inner) => !when_stale(inner, timestamp),
        Test::And(parts) => Test::and(each(parts)),
        Test::Or(parts) => Test::or(each(parts)),
        other => other.clone(),
    }
}

/// The ways that the rule could hold a source to something that the sender does not choose.
fn bounds(rule: &Examination<'_>, source: &Path) -> Condition {
    let is_source = |term: &Term| matches!(term, Term::Path(path) if path == source);
    let is_trusted =
        |term: &Term| matches!(term, Term::Path(path) if path.is_trusted() && path != source);
    let bounds = |atom: &&Condition| match atom {
        Condition::Compare {
            left,
            op: Operator::Eq | Operator::In,
            right,
        } if is_source(left) => is_trusted(right),
        Condition::Compare {
            left,
            op: Operator::Eq | Operator::Includes,
            right,
        } => is_source(right) && is_trusted(left),
        Condition::Like {
            term,
            glob,
            negated: false,
        } => is_source(term) && glob.contains(|c| c != '*' && c != '?'),
        _ => false,
    };
    Condition::Or(
        rule.atoms()
            .map(|(atom, _)| atom)
            .filter(bounds)
            .cloned()
            .chain([pinned(rule, source)])
            .collect(),
    )
}

pub(super) fn check(rule: &mut Examination<'_>) -> Proof<()> {
    let mut seen = Vec::new();
    for window in windows(rule) {
        let Some(source) = source_beside(window.path)
            .filter(|source| !seen.contains(source) && rule.survey.names(source))
        else {
            continue;
        };
        seen.push(source.clone());
        let timestamp = rule.operand(window.path);
        // Only a request that gets in on this very timestamp counts.
        let unchecked = Test::and([
            !when_stale(&rule.allowed, &timestamp),
            !rule.lowering.condition(&bounds(rule, &source)),
        ]);
        if !rule.allows(&unchecked)? {
            continue;
        }
        let mut finding = Diagnostic::new(
            Code::UncheckedSource,
            window.at,
            format!(
                "`{}` must be fresh, but `{source}` may be anything",
                window.path
            ),
        );
        let wishes = vec![rule.wish(&source, rule.survey.unmentioned("unknown_sensor"))];
        finding.counterexample = rule.allowed_example(&unchecked, wishes, |request| {
            format!(
                "allows {} when `{source}` is {}",
                shown(request, &sender()),
                shown(request, &source)
            )
        });
        let addition = rule.pin(
            &source,
            rule.survey.trusted_values(&source, "trusted_sensor"),
        )?;
        let finding = rule.offer(
            finding,
            "Name the trusted source",
            addition.map(|pinned| vec![pinned]),
            "require it to be `in` a list of sources that you trust",
        )?;
        rule.report(finding);
    }
    Ok(())
}
