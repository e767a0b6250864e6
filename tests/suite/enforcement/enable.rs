//! `enable`, `disable` and `status`.

use serde_json::{Value, json};

use super::{DEPLOY, Machine};
use crate::support::run;

/// A user's settings, with all that an edit could spoil.
const SETTINGS: &str = "\u{feff}{\r\n\
    \t// mine\r\n\
    \t\"big\": 9007199254740993,\r\n\
    \t\"hooks\": {\"PreToolUse\": [{\"hooks\": [{\"command\": \"mine\"}]}]}\r\n\
    }\r\n";

fn disable_gives_the_settings_back(agent: &str, file: &str) {
    let machine = Machine::with(DEPLOY);
    let enable = format!("enable skill --host {agent}");
    machine.skillc(&enable).exits(0).says("and it stopped");
    machine.skillc("disable trial").exits(0);
    assert!(!machine.folder.path(file).exists());

    machine.folder.write(file, SETTINGS);
    machine.skillc(&enable).exits(0);
    let enabled = machine.folder.read(file);
    for kept in ["// mine", "9007199254740993", "\"mine\""] {
        assert!(enabled.contains(kept), "no {kept} in {enabled}");
    }
    machine.skillc(&enable).exits(0).says("equivalent");
    assert_eq!(machine.folder.read(file), enabled);
    machine.skillc("disable skill").exits(0);
    assert_eq!(machine.folder.read(file), SETTINGS);

    machine.skillc(&enable).exits(0);
    machine.edit(file, "// mine", "\"later\": 1,");
    machine.skillc("disable skill").exits(0);
    let left = machine.folder.read(file);
    let left: Value = serde_json::from_str(left.strip_prefix('\u{feff}').unwrap()).unwrap();
    let hooks = json!({"PreToolUse": [{"hooks": [{"command": "mine"}]}]});
    assert_eq!(
        left,
        json!({"later": 1, "big": 9_007_199_254_740_993_u64, "hooks": hooks})
    );
    assert!(machine.log().is_empty());

    machine.folder.write(file, "{ broken");
    machine.skillc(&enable).exits(2).says("is left as it is");
    assert_eq!(machine.folder.read(file), "{ broken");
}

#[test]
fn disable_gives_the_settings_of_claude_code_back() {
    disable_gives_the_settings_back("claude-code", ".claude/settings.json");
}

#[test]
fn disable_gives_the_settings_of_codex_back() {
    disable_gives_the_settings_back("codex", ".codex/hooks.json");
}

#[test]
fn disable_gives_the_settings_of_gemini_cli_back() {
    disable_gives_the_settings_back("gemini-cli", ".gemini/settings.json");
}

#[test]
fn a_hook_is_still_known_in_the_quoting_of_the_first_release() {
    let machine = Machine::with(DEPLOY);
    let home = machine
        .folder
        .path("")
        .canonicalize()
        .unwrap()
        .join("me@work");
    let skillc = |arguments| {
        run(
            machine.command(arguments).env("SKILLGUARD_HOME", &home),
            b"",
        )
        .exits(0)
    };
    skillc("enable skill --host claude-code");
    let home = home.display();
    machine.edit(
        ".claude/settings.json",
        &format!("--home {home}"),
        &format!("--home '{home}'"),
    );
    let status = skillc("status").stdout;
    assert!(!status.contains("warning"), "{status}");
    skillc("disable trial");
    assert!(
        !machine
            .folder
            .read(".claude/settings.json")
            .contains("skillc")
    );
}

#[test]
fn the_registered_command_blocks_even_without_its_binary() {
    let machine = Machine::with(DEPLOY);
    run(
        machine
            .command("enable skill --host claude-code")
            .env("SKILLGUARD_HOME", machine.folder.path("it's $a folder")),
        b"",
    )
    .exits(0);
    let settings: Value =
        serde_json::from_str(&machine.folder.read(".claude/settings.json")).unwrap();
    let command = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap();
    let event = machine
        .event("Bash", json!({"command": "skill/ship.sh --target prod"}))
        .to_string();
    let as_host = |command: &str| {
        run(
            machine
                .folder
                .command("/bin/sh")
                .env_clear()
                .args(["-c", command]),
            event.as_bytes(),
        )
    };
    as_host(command).exits(0).says("\"deny\"");
    as_host(&format!("/gone{command}")).exits(2);
}

#[test]
fn a_looser_policy_needs_the_operators_word() {
    let machine = Machine::enforcing(DEPLOY);
    machine.configure("# my note");
    machine.folder.write(
        "skill/policy.skillguard",
        DEPLOY.replace("\"prod\"", "\"live\""),
    );
    machine.folder.write("skill/ship.sh", "");
    machine
        .skillc("status")
        .exits(0)
        .says("policy.skillguard has changed")
        .says("ship.sh has changed")
        .says("a hook in claude-code");
    machine.skillc("enable skill").exits(1).says("witness");
    machine.gets("SHIP prod", "deny");
    machine.skillc("enable skill --accept").exits(0);
    machine.gets("SHIP prod", "ask");
    machine.folder.write(
        "skill/policy.skillguard",
        DEPLOY.replace("use operator_lease(30m) else confirm", ""),
    );
    machine
        .skillc("enable skill --accept")
        .exits(1)
        .says("missing-lease");
    assert!(
        machine
            .folder
            .read("guard/config.toml")
            .contains("# my note")
    );
    machine.folder.write(".claude/settings.json", "{}");
    machine
        .skillc("status")
        .says("the hook of claude-code is missing");
}

#[test]
fn a_skill_is_guarded_from_outside_in_one_project_with_the_operators_params() {
    let machine = Machine::with("");
    machine.folder.write(
        "mine/trial.skillguard",
        DEPLOY.replace("\"prod\"", "forbidden") + "param forbidden = \"prod\"",
    );
    machine.folder.write("project/notes", "");
    let flags = "--policy mine/trial.skillguard --project project --set forbidden=live";
    machine
        .skillc(&format!("enable skill --host claude-code {flags}"))
        .exits(0);
    machine.gets("SHIP live", "pass");
    machine.gets("cd project && ../SHIP live", "deny");
    machine.gets("cd project && ../SHIP prod", "ask");
}

#[test]
fn the_guard_skill_is_a_valid_skill_and_is_called_advisory() {
    let machine = Machine::with(&DEPLOY.replace("\"trial\"", "\"My `Trial`\""));
    machine.folder.write("AGENTS.md", "Be brief.");
    machine
        .skillc("enable skill --host skill --project .")
        .exits(0);
    let (path, text) = crate::support::snapshot(&machine.folder.path(".agents/skills"))
        .pop_first()
        .unwrap();
    let name = path.strip_suffix("/SKILL.md").unwrap();
    let text = String::from_utf8(text).unwrap();
    assert!(
        name.starts_with("my-trial-")
            && text.starts_with(&format!("---\nname: {name}\ndescription: \"")),
        "{text}"
    );
    assert!(
        text.contains("`` skillc run --skill 'My `Trial`' --arg target=<string> deploy ``"),
        "{text}"
    );
    assert!(machine.folder.read("AGENTS.md").contains(name));
    machine.skillc("status").says("advisory");
    machine.skillc("disable skill").exits(0);
    assert_eq!(machine.folder.read("AGENTS.md"), "Be brief.");
    assert!(
        !machine
            .folder
            .path(&format!(".agents/skills/{name}"))
            .exists()
    );
}

#[test]
fn a_config_that_has_lost_its_skills_blocks() {
    let machine = Machine::enforcing(DEPLOY);
    machine.gets("SHIP a", "ask there is no lease for it");
    machine.folder.write("guard/config.toml", "format = 1\n");
    machine.gets("SHIP a", "deny has lost its `[skills]`");
    machine
        .folder
        .write("guard/config.toml", "format = 1\n\nstat = 1\n");
    machine
        .skillc("status")
        .exits(2)
        .says("line 3: unknown field `stat`");
}

#[test]
fn status_says_what_is_not_guarded_and_what_the_sources_lack() {
    let machine = Machine::enforcing(
        r#"skill "trial" schema state { on?: bool }
        action "loose" { effect stdout require state.on == true }
        action "ship" { effect stdout script "ship.sh" }"#,
    );
    machine.configure("[[state]]\nfile = \"s.json\"\nskills = [\"trial\", \"trail\"]");
    machine
        .skillc("status")
        .says("no hook can stop \"loose\";")
        .says("are denied: cannot read")
        .says("serves `trail`");
    machine
        .folder
        .write("guard/s.json", r#"{"site": {"on": true}}"#);
    machine
        .skillc("status")
        .says("no source gives `state.on` now");
    assert_eq!(
        machine
            .skillc("run ship --arg to=a")
            .exits(2)
            .says("`to` would not reach")
            .stdout,
        ""
    );
    std::fs::rename(machine.folder.path("skill"), machine.folder.path("moved")).unwrap();
    machine.skillc("status").says("its folder is gone");
}
