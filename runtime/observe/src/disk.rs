//! [`FileSystem`] on the real file system: the one place in this crate that touches it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::surroundings::{Entry, FileSystem};
use crate::windows::as_opened;

/// The disk of this machine.
pub struct Disk;

/// The true name of a path, unless the path is spelled so already.
fn as_link_target(real: PathBuf, path: &Path) -> Option<PathBuf> {
    Some(real).filter(|real| as_opened(real) != path)
}

impl FileSystem for Disk {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let path = as_opened(path);
        // Windows takes a name in any case, and in a short form. Each is as good as a link to the true name.
        if self.is_windows()
            && let Ok(real) = fs::canonicalize(&path)
        {
            return as_link_target(real, &path);
        }
        fs::read_link(path).ok()
    }

    fn is_folder(&self, path: &Path) -> bool {
        as_opened(path).is_dir()
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        Some(as_opened(path).exists())
    }

    fn entries(&self, folder: &Path, limit: usize) -> Option<Vec<Entry>> {
        let found = fs::read_dir(as_opened(folder))
            .into_iter()
            .flatten()
            .flatten();
        let entries = found.take(limit).map(|entry| Entry {
            name: entry.file_name().to_string_lossy().into_owned(),
            is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir()),
        });
        let mut entries = Vec::from_iter(entries);
        entries.sort_by(|one, other| one.name.cmp(&other.name));
        Some(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_spelling_leads_to_the_true_name() {
        let target = |path: &str| as_link_target("Secrets".into(), Path::new(path));
        assert_eq!(
            ["SECRET~1", "Secrets"].map(target),
            [Some("Secrets".into()), None]
        );
    }
}
