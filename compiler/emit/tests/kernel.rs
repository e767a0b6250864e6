//! The kernel and the sources that generated crates carry are both today's evaluator.
#![allow(clippy::unwrap_used)]

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

fn runtime() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../runtime")
}

fn names_in(folder: &str) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(runtime().join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

#[test]
fn the_kernel_was_built_from_these_sources() {
    let mut files = Vec::new();
    for folder in ["core/src/engine", "kernel/src"] {
        for name in names_in(folder) {
            files.push(format!("{folder}/{name}"));
        }
    }
    files.push("kernel/Cargo.toml".to_owned());
    files.push("kernel/build.sh".to_owned());
    let mut hashes = String::new();
    for file in files {
        let hash = Sha256::digest(fs::read(runtime().join(&file)).unwrap());
        hashes += &format!("{hash:x}  {file}\n");
    }
    assert!(
        hashes == include_str!("../src/wasm/kernel.sha256"),
        "the kernel is stale: run runtime/kernel/build.sh"
    );
}

#[test]
fn generated_crates_carry_every_file_of_the_engine() {
    let carried = skillguard_core::SOURCES.iter().map(|(name, _)| *name);
    assert_eq!(Vec::from_iter(carried), names_in("core/src/engine"));
}
