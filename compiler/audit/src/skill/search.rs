//! Finds skills, and the files of one, on the disk.

use std::path::{Path, PathBuf};

use skillguard_compiler::{SKIPPED_FOLDERS, linked_skills, normalize};
use walkdir::{DirEntry, WalkDir};

/// Python's tools make these folders. They are skipped like those in [`SKIPPED_FOLDERS`].
const PYTHON_FOLDERS: [&str; 2] = ["__pycache__", ".venv"];

/// The folder of each skill at or below `path`, and of each that is linked there.
pub fn find_skills(path: &Path) -> Vec<PathBuf> {
    let entries = walk(path).into_iter().filter_entry(is_searched).flatten();
    let mut folders: Vec<_> = entries
        .filter(is_skill_file)
        .filter_map(|file| file.path().parent().map(normalize))
        .collect();
    folders.extend(linked_skills(path, |folder| {
        folder.is_dir() && skill_file(folder).is_some()
    }));
    folders.sort();
    folders.dedup();
    folders
}

/// The SKILL.md in `folder`, whose name may be in any case.
pub fn skill_file(folder: &Path) -> Option<PathBuf> {
    let entries = walk(or_current_folder(folder)).max_depth(1);
    let file = entries.into_iter().flatten().find(is_skill_file)?;
    Some(normalize(file.path()))
}

/// All files and links below a skill's folder, apart from those of the skills inside it.
pub(super) fn files_of_skill(folder: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let belongs_to_skill = |entry: &DirEntry| is_searched(entry) && !is_inner_skill(entry);
    let entries = walk(folder).into_iter().filter_entry(belongs_to_skill);
    entries.filter(|entry| !entry.as_ref().is_ok_and(is_folder))
}

/// The empty path means the current folder, but the system does not open it.
pub(super) fn or_current_folder(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() {
        Path::new(".")
    } else {
        folder
    }
}

fn walk(folder: &Path) -> WalkDir {
    WalkDir::new(folder).sort_by_file_name()
}

fn is_searched(entry: &DirEntry) -> bool {
    let mut skipped = SKIPPED_FOLDERS.iter().chain(&PYTHON_FOLDERS);
    entry.depth() == 0 || !skipped.any(|name| entry.file_name() == *name)
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_dir()
}

fn is_skill_file(entry: &DirEntry) -> bool {
    entry.file_name().eq_ignore_ascii_case("SKILL.md") && !is_folder(entry)
}

fn is_inner_skill(entry: &DirEntry) -> bool {
    entry.depth() > 0 && is_folder(entry) && skill_file(entry.path()).is_some()
}
