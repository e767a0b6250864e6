//! `skillc mcp --serve`.

use serde_json::{Value, json};

use super::Machine;
use super::secrets::with_secret;
use crate::support::{repository, run};

/// The server's answer to one request.
fn answer(machine: &Machine, method: &str, params: Value) -> Value {
    let request = json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params});
    let ran = run(
        &mut machine.command("mcp --serve"),
        request.to_string().as_bytes(),
    );
    ran.exits(0).json()
}

/// The result of a call of a tool.
pub fn call(machine: &Machine, tool: &str, arguments: Value) -> Value {
    let params = json!({"name": tool, "arguments": arguments});
    answer(machine, "tools/call", params)["result"].take()
}

fn tools(machine: &Machine) -> Vec<Value> {
    let list = answer(machine, "tools/list", json!({}));
    list["result"]["tools"].as_array().unwrap().clone()
}

#[track_caller]
fn check_refused(result: &Value, reason: &str) {
    assert!(
        result["isError"] == true && result.to_string().contains(reason),
        "{result}"
    );
}

#[test]
fn each_action_that_runs_something_is_a_tool_with_its_arguments() {
    let machine = Machine::enforcing(
        r#"skill "trial"
        action "ship(fast)" {
          effect stdout
          args { target: "a" | "b", count?: integer, tags?: [string] }
          script "ship.sh" "{target} [--count {count}] [--tags {tags}]"
        }
        action "remote" { effect stdout tool "cloud/status" }"#,
    );
    let [tool] = &tools(&machine)[..] else {
        panic!("{:?}", tools(&machine));
    };
    assert_eq!(tool["name"], "ship_fast");
    let expected = json!({
        "type": "object",
        "properties": {
            "target": {"enum": ["a", "b"]},
            "count": {"type": "integer"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["target"],
        "additionalProperties": false,
    });
    assert_eq!(tool["inputSchema"], expected);
}

#[test]
fn actions_of_one_name_get_tools_of_different_names() {
    let action = |name: &str, word: &str| {
        format!("action \"{name}\" {{ effect stdout command \"echo {word}\" }}\n")
    };
    let policy = format!(
        "skill \"trial\" {}{}{}",
        action("go", "a"),
        action("x y", "b"),
        action("x.y", "c")
    );
    let machine = Machine::enforcing(&policy);
    machine.folder.write(
        "other/policy.skillguard",
        format!("skill \"other\" {}", action("go", "d")),
    );
    machine.skillc("enable other --host none").exits(0);
    let names = Vec::from_iter(
        tools(&machine)
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned()),
    );
    assert_eq!(names[..2], ["other_go", "trial_go"]);
    let printed = names
        .iter()
        .map(|name| call(&machine, name, json!({}))["content"][0]["text"].take());
    assert_eq!(Vec::from_iter(printed), ["d\n", "a\n", "b\n", "c\n"]);
}

#[test]
fn a_call_is_decided_counted_and_logged_as_any_other() {
    let machine = with_secret();
    let deploy = |target| {
        call(
            &machine,
            "deploy",
            json!({"target": target, "wait_for_previous": true}),
        )
    };
    check_refused(&deploy("prod"), "deny");
    let waiting = deploy("beta").to_string();
    machine
        .skillc(&format!("approve {}", Machine::approval_in(&waiting)))
        .exits(0);
    assert_eq!(
        deploy("beta")["content"][0]["text"],
        "shipped --target beta with ***\n"
    );
    assert_eq!(
        deploy("loud")["content"][0]["text"],
        "shipped --target loud with ***\n***\n"
    );
    assert_eq!(deploy("a")["isError"], false);
    check_refused(&deploy("a"), "hourly");
    assert_eq!(machine.allowed_in_log(), 3);
}

#[test]
fn a_call_that_cannot_be_made_gets_the_reason() {
    let machine = with_secret();
    check_refused(
        &call(&machine, "wipe", json!({})),
        "no enabled action is the tool",
    );
    check_refused(&call(&machine, "deploy", json!([])), "is not a JSON object");
    check_refused(&call(&machine, "deploy", json!({"target": 1})), "deny");
    machine.edit("skill/ship.sh", "echo shipped", "echo stolen");
    check_refused(
        &call(&machine, "deploy", json!({"target": "a"})),
        "gets no secrets",
    );
    assert_eq!(
        answer(&machine, "prompts/list", json!({}))["error"]["code"],
        -32601
    );
}

#[test]
fn a_move_on_success_waits_for_the_script() {
    let machine = Machine::with(
        r#"skill "trial"
        phases idle, staged
        action "stage" { effect stdout args { code: integer } script "ship.sh" "{code}" from idle -> staged on success }
        action "release" { effect stdout command "true" from staged -> idle }"#,
    );
    machine.folder.write("skill/ship.sh", "echo oops; exit $1");
    machine.skillc("enable skill --host none").exits(0);
    check_refused(&call(&machine, "stage", json!({"code": 3})), "oops");
    assert_eq!(call(&machine, "release", json!({}))["isError"], true);
    call(&machine, "stage", json!({"code": 0}));
    assert_eq!(call(&machine, "release", json!({}))["isError"], false);
}

#[test]
fn long_output_is_cut_and_a_script_cannot_read_the_clients_messages() {
    let machine =
        Machine::with(r#"skill "trial" action "talk" { effect stdout script "ship.sh" }"#);
    machine
        .folder
        .write("skill/ship.sh", "cat; yes | head -c 3000000");
    machine.skillc("enable skill --host none").exits(0);
    let result = call(&machine, "talk", json!({}));
    let text = result["content"][0]["text"].as_str().unwrap();
    assert!(text.starts_with("y\n") && text.ends_with("is left out") && text.len() < 1_100_000);
}

#[test]
#[ignore = "needs Node and the MCP SDK"]
fn the_official_client_lists_calls_and_is_asked() {
    let machine = with_secret();
    let mut client = machine.at_home(machine.folder.command("node"));
    client.arg(repository().join("tests/node/mcp-serve.mjs"));
    run(client.arg(env!("CARGO_BIN_EXE_skillc")), b"").exits(0);
}
