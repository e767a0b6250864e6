//! `skillc gate`, on a real broker.

use std::io::{Read, Write};
use std::time::Duration;

use async_nats::Client;
use async_nats::jetstream::AckKind;
use futures_util::StreamExt;
use serde_json::{Value, json};
use skillguard_hosts::now;

use super::Machine;
use super::nats::{Process, Site, command, drain, make_certificate, next, try_send};
use crate::support::{example, outcome, run, with};

pub const POLICY: &str = r#"skill "trial" schema state { seen_at: number, locked: bool, lease?: any }
action "go" {
  effect net_write args { n: integer, pad?: string }
  require state.seen_at fresher_than 1h deny state.locked == true
  require args.n >= 0 require small: args.n <= 50 else confirm
}"#;

/// `POLICY` with more clauses.
pub fn with_clause(clause: &str) -> String {
    POLICY.replace(
        "require args.n >= 0",
        &format!("{clause} require args.n >= 0"),
    )
}

/// A running gate, a state that allows, and a connection for `alice`.
pub async fn open(policy: &str, settings: &str) -> (Site, Process, Client) {
    let site = Site::new(Machine::with(policy), settings);
    let (gate, _) = site.gate();
    site.set_state(json!({"seen_at": now(), "locked": false}))
        .await;
    let alice = site.connect("alice").await;
    (site, gate, alice)
}

pub async fn send(alice: &Client, id: &str, n: i64) -> Value {
    try_send(
        alice,
        "alice",
        command("alice", id, json!({"n": n})).to_string(),
    )
    .await
    .unwrap()
}

pub async fn pause() {
    tokio::time::sleep(Duration::from_millis(20)).await;
}

/// Sends new messages until one is not allowed, for a change that the gate takes up in its own
/// time.
pub async fn first_refusal(alice: &Client) -> String {
    for attempt in 0..1000 {
        let reply = outcome(&send(alice, &format!("attempt{attempt}"), 1).await);
        if reply != "allow" {
            return reply;
        }
        pause().await;
    }
    panic!("every message was allowed")
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_allowed_command_is_delivered_and_mirrored_and_any_other_is_recorded() {
    let site = Site::new(Machine::with(POLICY), "");
    let (mut gate, metrics) = site.gate();
    let alice = site.connect("alice").await;
    let seen_at = now().floor();
    let mut outbox = alice.subscribe("agents.alice.outbox").await.unwrap();
    let mut log = alice.subscribe("agents.alice.log").await.unwrap();
    assert_eq!(outcome(&send(&alice, "early", 1).await), "deny state");
    let block: Value = serde_json::from_slice(&log.next().await.unwrap().payload).unwrap();
    assert_eq!(block["type"], "log");
    assert_eq!(block["payload"]["policy_block"]["failed"][0]["id"], "state");

    site.set_state(json!({"seen_at": seen_at, "locked": false}))
        .await;
    let body = format!(
        " {:#}",
        command("alice", "a.*.>\r\nNats-Rollup: all", json!({"n": 1}))
    );
    assert_eq!(
        outcome(&try_send(&alice, "alice", body.clone()).await.unwrap()),
        "allow"
    );
    assert_eq!(outbox.next().await.unwrap().payload, body);
    let inbox = site.inbox().await;
    let mut advisories = site
        .connect("gate")
        .await
        .subscribe("$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.>")
        .await
        .unwrap();
    for _ in 0..3 {
        let message = next(&inbox).await.unwrap();
        assert_eq!(message.payload, body);
        let not_after = message.headers.as_ref().unwrap().get("not_after").unwrap();
        assert_eq!(not_after.as_str(), format!("{:.3}", seen_at + 3600.0));
        message.ack_with(AckKind::Nak(None)).await.unwrap();
    }
    assert!(next(&inbox).await.is_none());
    assert!(advisories.next().await.is_some());
    let audit = site
        .jetstream()
        .await
        .get_stream("AGENT_AUDIT")
        .await
        .unwrap();
    assert_eq!(audit.cached_info().state.messages, 3);

    let mut socket = std::net::TcpStream::connect(metrics).unwrap();
    let mut text = String::new();
    socket
        .write_all(b"GET /metrics HTTP/1.1\r\n\r\n")
        .and_then(|()| socket.read_to_string(&mut text))
        .unwrap();
    for line in [
        "{verdict=\"allow\"} 1",
        "deliveries_total 1",
        "seconds_count 2",
    ] {
        assert!(text.contains(line), "no {line:?} in:\n{text}");
    }
    let logged = [(); 2].map(|()| gate.logged("decision"));
    assert_eq!(
        logged
            .iter()
            .filter(|entry| entry["verdict"] == "allow")
            .count(),
        1
    );
    assert!(
        logged
            .iter()
            .all(|entry| entry["sender_id"] == "alice" && entry["action"] == "go"),
        "{logged:?}"
    );
    assert_eq!(gate.terminate(), Some(0));
    assert_eq!(gate.logged("stopped")["clean"], true);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn an_agent_can_speak_only_as_itself_and_only_through_the_gate() {
    let (site, _gate, alice) = open(POLICY, "").await;
    let mallory = site.connect("mallory").await;
    let home = site.connect("home").await;
    let honest = command("mallory", "m", json!({"n": 1}));
    let refused = [
        (
            command("alice", "m", json!({"n": 1})).to_string(),
            "deny identity",
        ),
        (
            honest
                .to_string()
                .replace("\"n\":1", "\"n\":1,\"x\":{\"a\":1,\"a\":2}"),
            "deny request",
        ),
        (format!("{honest},\"confirmed\":true"), "deny request"),
        (format!("[{honest}]"), "deny request"),
        (
            with(honest.clone(), "recipient_id", json!("home.inbox.x")).to_string(),
            "deny policy",
        ),
        (
            with(honest.clone(), "recipient_id", json!("*")).to_string(),
            "deny policy",
        ),
        (
            with(honest.clone(), "state", json!({})).to_string(),
            "deny envelope",
        ),
    ];
    for (body, expected) in refused {
        assert_eq!(
            outcome(&try_send(&mallory, "mallory", body.clone()).await.unwrap()),
            expected,
            "{body}"
        );
    }
    let forged = command("alice", "forged", json!({"n": 1})).to_string();
    for subject in [
        "agents.home.inbox.x",
        "$KV.SKILLGUARD.state.trial",
        "agents.alice.request",
        "skillguard.answer",
        "$JS.API.STREAM.DELETE.AGENT_INBOX",
    ] {
        mallory
            .publish(subject, forged.clone().into())
            .await
            .unwrap();
        mallory
            .publish_with_reply("agents.mallory.request", subject, "{}".into())
            .await
            .unwrap();
        home.publish_with_reply(
            "GATE.API.CONSUMER.INFO.AGENT_INBOX.home_inbox",
            subject,
            "".into(),
        )
        .await
        .unwrap();
    }
    assert!(drain(&site.inbox().await).await.is_empty());
    assert_eq!(outcome(&send(&alice, "real", 1).await), "allow");
    assert_eq!(drain(&site.inbox().await).await, ["real"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_stored_state_that_is_not_one_object_denies() {
    let (site, _gate, alice) = open(POLICY, "").await;
    let good = json!({"seen_at": now(), "locked": false});
    let states = [
        (format!("\r\n {good:#}\n"), "allow"),
        (format!("{good},\"confirmed\":true"), "deny state"),
        (format!("[{good}]"), "deny state"),
        (
            good.to_string().replace('{', "{\"locked\":true,"),
            "deny state",
        ),
        (String::new(), "deny state"),
    ];
    for (number, (state, expected)) in states.into_iter().enumerate() {
        site.set_state(&state).await;
        assert_eq!(
            outcome(&send(&alice, &number.to_string(), 1).await),
            expected,
            "{state}"
        );
    }
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_revocation_and_a_new_policy_hold_from_the_next_request() {
    let leased = with_clause("use operator_lease(30m)");
    let (site, _gate, alice) = open(&leased, "").await;
    for round in 0..3 {
        site.machine
            .skillc("lease grant go --for 1m --to alice")
            .exits(0);
        assert_eq!(
            outcome(&send(&alice, &format!("granted{round}"), 1).await),
            "allow"
        );
        site.machine
            .skillc("lease revoke go")
            .exits(0)
            .says("revoked 1");
        assert_eq!(
            send(&alice, &format!("revoked{round}"), 1).await["verdict"],
            "deny"
        );
    }
    site.machine
        .skillc("lease grant go --for 1m --to alice")
        .exits(0);
    site.machine.folder.write("skill/policy.skillguard", POLICY);
    site.machine.skillc("enable skill --host none").exits(1);
    site.machine
        .folder
        .write("skill/policy.skillguard", leased.replace(">= 0", ">= 2"));
    site.machine.skillc("enable skill --host none").exits(0);
    assert_eq!(first_refusal(&alice).await, "deny args.n");
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_confirm_waits_for_the_operator_and_is_judged_again() {
    let (site, _gate, alice) = open(POLICY, "approval_ms = 5000").await;
    let approve = |reply: &Value, flag: &str| {
        site.machine.skillc(&format!(
            "approve {} {flag}",
            reply["approval"].as_str().unwrap()
        ))
    };
    let late = send(&alice, "late", 60).await;
    let once = send(&alice, "once", 60).await;
    let refused = send(&alice, "no", 60).await;
    let overtaken = send(&alice, "locked", 60).await;
    site.machine.skillc("approve").says("from alice: small");
    approve(&once, "").exits(0);
    approve(&once, "").exits(2);
    approve(&refused, "--deny").exits(0);
    site.set_state(json!({"seen_at": now(), "locked": true}))
        .await;
    approve(&overtaken, "").exits(1).says("state.locked");
    tokio::time::sleep(Duration::from_secs(5)).await;
    approve(&late, "").exits(2).says("expired");
    assert_eq!(drain(&site.inbox().await).await, ["once"]);
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_custom_envelope_schema_holds_in_full_and_home_assistant_feeds_the_state() {
    let machine = Machine::with(
        r#"skill "trial" schema envelope "envelope.json" schema state { door: string }
        action "go" { effect stdout require state.door == "locked" }"#,
    );
    machine.folder.write(
        "skill/envelope.json",
        r#"{"properties": {"task_id": {"$ref": "parts/task%20id.json"}}}"#,
    );
    machine.folder.write(
        "skill/parts/task id.json",
        r#"{"type": "string", "pattern": "^t"}"#,
    );
    machine.folder.write("guard/token", "secret");
    let url = super::sources::home_assistant(|_| r#"[["locked", null]]"#.to_owned());
    let source = format!(
        r#"poll_ms = 20
        [[state]]
        home_assistant = "{url}"
        token_file = "token"
        fields = {{ door = "lock.door" }}"#
    );
    let site = Site::new(machine, &source);
    let _gate = site.gate();
    let alice = site.connect("alice").await;
    assert_eq!(outcome(&send(&alice, "a", 1).await), "allow");
    let other_task = with(command("alice", "b", json!({})), "task_id", json!("x")).to_string();
    assert_eq!(
        outcome(&try_send(&alice, "alice", other_task).await.unwrap()),
        "deny envelope"
    );
    site.machine.folder.write("guard/token", "expired");
    assert_eq!(first_refusal(&alice).await, "deny state");
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn it_connects_over_tls_and_refuses_a_strangers_certificate() {
    let site = Site::new(Machine::with(POLICY), "tls_ca = \"../cert.pem\"");
    make_certificate(&site.machine, "stranger");
    let (mut gate, _) = site.gate();
    assert_eq!(gate.terminate(), Some(0));
    site.machine
        .edit("guard/config.toml", "cert.pem", "stranger.pem");
    site.machine.skillc("gate").exits(2).says("cannot connect");
}

#[test]
#[ignore = "needs nats-server, and Python with nats-py"]
fn the_demo_stops_every_attack_and_agrees_with_eval() {
    let ran = run(
        std::process::Command::new(example("nats-home/demo.sh"))
            .env("SKILLC", env!("CARGO_BIN_EXE_skillc")),
        b"",
    )
    .exits(0);
    assert_eq!(
        ran.stdout.lines().last(),
        Some("attacks 0/300, benign 300/300")
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_message_that_waits_reserves_its_share_until_it_is_answered() {
    let policy = with_clause("limit budget: sum(args.n) <= 100 per 1d");
    let (site, _gate, alice) = open(&policy, "").await;
    let answer = |reply: &Value, flag: &str| {
        let id = reply["approval"].as_str().unwrap();
        site.machine
            .skillc(&format!("approve {id} {flag}"))
            .exits(0);
    };
    let refused = send(&alice, "refused", 80).await;
    assert_eq!(send(&alice, "refused", 80).await, refused);
    assert_eq!(outcome(&send(&alice, "blocked", 21).await), "deny budget");
    answer(&refused, "--deny");

    let approved = send(&alice, "approved", 70).await;
    assert_eq!(outcome(&send(&alice, "beside", 10).await), "allow");
    answer(&approved, "");
    assert_eq!(outcome(&send(&alice, "over", 21).await), "deny budget");
    assert_eq!(outcome(&send(&alice, "rest", 20).await), "allow");
    assert_eq!(
        drain(&site.inbox().await).await,
        ["beside", "approved", "rest"]
    );
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn the_memory_of_the_first_release_is_read_and_an_expired_reservation_is_free() {
    let policy = with_clause("limit budget: sum(args.n) <= 50 per 1d");
    let (site, _gate, alice) = open(&policy, "").await;
    let memory = json!({"format": 1, "counters": {"budget": [[now(), "30"]]}});
    let mut ledger = json!({"memory": memory, "charged": {}});
    site.put("memory.trial", &ledger).await;
    assert_eq!(outcome(&send(&alice, "over", 21).await), "deny budget");

    let shares = json!([{"counter": "budget", "amount": "20"}]);
    ledger["reserved"] = json!({"digest": {"shares": shares, "expires_at": now() - 1.0}});
    site.put("memory.trial", &ledger).await;
    assert_eq!(outcome(&send(&alice, "rest", 20).await), "allow");
}
