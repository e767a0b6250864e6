//! Finds what is on the disk for a rule that does not name its paths one by one. The kernel knows no
//! wildcards, so each such path needs a mount.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use skillguard_judge::matching::on_disk::{Names, Spread};
use walkdir::WalkDir;

use super::rules::PlacedRule;

/// The most entries of folders that the search for wildcards looks at.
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

/// Where the search begins: in `top`, and where each glob starts. It is not the whole disk.
fn first_folders(rules: &[PlacedRule<'_>], top: &Path) -> BTreeSet<PathBuf> {
    let starts = rules.iter().flat_map(|rule| rule.globs.starts());
    let starts =
        starts.filter(|start| start.spread == Spread::Wildcards || start.path.parent().is_some());
    let top = Some(top.to_owned()).filter(|top| top.parent().is_some());
    starts.map(|start| start.path).chain(top).collect()
}

/// Looks through the folders level by level, so that a limit cuts off only what lies deepest.
pub(super) fn pick(rules: &[PlacedRule<'_>], top: &Path) -> Picked {
    let mut picked = Picked::default();
    let mut seen = first_folders(rules, top);
    let mut queue = VecDeque::from_iter(seen.iter().cloned());
    let mut looked_at = 0;
    while let Some(folder) = queue.pop_front() {
        let names = Names::of(&folder);
        let picking = rules.iter().map(|rule| &rule.globs);
        let picking = picking.filter(|globs| globs.may_pick_inside(&names));
        let picking = Vec::from_iter(picking.map(|globs| (globs, globs.take_contents(&names))));
        if picking.is_empty() || super::mounts::is_replaced(&folder) {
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
        for entry in entries.flatten() {
            looked_at += 1;
            if looked_at > MAX_ENTRIES || picked.paths.len() >= MAX_PATHS {
                picked.is_cut_short = true;
                return picked;
            }
            let path = entry.path();
            let names = Names::of(&path);
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            let differs = picking.iter().any(|(globs, takes_the_rest)| {
                globs.take(&names) != *takes_the_rest
                    || is_folder && globs.take_contents(&names) != *takes_the_rest
            });
            if differs {
                picked.paths.push(path.clone());
            }
            if is_folder && seen.insert(path.clone()) {
                queue.push_back(path);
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
