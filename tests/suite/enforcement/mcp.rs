//! `skillc mcp`.

use serde_json::{Value, json};

use super::{DEPLOY, Machine};
use crate::support::{repository, run};

/// `cat` is the server, so whatever is passed on comes back as it went.
#[test]
fn only_calls_are_judged_and_nothing_ambiguous_gets_past() {
    let machine = Machine::enforcing(DEPLOY);
    machine.configure("[mcp]\npass = [\"cloud/list\"]");
    let call = |params: &str| {
        format!(r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{params}}}"#)
    };
    let answer = |line: &str| {
        run(
            &mut machine.command("mcp --name cloud -- cat"),
            format!("{line}\n").as_bytes(),
        )
        .exits(0)
        .stdout
    };
    let staging = call(r#"{"name":"ship-it", "arguments":{"target":"a"}}"#);
    assert!(answer(&staging).contains("skillc approve"));
    machine.skillc("lease grant deploy --for 1m").exits(0);
    for line in [
        r#"{ "id": 1e0, "method":"tools/list" }"#,
        &call(r#"{"name":"list"}"#),
        &staging,
    ] {
        assert_eq!(answer(line), format!("{line}\n"));
    }
    for params in [
        r#"{"name":"ship-it","arguments":{"target":"prod"}}"#,
        r#"{"name":"wipe"}"#,
    ] {
        let refusal: Value = serde_json::from_str(&answer(&call(params))).unwrap();
        assert_eq!(
            (&refusal["id"], &refusal["result"]["isError"]),
            (&json!(7), &json!(true))
        );
    }
    let hidden = format!("{{\"a\":\r{}\r}}", call(r#"{"name":"wipe"}"#));
    let ambiguous = [
        format!("[{staging}]"),
        call(r#"{"name":"list","name":"wipe"}"#),
        call(r#"{"name":"list","Name":"wipe"}"#),
        staging.replace("method", "Method"),
        hidden,
        "{".to_owned(),
    ];
    ambiguous
        .iter()
        .for_each(|line| assert!(answer(line).contains("\"code\":-32600"), "{line}"));
    assert_eq!(
        answer(&call(r#"{"name":"wipe"}"#).replace("\"id\":7,", "")),
        ""
    );
}

#[test]
#[ignore = "needs Node and the MCP SDK"]
fn the_official_client_and_server_work_through_it_in_both_revisions() {
    for revision in ["2025-11-25", "2026-07-28"] {
        let machine = Machine::enforcing(DEPLOY);
        let mut node = machine.at_home(machine.0.command("node"));
        run(
            node.arg(repository().join("tests/node/mcp-client.mjs"))
                .args([env!("CARGO_BIN_EXE_skillc"), revision]),
            b"",
        )
        .exits(0);
        assert_eq!(
            machine
                .log()
                .iter()
                .filter(|entry| entry["verdict"] == "allow")
                .count(),
            2,
            "{revision}"
        );
    }
}
