//! A call that waits for a yes reserves its share of a hard limit.

use serde_json::{Value, json};

use super::Machine;
use crate::support::{Ran, run};

const BUDGET: &str = r#"skill "trial"
action "pay" {
  effect payment args { n: number } command "pay {n}" tool "bank/pay"
  confirm "money" limit budget: sum(args.n) <= 100 per 1d
}"#;

fn event(machine: &Machine, ticket: &str, amount: u32) -> Value {
    let mut event = machine.event("Bash", json!({"command": format!("pay {amount}")}));
    event["tool_use_id"] = json!(ticket);
    event
}

/// Has Claude Code's hook decide a payment, and gives `ask` or `deny`.
fn pay(machine: &Machine, ticket: &str, amount: u32) -> Value {
    let reply = machine.hook("claude-code", &event(machine, ticket, amount));
    reply.exits(0).json()["hookSpecificOutput"]["permissionDecision"].clone()
}

fn report_ran(machine: &Machine, ticket: &str) {
    let mut event = event(machine, ticket, 0);
    event["hook_event_name"] = json!("PostToolUse");
    machine.hook("claude-code", &event).exits(0);
}

/// Has Codex's hook decide a payment. Codex cannot ask, so the call waits under an id.
fn pay_in_codex(machine: &Machine, amount: u32) -> Ran {
    machine
        .hook("codex", &event(machine, "any", amount))
        .exits(0)
}

fn database(machine: &Machine) -> rusqlite::Connection {
    rusqlite::Connection::open(machine.folder.path("guard/skillguard.db")).unwrap()
}

#[test]
fn five_open_questions_cannot_spend_one_budget_five_times() {
    let machine = Machine::enforcing(BUDGET);
    let tickets = ["a", "b", "c", "d", "e"];
    let verdicts = tickets.map(|ticket| pay(&machine, ticket, 80));
    assert_eq!(verdicts, ["ask", "deny", "deny", "deny", "deny"]);
    for ticket in tickets {
        report_ran(&machine, ticket);
    }
    assert_eq!(pay(&machine, "f", 21), "deny");
    assert_eq!(pay(&machine, "g", 20), "ask");
}

#[test]
fn the_denial_says_how_much_is_reserved() {
    let machine = Machine::enforcing(BUDGET);
    pay(&machine, "a", 80);
    machine.gets(
        "pay 30",
        "deny and 80 is reserved for calls that wait for a yes",
    );
}

#[test]
fn a_ticket_that_is_asked_about_again_reserves_once() {
    let machine = Machine::enforcing(BUDGET);
    assert_eq!(pay(&machine, "a", 80), "ask");
    assert_eq!(pay(&machine, "a", 80), "ask");
    assert_eq!(pay(&machine, "b", 20), "ask");
}

#[test]
fn a_reservation_expires_and_a_late_yes_is_still_charged() {
    let machine = Machine::enforcing(BUDGET);
    pay(&machine, "a", 80);
    let ten_minutes_pass = "UPDATE reservations SET expires_at = expires_at - 600";
    database(&machine).execute(ten_minutes_pass, []).unwrap();
    assert_eq!(pay(&machine, "b", 30), "ask");
    report_ran(&machine, "a");
    assert_eq!(pay(&machine, "b", 30), "deny");
}

#[test]
fn a_no_that_the_agent_reports_frees_the_share() {
    let machine = Machine::enforcing(BUDGET);
    let mut call = json!({"toolName": "exec", "toolCallId": "a", "params": {"command": "pay 80"}});
    machine.hook("openclaw", &call).says("requireApproval");
    assert_eq!(pay(&machine, "b", 30), "deny");
    call["skillguard_answer"] = json!("declined");
    machine.hook("openclaw", &call).exits(0);
    assert_eq!(pay(&machine, "b", 100), "ask");
}

#[test]
fn an_approval_reserves_and_is_not_blocked_by_its_own_reservation() {
    let machine = Machine::enforcing(BUDGET);
    let id = Machine::approval_in(&pay_in_codex(&machine, 80).stdout).to_owned();
    pay_in_codex(&machine, 80).says(&id);
    pay_in_codex(&machine, 21).says("is reserved");
    machine.skillc(&format!("approve {id}")).exits(0);
    pay_in_codex(&machine, 21).says("is reserved");
    assert_eq!(pay_in_codex(&machine, 80).stdout, "");
    pay_in_codex(&machine, 21).says("80 already used");
    pay_in_codex(&machine, 20).says("skillc approve");
}

#[test]
fn a_refused_approval_frees_the_share() {
    let machine = Machine::enforcing(BUDGET);
    let id = Machine::approval_in(&pay_in_codex(&machine, 80).stdout).to_owned();
    machine.skillc(&format!("approve {id} --deny")).exits(0);
    pay_in_codex(&machine, 100).says("skillc approve");
}

#[test]
fn a_call_that_passes_with_a_lease_gives_back_what_it_reserved() {
    let policy = BUDGET.replace(r#"confirm "money""#, "use operator_lease(30m) else confirm");
    let machine = Machine::enforcing(&policy);
    pay_in_codex(&machine, 60).says("skillc approve");
    machine.skillc("lease grant pay --for 10m").exits(0);
    assert_eq!(pay_in_codex(&machine, 60).stdout, "");
    assert_eq!(pay_in_codex(&machine, 40).stdout, "");
}

#[test]
fn trying_a_command_reserves_nothing() {
    let machine = Machine::enforcing(BUDGET);
    run(machine.command("hook --try").arg("pay 80"), b"").says("confirm");
    assert_eq!(pay(&machine, "a", 100), "ask");
}

#[test]
fn an_mcp_question_reserves_until_its_call_is_cancelled() {
    let machine = Machine::enforcing(BUDGET);
    let call = |id: u32, amount: u32| {
        let params = json!({"name": "pay", "arguments": {"n": amount}});
        json!({"id": id, "method": "tools/call", "params": params})
    };
    let messages = [
        json!({"id": 0, "method": "initialize", "params": {"capabilities": {"elicitation": {}}}}),
        call(1, 80),
        call(2, 30),
        json!({"method": "notifications/cancelled", "params": {"requestId": 1}}),
        call(3, 30),
    ];
    let input: String = messages.map(|message| format!("{message}\n")).concat();
    // `cat` is the server, and its echoes do not name Skillguard.
    let proxy = run(&mut machine.command("mcp -- cat"), input.as_bytes()).exits(0);
    let replies: Vec<_> = proxy
        .stdout
        .lines()
        .filter(|line| line.contains("Skillguard"))
        .collect();
    assert_eq!(replies.len(), 3, "{replies:?}");
    assert!(replies[0].contains("elicitation/create"), "{}", replies[0]);
    assert!(replies[1].contains("80 is reserved"), "{}", replies[1]);
    assert!(replies[2].contains("elicitation/create"), "{}", replies[2]);
}

#[test]
fn a_ticket_of_the_first_release_is_charged() {
    let machine = Machine::enforcing(BUDGET);
    let envelope = json!({
        "id": "m", "type": "command", "sender_id": "agent", "recipient_id": "trial", "task_id": "m",
        "payload": {"action": "pay", "args": {"n": 80}},
    });
    let calls = json!([{
        "skill": "trial", "action": "pay", "args": r#"{"n":80}"#,
        "envelope": envelope.to_string(), "state": r#"{"host":{"cwd":"/"}}"#,
    }]);
    let row = [skillguard_hosts::digest(r#""old""#), calls.to_string()];
    database(&machine)
        .execute("INSERT INTO tickets VALUES (?1, ?2, 1e12)", row)
        .unwrap();
    report_ran(&machine, "old");
    machine.gets("pay 21", "deny 80 already used");
}
