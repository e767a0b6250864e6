//! Mends an incomplete lease in the guard that checks it, so that one edit serves every action that
//! uses the guard.

use skillguard_grammar::ast::{Item, Name};

use crate::built_in::BuiltIn;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::Location;
use crate::lease::{Lease, Part};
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
    let Some(guard) = guard_that_checks(rule, lease) else {
        return finding;
    };
    let name = rule.sources.text(guard.name);
    let mut title = format!("Add the missing lease parts to the guard `{name}`");
    let mut lines = Vec::new();
    let issuer = lease.path(Part::Issuer);
    for added in additions {
        if guard.parameters.is_empty() || !added.condition.paths().contains(&&issuer) {
            title += &added.remark();
            lines.push(rule.line_for(added));
        } else if let Some(parameter) = guard.only_unused_parameter(rule) {
            lines.push(format!("require {issuer} == {parameter}"));
        } else {
            // Its users may each have an issuer of their own.
            return finding;
        }
    }
    finding
        .related(guard.name, "this guard checks the rest of the lease")
        .help(format!("complete the guard `{name}`"))
        .fix(Fix::new(
            title,
            vec![append_edit(rule.sources, guard.block, &lines)],
        ))
}

struct Guard<'a> {
    name: Location,
    parameters: &'a [Name],
    block: Location,
}

impl Guard<'_> {
    /// If the check of the issuer has been deleted, this is what it compared with.
    fn only_unused_parameter(&self, rule: &LintedRule<'_>) -> Option<&str> {
        let occurrences = &rule.survey.checked.index.occurrences;
        let is_unused = |parameter: &&Name| {
            let defined_at = self.name.file.at(parameter.span);
            let mut uses = occurrences.iter().filter(|(at, _)| **at != defined_at);
            !uses.any(|(_, occurrence)| occurrence.definition == defined_at)
        };
        let mut unused = self.parameters.iter().filter(is_unused);
        let first = unused.next()?;
        unused.next().is_none().then_some(&first.node)
    }
}

/// The guard that holds every check of the lease.
fn guard_that_checks<'a>(rule: &LintedRule<'a>, lease: &Lease) -> Option<Guard<'a>> {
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
    let Item::Guard {
        name,
        parameters,
        body,
    } = &item.node
    else {
        return None;
    };
    let holds_all = checks.all(|at| at.file == first.file && body.span.touches(at.span.start));
    // A guard that picks its lease by a parameter checks another one for another action.
    let spells_out_lease = body.span.of(&file.text).contains(&lease.object.to_string());
    (holds_all && spells_out_lease && BuiltIn::at(&file.path).is_none()).then(|| Guard {
        name: first.file.at(name.span),
        parameters,
        block: first.file.at(body.span),
    })
}
