//! The rules that every envelope must meet.

use serde_json::{Value, json};

use crate::support::{REMOVED, assert_outcomes, request};

/// A command that names no action, with these keys of its envelope changed.
fn event_with(changes: &[(&str, Value)]) -> String {
    let mut by_path = json!({"envelope/payload": {}});
    for (key, value) in changes {
        by_path[format!("envelope/{key}")] = value.clone();
    }
    request("same", by_path)
}

/// The change makes the envelope invalid, and leaves no trace for the next request.
#[track_caller]
fn assert_refused(key: &str, value: Value) {
    assert_outcomes([
        (event_with(&[(key, value)]), "deny envelope"),
        (event_with(&[]), "allow"),
    ]);
}

#[test]
fn optional_keys_are_accepted() {
    for change in [
        ("v", json!(1)),
        ("timestamp", json!("now")),
        ("hop_count", json!(0)),
        ("task_state", json!("working")),
    ] {
        assert_outcomes([(event_with(&[change]), "allow")]);
    }
}

#[test]
fn a_command_needs_each_of_its_keys() {
    for key in [
        "id",
        "type",
        "sender_id",
        "payload",
        "recipient_id",
        "task_id",
    ] {
        assert_refused(key, json!(REMOVED));
    }
}

#[test]
fn each_key_has_its_type() {
    for key in [
        "id",
        "type",
        "sender_id",
        "payload",
        "v",
        "timestamp",
        "recipient_id",
        "task_id",
        "context_id",
        "hop_count",
        "task_state",
        "agent_state",
    ] {
        assert_refused(key, json!([]));
    }
}

#[test]
fn an_unknown_key_is_refused() {
    assert_refused("stray", json!([]));
}

#[test]
fn a_hop_count_is_a_whole_number_from_zero() {
    assert_refused("hop_count", json!(-1));
    assert_refused("hop_count", json!(0.5));
}

#[test]
fn an_unknown_type_is_refused() {
    assert_refused("type", json!("order"));
}

#[test]
fn a_status_must_have_an_agent_state_and_a_command_must_not() {
    assert_refused("type", json!("status"));
    assert_refused("agent_state", json!("busy"));
    let status = event_with(&[("type", json!("status")), ("agent_state", json!("busy"))]);
    let unknown = status.replace("busy", "asleep");
    assert_outcomes([(status, "allow"), (unknown, "deny envelope")]);
}

#[test]
fn an_envelope_is_an_object() {
    assert_outcomes([(request("same", json!({"envelope": 1})), "deny envelope")]);
}

#[test]
fn a_policy_can_add_rules_for_every_envelope() {
    assert_outcomes([(event_with(&[("id", json!("refused"))]), "deny custom")]);
}

#[test]
fn a_message_that_names_no_action_is_judged_as_an_event() {
    let event = request("same", json!({"envelope/payload": {}, "state/a": 1}));
    assert_outcomes([(event, "deny event")]);
}
