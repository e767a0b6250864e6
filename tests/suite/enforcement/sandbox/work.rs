//! Ordinary work goes on in the sandbox.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::with_rules;
use crate::support::run;

const STRICT: &str = r#"
deny reads "~/private/**", "**/.env"
deny writes "**" except "$PROJECT/**"
deny fetches "*"
"#;

#[test]
#[ignore = "needs bubblewrap"]
fn a_project_is_built_tested_and_committed() {
    let machine = with_rules(STRICT);
    machine
        .folder
        .write("app/main.c", "int main(void) { return 0; }\n");
    machine
        .folder
        .write("app/Makefile", "test: main\n\t./main\n");
    machine.folder.write("app/.env", "A=placeholder\n");
    machine.folder.write("app/.gitignore", ".env\nmain\n");
    machine.outside("git init -q").exits(0);
    let commit = "git -c user.name=Ann -c user.email=ann@shop.example commit -qm Start";
    machine
        .sandboxed(&format!("make test; git add -A; {commit}"))
        .exits(0);
    machine.outside("git show --stat").says("main.c");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_temporary_file_that_a_rule_denies_stays_in_the_sandbox() {
    let machine = with_rules(STRICT);
    let file = machine.sandboxed("mktemp").exits(0).stdout;
    assert!(!std::path::Path::new(file.trim()).exists(), "{file}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_keeps_its_words_its_input_and_its_exit_status() {
    for rules in [STRICT, r#"deny reads "~/private/**""#] {
        let machine = with_rules(rules);
        machine.sandboxed("exit 1").exits(1);
        machine.sandboxed("exit 42").exits(42);
        machine.sandboxed("kill -9 $$").exits(137);
        machine.skillc("sandbox -- no-such-program").exits(127);
        let mut echo = machine.command("sandbox -- sh -c");
        echo.args(["cat; echo \"$1\"", "sh", "a  $b --print"]);
        assert_eq!(
            run(&mut echo, b"typed ").exits(0).stdout,
            "typed a  $b --print\n"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn git_does_not_take_a_hidden_file_for_a_deleted_one() {
    for exception in ["", r#"except "**/*.pub""#] {
        let machine = with_rules(&format!(r#"deny reads "$PROJECT/keys/**" {exception}"#));
        for file in ["a.key", "old/b.key", "new/c.key", "new/c.pub"] {
            machine.folder.write(&format!("app/keys/{file}"), "k");
        }
        machine.outside("git init -q; git add -A").exits(0);
        let status = machine.sandboxed("git status --short").exits(0).stdout;
        assert!(
            status.contains("notes.md") && !status.contains("D "),
            "{status}"
        );
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worktree_is_told_which_exception_it_needs_to_commit() {
    let machine = with_rules(STRICT);
    machine
        .folder
        .write("app/.git", "gitdir: ../main/.git/worktrees/app");
    machine
        .folder
        .write("main/.git/worktrees/app/commondir", "../..");
    machine
        .sandbox_settings()
        .says("main/.git/**\" from the rules");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_gets_a_signal_and_can_clean_up() {
    for rules in [STRICT, r#"deny reads "~/private/**""#] {
        let machine = with_rules(rules);
        let mut command = machine.command("sandbox -- sh -c");
        command.arg("trap 'echo cleaned; exit 3' TERM; echo ready; while :; do sleep 0.1; done");
        let mut sandbox = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(sandbox.stdout.take().unwrap()).lines();
        assert_eq!(lines.next().unwrap().unwrap(), "ready");
        machine.outside(&format!("kill {}", sandbox.id())).exits(0);
        assert_eq!(lines.next().unwrap().unwrap(), "cleaned");
        assert_eq!(sandbox.wait().unwrap().code(), Some(3));
    }
}
