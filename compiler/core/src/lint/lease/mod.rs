//! `missing-lease` and `incomplete-lease`: a high-privilege action needs a complete lease.
//!
//! `demand` says what a complete lease shows. This module asks whether a request can get in without
//! one, and words the finding.

mod demand;
mod shared_guard;

use serde_json::Value;
use skillguard_format::condition::Path;
use skillguard_format::program::Test;
use skillguard_format::spelling::joined;

use self::demand::{Counting, Demand};
use super::LintedRule;
use super::example::shown_sender;
use super::fix::{Addition, Remedy};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::lease::{Lease, Part};
use crate::prove::Proof;
use crate::request::is_picked_by_agent;

/// The lease that an operator can grant on any machine, and without which a person is asked.
const USE_OPERATOR_LEASE: &str = "use operator_lease(30m) else confirm";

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
    let met = demands_met(rule, leases, Counting::ByForm);
    let none_complete = none_is_complete(&met);
    if !rule.allows(&none_complete)? {
        return check_substance(rule, leases, &met);
    }
    let nearest = nearest_lease(rule, leases, &met, &none_complete)?;
    let nothing_met = !Test::or(met.into_iter().flatten());
    let is_missing = rule.allows(&nothing_met)?;
    let shortfall = nearest.unwrap_or_else(|| unread_lease(rule));

    let name = rule.name();
    if is_missing {
        let message = format!("{name} can be allowed without a lease");
        let finding = Diagnostic::new(Code::MissingLease, rule.source.name, message);
        let finding = with_operator_lease(rule, finding);
        let fix_title = "Require a lease from another issuer";
        report(rule, finding, fix_title, &shortfall, &nothing_met)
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

/// For each lease, when each demand is met.
fn demands_met(rule: &mut LintedRule<'_>, leases: &[Lease], counting: Counting) -> Vec<[Test; 4]> {
    let leases = leases.iter();
    leases
        .map(|lease| demand::tests(rule, lease, counting))
        .collect()
}

fn none_is_complete(met: &[[Test; 4]]) -> Test {
    !Test::or(met.iter().cloned().map(Test::and))
}

fn operator_lease() -> Lease {
    Lease::at(Path::of(&["state", "lease"]))
}

/// Offers the operator's lease, unless the policy gives the parts of `state.lease` other keys.
fn with_operator_lease(rule: &LintedRule<'_>, finding: Diagnostic) -> Diagnostic {
    let usual = operator_lease();
    let mut declared = rule.survey.checked.leases.iter();
    if declared.any(|lease| lease.object == usual.object && *lease != usual) {
        return finding;
    }
    let lines = [USE_OPERATOR_LEASE.to_owned()];
    let fix = rule.appending("Require the operator's lease, or else ask", &lines);
    finding
        .help(format!("add `{USE_OPERATOR_LEASE}`"))
        .fix(fix.automatic())
}

/// Warns of a lease that is complete only in form. `met_by_form` is from [`demands_met`].
fn check_substance(
    rule: &mut LintedRule<'_>,
    leases: &[Lease],
    met_by_form: &[[Test; 4]],
) -> Proof<()> {
    let met = demands_met(rule, leases, Counting::BySubstance);
    let Some(hollow) = (0..leases.len()).find(|at| met[*at] != met_by_form[*at]) else {
        return Ok(());
    };
    let none_complete = none_is_complete(&met);
    if !rule.allows(&none_complete)? {
        return Ok(());
    }
    let nearest = nearest_lease(rule, leases, &met, &none_complete)?;
    let shortfall = nearest.unwrap_or_else(|| unread_lease(rule));
    let message = format!(
        "{} can be allowed on a lease that proves nothing: {}",
        rule.name(),
        why_hollow(&leases[hollow])
    );
    let mut finding = Diagnostic::new(Code::IncompleteLease, rule.source.name, message);
    // A policy that an earlier release compiled has to keep compiling.
    finding.severity = Severity::Warning;
    let fix_title = "Add the missing lease parts";
    report(rule, finding, fix_title, &shortfall, &none_complete)
}

/// Why some check of the lease counts only by its form.
fn why_hollow(lease: &Lease) -> String {
    if is_picked_by_agent(&lease.object) {
        return "it lies in `state.host`, which the agent picks".to_owned();
    }
    for part in Part::ALL {
        if let Some(twin) = lease.twin_of(part) {
            let key = lease.path(part);
            return format!(
                "`{key}` is both its `{}` and its `{}`",
                part.name(),
                twin.name()
            );
        }
    }
    let base_commit = lease.path(Part::BaseCommit);
    format!("`{base_commit}` is compared with `state.host`, which the agent picks")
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
    Shortfall {
        lease: rule.survey.first_lease().unwrap_or_else(operator_lease),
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
    let mut additions = Vec::new();
    for (demand, is_met) in unmet {
        wishes.push(!is_met.clone());
        wishes.extend(demand.wishes_to_break(rule, lease));
        additions.push(demand.addition(rule, lease)?);
    }
    let describe = |request: &Value| {
        let faults = unmet
            .iter()
            .map(|(demand, _)| demand.fault_in(request, lease));
        let sender = shown_sender(request);
        format!("allows {sender} on a lease {}", joined(faults, ", "))
    };
    finding.counterexample = rule.allowed_example(flaw, wishes, describe);
    let additions: Option<Vec<Addition>> = additions.into_iter().collect();
    if finding.code == Code::IncompleteLease
        && let Some(additions) = &additions
        && rule.can_also_require(additions)?
    {
        finding = shared_guard::with_fix_in_guard(rule, finding, lease, additions);
    }
    let remedy = Remedy {
        title: fix_title,
        additions,
        fallback_help: "give the state a lease with a key each for `issuer`, `grantee`, `scope`, \
                        and `base_commit` or `expires_at`",
    };
    rule.report_with_remedy(finding, remedy)
}

/// What checks one part of a lease in the state, if the schema has the fields for it.
pub(super) fn check_of_part(
    rule: &mut LintedRule<'_>,
    part: Part,
    lease: &Lease,
) -> Proof<Option<Addition>> {
    Demand::on(part).addition(rule, lease)
}

/// The test of whether the request shows what this part of the lease is there for.
pub(super) fn part_is_met(rule: &mut LintedRule<'_>, part: Part, lease: &Lease) -> Test {
    let tests = Demand::ALL
        .into_iter()
        .zip(demand::tests(rule, lease, Counting::ByForm));
    Test::or(tests.filter_map(|(demand, test)| (demand == Demand::on(part)).then_some(test)))
}
