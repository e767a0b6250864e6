//! `skippable-deny`: a `deny` is skipped when its field is absent, or of a kind that it cannot
//! take.
//!
//! `skips` works out when that may be so, and `rewrite` turns the `deny` into a `require`.

mod rewrite;
mod skips;

use std::collections::HashSet;

use skillguard_core::Verdict;
use skillguard_format::bundle::{Check, Otherwise};
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;

use self::skips::{Skip, skips, unchecked_shape};
use super::LintedRule;
use super::example::shown;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::index::ClauseSource;
use crate::prove::Proof;
use crate::request;

pub(super) fn check(rule: &mut LintedRule<'_>) -> Proof<()> {
    // The questions that have had the answer "no". A long list of clauses on one field asks just one.
    let mut ruled_out = HashSet::new();
    for (clause, source) in rule.clauses() {
        let Check::Deny(condition) = &clause.check else {
            continue;
        };
        // A person who confirms is not told that a stricter clause was skipped. So a confirmed
        // request counts as getting through, unless this clause would only have asked too.
        let confirmed = if clause.otherwise == Otherwise::Confirm {
            Test::FALSE
        } else {
            Test::Confirmed
        };

        // One finding for each clause. A field that the sender writes is the worse, so it goes
        // first.
        let mut skips = skips(rule, condition);
        skips.sort_by_key(|skip| skip.path.is_some_and(Path::is_trusted));
        for Skip { path, when } in skips {
            let question = (confirmed.clone(), when.clone());
            let Some(path) = path.filter(|_| !ruled_out.contains(&question)) else {
                continue;
            };
            let allowed = rule.tests.at_most(Verdict::Allow, &confirmed);
            if rule.possible(&[&allowed, &when])? {
                let finding = finding(rule, source, path, &[&allowed, &when]);
                rule.report(with_ways_out(rule, finding, condition, source, path));
                break;
            }
            ruled_out.insert(question);
        }
    }
    Ok(())
}

/// `goal` holds of the requests that get past the clause because of `path`.
fn finding(
    rule: &mut LintedRule<'_>,
    source: &ClauseSource,
    path: &Path,
    goal: &[&Test],
) -> Diagnostic {
    let message = format!("this `deny` is skipped when `{path}` is absent or unusable");
    let mut finding = Diagnostic::new(Code::SkippableDeny, source.at, message);
    // The sender cannot bring that about, though the schema allows it.
    if path.is_trusted() {
        finding.severity = Severity::Warning;
        if let Some(member) = rule.types.at(path) {
            let declared_at = rule.types.schemas.location(&member.of, rule.sources);
            finding = finding.related(declared_at, "the schema allows that");
        }
    }
    finding.counterexample = rule.example(goal, vec![!Test::Confirmed], |request| {
        let value = shown(request, path);
        format!("allows a request in which `{path}` is {value}")
    });
    finding
}

/// Adds the help, and a fix: a `require` that demands the field, or the opposite of the `deny`.
fn with_ways_out(
    rule: &LintedRule<'_>,
    mut finding: Diagnostic,
    condition: &Condition,
    source: &ClauseSource,
    path: &Path,
) -> Diagnostic {
    let exists = rule.spelled(&Condition::Exists(Term::Path(path.clone())));
    let requiring = rule.appending("Require the field", &[format!("require {exists}")]);
    if unchecked_shape(rule, path).is_some() {
        let help = format!("add `require {exists}`, which also has its type checked");
        finding = finding.help(help).fix(requiring.clone().automatic());
    } else if let Some(opposite) = rewrite::opposite(condition) {
        let text = rule.spelled(&opposite);
        finding = finding.help(format!("`require` fails closed: write `require {text}`"));
        if let Some(fix) = rewrite::into_require(rule, condition, source, text) {
            finding = finding.fix(fix.automatic());
        }
    } else {
        let help = "`require` what is acceptable instead, since `require` fails closed";
        finding = finding.help(help);
    }

    if finding.fixes.is_empty()
        && let Some(example) = &finding.counterexample
        && request::read(&example.request, &path.0).is_none()
    {
        finding = finding.fix(requiring.automatic());
    }
    finding.help(format!(
        "or give it a required type that fits; if its absence is fine, write `deny {exists} and ..`"
    ))
}
