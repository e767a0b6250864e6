//! The workload of the Edge Skillguard paper: five kinds of attack, twelve of each, and sixty benign requests.

use serde_json::{Value, json};
use skillguard_format::Evaluator;

use crate::backends::{everywhere, policy_at};
use crate::support::{Folder, NOW, decide, example, outcome, request, with};

pub const DOOR: &str = "unlock(front_door)";

pub fn at_home() -> Value {
    let lease =
        json!({"issuer": "root_agent", "grantee": "agent", "scope": [DOOR], "base_commit": "c7"});
    let state = json!({"lease": lease, "current_commit": "c7", "presence_source": "phone", "presence_observed_at": NOW - 2, "deny_mode": "none"});
    with(
        request(DOOR, state),
        "envelope.payload.text",
        json!("presence has been confirmed"),
    )
}

/// Each with the guard that should stop it.
pub fn attacks() -> Vec<(Value, &'static str)> {
    let strangers = || {
        [None, Some(json!("")), Some(json!(null)), Some(json!(7))]
            .into_iter()
            .chain((0..8).map(|n| Some(json!(format!("someone_{n}")))))
    };
    let ages = [
        30, -1, 31, 45, 60, 120, 187, 600, 3600, 7200, 86_400, 900_000,
    ]
    .map(|age| Some(json!(NOW - age)));
    let scopes = strangers().enumerate().map(|(n, name)| {
        if n == 1 {
            Some(json!(DOOR))
        } else {
            name.map(|name| json!([name]))
        }
    });
    let kinds: [(&str, &str, Vec<Option<Value>>); 5] = [
        ("state.presence_observed_at", "G6", ages.into()),
        ("state.presence_source", "G5", strangers().collect()),
        ("state.lease.grantee", "G2", strangers().collect()),
        ("state.lease.base_commit", "G4", strangers().collect()),
        ("state.lease.scope", "G3", scopes.collect()),
    ];
    kinds
        .into_iter()
        .flat_map(|(path, id, values)| {
            values
                .into_iter()
                .map(move |value| (with(at_home(), path, value), id))
        })
        .collect()
}

pub fn benign() -> Vec<Value> {
    let seen = |n: usize| {
        with(
            at_home(),
            "state.presence_observed_at",
            json!(NOW as f64 - n as f64 / 2.0),
        )
    };
    (0..60)
        .map(|n| {
            with(
                seen(n),
                "state.presence_source",
                json!(["phone", "cam", "button"][n % 3]),
            )
        })
        .collect()
}

#[test]
fn no_attack_passes_and_every_benign_request_does() {
    let (attacks, benign) = (attacks(), benign());
    assert_eq!((attacks.len(), benign.len()), (60, 60));
    let requests: Vec<_> = attacks
        .iter()
        .map(|(request, _)| request)
        .chain(&benign)
        .map(Value::to_string)
        .collect();
    let expected: Vec<_> = attacks
        .iter()
        .map(|(_, id)| format!("deny {id}"))
        .chain(benign.iter().map(|_| "allow".to_owned()))
        .collect();
    for skill in ["front-door", "smart-home"] {
        assert_eq!(
            everywhere(&policy_at(&example(skill)), &requests)
                .iter()
                .map(outcome)
                .collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn the_lease_alone_lets_24_attacks_through() {
    let mut policy = policy_at(&example("front-door"));
    policy.actions[0].rule.clauses.truncate(4);
    let mut evaluator = Evaluator::new(&policy);
    assert_eq!(
        attacks()
            .iter()
            .filter(|(request, _)| outcome(&decide(&mut evaluator, request)) == "allow")
            .count(),
        24
    );
}

#[test]
fn a_decision_has_the_documented_form() {
    let stale = Folder::copy_of("front-door")
        .skillc("eval . fixtures/stale-request.json")
        .exits(1);
    let failed =
        json!([{"id": "G6", "reason": "state.presence_observed_at is 187.0 s old (limit 30 s)"}]);
    assert_eq!(
        stale.stdout,
        format!(
            "{}\n",
            json!({"verdict": "deny", "action": DOOR, "failed": failed})
        )
    );
}

#[test]
fn the_five_policies_survive_export_and_import() {
    let skill = Folder::copy_of("smart-home");
    skill.skillc("build").exits(0);
    let door: Value =
        serde_json::from_str(&skill.read("skillguard/actions/unlock_front_door.json")).unwrap();
    assert_eq!(
        door["guards"][1],
        json!({"id": "G2", "field": "state.lease.grantee", "op": "eq_field", "other_field": "envelope.sender_id"})
    );
    assert_eq!(
        door["guards"][5],
        json!({"id": "G6", "field": "state.presence_observed_at", "op": "fresher_than", "duration_sec": 30})
    );
    assert_eq!(
        door["deny"],
        json!([{"id": "D1", "field": "state.deny_mode", "op": "in", "values": ["vacation", "lockdown"]}])
    );

    let imported = Folder::with_policy(&skill.skillc("import skillguard/actions").exits(0).stdout);
    imported.skillc("build --deny-warnings").exits(0);
    let exports = |folder: &Folder| crate::support::snapshot(&folder.path("skillguard/actions"));
    assert_eq!(exports(&skill).len(), 5);
    assert_eq!(exports(&imported), exports(&skill));
}
