//! A test's `call` gives the verdict that the hook gives.

use fastrand::Rng;

use super::Machine;
use crate::support::{Folder, run, seeded};

const POLICIES: usize = 12;
const LINES_FOR_EACH_POLICY: usize = 12;
const ACTIONS: [&str; 3] = ["open", "pay", "ring"];
const VERDICTS: [&str; 4] = ["allow", "confirm", "replan", "deny"];

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn random_action(random: &mut Rng, name: &str) -> String {
    let transition = pick(
        random,
        &[
            "",
            "",
            "from idle -> busy",
            "from busy -> idle",
            "from idle, busy -> busy",
        ],
    );
    let question = pick(random, &["", "", r#"confirm "it is loud""#]);
    let mut clauses = Vec::new();
    for clause in [
        format!("require size: args.n <= {}", random.u32(30..70)),
        format!("limit {name}_rate: {} per 1h", random.u32(1..4)),
        "limit budget: sum(args.n) <= 100 per 1d".to_owned(),
    ] {
        let otherwise = pick(random, &["", "", "else confirm", "else replan"]);
        if random.bool() {
            clauses.push(format!("{clause} {otherwise}"));
        }
    }
    format!(
        r#"action "{name}" {{
          effect net_write args {{ n: number }} command "bell {name} {{n}}"
          {transition} {question} {}
        }}"#,
        clauses.join(" ")
    )
}

fn random_policy(random: &mut Rng) -> String {
    let unbound = pick(random, &["pass", "confirm", "deny"]);
    let actions = ACTIONS.map(|name| random_action(random, name)).join("\n");
    // These two keep each phase reachable, whatever the others do.
    format!(
        r#"skill "trial" phases idle, busy
        program "bell" else {unbound}
        action "start" {{ effect net_read command "bell start" from idle -> busy }}
        action "stop" {{ effect net_read command "bell stop" from busy -> idle }}
        {actions}"#
    )
}

fn random_command(random: &mut Rng) -> String {
    let action = pick(random, &ACTIONS);
    let amount = random.u32(0..60);
    match random.u32(0..16) {
        0 => "ls".to_owned(),
        1 => "bell dance".to_owned(),
        2 => "bell start".to_owned(),
        3 => "bell stop".to_owned(),
        4 => format!("bell {action} $N"),
        5 => format!("env A=1 bell {action} {amount}"),
        6 => format!("for i in 1 2; do bell {action} {amount}; done"),
        7 => format!("$BELL {action} {amount}"),
        _ => format!("bell {action} {amount}"),
    }
}

fn random_line(random: &mut Rng) -> String {
    let mut line = random_command(random);
    for _ in 0..random.u32(0..4) {
        line += pick(random, &[" && ", "; ", " || ", " | "]);
        line += &random_command(random);
    }
    line
}

/// The strictest verdict that `hook --try` prints.
fn hook_verdict(machine: &Machine, line: &str) -> &'static str {
    let tried = run(machine.command("hook --try").arg(line), b"");
    let is_printed = |verdict: &&str| tried.stdout.lines().any(|line| line.starts_with(verdict));
    let verdict = VERDICTS.into_iter().rfind(is_printed).unwrap_or("allow");
    tried.exits(if verdict == "allow" { 0 } else { 1 });
    verdict
}

#[test]
fn a_tests_call_and_the_hook_agree_on_generated_policies_and_lines() {
    let mut random = seeded();
    let mut seen = Vec::new();
    for _ in 0..POLICIES {
        let policy = random_policy(&mut random);
        let machine = Machine::with(&policy);
        machine.skillc("enable skill --host none").exits(0);
        let mut steps = String::new();
        for _ in 0..LINES_FOR_EACH_POLICY {
            let line = random_line(&mut random);
            let verdict = hook_verdict(&machine, &line);
            // A test keeps the memory of an allowed line, so the hook has to keep it too.
            if verdict == "allow" {
                machine.gets(&line, "pass");
            }
            steps += &format!("call \"{line}\" expect {verdict}\n");
            seen.push(verdict);
        }
        let source = format!("{policy}\ntest \"as the hook\" {{\n{steps}}}");
        let tested = Folder::with_policy(&source).skillc("test");
        assert_eq!(
            tested.code, 0,
            "{source}\n{}{}",
            tested.stdout, tested.stderr
        );
    }
    for verdict in VERDICTS {
        assert!(seen.contains(&verdict), "no line got {verdict}");
    }
}

#[test]
fn a_second_call_in_a_line_sees_the_limit_that_a_confirmed_first_would_use() {
    let policy = r#"skill "trial"
        action "ring" { effect net_write command "bell ring" confirm "it is loud" limit once: 1 per 1h }
        test "twice" { call "bell ring && bell ring" expect deny }"#;
    Machine::enforcing(policy).gets("bell ring && bell ring", "deny once");
    Folder::with_policy(policy).skillc("test").exits(0);
}

#[test]
fn a_call_is_denied_as_in_the_hook_if_the_state_lacks_what_a_deny_reads() {
    let policy = r#"skill "trial" schema state { mode: string }
        action "ring" { effect net_write command "bell ring" deny state.mode == "night" }
        test "no state" { call "bell ring" expect deny ["state"] send "ring" expect deny ["state"] }"#;
    Machine::enforcing(policy).gets("bell ring", "deny a `deny` depends on it");
    Folder::with_policy(policy).skillc("test").exits(0);
}

#[test]
fn a_switch_that_is_not_given_is_both_absent_and_false() {
    for (clause, without, with) in [
        ("require args.dry_run absent", "allow", "deny"),
        ("deny args.dry_run exists", "allow", "deny"),
        ("require args.dry_run exists", "deny", "allow"),
        ("require args.dry_run == false", "allow", "deny"),
        (
            "deny args.dry_run exists and args.dry_run == false",
            "deny",
            "allow",
        ),
    ] {
        let policy = format!(
            r#"skill "trial"
            action "ship" {{
              effect net_write args {{ dry_run?: bool }} command "ship [--dry-run]" {clause}
            }}
            test "both" {{ call "ship" expect {without} call "ship --dry-run" expect {with} }}"#
        );
        let tested = Folder::with_policy(&policy).skillc("test");
        assert_eq!(
            tested.code, 0,
            "{clause}: {}{}",
            tested.stdout, tested.stderr
        );
    }
}
