//! Sessions, results, narrow leases, lasting answers and sources that depend on a message, at the gate.

use futures_util::future::join_all;
use serde_json::json;
use skillguard_hosts::now;

use super::gate::{POLICY, open, send, with_clause};
use super::machine::Machine;
use super::nats::{Site, command, try_send};
use crate::support::outcome;

#[tokio::test]
#[ignore = "needs nats-server"]
async fn the_session_is_the_sender() {
    let (site, _gate, alice) = open(&with_clause("limit own: 1 per 1h by session"), "").await;
    assert_eq!(outcome(&send(&alice, "a", 1).await), "allow");
    assert_eq!(outcome(&send(&alice, "b", 1).await), "deny own");
    let message = command("mallory", "c", json!({"n": 1})).to_string();
    let reply = try_send(&site.connect("mallory").await, "mallory", message).await;
    assert_eq!(outcome(&reply.unwrap()), "allow");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn only_the_recipients_result_makes_the_move() {
    let policy = with_clause("from new -> done on success") + " phases new, done";
    let (site, _gate, alice) = open(&policy, "").await;
    assert_eq!(outcome(&send(&alice, "first", 1).await), "allow");
    for (sender, recipient, expected) in [
        ("mallory", "home", "allow"),
        ("home", "alice", "deny phase"),
    ] {
        let result = json!({
            "id": "r", "type": "result", "sender_id": sender, "recipient_id": recipient,
            "task_id": "t", "task_state": "completed", "payload": {},
        });
        try_send(&site.connect(sender).await, sender, result.to_string())
            .await
            .unwrap();
        assert_eq!(outcome(&send(&alice, sender, 1).await), expected);
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_lease_serves_its_uses_and_its_arguments_and_one_of_the_first_release_serves_all() {
    let (site, _gate, alice) = open(&with_clause("use operator_lease(5m)"), "").await;
    let is_allowed = async |id: String, n| outcome(&send(&alice, &id, n).await) == "allow";
    site.machine
        .skillc("lease grant trial/go --to alice --for 5m --uses 2 --where n=1")
        .exits(0);
    site.machine
        .skillc("lease grant go --to alice --for 5m --where n=2")
        .exits(0);
    assert!(!is_allowed("other".to_owned(), 3).await);
    let at_once = join_all((0..8).map(|number| is_allowed(format!("m{number}"), 1))).await;
    assert_eq!(at_once.into_iter().filter(|allowed| *allowed).count(), 2);
    assert!(is_allowed("second lease".to_owned(), 2).await);
    site.machine.skillc("lease revoke --all").exits(0);
    assert!(!is_allowed("revoked".to_owned(), 2).await);

    let stored =
        json!({"grantee": "alice", "action": "go", "issued_at": now(), "expires_at": now() + 60.0});
    site.put("lease.alice.go", stored).await;
    assert!(is_allowed("old".to_owned(), 3).await);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_yes_for_a_time_serves_the_same_request_within_its_limits() {
    let (site, _gate, alice) = open(&with_clause("limit hourly: 2 per 1h"), "").await;
    let asked = send(&alice, "first", 60).await;
    let id = asked["approval"].as_str().unwrap();
    site.machine
        .skillc(&format!("approve {id} --for 10m"))
        .exits(0);
    assert_eq!(outcome(&send(&alice, "same", 60).await), "allow");
    assert_eq!(
        outcome(&send(&alice, "too often", 60).await),
        "deny hourly small"
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_source_that_names_an_argument_is_run_for_each_message() {
    let source = r#"
        [[state]]
        command = ["sh", "-c", "test $0 = 7 && echo true || echo false", "{args.n}"]
        at = "locked""#;
    let site = Site::new(Machine::with(POLICY), source);
    let (_gate, _) = site.gate();
    site.set_state(json!({"seen_at": now()})).await;
    let alice = site.connect("alice").await;
    for (n, expected) in [(1, "allow"), (7, "deny state.locked"), (-1, "deny state")] {
        assert_eq!(outcome(&send(&alice, &format!("m{n}"), n).await), expected);
    }
}
