//! `skillc gate` on a cluster of three servers. Each test has a network of its own.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::StreamExt;
use nkeys::KeyPair;
use serde_json::json;
use skillguard_hosts::now;

use super::Machine;
use super::gate::{POLICY, pause, send, with_clause};
use super::gate_faults::keep_sending;
use super::nats::{
    Site, cluster_server, command, drain, enter_own_network, next, system_server, try_send,
};
use crate::support::outcome;

/// Whether the running test has a network of its own. If not, it has just passed in one.
fn is_isolated() -> bool {
    let thread = std::thread::current();
    enter_own_network(&["--exact", thread.name().unwrap(), "--ignored"])
}

/// A cluster that speaks TLS. The gate and `alice` log in by nkey, and the others by password.
fn secured_cluster(policy: &str) -> Site {
    let machine = Machine::with(policy);
    let [_, alice] = ["gate", "alice"].map(|user| {
        let pair = KeyPair::new_user();
        machine
            .folder
            .write(&format!("{user}.nk"), pair.seed().unwrap());
        pair.public_key()
    });
    let settings = format!(
        "tls_ca = '../cert.pem'\nnkey_file = '../gate.nk'\nnkeys = {{ alice = '{alice}' }}\n\
         acknowledge_ms = 2000"
    );
    Site::cluster(machine, &settings, cluster_server())
}

async fn allow_by_state(site: &Site) {
    site.set_state(json!({"seen_at": now(), "locked": false}))
        .await;
}

/// The position of the server that leads the stream, once one does.
async fn leader_of(site: &Site, stream: &str) -> usize {
    let jetstream = site.jetstream().await;
    for _ in 0..100 {
        if let Ok(stream) = jetstream.get_stream(stream).await
            && let Some(cluster) = &stream.cached_info().cluster
            && let Some(leader) = &cluster.leader
            && cluster.replicas.iter().all(|replica| replica.current)
        {
            return leader.trim_start_matches("node").parse().unwrap();
        }
        tokio::time::sleep(Duration::from_millis(300)).await;
    }
    panic!("{stream} has no leader")
}

/// Consumes the inbox until it is empty. A consumer that has no leader yet only looks so.
async fn drain_fully(site: &Site) -> Vec<String> {
    let jetstream = site.jetstream().await;
    let mut ids = Vec::new();
    for _ in 0..100 {
        ids.extend(drain(&site.inbox().await).await);
        let inboxes = jetstream.get_stream("AGENT_INBOX").await;
        if inboxes.is_ok_and(|stream| stream.cached_info().state.messages == 0) {
            return ids;
        }
    }
    panic!("the inbox does not get empty")
}

#[test]
#[ignore = "needs nats-server 2.9 and unshare"]
fn a_server_whose_compare_and_set_is_unsafe_gets_no_replicas() {
    if !is_isolated() {
        return;
    }
    let site = Site::cluster(
        Machine::with(&with_clause("use operator_lease(30m)")),
        "",
        system_server(),
    );
    for command in ["gate", "lease grant go --for 1m --to alice"] {
        let refused = site.machine.skillc(command).exits(2);
        refused
            .says("compare-and-set is not safe")
            .says("2.10.25 or later");
    }
}

#[tokio::test]
#[ignore = "needs tests/nats/install.sh, openssl and unshare"]
async fn a_limit_and_a_revocation_hold_and_a_repeat_is_known() {
    if !is_isolated() {
        return;
    }
    let site = secured_cluster(&with_clause("use operator_lease(30m) limit few: 2 per 1h"));
    let (mut gate, _) = site.gate();
    let alice = site.connect("alice").await;
    allow_by_state(&site).await;
    for (id, expected) in [
        ("first", "allow"),
        ("second", "allow"),
        ("third", "deny few"),
    ] {
        site.machine
            .skillc("lease grant go --for 1m --to alice")
            .exits(0);
        assert_eq!(outcome(&keep_sending(&alice, id, 1).await), expected);
        site.machine
            .skillc("lease revoke go")
            .exits(0)
            .says("revoked 1");
        let revoked = outcome(&keep_sending(&alice, &format!("after-{id}"), 1).await);
        assert!(
            revoked.starts_with("deny") && revoked.contains("lease"),
            "{revoked}"
        );
    }
    assert_eq!(drain_fully(&site).await, ["first", "second"]);
    assert_eq!(keep_sending(&alice, "first", 1).await["duplicate"], true);
    assert_eq!(gate.terminate(), Some(0));
}

#[tokio::test]
#[ignore = "needs tests/nats/install.sh, openssl and unshare"]
async fn gates_that_race_for_a_limit_fill_it_exactly_and_ask_for_no_retry() {
    if !is_isolated() {
        return;
    }
    let site = secured_cluster(&with_clause("limit all: 300 per 1h"));
    let _gates = [site.gate(), site.gate(), site.gate()];
    let alice = site.connect("alice").await;
    allow_by_state(&site).await;
    // A machine that is busy may time out. Any other retry would be a lost race.
    let until_judged = async |number: usize| loop {
        let body = command("alice", &number.to_string(), json!({"n": 1})).to_string();
        let reply = try_send(&alice, "alice", body).await;
        if let Some(reply) = reply.filter(|reply| !reply.to_string().contains("timed out")) {
            break outcome(&reply);
        }
    };
    let load = futures_util::stream::iter(0..500).map(until_judged);
    let outcomes: Vec<String> = load.buffer_unordered(48).collect().await;
    let count = |wanted: &str| outcomes.iter().filter(|one| *one == wanted).count();
    assert_eq!((count("allow"), count("deny all")), (300, 200));
}

#[tokio::test]
#[ignore = "needs tests/nats/install.sh, openssl and unshare"]
async fn nothing_is_overspent_or_lost_when_leaders_and_a_gate_are_killed_under_load() {
    if !is_isolated() {
        return;
    }
    let mut site = secured_cluster(&with_clause("limit all: 600 per 1h"));
    let [doomed_gate, _other_gate] = [site.gate(), site.gate()];
    let alice = site.connect("alice").await;
    allow_by_state(&site).await;
    let mut leader = leader_of(&site, "KV_SKILLGUARD").await;
    let answered = AtomicUsize::new(0);
    let released = AtomicUsize::new(300);
    let until_answered = async |number: usize| {
        while number >= released.load(Ordering::Relaxed) {
            pause().await;
        }
        let reply = keep_sending(&alice, &number.to_string(), 1).await;
        answered.fetch_add(1, Ordering::Relaxed);
        (number.to_string(), outcome(&reply))
    };
    let load = futures_util::stream::iter(0..900).map(until_answered);
    let upset = async {
        let reach = async |count: usize| {
            while answered.load(Ordering::Relaxed) < count {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        };
        reach(100).await;
        site.servers[leader].kill();
        reach(200).await;
        drop(doomed_gate);
        site.servers[leader] = site.start_server(leader);
        let new_gate = site.gate();
        leader_of(&site, "KV_SKILLGUARD").await;
        leader = leader_of(&site, "AGENT_INBOX").await;
        released.store(usize::MAX, Ordering::Relaxed);
        reach(400).await;
        site.servers[leader].kill();
        new_gate
    };
    let (outcomes, _new_gate) = tokio::join!(load.buffer_unordered(32).collect::<Vec<_>>(), upset);
    let allowed = outcomes
        .into_iter()
        .filter(|(_, outcome)| outcome == "allow");
    let allowed: BTreeSet<String> = allowed.map(|(id, _)| id).collect();
    assert_eq!(allowed.len(), 600);
    assert_eq!(BTreeSet::from_iter(drain_fully(&site).await), allowed);
}

#[tokio::test]
#[ignore = "needs tests/nats/install.sh and unshare"]
async fn a_recipient_acknowledges_under_the_second_form_of_subject() {
    if !is_isolated() {
        return;
    }
    let mut site = Site::single(Machine::with(POLICY), "", cluster_server());
    site.machine.edit(
        "nats.conf",
        "\naccounts:",
        "\nfeature_flags { js_ack_fc_v2: true }\naccounts:",
    );
    site.restart_broker();
    let _gate = site.gate();
    allow_by_state(&site).await;
    assert_eq!(
        outcome(&send(&site.connect("alice").await, "a", 1).await),
        "allow"
    );
    let message = next(&site.inbox().await).await.unwrap();
    assert!(message.reply.as_ref().unwrap().starts_with("$JS.ACK._."));
    message.double_ack().await.unwrap();
}
