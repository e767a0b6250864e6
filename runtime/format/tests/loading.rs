//! What loading refuses.

use serde_json::{Value, json};
use skillguard_format::Policy;

fn refusal(json: &str) -> String {
    Policy::from_json(json).map_or_else(|error| error.to_string(), |_| "accepted".to_owned())
}

#[test]
fn a_doubtful_plain_policy_is_refused() {
    let cases = [
        (
            json!({"field": "state.a", "op": "eq", "value": null}),
            "accepted",
        ),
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
        let why = refusal(&json!({"action": "a", "guards": [guard]}).to_string());
        assert!(why.contains(expected), "{guard}: {why}");
    }
    let guard = r#"{"field": "state.a", "op": "eq", "value": 1}"#;
    assert!(refusal(r#"{"action": "a", "guards": []}"#).contains("`guards` is empty"));
    assert!(
        refusal(&format!(
            r#"{{"action": "a", "guards": [{guard}], "denny": []}}"#
        ))
        .contains("unknown field `denny`")
    );
    assert!(
        refusal(&format!(
            r#"{{"action": "a", "guards": [{guard}], "deny": [{guard}], "deny": []}}"#
        ))
        .contains("duplicate field")
    );
    assert!(refusal(&"[".repeat(100_000)).contains("not valid JSON"));
}

#[test]
fn a_bundle_that_is_newer_or_was_tampered_with_is_refused() {
    let clause = json!({"id": "c", "else": "deny", "check": {"require": {"exists": {"path": ["state", "a"]}}}});
    let action = json!({"name": "a", "on": ["command"], "effects": ["stdout"], "privilege": "low", "rule": {"clauses": [clause]}});
    let good = json!({"format": 1, "skill": "s", "source_digest": "", "actions": [action]});
    let changed = |pointer: &str, value: Value| {
        let mut bundle = good.clone();
        *bundle.pointer_mut(pointer).unwrap() = value;
        refusal(&bundle.to_string())
    };
    let check = "/actions/0/rule/clauses/0/check";
    assert_eq!(changed("/skill", json!("t")), "accepted");
    assert!(changed("/format", json!(2)).contains("has format 2"));
    assert!(changed("/actions", json!([action, action])).contains("defined twice"));
    assert!(
        changed("/actions/0/rule", json!({"clauses": [], "quorum": 2}))
            .contains("unknown field `quorum`")
    );
    assert!(
        changed(
            "/actions/0/rule",
            json!({"clauses": [], "transitions": [{"from": "a", "to": "b"}]})
        )
        .contains("not a declared phase")
    );
    assert!(
        changed(check, json!({"deny": {"exists": {"path": ["holes", "h"]}}}))
            .contains("not a path")
    );
    assert!(changed(check, json!({"deny": {"exists": {"item": []}}})).contains("outside `all`"));
    assert!(
        changed(
            check,
            json!({"limit": {"counter": "c", "cap": "lots", "window_ms": 1}})
        )
        .contains("not an amount")
    );
}
