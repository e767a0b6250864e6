//! Puts `skillc` where maturin takes it into the wheel.
//!
//! `SKILLC_BINARY` names one that is built already. Otherwise this builds one, in a target folder of
//! its own, since the Cargo that runs this script has locked the usual one.

use std::env::consts::EXE_SUFFIX;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const GIVEN: &str = "SKILLC_BINARY";
const WORKSPACE: &str = "../..";
/// What `skillc` is built from, in the workspace.
const SOURCES: [&str; 11] = [
    "Cargo.lock",
    "Cargo.toml",
    "compiler/audit",
    "compiler/cli",
    "compiler/completion",
    "compiler/core",
    "compiler/emit",
    "compiler/learn",
    "grammar",
    "lsp",
    "runtime",
];

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let name = format!("skillc{EXE_SUFFIX}");
    println!("cargo::rerun-if-env-changed={GIVEN}");
    let binary = match env::var(GIVEN) {
        Ok(given) => {
            println!("cargo::rerun-if-changed={given}");
            PathBuf::from(given)
        }
        Err(_) => build_skillc(&out.join("target"))?.join(&name),
    };
    fs::copy(&binary, out.join(name))
        .map_err(|error| format!("cannot copy `{}`: {error}", binary.display()))?;
    Ok(())
}

/// Gives the folder that the binary is in.
fn build_skillc(target_folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    for source in SOURCES {
        println!("cargo::rerun-if-changed={WORKSPACE}/{source}");
    }
    let target = env::var("TARGET")?;
    let profile = env::var("PROFILE")?;
    let status = Command::new(env::var("CARGO")?)
        .current_dir(WORKSPACE)
        .args(["build", "--locked", "--bin", "skillc", "--target", &target])
        .args((profile == "release").then_some("--release"))
        .arg("--target-dir")
        .arg(target_folder)
        .status()?;
    if !status.success() {
        return Err("skillc does not build".into());
    }
    Ok(target_folder.join(target).join(profile))
}
