//! No value of the state gets past a `deny` by being missing, or of another type.

use serde_json::{Value, json};
use skillguard_compiler::diff::{Relation, diff, overall};
use skillguard_format::{Evaluator, Policy};

use crate::backends::everywhere;
use crate::enforcement::machine::Machine;
use crate::support::{NOW, compiled, decide, outcome, request, with};

const POLICY: &str = r#"skill "s"
schema state {
  risk: number, mode: "home" | "lockdown", tags: [string], locked_until: timestamp,
  readings: [{ level: number, note: string }], extra?: number,
  alarm?: { armed: bool, zone: string },
}
action "go" {
  effect stdout
  command "door open"
  deny risky: state.risk > 5
  deny locked: state.mode == "lockdown" or state.locked_until in_future
  deny tagged: state.tags includes "7"
  deny high: all reading in state.readings { reading.level > 9 }
  deny extra: state.extra exists and state.extra > 5
  deny armed: state.alarm exists and state.alarm.armed == true
}"#;

fn fitting_state() -> Value {
    // A key that the schema lacks does no harm, and nor does a missing one that no `deny` reads.
    let readings = json!([{"level": 1, "unit": "m"}]);
    json!({"risk": 1, "mode": "home", "tags": [], "locked_until": 0, "readings": readings})
}

#[test]
fn every_back_end_denies_and_names_the_field() {
    let cases = [
        ("risk", Some(json!(1)), "allow"),
        ("risk", Some(json!(9)), "deny risky"),
        ("risk", Some(json!("secret")), "deny state"),
        ("risk", Some(json!(null)), "deny state"),
        ("risk", None, "deny state"),
        ("mode", Some(json!("Lockdown")), "deny state"),
        ("tags", Some(json!("7")), "deny state"),
        ("tags", Some(json!([7])), "deny state"),
        ("locked_until", Some(json!("secret")), "deny state"),
        ("locked_until", Some(json!(NOW + 60)), "deny locked"),
        ("locked_until", Some(json!(NOW * 1000)), "deny state"),
        ("alarm", Some(json!({"armed": false})), "allow"),
        ("alarm", Some(json!({"armed": true})), "deny armed"),
        ("alarm", Some(json!({"zone": "a"})), "deny state"),
        ("alarm", Some(json!("armed")), "deny state"),
        ("readings", Some(json!([{"level": "10"}])), "deny state"),
        ("readings", Some(json!([{}])), "deny state"),
        ("extra", Some(json!(1)), "allow"),
        ("extra", Some(json!("9")), "deny state"),
    ];
    let requests = cases
        .clone()
        .map(|(key, value, _)| request("go", with(fitting_state(), key, value)).to_string());
    let decisions = everywhere(&compiled(POLICY), &requests);
    for ((key, value, expected), decision) in cases.into_iter().zip(decisions) {
        assert_eq!(outcome(&decision), expected, "{key}: {value:?}");
        if expected == "deny state" {
            let reason = decision["failed"][0]["reason"].as_str().unwrap();
            assert!(reason.starts_with(&format!("state.{key} ")), "{reason}");
            assert!(!reason.contains("secret"), "{reason}");
        }
    }
}

#[test]
fn a_time_in_milliseconds_does_not_get_past_a_deny() {
    let policy = compiled(
        r#"skill "s" schema state { until: number }
        action "go" { effect stdout deny locked: state.until in_future }"#,
    );
    let request = request("go", json!({"until": NOW * 1000}));
    let decision = decide(&mut Evaluator::new(&policy), &request);
    assert_eq!(outcome(&decision), "deny locked");
}

#[test]
fn a_lease_that_ends_in_milliseconds_has_ended() {
    let policy = compiled(
        r#"skill "s" action "go" { effect stdout require end: state.lease.expires_at in_future }"#,
    );
    let state = json!({"lease": {"expires_at": 1_700_000_000_000_i64}});
    let decision = decide(&mut Evaluator::new(&policy), &request("go", state));
    assert_eq!(outcome(&decision), "deny end");
    assert!(
        decision
            .to_string()
            .contains("too large for a time in seconds"),
        "{decision}"
    );
}

/// The bundle that format 1 has for [`POLICY`].
fn in_format_1() -> Policy {
    let mut bundle = json!(compiled(POLICY));
    bundle["format"] = json!(1);
    assert!(Policy::from_json(&bundle.to_string()).is_err());
    bundle["actions"][0] = with(bundle["actions"][0].take(), "rule.state", None);
    Policy::from_json(&bundle.to_string()).unwrap()
}

#[test]
fn a_bundle_of_format_1_keeps_its_meaning_and_a_host_checks_its_state() {
    let mistyped = with(fitting_state(), "risk", json!("9"));
    let mut evaluator = Evaluator::new(&in_format_1());
    let decision = decide(&mut evaluator, &request("go", mistyped.clone()));
    assert_eq!(outcome(&decision), "allow");

    let machine = Machine::with("");
    machine
        .folder
        .write("old.json", json!(in_format_1()).to_string());
    machine
        .skillc("enable skill --policy old.json --host claude-code")
        .exits(0);
    machine.configure("[[state]]\nfile = \"state.json\"");
    for (state, expected) in [(mistyped, "deny state.risk"), (fitting_state(), "pass")] {
        machine.folder.write("guard/state.json", state.to_string());
        machine.gets("door open", expected);
    }
}

#[test]
fn diff_knows_what_hosts_and_the_evaluator_each_make_of_format_1() {
    let relation = |old: &Policy, new: &Policy| overall(&diff(old, new));
    let old = in_format_1();
    assert_eq!(relation(&old, &old), Relation::Equivalent);
    assert_eq!(relation(&old, &compiled(POLICY)), Relation::Tighter);
    assert_eq!(relation(&compiled(POLICY), &old), Relation::Looser);
    let mut optional = in_format_1();
    for field in &mut optional.fields {
        field.required = false;
    }
    assert_eq!(relation(&old, &optional), Relation::Looser);
}
