//! `skillc run`.

use super::{DEPLOY, Machine};
use crate::support::run;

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
fn run_takes_a_switch_that_is_not_given_as_false() {
    let machine = Machine::enforcing(
        r#"skill "trial" action "say" {
          effect stdout args { text?: string, force?: bool } command "echo [{text}] [--force]"
          require args.force == false
        }"#,
    );
    machine.skillc("run say").exits(0);
    let said = machine.skillc(r#"run say --args {"text":"a"}"#).exits(0);
    assert_eq!(said.stdout, "a\n");
    machine.skillc("run say --arg force=true").exits(1);
}

#[test]
#[ignore = "needs Python"]
fn run_asks_on_a_terminal() {
    let machine = Machine::enforcing(DEPLOY);
    for (answer, runs) in [("n\n", false), ("y\n", true)] {
        let mut python = machine.at_home(machine.folder.command("python3"));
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
