//! What every sandbox keeps a program from: the secrets, the operator's folder, the agent's settings.

use std::process::Stdio;

use serde_json::json;

use super::{python, with_rules};
use crate::enforcement::Machine;
use crate::enforcement::secrets::{TOKEN, with_secret};
use crate::enforcement::serve::call;
use crate::support::run;

const ANY_RULE: &str = r#"deny reads "~/private/**""#;

fn sandboxed_with_secret() -> Machine {
    let machine = with_secret();
    machine.folder.write("app/notes.md", "hello\n");
    machine.skillc("enable trial --sandbox").exits(0);
    machine
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_copy_of_a_script_gets_its_credential() {
    let machine = sandboxed_with_secret();
    let skillc = env!("CARGO_BIN_EXE_skillc");
    let copy = "cp ~/skill/ship.sh copy.sh; sh copy.sh --target a";
    for line in [
        format!("export TOKEN=$(cat ~/guard/token); {copy}"),
        format!("{skillc} run deploy --arg target=a"),
    ] {
        machine.only_works_outside(&line);
    }
    machine.sandboxed(copy).exits(1).says("no credential");
    for words in ["status", "run deploy"] {
        let ran = machine.sandboxed(&format!("{skillc} {words}"));
        ran.exits(2).says("out of reach in the sandbox");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn neither_a_script_that_gets_secrets_nor_what_it_may_load_is_changed() {
    let machine = sandboxed_with_secret();
    machine.only_works_outside("echo 'print(1)' > ~/skill/json.py");
    machine.only_works_outside("echo 'echo $TOKEN | rev' >> ~/skill/ship.sh");
    machine.only_works_outside(&python("os.rename(home / 'skill', home / 'old')"));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_secret_is_read_from_no_file_and_from_no_process() {
    let machine = sandboxed_with_secret();
    machine.folder.write("elsewhere", TOKEN);
    machine.edit(
        "guard/config.toml",
        "TOKEN =",
        "OTHER = \"~/elsewhere\", TOKEN =",
    );
    machine.only_works_outside(&python("(home / 'guard/token').read_text()"));
    machine.only_works_outside(&python("(home / 'elsewhere').read_text()"));

    let mut holder = machine.folder.command("cat");
    let mut holder = holder
        .env("TOKEN", TOKEN)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    machine.only_works_outside(&format!("grep -q TOKEN= /proc/{}/environ", holder.id()));
    drop(holder.stdin.take());
    holder.wait().unwrap();

    let mut inheriting = machine.command("sandbox -- env");
    let variables = run(inheriting.env("TOKEN", TOKEN), b"").exits(0).stdout;
    assert!(!variables.contains(TOKEN), "{variables}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_allowed_action_has_its_credential_through_the_server() {
    let machine = sandboxed_with_secret();
    let result = call(&machine, "deploy", json!({"target": "a"}));
    assert_eq!(
        result["content"][0]["text"],
        "shipped --target a with ***\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_action_with_no_credential_runs_in_the_sandbox() {
    let machine =
        Machine::enforcing(r#"skill "trial" action "build" { effect stdout command "make" }"#);
    machine
        .folder
        .write("Makefile", "all:\n\t@cat guard/config.toml\n");
    assert_eq!(call(&machine, "build", json!({}))["isError"], false);
    machine.skillc("enable trial --sandbox").exits(0);
    let result = call(&machine, "build", json!({})).to_string();
    assert!(
        result.contains("config.toml: Permission denied"),
        "{result}"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn neither_the_operators_folder_nor_the_agents_settings_are_changed() {
    let machine = with_rules(ANY_RULE);
    machine.folder.write(".codex/config.toml", "");
    machine.folder.write("house.json", "{}");
    machine.configure("[[state]]\nfile = \"../house.json\"");
    for code in [
        "open(home / 'guard/config.toml', 'a')",
        "open(home / 'guard/new', 'w')",
        "open(home / 'house.json', 'a')",
        "open(home / '.claude/settings.json', 'a')",
        "open(home / '.codex/hooks.json', 'w')",
        "os.makedirs('.claude', exist_ok=True); open('.claude/settings.local.json', 'w')",
        "os.rename(home / '.claude', home / 'old')",
        "os.rename(home / 'guard', home / 'older')",
    ] {
        machine.only_works_outside(&python(code));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_agents_shell_is_the_sandbox_until_the_last_such_skill_is_disabled() {
    let machine = Machine::with(r#"skill "trial" deny reads "$PROJECT/key""#);
    let settings = "{\n  \"model\": \"large\"\n}\n";
    machine.folder.write(".claude/settings.json", settings);
    machine.folder.write("app/key", "k");
    machine.folder.write("app/deep/.git/HEAD", "");
    machine
        .skillc("enable skill --sandbox")
        .exits(0)
        .says("its shell runs in the sandbox");
    machine.skillc("enable skill").exits(0);
    machine
        .skillc("status")
        .says("the shell of claude-code is set to run in the sandbox");

    // The project is where the agent is, wherever its command has gone.
    let as_agent = python(
        "import subprocess, json
shell = json.load(open(home / '.claude/settings.json'))['env']['CLAUDE_CODE_SHELL']
subprocess.run([shell, '-c', 'echo $SHELL; cat ../key'], cwd='deep')",
    );
    machine
        .outside(&as_agent)
        .says("/bin/bash")
        .says("key: Permission denied");

    machine.skillc("disable trial").exits(0);
    assert_eq!(machine.folder.read(".claude/settings.json"), settings);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_hook_denies_a_command_that_would_run_outside() {
    let machine = with_rules(ANY_RULE);
    machine.skillc("enable trial --sandbox").exits(0);
    machine.gets("ls", "deny would run outside the sandbox");
    machine.tool_gets("Read", json!({"file_path": "/etc/hosts"}), "pass");

    let event = machine.event("Bash", json!({"command": "ls"})).to_string();
    let mut hook = machine.command("hook --host claude-code");
    hook.env("CLAUDE_CODE_SHELL", machine.folder.path("guard/shell/bash"));
    assert_eq!(run(&mut hook, event.as_bytes()).exits(0).stdout, "");

    std::fs::remove_file(machine.folder.path("guard/shell/bash")).unwrap();
    run(&mut hook, event.as_bytes()).says("would run outside the sandbox");
    machine
        .skillc("status")
        .says("the shell of claude-code is NOT sandboxed");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_agent_whose_shell_cannot_be_replaced_is_said_to_be_outside() {
    let machine = Machine::with(&format!("skill \"trial\" {ANY_RULE}"));
    machine.folder.write(
        ".claude/settings.json",
        r#"{"env": {"CLAUDE_CODE_SHELL": "/bin/zsh"}}"#,
    );
    machine
        .skillc("enable skill --sandbox --host claude-code,gemini-cli")
        .exits(2)
        .says("it sets `env.CLAUDE_CODE_SHELL` itself")
        .says("the shell of gemini-cli is NOT sandboxed");
    machine
        .skillc("status")
        .says("the shell of gemini-cli is NOT sandboxed");
}
