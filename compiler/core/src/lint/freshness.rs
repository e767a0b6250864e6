//! `missing-freshness` and `weak-freshness`: a high-privilege action needs recent evidence.

use serde_json::Value;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;
use skillguard_format::spelling::duration;

use super::LintedRule;
use super::example::{MAX_STALE_TIMESTAMPS, shown_age, shown_sender};
use super::fix::{Addition, Remedy};
use super::timestamps::{
    Proposal, best_timestamp, counts_as_evidence, is_in_lease, why_irrelevant,
};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::Location;
use crate::lease::Lease;
use crate::prove::Proof;
use crate::request::{DAY, HOUR};

const MINUTE: f64 = 60.0;

/// A `fresher_than` on a timestamp under `state`, outside any `all`.
pub(super) struct Window<'a> {
    pub path: &'a Path,
    pub seconds: f64,
    pub condition: &'a Condition,
    /// The clause that it stands in.
    pub at: Location,
}

pub(super) fn windows<'a>(rule: &LintedRule<'a>) -> Vec<Window<'a>> {
    let mut windows = Vec::new();
    for (condition, source) in rule.atoms() {
        if let Condition::FresherThan {
            term: Term::Path(path),
            seconds,
            ..
        } = condition
            && path.is_state()
        {
            windows.push(Window {
                path,
                seconds: *seconds,
                condition,
                at: source.at,
            });
        }
    }
    windows
}

/// How old a rule's evidence may be, in seconds.
pub(super) struct MaxAges {
    /// What a fix proposes.
    pub proposed: f64,
    /// The most that draws no warning.
    pub longest: f64,
}

impl MaxAges {
    pub fn of(rule: &LintedRule<'_>) -> MaxAges {
        if rule.is_physical() {
            MaxAges {
                proposed: 30.0,
                longest: 5.0 * MINUTE,
            }
        } else {
            MaxAges {
                proposed: 5.0 * MINUTE,
                longest: HOUR,
            }
        }
    }
}

/// `leases` are those in the state that the rule reads some part of.
pub(super) fn check(rule: &mut LintedRule<'_>, leases: &[Lease]) -> Proof<()> {
    let (evidence, lease_ages): (Vec<_>, Vec<_>) = windows(rule)
        .into_iter()
        .partition(|window| counts_as_evidence(rule, leases, window.path));
    let nothing_fresh = meets_none(rule, &evidence, f64::INFINITY);
    if rule.allows(&nothing_fresh)? {
        let message = format!("{} can be allowed without fresh evidence", rule.name());
        let mut finding = Diagnostic::new(Code::MissingFreshness, rule.source.name, message);
        if let Some(window) = lease_ages.first() {
            let label = "this dates the lease; a physical action needs evidence outside it";
            finding = finding.related(window.at, label);
        }
        return report_missing(rule, finding, leases, &evidence, &nothing_fresh);
    }

    let (relevant, irrelevant): (Vec<_>, Vec<_>) = evidence
        .into_iter()
        .partition(|window| why_irrelevant(rule, window.path).is_none());
    let nothing_relevant = meets_none(rule, &relevant, f64::INFINITY);
    if let Some(window) = irrelevant.first()
        && rule.allows(&nothing_relevant)?
    {
        let finding = irrelevant_evidence(rule, window);
        return report_missing(rule, finding, leases, &relevant, &nothing_relevant);
    }

    let nothing_tight = meets_none(rule, &relevant, MaxAges::of(rule).longest);
    if rule.allows(&nothing_tight)? {
        report_weak(rule, &relevant, &nothing_tight)?;
    }
    Ok(())
}

/// The finding for a rule whose only fresh evidence is this window, which says nothing of it.
fn irrelevant_evidence(rule: &LintedRule<'_>, window: &Window<'_>) -> Diagnostic {
    let message = format!(
        "{} can be allowed on evidence that has nothing to do with it: `{}` {}",
        rule.name(),
        window.path,
        why_irrelevant(rule, window.path).unwrap_or_default()
    );
    let mut finding = Diagnostic::new(Code::MissingFreshness, window.at, message);
    // This is judged by names, and a policy that an earlier release compiled has to keep compiling.
    finding.severity = Severity::Warning;
    finding.help("require something of what is fresh, or date what the action depends on")
}

/// The request meets none of the windows that are at most `max_seconds` long.
fn meets_none(rule: &mut LintedRule<'_>, windows: &[Window<'_>], max_seconds: f64) -> Test {
    let short = windows
        .iter()
        .filter(|window| window.seconds <= max_seconds);
    !Test::or(short.map(|window| rule.lowering.condition(window.condition)))
}

/// `evidence` has the windows that would count, but that a request can get around.
fn report_missing(
    rule: &mut LintedRule<'_>,
    mut finding: Diagnostic,
    leases: &[Lease],
    evidence: &[Window<'_>],
    nothing_fresh: &Test,
) -> Proof<()> {
    let max_ages = MaxAges::of(rule);
    let mut proposal = best_timestamp(rule, leases);
    let mut seconds = max_ages.proposed;
    if let Some(avoidable) = evidence.first() {
        finding = finding.related(avoidable.at, "a request can get past without meeting this");
        proposal = Some(Proposal {
            path: avoidable.path.clone(),
            is_guess: false,
        });
        seconds = avoidable.seconds.min(max_ages.longest);
    }
    let timestamp = proposal.as_ref().map(|proposal| proposal.path.clone());

    // Every timestamp is made old, since any of them may be the one that the author meant.
    let others = rule
        .survey
        .timestamps()
        .filter(|path| !is_in_lease(rule, leases, path));
    let stale: Vec<&Path> = timestamp
        .iter()
        .chain(others.take(MAX_STALE_TIMESTAMPS))
        .collect();
    let wishes = stale.iter().map(|path| rule.wish_age(path, DAY)).collect();
    finding.counterexample =
        rule.allowed_example(nothing_fresh, wishes, |request| match &timestamp {
            Some(path) => allows_at_age(request, path),
            None => format!("allows {} on a state of any age", shown_sender(request)),
        });

    let remedy = Remedy {
        title: "Require fresh evidence",
        additions: proposal.map(|proposal| vec![proposed_check(rule, &proposal, seconds)]),
        fallback_help: "give the state a timestamp, \
                        and require it to be `fresher_than` a short time",
    };
    rule.report_with_remedy(finding, remedy)
}

/// Reports the shortest of the windows that are too long.
fn report_weak(
    rule: &mut LintedRule<'_>,
    evidence: &[Window<'_>],
    nothing_tight: &Test,
) -> Proof<()> {
    let longest = MaxAges::of(rule).longest;
    let too_long = evidence.iter().filter(|window| window.seconds > longest);
    let Some(window) = too_long.min_by(|left, right| left.seconds.total_cmp(&right.seconds)) else {
        return Ok(());
    };
    let message = format!(
        "{} accepts evidence up to {} old, and it should be at most {}",
        rule.name(),
        duration(window.seconds),
        duration(longest)
    );
    let mut finding = Diagnostic::new(Code::WeakFreshness, window.at, message);

    // The example is nearly as old as the window lets it be.
    let age = (window.seconds - MINUTE).max(window.seconds.midpoint(longest));
    let wishes = vec![rule.wish_age(window.path, age)];
    let describe = |request: &Value| allows_at_age(request, window.path);
    finding.counterexample = rule.allowed_example(nothing_tight, wishes, describe);

    let tighter = fresher_than(rule, window.path, longest);
    let remedy = Remedy {
        title: "Tighten the window",
        additions: Some(vec![Addition::certain(tighter)]),
        fallback_help: "shorten the window",
    };
    rule.report_with_remedy(finding, remedy)
}

fn allows_at_age(request: &Value, timestamp: &Path) -> String {
    let sender = shown_sender(request);
    let age = shown_age(request, timestamp);
    format!("allows {sender} when `{timestamp}` is {age}")
}

/// The requirement that the proposed timestamp is fresher than `seconds`.
pub(super) fn proposed_check(rule: &LintedRule<'_>, proposal: &Proposal, seconds: f64) -> Addition {
    Addition {
        condition: fresher_than(rule, &proposal.path, seconds),
        guess: proposal.is_guess.then(|| proposal.path.to_string()),
    }
}

/// The condition `path fresher_than seconds`.
fn fresher_than(rule: &LintedRule<'_>, path: &Path, seconds: f64) -> Condition {
    Condition::FresherThan {
        term: Term::Path(path.clone()),
        seconds,
        text: rule.types.is_date_time(path),
    }
}
