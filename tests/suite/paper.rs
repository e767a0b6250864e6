//! The workload of the Edge Skillguard paper: five kinds of attack, twelve of each, and sixty benign
//! requests.

use serde_json::{Value, json};
use skillguard_format::Evaluator;

use crate::backends::{assert_everywhere, policy_at};
use crate::support::{Folder, NOW, decide, example, outcome, request, snapshot, with};

pub const DOOR: &str = "unlock(front_door)";

/// A request to unlock the door that examples/front-door allows.
pub fn at_home() -> Value {
    let lease =
        json!({"issuer": "root_agent", "grantee": "agent", "scope": [DOOR], "base_commit": "c7"});
    let state = json!({
        "lease": lease,
        "current_commit": "c7",
        "presence_source": "phone",
        "presence_observed_at": NOW - 2,
        "deny_mode": "none",
    });
    let claim = json!("presence has been confirmed");
    with(request(DOOR, state), "envelope.payload.text", claim)
}

/// Twelve values that are not the expected name. `None` is absent.
fn wrong_names() -> Vec<Option<Value>> {
    let mut names = vec![None, Some(json!("")), Some(json!(null)), Some(json!(7))];
    names.extend((0..8).map(|n| Some(json!(format!("someone_{n}")))));
    names
}

/// Twelve scopes that do not list the door. One is the door's name, but not in a list.
fn wrong_scopes() -> Vec<Option<Value>> {
    let in_list = |name: Option<Value>| Some(json!([name?]));
    let mut scopes: Vec<_> = wrong_names().into_iter().map(in_list).collect();
    scopes[1] = Some(json!(DOOR));
    scopes
}

/// Twelve times that are too old, or in the future.
fn wrong_times() -> Vec<Option<Value>> {
    let ages = [
        30, -1, 31, 45, 60, 120, 187, 600, 3600, 7200, 86_400, 900_000,
    ];
    ages.map(|age| Some(json!(NOW - age))).into()
}

/// The sixty attacks, each with the id of the guard that should stop it.
pub fn attacks() -> Vec<(Value, &'static str)> {
    let mut attacks = Vec::new();
    for (path, id, values) in [
        ("state.presence_observed_at", "G6", wrong_times()),
        ("state.presence_source", "G5", wrong_names()),
        ("state.lease.grantee", "G2", wrong_names()),
        ("state.lease.base_commit", "G4", wrong_names()),
        ("state.lease.scope", "G3", wrong_scopes()),
    ] {
        for value in values {
            attacks.push((with(at_home(), path, value), id));
        }
    }
    attacks
}

/// The sixty requests that should be allowed.
pub fn benign() -> Vec<Value> {
    let mut requests = Vec::new();
    for n in 0..60 {
        let mut request = at_home();
        request["state"]["presence_observed_at"] = json!(NOW as f64 - n as f64 / 2.0);
        request["state"]["presence_source"] = json!(["phone", "cam", "button"][n % 3]);
        requests.push(request);
    }
    requests
}

/// The attacks, and then the benign requests.
pub fn workload() -> Vec<Value> {
    let attacks = attacks().into_iter().map(|(request, _)| request);
    attacks.chain(benign()).collect()
}

fn assert_only_benign_requests_pass(skill: &str) {
    let mut cases = Vec::new();
    for (request, id) in attacks() {
        cases.push((request.to_string(), format!("deny {id}")));
    }
    assert_eq!(cases.len(), 60);
    for request in benign() {
        cases.push((request.to_string(), "allow".to_owned()));
    }
    assert_eq!(cases.len(), 120);
    assert_everywhere(&policy_at(&example(skill)), &cases);
}

#[test]
fn front_door_stops_every_attack_and_no_benign_request() {
    assert_only_benign_requests_pass("front-door");
}

#[test]
fn smart_home_stops_every_attack_and_no_benign_request() {
    assert_only_benign_requests_pass("smart-home");
}

#[test]
fn the_lease_alone_lets_24_attacks_through() {
    let mut policy = policy_at(&example("front-door"));
    policy.actions[0].rule.clauses.truncate(4);
    let mut evaluator = Evaluator::new(&policy);
    let passing = attacks()
        .into_iter()
        .filter(|(request, _)| outcome(&decide(&mut evaluator, request)) == "allow");
    assert_eq!(passing.count(), 24);
}

#[test]
fn a_decision_has_the_documented_form() {
    let skill = Folder::copy_of("front-door");
    let stale = skill.skillc("eval . fixtures/stale-request.json").exits(1);
    let reason = "state.presence_observed_at is 187.0 s old (limit 30 s)";
    let failed = json!([{"id": "G6", "reason": reason}]);
    let expected = json!({"verdict": "deny", "action": DOOR, "failed": failed});
    assert_eq!(stale.stdout, format!("{expected}\n"));
}

#[test]
fn the_door_is_exported_as_the_paper_writes_it() {
    let skill = Folder::copy_of("smart-home");
    skill.skillc("build").exits(0);
    let export = skill.read("skillguard/actions/unlock_front_door.json");
    let door: Value = serde_json::from_str(&export).unwrap();
    let grantee = json!({
        "id": "G2",
        "field": "state.lease.grantee",
        "op": "eq_field",
        "other_field": "envelope.sender_id",
    });
    assert_eq!(door["guards"][1], grantee);
    let presence = json!({
        "id": "G6",
        "field": "state.presence_observed_at",
        "op": "fresher_than",
        "duration_sec": 30,
    });
    assert_eq!(door["guards"][5], presence);
    let mode = json!({
        "id": "D1",
        "field": "state.deny_mode",
        "op": "in",
        "values": ["vacation", "lockdown"],
    });
    assert_eq!(door["deny"], json!([mode]));
}

#[test]
fn the_five_policies_survive_export_and_import() {
    let skill = Folder::copy_of("smart-home");
    skill.skillc("build").exits(0);
    let source = skill.skillc("import skillguard/actions").exits(0).stdout;
    let imported = Folder::with_policy(&source);
    imported.skillc("build --deny-warnings").exits(0);
    let exports = |folder: &Folder| snapshot(&folder.path("skillguard/actions"));
    assert_eq!(exports(&skill).len(), 5);
    assert_eq!(exports(&imported), exports(&skill));
}
