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
    let sources = ["core/src/engine", "kernel/src"]
        .into_iter()
        .flat_map(|folder| {
            names_in(folder)
                .into_iter()
                .map(move |name| format!("{folder}/{name}"))
        });
    let files = sources.chain(["kernel/Cargo.toml".to_owned(), "kernel/build.sh".to_owned()]);
    let hashes: String = files
        .map(|file| {
            format!(
                "{:x}  {file}\n",
                Sha256::digest(fs::read(runtime().join(&file)).unwrap())
            )
        })
        .collect();
    assert!(
        hashes == include_str!("../src/wasm/kernel.sha256"),
        "the kernel is stale: run runtime/kernel/build.sh"
    );
}

#[test]
fn generated_crates_carry_every_file_of_the_engine() {
    assert_eq!(
        skillguard_core::SOURCES
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>(),
        names_in("core/src/engine")
    );
}
