//! What `index.ts` calls. Nothing is kept between calls, so after a trap the module can simply start anew.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_compiler::{Files, Options, ReadError, SourceFile, analyze, normalize, report};
use skillguard_emit::{Target, emit};
use skillguard_format::Policy;
use skillguard_grammar::{FormatError, MAX_SOURCE_BYTES};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

struct Given(BTreeMap<PathBuf, String>);

impl Files for Given {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let text = self.0.read_text(path)?;
        if text.len() > MAX_SOURCE_BYTES {
            Err(ReadError::TooLarge {
                limit_bytes: MAX_SOURCE_BYTES,
            })
        } else {
            Ok(text)
        }
    }

    /// Only bound scripts are asked after, and a caller need not hand those over.
    fn is_file(&self, _: &Path) -> bool {
        true
    }
}

fn failed(why: impl std::fmt::Display) -> JsError {
    JsError::new(&why.to_string())
}

fn loaded(bundle: &str) -> Result<Policy, JsError> {
    Policy::from_json(bundle).map_err(|why| failed(format!("cannot read the policy: {why}")))
}

/// `files` and `params` are JSON objects of strings. Gives the diagnostics, and the bundle's text or null.
#[wasm_bindgen]
pub fn check(files: &str, entry: &str, params: &str, unproved: bool) -> Result<String, JsError> {
    let files: BTreeMap<PathBuf, String> = serde_json::from_str(files)?;
    let files = Given(
        files
            .into_iter()
            .map(|(path, text)| (normalize(&path), text))
            .collect(),
    );
    let params = Vec::from_iter(serde_json::from_str::<BTreeMap<String, String>>(params)?);
    let analysis = analyze(
        Path::new(entry),
        &files,
        &Options {
            params: &params,
            cache: None,
        },
    )
    .map_err(|why| failed(format!("cannot read `{entry}`: {why}")))?;
    let diagnostics = analysis.diagnostics.iter().map(|found| {
        let mut entry = report::json(found, &analysis.sources);
        if let Some(example) = &found.counterexample {
            entry["counterexample_text"] = json!(format!("{:#}", example.request));
        }
        entry
    });
    let policy = if unproved {
        analysis.runnable_policy()
    } else {
        analysis.policy()
    };
    let bundle = policy
        .map(serde_json::to_string_pretty)
        .transpose()?
        .map(|text| text + "\n");
    Ok(json!({"diagnostics": diagnostics.collect::<Value>(), "bundle": bundle}).to_string())
}

#[wasm_bindgen]
pub fn module(bundle: &str) -> Result<Vec<u8>, JsError> {
    let mut outputs = emit(&loaded(bundle)?, &[Target::Wasm]).map_err(failed)?;
    outputs
        .files
        .remove("policy.wasm")
        .ok_or_else(|| failed("no module was made"))
}

/// The JSON and Rust outputs, by path.
#[wasm_bindgen]
pub fn texts(bundle: &str) -> Result<String, JsError> {
    let outputs = emit(&loaded(bundle)?, &[Target::Json, Target::Rust]).map_err(failed)?;
    Ok(outputs
        .files
        .iter()
        .map(|(path, text)| (path, String::from_utf8_lossy(text)))
        .collect::<Value>()
        .to_string())
}

#[wasm_bindgen]
pub fn clauses(bundle: &str) -> Result<String, JsError> {
    let policy = loaded(bundle)?;
    let all = policy.actions.iter().flat_map(|action| {
        action.rule.clauses.iter().map(
            |clause| json!({"action": action.name, "id": clause.id, "text": clause.to_string()}),
        )
    });
    Ok(all.collect::<Value>().to_string())
}

#[wasm_bindgen]
pub fn conformance(bundle: &str) -> Result<String, JsError> {
    Ok(Value::from(skillguard_compiler::conformance(&loaded(bundle)?).cases).to_string())
}

#[wasm_bindgen]
pub fn diff(old: &str, new: &str) -> Result<String, JsError> {
    use skillguard_compiler::diff::{diff, to_json};
    Ok(to_json(&diff(&loaded(old)?, &loaded(new)?)).to_string())
}

#[wasm_bindgen]
pub fn format(source: String) -> Result<String, JsError> {
    let file = SourceFile::new(PathBuf::new(), source, Default::default());
    match skillguard_grammar::format(&file.text) {
        Ok(formatted) => Ok(formatted.replace('\n', file.line_break())),
        Err(FormatError::WouldChangeMeaning) => Err(failed(
            "this text cannot be formatted safely; that is a bug",
        )),
        Err(FormatError::Syntax(errors)) => {
            let placed = errors.iter().map(|error| {
                let (line, column) = file.position(error.span.start);
                format!("line {line}, column {column}: {}", error.message)
            });
            Err(failed(placed.collect::<Vec<_>>().join("\n")))
        }
    }
}
