//! The gate beside a relay that delivers and mirrors the same messages unjudged: `cargo bench --bench gate`.
#![allow(clippy::panic, clippy::unwrap_used, dead_code)]

#[path = "../suite/enforcement/machine.rs"]
mod machine;
#[path = "../suite/enforcement/nats.rs"]
mod nats;
#[path = "../suite/support.rs"]
mod support;

use std::time::Instant;

use async_nats::{Client, ConnectOptions, HeaderMap, header, jetstream};
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::machine::Machine;
use crate::nats::{Process, Site, command, try_send};

const ROUNDS: usize = 15;
/// The sides take turns often, so that all meet the same noise.
const TURNS: usize = 20;
const TURN: usize = 25;
const BURST: usize = 800;
const AT_ONCE: usize = 64;
/// Each with its sender. The second reads the state and the lease and ignores them, which shows their cost.
const SIDES: [(&str, &str); 3] = [
    ("relay", "mallory"),
    ("reading", "mallory"),
    ("gate", "alice"),
];

/// It serves `mallory`, and the gate `alice`, through the same broker and accounts.
async fn relay(url: String) {
    let client = ConnectOptions::with_user_and_password("gate".to_owned(), "secret".to_owned())
        .connect(url)
        .await
        .unwrap();
    let (requests, jetstream) = (
        client.subscribe("relay.mallory").await.unwrap(),
        jetstream::new(client.clone()),
    );
    let state = jetstream.get_stream("KV_SKILLGUARD").await.unwrap();
    eprintln!("ready");
    let pass_on = async |request: async_nats::Message| {
        let envelope: Value = serde_json::from_slice(&request.payload).unwrap();
        let (id, mut headers) = (envelope["id"].as_str().unwrap(), HeaderMap::new());
        headers.insert(header::NATS_MESSAGE_ID, id);
        if id.starts_with("reading") {
            let (found, _) = tokio::join!(
                state.direct_get_last_for_subject("$KV.SKILLGUARD.state.trial"),
                state.direct_get_last_for_subject("$KV.SKILLGUARD.lease.mallory.go"),
            );
            found.unwrap();
        }
        let stored = jetstream.publish_with_headers(
            format!("agents.home.inbox.{id}"),
            headers.clone(),
            request.payload.clone(),
        );
        stored.await.unwrap().await.unwrap();
        client
            .publish(request.reply.unwrap(), r#"{"verdict":"allow"}"#.into())
            .await
            .unwrap();
        client
            .publish_with_headers("agents.mallory.outbox", headers, request.payload)
            .await
            .unwrap();
    };
    requests.for_each_concurrent(None, pass_on).await;
}

async fn microseconds(client: &Client, sender: &str, id: String, verdict: &str) -> f64 {
    let (body, start) = (command(sender, &id, json!({})).to_string(), Instant::now());
    assert_eq!(
        try_send(client, sender, body).await.unwrap()["verdict"],
        verdict
    );
    start.elapsed().as_secs_f64() * 1e6
}

fn percentile(samples: &mut [f64], percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Case {
    /// The paper's policy, and a command that it allows.
    Allowed,
    Denied,
    /// The lease comes from `skillc lease grant`, and not from the state.
    Granted,
    Limited,
}

fn policy(case: Case) -> String {
    let door = std::fs::read_to_string(support::example("front-door/policy.skillguard")).unwrap();
    let door = door[door.find("guard root").unwrap()..door.find("\ntest ").unwrap()]
        .replace("unlock(front_door)", "go")
        .replace("scripts/unlock.sh", "ship.sh");
    let lease = match case {
        Case::Granted => "use operator_lease(30m)",
        Case::Limited => "limit 1000000 per 1h use root_lease",
        _ => "use root_lease",
    };
    format!("skill \"trial\" {}", door.replace("use root_lease", lease))
}

async fn compare(case: Case) {
    let mut site = Site::new(Machine::with(&policy(case)), "");
    let config = site.machine.0.read("nats.conf").replace(
        "service: \"agents.mallory.request\"",
        "service: \"relay.mallory\"",
    );
    site.machine.0.write(
        "nats.conf",
        config.replace(
            "subject: \"agents.mallory.request\" }",
            "subject: \"relay.mallory\" }, to: \"agents.mallory.request\"",
        ),
    );
    site.restart_broker();
    let _gate = site.gate();
    let _relay = Process::start(
        std::process::Command::new(std::env::current_exe().unwrap()).env("RELAY_TO", site.url()),
        "ready",
    );
    let clients =
        futures_util::future::join_all(SIDES.map(|(_, sender)| site.connect(sender))).await;
    if case == Case::Granted {
        site.machine
            .skillc("lease grant go --for 20m --to alice")
            .exits(0);
    }
    let (deny_mode, verdict) = if case == Case::Denied {
        ("vacation", "deny")
    } else {
        ("none", "allow")
    };
    let (mut latencies, mut rates) = (SIDES.map(|_| Vec::new()), SIDES.map(|_| Vec::new()));
    for round in 0..ROUNDS {
        let lease = json!({"issuer": "root_agent", "grantee": "alice", "scope": ["go"], "base_commit": "c7"});
        let seen = skillguard_hosts::now() - 0.01;
        let mut state = json!({"current_commit": "c7", "presence_source": "phone", "presence_observed_at": seen, "deny_mode": deny_mode});
        if case != Case::Granted {
            state["lease"] = lease;
        }
        site.set_state(state).await;
        let send = |side: usize, number: usize| {
            let (name, sender) = SIDES[side];
            microseconds(
                &clients[side],
                sender,
                format!("{name}-{round}-{number}"),
                if name == "gate" { verdict } else { "allow" },
            )
        };
        let singles = SIDES.len() * TURNS * TURN;
        for number in 0..singles {
            let side = number / TURN % SIDES.len();
            latencies[side].push(send(side, number).await);
        }
        for (side, rates) in rates.iter_mut().enumerate() {
            let (start, all) = (
                Instant::now(),
                futures_util::stream::iter(singles..singles + BURST),
            );
            all.map(|number| send(side, number))
                .buffer_unordered(AT_ONCE)
                .count()
                .await;
            rates.push(BURST as f64 / start.elapsed().as_secs_f64());
        }
    }
    println!(
        "{:24}{:>10}{:>10}{:>10}{:>12}",
        format!("{case:?}"),
        "median µs",
        "x relay",
        "p95 µs",
        "requests/s"
    );
    let baseline = percentile(&mut latencies[0], 50);
    for (side, (name, _)) in SIDES.iter().enumerate() {
        let [median, slow] = [50, 95].map(|percent| percentile(&mut latencies[side], percent));
        let rate = percentile(&mut rates[side], 50);
        println!(
            "  {name:22}{median:10.0}{:10.2}{slow:10.0}{rate:12.0}",
            median / baseline
        );
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let Ok(url) = std::env::var("RELAY_TO") {
        // In a task, as the gate is.
        return tokio::spawn(relay(url)).await.unwrap();
    }
    for case in [Case::Allowed, Case::Denied, Case::Granted, Case::Limited] {
        compare(case).await;
    }
}
