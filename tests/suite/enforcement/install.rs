//! How the hook gets into an agent's files, stays there, and leaves them again.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use skillguard_hosts::agents::Agent;

use super::{DEPLOY, Machine, OTHER};
use crate::support::{run, snapshot};

const CLAUDE: &str = ".claude/settings.json";
const PROD: &str = "skill/ship.sh --target prod";
const SKILLC: &str = env!("CARGO_BIN_EXE_skillc");

/// A user's settings, with all that an edit could spoil. `EXTRA` is for what one agent takes.
const SETTINGS: &str = "\u{feff}{\r\n\
    \tEXTRA\r\n\
    \t\"description\": 9007199254740993,\r\n\
    \t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"mine\"}]}]}\r\n\
    }\r\n";

fn disable_gives_the_settings_back(agent: &str, file: &str, extra: &str) {
    let machine = Machine::with(DEPLOY);
    let enable = format!("enable skill --host {agent}");
    let settings = SETTINGS.replace("EXTRA", extra);
    machine.folder.write(file, &settings);
    machine.skillc(&enable).exits(0);
    let enabled = machine.folder.read(file);
    for kept in [extra, "9007199254740993", "\"mine\""] {
        assert!(enabled.contains(kept), "no {kept} in {enabled}");
    }
    assert_eq!(enabled.starts_with('\u{feff}'), agent == "claude-code");
    machine.skillc(&enable).exits(0).says("equivalent");
    assert_eq!(machine.folder.read(file), enabled);
    machine.skillc("disable skill").exits(0);
    assert_eq!(machine.folder.read(file), settings);

    machine.skillc(&enable).exits(0);
    machine.edit(file, "9007199254740993", "9007199254740995");
    machine.skillc("disable skill").exits(0);
    let expected = settings.replace("993", "995");
    let unspaced = |text: &str| text.replace(['\u{feff}', '\r', '\n', '\t'], "");
    assert_eq!(unspaced(&machine.folder.read(file)), unspaced(&expected));
    assert!(machine.log().is_empty());

    machine.folder.write(file, "{ broken");
    machine.skillc(&enable).exits(2).says("is left as it is");
    assert_eq!(machine.folder.read(file), "{ broken");
}

#[test]
fn disable_gives_the_settings_of_claude_code_back() {
    disable_gives_the_settings_back("claude-code", CLAUDE, "\"model\": \"opus\",");
}

#[test]
fn disable_gives_the_settings_of_codex_back() {
    disable_gives_the_settings_back("codex", ".codex/hooks.json", "");
}

#[test]
fn disable_gives_the_settings_of_gemini_cli_back() {
    disable_gives_the_settings_back("gemini-cli", ".gemini/settings.json", "// mine");
}

#[test]
fn every_agent_gets_a_hook_that_works_and_keeps_no_file_of_it() {
    for agent in Agent::ALL.map(Agent::name) {
        let machine = Machine::with(DEPLOY);
        let outside_guard = || {
            let mut files = snapshot(&machine.folder.path(""));
            files.retain(|name, _| !name.starts_with("guard/"));
            files
        };
        let before = outside_guard();
        let enabled = machine.skillc(&format!("enable skill --host {agent}"));
        enabled.exits(0).says(&format!("{agent}: registered in"));
        assert_ne!(outside_guard(), before, "{agent}");
        machine.skillc("disable trial").exits(0);
        assert_eq!(outside_guard(), before, "{agent}");
    }
}

#[test]
fn enable_refuses_settings_that_the_agent_would_drop_and_guards_the_other_agents() {
    for (agent, file, text, flaw) in [
        ("hermes", ".hermes/config.yaml", "a:\n- !env KEY\n", "a tag"),
        (
            "hermes",
            ".hermes/config.yaml",
            "plugins:\nplugins:\n",
            "duplicate",
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "a: &a\n  plugins: {enabled: [b]}\n<<: *a\n",
            "cannot edit",
        ),
        ("claude-code", CLAUDE, "{\n// mine\n}", "on line 2"),
        ("claude-code", CLAUDE, r#"{"model": "a",}"#, "on line 1"),
        (
            "claude-code",
            CLAUDE,
            r#"{"model": 5}"#,
            "`model` must be a string",
        ),
        (
            "claude-code",
            CLAUDE,
            r#"{"hooks": {}, "hooks": {}}"#,
            "`hooks` twice",
        ),
        (
            "codex",
            ".codex/hooks.json",
            r#"{"version": 1}"#,
            "`version`",
        ),
        (
            "gemini-cli",
            ".gemini/settings.json",
            r#"{"a": 1,}"#,
            "on line 1",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            r#"{"hooks": {"stop": [{}]}}"#,
            "`hooks.stop`",
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "plugins: [\n",
            "not valid YAML",
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "model:\n\tdefault: a\n",
            "line 2",
        ),
        (
            "hermes",
            ".hermes/config.yaml",
            "a: &x [b]\nplugins:\n  enabled: *x\n",
            "add `skillguard`",
        ),
    ] {
        let machine = Machine::with(DEPLOY);
        machine.folder.write(file, text);
        machine
            .skillc(&format!("enable skill --host {agent} --host pi"))
            .exits(2)
            .says(&format!("{agent} is NOT guarded"))
            .says(flaw);
        assert_eq!(machine.folder.read(file), text);
        machine
            .skillc("status")
            .says(&format!("NOT enforced in {agent}"))
            .says("enforced by a hook in pi");
    }
}

#[test]
fn hermes_has_the_plugin_added_to_its_list_however_that_is_written() {
    let file = ".hermes/config.yaml";
    for (before, after) in [
        ("", "plugins:\n  enabled:\n    - skillguard\n"),
        (
            "# mine\na: 1",
            "# mine\na: 1\nplugins:\n  enabled:\n    - skillguard\n",
        ),
        (
            "plugins:\nb: 2\n",
            "plugins: {enabled: [skillguard]}\nb: 2\n",
        ),
        ("plugins: {}\n", "plugins: {enabled: [skillguard]}\n"),
        (
            "plugins:\n  enabled: []\nb: 2\n",
            "plugins:\n  enabled: [skillguard]\nb: 2\n",
        ),
        (
            "plugins:\n  enabled: [a] # mine\n",
            "plugins:\n  enabled: [a, skillguard] # mine\n",
        ),
        (
            "plugins:\n  enabled:\n  - a\nb: 2\n",
            "plugins:\n  enabled:\n  - a\n  - skillguard\nb: 2\n",
        ),
        (
            "plugins:\n  enabled:\n    - a",
            "plugins:\n  enabled:\n    - a\n    - skillguard",
        ),
        (
            "plugins:\n  disabled: []\nb: 2\n",
            "plugins:\n  disabled: []\n  enabled: [skillguard]\nb: 2\n",
        ),
        (
            "plugins:\n  enabled: null\n",
            "plugins:\n  enabled: [skillguard]\n",
        ),
        (
            "\u{feff}plugins:\r\n  enabled: [a]\r\n",
            "\u{feff}plugins:\r\n  enabled: [a, skillguard]\r\n",
        ),
    ] {
        let machine = Machine::with(DEPLOY);
        machine.folder.write(file, before);
        machine.skillc("enable skill --host hermes").exits(0);
        assert_eq!(machine.folder.read(file).trim_end(), after.trim_end());
        machine.skillc("disable trial").exits(0);
        assert_eq!(machine.folder.read(file), before);
    }
}

#[test]
fn disable_takes_the_plugin_off_a_list_that_has_changed_since() {
    let machine = Machine::with(DEPLOY);
    let file = ".hermes/config.yaml";
    machine.skillc("enable skill --host hermes").exits(0);
    machine.folder.write(
        file,
        "plugins:\n  enabled:\n  - a\n  - skillguard\n  - b\nc: 1\n",
    );
    machine.skillc("disable trial").exits(0);
    assert_eq!(
        machine.folder.read(file),
        "plugins:\n  enabled:\n  - a\n  - b\nc: 1\n"
    );
}

#[test]
fn settings_that_are_a_link_stay_one() {
    for is_there in [true, false] {
        let machine = Machine::with(DEPLOY);
        machine.folder.write(".claude/notes", "");
        symlink("../dotfiles.json", machine.folder.path(CLAUDE)).unwrap();
        if is_there {
            machine.folder.write("dotfiles.json", "");
        }
        machine.skillc("enable skill").exits(0);
        machine.skillc("disable trial").exits(0);
        assert!(machine.folder.path(CLAUDE).is_symlink());
        assert_eq!(
            fs::read(machine.folder.path(CLAUDE)).ok(),
            is_there.then(Vec::new)
        );
    }
}

#[test]
fn each_profile_keeps_its_hook_until_the_last_skill_is_disabled() {
    let machine = Machine::enforcing(DEPLOY);
    let at_work = |arguments| machine.skillc_with("CLAUDE_CONFIG_DIR", "work", arguments);
    machine.folder.write("work/settings.json", "{}");
    at_work("status")
        .says("NOT fully enforced")
        .says("missing from");
    at_work("enable skill").exits(0);
    for file in [CLAUDE, "work/settings.json"] {
        machine
            .through_line(&machine.hook_line(file), PROD)
            .says("\"deny\"");
    }
    machine.gets("rm work/settings.json", "deny Only the operator");
    machine.skillc("disable trial").exits(0);
    assert!(!machine.folder.path(CLAUDE).exists());
    assert_eq!(machine.folder.read("work/settings.json"), "{}");
}

#[test]
fn an_agents_folder_is_where_its_variables_say() {
    for (agent, variable, file) in [
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        (
            "openclaw",
            "OPENCLAW_HOME",
            ".openclaw/extensions/skillguard",
        ),
        ("openclaw", "OPENCLAW_STATE_DIR", "extensions/skillguard"),
        ("copilot-cli", "COPILOT_HOME", "hooks/skillguard.json"),
        (
            "opencode",
            "XDG_CONFIG_HOME",
            "opencode/plugins/skillguard.js",
        ),
        ("hermes", "HERMES_HOME", "plugins/skillguard"),
        ("pi", "PI_CODING_AGENT_DIR", "extensions/skillguard"),
    ] {
        let machine = Machine::with(DEPLOY);
        let enable = format!("enable skill --host {agent}");
        machine.skillc_with(variable, "moved", &enable).exits(0);
        assert!(
            machine.folder.path("moved").join(file).exists(),
            "{variable}"
        );
    }
}

#[test]
fn vs_code_and_copilot_cli_share_one_hook() {
    let machine = Machine::with(DEPLOY);
    machine.folder.write("other/policy.skillguard", OTHER);
    machine.skillc("enable skill --host vscode").exits(0);
    machine.skillc("enable other --host copilot-cli").exits(0);
    let file = ".copilot/hooks/skillguard.json";
    assert_eq!(machine.folder.read(file).matches("hook --host").count(), 1);
    machine.skillc("disable other").exits(0);
    machine
        .through_line(&machine.hook_line(file), PROD)
        .exits(2)
        .says("args.target");
}

/// A machine whose operator's folder is in its usual place, with skillc in `bin` of its home.
fn ordinary_machine(settings: &str) -> (Machine, String) {
    let machine = Machine::with(DEPLOY);
    machine.folder.write(CLAUDE, settings);
    fs::create_dir(machine.folder.path("bin")).unwrap();
    symlink(SKILLC, machine.folder.path("bin/skillc")).unwrap();
    let mut enable = machine.at_home(machine.folder.command("bin/skillc"));
    enable
        .env_remove("SKILLGUARD_HOME")
        .args(["enable", "skill"]);
    let printed = run(&mut enable, b"").exits(0).stderr;
    (machine, printed)
}

#[test]
fn one_file_of_settings_works_on_two_machines() {
    let (first, _) = ordinary_machine("{}");
    let shared = first.folder.read(CLAUDE);
    let (second, _) = ordinary_machine(&shared);
    assert_eq!(second.folder.read(CLAUDE), shared);
    for machine in [first, second] {
        let line = machine.hook_line(CLAUDE);
        assert_eq!(machine.through_line(&line, "ls").exits(0).stdout, "");
        machine.through_line(&line, PROD).says("\"deny\"");
    }
}

#[test]
fn the_hook_of_another_machine_is_reported_and_taken_out() {
    let theirs = "/Users/ann/bin/skillc hook --host claude-code --home /Users/ann/guard || exit 2";
    let group = json!({"matcher": "*", "hooks": [{"type": "command", "command": theirs}]});
    let synced = json!({"hooks": {"PreToolUse": [group]}}).to_string();
    let machine = Machine::with(DEPLOY);
    machine.folder.write(CLAUDE, &synced);
    machine
        .skillc("status")
        .says("nothing is enabled")
        .says("claude-code has every call blocked");
    machine.skillc("enable skill").exits(0);
    machine.folder.write(CLAUDE, &synced);
    machine
        .skillc("status")
        .says("every call is blocked in claude-code");
    let (machine, printed) = ordinary_machine(&synced);
    assert!(
        printed.contains("took out the hook for /Users/ann/guard"),
        "{printed}"
    );
    assert!(!machine.folder.read(CLAUDE).contains("/Users/ann"));
}

#[test]
fn the_hook_of_another_operators_folder_on_this_machine_stays() {
    let machine = Machine::enforcing(DEPLOY);
    let enable = "enable skill --host claude-code";
    machine
        .skillc_with("SKILLGUARD_HOME", "second", enable)
        .exits(0);
    let settings: Value = serde_json::from_str(&machine.folder.read(CLAUDE)).unwrap();
    assert_eq!(settings["hooks"]["PreToolUse"].as_array().unwrap().len(), 2);
}

#[test]
fn the_hook_names_the_link_on_path_and_follows_skillc_when_that_moves() {
    let machine = Machine::with(DEPLOY);
    fs::create_dir(machine.folder.path("bin")).unwrap();
    symlink(SKILLC, machine.folder.path("bin/skillc")).unwrap();
    machine
        .skillc_with("PATH", "bin", "enable skill --host claude-code")
        .exits(0);
    let line = machine.hook_line(CLAUDE);
    assert!(!line.contains(SKILLC), "{line}");
    fs::rename(machine.folder.path("bin"), machine.folder.path("on-path")).unwrap();
    machine.through_line(&line, PROD).exits(0).says("\"deny\"");
    machine
        .skillc_with("PATH", "on-path", "status")
        .says("is gone");

    fs::remove_file(machine.folder.path("on-path/skillc")).unwrap();
    let failed = machine.through_line(&line, "ls").exits(2);
    assert!(failed.stderr.contains("Skillguard has blocked this call"));
    machine
        .skillc_with("PATH", "on-path", "status")
        .says("every call is blocked");
}

#[test]
fn a_folders_name_stays_text_in_the_hooks_line() {
    let machine = Machine::with(DEPLOY);
    let enable = "enable skill --host claude-code";
    machine
        .skillc_with("SKILLGUARD_HOME", "it's $(a) `folder`", enable)
        .exits(0);
    machine
        .through_line(&machine.hook_line(CLAUDE), PROD)
        .exits(0)
        .says("\"deny\"");
}

/// A machine on which the agent has the line that the first release wrote, in that release's quoting.
fn with_first_releases_line(agent: &str, file: &str) -> Machine {
    let machine = Machine::with(DEPLOY);
    machine
        .skillc(&format!("enable skill --host {agent}"))
        .exits(0);
    let home = machine.folder.path("guard");
    let old = format!(
        "'{SKILLC}' hook --host {agent} --home '{}' || exit 2",
        home.display()
    );
    let line = machine.hook_line(file);
    machine.edit(file, &json!(line).to_string(), &json!(old).to_string());
    machine
}

#[test]
fn the_first_releases_line_is_enough_for_claude_code() {
    let machine = with_first_releases_line("claude-code", CLAUDE);
    let status = machine.skillc("status").stdout;
    assert!(!status.contains("warning"), "{status}");
    machine.skillc("disable trial").exits(0);
    assert!(!machine.folder.read(CLAUDE).contains("skillc"));
}

#[test]
fn the_first_releases_line_still_denies_in_codex_and_is_replaced_by_enable() {
    let file = ".codex/hooks.json";
    let machine = with_first_releases_line("codex", file);
    machine
        .through_line(&machine.hook_line(file), PROD)
        .exits(0)
        .says("\"deny\"");
    machine.skillc("status").says("from an older release");
    machine.skillc("enable skill").exits(0);
    assert_eq!(machine.folder.read(file).matches("hook --host").count(), 1);
    let denied = machine
        .through_line(&machine.hook_line(file), PROD)
        .exits(2);
    assert!(denied.stderr.contains("args.target"), "{}", denied.stderr);
}
