//! The operator's daily commands: `enable`, `status`, `log`, `lease` and `approve`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::machine::Machine;
use super::{DEPLOY, OTHER};

#[test]
fn enable_takes_a_built_in_policy_a_name_and_a_folder_of_skills() {
    let machine = Machine::with(DEPLOY);
    machine
        .skillc("enable std/baseline --host claude-code")
        .exits(0)
        .says("passed");
    machine.gets("git push -f", "deny force");
    assert!(
        !machine
            .skillc("status")
            .says("short rules")
            .stdout
            .contains("warning")
    );
    machine.skillc("disable std/baseline").exits(0);

    machine.folder.write("all/a/policy.skillguard", OTHER);
    machine
        .folder
        .write("all/b/policy.skillguard", "skill \"broken\" action");
    machine.folder.write(
        "all/c/policy.skillguard",
        r#"skill "third" deny command "x""#,
    );
    machine
        .skillc("enable all --host claude-code")
        .exits(1)
        .says("other: pinned")
        .says("third: pinned");
    machine.edit("all/c/policy.skillguard", "\"x\"", "\"x|y\"");
    machine.skillc("enable third").exits(0);
    machine.gets("y", "deny");

    machine
        .folder
        .write("all/b/policy.skillguard", "skill \"second\" param most = 1");
    machine
        .skillc("enable all --set most=2 --host claude-code")
        .exits(0);
    machine
        .skillc("enable all --set mots=2 --host claude-code")
        .says("mots");
    machine.skillc("enable std/gti").exits(2).says("std/git");
}

#[test]
fn enable_runs_the_tests_keeps_the_values_and_counts_what_it_guards() {
    let machine = Machine::with(
        r#"skill "trial" param cap = 5
        action "push" { effect net_write command "git push ..." require cap > 3 }
        test "it passes" { call "git push" expect allow }"#,
    );
    machine.folder.write(
        "skill/SKILL.md",
        "```sh\ngit push origin main\nrm -rf /srv/data\n```\n",
    );
    machine
        .skillc("enable skill --host none --set cap=4")
        .exits(0)
        .says("guards 1 of 2 documented commands");
    machine.skillc("enable skill --host none").exits(0);
    machine.skillc("status").says("cap = 4");
    machine.edit("skill/policy.skillguard", "expect allow", "expect deny");
    machine
        .skillc("enable trial")
        .exits(1)
        .says("the test \"it passes\" fails");
    machine.skillc("enable trial --accept").exits(0);
}

#[test]
fn status_says_in_words_what_is_used() {
    let machine = Machine::enforcing(
        r#"skill "trial" phases new, seen by args.to
        action "tip" {
          effect net_write args { to: string } command "tip {to}" from new, seen -> seen
          limit total: 2 per 1h limit each: 1 per 1d by args.to
        }"#,
    );
    machine
        .skillc("status")
        .says("total (per 1h): 0 of 2 used\n");
    machine.gets("tip a; tip b", "pass");
    machine
        .skillc("status")
        .says("2 of 2 used, the next at ")
        .says("1 for each args.to; 2 values counted, 2 at the limit")
        .says("`seen` for 2 values, `new` for the others");
}

const LOGIN: &str = r#"skill "trial"
action "login" { effect net_write args { token: string } command "rel login {token}" require args.token like "ok-*" }
action "wipe" { effect delete command "rel wipe" use operator_lease(5m) }"#;

#[test]
fn the_log_shows_the_command_and_no_secret() {
    let machine = Machine::enforcing(LOGIN);
    machine.each_gets(&[
        ("rel login ok-made-up-1234", "pass"),
        ("rel login no-made-up-1234", "deny"),
        ("rel wipe", "deny"),
    ]);
    let all = machine
        .skillc("log --since 1h --skill trial")
        .says("$ rel login ***")
        .stdout;
    assert!(
        !all.contains("made-up") && all.matches("lease").count() == 2,
        "{all}"
    );
    let stored = std::fs::read(machine.folder.path("guard/skillguard.db-wal")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("made-up"));
    let count = |filter: &str| {
        machine
            .skillc(&format!("log --format json {filter}"))
            .stdout
            .lines()
            .count()
    };
    assert_eq!(
        ["--verdict deny", "--skill other", "--since 1ms", "-n 1"].map(count),
        [2, 0, 0, 1]
    );
}

#[test]
fn the_log_can_be_followed() {
    let machine = Machine::enforcing(LOGIN);
    machine.gets("rel login ok-1", "pass");
    let mut command = machine.command("log --follow --format json");
    let mut following = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(following.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("login"));
    machine.gets("rel wipe", "deny");
    assert!(lines.next().unwrap().unwrap().contains("wipe"));
    following.kill().unwrap();
    following.wait().unwrap();
}

#[test]
fn a_lease_is_for_one_skill_and_says_how_long_the_policy_takes_it() {
    let machine = Machine::enforcing(LOGIN);
    machine
        .skillc("lease grant wipe --for 30m")
        .exits(0)
        .says("only for 5m");
    machine
        .skillc("lease list")
        .says("the policy takes it only for 5m");
    machine.folder.write(
        "second/policy.skillguard",
        LOGIN.replace("trial", "second").replace("rel", "sec"),
    );
    machine.skillc("enable second --host claude-code").exits(0);
    machine.each_gets(&[("rel wipe", "pass"), ("sec wipe", "deny")]);
    machine
        .skillc("lease grant wipe --for 5m")
        .exits(2)
        .says(r#""second/wipe" or "trial/wipe""#);
    machine
        .skillc("lease grant second/login --for 5m --where door=a")
        .exits(2)
        .says("no argument `door`");
    machine.skillc("lease grant second/wipe --for 5m").exits(0);
    machine
        .skillc("lease revoke trial/wipe")
        .says("revoked 1 lease");
    machine.each_gets(&[("rel wipe", "deny"), ("sec wipe", "pass")]);
    machine.skillc("lease revoke --all").says("revoked 1 lease");
    machine.gets("sec wipe", "deny");
}

#[test]
fn a_yes_for_a_time_serves_the_same_call_within_its_limits() {
    let machine = Machine::enforcing(
        r#"skill "trial" action "ship" {
          effect net_write args { to: string } command "ship {to}" confirm "sure?" limit 3 per 1h
        }"#,
    );
    machine.gets("ship a", "ask");
    machine.reports("PostToolUse");
    let id = machine.log()[0]["id"].as_str().unwrap().to_owned();
    machine.skillc(&format!("approve {id} --for 10m")).exits(0);
    machine.each_gets(&[
        ("ship a", "pass"),
        ("ship b", "ask"),
        ("ship a", "pass"),
        ("ship a", "deny limit"),
    ]);
    machine.skillc(&format!("approve {id} --deny")).exits(0);
    machine.skillc(&format!("approve {id}")).exits(2);
}
