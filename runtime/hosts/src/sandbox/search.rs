//! Finds what is on the disk for a rule that does not name its paths one by one. The kernel knows no
//! wildcards, so each such path needs a mount.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use skillguard_judge::matching::on_disk::{Names, PlacedGlobs, Spread};
use walkdir::WalkDir;

use super::rules::PlacedRule;

/// The most entries of folders that the search for one rule's wildcards looks at.
pub(super) const MAX_ENTRIES: usize = 20_000;
/// The most paths that it picks, and the most that are kept from being deleted. bubblewrap's time
/// grows with the square of the mounts.
pub(super) const MAX_PATHS: usize = 200;

/// What the search for wildcards has found.
#[derive(Default)]
pub(super) struct Picked {
    /// The paths that a rule treats differently from the rest of their folder.
    pub paths: Vec<PathBuf>,
    /// The folders that could not be listed, and so may hold anything.
    pub locked: Vec<PathBuf>,
    /// It has stopped at one of its limits.
    pub is_cut_short: bool,
}

/// The search of one rule. Each has limits of its own, so that one more rule weakens no other.
struct Searcher<'r> {
    globs: &'r PlacedGlobs<'r>,
    /// The folders at which it begins: `top`, and where its globs start. That is not the whole disk.
    first_folders: BTreeSet<PathBuf>,
    entries_seen: usize,
    paths_picked: usize,
}

impl<'r> Searcher<'r> {
    fn new(globs: &'r PlacedGlobs<'r>, top: &Path) -> Searcher<'r> {
        let starts = globs.starts();
        let starts = starts
            .filter(|start| start.spread == Spread::Wildcards || start.path.parent().is_some());
        let top = Some(top.to_owned()).filter(|top| top.parent().is_some());
        Searcher {
            globs,
            first_folders: starts.map(|start| start.path).chain(top).collect(),
            entries_seen: 0,
            paths_picked: 0,
        }
    }

    fn is_spent(&self) -> bool {
        self.entries_seen >= MAX_ENTRIES || self.paths_picked >= MAX_PATHS
    }

    /// Whether the rule treats an entry differently from the rest of its folder.
    fn picks(&mut self, entry: &Names, is_folder: bool, takes_the_rest: bool) -> bool {
        let differs = self.globs.take(entry) != takes_the_rest
            || is_folder && self.globs.take_contents(entry) != takes_the_rest;
        self.entries_seen += 1;
        self.paths_picked += usize::from(differs);
        differs
    }
}

/// Looks through the folders level by level, so that a limit cuts off only what lies deepest. Rules
/// that search the same folder share one listing of it.
pub(super) fn pick(rules: &[PlacedRule<'_>], top: &Path) -> Picked {
    let mut searchers = Vec::from_iter(rules.iter().map(|rule| Searcher::new(&rule.globs, top)));
    let mut first = BTreeMap::<PathBuf, Vec<usize>>::new();
    for (index, searcher) in searchers.iter().enumerate() {
        for folder in &searcher.first_folders {
            first.entry(folder.clone()).or_default().push(index);
        }
    }
    let mut picked = Picked::default();
    let mut queue = VecDeque::from_iter(first);
    while let Some((folder, mut indices)) = queue.pop_front() {
        let names = Names::of(&folder);
        indices.retain(|index| searchers[*index].globs.may_pick_inside(&names));
        if indices.is_empty() || super::mounts::is_replaced(&folder) {
            continue;
        }
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries,
            Err(error) => {
                let is_locked = error.kind() == ErrorKind::PermissionDenied;
                picked.locked.extend(is_locked.then_some(folder));
                continue;
            }
        };
        let with_rest = |index: usize| (index, searchers[index].globs.take_contents(&names));
        let mut searching = Vec::from_iter(indices.into_iter().map(with_rest));
        for entry in entries.flatten() {
            let count = searching.len();
            searching.retain(|(index, _)| !searchers[*index].is_spent());
            picked.is_cut_short |= searching.len() < count;
            if searching.is_empty() {
                break;
            }
            let path = entry.path();
            let names = Names::of(&path);
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let mut going_on = Vec::new();
            for &(index, takes_the_rest) in &searching {
                let searcher = &mut searchers[index];
                if searcher.picks(&names, is_folder, takes_the_rest) {
                    picked.paths.push(path.clone());
                }
                if is_folder && !searcher.first_folders.contains(&path) {
                    going_on.push(index);
                }
            }
            if !going_on.is_empty() {
                queue.push_back((path, going_on));
            }
        }
    }
    picked
}

/// All that lies in a folder and is wanted. There is no list if that is more than `most` paths, or if
/// one of them is a link or cannot be read.
pub(super) fn contents(
    folder: &Path,
    most: usize,
    is_wanted: impl Fn(&Path) -> bool,
) -> Option<Vec<PathBuf>> {
    let entries = WalkDir::new(folder).min_depth(1).into_iter();
    let mut paths = Vec::new();
    for entry in entries.filter_entry(|entry| is_wanted(entry.path())) {
        let entry = entry.ok().filter(|entry| !entry.path_is_symlink())?;
        paths.push(entry.into_path());
        if paths.len() > most {
            return None;
        }
    }
    Some(paths)
}
