//! What an editor asks about source files: test results, sample requests and completions.

use std::path::Path;

use ls_types::Position;
use serde_json::{Value, json};
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{FileId, normalize, report, sample_requests};
use skillguard_completion::{Cursor, positions};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

use crate::source::Source;

/// The outcome of each test, and the clauses that no test made fail. It is `null` if the policy
/// does not compile.
#[wasm_bindgen]
pub fn tests(files: &str, entry: &str, params: &str) -> Result<String, JsError> {
    let source = Source::from_json(files, params)?;
    let analysis = source.analyze(entry)?;
    let Some(results) = run_tests(&analysis, &source.files, |_| true) else {
        return Ok(Value::Null.to_string());
    };
    let placed = |entry, at| report::with_place(entry, at, &analysis.sources);
    let mut tests = Vec::new();
    for (test, failure) in results.outcomes {
        let failure =
            failure.map(|failure| placed(json!({"message": failure.message}), failure.at));
        tests.push(placed(
            json!({"name": test.name, "failure": failure}),
            test.at,
        ));
    }
    let untested = results.never_failed.into_iter();
    let untested: Value = untested
        .map(|(at, id)| placed(json!({"id": id}), at))
        .collect();
    Ok(json!({"tests": tests, "never_failed": untested}).to_string())
}

/// A list of sample requests, each with the name of its rule.
#[wasm_bindgen]
pub fn samples(files: &str, entry: &str, params: &str) -> Result<String, JsError> {
    let source = Source::from_json(files, params)?;
    let found = sample_requests(Path::new(entry), &source.files, &source.options())
        .map_err(|why| Source::unreadable(entry, &why))?;
    // As text, a request keeps numbers that JavaScript would round.
    let samples: Value = found
        .iter()
        .map(|sample| json!({"rule": sample.rule, "request_text": format!("{:#}", sample.request)}))
        .collect();
    Ok(samples.to_string())
}

/// The language server's completions at a position in `file`, as the protocol spells both.
#[wasm_bindgen]
pub fn complete(
    files: &str,
    entry: &str,
    params: &str,
    file: &str,
    line: u32,
    character: u32,
) -> Result<String, JsError> {
    let source = Source::from_json(files, params)?;
    // An imported file has types only as a part of the policy, so it is analysed alone only if
    // the policy does not import it.
    let whole = source.analyze(entry)?;
    let (analysis, id) = match whole.sources.find(&normalize(Path::new(file))) {
        Some(id) => (whole, id),
        None => (source.analyze(file)?, FileId::MAIN),
    };
    let file = &analysis.sources[id];
    let cursor = Cursor {
        analysis: &analysis,
        id,
        file,
        offset: positions::offset(file, Position::new(line, character)),
        nearby_files: &|| source.files.paths(),
    };
    let items = skillguard_completion::complete(&cursor, true);
    Ok(serde_json::to_string(&items)?)
}
