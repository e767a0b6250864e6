//! The forms of JSON Schema that the checker reads.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_compiler::{Analysis, Code, Options, analyze};

/// Analyses a policy beside `s.json`, which holds the schema, and `sub/o.json`, which refers to it.
fn analyzed(schema: &Value, source: &str) -> Analysis {
    let other = json!({"$defs": {"a b": {"$ref": "../s.json#/definitions/word"}}});
    let files = [
        ("policy.skillguard", format!("skill \"s\" {source}")),
        ("s.json", schema.to_string()),
        ("sub/o.json", other.to_string()),
    ];
    let files: BTreeMap<PathBuf, String> = files
        .into_iter()
        .map(|(name, text)| (name.into(), text))
        .collect();
    analyze(Path::new("policy.skillguard"), &files, &Options::default()).unwrap()
}

#[test]
fn each_form_accepts_one_condition_and_refuses_another() {
    let object = |key: &str, of: Value| json!({"type": "object", "properties": {key: of}});
    let string = json!({"type": "string"});
    let number = json!({"type": "number"});
    let tagged = |tag: &str| object("a", json!({"const": tag}));
    // The schema of `state.x`, a condition on it that fits, one that does not, and the code for
    // that.
    let cases = [
        (
            json!({"$ref": "#/definitions/word"}),
            "X == \"a\"",
            "X == 1",
            "type-mismatch",
        ),
        (
            json!({"$ref": "sub/o.json#/$defs/a%20b"}),
            "X == \"a\"",
            "X == 1",
            "type-mismatch",
        ),
        (
            json!({"$ref": "#word"}),
            "X == \"a\"",
            "X == 1",
            "type-mismatch",
        ),
        (
            json!({"$ref": "https://example.com/s#/definitions/word"}),
            "X == \"a\"",
            "X == 1",
            "type-mismatch",
        ),
        (
            json!({"properties": {"next": {"$ref": "#/properties/x"}, "n": number}}),
            "X.next.next.n > 1",
            "X.next.next.m > 1",
            "unknown-field",
        ),
        (
            json!({"allOf": [object("a", string.clone()), object("b", number.clone())]}),
            "X.a == \"a\" and X.b > 1",
            "X.c exists",
            "unknown-field",
        ),
        (
            json!({"allOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]}),
            "X == 2.0",
            "X == 1",
            "unknown-value",
        ),
        (
            json!({"anyOf": [string, number]}),
            "X == 1 or X like \"a*\"",
            "X == true",
            "type-mismatch",
        ),
        (
            json!({"oneOf": [tagged("p"), tagged("q")]}),
            "X.a in [\"p\", \"q\"]",
            "X.a == \"r\"",
            "unknown-value",
        ),
        (
            json!({"type": ["string", "null"]}),
            "X == null",
            "X > 1",
            "type-mismatch",
        ),
        (
            json!({"type": "string", "nullable": true}),
            "X != null",
            "X includes 1",
            "type-mismatch",
        ),
        (
            json!({"type": "integer"}),
            "X < 1.5",
            "X == 1.5",
            "type-mismatch",
        ),
        (
            json!({"additionalProperties": object("on", json!({"type": "boolean"}))}),
            "X[\"lock.door\"].on == true",
            "X.any.on == 1",
            "type-mismatch",
        ),
        (
            json!({"patternProperties": {"^lock\\.": number}}),
            "X[\"lock.a\"] > 1",
            "X.light > 1",
            "unknown-field",
        ),
        (
            json!({"type": "array", "items": {"enum": ["a"]}}),
            "X includes \"a\"",
            "X includes \"b\"",
            "unknown-value",
        ),
        (
            json!({"type": "array", "items": object("n", number.clone())}),
            "all i in X { i.n > 0 }",
            "all i in X { i.m > 0 }",
            "unknown-field",
        ),
        (
            json!({"type": "string", "format": "date-time"}),
            "X fresher_than 1s",
            "X > 1",
            "type-mismatch",
        ),
        (
            string.clone(),
            "state.host.cwd under \"/\"",
            "X fresher_than 1s",
            "type-mismatch",
        ),
    ];
    for (of, good, bad, code) in cases {
        let schema = json!({
            "$id": "https://example.com/s",
            "properties": {"x": of},
            "definitions": {"word": {"$anchor": "word", "type": "string"}},
        });
        let codes = |condition: &str| -> Vec<&str> {
            let condition = condition.replace('X', "state.x");
            let action = format!("action \"a\" {{ effect stdout require {condition} }}");
            let analysis = analyzed(&schema, &format!("schema state \"s.json\" {action}"));
            analysis.codes().into_iter().map(Code::name).collect()
        };
        assert_eq!(codes(good), [""; 0], "{good} on {of}");
        assert_eq!(codes(bad), [code], "{bad} on {of}");
    }
}

#[test]
fn what_only_the_gate_checks_of_an_envelope_is_warned_of() {
    let schema = json!({"properties": {"id": {"type": "string", "pattern": "^x"}}});
    let analysis = analyzed(&schema, "schema envelope \"s.json\"");
    assert_eq!(analysis.codes(), [Code::UncheckedKeyword]);
}
