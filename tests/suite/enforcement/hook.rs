//! `skillc hook` and `skillc run`.

use serde_json::json;

use super::{DEPLOY, Machine};
use crate::support::{Folder, repository, run};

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
        .says("\"deploy\" to agent, for another 10m");
    machine.gets("cd skill && X=1 ./ship.sh --target staging", "pass");
    machine.gets("SHIP staging; SHIP prod --force", "deny args.target");
    machine.gets("SHIP $WHERE", "ask known only at run time");
    assert!(
        machine
            .uses(
                "Bash",
                json!({"command": "skill/ship.sh --target a", "run_in_background": true})
            )
            .starts_with("ask")
    );
    assert_eq!(
        machine.uses("mcp__cloud__ship_it", json!({"target": "staging"})),
        "pass"
    );
    assert!(
        machine
            .uses("mcp__plugin_x_cloud__ship-it", json!({"target": "prod"}))
            .starts_with("deny")
    );
    assert_eq!(
        machine.uses("mcp__other_cloud__ship-it", json!({"target": "prod"})),
        "pass"
    );
    machine.skillc("lease revoke deploy").exits(0);
    machine.gets("SHIP staging", "ask");
    machine
        .skillc("log")
        .says("deny    trial deploy {\"target\":\"prod\"} (claude-code)")
        .says("held back");
}

#[test]
fn memory_runs_through_a_chain_and_changes_only_if_all_of_it_is_allowed() {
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

    // A call that the user was asked about counts once the host reports that it ran.
    machine.gets("wallet quote && wallet send 60 && wallet quote", "ask");
    machine.gets("wallet send 1", "deny phase");
    let mut ran = machine.event("Bash", json!({"command": ""}));
    ran["hook_event_name"] = json!("PostToolUse");
    (0..2).for_each(|_| assert_eq!(machine.hook("claude-code", &ran).exits(0).stdout, ""));
    machine.gets("wallet send 31", "deny budget");
    machine.gets("wallet send 30", "pass");
}

#[test]
fn a_host_that_cannot_ask_gets_an_approval_for_that_one_call() {
    for (host, tool, denial) in [
        ("codex", "Bash", "\"permissionDecision\":\"deny\""),
        ("gemini-cli", "run_shell_command", "\"decision\":\"deny\""),
    ] {
        let machine = Machine::enforcing(DEPLOY);
        let ask = |target: &str| {
            machine
                .hook(
                    host,
                    &machine.event(
                        tool,
                        json!({"command": format!("skill/ship.sh --target {target}")}),
                    ),
                )
                .exits(0)
        };
        let id = Machine::approval_in(&ask("staging").says(denial).stdout).to_owned();
        machine.skillc("approve").says(&id);
        machine
            .skillc(&format!("approve {id}"))
            .exits(0)
            .says("staging");
        ask("other").says(denial);
        assert_eq!(ask("staging").stdout, "");
        ask("staging").says(denial);
        machine.skillc(&format!("approve {id}")).exits(2);
    }
    let machine = Machine::enforcing(DEPLOY);
    machine
        .hook(
            "codex",
            &machine.event("Bash", json!({"command": "./ship.sh --target prod"})),
        )
        .says("args.target");
    machine
        .hook(
            "gemini-cli",
            &machine.event(
                "run_shell_command",
                json!({"command": "./ship.sh --target prod", "dir_path": "skill"}),
            ),
        )
        .says("args.target");
    machine
        .hook(
            "gemini-cli",
            &machine.event("mcp_cloud_ship-it", json!({"target": "prod"})),
        )
        .says("args.target");
}

#[test]
fn the_agent_cannot_change_what_is_enforced() {
    let machine = Machine::enforcing(DEPLOY);
    machine.0.write("state.json", "{}");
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
    refused
        .iter()
        .for_each(|command| machine.gets(command, "deny Only the operator"));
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
    passed
        .iter()
        .for_each(|command| machine.gets(command, "pass"));
    let path = json!({"file_path": machine.0.path("skill/../guard/config.toml")});
    assert!(machine.uses("Edit", path.clone()).starts_with("deny"));
    assert_eq!(
        [
            machine.uses("Read", path),
            machine.uses(
                "Write",
                json!({"file_path": "notes", "content": ".claude/settings.json"})
            )
        ],
        ["pass", "pass"]
    );
    assert!(
        machine
            .uses(
                "apply_patch",
                json!({"command": "*** Begin Patch\n*** Update File: .codex/hooks.json\n"})
            )
            .starts_with("deny")
    );
}

#[test]
fn run_starts_the_script_only_on_allow_and_without_a_shell() {
    let machine = Machine::enforcing(DEPLOY);
    let asked = machine.skillc("run deploy --arg target=a").exits(1);
    assert_eq!(asked.stdout, "");
    machine
        .skillc(&format!("approve {}", Machine::approval_in(&asked.stderr)))
        .exits(0);
    assert_eq!(
        machine.skillc("run deploy --arg target=a").exits(0).stdout,
        "shipped --target a\n"
    );
    machine.skillc("lease grant deploy --for 1m").exits(0);
    assert_eq!(
        machine
            .skillc(r#"run deploy --args {"target":"$(id);*"}"#)
            .exits(0)
            .stdout,
        "shipped --target $(id);*\n"
    );
    assert_eq!(
        machine
            .skillc("run deploy --arg target=prod")
            .exits(1)
            .says("args.target")
            .stdout,
        ""
    );
    machine
        .skillc("run deploy")
        .exits(1)
        .says("args.target is missing");
    machine.skillc("run depoly").exits(2).says("did you mean");
}

#[test]
#[ignore = "needs Python"]
fn run_asks_on_a_terminal() {
    let machine = Machine::enforcing(DEPLOY);
    for (answer, runs) in [("n\n", false), ("y\n", true)] {
        let mut python = machine.at_home(machine.0.command("python3"));
        python.args([
            "-c",
            "import pty, sys; pty.spawn(sys.argv[1:])",
            env!("CARGO_BIN_EXE_skillc"),
            "run",
            "deploy",
            "--arg",
            "target=a",
        ]);
        assert_eq!(
            run(&mut python, answer.as_bytes())
                .says("[y/N]")
                .stdout
                .contains("shipped"),
            runs
        );
    }
}

#[test]
#[ignore = "needs Node"]
fn the_openclaw_plugin_blocks_asks_and_passes() {
    let machine = Machine::with(DEPLOY);
    machine.skillc("enable skill --host openclaw").exits(0);
    run(
        machine
            .at_home(machine.0.command("node"))
            .arg(repository().join("tests/node/openclaw.mjs")),
        b"",
    )
    .exits(0);
    assert!(
        machine
            .log()
            .iter()
            .any(|entry| entry["note"] == "approved in the host")
    );
}

#[test]
fn a_policys_test_can_call_a_command_line() {
    let test = |steps: &str| {
        Folder::with_policy(&format!("{PHASED} test \"t\" {{ {steps} }}")).skillc("test")
    };
    test(
        r#"call "wallet quote && wallet send 60" expect confirm call "wallet send 1" expect deny ["phase"]"#,
    )
    .exits(0);
    test(r#"call "wallet quote" call "wallet send $N" expect confirm ["unresolved"] call "ls" expect allow"#)
        .exits(0);
    test(r#"call "walet send 1" expect deny"#)
        .exits(1)
        .says("no binding concerns this call");
}
