//! Requests that never reach a clause, and requests that are built to be slow.

use serde_json::{Value, json};
use skillguard_format::{Evaluator, Policy};

use crate::backends::{Wasm, assert_everywhere, policy_at};
use crate::paper::{DOOR, at_home};
use crate::support::{Folder, compiled, decide, example, outcome, request, with};

const MIB: usize = 1 << 20;

fn front_door() -> Policy {
    policy_at(&example("front-door"))
}

/// The allowed request, with `value` at a dotted path.
fn changed(path: &str, value: Value) -> String {
    with(at_home(), path, value).to_string()
}

/// The allowed request, without what is at a dotted path.
fn without(path: &str) -> String {
    with(at_home(), path, None).to_string()
}

/// The allowed request, with a piece of its text replaced.
fn respelled(from: &str, to: &str) -> String {
    at_home().to_string().replace(from, to)
}

/// The allowed request, made exactly this long.
fn padded_to(length: usize) -> String {
    let claim = "presence has been";
    let padding = length - at_home().to_string().len() + claim.len();
    respelled(claim, &"x".repeat(padding))
}

/// The allowed request, with lists nested this deep in its state.
fn nested(depth: usize) -> String {
    let lists = "[".repeat(depth) + &"]".repeat(depth);
    changed("state.x", json!("N")).replace("\"N\"", &lists)
}

#[test]
fn a_request_that_cannot_be_read_is_denied() {
    let good = at_home().to_string();
    let unreadable = [
        good[..good.len() - 5].to_owned(),
        String::new(),
        "[]".to_owned(),
        format!("{good} {{}}"),
        without("now"),
        changed("now", json!("1800000000")),
        changed("now", json!(1_800_000_000_000_u64)),
        respelled(
            r#""deny_mode""#,
            r#""deny_mode":"lockdown","deny\u005fmode""#,
        ),
        respelled(r#""lease""#, r#""lease":{},"lease""#),
        respelled(r#""action""#, r#""action":"x","action""#),
        respelled("presence has", "\\ud800"),
        nested(63),
        nested(100_000),
        padded_to(MIB + 1),
    ];
    let readable = [
        respelled(r#""text""#, r#""text":1,"text""#),
        respelled(r#""action":"unlock("#, r#""action":"unlock\u0028"#),
        nested(62),
        padded_to(MIB),
        format!("\u{feff}{:#}\r\n", at_home()),
    ];
    let spoil = |byte| if byte == b'm' { 0xff } else { byte };
    let not_utf8: Vec<u8> = good.bytes().map(spoil).collect();

    let mut cases = vec![(not_utf8, "deny request")];
    cases.extend(unreadable.map(|request| (request.into_bytes(), "deny request")));
    cases.extend(readable.map(|request| (request.into_bytes(), "allow")));
    assert_everywhere(&front_door(), &cases);
}

#[test]
fn a_message_that_no_rule_can_take_is_denied_under_a_reserved_id() {
    let bad_envelopes = [
        without("envelope"),
        changed("envelope.type", json!("order")),
        changed("envelope.sender_id", json!(7)),
        changed("envelope.payload", json!("x")),
        without("envelope.task_id"),
        changed("envelope.agent_state", json!("busy")),
        changed("envelope.task_state", json!("asleep")),
        changed("envelope.hop_count", json!(-1)),
        changed("envelope.type", json!("delegation")),
        changed("envelope.correlation_id", json!("c")),
    ];
    let without_a_rule = [
        changed("envelope.type", json!("cancel")),
        changed("envelope.payload.action", json!("unlock(back_door)")),
        changed("envelope.payload.action", json!([DOOR])),
        without("envelope.payload.action"),
    ];
    let mut cases = Vec::from(bad_envelopes.map(|request| (request, "deny envelope")));
    cases.extend(without_a_rule.map(|request| (request, "deny policy")));
    // A missing state is no such case: the clauses are reached, and each `require` fails.
    cases.push((without("state"), "deny state"));
    assert_everywhere(&front_door(), &cases);
}

#[test]
fn the_reason_for_a_legacy_key_names_its_successor() {
    let legacy = with(at_home(), "envelope.correlation_id", json!("c"));
    let decision = decide(&mut Evaluator::new(&front_door()), &legacy);
    let reason = decision["failed"][0]["reason"].as_str().unwrap();
    let advice = r#""correlation_id" (a legacy key; use task_id)"#;
    assert!(reason.ends_with(advice), "{reason}");
}

#[test]
fn a_custom_envelope_adds_keys_and_narrows_the_payload() {
    let schema = r#"{
        "required": ["tenant"],
        "properties": {
            "tenant": {"enum": ["a", "b"]},
            "payload": {"required": ["urgent"], "properties": {"urgent": {"type": "boolean"}}}
        }
    }"#;
    let source = r#"skill "s" schema envelope "e.json"
        action "go" {
          effect stdout
          require envelope.tenant == "a"
          deny envelope.payload.urgent == true
        }"#;
    let skill = Folder::new(&[("policy.skillguard", source), ("e.json", schema)]);
    let mut good = request("go", json!({}));
    good["envelope"]["tenant"] = json!("a");
    good["envelope"]["payload"]["urgent"] = json!(false);
    let cases = [
        ("v", Some(json!(1)), "allow"),
        ("tenant", Some(json!("b")), "deny envelope.tenant"),
        ("tenant", None, "deny envelope"),
        ("payload.urgent", Some(json!("true")), "deny envelope"),
        ("other", Some(json!(1)), "deny envelope"),
    ];
    let cases = cases.map(|(path, value, expected)| {
        let request = with(good.clone(), &format!("envelope.{path}"), value);
        (request.to_string(), expected)
    });
    assert_everywhere(&policy_at(&skill.path("")), &cases);
}

/// The outcome of `require c: CONDITION` when `state.a` is the numbers below 50,000, and `state.b` is
/// those below `end_of_b`, backwards.
fn on_long_lists(condition: &str, end_of_b: i32) -> String {
    let policy = compiled(&format!(
        r#"skill "s" schema state {{ a: [any], b: any }}
        action "go" {{ effect stdout require c: {condition} }}"#
    ));
    let forward = Vec::from_iter(0..50_000);
    let backward = Vec::from_iter((0..end_of_b).rev());
    let request = request("go", json!({"a": forward, "b": backward}));
    outcome(&decide(&mut Evaluator::new(&policy), &request))
}

#[test]
fn two_long_lists_are_compared() {
    let condition = "all x in state.a { x in state.b }";
    assert_eq!(on_long_lists(condition, 50_000), "allow");
    assert_eq!(on_long_lists(condition, 49_999), "deny c");
}

#[test]
fn a_costly_loop_is_refused() {
    let condition = "all x in state.a { len(state.b) > 0 }";
    assert_eq!(on_long_lists(condition, 50_000), "deny request");
}

#[test]
fn a_module_stops_growing_once_it_is_warm() {
    let mut wasm = Wasm::of(&compiled(
        r#"skill "s" schema state { a: any, b: any }
        action "go" { effect stdout require state.a == state.b limit 9 per 1h }"#,
    ));
    let states = [
        json!({"a": [1, {"k": 2}], "b": [1, {"k": 2}]}),
        json!({"a": "x".repeat(5000)}),
        json!(7),
    ];
    let requests = states.map(|state| request("go", state).to_string());
    let mut size_after = |rounds: usize| {
        for _ in 0..rounds {
            for request in &requests {
                wasm.decide(request.as_bytes());
            }
        }
        wasm.memory_size()
    };
    assert_eq!(size_after(2), size_after(500));
}

#[test]
fn a_module_makes_no_room_for_an_oversized_request() {
    let mut wasm = Wasm::of(&front_door());
    assert_eq!(wasm.call("skillguard_input", MIB + 1), 0);
}

#[test]
fn a_flaw_in_a_request_of_many_lines_is_placed() {
    let skill = Folder::copy_of("front-door");
    skill.write("request.json", "{\n  \"now\": 1,\n}\n");
    skill
        .skillc("eval . request.json")
        .exits(1)
        .says("`request.json` is not one JSON value")
        .says("line 3");
}
