//! Compares what a call does to a path with the globs of one binding.

use std::path::{Path, PathBuf};

use skillguard_format::binding::{Activity, Glob, PathGlob, PathPart, Pattern};
use skillguard_observe::{Basis, FileSystem, Reach};

use super::globs::{Anchors, PlacedGlob};
use super::places::{Place, UsedPath};
use super::{Found, Patterns};

/// The most entries that are looked at in a folder that is copied. A larger one is asked about.
const MAX_COPIED_ENTRIES: usize = 50_000;

/// How a path meets a binding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Meeting {
    Possible,
    Sure,
}

/// Whether a path is still there after an operation. Making a folder or searching it concerns only what
/// is in it, so `except "$PROJECT/out/**"` takes that too. It does not take deleting the folder.
#[derive(Clone, Copy)]
enum Kept {
    No,
    /// An exception such as `**/.env/**` may be for a folder of which this is a namesake.
    AsFileOrFolder,
    AsFolder,
}

pub(super) struct Globs<'g> {
    included: Vec<PlacedGlob<'g>>,
    excepted: Vec<PlacedGlob<'g>>,
}

fn path_globs(patterns: &[Pattern]) -> impl Iterator<Item = &PathGlob> {
    patterns.iter().filter_map(|pattern| match pattern {
        Pattern::Path(glob) => Some(glob),
        Pattern::Host(_) => None,
    })
}

fn is_folder(used: &UsedPath<'_>, place: &Place) -> bool {
    let files = used.step.observed.files;
    place.known().is_some_and(|path| files.is_folder(&path))
}

/// Whether the operation is on all that lies in a folder. One of the values of a word is taken so if it
/// is a folder, as the root of a `find` with no filter is.
fn is_on_whole_folder(used: &UsedPath<'_>, place: &Place) -> bool {
    used.used.reach == Reach::Tree || used.used.basis == Basis::Choice && is_folder(used, place)
}

/// Nearly any word could be a path in the working folder. So a glob such as `**` meets a word of unknown
/// use only if that leads out of there and out of the project, into a folder that exists.
fn is_telling_guess(used: &UsedPath<'_>, place: &Place) -> bool {
    let path = place.known().filter(|_| !used.is_nearby(place));
    let folder = path.as_deref().and_then(Path::parent);
    folder.is_some_and(|folder| {
        folder.parent().is_some() && used.step.observed.files.is_folder(folder)
    })
}

impl<'g> Globs<'g> {
    pub fn new(patterns: &'g Patterns, anchors: &Anchors<'_>) -> Globs<'g> {
        let placed = |patterns, is_exception| {
            path_globs(patterns)
                .flat_map(|glob| anchors.place(glob, is_exception))
                .collect()
        };
        Globs {
            included: placed(&patterns.included, false),
            excepted: placed(&patterns.excepted, true),
        }
    }

    /// Whether the path is excepted, both as it is written and where it leads.
    fn is_excepted(&self, place: &Place, kept: Kept) -> bool {
        let takes = |glob: &PlacedGlob<'_>, parts| {
            let stands_for_contents = match kept {
                Kept::No => false,
                Kept::AsFileOrFolder => glob.glob.is_whole_folder(),
                Kept::AsFolder => true,
            };
            glob.surely_matches(parts) || stands_for_contents && glob.covers_contents(parts)
        };
        let is_taken = |parts| self.excepted.iter().any(|glob| takes(glob, parts));
        place.both().into_iter().all(is_taken)
    }

    fn meeting_of_glob(
        glob: &PlacedGlob<'_>,
        parts: &[PathPart],
        used: &UsedPath<'_>,
        place: &Place,
    ) -> Option<Meeting> {
        let is_inside_folder = || glob.covers_contents(parts) || glob.is_rooted_inside(parts);
        if glob.surely_matches(parts) || is_inside_folder() && is_on_whole_folder(used, place) {
            return Some(Meeting::Sure);
        }
        let is_vague = parts.iter().any(|part| part.known().is_none());
        let deletes_anything = used.activity == Activity::Deletes && place.is_wholly_unknown();
        (is_vague && glob.may_match(parts) && (deletes_anything || glob.is_spelled_in(parts)))
            .then_some(Meeting::Possible)
    }

    fn meeting(&self, used: &UsedPath<'_>, place: &Place) -> Option<Meeting> {
        let is_guess = used.used.basis == Basis::Guess;
        let counts = |glob: &&PlacedGlob<'_>| {
            !is_guess || glob.glob.telling_name().is_some() || is_telling_guess(used, place)
        };
        let meetings = self.included.iter().flat_map(|glob| {
            let meeting =
                |parts| Self::meeting_of_glob(glob, parts, used, place).filter(|_| counts(&glob));
            place.both().map(meeting)
        });
        let meeting = meetings.max().flatten()?;
        let kept = if used.activity == Activity::Deletes {
            Kept::No
        } else if used.used.reach == Reach::Tree && is_folder(used, place) {
            Kept::AsFolder
        } else {
            Kept::AsFileOrFolder
        };
        if self.is_excepted(place, kept) {
            return None;
        }
        let may_be_excepted =
            |parts: &&[PathPart]| self.excepted.iter().any(|glob| glob.may_match(parts));
        if place.known().is_some() || !place.both().iter().all(may_be_excepted) {
            Some(if is_guess { Meeting::Possible } else { meeting })
        } else {
            let is_asked_about = !place.is_wholly_unknown() || used.activity == Activity::Deletes;
            is_asked_about.then_some(Meeting::Possible)
        }
    }

    /// A folder that loses all that is in it is as good as deleted, for a glob that spells it out.
    fn spells_out(&self, folder: &Place) -> bool {
        let names_it = |glob: &PlacedGlob<'_>| {
            let mut rests = folder
                .both()
                .into_iter()
                .filter_map(|parts| glob.rest_of(parts));
            rests.any(|rest| glob.glob.spells_out(rest))
        };
        self.included.iter().any(names_it) && !self.is_excepted(folder, Kept::No)
    }

    /// A file below a folder that meets the binding, or the folder if it is too large to tell.
    fn search(
        &self,
        folder: &Path,
        left_out: &[Glob],
        files: &dyn FileSystem,
    ) -> Option<(Place, Meeting)> {
        let mut entries_left = MAX_COPIED_ENTRIES;
        let top = || Place::at(folder, true, files);
        let mut pending: Vec<(PathBuf, Place)> = vec![(folder.to_owned(), top())];
        while let Some((path, place)) = pending.pop() {
            let entries = files.entries(&path, entries_left + 1)?;
            let Some(rest) = entries_left.checked_sub(entries.len()) else {
                return Some((top(), Meeting::Possible));
            };
            entries_left = rest;
            for entry in entries {
                let name = [PathPart::Name(Glob::exactly(&entry.name))];
                let [written, real] = place.both().map(|parts| [parts, &name].concat());
                let inner = Place { written, real };
                let matches = |glob: &PlacedGlob<'_>| {
                    inner.both().iter().any(|parts| glob.surely_matches(parts))
                };
                if left_out.iter().any(|glob| glob.matches(&entry.name)) {
                    continue;
                }
                if !entry.is_folder
                    && self.included.iter().any(matches)
                    && !self.is_excepted(&inner, Kept::AsFileOrFolder)
                {
                    return Some((inner, Meeting::Sure));
                }
                if entry.is_folder && !self.is_excepted(&inner, Kept::AsFolder) {
                    pending.push((path.join(&entry.name), inner));
                }
            }
        }
        None
    }

    /// What a copy of a whole folder takes along, if a glob such as `**/.env` may match in there.
    fn copied_along(&self, used: &UsedPath<'_>, place: &Place) -> Option<(Place, Meeting)> {
        let folder = place
            .known()
            .filter(|_| used.used.is_copied && used.used.reach == Reach::Tree)?;
        let inside = place
            .both()
            .map(|parts| [parts, &[PathPart::AnyNames, PathPart::any_name()]].concat());
        let may_match = |glob: &PlacedGlob<'_>| inside.iter().any(|parts| glob.may_match(parts));
        if !self.included.iter().any(may_match) || self.is_excepted(place, Kept::AsFolder) {
            return None;
        }
        // Programs differ in how they match a glob with folders, so only its one name counts.
        let name_of = |glob: &String| {
            let name = glob
                .trim_start_matches(['*', '.'])
                .strip_prefix('/')
                .unwrap_or(glob);
            Glob::parse(
                name.trim_end_matches("/**")
                    .trim_end_matches("/*")
                    .trim_end_matches('/'),
            )
        };
        let left_out = Vec::from_iter(used.used.left_out.iter().map(name_of));
        self.search(&folder, &left_out, used.step.observed.files)
    }

    pub fn find<'o>(&self, used: &UsedPath<'o>) -> Vec<Found<'o>> {
        let found = |place: &Place, meeting| Found {
            step: used.step,
            subject: place.word(),
            url: None,
            is_sure: meeting == Meeting::Sure && !used.step.only_may_happen(),
        };
        let mut all = Vec::new();
        all.extend(
            used.emptied
                .iter()
                .filter(|folder| self.spells_out(folder))
                .map(|folder| found(folder, Meeting::Sure)),
        );
        for place in &used.places {
            if let Some(meeting) = self.meeting(used, place) {
                all.push(found(place, meeting));
            } else if let Some((inner, meeting)) = self.copied_along(used, place) {
                all.push(found(&inner, meeting));
            }
        }
        all
    }
}
