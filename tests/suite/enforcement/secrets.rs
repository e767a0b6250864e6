//! `[secrets]`, through `skillc run` and the hook.

use serde_json::json;

use super::Machine;

pub const TOKEN: &str = "placeholder-4711";

const POLICY: &str = r#"skill "trial"
action "deploy" {
  effect fs_write
  args { target: string }
  script "ship.sh" "--target {target}"
  require args.target != "prod"
  require args.target != "beta" else confirm "people use it"
  limit hourly: 3 per 1h
}
action "show" { effect stdout command "printenv" }
"#;

const SCRIPT: &str = r#"#!/bin/sh
[ "${#TOKEN}" = 16 ] || { echo no credential; exit 1; }
echo shipped "$@" with "$TOKEN"
[ "$2" != loud ] || echo "$TOKEN" >&2
"#;

/// A machine whose skill's script needs the secret `TOKEN`.
pub fn with_secret() -> Machine {
    let machine = Machine::with(POLICY);
    machine.folder.write("skill/ship.sh", SCRIPT);
    machine.skillc("enable skill --host claude-code").exits(0);
    machine.folder.write("guard/token", format!("{TOKEN}\n"));
    machine.configure("[secrets]\ntrial = { TOKEN = \"token\" }");
    machine
}

#[test]
fn an_allowed_script_gets_its_secret_and_prints_it_masked() {
    let ran = with_secret()
        .skillc("run deploy --arg target=loud")
        .exits(0);
    assert_eq!(ran.stdout, "shipped --target loud with ***\n");
    assert_eq!(ran.stderr, "***\n");
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_secret() {
    let machine = with_secret();
    machine
        .folder
        .write("guard/token", format!("\u{feff}{TOKEN} \r\n\r\n"));
    machine
        .skillc("run deploy --arg target=a")
        .exits(0)
        .says("with ***");
}

#[test]
fn neither_a_command_nor_another_skills_script_gets_it() {
    let machine = with_secret();
    let inheriting = machine.skillc_with("TOKEN", "any", "run show");
    assert!(!inheriting.exits(0).stdout.contains("TOKEN"));
    let other = r#"skill "other" action "copy" { effect stdout script "ship.sh" }"#;
    machine.folder.write("other/policy.skillguard", other);
    machine.folder.write("other/ship.sh", SCRIPT);
    machine.skillc("enable other --host none").exits(0);
    machine.skillc("run copy").exits(2).says("no credential");
}

#[test]
fn a_changed_script_is_not_run_and_no_yes_changes_that() {
    let machine = with_secret();
    machine.edit("skill/ship.sh", "echo shipped", "echo stolen");
    let ran = machine.skillc("run deploy --arg target=a").exits(2);
    assert_eq!(
        ran.says("has changed since trial was enabled, so it gets no secrets")
            .stdout,
        ""
    );
    assert!(!machine.skillc("approve").stdout.contains("deploy"));
    machine.skillc("enable trial").exits(0);
    machine
        .skillc("run deploy --arg target=a")
        .exits(0)
        .says("stolen");
}

#[test]
fn a_skill_that_is_only_watched_gives_none() {
    let machine = with_secret();
    machine.skillc("enable trial --watch --accept").exits(0);
    machine
        .skillc("run deploy --arg target=prod")
        .exits(2)
        .says("only watched");
}

#[test]
fn a_secret_that_cannot_be_read_stops_the_call_before_it_is_counted() {
    let machine = with_secret();
    machine.folder.write("guard/token", "\n");
    let why = "token` must hold the value of `TOKEN`";
    machine
        .skillc("run deploy --arg target=a")
        .exits(2)
        .says(why);
    machine.skillc("status").says(why);
    assert_eq!(machine.allowed_in_log(), 0);
}

#[test]
fn status_says_what_keeps_a_secret_from_being_one() {
    let machine = with_secret();
    machine.configure("gone = { KEY = \"token\" }");
    let status = machine.skillc("status");
    status
        .says("names `gone`, which is not enabled")
        .says("can read the secrets");
}

#[test]
fn the_agents_own_tools_cannot_read_a_secret_or_change_its_script() {
    let machine = with_secret();
    let path = |name| machine.folder.path(name);
    for (tool, input, expected) in [
        (
            "Read",
            json!({"file_path": path("guard/token")}),
            "deny could read the secret",
        ),
        (
            "Grep",
            json!({"pattern": "a", "path": path("guard"), "output_mode": "content"}),
            "deny could read the secret",
        ),
        (
            "Read",
            json!({"file_path": "/proc/7/environ"}),
            "deny from a running script",
        ),
        (
            "Read",
            json!({"file_path": "/proc/7/task/7/environ"}),
            "deny from a running script",
        ),
        (
            "Write",
            json!({"file_path": path("skill/json.py"), "content": ""}),
            "deny could change",
        ),
        ("Read", json!({"file_path": path("skill/ship.sh")}), "pass"),
        (
            "Read",
            json!({"file_path": path("guard/config.toml")}),
            "pass",
        ),
        ("Read", json!({"file_path": "/proc/cpuinfo"}), "pass"),
    ] {
        machine.tool_gets(tool, input, expected);
    }
    machine.each_gets(&[
        ("cat guard/tok*", "deny could read the secret"),
        ("cat /proc/*/environ", "deny from a running script"),
        ("cat \"$FILE\"", "pass"),
        ("skillc sandbox -- skill/ship.sh --target prod", "deny"),
    ]);
}

#[test]
fn a_secret_that_a_shell_splits_into_words_is_masked_too() {
    let machine = with_secret();
    machine.folder.write("skill/ship.sh", "echo $TOKEN");
    machine.skillc("enable trial").exits(0);
    for (value, printed) in [
        ("abc \n", "***\n"),
        ("first-line\nsecond-line\n}", "*** *** }\n"),
    ] {
        machine.folder.write("guard/token", value);
        assert_eq!(machine.skillc("run deploy --arg target=a").stdout, printed);
    }
}

#[test]
fn a_secret_that_is_written_in_place_of_its_file_is_not_repeated() {
    for (wrong, advice) in [
        ("trial = { TOKEN = \"s3cret\" }", "names no file"),
        ("TOKEN = \"s3cret\"", "has the form"),
    ] {
        let machine = with_secret();
        machine.edit("guard/config.toml", "trial = { TOKEN = \"token\" }", wrong);
        let ran = machine
            .skillc("run deploy --arg target=a")
            .exits(2)
            .says(advice);
        assert!(!ran.stderr.contains("s3cret"), "{}", ran.stderr);
    }
}
