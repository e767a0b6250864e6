//! [`Files`] on the real file system: the one place in this crate that touches it.
#![allow(clippy::disallowed_methods)]

use std::io::{ErrorKind, Read};
use std::path::Path;

use skillguard_grammar::MAX_SOURCE_BYTES;

use crate::files::Files;
use crate::text::decode;

/// A search for skills does not enter these.
pub const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", "target"];

pub struct Disk;

impl Disk {
    /// Reads a regular file of at most `limit` bytes, which is a whole number of MiB.
    pub fn read_up_to(path: &Path, limit: usize) -> Result<String, String> {
        let explain = |error: std::io::Error| match error.kind() {
            ErrorKind::NotFound => "there is no such file".to_owned(),
            _ => error.to_string(),
        };
        // Opening a pipe would wait for a writer.
        if !std::fs::metadata(path).map_err(explain)?.is_file() {
            return Err("it is not a regular file".to_owned());
        }
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
            .map_err(explain)?;
        if bytes.len() > limit {
            Err(format!("it is larger than {} MiB", limit >> 20))
        } else {
            decode(bytes)
        }
    }
}

impl Files for Disk {
    fn read(&self, path: &Path) -> Result<String, String> {
        Disk::read_up_to(path, MAX_SOURCE_BYTES)
    }

    fn is_file(&self, path: &Path) -> bool {
        path.is_file()
    }
}
