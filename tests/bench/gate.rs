//! Times the gate, beside a relay that delivers and mirrors the same messages unjudged.
//! Run it with `cargo bench --bench gate`. It only reports, and sets no target.
//! It needs `tests/nats/install.sh`, and runs in a network of its own.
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
use crate::nats::{Process, Site, cluster_server, command, enter_own_network, try_send};

const ROUNDS: usize = 15;
/// The sides take `TURNS` turns of `TURN` requests in each round, so that all meet the same noise.
const TURNS: usize = 20;
const TURN: usize = 25;
/// How many requests measure the rate, and how many of them are sent at a time.
const BURST: usize = 800;
const AT_ONCE: usize = 64;

/// What serves a request.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Relay,
    /// The relay, which first reads the state and the lease and ignores them. This shows their
    /// cost.
    ReadingRelay,
    Gate,
}

impl Side {
    const ALL: [Side; 3] = [Side::Relay, Side::ReadingRelay, Side::Gate];

    fn name(self) -> &'static str {
        match self {
            Side::Relay => "relay",
            Side::ReadingRelay => "reading",
            Side::Gate => "gate",
        }
    }

    fn sender(self) -> &'static str {
        match self {
            Side::Relay | Side::ReadingRelay => "mallory",
            Side::Gate => "alice",
        }
    }
}

/// Runs the relay. It serves `mallory` and the gate serves `alice`, through the same broker and
/// accounts.
async fn relay(url: String) {
    let client = ConnectOptions::with_user_and_password("gate".to_owned(), "secret".to_owned())
        .connect(url)
        .await
        .unwrap();
    let requests = client.subscribe("relay.mallory").await.unwrap();
    let jetstream = jetstream::new(client.clone());
    // The gate makes this stream, and starts later.
    let state = jetstream.get_stream_no_info("KV_SKILLGUARD").await.unwrap();
    eprintln!("ready");
    let is_cluster = client.server_info().cluster.is_some();
    // As the gate does, it asks only the leader of a cluster.
    let read = async |key: &str| {
        let subject = format!("$KV.SKILLGUARD.{key}");
        if is_cluster {
            state
                .get_last_raw_message_by_subject(&subject)
                .await
                .is_ok()
        } else {
            state.direct_get_last_for_subject(subject).await.is_ok()
        }
    };
    let pass_on = async |request: async_nats::Message| {
        let envelope: Value = serde_json::from_slice(&request.payload).unwrap();
        let id = envelope["id"].as_str().unwrap();
        let mut headers = HeaderMap::new();
        headers.insert(header::NATS_MESSAGE_ID, id);
        if id.starts_with(Side::ReadingRelay.name()) {
            let (found, _) = tokio::join!(read("state.trial"), read("lease.mallory.go"));
            assert!(found);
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

/// One side, with what has been measured of it.
struct Measured {
    side: Side,
    client: Client,
    verdict: &'static str,
    /// Microseconds, for each request that was sent alone.
    latencies: Vec<f64>,
    /// Requests a second, for each burst.
    rates: Vec<f64>,
}

impl Measured {
    /// Sends one request, and gives the microseconds until its reply.
    async fn send(&self, round: usize, number: usize) -> f64 {
        let sender = self.side.sender();
        let id = format!("{}-{round}-{number}", self.side.name());
        let body = command(sender, &id, json!({})).to_string();
        let start = Instant::now();
        let reply = try_send(&self.client, sender, body).await.unwrap();
        assert_eq!(reply["verdict"], self.verdict);
        start.elapsed().as_secs_f64() * 1e6
    }

    async fn take_turn(&mut self, round: usize, turn: usize) {
        for number in turn * TURN..(turn + 1) * TURN {
            let latency = self.send(round, number).await;
            self.latencies.push(latency);
        }
    }

    async fn send_burst(&mut self, round: usize) {
        let first = TURNS * TURN;
        let numbers = futures_util::stream::iter(first..first + BURST);
        let start = Instant::now();
        numbers
            .map(|number| self.send(round, number))
            .buffer_unordered(AT_ONCE)
            .count()
            .await;
        self.rates
            .push(BURST as f64 / start.elapsed().as_secs_f64());
    }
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
        Case::Allowed | Case::Denied => "use root_lease",
    };
    format!("skill \"trial\" {}", door.replace("use root_lease", lease))
}

/// A state with fresh evidence.
fn state(case: Case) -> Value {
    let mut state = json!({
        "current_commit": "c7",
        "presence_source": "phone",
        "presence_observed_at": skillguard_hosts::now() - 0.01,
        "deny_mode": if case == Case::Denied { "vacation" } else { "none" },
    });
    if case != Case::Granted {
        state["lease"] = json!({
            "issuer": "root_agent",
            "grantee": "alice",
            "scope": ["go"],
            "base_commit": "c7",
        });
    }
    state
}

/// Has the broker send the requests of `mallory` to the relay, and starts the relay.
fn start_relay(site: &mut Site) -> Process {
    let export = r#"service: "agents.mallory.request""#;
    site.machine
        .edit("nats.conf", export, r#"service: "relay.mallory""#);
    let import = r#"subject: "agents.mallory.request" }"#;
    let redirected = r#"subject: "relay.mallory" }, to: "agents.mallory.request""#;
    site.machine.edit("nats.conf", import, redirected);
    site.restart_broker();
    let mut this_program = std::process::Command::new(std::env::current_exe().unwrap());
    let (relay, _) = Process::start(this_program.env("RELAY_TO", &site.urls()[0]), "ready");
    relay
}

#[derive(Clone, Copy, Debug)]
enum Servers {
    One,
    Three,
}

async fn compare(servers: Servers, case: Case) {
    let machine = Machine::with(&policy(case));
    let mut site = match servers {
        Servers::One => Site::single(machine, "", cluster_server()),
        Servers::Three => Site::cluster(machine, "", cluster_server()),
    };
    let _relay = start_relay(&mut site);
    let _gate = site.gate();
    if case == Case::Granted {
        site.machine
            .skillc("lease grant go --for 20m --to alice")
            .exits(0);
    }
    let mut sides = Vec::new();
    for side in Side::ALL {
        let is_denied = side == Side::Gate && case == Case::Denied;
        sides.push(Measured {
            side,
            client: site.connect(side.sender()).await,
            verdict: if is_denied { "deny" } else { "allow" },
            latencies: Vec::new(),
            rates: Vec::new(),
        });
    }
    for round in 0..ROUNDS {
        site.set_state(state(case)).await;
        for turn in 0..TURNS {
            for side in &mut sides {
                side.take_turn(round, turn).await;
            }
        }
        for side in &mut sides {
            side.send_burst(round).await;
        }
    }
    report(&format!("{servers:?}, {case:?}"), &mut sides);
}

fn report(title: &str, sides: &mut [Measured]) {
    println!("{title:24} median µs   x relay    p95 µs  requests/s");
    let relay = percentile(&mut sides[0].latencies, 50);
    for measured in sides {
        let name = measured.side.name();
        let median = percentile(&mut measured.latencies, 50);
        let ratio = median / relay;
        let slow = percentile(&mut measured.latencies, 95);
        let rate = percentile(&mut measured.rates, 50);
        println!("  {name:22}{median:10.0}{ratio:10.2}{slow:10.0}{rate:12.0}");
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let Ok(url) = std::env::var("RELAY_TO") {
        // In a task, as the gate is.
        return tokio::spawn(relay(url)).await.unwrap();
    }
    if !enter_own_network(&[]) {
        return;
    }
    for servers in [Servers::One, Servers::Three] {
        for case in [Case::Allowed, Case::Denied, Case::Granted, Case::Limited] {
            compare(servers, case).await;
        }
    }
}
