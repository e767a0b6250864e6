//! The compiler as `index.ts` calls it. Values cross the boundary as JSON text. Nothing is kept
//! between calls, so after a trap the module can simply start anew.

mod authoring;
mod guard;
mod source;

use std::path::PathBuf;

use serde_json::{Value, json};
use skillguard_compiler::{SourceFile, report};
use skillguard_emit::{Target, emit};
use skillguard_format::Policy;
use skillguard_format::spelling::joined;
use skillguard_grammar::FormatError;
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::source::Source;

fn error(why: impl std::fmt::Display) -> JsError {
    JsError::new(&why.to_string())
}

/// The policy in a bundle, or in a plain Skillguard file.
fn load(bundle: &str) -> Result<Policy, JsError> {
    Policy::from_json(bundle).map_err(|why| error(format!("cannot read the policy: {why}")))
}

/// Checks the policy in the file `entry`. `files` and `params` are JSON objects of strings. Gives
/// the diagnostics, and the bundle's text or null. With `unproved`, a failed proof does not
/// withhold it.
#[wasm_bindgen]
pub fn check(files: &str, entry: &str, params: &str, unproved: bool) -> Result<String, JsError> {
    let analysis = Source::from_json(files, params)?.analyze(entry)?;

    let mut diagnostics = Vec::new();
    for found in &analysis.diagnostics {
        let mut entry = report::json(found, &analysis.sources);
        // As text, the request keeps numbers that JavaScript would round.
        if let Some(example) = &found.counterexample {
            entry["counterexample_text"] = json!(format!("{:#}", example.request));
        }
        diagnostics.push(entry);
    }
    let policy = if unproved {
        analysis.runnable_policy()
    } else {
        analysis.policy()
    };
    let bundle = match policy {
        Some(policy) => Some(serde_json::to_string_pretty(policy)? + "\n"),
        None => None,
    };
    Ok(json!({"diagnostics": diagnostics, "bundle": bundle}).to_string())
}

/// The policy's WASM module.
#[wasm_bindgen]
pub fn module(bundle: &str) -> Result<Vec<u8>, JsError> {
    let mut outputs = emit(&load(bundle)?, &[Target::Wasm]).map_err(error)?;
    let module = outputs.files.remove("policy.wasm");
    module.ok_or_else(|| error("no module was made"))
}

/// The JSON and Rust outputs, by path.
#[wasm_bindgen]
pub fn texts(bundle: &str) -> Result<String, JsError> {
    text_outputs(bundle, &[Target::Json, Target::Rust])
}

/// The module's loader and its types, by path.
#[wasm_bindgen]
pub fn loader(bundle: &str) -> Result<String, JsError> {
    text_outputs(bundle, &[Target::Wasm])
}

/// All that these back ends make but the module, as a JSON object of texts.
fn text_outputs(bundle: &str, targets: &[Target]) -> Result<String, JsError> {
    let mut outputs = emit(&load(bundle)?, targets).map_err(error)?;
    outputs.files.remove("policy.wasm");
    let files = outputs.files.iter();
    let texts: Value = files
        .map(|(path, bytes)| (path, String::from_utf8_lossy(bytes)))
        .collect();
    Ok(texts.to_string())
}

/// A list of the actions' clauses, each with its action, its id and its text.
#[wasm_bindgen]
pub fn clauses(bundle: &str) -> Result<String, JsError> {
    let mut all = Vec::new();
    for action in load(bundle)?.actions {
        for clause in &action.rule.clauses {
            all.push(json!({"action": action.name, "id": clause.id, "text": clause.to_string()}));
        }
    }
    Ok(Value::from(all).to_string())
}

/// The cases that `skillc test --generate` writes, as a list.
#[wasm_bindgen]
pub fn conformance(bundle: &str) -> Result<String, JsError> {
    let found = skillguard_compiler::conformance(&load(bundle)?);
    Ok(Value::from(found.cases).to_string())
}

/// What `skillc diff --format json` prints for two bundles.
#[wasm_bindgen]
pub fn diff(old: &str, new: &str) -> Result<String, JsError> {
    let changes = skillguard_compiler::diff::diff(&load(old)?, &load(new)?);
    Ok(skillguard_compiler::diff::to_json(&changes).to_string())
}

/// The source in the standard layout. The error lists its syntax errors.
#[wasm_bindgen]
pub fn format(source: String) -> Result<String, JsError> {
    let file = SourceFile::unparsed(PathBuf::new(), source);
    match file.formatted() {
        Ok(formatted) => Ok(formatted),
        Err(FormatError::WouldChangeMeaning) => {
            Err(error("this text cannot be formatted safely; that is a bug"))
        }
        Err(FormatError::Syntax(errors)) => {
            let lines = errors.iter().map(|error| {
                let (line, column) = file.position(error.span.start);
                format!("line {line}, column {column}: {}", error.message)
            });
            Err(error(joined(lines, "\n")))
        }
    }
}
