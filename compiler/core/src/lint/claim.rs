//! `claim-as-evidence`: a lease or freshness check that reads a claim, which is a value that the
//! sender or a model supplies.

use skillguard_core::Verdict;
use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;

use super::example::{MAX_STALE_TIMESTAMPS, shown, shown_sender};
use super::fix::OR_CONFIRM;
use super::freshness::{MaxAges, best_timestamp, fresher_than};
use super::{LintedRule, lease};
use crate::code::Code;
use crate::diagnostic::{Counterexample, Diagnostic, Fix};
use crate::files::Location;
use crate::lease::{Lease, Part};
use crate::prove::Proof;
use crate::request::{DAY, action_path};

/// The start of the help.
const ONLY_EVIDENCE: &str = "only `state` and `envelope.sender_id` are evidence";

/// A condition that takes a claim for evidence.
struct Mistake<'a> {
    atom: &'a Condition,
    claim: &'a Path,
    taken_for: Evidence,
}

/// What a claim is taken for.
enum Evidence {
    Freshness,
    /// A part of a lease. `compared_with` is the lease in the state that the condition reads too.
    Lease {
        part: Part,
        compared_with: Option<Lease>,
    },
}

pub(super) fn check(rule: &mut LintedRule<'_>) -> Proof<()> {
    let leases = lease::candidates(rule);
    for (position, (clause, source)) in rule.clauses().enumerate() {
        let Check::Require(condition) = &clause.check else {
            continue;
        };
        let mut atoms = condition.all_atoms().into_iter();
        let Some(mistake) = atoms.find_map(|atom| find_mistake(rule, &leases, atom)) else {
            continue;
        };
        let trusted = trusted_form(rule, &leases, &mistake)?;
        let mut finding = Diagnostic::new(Code::ClaimAsEvidence, source.at, message(&mistake));
        finding.counterexample = example(rule, mistake.claim, trusted.as_ref());

        let is_whole_condition = std::ptr::eq(mistake.atom, condition);
        if let Some(trusted) = &trusted
            && let Some(condition_at) = source.condition
            && is_whole_condition
            && rule.is_only_user_of(source)
        {
            let help = format!("{ONLY_EVIDENCE}; check `{}`", rule.spelled(trusted));
            let fix = replacement(rule, position, condition_at, trusted)?;
            finding = finding.help(help).fix(fix.automatic());
        } else {
            finding = finding.help(format!(
                "{ONLY_EVIDENCE}; have the host put it in the state"
            ));
        }
        rule.report(finding.fix(rule.confirming()).help(OR_CONFIRM));
    }
    Ok(())
}

fn is_claim(path: &Path) -> bool {
    // The action is fixed by the rule that is running.
    !path.is_trusted() && *path != action_path()
}

/// `leases` are those in the state that the rule reads some part of.
fn find_mistake<'a>(
    rule: &LintedRule<'_>,
    leases: &[Lease],
    atom: &'a Condition,
) -> Option<Mistake<'a>> {
    let paths: Vec<&Path> = atom.terms().into_iter().filter_map(Term::path).collect();
    let claim = paths.iter().copied().find(|path| is_claim(path))?;
    let taken_for = if checks_age(atom) {
        Evidence::Freshness
    } else {
        compared_lease_part(rule, leases, &paths).or_else(|| claimed_lease_part(rule, claim))?
    };
    Some(Mistake {
        atom,
        claim,
        taken_for,
    })
}

/// Whether the condition is a `fresher_than`, or an `all` that asks that of its items.
fn checks_age(atom: &Condition) -> bool {
    let dates_item = |inner: &Condition| {
        matches!(
            inner,
            Condition::FresherThan {
                term: Term::Item(_),
                ..
            }
        )
    };
    match atom {
        Condition::FresherThan { .. } => true,
        Condition::All { body, .. } => body.atoms().into_iter().any(dates_item),
        _ => false,
    }
}

/// Whether the author evidently means the object as a lease.
fn is_meant_as_lease(rule: &LintedRule<'_>, lease: &Lease) -> bool {
    let name = lease.object.0.last();
    rule.reads_as_lease(lease) || name.is_some_and(|name| name.contains("lease"))
}

/// The part of a lease in the state that is among a condition's `paths`, beside the claim.
fn compared_lease_part(
    rule: &LintedRule<'_>,
    leases: &[Lease],
    paths: &[&Path],
) -> Option<Evidence> {
    for lease in leases.iter().filter(|lease| is_meant_as_lease(rule, lease)) {
        let Some(part) = paths.iter().find_map(|path| lease.part_at(path)) else {
            continue;
        };
        // A scope may also list things that the arguments name, which only narrows it.
        if part == Part::Scope && compares_scope_with_constant(rule, lease) {
            continue;
        }
        let compared_with = Some(lease.clone());
        return Some(Evidence::Lease {
            part,
            compared_with,
        });
    }
    None
}

fn compares_scope_with_constant(rule: &LintedRule<'_>, lease: &Lease) -> bool {
    let scope = Term::Path(lease.path(Part::Scope));
    rule.atoms().any(|(atom, _)| {
        let terms = atom.terms();
        terms.contains(&&scope) && terms.iter().any(|term| term.is_constant())
    })
}

/// The part that the claim is, where the sender supplies the lease itself.
fn claimed_lease_part(rule: &LintedRule<'_>, claim: &Path) -> Option<Evidence> {
    let (object, _) = claim.split_last()?;
    let claimed = Lease::at(object);
    let part = claimed.part_at(claim)?;
    // An argument may well be called `scope` or `expires_at` for other reasons.
    if !matches!(part, Part::Issuer | Part::Grantee) && !is_meant_as_lease(rule, &claimed) {
        return None;
    }
    Some(Evidence::Lease {
        part,
        compared_with: None,
    })
}

fn message(mistake: &Mistake<'_>) -> String {
    let claim = mistake.claim;
    let what = match mistake.taken_for {
        Evidence::Freshness => "freshness",
        Evidence::Lease { .. } => "lease",
    };
    let writer = if claim.hole().is_some() {
        "a model"
    } else {
        "the sender"
    };
    format!("this {what} check reads `{claim}`, which {writer} writes")
}

/// The same check on the state, if the schema has the fields for it.
fn trusted_form(
    rule: &mut LintedRule<'_>,
    leases: &[Lease],
    mistake: &Mistake<'_>,
) -> Proof<Option<Condition>> {
    match &mistake.taken_for {
        Evidence::Freshness => {
            let max_ages = MaxAges::of(rule);
            let seconds = match mistake.atom {
                Condition::FresherThan { seconds, .. } => seconds.min(max_ages.longest),
                _ => max_ages.proposed,
            };
            let timestamp = best_timestamp(rule, leases);
            Ok(timestamp.map(|path| fresher_than(rule, &path, seconds)))
        }
        Evidence::Lease {
            part,
            compared_with,
        } => match compared_with.clone().or_else(|| rule.survey.first_lease()) {
            Some(lease) => lease::check_of_part(rule, *part, &lease),
            None => Ok(None),
        },
    }
}

/// A request that gets in on the claim, while the state would not bear it out.
fn example(
    rule: &mut LintedRule<'_>,
    claim: &Path,
    trusted: Option<&Condition>,
) -> Option<Counterexample> {
    let mut wishes = vec![!Test::Confirmed];
    if let Some(trusted) = trusted {
        wishes.push(!rule.lowering.condition(trusted));
    }
    for timestamp in rule.survey.timestamps().take(MAX_STALE_TIMESTAMPS) {
        wishes.push(rule.wish_age(timestamp, DAY));
    }
    let allowed = rule.tests.at_most(Verdict::Allow, &Test::Confirmed);
    rule.example(&[&allowed], wishes, |request| {
        let sender = shown_sender(request);
        let value = shown(request, claim);
        format!("allows {sender} on the claim that `{claim}` is {value}")
    })
}

/// The fix that puts `trusted` in place of the condition of the clause at `position`. If the other
/// clauses imply it already, the fix removes the clause.
fn replacement(
    rule: &mut LintedRule<'_>,
    position: usize,
    condition_at: Location,
    trusted: &Condition,
) -> Proof<Fix> {
    let mut others = Vec::new();
    for (other, clause) in rule.tests.clauses.iter().enumerate() {
        if other != position {
            others.push(clause.passes());
        }
    }
    others.push(rule.tests.reached.clone());
    let trusted_fails = !rule.lowering.condition(trusted);
    if rule.possible(&[&Test::and(others), &trusted_fails])? {
        let text = rule.spelled(trusted);
        return Ok(Fix::replacing("Read the state instead", condition_at, text));
    }
    let clause_at = rule.source.clauses[position].at;
    Ok(rule.removing("Remove the check; the state is checked already", clause_at))
}
