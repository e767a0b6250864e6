//! What the sandbox says of itself, and what happens where none can start.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::with_rules;

const RULES: &str = r#"
deny reads "~/private/**"
deny reads "**/.env"
deny writes "~/.profile"
deny fetches "*" except "docs.example"
deny sends "docs.example"
confirm careful: deletes "**"
deny force: command "git push --force ..."
action "greet" { effect stdout command "greet" }
"#;

/// The lines of the report under one heading, but for those of skillc's own rules.
fn under(heading: &str, printed: &str) -> Vec<String> {
    let lines = printed
        .lines()
        .skip_while(|line| line.trim() != heading)
        .skip(1);
    let is_item = |line: &&str| !line.contains("the kernel cannot") && !line.contains("note:");
    let rules = lines.take_while(is_item).map(str::trim);
    rules
        .filter(|line| line.starts_with("trial:"))
        .map(str::to_owned)
        .collect()
}

#[test]
#[ignore = "needs bubblewrap"]
fn print_and_status_list_each_rule_by_how_far_it_is_enforced() {
    let machine = with_rules(RULES);
    machine
        .skillc("enable trial --sandbox --project app --accept")
        .exits(0);
    for printed in [
        machine.sandbox_settings().stdout,
        machine.skillc("status").stdout,
    ] {
        let in_full = [
            r#"trial: deny reads "~/private/**""#,
            r#"trial: deny fetches "*" except "docs.example""#,
        ];
        assert_eq!(
            under("the kernel enforces:", &printed),
            in_full,
            "{printed}"
        );
        let in_part = [
            r#"trial: deny reads "**/.env""#,
            r#"trial: deny writes "~/.profile""#,
            r#"trial: deny sends "docs.example""#,
        ];
        assert_eq!(
            under("the kernel cannot enforce in full:", &printed),
            in_part,
            "{printed}"
        );
        let not = ["trial: careful", "trial: force", r#"trial: "greet""#];
        assert_eq!(
            under("the kernel cannot enforce:", &printed),
            not,
            "{printed}"
        );
        assert!(printed.contains(".profile` does not exist, so a program can make it"));
        assert!(printed.contains("the home folder is writable"));
    }
    assert!(!machine.folder.path("app/.claude").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_runs_and_nothing_is_enabled_without_bubblewrap() {
    let machine = with_rules(RULES);
    for words in [
        "sandbox -- /bin/mkdir made",
        "sandbox --print",
        "enable trial --sandbox",
    ] {
        let ran = machine.skillc_with("PATH", "empty", words);
        ran.exits(2).says("install the package `bubblewrap`");
    }
    assert!(!machine.folder.path("made").exists());
    assert!(!machine.folder.read("guard/config.toml").contains("sandbox"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_sandbox_that_cannot_start_is_told_from_a_command_that_fails() {
    let machine = with_rules(RULES);
    machine.folder.write(
        "bin/bwrap",
        "#!/bin/sh\necho 'no permissions' >&2\nexit 1\n",
    );
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(machine.folder.path("bin/bwrap"), executable).unwrap();
    let ran = machine.skillc_with("PATH", "bin", "sandbox -- /bin/true");
    ran.exits(2)
        .says("nothing was run: no sandbox can start (no permissions)")
        .says("user namespaces");
}

#[test]
#[ignore = "needs bubblewrap"]
fn nothing_runs_if_a_pinned_policy_is_lost() {
    let machine = with_rules(RULES);
    fs::remove_dir_all(machine.folder.path("guard/policies")).unwrap();
    machine
        .sandboxed("touch made")
        .exits(2)
        .says("nothing was run");
    assert!(!machine.folder.path("app/made").exists());
}
