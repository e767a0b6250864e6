//! `missing-freshness` and `weak-freshness`.

use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::Test;
use skillguard_format::spelling::duration;

use super::Examination;
use super::example::{DAY, age, sender, shown};
use super::source::source_beside;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::lease::{Lease, Part};
use crate::prove::Proof;

/// A `fresher_than` on a timestamp under `state`, outside any `all`.
pub(super) struct Window<'a> {
    pub path: &'a Path,
    pub seconds: f64,
    pub condition: &'a Condition,
    pub at: Location,
}

pub(super) fn windows<'a>(rule: &Examination<'a>) -> impl Iterator<Item = Window<'a>> + use<'a> {
    rule.atoms()
        .filter_map(|(condition, source)| match condition {
            Condition::FresherThan {
                term: Term::Path(path),
                seconds,
                ..
            } if path.is_state() => Some(Window {
                path,
                seconds: *seconds,
                condition,
                at: source.at,
            }),
            _ => None,
        })
}

/// Whether `path` lies in a lease. That a lease is recent says nothing of the world.
fn in_lease(rule: &Examination<'_>, read: &[Lease], path: &Path) -> bool {
    // An object with one such key, say a sensor's `expires_at`, is not thereby a lease.
    let parts_read = |lease: &Lease| {
        Part::ALL
            .into_iter()
            .filter(|part| rule.paths().any(|path| *path == lease.path(*part)))
            .count()
    };
    let mut above = (2..path.0.len()).map(|depth| Lease::at(Path(path.0[..depth].to_vec())));
    read.iter()
        .any(|lease| lease.contains(path) && parts_read(lease) > 1)
        || rule
            .survey
            .declared_leases()
            .iter()
            .any(|lease| lease.contains(path))
        || above.any(|lease| {
            lease.object.0 == ["state", "lease"] || rule.survey.looks_like_lease(&lease)
        })
}

/// The schema's timestamp that the rule most likely means.
pub(super) fn best_timestamp(rule: &Examination<'_>, leases: &[Lease]) -> Option<Path> {
    let is_read = |path: &Path| rule.paths().any(|read| read == path);
    let usable = rule
        .survey
        .timestamps()
        .filter(|path| !rule.is_physical() || !in_lease(rule, leases, path));
    let unlikeliness = |path: &&Path| {
        let stem = path
            .0
            .last()
            .map_or("", |key| key.rsplit_once('_').map_or("", |(stem, _)| stem));
        let parent = path.split_last().map(|(parent, _)| parent);
        let has_read_neighbour = parent.is_some_and(|parent| {
            is_read(&parent.join(stem))
                || (parent.0.len() > 1 && rule.paths().any(|read| read.after(&parent.0).is_some()))
        });
        (
            in_lease(rule, leases, path),
            !is_read(path),
            !source_beside(path).is_some_and(|source| is_read(&source)),
            !has_read_neighbour,
            source_beside(path).is_none(),
        )
    };
    usable.min_by_key(unlikeliness).cloned()
}

pub(super) fn fresher_than(rule: &Examination<'_>, path: &Path, seconds: f64) -> Condition {
    Condition::FresherThan {
        term: Term::Path(path.clone()),
        seconds,
        text: rule.survey.takes_text(path),
    }
}

/// The window that a fix proposes, and the longest that draws no warning.
pub(super) fn limits(rule: &Examination<'_>) -> (f64, f64) {
    if rule.is_physical() {
        (30.0, 300.0)
    } else {
        (300.0, 3600.0)
    }
}

pub(super) fn check(rule: &mut Examination<'_>, leases: &[Lease]) -> Proof<()> {
    let (evidence, inside): (Vec<_>, Vec<_>) = windows(rule)
        .partition(|window| !rule.is_physical() || !in_lease(rule, leases, window.path));
    let (proposed, longest) = limits(rule);
    let mut none_within = |seconds: f64| -> Test {
        !Test::or(
            evidence
                .iter()
                .filter(|window| window.seconds <= seconds)
                .map(|window| rule.lowering.condition(window.condition)),
        )
    };
    let (nothing_fresh, nothing_tight) = (none_within(f64::INFINITY), none_within(longest));
    let who = |request: &_| shown(request, &sender());

    if rule.allows(&nothing_fresh)? {
        let mut finding = Diagnostic::new(
            Code::MissingFreshness,
            rule.source.name,
            format!("{} can be allowed without fresh evidence", rule.name()),
        );
        finding.related.extend(inside.iter().take(1).map(|window| {
            (
                window.at,
                "this dates the lease; a physical action needs evidence outside it".to_owned(),
            )
        }));
        finding
            .related
            .extend(evidence.iter().take(1).map(|window| {
                (
                    window.at,
                    "a request can get past without meeting this".to_owned(),
                )
            }));
        let timestamp = evidence
            .first()
            .map(|window| window.path.clone())
            .or_else(|| best_timestamp(rule, leases));
        // Every timestamp is made old, since any of them may be the one that the author meant.
        let others: Vec<_> = rule
            .survey
            .timestamps()
            .filter(|path| !in_lease(rule, leases, path))
            .take(8)
            .cloned()
            .collect();
        let wishes = timestamp
            .iter()
            .chain(&others)
            .map(|path| rule.wish_age(path, DAY))
            .collect();
        finding.counterexample =
            rule.allowed_example(&nothing_fresh, wishes, |request| match &timestamp {
                Some(path) => format!(
                    "allows {} when `{path}` is {}",
                    who(request),
                    age(request, path)
                ),
                None => format!("allows {} on a state of any age", who(request)),
            });
        let seconds = evidence
            .first()
            .map_or(proposed, |window| window.seconds.min(longest));
        let addition = timestamp.map(|path| vec![fresher_than(rule, &path, seconds)]);
        let finding = rule.offer(
            finding,
            "Require fresh evidence",
            addition,
            "give the state a timestamp, and require it to be `fresher_than` a short time",
        )?;
        rule.report(finding);
    } else if rule.allows(&nothing_tight)? {
        let loose = evidence.iter().filter(|window| window.seconds > longest);
        let Some(window) = loose.min_by(|left, right| left.seconds.total_cmp(&right.seconds))
        else {
            return Ok(());
        };
        let message = format!(
            "{} accepts evidence up to {} old, and it should be at most {}",
            rule.name(),
            duration(window.seconds),
            duration(longest)
        );
        let mut finding = Diagnostic::new(Code::WeakFreshness, window.at, message);
        let wishes = vec![rule.wish_age(
            window.path,
            (window.seconds - 60.0).max(window.seconds.midpoint(longest)),
        )];
        finding.counterexample = rule.allowed_example(&nothing_tight, wishes, |request| {
            format!(
                "allows {} when `{}` is {}",
                who(request),
                window.path,
                age(request, window.path)
            )
        });
        let addition = vec![fresher_than(rule, window.path, longest)];
        let finding = rule.offer(
            finding,
            "Tighten the window",
            Some(addition),
            "shorten the window",
        )?;
        rule.report(finding);
    }
    Ok(())
}
