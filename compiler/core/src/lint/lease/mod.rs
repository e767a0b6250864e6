//! `missing-lease` and `incomplete-lease`: a high-privilege action needs a complete lease.
//!
//! `demand` says what a complete lease shows. This module asks whether a request can get in without
//! one, and words the finding.

mod demand;

use serde_json::Value;
use skillguard_format::condition::{Condition, Path};
use skillguard_format::program::Test;
use skillguard_format::spelling::joined;

use self::demand::Demand;
pub(super) use self::demand::pinned;
use super::LintedRule;
use super::example::shown_sender;
use super::fix::Remedy;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::lease::{Lease, Part};
use crate::prove::Proof;

/// Every object under `state` of which the rule reads some part of a lease.
pub(super) fn candidates(rule: &LintedRule<'_>) -> Vec<Lease> {
    let mut leases = Vec::new();
    for path in rule.paths().filter(|path| path.is_state()) {
        let Some((object, _)) = path.split_last() else {
            continue;
        };
        // The state as a whole is no lease.
        if object.0.len() < 2 {
            continue;
        }
        let mut declared = rule.survey.checked.leases.iter();
        let lease = match declared.find(|lease| lease.object == object) {
            Some(declared) => declared.clone(),
            None => Lease::at(object),
        };
        if lease.part_at(path).is_some() && !leases.contains(&lease) {
            leases.push(lease);
        }
    }
    leases
}

/// A lease, and what an allowed request need not show of it.
struct Shortfall {
    lease: Lease,
    /// Each demand that a request can leave unmet, with the test for its being met.
    unmet: Vec<(Demand, Test)>,
}

/// `leases` are the rule's [`candidates`].
pub(super) fn check(rule: &mut LintedRule<'_>, leases: &[Lease]) -> Proof<()> {
    // For each lease, when each demand is met.
    let met: Vec<[Test; 4]> = leases
        .iter()
        .map(|lease| demand::tests(rule, lease))
        .collect();
    let none_complete = !Test::or(met.iter().cloned().map(Test::and));
    if !rule.allows(&none_complete)? {
        return Ok(());
    }
    let nearest = nearest_lease(rule, leases, &met, &none_complete)?;
    let nothing_met = !Test::or(met.into_iter().flatten());
    let is_missing = rule.allows(&nothing_met)?;
    let shortfall = nearest.unwrap_or_else(|| unread_lease(rule));

    let name = rule.name();
    if is_missing {
        let message = format!("{name} can be allowed without a lease");
        let finding = Diagnostic::new(Code::MissingLease, rule.source.name, message);
        report(rule, finding, "Require a lease", &shortfall, &nothing_met)
    } else {
        let gaps = shortfall
            .unmet
            .iter()
            .map(|(demand, _)| demand.gap(&shortfall.lease));
        let gaps = joined(gaps, "; ");
        let message = format!("{name} can be allowed on an incomplete lease: {gaps}");
        let finding = Diagnostic::new(Code::IncompleteLease, rule.source.name, message);
        let fix_title = "Add the missing lease parts";
        report(rule, finding, fix_title, &shortfall, &none_complete)
    }
}

/// The lease that comes nearest to complete, which is the one that the author meant.
fn nearest_lease(
    rule: &mut LintedRule<'_>,
    leases: &[Lease],
    met: &[[Test; 4]],
    none_complete: &Test,
) -> Proof<Option<Shortfall>> {
    let mut plausible = Vec::new();
    for (lease, tests) in leases.iter().zip(met) {
        let mut unmet = Vec::new();
        for (demand, is_met) in Demand::ALL.into_iter().zip(tests) {
            if rule.allows(&Test::and([none_complete.clone(), !is_met.clone()]))? {
                unmet.push((demand, is_met.clone()));
            }
        }
        if unmet.len() < Demand::ALL.len() || rule.survey.looks_like_lease(lease) {
            let lease = lease.clone();
            plausible.push(Shortfall { lease, unmet });
        }
    }
    Ok(plausible
        .into_iter()
        .min_by_key(|shortfall| shortfall.unmet.len()))
}

/// The lease to speak of when the rule reads none: the first that there is, or else `state.lease`.
fn unread_lease(rule: &LintedRule<'_>) -> Shortfall {
    let usual = || Lease::at(Path::of(&["state", "lease"]));
    Shortfall {
        lease: rule.survey.first_lease().unwrap_or_else(usual),
        unmet: Demand::ALL.map(|demand| (demand, Test::FALSE)).into(),
    }
}

/// Reports the finding, with a request for which `flaw` holds, and a fix that meets every demand.
fn report(
    rule: &mut LintedRule<'_>,
    mut finding: Diagnostic,
    fix_title: &'static str,
    shortfall: &Shortfall,
    flaw: &Test,
) -> Proof<()> {
    let Shortfall { lease, unmet } = shortfall;
    let mut wishes = Vec::new();
    let mut conditions = Vec::new();
    for (demand, is_met) in unmet {
        wishes.push(!is_met.clone());
        wishes.extend(demand.wishes_to_break(rule, lease));
        conditions.push(demand.condition(rule, lease)?);
    }
    let describe = |request: &Value| {
        let faults = unmet
            .iter()
            .map(|(demand, _)| demand.fault_in(request, lease));
        let sender = shown_sender(request);
        format!("allows {sender} on a lease {}", joined(faults, ", "))
    };
    finding.counterexample = rule.allowed_example(flaw, wishes, describe);
    let remedy = Remedy {
        title: fix_title,
        conditions: conditions.into_iter().collect(),
        fallback_help: "give the state a lease with `issuer`, `grantee`, `scope`, \
                        and `base_commit` or `expires_at`, or `use operator_lease(30m)`",
    };
    rule.report_with_remedy(finding, remedy)
}

/// The condition that checks one part of a lease in the state, if the schema has the fields for it.
pub(super) fn check_of_part(
    rule: &mut LintedRule<'_>,
    part: Part,
    lease: &Lease,
) -> Proof<Option<Condition>> {
    Demand::on(part).condition(rule, lease)
}
