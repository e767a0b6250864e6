//! Looks through a folder on the disk for one file.

use std::path::Path;

use skillguard_format::binding::{Glob, PathPart};
use skillguard_observe::{Entry, FileSystem};

use super::places::Place;

/// The most entries that one search looks at.
const MAX_ENTRIES: usize = 50_000;

/// What a search does with an entry.
pub(super) enum Visit {
    Take,
    Enter,
    Skip,
}

pub(super) enum Finding {
    File(Place),
    /// The search gave up.
    TooLarge,
}

/// The first entry below `folder` that `visit` takes. No link is followed.
pub(super) fn search(
    folder: &Path,
    files: &dyn FileSystem,
    visit: impl Fn(&Entry, &Place) -> Visit,
) -> Option<Finding> {
    let mut entries_left = MAX_ENTRIES;
    let mut pending = vec![(folder.to_owned(), Place::at(folder, true, files))];
    while let Some((path, place)) = pending.pop() {
        let entries = files.entries(&path, entries_left + 1)?;
        let Some(rest) = entries_left.checked_sub(entries.len()) else {
            return Some(Finding::TooLarge);
        };
        entries_left = rest;
        for entry in entries {
            let name = [PathPart::Name(Glob::exactly(&entry.name))];
            let [written, real] = place.both().map(|parts| [parts, &name].concat());
            let inner = Place { written, real };
            match visit(&entry, &inner) {
                Visit::Take => return Some(Finding::File(inner)),
                Visit::Enter => pending.push((path.join(&entry.name), inner)),
                Visit::Skip => {}
            }
        }
    }
    None
}
