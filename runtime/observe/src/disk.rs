//! [`FileSystem`] on the real file system: the one place in this crate that touches it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::surroundings::{Entry, FileSystem};

/// The disk of this machine.
pub struct Disk;

impl FileSystem for Disk {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        Some(path.exists())
    }

    fn entries(&self, folder: &Path, limit: usize) -> Option<Vec<Entry>> {
        let found = fs::read_dir(folder).into_iter().flatten().flatten();
        let entries = found.take(limit).map(|entry| Entry {
            name: entry.file_name().to_string_lossy().into_owned(),
            is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir()),
        });
        let mut entries = Vec::from_iter(entries);
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        Some(entries)
    }
}
