//! Old state is not believed, and no sender, recipient or broker can hold the gate up for good.

use std::time::Duration;

use async_nats::Client;
use futures_util::future::join_all;
use serde_json::{Value, json};
use skillguard_hosts::now;
use tokio::time::sleep;

use super::Machine;
use super::gate::{POLICY, first_refusal, open, send, with_clause};
use super::gate_faults::keep_sending;
use super::nats::{Site, command, drain, next, try_send};
use crate::support::outcome;

fn state(locked: bool, padding: usize) -> String {
    json!({"seen_at": now(), "locked": locked, "padding": "x".repeat(padding)}).to_string()
}

async fn send_padded(client: &Client, sender: &str, id: &str, n: i64, pad: &str) -> Value {
    let body = command(sender, id, json!({"n": n, "pad": pad})).to_string();
    try_send(client, sender, body).await.unwrap()
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_state_that_is_too_large_takes_the_old_one_away() {
    let machine = Machine::with(POLICY);
    machine.folder.write("guard/a.json", state(false, 0));
    machine.folder.write(
        "guard/b.json",
        json!({"more": "x".repeat(600_000)}).to_string(),
    );
    let settings = "state_ms = 600000\n[[state]]\nfile = 'a.json'\n[[state]]\nfile = 'b.json'";
    let site = Site::new(machine, settings);
    let (gate, _) = site.gate();
    let alice = site.connect("alice").await;
    assert_eq!(outcome(&send(&alice, "before", 1).await), "allow");
    site.machine
        .folder
        .write("guard/new.json", state(false, 600_000));
    let path = |name| site.machine.folder.path(name);
    std::fs::rename(path("guard/new.json"), path("guard/a.json")).unwrap();
    assert_eq!(first_refusal(&alice).await, "deny state");
    assert!(
        gate.logged("source_failed")
            .to_string()
            .contains("max_payload")
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_gate_that_was_suspended_does_not_believe_the_state_from_before() {
    let machine = Machine::with(POLICY);
    machine.folder.write("guard/a.json", state(false, 0));
    let site = Site::new(
        machine,
        "[[state]]\ncommand = ['sh', '-c', 'cat a.json; sleep 0.2']",
    );
    let (gate, _) = site.gate();
    let alice = site.connect("alice").await;
    assert_eq!(outcome(&keep_sending(&alice, "before", 1).await), "allow");
    gate.signal("STOP");
    site.machine.folder.write("guard/a.json", state(true, 0));
    sleep(Duration::from_secs(7)).await;
    let resume = async {
        sleep(Duration::from_millis(200)).await;
        gate.signal("CONT");
    };
    let (reply, ()) = tokio::join!(keep_sending(&alice, "after", 1), resume);
    assert_eq!(outcome(&reply), "deny state.locked");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_state_that_others_write_ages_if_the_operator_says_so() {
    let (site, _gate, alice) = open(POLICY, "state_ms = 2000").await;
    assert_eq!(first_refusal(&alice).await, "deny state");
    assert!(
        send(&alice, "late", 1)
            .await
            .to_string()
            .contains("too old")
    );
    site.set_state(state(false, 0)).await;
    assert_eq!(outcome(&send(&alice, "late", 1).await), "allow");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn one_sender_fills_only_its_own_room_for_approvals() {
    let (site, _gate, alice) = open(POLICY, "").await;
    let mallory = site.connect("mallory").await;
    let ids = Vec::from_iter((0..110).map(|number| number.to_string()));
    let replies = join_all(
        ids.iter()
            .map(|id| send_padded(&mallory, "mallory", id, 60, "")),
    )
    .await;
    let (waiting, refused): (Vec<_>, Vec<_>) = replies
        .iter()
        .partition(|reply| reply["verdict"] == "confirm");
    assert_eq!(waiting.len(), 100);
    assert!(
        refused
            .iter()
            .all(|reply| outcome(reply) == "deny approval")
    );
    assert_eq!(outcome(&send(&alice, "a", 60).await), "confirm small");

    let id = waiting[0]["approval"].as_str().unwrap();
    site.machine
        .skillc(&format!("approve {id} --deny"))
        .exits(0);
    assert_eq!(
        outcome(&send_padded(&mallory, "mallory", "next", 60, "").await),
        "confirm small"
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_expired_approval_frees_its_room() {
    let (site, _gate, alice) = open(POLICY, "approval_ms = 500").await;
    let pad = "x".repeat(900_000);
    for round in 0..2 {
        for number in 0..9 {
            let reply = send_padded(&alice, "alice", &format!("{round}-{number}"), 60, &pad).await;
            assert_eq!(outcome(&reply), "confirm small");
        }
        sleep(Duration::from_millis(600)).await;
    }
    let jetstream = site.jetstream().await;
    let mut approvals = jetstream
        .get_stream("KV_SKILLGUARD_APPROVALS")
        .await
        .unwrap();
    for _ in 0..100 {
        if approvals.info().await.unwrap().state.bytes == 0 {
            return;
        }
        sleep(Duration::from_millis(200)).await;
    }
    panic!("the broker keeps what has expired");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn what_can_never_be_stored_is_denied_for_good_and_is_not_charged() {
    let policy = with_clause("limit few: 1 per 1h");
    let (_site, _gate, alice) = open(&policy, "").await;
    let doubles_when_stored = "\"".repeat(400_000);
    let reply = send_padded(&alice, "alice", "a", 60, &doubles_when_stored).await;
    assert_eq!(
        (outcome(&reply), &reply["retry"]),
        ("deny approval".to_owned(), &Value::Null)
    );
    assert_eq!(outcome(&send(&alice, "b", 1).await), "allow");

    for (settings, too_much) in [("", (1 << 20) - 230), ("inbox_bytes = 4000", 4000)] {
        let (_site, _gate, alice) = open(&policy, settings).await;
        let reply = send_padded(&alice, "alice", "a", 1, &"x".repeat(too_much)).await;
        assert_eq!(
            (outcome(&reply), &reply["retry"]),
            ("deny request".to_owned(), &Value::Null)
        );
        let reason = reply["failed"][0]["reason"].as_str().unwrap();
        let sizes = Vec::from_iter(
            reason
                .split(' ')
                .filter_map(|word| word.parse::<usize>().ok()),
        );
        let just_fits = "x".repeat(too_much - (sizes[0] - sizes[1]));
        assert_eq!(
            outcome(&send_padded(&alice, "alice", "a", 1, &just_fits).await),
            "allow"
        );
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_broker_that_comes_back_empty_is_set_up_again() {
    let (mut site, gate, _) = open(POLICY, "").await;
    site.stop_broker();
    std::fs::remove_dir_all(site.machine.folder.path("node0")).unwrap();
    site.restart_broker();
    assert!(
        gate.logged("streams_lost")
            .to_string()
            .contains("KV_SKILLGUARD")
    );
    gate.logged("streams_set_up");
    site.set_state(state(false, 0)).await;
    let alice = site.connect("alice").await;
    assert_eq!(outcome(&keep_sending(&alice, "a", 1).await), "allow");
    assert_eq!(drain(&site.inbox().await).await, ["a"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_message_that_is_never_acknowledged_holds_up_no_other() {
    // The first release made each inbox so.
    let (site, gate, alice) = open(POLICY, "unacknowledged = 1").await;
    for id in ["held", "behind"] {
        assert_eq!(outcome(&send(&alice, id, 1).await), "allow");
    }
    let inbox = site.inbox().await;
    assert!(next(&inbox).await.is_some());
    assert!(next(&inbox).await.is_none());
    drop(gate);
    site.machine
        .edit("guard/config.toml", "unacknowledged = 1", "");
    let _gate = site.gate();
    assert_eq!(drain(&inbox).await, ["behind"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn messages_of_one_batch_are_not_charged_for_a_lease_that_has_run_out() {
    let policy = with_clause("use operator_lease(30m) limit few: 4 per 1h");
    let (site, _gate, alice) = open(&policy, "").await;
    for (round, expected) in [(0, 3), (1, 1)] {
        site.machine
            .skillc("lease grant go --for 1m --to alice --uses 3")
            .exits(0);
        let ids = Vec::from_iter((0..20).map(|number| format!("{round}-{number}")));
        let replies = join_all(ids.iter().map(|id| send(&alice, id, 1))).await;
        let allowed = replies.iter().filter(|reply| reply["verdict"] == "allow");
        assert_eq!(allowed.count(), expected);
    }
}
