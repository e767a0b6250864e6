//! What `enable` and `status` say about whether an agent will run the hook. `tests/agents/status.mjs`
//! checks such cases against the real agents.

use super::{DEPLOY, Machine, OTHER};

fn enabled_for(agent: &str) -> Machine {
    let machine = Machine::with(DEPLOY);
    machine
        .skillc(&format!("enable skill --host {agent}"))
        .exits(0);
    machine
}

#[test]
fn a_setting_that_switches_the_hook_off_is_named_and_fails_enable() {
    for (agent, file, text) in [
        (
            "claude-code",
            ".claude/settings.json",
            r#"{"disableAllHooks": true}"#,
        ),
        ("codex", ".codex/config.toml", "[features]\nhooks = false"),
        (
            "gemini-cli",
            ".gemini/settings.json",
            r#"{"hooksConfig": {"enabled": false}}"#,
        ),
        (
            "openclaw",
            ".openclaw/openclaw.json",
            "{plugins: {enabled: false}, // mine\n}",
        ),
        (
            "copilot-cli",
            ".copilot/hooks/skillguard.json",
            r#"{"disableAllHooks": true}"#,
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "plugins:\n  disabled: [skillguard]\n",
        ),
        (
            "pi",
            ".pi/agent/settings.json",
            r#"{"extensions": ["!**/skillguard/**"]}"#,
        ),
        (
            "vscode",
            ".config/Code/User/settings.json",
            r#"{"chat.useHooks": false}"#,
        ),
    ] {
        let machine = Machine::with(DEPLOY);
        machine.folder.write(file, text);
        let enabled = machine.skillc(&format!("enable skill --host {agent}"));
        assert!(!enabled.stderr.contains("it stopped"), "{}", enabled.stderr);
        enabled
            .exits(2)
            .says(&format!("error: {agent} is NOT guarded"));
        machine
            .skillc("status")
            .exits(0)
            .says(&format!("NOT enforced in {agent}"))
            .says("will NOT run the hook");
    }
}

#[test]
fn a_project_that_switches_hooks_off_is_a_gap_for_its_own_skills() {
    let machine = Machine::with(DEPLOY);
    machine
        .folder
        .write("app/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    machine.folder.write("other/policy.skillguard", OTHER);
    machine
        .skillc("enable other --host claude-code")
        .exits(0)
        .says("it stopped");
    machine
        .skillc("enable skill --host claude-code --project app")
        .exits(0)
        .says("warning: claude-code is NOT fully guarded: `disableAllHooks` in");
    machine
        .skillc("status")
        .says("every folder\n  enforced by a hook in claude-code")
        .says("app\n  NOT fully enforced in claude-code");
    machine.folder.write(
        "app/.claude/settings.local.json",
        r#"{"disableAllHooks": false}"#,
    );
    machine
        .skillc("status")
        .says("app\n  enforced by a hook in claude-code");
}

#[test]
fn an_agent_that_waits_for_consent_is_not_said_to_enforce() {
    for (agent, fix) in [
        ("codex", "`/hooks`"),
        ("openclaw", "openclaw plugins enable skillguard"),
    ] {
        let machine = enabled_for(agent);
        machine
            .skillc("enable skill")
            .exits(0)
            .says("NOT guarded yet");
        machine
            .skillc("status")
            .says(&format!("NOT enforced in {agent}"))
            .says(fix);
    }
}

#[test]
fn gemini_cli_enforces_only_where_the_longest_rule_trusts_the_folder() {
    let machine = Machine::with(DEPLOY);
    machine
        .skillc("enable skill --host gemini-cli --project skill")
        .exits(0);
    let rule = |path, level| format!("{:?}: {level:?}", machine.folder.path(path));
    for (rules, standing) in [
        (vec![], "NOT fully"),
        (vec![rule("", "TRUST_FOLDER")], "enforced by a hook"),
        (vec![rule("other", "TRUST_PARENT")], "enforced by a hook"),
        (
            vec![rule("", "TRUST_FOLDER"), rule("skill", "DO_NOT_TRUST")],
            "NOT fully",
        ),
    ] {
        let rules = format!("{{{}}}", rules.join(","));
        machine.folder.write(".gemini/trustedFolders.json", rules);
        machine.skillc("status").says(standing);
    }
}

#[test]
fn an_agent_that_no_test_runs_is_never_said_to_enforce() {
    for agent in ["cursor", "vscode"] {
        let status = enabled_for(agent).skillc("status").says("untested").stdout;
        assert!(!status.contains("enforced"), "{status}");
    }
}

#[test]
fn status_says_when_the_agent_last_ran_the_hook_and_a_trial_is_no_such_time() {
    let machine = enabled_for("claude-code");
    machine.skillc("status").exits(0);
    machine.skillc("status").says("has not run the hook yet");
    machine.gets("ls", "pass");
    machine.skillc("status").says("s ago\n");
    let settings = std::fs::File::open(machine.folder.path(".claude/settings.json")).unwrap();
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(60);
    settings.set_modified(later).unwrap();
    machine
        .skillc("status")
        .says("its settings have changed since");
}

#[test]
fn a_hook_whose_program_lets_everything_through_is_found_out() {
    let machine = enabled_for("claude-code");
    machine.edit(
        ".claude/settings.json",
        env!("CARGO_BIN_EXE_skillc"),
        "/bin/true",
    );
    machine
        .skillc("status")
        .says("NOT enforced")
        .says("the hook let \"skillc disable\" through");
}

#[test]
fn a_guarded_command_that_stands_inline_in_the_skill_is_warned_of() {
    let machine = Machine::with(DEPLOY);
    let text = "Today is !`date`. Now: !`${CLAUDE_SKILL_DIR}/ship.sh --target $ARGUMENTS`";
    machine.folder.write("skill/SKILL.md", text);
    let printed = machine
        .skillc("enable skill --host claude-code")
        .exits(0)
        .stderr;
    assert_eq!(
        printed.matches("warning: SKILL.md runs").count(),
        1,
        "{printed}"
    );
}
