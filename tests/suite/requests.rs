//! Requests that never reach a clause, and requests that are built to be slow.

use serde_json::{Value, json};
use skillguard_format::Evaluator;

use crate::backends::{Wasm, everywhere, policy_at};
use crate::paper::at_home;
use crate::support::{Folder, compiled, decide, example, outcome, request, with};

const MIB: usize = 1 << 20;

fn padded_to(length: usize) -> String {
    let request = at_home().to_string();
    request.replace(
        "presence has been",
        &"x".repeat(length - request.len() + "presence has been".len()),
    )
}

#[test]
fn each_bad_request_is_denied_under_its_own_id() {
    let good = at_home().to_string();
    let changed = |path: &str, value: Option<Value>| with(at_home(), path, value).to_string();
    let nested = |depth: usize| {
        changed("state.x", Some(json!("N")))
            .replace("\"N\"", &("[".repeat(depth) + &"]".repeat(depth)))
    };
    let cases = [
        (good[..good.len() - 5].to_owned(), "deny request"),
        (String::new(), "deny request"),
        ("[]".to_owned(), "deny request"),
        (format!("{good} {{}}"), "deny request"),
        (changed("now", None), "deny request"),
        (changed("now", Some(json!("1800000000"))), "deny request"),
        (
            changed("now", Some(json!(1_800_000_000_000_u64))),
            "deny request",
        ),
        (
            good.replace(
                "\"deny_mode\"",
                "\"deny_mode\":\"lockdown\",\"deny\\u005fmode\"",
            ),
            "deny request",
        ),
        (
            good.replace("\"lease\"", "\"lease\":{},\"lease\""),
            "deny request",
        ),
        (
            good.replace("\"action\"", "\"action\":\"x\",\"action\""),
            "deny request",
        ),
        (good.replace("\"text\"", "\"text\":1,\"text\""), "allow"),
        (good.replace("presence has", "\\ud800"), "deny request"),
        (nested(62), "allow"),
        (nested(63), "deny request"),
        (nested(100_000), "deny request"),
        (padded_to(MIB), "allow"),
        (padded_to(MIB + 1), "deny request"),
        (format!("\u{feff}{:#}\r\n", at_home()), "allow"),
        (changed("envelope", None), "deny envelope"),
        (
            changed("envelope.type", Some(json!("order"))),
            "deny envelope",
        ),
        (
            changed("envelope.sender_id", Some(json!(7))),
            "deny envelope",
        ),
        (
            changed("envelope.payload", Some(json!("x"))),
            "deny envelope",
        ),
        (changed("envelope.task_id", None), "deny envelope"),
        (
            changed("envelope.agent_state", Some(json!("busy"))),
            "deny envelope",
        ),
        (
            changed("envelope.task_state", Some(json!("asleep"))),
            "deny envelope",
        ),
        (
            changed("envelope.hop_count", Some(json!(-1))),
            "deny envelope",
        ),
        (
            changed("envelope.type", Some(json!("delegation"))),
            "deny envelope",
        ),
        (
            changed("envelope.correlation_id", Some(json!("c"))),
            "deny envelope",
        ),
        (
            changed("envelope.type", Some(json!("cancel"))),
            "deny policy",
        ),
        (
            changed("envelope.payload.action", Some(json!("unlock(back_door)"))),
            "deny policy",
        ),
        (
            changed(
                "envelope.payload.action",
                Some(json!(["unlock(front_door)"])),
            ),
            "deny policy",
        ),
        (changed("envelope.payload.action", None), "deny policy"),
        (
            good.replace("\"action\":\"unlock(", "\"action\":\"unlock\\u0028"),
            "allow",
        ),
        (changed("state", None), "deny G1 G2 G3 G4 G5 G6"),
    ];
    let mut requests: Vec<_> = cases
        .iter()
        .map(|(request, _)| request.clone().into_bytes())
        .collect();
    requests.push(
        good.bytes()
            .map(|byte| if byte == b'm' { 0xff } else { byte })
            .collect(),
    );
    let decisions = everywhere(&policy_at(&example("front-door")), &requests);
    let expected: Vec<_> = cases
        .iter()
        .map(|(_, expected)| *expected)
        .chain(["deny request"])
        .collect();
    assert_eq!(decisions.iter().map(outcome).collect::<Vec<_>>(), expected);
    assert!(decisions.iter().any(|decision| {
        decision
            .to_string()
            .contains("correlation_id\\\" (a legacy key; use task_id)")
    }));
}

#[test]
fn a_custom_envelope_adds_keys_and_narrows_the_payload() {
    let schema = r#"{"required": ["tenant"], "properties": {"tenant": {"enum": ["a", "b"]},
        "payload": {"required": ["urgent"], "properties": {"urgent": {"type": "boolean"}}}}}"#;
    let source = r#"skill "s" schema envelope "e.json" action "go" { effect stdout require envelope.tenant == "a" deny envelope.payload.urgent == true }"#;
    let policy =
        policy_at(&Folder::new(&[("policy.skillguard", source), ("e.json", schema)]).path(""));
    let good = with(
        with(request("go", json!({})), "envelope.tenant", json!("a")),
        "envelope.payload.urgent",
        json!(false),
    );
    let cases = [
        ("envelope.v", Some(json!(1)), "allow"),
        ("envelope.tenant", Some(json!("b")), "deny envelope.tenant"),
        ("envelope.tenant", None, "deny envelope"),
        (
            "envelope.payload.urgent",
            Some(json!("true")),
            "deny envelope",
        ),
        ("envelope.other", Some(json!(1)), "deny envelope"),
    ];
    let decisions = everywhere(
        &policy,
        &cases
            .clone()
            .map(|(path, value, _)| with(good.clone(), path, value).to_string()),
    );
    assert_eq!(
        decisions.iter().map(outcome).collect::<Vec<_>>(),
        cases.map(|(.., expected)| expected)
    );
}

#[test]
fn two_long_lists_are_compared_and_a_costly_loop_is_refused() {
    let policy = compiled(
        r#"skill "s" schema state { a: [any], b: any }
        action "member" { effect stdout require c: all x in state.a { x in state.b } }
        action "costly" { effect stdout require c: all x in state.a { len(state.b) > 0 } }"#,
    );
    let (forward, backward): (Vec<_>, Vec<_>) =
        ((0..50_000).collect(), (0..50_000).rev().collect());
    let mut evaluator = Evaluator::new(&policy);
    let mut ask = |action, b: &[i32]| {
        outcome(&decide(
            &mut evaluator,
            &request(action, json!({"a": forward, "b": b})),
        ))
    };
    assert_eq!(ask("member", &backward), "allow");
    assert_eq!(ask("member", &backward[1..]), "deny c");
    assert_eq!(ask("costly", &backward), "deny request");
}

#[test]
fn a_module_stops_growing_once_it_is_warm() {
    let mut wasm = Wasm::of(&compiled(
        r#"skill "s" schema state { a: any, b: any } action "go" { effect stdout require state.a == state.b limit 9 per 1h }"#,
    ));
    let requests = [
        json!({"a": [1, {"k": 2}], "b": [1, {"k": 2}]}),
        json!({"a": "x".repeat(5000)}),
        json!(7),
    ]
    .map(|state| request("go", state).to_string());
    let mut size_after = |rounds: usize| {
        requests
            .iter()
            .cycle()
            .take(3 * rounds)
            .for_each(|request| drop(wasm.decide(request.as_bytes())));
        wasm.memory_size()
    };
    assert_eq!(size_after(2), size_after(500));
    assert_eq!(wasm.call("skillguard_input", MIB + 1), 0);
}

#[test]
fn a_flaw_in_a_request_of_many_lines_is_placed() {
    let skill = crate::support::Folder::copy_of("front-door");
    skill.write("request.json", "{\n  \"now\": 1,\n}\n");
    skill
        .skillc("eval . request.json")
        .exits(1)
        .says("`request.json` is not one JSON value")
        .says("line 3");
}
