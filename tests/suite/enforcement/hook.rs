//! `skillc hook`.

use serde_json::json;

use super::{DEPLOY, Machine, leased};
use crate::support::{Folder, Ran, repository, run};

const PHASED: &str = r#"skill "trial" phases idle, quoted
action "quote" { effect net_read command "wallet quote" from idle, quoted -> quoted }
action "send" {
  effect net_write args { n: number } command "wallet send {n}" from quoted -> idle
  require args.n <= 50 else confirm limit budget: sum(args.n) <= 100 per 1d
}"#;

#[test]
fn a_lease_opens_the_way_and_its_revocation_shuts_it() {
    let machine = Machine::enforcing(DEPLOY);
    machine.gets("cat skill/ship.sh", "pass");
    machine.gets("SHIP staging", "ask there is no lease");
    machine
        .skillc("lease grant deploy --for 10m --to another")
        .exits(0);
    machine
        .skillc("lease grant depoly --for 10m")
        .exits(0)
        .says("did you mean \"deploy\"");
    machine.gets("SHIP staging", "ask");
    machine.skillc("lease grant deploy --for 10m").exits(0);
    machine
        .skillc("lease list")
        .says("\"deploy\" of trial to agent, for another 10m");
    machine.gets("cd skill && X=1 ./ship.sh --target staging", "pass");
    machine.gets("SHIP staging; SHIP prod --force", "deny args.target");
    machine.gets("SHIP $WHERE", "ask known only at run time");
    machine.skillc("lease revoke deploy").exits(0);
    machine.gets("SHIP staging", "ask");
    machine
        .skillc("log")
        .says("deny    trial deploy {\"target\":\"prod\"} (claude-code)")
        .says("held back");
}

#[test]
fn a_command_that_the_agent_runs_in_the_background_is_asked_about() {
    let machine = leased(DEPLOY);
    let input = json!({"command": "skill/ship.sh --target a", "run_in_background": true});
    machine.tool_gets("Bash", input, "ask");
}

#[test]
fn a_bound_tool_is_known_under_each_spelling_of_its_name() {
    let machine = leased(DEPLOY);
    for (tool, target, expected) in [
        ("mcp__cloud__ship_it", "staging", "pass"),
        ("mcp__cloud__ship_it", "prod", "deny"),
        ("mcp__plugin_x_cloud__ship-it", "prod", "deny"),
        ("mcp__other_cloud__ship-it", "prod", "pass"),
    ] {
        machine.tool_gets(tool, json!({"target": target}), expected);
    }
}

#[test]
fn each_command_of_a_line_sees_the_earlier_ones_and_none_counts_unless_all_are_allowed() {
    let machine = Machine::enforcing(PHASED);
    machine.gets(
        "wallet quote && wallet send 10 && wallet send 10",
        "deny phase",
    );
    machine.gets("wallet send 10", "deny phase");
    let tried = run(
        machine
            .command("hook --try")
            .arg("wallet quote; wallet send 1"),
        b"",
    );
    tried
        .exits(0)
        .says("allow: \"send\" of trial, with {\"n\":1}");
    assert_eq!(machine.log().len(), 4);
    machine.gets("wallet quote && wallet send 10", "pass");
}

#[test]
fn a_call_that_the_user_was_asked_about_counts_once_when_the_agent_reports_that_it_ran() {
    let machine = Machine::enforcing(PHASED);
    machine.gets("wallet quote && wallet send 10", "pass");
    machine.gets("wallet quote && wallet send 60 && wallet quote", "ask");
    machine.gets("wallet send 1", "deny phase");
    let mut ran = machine.event("Bash", json!({"command": ""}));
    ran["hook_event_name"] = json!("PostToolUse");
    for _ in 0..2 {
        assert_eq!(machine.hook("claude-code", &ran).exits(0).stdout, "");
    }
    machine.gets("wallet send 31", "deny budget");
    machine.gets("wallet send 30", "pass");
}

/// `denial` is a part of what blocks a call in that agent.
fn an_approval_lets_one_call_pass_once(agent: &str, tool: &str, denial: &str) {
    let machine = Machine::enforcing(DEPLOY);
    let ship = |target: &str| {
        let input = json!({"command": format!("skill/ship.sh --target {target}")});
        machine.hook(agent, &machine.event(tool, input)).exits(0)
    };
    let id = Machine::approval_in(&ship("staging").says(denial).stdout).to_owned();
    machine.skillc("approve").says(&id);
    machine
        .skillc(&format!("approve {id}"))
        .exits(0)
        .says("staging");
    ship("other").says(denial);
    assert_eq!(ship("staging").stdout, "");
    ship("staging").says(denial);
    machine.skillc(&format!("approve {id}")).exits(2);
}

#[test]
fn in_codex_an_approval_lets_one_call_pass_once() {
    an_approval_lets_one_call_pass_once("codex", "Bash", r#""permissionDecision":"deny""#);
}

#[test]
fn in_gemini_cli_an_approval_lets_one_call_pass_once() {
    an_approval_lets_one_call_pass_once("gemini-cli", "run_shell_command", r#""decision":"deny""#);
}

#[test]
fn the_agent_cannot_change_what_is_enforced() {
    let machine = Machine::enforcing(DEPLOY);
    machine.folder.write("state.json", "{}");
    machine.configure("[[state]]\nfile = \"../state.json\"");
    let refused = [
        "skillc lease grant deploy --for 1h",
        "/opt/skillc disable trial",
        "bash -c 'sudo skillc enable .'",
        "skillc approve 1",
        "skillc $VERB",
        "S=skillc; $S disable",
        "SKILLGUARD_HOME=/tmp skillc status",
        "export SKILLGUARD_HOME=/tmp",
        "env -u SKILLGUARD_HOME ls",
        "HOME=/tmp skillc run deploy",
        "echo > guard/config.toml",
        "rm -rf \"$SKILLGUARD_HOME\"",
        "rm -r gua*",
        "cd guard && rm config.toml",
        "sqlite3 ~/guard/skillguard.db 'delete from memory'",
        "sed -i s/a/b/ ~/.claude/settings.json",
        "rm -r .claude",
        "cp settings.json .claude/",
        "tee x/.claude/settings.local.json",
        "echo {} > state.json",
        "python3 -c \"open('$HOME/guard/config.toml', 'w')\"",
        "find guard -delete",
        "skillc lease grant --for 30m -- deploy -h",
        "node --eval \"fs.rmSync('$HOME/guard/config.toml')\"",
        "node -p \"fs.rmSync('$HOME/guard/config.toml')\"",
        "perl -ne \"unlink '$HOME/guard/config.toml'\"",
        "cp --target-directory=guard config.toml",
        "cp -rt guard config.toml",
    ];
    for command in refused {
        machine.gets(command, "deny Only the operator");
    }
    let passed = [
        "skillc status",
        "skillc lease list",
        "skillc enable --help",
        "skillc run deploy",
        "cat guard/config.toml",
        "echo skillc disable",
        "mv a ~",
        "rm -f *.o \"$F\"",
        "cp state.json b",
    ];
    for command in passed {
        machine.gets(command, "pass");
    }
    let path = json!({"file_path": machine.folder.path("skill/../guard/config.toml")});
    machine.tool_gets("Edit", path.clone(), "deny");
    machine.tool_gets("Read", path, "pass");
    let mention = json!({"file_path": "notes", "content": ".claude/settings.json"});
    machine.tool_gets("Write", mention, "pass");
    let patch = json!({"command": "*** Begin Patch\n*** Update File: .codex/hooks.json\n"});
    machine.tool_gets("apply_patch", patch, "deny");
}

#[test]
#[ignore = "needs Node"]
fn the_openclaw_plugin_blocks_asks_and_passes() {
    let machine = Machine::with(DEPLOY);
    machine.skillc("enable skill --host openclaw").exits(0);
    run(
        machine
            .at_home(machine.folder.command("node"))
            .arg(repository().join("tests/node/openclaw.mjs")),
        b"",
    )
    .exits(0);
    assert_eq!(machine.allowed_in_log(), 1);
    machine.skillc("log").says("approved in the host");
}

/// Runs a test of `PHASED` that has these steps.
fn policy_test(steps: &str) -> Ran {
    Folder::with_policy(&format!("{PHASED} test \"t\" {{ {steps} }}")).skillc("test")
}

#[test]
fn a_tests_call_counts_nothing_unless_all_of_it_is_allowed() {
    let steps = r#"
        call "wallet quote && wallet send 60" expect confirm
        call "wallet send 1" expect deny ["phase"]"#;
    policy_test(steps).exits(0);
}

#[test]
fn a_tests_call_may_be_unresolved_or_meet_no_binding() {
    let steps = r#"
        call "wallet quote"
        call "wallet send $N" expect confirm ["unresolved"]
        call "ls" expect allow"#;
    policy_test(steps).exits(0);
}

#[test]
fn a_test_that_fails_says_when_no_binding_concerns_its_call() {
    policy_test(r#"call "walet send 1" expect deny"#)
        .exits(1)
        .says("no binding concerns this call");
}
