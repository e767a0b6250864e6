//! `skillc mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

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
fn a_refused_call_that_asks_for_a_task_gets_an_error() {
    let as_task = call(r#"{"name":"wipe","task":{"ttl":1000}}"#);
    let refusal: Value = serde_json::from_str(&answer(&leased(DEPLOY), &as_task)).unwrap();
    assert_eq!(refusal["error"]["code"], -32602);
    assert!(
        refusal["error"]["message"]
            .to_string()
            .contains("no policy binds")
    );
}

#[test]
fn the_argument_that_gemini_cli_adds_does_not_make_a_call_invalid() {
    let line = call(r#"{"name":"ship-it","arguments":{"target":"a","wait_for_previous":true}}"#);
    assert_eq!(answer(&leased(DEPLOY), &line), format!("{line}\n"));
}

#[test]
fn the_question_about_a_cancelled_call_is_withdrawn() {
    let machine = Machine::enforcing(DEPLOY);
    let lines = [
        json!({"id": 1, "method": "initialize", "params": {"capabilities": {"elicitation": {}}}})
            .to_string(),
        call(STAGING),
        json!({"method": "notifications/cancelled", "params": {"requestId": 7}}).to_string(),
    ];
    let printed = answer(&machine, &lines.join("\n"));
    let with_method = |method: &str| -> Value {
        let line = printed.lines().find(|line| line.contains(method));
        serde_json::from_str(line.unwrap()).unwrap()
    };
    assert_eq!(
        with_method("notifications/cancelled")["params"]["requestId"],
        with_method("elicitation/create")["id"]
    );
    machine.skillc("approve").says("nothing is waiting");
}

#[test]
fn a_question_that_the_client_cannot_show_waits_for_the_operator_and_an_open_one_ends_with_the_proxy()
 {
    let machine = Machine::enforcing(DEPLOY);
    let mut proxy = machine.command("mcp -- cat");
    let mut proxy = proxy
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = proxy.stdin.take().unwrap();
    let mut lines = BufReader::new(proxy.stdout.take().unwrap()).lines();
    let mut exchange = |line: String| -> Value {
        writeln!(input, "{line}").unwrap();
        serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap()
    };
    exchange(
        json!({"id": 1, "method": "initialize", "params": {"capabilities": {"elicitation": {}}}})
            .to_string(),
    );
    let question = exchange(call(STAGING));
    let refusal =
        exchange(json!({"id": question["id"], "error": {"code": -1}}).to_string()).to_string();
    exchange(call(&STAGING.replace("\"a\"", "\"unanswered\"")));
    drop(input);
    proxy.wait().unwrap();
    let waiting = machine
        .skillc("approve")
        .says(Machine::approval_in(&refusal))
        .stdout;
    assert!(!waiting.contains("unanswered"), "{waiting}");
}

#[test]
fn tools_that_are_always_denied_are_left_out_of_the_list() {
    let for_others = r#"action "audit" { effect stdout args { n: number } tool "cloud/audit"
        require envelope.sender_id == "auditor" }
    action "look" { effect stdout tool "cloud/look" require envelope.sender_id == "agent" }"#;
    let machine = Machine::enforcing(&format!("{DEPLOY}{for_others}"));
    machine.configure("[mcp]\npass = [\"cloud/list\"]");
    let tools = |names: &[&str]| {
        Vec::from_iter(
            names
                .iter()
                .map(|name| json!({"name": name, "max": u64::MAX})),
        )
    };
    let listing =
        |id: u32, names| json!({"id": id, "result": {"tools": tools(names), "nextCursor": "b"}});
    let all = ["ship-it", "wipe", "audit", "look", "list"];
    // The server, `cat`, repeats these answers. Only the first is one to a `tools/list`.
    let request = json!({"id": 1, "method": "tools/list"});
    let printed = answer(
        &machine,
        &format!("{request}\n{}\n{}", listing(1, &all), listing(2, &all)),
    );
    let lines: Vec<Value> = printed
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        lines,
        [
            request,
            listing(1, &["ship-it", "look", "list"]),
            listing(2, &all)
        ]
    );
    assert!(machine.log().is_empty());
}

#[test]
fn a_signal_to_the_proxy_reaches_the_server() {
    let machine = leased(DEPLOY);
    let server = "trap 'echo stopping; exit' TERM; exec 3<&0; cat <&3 & echo ready; wait";
    let mut proxy = machine.command("mcp -- sh -c");
    let proxy = proxy
        .arg(server)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut proxy = proxy.spawn().unwrap();
    let mut lines = BufReader::new(proxy.stdout.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "ready");
    run(
        Command::new("sh").args(["-c", &format!("kill {}", proxy.id())]),
        b"",
    )
    .exits(0);
    assert_eq!(lines.next().unwrap().unwrap(), "stopping");
    // The server's `cat` lives on, and the proxy ends all the same.
    assert!(lines.next().is_none());
    proxy.wait().unwrap();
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
