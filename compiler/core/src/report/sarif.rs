//! Diagnostics as SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use skillguard_format::spelling::{clipped, joined};

use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::{Location, Sources};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// The bytes that have to be escaped in the path of a URI.
const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// The whole log. `failures` are the files that could not be checked at all.
pub fn sarif_log(results: Vec<Value>, failures: &[String]) -> Value {
    let rules: Value = Code::ALL.iter().copied().map(rule).collect();
    let notifications: Value = failures
        .iter()
        .map(|why| json!({"level": "error", "message": message(why)}))
        .collect();
    let driver = json!({"name": "skillc", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let invocation = json!({
        "executionSuccessful": failures.is_empty(),
        "toolExecutionNotifications": notifications,
    });
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [invocation],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn rule(code: Code) -> Value {
    json!({
        "id": code.name(),
        "shortDescription": message(&code.summary()),
        "fullDescription": message(&full_description(code)),
        "help": {"text": escaped(code.explanation()), "markdown": code.explanation()},
        "defaultConfiguration": {"level": code.severity().name()},
    })
}

/// The prose that opens the code's explanation, as far as GitHub takes it.
fn full_description(code: Code) -> String {
    const MAX_BYTES: usize = 900;
    let paragraphs = code.explanation().split("\n\n");
    let prose = paragraphs.take_while(|paragraph| !paragraph.starts_with("```"));
    clipped(joined(prose, " ").replace('\n', " "), MAX_BYTES)
}

/// What tells a result from others when lines are added above it.
fn fingerprint(diagnostic: &Diagnostic, sources: &Sources) -> String {
    let file = &sources[diagnostic.at.file];
    let line = file.line(file.line_of(diagnostic.at.span.start));
    let text = line.unwrap_or_default().of(&file.text).trim();
    let identity = json!([diagnostic.code.name(), diagnostic.message, text]);
    format!("{:.32x}", Sha256::digest(identity.to_string()))
}

/// One of the results that [`sarif_log`] takes.
pub fn sarif_result(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let mut related = Vec::new();
    for (id, (at, label)) in diagnostic.related.iter().enumerate() {
        let place = physical_location(*at, sources);
        related.push(json!({"id": id, "physicalLocation": place, "message": message(label)}));
    }
    let fixes: Value = diagnostic
        .fixes
        .iter()
        .map(|offered| fix(offered, sources))
        .collect();
    let mut result = json!({
        "ruleId": diagnostic.code.name(),
        // The log lists the rules in the order that the codes are declared.
        "ruleIndex": diagnostic.code as usize,
        "level": diagnostic.severity.name(),
        "message": message(&diagnostic.full_text()),
        "locations": [{"physicalLocation": physical_location(diagnostic.at, sources)}],
        "partialFingerprints": {"finding/v1": fingerprint(diagnostic, sources)},
        "relatedLocations": related,
        "fixes": fixes,
    });
    if let Some(example) = &diagnostic.counterexample {
        result["properties"] = json!({"counterexample": example.request});
    }
    result
}

fn message(text: &str) -> Value {
    json!({"text": escaped(text)})
}

/// In a SARIF message, `[text](target)` is a link and `{0}` is a placeholder. A user's text must form
/// neither.
fn escaped(text: &str) -> String {
    text.replace("](", "\\](")
        .replace('{', "{{")
        .replace('}', "}}")
}

fn physical_location(at: Location, sources: &Sources) -> Value {
    json!({"artifactLocation": artifact(&sources[at.file].path), "region": region(at, sources)})
}

fn artifact(path: &Path) -> Value {
    let text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&text, NOT_IN_PATH).to_string();
    if path.is_absolute() {
        return json!({"uri": format!("file:///{}", encoded.trim_start_matches('/'))});
    }
    json!({"uri": encoded})
}

fn region(at: Location, sources: &Sources) -> Value {
    let file = &sources[at.file];
    let (line, column) = file.position(at.span.start);
    let (end_line, end_column) = file.position(at.span.end);
    json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column})
}

fn fix(fix: &Fix, sources: &Sources) -> Value {
    let mut by_file: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        let replacement = json!({
            "deletedRegion": region(edit.at, sources),
            "insertedContent": {"text": edit.text},
        });
        by_file.entry(edit.at.file).or_default().push(replacement);
    }
    let mut changes = Vec::new();
    for (file, replacements) in by_file {
        let artifact = artifact(&sources[file].path);
        changes.push(json!({"artifactLocation": artifact, "replacements": replacements}));
    }
    json!({"description": message(&fix.title), "artifactChanges": changes})
}
