//! Diagnostics as JSON.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Fix};
use crate::files::{Location, Sources};

/// One entry of `--format json`. A list that would be empty is left out.
pub fn json(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let head = json!({
        "code": diagnostic.code.name(),
        "severity": diagnostic.severity.name(),
        "message": diagnostic.message,
    });
    let mut entry = with_place(head, diagnostic.at, sources);
    if !diagnostic.help.is_empty() {
        entry["help"] = json!(diagnostic.help);
    }
    if !diagnostic.related.is_empty() {
        let related = diagnostic.related.iter();
        entry["related"] = related
            .map(|(at, label)| with_place(json!({"message": label}), *at, sources))
            .collect();
    }
    if !diagnostic.fixes.is_empty() {
        let fixes = diagnostic.fixes.iter();
        entry["fixes"] = fixes.map(|fix| fix_json(fix, sources)).collect();
    }
    if let Some(example) = &diagnostic.counterexample {
        entry["counterexample_summary"] = json!(example.sentence);
        entry["counterexample"] = example.request.clone();
        if !example.earlier.is_empty() {
            entry["counterexample_earlier"] = json!(example.earlier);
        }
    }
    entry
}

fn fix_json(fix: &Fix, sources: &Sources) -> Value {
    let edits: Value = fix
        .edits
        .iter()
        .map(|edit| with_place(json!({"text": edit.text}), edit.at, sources))
        .collect();
    json!({"title": fix.title, "automatic": fix.automatic, "edits": edits})
}

/// Adds the file, lines and columns of `at` to an object.
pub fn with_place(mut entry: Value, at: Location, sources: &Sources) -> Value {
    let file = &sources[at.file];
    let (line, column) = file.position(at.span.start);
    let (end_line, end_column) = file.position(at.span.end);
    entry["file"] = json!(file.path.to_string_lossy());
    entry["line"] = json!(line);
    entry["column"] = json!(column);
    entry["end_line"] = json!(end_line);
    entry["end_column"] = json!(end_column);
    entry
}
