//! Compares what a call does to a path with the globs of one binding.

use std::path::Path;

use skillguard_format::binding::{Activity, PathPart, Pattern};
use skillguard_observe::{Basis, Entry, Extent, Reach, tidy};

use super::globs::{Anchors, PlacedGlob};
use super::places::{Place, UsedPath};
use super::search::{Finding, Searches, Visit};
use super::{Found, Patterns};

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
    searches: Searches,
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
    pub fn new(patterns: &'g Patterns, anchors: &'g Anchors<'_>) -> Globs<'g> {
        let placed = |patterns: &'g [Pattern], is_exception| {
            patterns
                .iter()
                .filter_map(Pattern::path)
                .flat_map(|glob| anchors.place(glob, is_exception))
                .collect()
        };
        Globs {
            included: placed(&patterns.included, false),
            excepted: placed(&patterns.excepted, true),
            searches: Searches::new(),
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
        let is_inside_folder =
            || glob.covers_contents(parts) || glob.is_rooted_inside(parts, &used.left_out());
        let may_be_folder = used.used.reach == Reach::Tree || used.used.basis == Basis::Choice;
        if glob.surely_matches(parts)
            || may_be_folder && is_inside_folder() && is_on_whole_folder(used, place)
        {
            return Some(Meeting::Sure);
        }
        let is_vague = parts.iter().any(|part| part.known().is_none());
        let deletes_anything = used.activity == Activity::Deletes && place.is_wholly_unknown();
        (is_vague
            && glob.may_match(parts)
            && (deletes_anything || used.is_too_large || glob.is_spelled_in(parts)))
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

    /// Whether a file that a search has come to meets the binding.
    fn takes_file(&self, file: &Place) -> bool {
        let matches =
            |glob: &PlacedGlob<'_>| file.both().iter().any(|parts| glob.surely_matches(parts));
        self.included.iter().any(matches) && !self.is_excepted(file, Kept::AsFileOrFolder)
    }

    /// What a copy of a whole folder takes along, if a glob such as `**/.env` may match in there.
    fn copied_along(&self, used: &UsedPath<'_>, place: &Place) -> Option<Finding> {
        let folder = place
            .known()
            .filter(|_| used.used.is_copied && used.used.reach == Reach::Tree)?;
        let inside = place
            .both()
            .map(|parts| [parts, &PathPart::any_path()].concat());
        let may_match = |glob: &PlacedGlob<'_>| inside.iter().any(|parts| glob.may_match(parts));
        if !self.included.iter().any(may_match) || self.is_excepted(place, Kept::AsFolder) {
            return None;
        }
        let left_out = used.left_out();
        self.searches
            .search(&folder, used.step.observed.files, |entry, inner| {
                if left_out.iter().any(|glob| glob.matches(&entry.name)) {
                    Visit::Skip
                } else if !entry.is_folder && self.takes_file(inner) {
                    Visit::Take
                } else if entry.is_folder && !self.is_excepted(inner, Kept::AsFolder) {
                    Visit::Enter
                } else {
                    Visit::Skip
                }
            })
    }

    /// A file that a search by name, as `find ~ -name "*.md"`, would find where a glob is rooted.
    fn found_by_name(&self, used: &UsedPath<'_>, place: &Place) -> Option<Place> {
        let searches = place.written.contains(&PathPart::AnyNames);
        let Some(PathPart::Name(name)) = place.written.last().filter(|_| searches) else {
            return None;
        };
        let cwd = used.step.operation.cwd.as_deref();
        let (root, _) = used.used.path.split_known_path(cwd)?;
        let root = Some(tidy(&root)).filter(|_| !name.filled("").is_empty())?;
        let files = used.step.observed.files;
        let starts = self.included.iter().map(PlacedGlob::start);
        starts
            .filter(|start| start.starts_with(&root))
            .find_map(|start| {
                let itself = Place::at(&start, true, files);
                let has_name = name.matches(&start.file_name()?.to_string_lossy());
                if has_name && files.exists(&start) == Some(true) && self.takes_file(&itself) {
                    return Some(itself);
                }
                let visit = |entry: &Entry, inner: &Place| match entry.is_folder {
                    _ if name.matches(&entry.name) && self.takes_file(inner) => Visit::Take,
                    true if !self.is_excepted(inner, Kept::AsFolder) => Visit::Enter,
                    true | false => Visit::Skip,
                };
                match self.searches.search(&start, files, visit)? {
                    Finding::File(file) => Some(file),
                    Finding::TooLarge => None,
                }
            })
    }

    pub fn find<'o>(&self, used: &UsedPath<'o>) -> Vec<Found<'o>> {
        let found = |place: &Place, meeting| Found {
            step: used.step,
            subject: place.word(),
            url: None,
            is_sure: meeting == Meeting::Sure && !used.step.only_may_happen(),
            is_too_large: used.is_too_large,
        };
        let mut all = Vec::new();
        if let Some(folder) = used
            .emptied
            .as_ref()
            .filter(|folder| self.spells_out(folder))
        {
            let is_glob = used
                .used
                .path
                .extents()
                .all(|extent| extent == Extent::FileNames);
            all.push(found(
                folder,
                if is_glob {
                    Meeting::Sure
                } else {
                    Meeting::Possible
                },
            ));
        }
        for place in &used.places {
            if let Some(meeting) = self.meeting(used, place) {
                all.push(found(place, meeting));
            } else if let Some(file) = self.found_by_name(used, place) {
                all.push(found(&file, Meeting::Possible));
            } else if let Some(finding) = self.copied_along(used, place) {
                all.push(match finding {
                    Finding::File(file) => found(&file, Meeting::Sure),
                    Finding::TooLarge => Found {
                        is_too_large: true,
                        ..found(place, Meeting::Possible)
                    },
                });
            }
        }
        all
    }
}
