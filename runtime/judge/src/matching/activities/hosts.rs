//! Compares the hosts that a call contacts with the patterns of a binding.

use skillguard_format::binding::{Activity, Glob, Pattern};
use skillguard_observe::{Kind, Word};

use super::{Found, Patterns};
use crate::matching::{Observed, Step};

/// Each operation that does `kind`, with whichever host.
pub(super) fn contacts<'o>(observed: &'o Observed<'o>, kind: Activity) -> Vec<Found<'o>> {
    let found = |step: Step<'o>, subject, url| Found {
        step,
        subject,
        url,
        is_sure: !step.only_may_happen(),
        is_too_large: false,
    };
    let steps = Vec::from_iter(observed.steps());
    let mut all = Vec::new();
    if kind == Activity::RunsDownloaded {
        for code in observed.downloaded_code {
            let host = code.host.as_ref().map_or_else(Word::anything, Word::new);
            all.extend(
                steps
                    .get(code.operation)
                    .map(|step| found(*step, host, None)),
            );
        }
        return all;
    }
    for step in steps {
        if let Kind::Contact(contact) = &step.operation.kind
            && (contact.carries_data || kind == Activity::Fetches)
        {
            all.push(found(step, contact.host.clone(), Some(contact.url.clone())));
            all.extend(
                contact
                    .may_go_elsewhere
                    .then(|| found(step, Word::anything(), None)),
            );
        }
    }
    all
}

fn globs(patterns: &[Pattern]) -> impl Iterator<Item = &Glob> {
    patterns.iter().filter_map(Pattern::host)
}

/// The contact, if it meets the patterns or may.
///
/// Data that goes to an unknown host may go to any. A mere read of one is too common for that, so there
/// must be some sign of the pattern's host.
pub(super) fn meet<'o>(mut found: Found<'o>, patterns: &Patterns) -> Option<Found<'o>> {
    let host = Glob::around(found.subject.known_stretches());
    if globs(&patterns.excepted).any(|glob| glob.covers(&host)) {
        return None;
    }
    let observation = found.step.observed.observation;
    let carries_data =
        matches!(&found.step.operation.kind, Kind::Contact(contact) if contact.carries_data);
    let is_hinted = |glob: &Glob| {
        carries_data
            || found.subject.has_known_text()
            || observation
                .hints([&found.subject])
                .contain(&glob.filled(""))
    };
    let is_included = globs(&patterns.included).any(|glob| glob.covers(&host));
    let may_be_included =
        globs(&patterns.included).any(|glob| glob.overlaps(&host) && is_hinted(glob));
    found.is_sure &= is_included && !globs(&patterns.excepted).any(|glob| glob.overlaps(&host));
    (is_included || may_be_included).then_some(found)
}
