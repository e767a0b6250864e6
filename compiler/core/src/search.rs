//! Finds the skills that stand in a folder as symbolic links, which is how installers put them there.
#![allow(clippy::disallowed_methods)]

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::disk::is_skipped_folder;
use crate::files::normalize;

/// The folder of each skill that a link below `root` leads to, by a path through that link. A link may
/// lead to a skill, or to a folder of skills. It is followed no further, since a stranger's link may
/// lead anywhere. A skill that lies below `root` anyway is left out.
pub fn linked_skills(root: &Path, is_skill: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let entries = WalkDir::new(root).sort_by_file_name().min_depth(1);
    let entries = entries
        .into_iter()
        .filter_entry(|entry| !is_skipped_folder(entry.file_name()));
    let mut candidates = Vec::new();
    for link in entries.flatten().filter(|entry| entry.path_is_symlink()) {
        let depth = if is_skill(link.path()) { 0 } else { 1 };
        let inside = WalkDir::new(link.path())
            .sort_by_file_name()
            .max_depth(depth);
        candidates.extend(inside.into_iter().flatten().map(|entry| entry.into_path()));
    }

    // Of two ways to one skill, the shorter is kept.
    candidates.sort_by_key(|folder| folder.iter().count());

    let real_root = root.canonicalize().unwrap_or_default();
    let is_searched_anyway = |real: &Path| {
        let below_root = real.strip_prefix(&real_root);
        below_root.is_ok_and(|inner| !inner.iter().any(is_skipped_folder))
    };
    let mut seen = HashSet::new();
    candidates.retain(|folder| {
        let real = folder.canonicalize();
        is_skill(folder) && real.is_ok_and(|real| !is_searched_anyway(&real) && seen.insert(real))
    });
    candidates.iter().map(|folder| normalize(folder)).collect()
}

/// The path of a skill's file from where the skill really lies, if its folder is a link. A policy's
/// `../` starts from there, as it does when the skill is enabled.
pub fn behind_linked_folder(file: &Path) -> PathBuf {
    let follow = || {
        let folder = normalize(file.parent()?);
        let real = folder.canonicalize().ok().filter(|_| folder.is_symlink())?;
        let here = Path::new(".").canonicalize().ok()?;
        Some(
            real.strip_prefix(here)
                .unwrap_or(&real)
                .join(file.file_name()?),
        )
    };
    follow().unwrap_or_else(|| file.to_owned())
}
