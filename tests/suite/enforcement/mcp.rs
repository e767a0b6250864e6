//! `skillc mcp`.

use serde_json::Value;

use super::{DEPLOY, Machine, leased};
use crate::support::{repository, run};

const STAGING: &str = r#"{"name":"ship-it", "arguments":{"target":"a"}}"#;
const UNBOUND: &str = r#"{"name":"wipe"}"#;

fn call(params: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{params}}}"#)
}

/// What the client gets for one line. `cat` is the server, so a line that is passed on comes back
/// as it went.
fn answer(machine: &Machine, line: &str) -> String {
    let mut proxy = machine.command("mcp --name cloud -- cat");
    run(&mut proxy, format!("{line}\n").as_bytes())
        .exits(0)
        .stdout
}

fn machine_that_passes_list() -> Machine {
    let machine = leased(DEPLOY);
    machine.configure("[mcp]\npass = [\"cloud/list\"]");
    machine
}

#[test]
fn a_client_that_cannot_be_asked_is_told_of_the_approve_command() {
    let refusal = answer(&Machine::enforcing(DEPLOY), &call(STAGING));
    assert!(refusal.contains("skillc approve"), "{refusal}");
}

#[test]
fn other_methods_and_allowed_calls_are_passed_on_untouched() {
    let machine = machine_that_passes_list();
    let other_method = r#"{ "id": 1e0, "method":"tools/list" }"#.to_owned();
    for line in [other_method, call(r#"{"name":"list"}"#), call(STAGING)] {
        assert_eq!(answer(&machine, &line), format!("{line}\n"));
    }
}

#[test]
fn a_denied_or_unbound_call_gets_a_result_that_is_an_error() {
    let machine = machine_that_passes_list();
    for params in [
        r#"{"name":"ship-it","arguments":{"target":"prod"}}"#,
        UNBOUND,
    ] {
        let refusal: Value = serde_json::from_str(&answer(&machine, &call(params))).unwrap();
        assert_eq!(refusal["id"], 7, "{params}");
        assert_eq!(refusal["result"]["isError"], true, "{params}");
    }
}

#[test]
fn a_message_that_could_be_read_in_two_ways_is_refused() {
    let machine = machine_that_passes_list();
    for line in [
        format!("[{}]", call(STAGING)),
        call(r#"{"name":"list","name":"wipe"}"#),
        call(r#"{"name":"list","Name":"wipe"}"#),
        call(STAGING).replace("method", "Method"),
        format!("{{\"a\":\r{}\r}}", call(UNBOUND)),
        "{".to_owned(),
    ] {
        let refusal: Value = serde_json::from_str(&answer(&machine, &line)).unwrap();
        assert_eq!(refusal["error"]["code"], -32600, "{line}");
    }
}

#[test]
fn a_call_with_no_id_is_dropped() {
    let notification = call(UNBOUND).replace("\"id\":7,", "");
    assert_eq!(answer(&Machine::enforcing(DEPLOY), &notification), "");
}

#[test]
#[ignore = "needs Node and the MCP SDK"]
fn the_official_client_and_server_work_through_it_in_both_revisions() {
    for revision in ["2025-11-25", "2026-07-28"] {
        let machine = Machine::enforcing(DEPLOY);
        let mut node = machine.at_home(machine.folder.command("node"));
        run(
            node.arg(repository().join("tests/node/mcp-client.mjs"))
                .args([env!("CARGO_BIN_EXE_skillc"), revision]),
            b"",
        )
        .exits(0);
        assert_eq!(machine.allowed_in_log(), 2, "{revision}");
    }
}
