//! The back ends. Each turns a policy into files, and the same policy always gives the same bytes.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod json;
mod rust;
mod slug;
mod wasm;

use std::collections::BTreeMap;

pub use json::{bundle_schema, plain_schema};
use skillguard_format::Policy;
use skillguard_format::bundle::When;
use skillguard_format::program::Layout;

/// A back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// The bundle, and the plain Skillguard files.
    Json,
    /// A crate with no dependencies.
    Rust,
    /// A module with no imports, and its loader.
    Wasm,
}

/// What the back ends made. Nothing is written to disk here.
#[derive(Default)]
pub struct Outputs {
    /// The content of each file, by its relative path with `/` between names.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Each action that has no plain Skillguard file, and why.
    pub not_exported: Vec<(String, String)>,
}

impl Outputs {
    fn add(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        let mut content = content.into();
        // A buffer that has grown by doubling may have a hundred megabytes to spare.
        content.shrink_to_fit();
        self.files.insert(path.into(), content);
    }
}

/// Runs the back ends in `targets`. An error is a message for the user.
pub fn emit(policy: &Policy, targets: &[Target]) -> Result<Outputs, String> {
    let layout = Layout::of(policy);
    let mut outputs = Outputs::default();
    // This back end needs the most memory while it works, so it runs while no output is held.
    if targets.contains(&Target::Wasm) {
        wasm::emit(policy, &layout, &mut outputs)
            .map_err(|error| format!("cannot make the WASM module: {error}"))?;
    }
    if targets.contains(&Target::Json) {
        json::emit(policy, &mut outputs).map_err(|error| format!("cannot write JSON: {error}"))?;
    }
    if targets.contains(&Target::Rust) {
        rust::emit(policy, &layout, &mut outputs);
    }
    Ok(outputs)
}

/// The name of the evaluator's method, and of the kernel's operation, that sets a phase in this way.
fn phase_operation(when: When) -> &'static str {
    match when {
        When::AtOnce => "move_phase",
        When::OnSuccess => "hold_move",
        When::Never => "keep_phase",
    }
}
