//! What loading refuses.
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use skillguard_format::Policy;

const GUARD: &str = r#"{"field": "state.a", "op": "eq", "value": 1}"#;
/// Where the check of the one clause lies in [`bundle`].
const CHECK: &str = "/actions/0/rule/clauses/0/check";

#[track_caller]
fn assert_refused(json: &str, expected: &str) {
    let why = Policy::from_json(json).unwrap_err().to_string();
    assert!(why.contains(expected), "{json:.300}: {why}");
}

fn plain_with(guard: &Value) -> String {
    json!({"action": "a", "guards": [guard]}).to_string()
}

#[test]
fn a_plain_guard_may_compare_with_null() {
    let guard = json!({"field": "state.a", "op": "eq", "value": null});
    assert_eq!(Policy::from_json(&plain_with(&guard)).err(), None);
}

#[test]
fn a_doubtful_plain_guard_is_refused() {
    let cases = [
        (
            json!({"field": "state.a", "op": "near", "value": 1}),
            "unknown variant `near`",
        ),
        (
            json!({"field": "state.a", "op": "eq"}),
            "missing field `value`",
        ),
        (json!({"op": "eq", "value": 1}), "missing field `field`"),
        (
            json!({"field": "state.a", "op": "eq", "value": 1, "values": [1]}),
            "unknown field `values`",
        ),
        (
            json!({"field": "state.a", "op": "in", "values": 1}),
            "expected a sequence",
        ),
        (
            json!({"field": "now", "op": "eq", "value": 1}),
            "not a path under",
        ),
        (
            json!({"field": "state.a", "op": "eq_field", "other_field": "holes.x"}),
            "not a path under",
        ),
        (
            json!({"field": "state.a", "op": "fresher_than", "duration_sec": -1}),
            "negative",
        ),
        (
            json!({"id": "envelope", "field": "state.a", "op": "eq", "value": 1}),
            "reserved",
        ),
    ];
    for (guard, expected) in cases {
        assert_refused(&plain_with(&guard), expected);
    }
}

#[test]
fn a_plain_policy_with_no_guards_is_refused() {
    assert_refused(r#"{"action": "a", "guards": []}"#, "`guards` is empty");
}

#[test]
fn a_plain_policy_with_a_misspelt_key_is_refused() {
    let plain = format!(r#"{{"action": "a", "guards": [{GUARD}], "denny": []}}"#);
    assert_refused(&plain, "unknown field `denny`");
}

#[test]
fn a_plain_policy_with_a_repeated_key_is_refused() {
    let plain = format!(r#"{{"action": "a", "guards": [{GUARD}], "deny": [{GUARD}], "deny": []}}"#);
    assert_refused(&plain, "duplicate field");
}

#[test]
fn endless_nesting_is_refused() {
    assert_refused(&"[".repeat(100_000), "not valid JSON");
}

fn action() -> Value {
    let check = json!({"require": {"exists": {"path": ["state", "a"]}}});
    json!({
        "name": "a",
        "on": ["command"],
        "effects": ["stdout"],
        "privilege": "low",
        "rule": {"clauses": [{"id": "c", "else": "deny", "check": check}]},
    })
}

fn bundle() -> Value {
    json!({"format": 1, "skill": "s", "source_digest": "", "actions": [action()]})
}

/// The bundle, with `value` in place of what the JSON pointer leads to.
fn bundle_with(pointer: &str, value: Value) -> String {
    let mut bundle = bundle();
    *bundle.pointer_mut(pointer).unwrap() = value;
    bundle.to_string()
}

#[test]
fn an_untouched_bundle_is_loaded() {
    assert_eq!(Policy::from_json(&bundle().to_string()).unwrap().skill, "s");
}

#[test]
fn a_bundle_of_a_newer_format_is_refused() {
    assert_refused(&bundle_with("/format", json!(3)), "has format 3");
}

#[test]
fn a_bundle_that_was_tampered_with_is_refused() {
    let cases = [
        ("/actions", json!([action(), action()]), "defined twice"),
        (
            "/actions/0/rule",
            json!({"clauses": [], "quorum": 2}),
            "unknown field `quorum`",
        ),
        (
            "/actions/0/rule",
            json!({"clauses": [], "transitions": [{"from": "a", "to": "b"}]}),
            "not a declared phase",
        ),
        (
            CHECK,
            json!({"deny": {"exists": {"path": ["holes", "h"]}}}),
            "not a path",
        ),
        (
            CHECK,
            json!({"deny": {"exists": {"item": []}}}),
            "outside `all`",
        ),
        (
            CHECK,
            json!({"limit": {"counter": "c", "cap": "lots", "window_ms": 1}}),
            "not an amount",
        ),
    ];
    for (pointer, value, expected) in cases {
        assert_refused(&bundle_with(pointer, value), expected);
    }
}
