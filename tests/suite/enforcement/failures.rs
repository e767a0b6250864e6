//! Whatever goes wrong blocks the call, and nothing that was allowed goes uncounted.

use std::io::Write;
use std::process::{Child, Stdio};

use serde_json::json;
use skillguard_hosts::agents::Agent;
use skillguard_hosts::hook::Caller;

use super::{DEPLOY, Machine, leased};
use crate::support::{run, seeded};

/// Replaces a file of the operator's folder, or with `None` removes it, and checks the denial. The
/// file `POLICY` stands for the pinned policy.
#[track_caller]
fn damage_blocks(file: &str, content: Option<&str>, reason: &str) {
    let machine = leased(DEPLOY);
    machine.gets("SHIP a", "pass");
    let path = if file == "POLICY" {
        let mut pinned = std::fs::read_dir(machine.folder.path("guard/policies")).unwrap();
        pinned.next().unwrap().unwrap().path()
    } else {
        machine.folder.path("guard").join(file)
    };
    match content {
        Some(content) => std::fs::write(&path, content).unwrap(),
        None => std::fs::remove_file(&path).unwrap(),
    }
    machine.gets("SHIP a", &format!("deny {reason}"));
}

#[test]
fn a_damaged_database_blocks() {
    damage_blocks("skillguard.db", Some("not a database at all"), "database");
}

#[test]
fn an_empty_database_blocks() {
    damage_blocks("skillguard.db", Some(""), "it is empty");
}

#[test]
fn a_missing_database_blocks() {
    damage_blocks("skillguard.db", None, "database");
}

#[test]
fn a_misspelt_config_blocks() {
    damage_blocks("config.toml", Some("format = 1\n[[stat]]"), "line 2");
}

#[test]
fn a_missing_config_blocks() {
    damage_blocks("config.toml", None, "nothing is enabled");
}

#[test]
fn a_missing_pinned_policy_blocks() {
    damage_blocks("POLICY", None, "no such file");
}

#[test]
fn a_changed_pinned_policy_blocks() {
    damage_blocks("POLICY", Some("{}"), "has been changed");
}

#[test]
fn a_locked_database_blocks() {
    let machine = leased(DEPLOY);
    let other = rusqlite::Connection::open(machine.folder.path("guard/skillguard.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    machine.gets("SHIP a", "deny locked");
}

#[test]
fn a_bad_message_blocks() {
    let machine = leased(DEPLOY);
    let messages: [&[u8]; 6] = [
        b"",
        br#"{"tool_name": "Ba"#,
        b"[]",
        b"\xff",
        br#"{"tool_name": "Bash", "tool_input": {"command": 5}}"#,
        br#"{"tool_name": "Bash", "tool_input": {"command": "rm a", "command": "ls"}}"#,
    ];
    for message in messages {
        let ran = run(&mut machine.command("hook --host codex"), message);
        let is_blocked = ran.code == 2 && ran.stderr.contains("blocks this call");
        assert!(is_blocked, "{}: {}", message.escape_ascii(), ran.stderr);
    }
}

#[test]
fn a_panic_blocks() {
    let caller = Caller {
        agent: Agent::ClaudeCode,
        blocks_by_status: false,
    };
    let reply = caller.fail_closed(|| panic!("on purpose"));
    let reason = reply.blocking_reason.unwrap();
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

/// Starts a hook on a call. It decides once its standard input is closed.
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
    for racer in &mut racers {
        drop(racer.stdin.take());
    }
    let winners = racers.into_iter().map(passed).filter(|passed| *passed);
    assert_eq!(winners.count(), 10);
    assert_eq!(machine.allowed_in_log(), 10);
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
        if passed(child) {
            allowed += 1;
            pause = pause * 3 / 4;
        } else {
            killed += 1;
            pause = pause * 9 / 8 + 1;
        }
    }
    let status = machine.skillc("status").exits(0).stdout;
    let used = status
        .lines()
        .find_map(|line| line.strip_prefix("  hourly (per 1h): "));
    let charged: usize = used.unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(
        killed > 0 && allowed > 0 && charged >= allowed,
        "{killed} killed, {allowed} allowed, {charged} charged"
    );
    assert_eq!(machine.log().len(), charged);
}

#[test]
fn a_policy_is_loaded_only_for_its_calls_unless_the_index_is_of_no_use() {
    let machine = Machine::enforcing(DEPLOY);
    std::fs::remove_dir_all(machine.folder.path("guard/policies")).unwrap();
    machine.each_gets(&[("git status", "pass"), ("SHIP a", "deny is lost")]);
    let index = machine.folder.read("guard/index.json");
    for useless in [
        &index[1..],
        &index.replace("\"release\":\"", "\"release\":\"9"),
    ] {
        machine.folder.write("guard/index.json", useless);
        machine.gets("git status", "deny is lost");
    }
}
