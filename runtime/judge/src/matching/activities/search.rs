//! Looks through a folder on the disk for one file.

use std::cell::Cell;
use std::path::Path;

use skillguard_format::binding::{Glob, PathPart};
use skillguard_observe::{Entry, FileSystem};

use super::places::Place;

/// The most entries that are looked at for one binding.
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

/// The searches for one binding. They share one budget, since a glob may stand for many folders.
pub(super) struct Searches {
    entries_left: Cell<usize>,
}

impl Searches {
    pub fn new() -> Searches {
        Searches {
            entries_left: Cell::new(MAX_ENTRIES),
        }
    }

    /// The first entry below `folder` that `visit` takes. No link is followed.
    pub fn search(
        &self,
        folder: &Path,
        files: &dyn FileSystem,
        visit: impl Fn(&Entry, &Place) -> Visit,
    ) -> Option<Finding> {
        let mut pending = vec![(folder.to_owned(), Place::at(folder, true, files))];
        while let Some((path, place)) = pending.pop() {
            let entries_left = self.entries_left.get();
            let entries = files.entries(&path, entries_left + 1)?;
            self.entries_left
                .set(entries_left.saturating_sub(entries.len()));
            if entries.len() > entries_left {
                return Some(Finding::TooLarge);
            }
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
}
