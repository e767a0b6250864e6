//! Mends an incomplete lease in the guard that checks it, so that one edit serves every action that
//! uses the guard.

use skillguard_grammar::ast::Item;

use crate::built_in::BuiltIn;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::Location;
use crate::lease::Lease;
use crate::lint::LintedRule;
use crate::lint::fix::{Addition, append_edit};

/// Points the finding at the guard, with a fix there. It stays as it is if no one guard checks the
/// lease.
pub(super) fn with_fix_in_guard(
    rule: &LintedRule<'_>,
    finding: Diagnostic,
    lease: &Lease,
    additions: &[Addition],
) -> Diagnostic {
    let Some((name_at, block)) = guard_that_checks(rule, lease) else {
        return finding;
    };
    let name = rule.sources.text(name_at);
    let lines = Vec::from_iter(additions.iter().map(|added| rule.line_for(added)));
    let guesses = String::from_iter(additions.iter().map(Addition::remark));
    let title = format!("Add the missing lease parts to the guard `{name}`{guesses}");
    finding
        .related(name_at, "this guard checks the rest of the lease")
        .help(format!("complete the guard `{name}`"))
        .fix(Fix::new(
            title,
            vec![append_edit(rule.sources, block, &lines)],
        ))
}

/// The name and the block of the guard that holds every check of the lease.
fn guard_that_checks(rule: &LintedRule<'_>, lease: &Lease) -> Option<(Location, Location)> {
    let mut checks = rule
        .clauses()
        .filter(|(clause, _)| {
            clause
                .check
                .paths()
                .iter()
                .any(|path| lease.part_at(path).is_some())
        })
        .map(|(_, source)| source.at);
    let first = checks.next()?;
    let file = &rule.sources[first.file];
    let item = file
        .syntax
        .items
        .iter()
        .find(|item| item.span.touches(first.span.start))?;
    let Item::Guard { name, body, .. } = &item.node else {
        return None;
    };
    let holds_all = checks.all(|at| at.file == first.file && body.span.touches(at.span.start));
    // A guard that picks its lease by a parameter checks another one for another action.
    let spells_out_lease = body.span.of(&file.text).contains(&lease.object.to_string());
    (holds_all && spells_out_lease && BuiltIn::at(&file.path).is_none())
        .then(|| (first.file.at(name.span), first.file.at(body.span)))
}
