//! Diagnostics as SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::{Location, Sources};

const NOT_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// The whole log. `failures` are the files that could not be checked at all.
pub fn sarif_log(results: Vec<Value>, failures: &[String]) -> Value {
    let rule = |code: &Code| {
        json!({
            "id": code.name(),
            "shortDescription": {"text": code.summary()},
            "help": {"text": code.explanation(), "markdown": code.explanation()},
            "defaultConfiguration": {"level": code.severity().name()},
        })
    };
    let notifications: Value = failures
        .iter()
        .map(|why| json!({"level": "error", "message": message(why)}))
        .collect();
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "skillc", "version": env!("CARGO_PKG_VERSION"), "rules": Code::ALL.iter().map(rule).collect::<Value>()}},
            "invocations": [{"executionSuccessful": failures.is_empty(), "toolExecutionNotifications": notifications}],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

pub fn sarif_result(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let place = |at: Location| json!({"artifactLocation": artifact(&sources[at.file].path), "region": region(at, sources)});
    let mut text = vec![diagnostic.message.clone()];
    text.extend(
        diagnostic
            .counterexample
            .iter()
            .map(|example| format!("counterexample: it {}", example.sentence)),
    );
    text.extend(diagnostic.help.iter().map(|help| format!("help: {help}")));
    let related = diagnostic.related.iter().enumerate().map(
        |(id, (at, label))| json!({"id": id, "physicalLocation": place(*at), "message": message(label)}),
    );
    let mut result = json!({
        "ruleId": diagnostic.code.name(),
        "ruleIndex": diagnostic.code as usize,
        "level": diagnostic.severity.name(),
        "message": message(&text.join("\n")),
        "locations": [{"physicalLocation": place(diagnostic.at)}],
        "relatedLocations": related.collect::<Value>(),
        "fixes": diagnostic.fixes.iter().map(|offered| fix(offered, sources)).collect::<Value>(),
    });
    if let Some(example) = &diagnostic.counterexample {
        result["properties"] = json!({"counterexample": example.request});
    }
    result
}

/// In a SARIF message, `[text](target)` is a link, so a user's brackets must not form one.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

fn artifact(path: &Path) -> Value {
    let text = path
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    let encoded = utf8_percent_encode(&text, NOT_IN_PATH).to_string();
    json!({"uri": if path.is_absolute() { format!("file:///{}", encoded.trim_start_matches('/')) } else { encoded }})
}

fn region(at: Location, sources: &Sources) -> Value {
    let ((line, column), (end_line, end_column)) = (
        sources[at.file].position(at.span.start),
        sources[at.file].position(at.span.end),
    );
    json!({"startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column})
}

fn fix(fix: &Fix, sources: &Sources) -> Value {
    let mut by_file: BTreeMap<_, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        by_file
            .entry(edit.at.file)
            .or_default()
            .push(json!({"deletedRegion": region(edit.at, sources), "insertedContent": {"text": edit.text}}));
    }
    let changes = by_file.into_iter().map(|(file, replacements)| json!({"artifactLocation": artifact(&sources[file].path), "replacements": replacements}));
    json!({"description": message(&fix.title), "artifactChanges": changes.collect::<Value>()})
}
