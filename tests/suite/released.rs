//! What format 1 stored must open whole in every later release. Never rewrite these fixtures.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillguard_format::{Evaluator, Policy};
use skillguard_hosts::operator::Home;

use crate::backends::{assert_everywhere, everywhere, policy_at};
use crate::enforcement::machine::Machine;
use crate::support::{Folder, NOW, decide, outcome, repository, request, snapshot, with};

/// A moment after the operator's folder was saved.
const SAVED_AT: f64 = 1_798_205_700.0;

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/fixtures/format-1").join(name)
}

fn read(name: &str) -> String {
    std::fs::read_to_string(fixture(name)).unwrap()
}

#[test]
fn the_bundle_and_its_source_decide_as_they_did() {
    let cases: Vec<Value> = read("conformance.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let requests = Vec::from_iter(cases.iter().map(|case| case["request"].to_string()));
    let decisions = everywhere(&Policy::from_json(&read("policy.json")).unwrap(), &requests);
    let mut from_source = Evaluator::new(&policy_at(&fixture("")));
    assert_eq!(cases.len(), 30);
    for (case, decision) in cases.iter().zip(decisions) {
        let failed = decision["failed"].as_array().unwrap().iter();
        let ids: Value = failed.map(|failed| failed["id"].clone()).collect();
        let found = json!({"verdict": decision["verdict"], "failed": ids});
        assert_eq!(found, case["expect"], "{case}");
        // Format 2 refuses a state that lacks what a `deny` reads, and these states are minimal.
        let mut request = case["request"].clone();
        if request["state"]["mode"].is_null() {
            request = with(request, "state.mode", json!("open"));
        }
        let compiled_again = decide(&mut from_source, &request);
        assert_eq!(outcome(&compiled_again), outcome(&decision), "{case}");
    }
}

#[test]
fn the_memory_keeps_its_phase_and_its_budget() {
    let mut evaluator = Evaluator::new(&Policy::from_json(&read("policy.json")).unwrap());
    let lease = json!({
        "issuer": "operator",
        "grantee": "agent",
        "scope": ["send"],
        "issued_at": NOW,
        "expires_at": NOW + 1,
    });
    let state =
        json!({"lease": lease, "seen_at": NOW, "mode": "open", "payees": ["acme"], "balance": 900});
    let asked = with(request("send", state), "holes.purpose", json!("invoice"));
    let asked = with(
        asked,
        "memory",
        serde_json::from_str::<Value>(&read("memory.json")).unwrap(),
    );
    for (amount, expected) in [(19.5, "allow"), (19.51, "deny budget")] {
        let asked = with(
            asked.clone(),
            "envelope.payload.args",
            json!({"to": "acme", "amount": amount}),
        );
        assert_eq!(outcome(&decide(&mut evaluator, &asked)), expected);
    }
}

#[test]
fn the_operators_folder_opens_whole() {
    let folder = Folder::new(&[
        ("skill/policy.skillguard", &read("policy.skillguard")),
        ("skill/scripts/file.sh", &read("scripts/file.sh")),
    ]);
    let machine = Machine { folder };
    let home = format!(
        "{}/",
        machine.folder.path("").canonicalize().unwrap().display()
    );
    for (name, content) in snapshot(&fixture("home")) {
        let moved = String::from_utf8(content.clone())
            .map_or(content, |text| text.replace("/HOME/", &home).into());
        machine
            .folder
            .write(&name.replace("claude-settings", ".claude/settings"), moved);
    }
    let store = Home::locate(Some(&machine.folder.path("guard")))
        .unwrap()
        .store()
        .unwrap();
    assert_eq!(store.leases(SAVED_AT).unwrap()[0].action, "send");
    assert_eq!(store.approvals(SAVED_AT).unwrap()[0].id, "fb5574cec687");
    assert_eq!(
        Vec::from_iter(machine.log().iter().map(|entry| entry["action"].clone())),
        ["quote", "wipe", "quote"]
    );
    machine
        .skillc("status")
        .says("cap = 300")
        .says("the phase is `quoted`");
    assert!(
        store
            .memory("everything")
            .unwrap()
            .unwrap()
            .contains(r#"[1798205695.952,"1"]"#)
    );
    machine.gets("wallet quote", "pass");
    machine.gets("skill/scripts/file.sh /etc/passwd", "deny inside");
    machine.skillc("disable everything").exits(0);
    assert!(!machine.folder.path(".claude/settings.json").exists());
}

#[test]
fn the_bundle_and_the_memory_of_format_2_decide_as_they_did() {
    let read = |name: &str| read(&format!("../format-2/{name}"));
    let policy = Policy::from_json(&read("policy.json")).unwrap();
    let memory: Value = serde_json::from_str(&read("memory.json")).unwrap();
    let ask = |action: &str, args: Value| {
        let asked = with(
            request(action, json!({"mode": "shut"})),
            "envelope.payload.args",
            args,
        );
        with(asked, "memory", memory.clone()).to_string()
    };
    let result = json!({"id": "r", "type": "result", "sender_id": "builder", "recipient_id": "agent", "task_id": "t1", "task_state": "completed", "payload": {}});
    let result = json!({"envelope": result, "state": {}, "now": NOW, "memory": memory});
    assert_everywhere(
        &policy,
        &[
            (ask("stage", json!({"commit": "cc"})), "deny shut"),
            (ask("release", json!({"commit": "aa"})), "allow"),
            (ask("release", json!({"commit": "bb"})), "confirm phase"),
            (result.to_string(), "allow"),
            (
                ask("mail", json!({"to": ["a@acme.example"], "topic": "news"})),
                "deny each",
            ),
            (
                ask("mail", json!({"to": ["a@other.example"], "topic": "jobs"})),
                "deny inside",
            ),
        ],
    );

    let machine = Machine::with("");
    machine.folder.write("bundle.json", read("policy.json"));
    machine.skillc("enable skill --policy bundle.json --host claude-code --set HUB_URL=https://hub.example").exits(0);
    machine.each_gets(&[
        ("cloud disks list; git push -fn", "pass"),
        ("git push --force-with-lease", "deny branches are shared"),
        ("curl https://hub.example/admin/users", "ask"),
        (
            "post send --to a@acme.example --to b@other.example --topic x",
            "deny inside",
        ),
    ]);
    machine.tool_gets("mcp__tracker__delete_issue", json!({}), "deny replan");
}
