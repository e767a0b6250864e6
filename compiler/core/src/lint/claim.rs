//! `claim-as-evidence`: a lease or freshness check that reads a claim, which is a value that the
//! sender or a model supplies.

use skillguard_core::Verdict;
use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;

use super::example::{MAX_STALE_TIMESTAMPS, shown, shown_sender};
use super::fix::{Addition, OR_CONFIRM};
use super::freshness::{MaxAges, proposed_check};
use super::pinned::is_path;
use super::timestamps::{best_timestamp, words};
use super::{LintedRule, lease};
use crate::code::Code;
use crate::diagnostic::{Counterexample, Diagnostic};
use crate::index::ClauseSource;
use crate::lease::{Lease, Part};
use crate::prove::Proof;
use crate::request::{DAY, action_path, sender_path};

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
    for (clause, source) in rule.clauses() {
        let Check::Require(condition) = &clause.check else {
            continue;
        };
        for atom in condition.all_atoms() {
            if let Some(mistake) = find_mistake(rule, &leases, atom)
                && !only_narrows(rule, &mistake)?
            {
                report(rule, &leases, source, &mistake)?;
                break;
            }
        }
    }
    Ok(())
}

/// Whether the claim is compared with a part of a lease that the rule checks properly as well. Then
/// the lease restricts the claim, as in `args.commit == state.lease.base_commit`.
fn only_narrows(rule: &mut LintedRule<'_>, mistake: &Mistake<'_>) -> Proof<bool> {
    let Evidence::Lease {
        part,
        compared_with: Some(lease),
    } = &mistake.taken_for
    else {
        return Ok(false);
    };
    let is_unmet = !lease::part_is_met(rule, *part, lease);
    Ok(!rule.allows(&is_unmet)?)
}

/// The check on the claim is never taken away, since it may be all that restricts an argument.
fn report(
    rule: &mut LintedRule<'_>,
    leases: &[Lease],
    source: &ClauseSource,
    mistake: &Mistake<'_>,
) -> Proof<()> {
    let trusted = trusted_form(rule, leases, mistake)?;
    let condition = trusted.as_ref().map(|trusted| &trusted.condition);
    let mut finding = Diagnostic::new(Code::ClaimAsEvidence, source.at, message(mistake));
    finding.counterexample = example(rule, mistake.claim, condition);

    let mut advice = "have the host put it in the state".to_owned();
    if let Some(trusted) = trusted {
        advice = format!("check `{}`", rule.spelled(&trusted.condition));
        let is_unchecked = !rule.lowering.condition(&trusted.condition);
        if rule.allows(&is_unchecked)? {
            finding = finding.fix(rule.requiring("Check the state as well", &[trusted])?);
        }
    }
    finding = finding.help(format!("{ONLY_EVIDENCE}; {advice}"));
    rule.report(finding.fix(rule.confirming()).help(OR_CONFIRM));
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

/// Whether the object's own key has the word "lease" in it.
fn is_called_a_lease(lease: &Lease) -> bool {
    let key = lease.object.0.last();
    key.is_some_and(|key| words(key).iter().any(|word| word == "lease"))
}

/// The part of a lease in the state that is among a condition's `paths`, beside the claim.
fn compared_lease_part(
    rule: &LintedRule<'_>,
    leases: &[Lease],
    paths: &[&Path],
) -> Option<Evidence> {
    let is_meant = |lease: &&Lease| rule.reads_as_lease(lease) || is_called_a_lease(lease);
    for lease in leases.iter().filter(is_meant) {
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
    // An argument may well be called `issuer` or `scope` for other reasons.
    if !is_called_a_lease(&claimed) && !is_taken_for_authority(rule, &claimed) {
        return None;
    }
    Some(Evidence::Lease {
        part,
        compared_with: None,
    })
}

/// Whether the rule asks if the object's grantee is the sender, or if its scope has the action.
fn is_taken_for_authority(rule: &LintedRule<'_>, claimed: &Lease) -> bool {
    let is_action = |term: &Term| match term {
        Term::Value(name) => rule.action.is_some_and(|action| *name == *action.name),
        other => is_path(other, &action_path()),
    };
    rule.all_atoms().any(|atom| {
        let terms = atom.terms();
        let has = |path: &Path| terms.iter().any(|term| is_path(term, path));
        (has(&claimed.path(Part::Grantee)) && has(&sender_path()))
            || (has(&claimed.path(Part::Scope)) && terms.iter().any(|term| is_action(term)))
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
) -> Proof<Option<Addition>> {
    match &mistake.taken_for {
        Evidence::Freshness => {
            let max_ages = MaxAges::of(rule);
            let seconds = match mistake.atom {
                Condition::FresherThan { seconds, .. } => seconds.min(max_ages.longest),
                _ => max_ages.proposed,
            };
            let timestamp = best_timestamp(rule, leases);
            Ok(timestamp.map(|proposal| proposed_check(rule, &proposal, seconds)))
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
