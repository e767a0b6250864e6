//! Verdicts, open holes and reasons.

use serde_json::{Value, json};

use crate::support::{REMOVED, assert_outcomes, decide, request};

#[test]
fn only_true_confirms() {
    assert_outcomes([
        (request("ask", json!({"confirmed": true})), "allow"),
        (request("ask", json!({})), "confirm ask"),
        (request("ask", json!({"confirmed": "true"})), "confirm ask"),
    ]);
}

#[test]
fn the_strictest_failure_wins() {
    let asks_and_denies = request("ask", json!({"confirmed": false, "state/a": 1}));
    assert_outcomes([(asks_and_denies, "deny ask ask")]);
}

#[test]
fn a_hole_denies_until_it_is_answered() {
    let answered = request("hole", json!({"holes": {"h": 1}, "state/a": 1}));
    assert_outcomes([
        (answered, "replan a"),
        (request("hole", json!({})), "deny h"),
    ]);
}

#[test]
fn a_hole_is_open_only_while_its_answer_could_change_the_verdict() {
    for (changes, open_holes) in [
        (json!({}), json!(["h"])),
        (json!({"state/a": "soft"}), json!(["h"])),
        (json!({"holes": {"h": 1}}), Value::Null),
        (json!({"state/a": 1}), Value::Null),
    ] {
        let request = request("hole", changes);
        assert_eq!(decide(&request)["open_holes"], open_holes, "{request}");
    }
}

#[test]
fn reasons_say_what_was_found() {
    let long = format!("\"{}...\", \"{0}...\", not a timestamp", "x".repeat(60));
    let cases = [
        (json!(812.96), "812.96, 187.0 s old"),
        (json!(1002.5), "1002.5, 2.5 s in the future"),
        (json!(REMOVED), "missing, missing"),
        (json!(1000), "1000, 0.0 s old"),
        (json!(null), "null, null, not a timestamp"),
        (json!(true), "true, true, not a timestamp"),
        (
            json!("\n\u{1b}"),
            r#""\n\u001b", "\n\u001b", not a timestamp"#,
        ),
        (json!({}), "an object, an object, not a timestamp"),
        (json!("x".repeat(61)), long.as_str()),
    ];
    for (value, reason) in cases {
        let failure = json!({"id": "tell", "reason": reason});
        let expected = json!({"verdict": "deny", "action": "tell", "failed": [failure]});
        let decision = decide(&request("tell", json!({"state/a": value})));
        assert_eq!(decision, expected);
    }
}
