//! Compares a rule's globs with what lies on the disk, where there is no call to judge. The sandbox
//! goes by this, so that a glob means there what it means to the hook.

use std::path::{Path, PathBuf};

use skillguard_format::binding::{PathGlob, PathPart, Root};
use skillguard_observe::FileSystem;

use super::globs::{Anchors, PlacedGlob, Roots};
use super::places::{Parts, parts_of};

/// An absolute path, in the form in which globs are compared with it.
pub struct Names(Parts);

impl Names {
    pub fn of(path: &Path) -> Names {
        Names(parts_of(path))
    }
}

/// The globs of one rule.
#[derive(Default)]
pub struct PathGlobs {
    pub included: Vec<PathGlob>,
    pub excepted: Vec<PathGlob>,
}

/// What the roots of one skill's globs stand for.
pub struct Placing<'f>(Anchors<'f>);

impl<'f> Placing<'f> {
    pub fn new(roots: &Roots, files: &'f dyn FileSystem, skill_folder: &Path) -> Placing<'f> {
        Placing(Anchors::new(roots, files, skill_folder))
    }

    pub fn place<'g>(&'g self, globs: &'g PathGlobs) -> PlacedGlobs<'g> {
        let placed = |globs: &'g [PathGlob], is_exception| {
            let places = globs.iter().map(|glob| self.0.place(glob, is_exception));
            places.flatten().collect()
        };
        PlacedGlobs {
            included: placed(&globs.included, false),
            excepted: placed(&globs.excepted, true),
        }
    }
}

/// How much a glob matches of what lies below its start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// All of it.
    Whole,
    /// What its wildcards pick.
    Wildcards,
    /// The same, and it leaves the folder open, as `**/.env` does.
    AnyFolder,
}

/// The file or folder at which a glob starts.
pub struct Start {
    pub path: PathBuf,
    pub spread: Spread,
    pub is_exception: bool,
}

fn spread_of(placed: &PlacedGlob<'_>) -> Spread {
    let glob = placed.glob;
    if glob.is_whole_folder() {
        Spread::Whole
    } else if glob.root == Root::Top && glob.fixed.is_empty() && !glob.is_rooted_inside(&[]) {
        Spread::AnyFolder
    } else {
        Spread::Wildcards
    }
}

/// The globs of one rule, at their places on this machine.
pub struct PlacedGlobs<'g> {
    included: Vec<PlacedGlob<'g>>,
    excepted: Vec<PlacedGlob<'g>>,
}

impl PlacedGlobs<'_> {
    pub fn starts(&self) -> impl Iterator<Item = Start> {
        let included = self.included.iter().map(|glob| (glob, false));
        let excepted = self.excepted.iter().map(|glob| (glob, true));
        included.chain(excepted).map(|(glob, is_exception)| Start {
            path: glob.start(),
            spread: spread_of(glob),
            is_exception,
        })
    }

    /// Whether the rule is for this very path.
    pub fn take(&self, Names(path): &Names) -> bool {
        let matches = |glob: &PlacedGlob<'_>| glob.surely_matches(path);
        self.included.iter().any(matches) && !self.excepted.iter().any(matches)
    }

    /// Whether the rule is for all that lies in this folder, but for what an exception picks.
    pub fn take_contents(&self, Names(folder): &Names) -> bool {
        let covers = |glob: &PlacedGlob<'_>| glob.covers_contents(folder);
        self.included.iter().any(covers) && !self.excepted.iter().any(covers)
    }

    /// Whether a wildcard may pick something in this folder, which then differs from the rest.
    pub fn may_pick_inside(&self, folder: &Names) -> bool {
        let inside = [&folder.0[..], &PathPart::any_path()].concat();
        let may_pick =
            |glob: &PlacedGlob<'_>| spread_of(glob) != Spread::Whole && glob.may_match(&inside);
        if self.take_contents(folder) {
            return self.excepted.iter().any(may_pick);
        }
        let covers = |glob: &PlacedGlob<'_>| glob.covers_contents(&folder.0);
        self.included.iter().any(may_pick) && !self.excepted.iter().any(covers)
    }
}
