//! What the gate takes a sender's name to be worth, and the configuration that it prints.

use async_nats::{Client, ConnectOptions, HeaderMap};
use serde_json::{Value, json};

use super::Machine;
use super::nats::{Site, command};
use crate::support::outcome;

const TOKEN_LOGIN: &str = "authorization { token: secret }";
const SHARED_PASSWORD: &str = "authorization { user: gate, password: secret }";

/// What a client with the gate's own login gets, when it sends as `alice`.
async fn outcome_in_shared_account(login: &str, clause: &str, settings: &str) -> String {
    let policy = format!(r#"skill "trial" action "go" {{ effect stdout {clause} }}"#);
    let mut site = Site::new(Machine::with(&policy), settings);
    site.machine.folder.write(
        "nats.conf",
        format!("jetstream {{ store_dir: $STORE }}\n{login}"),
    );
    site.restart_broker();
    let mut headers = HeaderMap::new();
    let mut options = ConnectOptions::new().custom_inbox_prefix("_INBOX.alice");
    if login == TOKEN_LOGIN {
        site.machine.edit(
            "guard/config.toml",
            "user = \"gate\"\npassword_file",
            "token_file",
        );
        options = options.token("secret".to_owned());
        headers.insert("Nats-Request-Info", r#"{"acc":"agent_alice"}"#);
    } else {
        options = options.user_and_password("gate".to_owned(), "secret".to_owned());
    }
    let (gate, _) = site.gate();
    if login == TOKEN_LOGIN {
        assert_eq!(gate.logged("senders_not_attested")["level"], "warn");
    }
    let client: Client = options.connect(site.urls()).await.unwrap();
    let body = command("alice", "a", json!({})).to_string();
    let reply = client
        .request_with_headers("agents.alice.request", headers, body.into())
        .await;
    outcome(&serde_json::from_slice::<Value>(&reply.unwrap().payload).unwrap())
}

#[tokio::test]
#[ignore = "needs nats-server"]
async fn a_name_that_the_broker_does_not_attest_counts_for_nothing() {
    let by_name = r#"require envelope.sender_id == "alice""#;
    for login in [TOKEN_LOGIN, SHARED_PASSWORD] {
        for (clause, settings, expected) in [
            (by_name, "", "deny identity"),
            ("use operator_lease(30m)", "", "deny identity"),
            ("limit 1 per 1h by session", "", "deny identity"),
            ("limit 1 per 1h", "", "allow"),
            (by_name, "trust_senders = true", "allow"),
        ] {
            let found = outcome_in_shared_account(login, clause, settings).await;
            assert_eq!(found, expected, "{login}: {clause} {settings}");
        }
    }
}

fn printed_with(settings: &str) -> crate::support::Ran {
    let machine = Machine::with(r#"skill "trial""#);
    machine.folder.write(
        "guard/config.toml",
        format!("format = 1\n[gate]\nurl = 'nats://127.0.0.1'\n{settings}"),
    );
    machine.skillc("gate --print-config alice")
}

#[test]
fn the_printed_configuration_names_the_store_or_asks_for_one() {
    let printed = printed_with(r#"store_dir = 'C:\a "b"'"#).exits(0);
    assert!(printed.stdout.contains(r#"store_dir: "C:\\a \"b\"""#));
    assert_eq!(printed.stderr, "");
    assert!(
        printed_with("")
            .exits(0)
            .stderr
            .contains("temporary folder")
    );
}

#[test]
fn a_seed_is_not_printed_as_a_public_key() {
    let seed = nkeys::KeyPair::new_user().seed().unwrap();
    let refused = printed_with(&format!("nkeys = {{ alice = '{seed}' }}")).exits(2);
    assert!(!refused.stderr.contains(&seed));
    refused.says("the nkey of `alice`");
}
