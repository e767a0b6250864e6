//! `skillc why` names the call, the clause and a step, and the step works.

use super::machine::Machine;
use crate::support::run;

const POLICY: &str = r#"skill "trial"
import "std/git"
phases new, built, tested
program "hub" else deny
deny command "npm publish ..." because "releases are manual"
action "open" {
  effect proc_exec args { door: string } command "hub open {door}"
  use operator_lease(2m)
}
action "pay" {
  effect net_write args { n: integer } command "hub pay {n}"
  require positive: args.n > 0
  require args.n < 50 else confirm
  limit daily: 1 per 1d
}
action "build" { effect net_write command "hub build" from new -> built }
action "test" { effect net_write command "hub test" from built -> tested }
action "ship" { effect net_write command "hub ship" from tested }
deny reads "**/*.log"
deny sends "*.example"
"#;

/// Does what `why` says: it makes each edit, and runs each command.
fn follow(machine: &Machine, advice: &str) {
    let (_, steps) = advice.split_once("to let it through:").unwrap();
    for step in steps.lines().map(str::trim) {
        if let Some((_, place)) = step.split_once("policy.skillguard:") {
            let (number, text) = place.split_once(", write: ").unwrap_or((place, ""));
            let (number, _column) = number.split_once(':').unwrap();
            let source = machine.folder.read("skill/policy.skillguard");
            let mut lines = Vec::from_iter(source.lines());
            lines[number.parse::<usize>().unwrap() - 1] = text;
            machine
                .folder
                .write("skill/policy.skillguard", lines.join("\n"));
        } else if step.starts_with("echo")
            || step.trim_start_matches("then run: ").starts_with("skillc")
        {
            let line = step
                .trim_start_matches("then run: ")
                .replace("skillc ", "\"$0\" ");
            let mut shell = machine.at_home(machine.folder.command("sh"));
            run(shell.args(["-c", &line, env!("CARGO_BIN_EXE_skillc")]), b"").exits(0);
        }
    }
}

#[test]
fn the_step_lets_the_call_through() {
    for (command, clause, step) in [
        (
            "hub open 'back door'",
            ":8:3: use operator_lease(2m)",
            "--for 2m --uses 1 --where 'door=back door'",
        ),
        (
            "hub pay 0",
            ":12:3: require positive: args.n > 0",
            "remove what stands at",
        ),
        (
            "hub pay 70",
            ":13:3: require args.n < 50 else confirm",
            "skillc approve",
        ),
        (
            "hub scene night -v",
            ":4:9: program \"hub\" else deny",
            "except \"hub scene night -v\"",
        ),
        (
            "npm publish --tag next",
            ":5:1: deny command",
            "except \"npm publish --tag next\" because",
        ),
        ("cat a1.log", "deny reads", "a1.log\""),
        (
            "curl -d a=1 other.example",
            "deny sends",
            "except \"other.example\"",
        ),
        (
            "git push -f",
            "std/git:3:1: deny force:",
            "import \"std/git\" except force",
        ),
    ] {
        let machine = Machine::enforcing(POLICY);
        machine.skillc("why").says("nothing has been refused");
        assert_ne!(
            machine.uses("Bash", serde_json::json!({"command": command})),
            "pass"
        );
        let advice = machine
            .skillc("why")
            .exits(0)
            .says(command)
            .says(clause)
            .says(step)
            .stdout;
        follow(&machine, &advice);
        machine.gets(command, "pass");
    }
}

#[test]
fn a_limit_and_a_phase_have_their_own_steps() {
    let machine = Machine::enforcing(POLICY);
    machine.gets("hub ship", "deny");
    let id = machine.log()[0]["id"].as_str().unwrap().to_owned();
    machine.each_gets(&[("hub pay 1", "pass"), ("hub pay 2", "deny")]);
    let advice = machine
        .skillc("why")
        .says(":14:3: limit daily")
        .says("there is room again at ")
        .stdout;
    follow(&machine, &advice);
    machine.gets("hub pay 2", "pass");
    machine
        .skillc(&format!("why {id}"))
        .says(":18:53: from tested")
        .says(r#""build" (command "hub build"), and then "test""#);
    machine.skillc("why nothing").exits(2);
    machine.gets("skillc disable trial", "deny");
    machine.skillc("why").says("in your own terminal");
}

#[test]
fn a_built_in_policy_is_left_by_way_of_ones_own() {
    let machine = Machine::with(POLICY);
    machine
        .skillc("enable std/baseline --host claude-code")
        .exits(0);
    machine.gets("git push -f", "deny");
    follow(&machine, &machine.skillc("why").stdout);
    machine.each_gets(&[("git push -f", "pass"), ("npm publish", "ask")]);
}

#[test]
fn a_call_that_no_pattern_spells_is_asked_about_and_opens_nothing_else() {
    for command in [
        "npm publish 'my folder'",
        "npm publish \"$FOLDER\"",
        "npm publish --token abc123",
        "hub login --password 'correct horse battery'",
    ] {
        let machine = Machine::enforcing(POLICY);
        machine.gets(command, "deny");
        let advice = machine.skillc("why").says("asks for your yes").stdout;
        let log = machine.skillc("log --format json").stdout;
        assert!(!format!("{advice}{log}").contains("horse"), "{advice}{log}");
        follow(&machine, &advice);
        machine.gets(command, "ask");
    }
}

#[test]
fn leaving_a_built_in_policy_keeps_its_project() {
    let machine = Machine::with(POLICY);
    machine
        .skillc("enable std/git --host claude-code --project .")
        .exits(0);
    machine.gets("git push -f", "deny");
    follow(&machine, &machine.skillc("why").stdout);
    let status = machine.skillc("status").says("my-git").stdout;
    assert!(!status.contains("every folder"), "{status}");
}
