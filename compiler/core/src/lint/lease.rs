//! `missing-lease` and `incomplete-lease`.

use serde_json::{Value, json};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::program::Test;

use super::Examination;
use super::example::{DAY, sender, shown};
use super::fix::compare;
use super::survey::constants;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::lease::{Lease, Part};
use crate::prove::Proof;
use crate::schema::Kinds;

/// What a complete lease shows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Demand {
    Issuer,
    Grantee,
    Scope,
    Current,
}

const DEMANDS: [Demand; 4] = [
    Demand::Issuer,
    Demand::Grantee,
    Demand::Scope,
    Demand::Current,
];

/// Every object under `state` of which the rule reads some part of a lease.
pub(super) fn candidates(rule: &Examination<'_>) -> Vec<Lease> {
    let declared = rule.survey.declared_leases();
    let mut leases: Vec<Lease> = Vec::new();
    for path in rule
        .paths()
        .filter(|path| path.is_state() && path.0.len() > 2)
    {
        let Some((object, _)) = path.split_last() else {
            continue;
        };
        let lease = declared
            .iter()
            .find(|lease| lease.object == object)
            .cloned()
            .unwrap_or_else(|| Lease::at(object));
        if lease.part_at(path).is_some() && !leases.contains(&lease) {
            leases.push(lease);
        }
    }
    leases
}

fn action_name(rule: &Examination<'_>) -> Value {
    rule.action.map_or("", |action| &action.name).into()
}

/// When each demand is met. A path that the rule never reads cannot be tied down by it, so its
/// demand is simply unmet.
fn demands(rule: &mut Examination<'_>, lease: &Lease) -> [Test; 4] {
    let comparisons: Vec<(&Term, &Term)> = rule
        .clauses()
        .filter_map(|(clause, _)| super::condition_of(clause))
        .flat_map(Condition::all_atoms)
        .filter_map(|atom| match atom {
            Condition::Compare { left, right, .. } => Some([(left, right), (right, left)]),
            _ => None,
        })
        .flatten()
        .collect();
    let is = |term: &Term, path: &Path| matches!(term, Term::Path(own) if own == path);
    let compared_with = |path: &Path| {
        comparisons
            .iter()
            .filter(|(own, _)| is(own, path))
            .map(|(_, other)| *other)
            .collect::<Vec<_>>()
    };

    let base = lease.path(Part::BaseCommit);
    let mut commits: Vec<&Path> = Vec::new();
    for (own, other) in &comparisons {
        let may_equal_base = !other.is_constant() || compared_with(&base).contains(other);
        match own {
            Term::Path(path)
                if path.is_state()
                    && !lease.contains(path)
                    && may_equal_base
                    && !commits.contains(&path) =>
            {
                commits.push(path)
            }
            _ => {}
        }
    }
    let mut current: Vec<_> = commits
        .into_iter()
        .map(|path| compare(&base, Operator::Eq, Term::Path(path.clone())))
        .collect();
    current.retain(|_| !compared_with(&base).is_empty());
    let expires = lease.path(Part::ExpiresAt);
    current.extend(
        rule.atoms()
            .map(|(atom, _)| atom)
            .filter(|atom| matches!(atom, Condition::InFuture { term, .. } if is(term, &expires)))
            .cloned(),
    );

    if !compared_with(&expires).is_empty() {
        current.push(Condition::InFuture {
            text: rule.survey.takes_text(&expires),
            term: Term::Path(expires),
        });
    }

    let if_read = |part, condition: fn(&Examination<'_>, &Path) -> Condition| {
        let path = lease.path(part);
        if rule.paths().any(|read| *read == path) {
            condition(rule, &path)
        } else {
            Condition::Or(Vec::new())
        }
    };
    let conditions = [
        pinned(rule, &lease.path(Part::Issuer)),
        if_read(Part::Grantee, |_, path| {
            compare(path, Operator::Eq, Term::Path(sender()))
        }),
        if_read(Part::Scope, |rule, path| {
            compare(path, Operator::Includes, Term::Value(action_name(rule)))
        }),
        Condition::Or(current),
    ];
    conditions.map(|condition| rule.lowering.condition(&condition))
}

/// The path holds a constant of the rule. Through another path it could be tied to any of them.
pub(super) fn pinned(rule: &Examination<'_>, path: &Path) -> Condition {
    let atoms: Vec<_> = rule
        .clauses()
        .filter_map(|(clause, _)| super::condition_of(clause))
        .flat_map(Condition::all_atoms)
        .collect();
    let reads = |atom: &Condition| {
        atom.terms()
            .iter()
            .any(|term| matches!(term, Term::Path(own) if own == path))
    };
    let is_tied = atoms.iter().any(|atom| {
        reads(atom)
            && atom
                .terms()
                .iter()
                .filter(|term| !term.is_constant())
                .count()
                > 1
    });
    let mut values = Vec::new();
    for atom in atoms.into_iter().filter(|atom| is_tied || reads(atom)) {
        values.extend(atom.terms().into_iter().flat_map(constants).cloned());
        if let Condition::Like { glob, .. } = atom {
            values.push(json!(glob));
        }
    }
    match values.as_slice() {
        [] => Condition::Or(Vec::new()),
        _ => compare(path, Operator::In, Term::Value(values.into())),
    }
}

pub(super) fn check(rule: &mut Examination<'_>, leases: &[Lease]) -> Proof<()> {
    let met: Vec<[Test; 4]> = leases.iter().map(|lease| demands(rule, lease)).collect();
    let none_complete = !Test::or(met.iter().map(|demands| Test::and(demands.clone())));
    if !rule.allows(&none_complete)? {
        return Ok(());
    }
    // The lease that comes nearest to complete is the one that the author meant.
    let mut nearest: Option<(Lease, Vec<(Demand, Test)>)> = None;
    for (lease, demands) in leases.iter().zip(&met) {
        let mut unmet = Vec::new();
        for (demand, test) in DEMANDS.into_iter().zip(demands) {
            if rule.allows(&Test::and([none_complete.clone(), !test.clone()]))? {
                unmet.push((demand, test.clone()));
            }
        }
        let is_plausible = unmet.len() < DEMANDS.len() || rule.survey.looks_like_lease(lease);
        if is_plausible
            && nearest
                .as_ref()
                .is_none_or(|(_, fewest)| unmet.len() < fewest.len())
        {
            nearest = Some((lease.clone(), unmet));
        }
    }
    let nothing_met = !Test::or(met.into_iter().flatten());
    let is_missing = rule.allows(&nothing_met)?;
    let (lease, unmet) = nearest.unwrap_or_else(|| {
        let lease = rule
            .survey
            .leases()
            .into_iter()
            .next()
            .unwrap_or_else(|| Lease::at(Path::of(&["state", "lease"])));
        (lease, DEMANDS.map(|demand| (demand, Test::FALSE)).into())
    });

    let mut finding = if is_missing {
        Diagnostic::new(
            Code::MissingLease,
            rule.source.name,
            format!("{} can be allowed without a lease", rule.name()),
        )
    } else {
        let gaps: Vec<_> = unmet
            .iter()
            .map(|(demand, _)| gap(*demand, &lease))
            .collect();
        Diagnostic::new(
            Code::IncompleteLease,
            rule.source.name,
            format!(
                "{} can be allowed on an incomplete lease: {}",
                rule.name(),
                gaps.join("; ")
            ),
        )
    };
    let (mut wishes, mut additions) = (Vec::new(), Vec::new());
    for (demand, test) in &unmet {
        wishes.push(!test.clone());
        wishes.extend(abuse(rule, *demand, &lease));
        additions.push(remedy(rule, *demand, &lease)?);
    }
    let tell = |request: &Value| {
        let told = unmet
            .iter()
            .map(|(demand, _)| told(*demand, &lease, request));
        format!(
            "allows {} on a lease {}",
            shown(request, &sender()),
            told.collect::<Vec<_>>().join(", ")
        )
    };
    finding.counterexample = rule.allowed_example(
        if is_missing {
            &nothing_met
        } else {
            &none_complete
        },
        wishes,
        tell,
    );
    let otherwise = "give the state a lease with `issuer`, `grantee`, `scope`, and `base_commit` or `expires_at`, or `use operator_lease(30m)`";
    let title = if is_missing {
        "Require a lease"
    } else {
        "Add the missing lease parts"
    };
    let finding = rule.offer(finding, title, additions.into_iter().collect(), otherwise)?;
    rule.report(finding);
    Ok(())
}

fn gap(demand: Demand, lease: &Lease) -> String {
    match demand {
        Demand::Issuer => format!(
            "the issuer (`{}`) is not pinned to constants",
            lease.path(Part::Issuer)
        ),
        Demand::Grantee => format!(
            "the grantee (`{}`) need not be the sender",
            lease.path(Part::Grantee)
        ),
        Demand::Scope => format!(
            "the scope (`{}`) need not include this action",
            lease.path(Part::Scope)
        ),
        Demand::Current => format!(
            "neither `{}` nor `{}` shows that it is current",
            lease.path(Part::BaseCommit),
            lease.path(Part::ExpiresAt)
        ),
    }
}

/// Values that show a demand unmet.
fn abuse(rule: &mut Examination<'_>, demand: Demand, lease: &Lease) -> Vec<Test> {
    let survey = rule.survey;
    let mut stranger = |path: Path, name: &str| rule.wish(&path, survey.unmentioned(name));
    match demand {
        Demand::Issuer => vec![stranger(lease.path(Part::Issuer), "stranger")],
        Demand::Grantee => vec![
            stranger(sender(), "guest"),
            stranger(lease.path(Part::Grantee), "other"),
        ],
        Demand::Scope => {
            vec![rule.wish(
                &lease.path(Part::Scope),
                json!([survey.unmentioned("other_action")]),
            )]
        }
        Demand::Current => {
            let mut wishes: Vec<_> = survey
                .current_commit(lease)
                .into_iter()
                .map(|path| stranger(path, "new_commit"))
                .collect();
            let expires = Some(lease.path(Part::ExpiresAt)).filter(|path| survey.names(path));
            if !wishes.is_empty() || expires.is_none() {
                wishes.push(stranger(lease.path(Part::BaseCommit), "old_commit"));
            }
            wishes.extend(expires.map(|path| rule.wish_age(&path, DAY)));
            wishes
        }
    }
}

fn told(demand: Demand, lease: &Lease, request: &Value) -> String {
    let at = |part| Some(shown(request, &lease.path(part))).filter(|value| value != "absent");
    let (part, words, lacking) = match demand {
        Demand::Issuer => (Part::Issuer, "issued by", "with no issuer"),
        Demand::Grantee => (Part::Grantee, "granted to", "granted to nobody"),
        Demand::Scope => (Part::Scope, "for", "with no scope"),
        Demand::Current if at(Part::BaseCommit).is_some() => {
            (Part::BaseCommit, "based on the outdated commit", "")
        }
        Demand::Current => (Part::ExpiresAt, "that expired at", "that never ends"),
    };
    at(part).map_or(lacking.to_owned(), |value| format!("{words} {value}"))
}

/// The condition that meets a demand, if the schema has the fields for it.
fn remedy(rule: &mut Examination<'_>, demand: Demand, lease: &Lease) -> Proof<Option<Condition>> {
    let survey = rule.survey;
    let typed = |part, kinds| Some(lease.path(part)).filter(|path| survey.has(path, kinds));
    Ok(match demand {
        Demand::Issuer => {
            let issuer = lease.path(Part::Issuer);
            let usual = if survey.current_commit(lease).is_some() {
                "root_agent"
            } else {
                "operator"
            };
            rule.pin(&issuer, survey.trusted_values(&issuer, usual))?
        }
        Demand::Grantee => typed(Part::Grantee, Kinds::STRING)
            .map(|path| compare(&path, Operator::Eq, Term::Path(sender()))),
        Demand::Scope => {
            let takes_name = |path: &Path| {
                rule.types.at(path).is_some_and(|scope| {
                    rule.types
                        .schemas
                        .admits(&rule.types.schemas.items(&scope.of), &action_name(rule))
                })
            };
            typed(Part::Scope, Kinds::ARRAY)
                .filter(takes_name)
                .map(|path| compare(&path, Operator::Includes, Term::Value(action_name(rule))))
        }
        Demand::Current => match survey.current_commit(lease) {
            Some(current) => Some(compare(
                &lease.path(Part::BaseCommit),
                Operator::Eq,
                Term::Path(current),
            )),
            None => {
                let expires = Some(lease.path(Part::ExpiresAt))
                    .filter(|path| survey.has(path, Kinds::NUMBER) || survey.takes_text(path));
                expires.map(|path| Condition::InFuture {
                    text: survey.takes_text(&path),
                    term: Term::Path(path),
                })
            }
        },
    })
}

/// The trusted form of a check on one part, for a fix of a check that reads a claim.
pub(super) fn trusted_form(
    rule: &mut Examination<'_>,
    part: Part,
    lease: &Lease,
) -> Proof<Option<Condition>> {
    let demand = match part {
        Part::Issuer => Demand::Issuer,
        Part::Grantee => Demand::Grantee,
        Part::Scope => Demand::Scope,
        Part::BaseCommit | Part::ExpiresAt => Demand::Current,
    };
    remedy(rule, demand, lease)
}
