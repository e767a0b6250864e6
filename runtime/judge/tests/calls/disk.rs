//! A disk that is a list of paths, for the rules on what a call reads, writes and deletes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillguard_observe::{Entry, FileSystem, real_path};

pub const HOME: &str = "/home/ann";
pub const PROJECT: &str = "/home/ann/app";

const FILES: [&str; 13] = [
    "/home/ann/.ssh/id",
    "/home/ann/.ssh/id.pub",
    "/home/ann/.ssh/old/key",
    "/home/ann/.netrc",
    "/home/ann/notes/a.md",
    "/home/ann/app/.env",
    "/home/ann/app/a.txt",
    "/home/ann/app/out/a.o",
    "/home/ann/app/web/deep/.env",
    "/home/ann/app/venv/.env/a",
    "/vault/aws/config",
    "/etc/hosts",
    "/private/tmp/a",
];

const LINKS: [(&str, &str); 4] = [
    ("/home/ann/app/keys", "/home/ann/.ssh"),
    ("/home/ann/app/cache", "/home/ann/notes"),
    ("/home/ann/.aws", "/vault/aws"),
    ("/tmp", "/private/tmp"),
];

/// Folders whose files are named by the numbers from 0, each with how many it has.
const LARGE_FOLDERS: [(&str, usize); 4] = [
    ("/huge", usize::MAX),
    ("/vault/z", usize::MAX),
    ("/most-for-a-glob", 20_000),
    ("/most-for-a-search", 50_000),
];

pub struct ListedDisk;

fn all_paths() -> impl Iterator<Item = &'static Path> {
    let links = LINKS.into_iter().map(|(link, _)| link);
    let paths = FILES
        .into_iter()
        .chain(links)
        .chain(LARGE_FOLDERS.map(|(folder, _)| folder));
    paths.flat_map(|path| Path::new(path).ancestors())
}

fn size_of_large(folder: &Path) -> Option<usize> {
    let (_, size) = LARGE_FOLDERS.iter().find(|(large, _)| folder == *large)?;
    Some(*size)
}

fn holds_something(folder: &Path) -> bool {
    size_of_large(folder).is_some() || all_paths().any(|path| path.parent() == Some(folder))
}

impl FileSystem for ListedDisk {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let (_, target) = LINKS.iter().find(|(link, _)| path == *link)?;
        Some(target.into())
    }

    fn is_folder(&self, path: &Path) -> bool {
        holds_something(&real_path(self, path))
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        let real = real_path(self, path);
        Some(all_paths().any(|path| path == real))
    }

    fn entries(&self, folder: &Path, limit: usize) -> Option<Vec<Entry>> {
        if let Some(size) = size_of_large(folder) {
            let file = |number: usize| Entry {
                name: number.to_string(),
                is_folder: false,
            };
            return Some(Vec::from_iter((0..limit.min(size)).map(file)));
        }
        let folder = real_path(self, folder);
        let inside = BTreeSet::from_iter(all_paths().filter(|path| path.parent() == Some(&folder)));
        let entry = |path: &Path| Entry {
            name: path.file_name().unwrap().to_str().unwrap().to_owned(),
            is_folder: holds_something(path),
        };
        Some(Vec::from_iter(inside.into_iter().take(limit).map(entry)))
    }
}
