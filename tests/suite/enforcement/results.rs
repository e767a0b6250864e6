//! Sessions, and moves that wait for the result of a call.

use serde_json::json;

use super::machine::Machine;
use crate::support::run;

const SITE: &str = r#"skill "trial" phases unstaged, staged, released by args.commit
action "stage" {
  effect net_write args { commit: string }
  command "site stage {commit}" tool "site/stage"
  from unstaged, staged -> staged on success
  require args.commit != "big" else confirm
}
action "release" { effect net_write args { commit: string } command "site release {commit}" from staged -> released }
action "announce" { effect net_write args { commit: string } command "site announce {commit}" from released }
action "test" { effect net_write args { commit: string } command "test {commit} = good" from unstaged -> staged on success }
program "test" else pass"#;

#[test]
fn only_a_command_whose_success_is_the_lines_makes_its_move() {
    let machine = Machine::enforcing(SITE);
    for (number, (line, moves)) in [
        ("site stage N", true),
        ("cd skill && timeout 9 site stage N 2>&1 && echo done", true),
        ("echo start; (echo y | site stage N)", true),
        ("site stage N || true", false),
        ("true || site stage N", false),
        ("site stage N; echo done", false),
        ("site stage N | tee log", false),
        ("! site stage N", false),
        ("site stage N &", false),
        ("echo $(site stage N)", false),
        ("if site stage N; then :; fi", false),
        ("bash -c 'site stage N; true'", false),
        ("test -e x && exit 0; site stage N", false),
        ("trap 'exit 0' EXIT; site stage N", false),
        ("exec true && site stage N", false),
    ]
    .into_iter()
    .enumerate()
    {
        machine.gets(&line.replace(" N", &format!(" c{number}")), "pass");
        machine.gets(&format!("site announce c{number}"), "deny");
        machine.reports("PostToolUse");
        let released = machine.uses(
            "Bash",
            json!({"command": format!("site release c{number}")}),
        );
        assert_eq!(released == "pass", moves, "{line}");
    }
}

#[test]
fn a_call_that_fails_or_goes_on_in_the_background_moves_nothing() {
    let machine = Machine::enforcing(SITE);
    machine.gets("site stage a", "pass");
    machine.reports("PostToolUseFailure");
    machine.reports("PostToolUse");
    machine.gets("site release a", "deny phase");
    machine.gets("site stage a", "pass");
    let mut event = machine.event("Bash", json!({}));
    event["hook_event_name"] = "PostToolUse".into();
    event["tool_response"] = json!({"backgroundTaskId": "b1"});
    machine.hook("claude-code", &event).exits(0);
    machine.gets("site release a", "deny phase");
}

#[test]
fn the_later_commands_of_a_chain_see_the_move_and_it_holds_only_if_the_chain_succeeds() {
    let machine = Machine::enforcing(SITE);
    machine.gets("site stage a; site release a", "deny phase");
    for (commit, first_verdict) in [("a", "pass"), ("big", "ask")] {
        for (ending, expected) in [("PostToolUseFailure", "deny"), ("PostToolUse", "pass")] {
            machine.gets(
                &format!("site stage {commit} && site release {commit}"),
                first_verdict,
            );
            machine.reports(ending);
            machine.gets(&format!("site announce {commit}"), expected);
        }
        machine.gets(&format!("site release {commit}"), "deny phase");
    }
}

#[test]
fn run_and_the_proxy_report_results_too() {
    let machine = Machine::enforcing(SITE);
    machine.skillc("run test --arg commit=bad").exits(2);
    machine.skillc("run test --arg commit=good").exits(0);
    machine.each_gets(&[("site release bad", "deny"), ("site release good", "pass")]);
    for (commit, is_error, expected) in [("x", true, "deny"), ("y", false, "pass")] {
        let reply =
            json!({"jsonrpc": "2.0", "id": 1, "result": {"content": [], "isError": is_error}});
        machine
            .folder
            .write("server.sh", format!("read line; echo '{reply}'"));
        let params = json!({"name": "stage", "arguments": {"commit": commit}});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        run(
            &mut machine.command("mcp -- sh server.sh"),
            format!("{call}\n").as_bytes(),
        )
        .says("isError");
        machine.gets(&format!("site release {commit}"), expected);
    }
}

#[test]
fn an_agent_that_reports_no_results_is_refused() {
    let machine = Machine::with(SITE);
    machine
        .skillc("enable skill --host codex")
        .exits(1)
        .says("no result of a call comes from codex");
    machine.skillc("status").says("nothing is enabled");
}

#[test]
fn one_conversations_step_opens_no_phase_for_another() {
    let machine = Machine::enforcing(
        r#"skill "trial" phases fresh, quoted by session
        action "quote" { effect net_read command "shop quote" from fresh, quoted -> quoted }
        action "buy" { effect net_write command "shop buy" from quoted -> fresh require state.host.project like "*/skill" }"#,
    );
    machine.folder.write("skill/.git/HEAD", "");
    machine.folder.write("skill/below/file", "");
    for (session, command, passes) in [
        ("one", "shop quote", true),
        ("two", "shop buy", false),
        ("one", "shop buy", true),
    ] {
        let mut event = machine.event("Bash", json!({"command": command}));
        event["session_id"] = session.into();
        event["cwd"] = json!(machine.folder.path("skill/below"));
        assert_eq!(
            machine.hook("claude-code", &event).stdout.is_empty(),
            passes,
            "{session} {command}"
        );
    }
}

#[test]
fn a_waiting_call_reserves_its_share_of_its_own_key_alone() {
    let machine = Machine::enforcing(
        r#"skill "trial" action "tip" {
          effect net_write args { to: string, n: integer } command "tip {to} {n}"
          limit each: 1 per 1d by args.to require args.n < 5 else confirm
        }"#,
    );
    let mut asked = machine.event("Bash", json!({"command": "tip ann 9"}));
    asked["tool_use_id"] = "other".into();
    machine.hook("claude-code", &asked).says("ask");
    machine.each_gets(&[("tip ann 1", "deny reserved"), ("tip bob 1", "pass")]);
}
