//! Whatever goes wrong blocks the call, and nothing that was allowed goes uncounted.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{DEPLOY, Machine};
use crate::support::{run, seeded};

fn leased(policy: &str) -> Machine {
    let machine = Machine::enforcing(policy);
    machine.skillc("lease grant deploy --for 10m").exits(0);
    machine
}

#[test]
fn damage_to_the_operators_folder_blocks_with_a_reason() {
    let damages: [(&str, Option<&str>, &str); 7] = [
        ("skillguard.db", Some("not a database at all"), "database"),
        ("skillguard.db", Some(""), "it is empty"),
        ("skillguard.db", None, "database"),
        ("config.toml", Some("format = 1\n[[stat]]"), "line 2"),
        ("config.toml", None, "nothing is enabled"),
        ("POLICY", None, "no such file"),
        ("POLICY", Some("{}"), "has been changed"),
    ];
    for (file, content, reason) in damages {
        let machine = leased(DEPLOY);
        machine.gets("SHIP a", "pass");
        let pinned = std::fs::read_dir(machine.0.path("guard/policies"))
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        let path = if file == "POLICY" {
            pinned
        } else {
            machine.0.path("guard").join(file)
        };
        content
            .map_or_else(
                || std::fs::remove_file(&path),
                |content| std::fs::write(&path, content),
            )
            .unwrap();
        machine.gets("SHIP a", &format!("deny {reason}"));
    }
}

#[test]
fn a_locked_database_blocks() {
    let machine = leased(DEPLOY);
    let other = rusqlite::Connection::open(machine.0.path("guard/skillguard.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    machine.gets("SHIP a", "deny locked");
}

#[test]
fn a_bad_message_or_a_panic_blocks() {
    let machine = leased(DEPLOY);
    let twice = r#"{"tool_name": "Bash", "tool_input": {"command": "skill/ship.sh --target prod", "command": "ls"}}"#;
    for input in [
        &b""[..],
        b"{\"tool_name\": \"Ba",
        b"[]",
        b"\xff",
        br#"{"tool_name": "Bash", "tool_input": {"command": 5}}"#,
        twice.as_bytes(),
    ] {
        run(&mut machine.command("hook --host codex"), input)
            .exits(2)
            .says("blocks this call");
    }
    let reason = skillguard_hosts::hook::fail_closed(|| panic!("on purpose")).unwrap_err();
    assert!(reason.contains("a bug"), "{reason}");
}

#[test]
fn a_host_that_never_finishes_its_message_is_blocked_by_the_deadline() {
    let mut hook = leased(DEPLOY).command("hook --host codex");
    let mut child = hook
        .current_dir("/")
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

fn start(machine: &Machine) -> Child {
    let mut child = machine
        .command("hook --host claude-code")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let event = machine.event("Bash", json!({"command": "skill/ship.sh --target a"}));
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(event.to_string().as_bytes())
        .unwrap();
    child
}

fn passed(child: Child) -> bool {
    let output = child.wait_with_output().unwrap();
    output.status.success() && output.stdout.is_empty()
}

#[test]
fn fifty_processes_racing_for_a_limit_of_ten_get_ten() {
    let machine = leased(DEPLOY);
    let mut racers: Vec<_> = (0..50).map(|_| start(&machine)).collect();
    racers.iter_mut().for_each(|racer| drop(racer.stdin.take()));
    assert_eq!(
        racers
            .into_iter()
            .map(passed)
            .filter(|passed| *passed)
            .count(),
        10
    );
    assert_eq!(
        machine
            .log()
            .iter()
            .filter(|entry| entry["verdict"] == "allow")
            .count(),
        10
    );
}

#[test]
fn a_kill_at_any_point_loses_no_charge_and_no_log_entry() {
    let machine = leased(&DEPLOY.replace("10 per", "10000 per"));
    let mut random = seeded();
    let mut allowed = 0;
    let mut killed = 0;
    let mut pause = 2000;
    for _ in 0..200 {
        let mut child = start(&machine);
        drop(child.stdin.take());
        std::thread::sleep(std::time::Duration::from_micros(
            random.u64(pause / 2..=pause),
        ));
        child.kill().unwrap();
        // The pause follows the outcomes, so that the kills fall around the commit on any machine.
        (allowed, killed, pause) = if passed(child) {
            (allowed + 1, killed, pause * 3 / 4)
        } else {
            (allowed, killed + 1, pause * 9 / 8 + 1)
        };
    }
    let status = machine.skillc("status").exits(0).stdout;
    let memory: Value = serde_json::from_str(
        status
            .split("memory: ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap(),
    )
    .unwrap();
    let entries = memory["counters"]["hourly"].as_array().unwrap().iter();
    let charged: usize = entries
        .map(|entry| entry[1].as_str().unwrap().parse::<usize>().unwrap())
        .sum();
    assert!(
        killed > 0 && allowed > 0 && charged >= allowed,
        "{killed} killed, {allowed} allowed, {charged} charged"
    );
    assert_eq!(machine.log().len(), charged);
}
