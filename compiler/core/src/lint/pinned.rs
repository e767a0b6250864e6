//! When a rule holds a field, such as a lease's issuer, to values that its author trusts.

use serde_json::json;
use skillguard_format::condition::{Condition, Operator, Path, Term};

use super::LintedRule;
use super::fix::compare;
use super::survey::constants;

pub(super) fn is_path(term: &Term, wanted: &Path) -> bool {
    matches!(term, Term::Path(path) if path == wanted)
}

/// The condition that `path` holds one of the rule's constants, or what a field that `is_trusted`
/// holds or lists.
pub(super) fn pinned(
    rule: &LintedRule<'_>,
    path: &Path,
    is_trusted: impl Fn(&Path) -> bool,
) -> Condition {
    let mut ways = Vec::from_iter(among_constants(rule, path));
    for (atom, _) in rule.atoms() {
        if let Some((op, Term::Path(other))) = comparison_of(atom, path)
            && other != path
            && is_trusted(other)
        {
            ways.push(compare(path, op, Term::Path(other.clone())));
        }
    }
    Condition::Or(ways)
}

/// What the condition compares `path` with, and whether that is as a value (`==`) or as a list
/// (`in`). A `deny` may say the same with the opposite operator.
fn comparison_of<'c>(atom: &'c Condition, path: &Path) -> Option<(Operator, &'c Term)> {
    let Condition::Compare { left, op, right } = atom else {
        return None;
    };
    match (is_path(left, path), op, is_path(right, path)) {
        (true, Operator::Eq | Operator::Neq, _) => Some((Operator::Eq, right)),
        (_, Operator::Eq | Operator::Neq, true) => Some((Operator::Eq, left)),
        (true, Operator::In | Operator::NotIn, _) => Some((Operator::In, right)),
        (_, Operator::Includes, true) => Some((Operator::In, left)),
        _ => None,
    }
}

/// The condition that `path` holds one of the rule's constants. Those that it is compared with
/// count; and if it is compared with another path, through which it could be tied to any, all
/// count.
fn among_constants(rule: &LintedRule<'_>, path: &Path) -> Option<Condition> {
    let reads_path = |atom: &Condition| atom.terms().iter().any(|term| is_path(term, path));
    let joins_paths = |atom: &Condition| {
        let terms = atom.terms().into_iter();
        terms.filter(|term| !term.is_constant()).count() > 1
    };
    let is_tied = rule
        .all_atoms()
        .any(|atom| reads_path(atom) && joins_paths(atom));
    let mut values = Vec::new();
    for atom in rule.all_atoms().filter(|atom| is_tied || reads_path(atom)) {
        for term in atom.terms() {
            values.extend_from_slice(constants(term));
        }
        // A glob with no wildcard is a constant too.
        if let Condition::Like { glob, .. } = atom
            && !glob.contains(['*', '?'])
        {
            values.push(json!(glob));
        }
    }
    (!values.is_empty()).then(|| compare(path, Operator::In, Term::Value(values.into())))
}
