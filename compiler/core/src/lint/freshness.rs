//! `missing-freshness` and `weak-freshness`: a high-privilege action needs recent evidence.

use std::cmp::Reverse;

use serde_json::Value;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;
use skillguard_format::spelling::duration;

use super::LintedRule;
use super::example::{MAX_STALE_TIMESTAMPS, shown_age, shown_sender};
use super::fix::Remedy;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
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
    let nothing_tight = meets_none(rule, &evidence, MaxAges::of(rule).longest);
    if rule.allows(&nothing_fresh)? {
        report_missing(
            rule,
            leases,
            evidence.first(),
            lease_ages.first(),
            &nothing_fresh,
        )
    } else if rule.allows(&nothing_tight)? {
        report_weak(rule, &evidence, &nothing_tight)
    } else {
        Ok(())
    }
}

/// The request meets none of the windows that are at most `max_seconds` long.
fn meets_none(rule: &mut LintedRule<'_>, windows: &[Window<'_>], max_seconds: f64) -> Test {
    let short = windows
        .iter()
        .filter(|window| window.seconds <= max_seconds);
    !Test::or(short.map(|window| rule.lowering.condition(window.condition)))
}

/// `avoidable` is a window that would count, but that a request can get around. `lease_age` is one
/// that does not count, because it dates the lease.
fn report_missing(
    rule: &mut LintedRule<'_>,
    leases: &[Lease],
    avoidable: Option<&Window<'_>>,
    lease_age: Option<&Window<'_>>,
    nothing_fresh: &Test,
) -> Proof<()> {
    let message = format!("{} can be allowed without fresh evidence", rule.name());
    let mut finding = Diagnostic::new(Code::MissingFreshness, rule.source.name, message);
    if let Some(window) = lease_age {
        let label = "this dates the lease; a physical action needs evidence outside it";
        finding = finding.related(window.at, label);
    }
    if let Some(window) = avoidable {
        finding = finding.related(window.at, "a request can get past without meeting this");
    }

    let max_ages = MaxAges::of(rule);
    let (timestamp, seconds) = match avoidable {
        Some(window) => (
            Some(window.path.clone()),
            window.seconds.min(max_ages.longest),
        ),
        None => (best_timestamp(rule, leases), max_ages.proposed),
    };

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
        conditions: timestamp.map(|path| vec![fresher_than(rule, &path, seconds)]),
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

    let remedy = Remedy {
        title: "Tighten the window",
        conditions: Some(vec![fresher_than(rule, window.path, longest)]),
        fallback_help: "shorten the window",
    };
    rule.report_with_remedy(finding, remedy)
}

fn allows_at_age(request: &Value, timestamp: &Path) -> String {
    let sender = shown_sender(request);
    let age = shown_age(request, timestamp);
    format!("allows {sender} when `{timestamp}` is {age}")
}

/// The condition `path fresher_than seconds`.
pub(super) fn fresher_than(rule: &LintedRule<'_>, path: &Path, seconds: f64) -> Condition {
    Condition::FresherThan {
        term: Term::Path(path.clone()),
        seconds,
        text: rule.types.is_date_time(path),
    }
}

/// That a lease is recent says nothing of who is at the door, so for a physical action a timestamp
/// in a lease does not count.
fn counts_as_evidence(rule: &LintedRule<'_>, leases: &[Lease], timestamp: &Path) -> bool {
    !rule.is_physical() || !is_in_lease(rule, leases, timestamp)
}

/// Whether `path` lies in a lease: one that the rule reads as such, one that the policy declares,
/// `state.lease`, or one that the schema describes.
fn is_in_lease(rule: &LintedRule<'_>, leases: &[Lease], path: &Path) -> bool {
    let is_read = |lease: &Lease| lease.contains(path) && rule.reads_as_lease(lease);
    let mut declared = rule.survey.checked.leases.iter();
    if leases.iter().any(is_read) || declared.any(|lease| lease.contains(path)) {
        return true;
    }
    // The objects between `state` and the last key.
    (2..path.0.len()).any(|depth| {
        let object = Path(path.0[..depth].to_vec());
        object.0 == ["state", "lease"] || rule.survey.looks_like_lease(&Lease::at(object))
    })
}

/// `x_source` for `x_observed_at`: the field that says what made the observation.
pub(super) fn source_beside(timestamp: &Path) -> Option<Path> {
    let (parent, key) = timestamp.split_last()?;
    let stem = key.strip_suffix("observed_at")?;
    if !stem.is_empty() && !stem.ends_with('_') {
        return None;
    }
    Some(parent.join(&format!("{stem}source")))
}

/// The schema's timestamp that the rule most likely means. Of two equally likely, the first.
pub(super) fn best_timestamp(rule: &LintedRule<'_>, leases: &[Lease]) -> Option<Path> {
    // The signs that a timestamp is the one, the weightiest first.
    let signs = |path: &Path| {
        let source = source_beside(path);
        [
            !is_in_lease(rule, leases, path),
            rule.reads(path),
            source.as_ref().is_some_and(|source| rule.reads(source)),
            reads_neighbour(rule, path),
            source.is_some(),
        ]
    };
    rule.survey
        .timestamps()
        .filter(|path| counts_as_evidence(rule, leases, path))
        .min_by_key(|path| Reverse(signs(path)))
        .cloned()
}

/// Whether the rule reads what the timestamp dates: `door` for `door_at`, or anything in the same
/// object below `state`.
fn reads_neighbour(rule: &LintedRule<'_>, timestamp: &Path) -> bool {
    let Some((parent, key)) = timestamp.split_last() else {
        return false;
    };
    let stem = key.rsplit_once('_').map_or("", |(stem, _)| stem);
    let is_nested = parent.0.len() > 1;
    rule.reads(&parent.join(stem))
        || (is_nested && rule.paths().any(|read| read.after(&parent.0).is_some()))
}
