//! [`Files`] on the real file system: with `search`, the one place in this crate that touches it.
#![allow(clippy::disallowed_methods)]

use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;

use skillguard_grammar::MAX_SOURCE_BYTES;

use crate::files::{Files, ReadError};
use crate::text::decode;

/// The names of the folders that a search for skills does not enter.
pub const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", "target"];

/// Whether the name is one of [`SKIPPED_FOLDERS`].
pub fn is_skipped_folder(name: &OsStr) -> bool {
    SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
}

/// The real file system.
pub struct Disk;

impl Disk {
    /// Reads a regular file of at most `limit_bytes`, which is a whole number of MiB.
    pub fn read_up_to(path: &Path, limit_bytes: usize) -> Result<String, ReadError> {
        // Opening a pipe would wait for a writer.
        if !std::fs::metadata(path)?.is_file() {
            return Err(ReadError::NotRegularFile);
        }
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::new();
        file.take(limit_bytes as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > limit_bytes {
            return Err(ReadError::TooLarge { limit_bytes });
        }
        decode(bytes)
    }
}

impl Files for Disk {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        Disk::read_up_to(path, MAX_SOURCE_BYTES)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}
