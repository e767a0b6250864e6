//! The back ends. Each turns a policy into files, and the same policy always gives the same bytes.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod json;
mod rust;
mod wasm;

use std::collections::BTreeMap;

pub use json::{bundle_schema, plain_schema};
use skillguard_format::Policy;
use skillguard_format::program::Program;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Json,
    Rust,
    Wasm,
}

#[derive(Default)]
pub struct Outputs {
    /// By relative path, with `/` between names.
    pub files: BTreeMap<String, Vec<u8>>,
    /// Each action that has no plain Skillguard file, and why.
    pub not_exported: Vec<(String, String)>,
}

impl Outputs {
    fn add(&mut self, path: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), content.into());
    }
}

pub fn emit(policy: &Policy, targets: &[Target]) -> Result<Outputs, String> {
    let (mut outputs, program) = (Outputs::default(), Program::of(policy));
    if targets.contains(&Target::Json) {
        json::emit(policy, &mut outputs).map_err(|error| format!("cannot write JSON: {error}"))?;
    }
    if targets.contains(&Target::Rust) {
        rust::emit(policy, &program, &mut outputs);
    }
    if targets.contains(&Target::Wasm) {
        wasm::emit(&program, &mut outputs)
            .map_err(|error| format!("cannot make the WASM module: {error}"))?;
    }
    Ok(outputs)
}

/// Lower-case ASCII letters and digits, with `_` for whatever lay between them.
fn slug(name: &str) -> String {
    const LONGEST: usize = 60;
    let ascii: String = name
        .chars()
        .map(|c| if c.is_ascii() { c } else { ' ' })
        .collect();
    let mut slug = heck::AsSnakeCase(ascii).to_string();
    slug.truncate(LONGEST);
    slug.trim_end_matches('_').to_owned()
}
