//! `claim-as-evidence`: a lease or freshness check that reads what the sender wrote.

use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;

use super::example::{DAY, sender, shown};
use super::fix::removal;
use super::freshness::{best_timestamp, fresher_than, limits};
use super::{Examination, lease};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::lease::{Lease, Part};
use crate::prove::Proof;

/// What a condition takes a claim for.
enum Mistake {
    Freshness,
    /// The lease in the state that it is compared with, if any.
    Lease(Part, Option<Lease>),
}

fn is_claim(path: &Path) -> bool {
    // The action is fixed by the rule that is running.
    !path.is_trusted() && path.0 != ["envelope", "payload", "action"]
}

fn mistake<'a>(
    rule: &Examination<'a>,
    leases: &[Lease],
    atom: &'a Condition,
) -> Option<(&'a Path, Mistake)> {
    let paths: Vec<&Path> = atom.terms().into_iter().filter_map(Term::path).collect();
    let claim = paths.iter().copied().find(|path| is_claim(path))?;
    let dates_items = |body: &Condition| {
        body.atoms().iter().any(|inner| {
            matches!(
                inner,
                Condition::FresherThan {
                    term: Term::Item(_),
                    ..
                }
            )
        })
    };
    if matches!(atom, Condition::FresherThan { .. })
        || matches!(atom, Condition::All { body, .. } if dates_items(body))
    {
        return Some((claim, Mistake::Freshness));
    }
    let is_lease = |lease: &Lease| {
        let parts = Part::ALL
            .into_iter()
            .filter(|part| rule.paths().any(|path| *path == lease.path(*part)));
        parts.count() > 1
            || lease
                .object
                .0
                .last()
                .is_some_and(|key| key.contains("lease"))
    };
    for lease in leases.iter().filter(|lease| is_lease(lease)) {
        // A scope may also list things that the arguments name, which only narrows it.
        if let Some(part) = paths
            .iter()
            .find_map(|path| lease.part_at(path))
            .filter(|part| *part != Part::Scope || !checks_scope(rule, lease))
        {
            return Some((claim, Mistake::Lease(part, Some(lease.clone()))));
        }
    }
    let claimed = Lease::at(claim.split_last()?.0);
    let part = claimed
        .part_at(claim)
        .filter(|part| is_lease(&claimed) || matches!(part, Part::Issuer | Part::Grantee))?;
    Some((claim, Mistake::Lease(part, None)))
}

fn checks_scope(rule: &Examination<'_>, lease: &Lease) -> bool {
    let scope = Term::Path(lease.path(Part::Scope));
    rule.atoms().any(|(atom, _)| {
        atom.terms().contains(&&scope) && atom.terms().iter().any(|term| term.is_constant())
    })
}

pub(super) fn check(rule: &mut Examination<'_>) -> Proof<()> {
    let leases = lease::candidates(rule);
    for (position, (clause, source)) in rule.clauses().enumerate() {
        let Check::Require(condition) = &clause.check else {
            continue;
        };
        let Some((atom, (claim, mistake))) = condition
            .all_atoms()
            .into_iter()
            .find_map(|atom| Some((atom, mistake(rule, &leases, atom)?)))
        else {
            continue;
        };
        let writer = if claim.hole().is_some() {
            "a model"
        } else {
            "the sender"
        };
        let (what, trusted) = match mistake {
            Mistake::Freshness => {
                let seconds = if let Condition::FresherThan { seconds, .. } = atom {
                    seconds.min(limits(rule).1)
                } else {
                    limits(rule).0
                };
                (
                    "freshness",
                    best_timestamp(rule, &leases).map(|path| fresher_than(rule, &path, seconds)),
                )
            }
            Mistake::Lease(part, lease) => {
                match lease.or_else(|| rule.survey.leases().into_iter().next()) {
                    Some(lease) => ("lease", lease::trusted_form(rule, part, &lease)?),
                    None => ("lease", None),
                }
            }
        };
        let mut finding = Diagnostic::new(
            Code::ClaimAsEvidence,
            source.at,
            format!("this {what} check reads `{claim}`, which {writer} writes"),
        );

        let stale: Vec<_> = rule.survey.timestamps().take(8).cloned().collect();
        let mut wishes = vec![!Test::Confirmed];
        wishes.extend(
            trusted
                .iter()
                .map(|trusted| !rule.lowering.condition(trusted)),
        );
        wishes.extend(stale.iter().map(|path| rule.wish_age(path, DAY)));
        let allowed = rule
            .tests
            .at_most(skillguard_core::Verdict::Allow, &Test::Confirmed);
        finding.counterexample = rule.example(&[&allowed], wishes, |request| {
            format!(
                "allows {} on the claim that `{claim}` is {}",
                shown(request, &sender()),
                shown(request, claim)
            )
        });

        let is_editable = source.own && !rule.source.looped && std::ptr::eq(atom, condition);
        match (trusted, source.condition.filter(|_| is_editable)) {
            (Some(trusted), Some(at)) => {
                let others = rule
                    .tests
                    .clauses
                    .iter()
                    .enumerate()
                    .filter(|(other, _)| *other != position)
                    .map(|(_, other)| other.passes());
                let (others, test) = (
                    Test::and(others.chain([rule.tests.reached.clone()])),
                    rule.lowering.condition(&trusted),
                );
                let text = rule.spelled(&trusted);
                finding
                    .help
                    .push(format!("only `state` and `envelope.sender_id` are evidence; check `{text}`"));
                finding.fixes.push(match rule.possible(&[&others, &!test])? {
                    true => Fix {
                        title: "Read the state instead".to_owned(),
                        edits: vec![Edit { at, text }],
                        automatic: true,
                    },
                    false => removal(
                        "Remove the check; the state is checked already",
                        rule.sources,
                        source.at,
                        true,
                    ),
                });
            }
            _ => finding.help.push(
                "only `state` and `envelope.sender_id` are evidence; have the host put it in the state"
                    .to_owned(),
            ),
        }
        finding.fixes.push(rule.confirmation(false));
        rule.report(finding.help("or have a person approve each call, with `confirm \"why\"`"));
    }
    Ok(())
}
