//! `skillc gate` among retries, crashes and restarts.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_nats::Client;
use futures_util::StreamExt;
use serde_json::{Value, json};
use skillguard_hosts::now;

use super::Machine;
use super::gate::{POLICY, open, pause, send, with_clause};
use super::nats::{Site, command, drain, try_send};
use crate::support::{outcome, with};

/// Does as a sender should: sends the same bytes again, until the reply is about the policy.
pub async fn keep_sending(alice: &Client, id: &str, n: i64) -> Value {
    let body = command("alice", id, json!({"n": n})).to_string();
    let mut last = None;
    for _ in 0..1000 {
        match try_send(alice, "alice", body.clone()).await {
            Some(reply) if reply["retry"].is_null() => return reply,
            other => last = other,
        }
        pause().await;
    }
    panic!("{id} was never answered: {last:?}")
}

/// Sends a large message once. Two of them do not fit in 4,000 bytes.
async fn send_large(alice: &Client, id: &str) -> Value {
    let body = command("alice", id, json!({"n": 1, "pad": "x".repeat(2500)})).to_string();
    try_send(alice, "alice", body).await.unwrap()
}

/// Waits for `count` receipts and drops them, as if the broker had stopped before writing them.
async fn lose_receipts(site: &Site, count: u64) {
    let jetstream = site.jetstream().await;
    let mut receipts = jetstream
        .get_stream("KV_SKILLGUARD_RECEIPTS")
        .await
        .unwrap();
    while receipts.info().await.unwrap().state.messages < count {
        pause().await;
    }
    receipts.purge().await.unwrap();
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_retry_is_neither_charged_nor_delivered_twice_and_a_full_inbox_is_reported() {
    let (mut site, gate, alice) =
        open(&with_clause("limit few: 3 per 1h"), "inbox_bytes = 4000").await;
    assert_eq!(outcome(&send_large(&alice, "first").await), "allow");
    assert_eq!(send_large(&alice, "first").await["duplicate"], true);
    assert_eq!(outcome(&send(&alice, "first", 2).await), "deny request");
    let full = send_large(&alice, "second").await;
    assert!(
        full["retry"] == true && full.to_string().contains("is full"),
        "{full}"
    );

    // The second has been charged and not published, as after a crash between the two.
    drop(gate);
    assert_eq!(drain(&site.inbox().await).await, ["first"]);
    site.restart_broker();
    let _gate = site.gate();
    let alice = site.connect("alice").await;
    assert_eq!(send_large(&alice, "first").await["duplicate"], true);
    assert_eq!(outcome(&send_large(&alice, "second").await), "allow");
    assert_eq!(outcome(&send(&alice, "third", 1).await), "allow");
    assert_eq!(outcome(&send(&alice, "fourth", 1).await), "deny few");
    assert_eq!(drain(&site.inbox().await).await, ["second", "third"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_command_that_met_a_full_inbox_is_delivered_when_it_is_sent_again() {
    let (site, _gate, alice) = open(POLICY, "inbox_bytes = 4000").await;
    assert_eq!(outcome(&send_large(&alice, "first").await), "allow");
    assert_eq!(send_large(&alice, "first").await["duplicate"], true);
    let full = send_large(&alice, "second").await;
    assert!(
        full["retry"] == true && full.to_string().contains("is full"),
        "{full}"
    );
    assert_eq!(drain(&site.inbox().await).await, ["first"]);
    assert_eq!(outcome(&send_large(&alice, "second").await), "allow");
    assert_eq!(drain(&site.inbox().await).await, ["second"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_repeat_is_known_after_a_restart_of_the_broker_that_the_gate_slept_through() {
    let (mut site, gate, alice) = open(POLICY, "").await;
    let inbox = site.inbox().await;
    let repeat_is_known = async |site: &Site, alice: &Client| {
        for locked in [true, false] {
            site.set_state(json!({"seen_at": now(), "locked": locked}))
                .await;
            let repeat = keep_sending(alice, "once", 1).await;
            assert_eq!(outcome(&repeat), "allow");
            assert_eq!(repeat["duplicate"], true);
            assert_eq!(
                outcome(&keep_sending(alice, "once", 2).await),
                "deny request"
            );
        }
    };
    assert_eq!(outcome(&keep_sending(&alice, "once", 1).await), "allow");
    assert_eq!(drain(&inbox).await, ["once"]);
    repeat_is_known(&site, &alice).await;

    site.servers[0].signal("HUP");
    let reload = site.servers[0]
        .stderr
        .iter()
        .find(|line| line.contains("server configuration"))
        .unwrap();
    assert!(reload.contains("Reloaded"), "{reload}");
    repeat_is_known(&site, &alice).await;

    gate.signal("STOP");
    site.restart_broker();
    gate.signal("CONT");
    let alice = site.connect("alice").await;
    repeat_is_known(&site, &alice).await;
    assert_eq!(outcome(&keep_sending(&alice, "next", 1).await), "allow");
    assert_eq!(drain(&site.inbox().await).await, ["next"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_repeat_is_known_when_the_broker_stopped_before_writing_its_receipt() {
    for policy in [POLICY.to_owned(), with_clause("limit few: 9 per 1h")] {
        let (mut site, _gate, alice) = open(&policy, "").await;
        for id in ["consumed", "waiting"] {
            drain(&site.inbox().await).await;
            assert_eq!(outcome(&keep_sending(&alice, id, 1).await), "allow");
        }
        lose_receipts(&site, 2).await;
        assert_eq!(
            outcome(&keep_sending(&alice, "waiting", 2).await),
            "deny request"
        );
        for expected in [&["waiting"][..], &[]] {
            let alice = site.connect("alice").await;
            for id in ["consumed", "waiting"] {
                assert_eq!(keep_sending(&alice, id, 1).await["duplicate"], true, "{id}");
            }
            assert_eq!(drain(&site.inbox().await).await, expected);
            site.restart_broker();
        }
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_charge_is_kept_until_its_receipt_is_there() {
    let (site, _gate, alice) = open(&with_clause("limit few: 4 per 1h"), "").await;
    assert_eq!(outcome(&send(&alice, "lost", 1).await), "allow");
    lose_receipts(&site, 1).await;
    for id in ["second", "third", "lost", "fourth"] {
        assert_eq!(outcome(&send(&alice, id, 1).await), "allow", "{id}");
    }
    assert_eq!(outcome(&send(&alice, "fifth", 1).await), "deny few");
    assert_eq!(
        drain(&site.inbox().await).await,
        ["lost", "second", "third", "fourth"]
    );
    let bucket = site.jetstream().await.get_key_value("SKILLGUARD").await;
    let memory = bucket.unwrap().get("memory.trial").await.unwrap().unwrap();
    let charged = &serde_json::from_slice::<Value>(&memory).unwrap()["charged"];
    assert!(charged.as_object().unwrap().len() < 4, "{charged}");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_repeat_is_known_when_the_inboxes_start_anew_in_a_running_broker() {
    let (site, _gate, alice) = open(POLICY, "").await;
    assert_eq!(outcome(&send(&alice, "once", 1).await), "allow");
    site.jetstream()
        .await
        .delete_stream("AGENT_INBOX")
        .await
        .unwrap();
    // A second gate sets the inboxes up again.
    let (mut second, _) = site.gate();
    assert_eq!(second.terminate(), Some(0));
    assert_eq!(send(&alice, "once", 1).await["duplicate"], true);
    assert!(drain(&site.inbox().await).await.is_empty());
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_late_approval_does_not_deliver_what_was_allowed_meanwhile() {
    let policy = POLICY.replace(
        "deny state.locked == true",
        "require state.locked == false else confirm",
    );
    let (site, _gate, alice) = open(&policy, "").await;
    let jetstream = site.jetstream().await;
    let mut inbox = jetstream
        .get_stream("AGENT_INBOX")
        .await
        .unwrap()
        .cached_info()
        .config
        .clone();
    inbox.duplicate_window = Duration::from_millis(100);
    jetstream.update_stream(inbox).await.unwrap();

    site.set_state(json!({"seen_at": now(), "locked": true}))
        .await;
    let held = send(&alice, "once", 1).await;
    site.set_state(json!({"seen_at": now(), "locked": false}))
        .await;
    assert_eq!(outcome(&send(&alice, "once", 1).await), "allow");
    // That waits for longer than the broker now remembers the id.
    assert_eq!(drain(&site.inbox().await).await, ["once"]);
    site.machine
        .skillc(&format!("approve {}", held["approval"].as_str().unwrap()))
        .exits(0);
    assert!(drain(&site.inbox().await).await.is_empty());
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_replica_that_is_stopped_under_load_drops_no_request() {
    let (site, mut first, alice) = open(POLICY, "").await;
    let _second = site.gate();
    let send_once = async |number: usize| {
        if number == 200 {
            first.signal("TERM");
        }
        assert_eq!(
            outcome(&send(&alice, &number.to_string(), 1).await),
            "allow"
        );
    };
    futures_util::stream::iter(0..600)
        .for_each_concurrent(32, send_once)
        .await;
    assert_eq!(first.logged("stopped")["clean"], true);
    assert_eq!(first.wait(), Some(0));
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_id_cannot_be_used_again_for_another_recipient() {
    let site = Site::new(Machine::with(POLICY), "");
    site.machine.edit(
        "guard/config.toml",
        "{ home =",
        "{ barn = \"trial\", home =",
    );
    let _gate = site.gate();
    let alice = site.connect("alice").await;
    site.set_state(json!({"seen_at": now(), "locked": false}))
        .await;
    assert_eq!(outcome(&send(&alice, "both", 1).await), "allow");
    let to_barn = with(
        command("alice", "both", json!({"n": 1})),
        "recipient_id",
        json!("barn"),
    );
    for expected in [&["both"][..], &[]] {
        let reply = try_send(&alice, "alice", to_barn.to_string())
            .await
            .unwrap();
        assert_eq!(outcome(&reply), "deny request");
        assert_eq!(reply["retry"], Value::Null);
        assert_eq!(drain(&site.inbox().await).await, expected);
    }
}

/// Sends 800 commands, of which a quarter must be denied. Returns how many were delivered.
async fn load_through_a_kill_and_a_restart(policy: &str) -> usize {
    let (mut site, first, alice) = open(policy, "").await;
    let _second = site.gate();
    let inbox = site.inbox().await;
    let answered = AtomicUsize::new(0);
    let until_answered = async |number: i64| {
        let reply = keep_sending(
            &alice,
            &number.to_string(),
            if number % 4 == 0 { -1 } else { 1 },
        )
        .await;
        answered.fetch_add(1, Ordering::Relaxed);
        (number, reply)
    };
    let load = futures_util::stream::iter(0..800)
        .map(until_answered)
        .buffer_unordered(16)
        .collect::<Vec<_>>();
    let upset = async {
        let reach = async |count: usize| {
            while answered.load(Ordering::Relaxed) < count {
                pause().await
            }
        };
        reach(100).await;
        drop(first);
        let third = site.gate();
        reach(250).await;
        site.restart_broker();
        third
    };
    let (replies, _third) = tokio::join!(load, upset);
    let allowed: BTreeSet<_> = replies
        .iter()
        .filter(|(_, reply)| reply["verdict"] == "allow")
        .map(|(number, _)| *number)
        .collect();
    let mut delivered: Vec<i64> = drain(&inbox)
        .await
        .iter()
        .map(|id| id.parse().unwrap())
        .collect();
    delivered.sort_unstable();
    assert_eq!(delivered, Vec::from_iter(allowed));
    assert!(delivered.iter().all(|number| number % 4 != 0));
    delivered.len()
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn two_replicas_share_a_limit_through_a_kill_and_a_restart_of_the_broker() {
    assert_eq!(
        load_through_a_kill_and_a_restart(&with_clause("limit all: 400 per 1h")).await,
        400
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn two_replicas_deliver_each_command_once_through_a_kill_and_a_restart_of_the_broker() {
    assert_eq!(load_through_a_kill_and_a_restart(POLICY).await, 600);
}
