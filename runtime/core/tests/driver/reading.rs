//! A request must be one clear object, within the limits.

use serde_json::{Value, json};
use skillguard_core::MAX_REQUEST_BYTES;

use crate::rules::{LONG_KEYS, engine};
use crate::support::{assert_outcomes, request};

/// A request that `state.a` be the same as `state.b`, with the state spelled exactly so.
fn with_state(state: &str) -> String {
    request("same", json!({"state": "S"})).replace("\"S\"", state)
}

fn allowed() -> String {
    with_state(r#"{"a":1,"b":1}"#)
}

#[test]
fn a_field_is_found_only_at_its_own_path() {
    assert_outcomes([
        (allowed(), "allow"),
        (with_state(r#"{"a":1}"#), "deny same"),
        (with_state(r#"{"a":true,"b":false}"#), "deny same"),
        (with_state(r#"{"a":"\u0078","b":"x"}"#), "allow"),
        (with_state(r#"{"a":1,"c":{"b":1}}"#), "deny same"),
    ]);
}

#[test]
fn a_key_may_repeat_only_where_nothing_is_read() {
    for state in [
        r#"{"a":2,"a":1,"b":1}"#,
        r#"{"a":1,"b":2,"\u0062":1}"#,
        r#"{"a":[{"k":1,"k":1}],"b":[{"k":1,"k":1}]}"#,
        r#"{"a":{"inner":{"k":1,"k":1}},"b":1}"#,
    ] {
        assert_outcomes([
            (with_state(state), "deny request"),
            (with_state(r#"{"a":1,"b":1,"c":{"k":1,"k":1}}"#), "allow"),
        ]);
    }
}

#[test]
fn only_white_space_and_a_byte_order_mark_may_stand_around_the_object() {
    let good = allowed();
    assert_outcomes([
        (format!("\u{feff} {good}\r\n"), "allow"),
        (format!("{good}x"), "deny request"),
        (format!("[{good}]"), "deny request"),
    ]);
}

#[test]
fn nesting_stops_at_its_limit() {
    // The request and its state are the first two of the 64 levels.
    let nested = |open: &str, close: &str, depth| {
        let value = format!("{}1{}", open.repeat(depth), close.repeat(depth));
        with_state(&format!(r#"{{"a":1,"b":1,"c":{value}}}"#))
    };
    assert_outcomes([
        (nested("[", "]", 62), "allow"),
        (nested("[", "]", 63), "deny request"),
        (nested("{\"k\":", "}", 62), "allow"),
        (nested("{\"k\":", "}", 63), "deny request"),
    ]);
}

#[test]
fn size_stops_at_its_limit() {
    let padded = |length: usize| allowed() + &" ".repeat(length - allowed().len());
    assert_outcomes([
        (padded(MAX_REQUEST_BYTES), "allow"),
        (padded(MAX_REQUEST_BYTES + 1), "deny request"),
        (padded(2 << 20), "deny request"),
    ]);
}

#[test]
fn a_request_too_large_to_hand_over_is_denied() {
    let decision = engine().refuse_oversized().to_owned();
    assert!(decision.starts_with(r#"{"verdict":"deny""#), "{decision}");
}

#[test]
fn now_is_epoch_seconds_up_to_the_year_9999() {
    for now in [json!(-1), json!(253_402_300_800_u64), json!("1000")] {
        let at_that_time = request("same", json!({"state": {"a": 1, "b": 1}, "now": now}));
        assert_outcomes([(at_that_time, "deny request"), (allowed(), "allow")]);
    }
}

#[test]
fn an_unknown_action_is_denied() {
    let unknown = request("other", json!({}));
    assert_outcomes([(allowed(), "allow"), (unknown, "deny policy")]);
}

fn with_long_keys() -> String {
    let state: Value = LONG_KEYS.iter().map(|key| (*key, 1)).collect();
    request("keys", json!({"state": state}))
}

#[test]
fn a_key_that_differs_in_any_byte_is_another_key() {
    let good = with_long_keys();
    for key in LONG_KEYS {
        for position in 0..=key.len() {
            let after = key.get(position + 1..).unwrap_or("");
            let other = format!("{}X{after}", &key[..position]);
            let changed = good.replace(&json!(key).to_string(), &json!(other).to_string());
            assert_outcomes([(good.clone(), "allow"), (changed, "deny keys")]);
        }
    }
}

#[test]
fn a_key_that_lacks_its_escape_is_not_guessed() {
    let unescaped = with_long_keys().replace("q\\\"k", "q\"k");
    assert_outcomes([(with_long_keys(), "allow"), (unescaped, "deny request")]);
}
