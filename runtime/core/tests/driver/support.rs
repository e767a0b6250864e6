//! Builds requests, and checks the decisions on them.

use serde_json::{Value, json};
use skillguard_core::Engine;

use crate::rules::{TestRules, engine};

/// The value of a change that takes its key out.
pub const REMOVED: &str = "REMOVED";

/// A valid request for the action at time 1000, with each of `changes` put in at its path, such as
/// `state/a`.
pub fn request(action: &str, changes: Value) -> String {
    let mut request = json!({
        "envelope": {
            "id": "m",
            "type": "command",
            "sender_id": "s",
            "recipient_id": "r",
            "task_id": "t",
            "payload": {"action": action},
        },
        "state": {},
        "now": 1000,
    });
    for (path, value) in changes.as_object().unwrap() {
        let pointer = format!("/{path}");
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let parent = request.pointer_mut(parent).unwrap();
        let object = parent.as_object_mut().unwrap();
        if *value == REMOVED {
            object.shift_remove(key);
        } else {
            object.insert(key.to_owned(), value.clone());
        }
    }
    request.to_string()
}

/// The decision of a new engine, as JSON.
pub fn decide(request: &str) -> Value {
    decide_with(&mut engine(), request)
}

fn decide_with(engine: &mut Engine, request: &str) -> Value {
    let (decision, text) = engine.decide(&TestRules, request.as_bytes(), true);
    let json: Value = serde_json::from_str(text).unwrap();
    assert_eq!(json["verdict"], decision.verdict().name());
    json
}

/// Checks each request's verdict and failed ids, which are written as `deny a b`. One engine sees
/// every request twice, so none may leave a trace.
#[track_caller]
pub fn assert_outcomes<const N: usize>(cases: [(String, &str); N]) {
    let mut engine = engine();
    for (request, expected) in cases.iter().chain(&cases) {
        let decision = decide_with(&mut engine, request);
        let mut words = vec![decision["verdict"].as_str().unwrap()];
        for failure in decision["failed"].as_array().unwrap() {
            words.push(failure["id"].as_str().unwrap());
        }
        assert_eq!(words.join(" "), *expected, "{request:.600}\n{decision}");
    }
}
