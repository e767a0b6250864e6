//! The policies that are built into the compiler, such as `std/git`. Their sources are in `std/`.

use std::path::{Path, PathBuf};

/// The folder that their paths start with. It is on no disk.
const FOLDER: &str = "<built-in>";

/// One of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BuiltIn {
    pub name: &'static str,
    pub source: &'static str,
}

macro_rules! built_in {
    ($($name:literal),*) => {
        &[$(BuiltIn {
            name: concat!("std/", $name),
            source: include_str!(concat!("../std/", $name, ".skillguard")),
        }),*]
    };
}

impl BuiltIn {
    pub const ALL: &[BuiltIn] = built_in![
        "baseline",
        "files",
        "git",
        "infrastructure",
        "network",
        "secrets",
        "system"
    ];

    pub fn named(name: &str) -> Option<BuiltIn> {
        BuiltIn::ALL
            .iter()
            .copied()
            .find(|known| known.name == name)
    }

    /// The one whose [`path`](BuiltIn::path) this is.
    pub fn at(path: &Path) -> Option<BuiltIn> {
        BuiltIn::named(path.strip_prefix(FOLDER).ok()?.to_str()?)
    }

    /// What stands for its file, in an analysis and in messages.
    pub fn path(self) -> PathBuf {
        Path::new(FOLDER).join(self.name)
    }
}
