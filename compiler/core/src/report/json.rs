//! Diagnostics as JSON.

use serde_json::{Value, json};

use crate::diagnostic::{Diagnostic, Fix};
use crate::files::{Location, Sources};

pub fn json(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let head = json!({"code": diagnostic.code.name(), "severity": diagnostic.severity.name(), "message": diagnostic.message});
    let mut entry = placed(head, diagnostic.at, sources);
    let fix = |fix: &Fix| {
        let edits = fix
            .edits
            .iter()
            .map(|edit| placed(json!({"text": edit.text}), edit.at, sources));
        json!({"title": fix.title, "automatic": fix.automatic, "edits": edits.collect::<Value>()})
    };
    let related = diagnostic
        .related
        .iter()
        .map(|(at, label)| placed(json!({"message": label}), *at, sources));
    let lists = [
        ("help", json!(diagnostic.help)),
        ("related", related.collect()),
        ("fixes", diagnostic.fixes.iter().map(fix).collect()),
    ];
    for (key, list) in lists.into_iter().filter(|(_, list)| *list != json!([])) {
        entry[key] = list;
    }
    if let Some(example) = &diagnostic.counterexample {
        entry["counterexample_summary"] = json!(example.sentence);
        entry["counterexample"] = example.request.clone();
    }
    entry
}

fn placed(mut entry: Value, at: Location, sources: &Sources) -> Value {
    let file = &sources[at.file];
    let ((line, column), (end_line, end_column)) =
        (file.position(at.span.start), file.position(at.span.end));
    entry["file"] = json!(file.path.to_string_lossy());
    for (key, value) in [
        ("line", line),
        ("column", column),
        ("end_line", end_line),
        ("end_column", end_column),
    ] {
        entry[key] = json!(value);
    }
    entry
}
