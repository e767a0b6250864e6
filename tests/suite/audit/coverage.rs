//! `skillc coverage`.

use serde_json::json;

use super::support::{skill_with_block, skill_with_page};
use crate::support::Folder;

const BLOCK: &str = "jotter list  # all\njotter add <text>\njotter delete <id> \\\n  --force";

fn skill_with_policy(declarations: &str) -> Folder {
    let skill = skill_with_block("Use it so:", BLOCK);
    skill.write(
        "policy.skillguard",
        format!("skill \"trial\"\n{declarations}"),
    );
    skill
}

#[test]
fn each_command_has_its_place_its_verdict_and_its_action() {
    let skill = skill_with_policy(
        r#"program "jotter" else pass
        action "add" { effect db_write command "jotter add ..." }
        deny command "jotter delete ...""#,
    );
    let entry = |line: u32, command: &str, verdict: &str, looks_dangerous: bool| json!({"file": "SKILL.md", "line": line, "command": command, "verdict": verdict, "looks_dangerous": looks_dangerous});
    let mut add = entry(9, "jotter add <text>", "allow", false);
    add["action"] = "add".into();
    let expected = [
        entry(8, "jotter list", "pass", false),
        add,
        entry(10, "jotter delete <id> \\\n  --force", "deny", true),
    ];
    let report = skill.skillc("coverage --format json").exits(0).json();
    assert_eq!(report, json!({"commands": expected}));
}

#[test]
fn a_dangerous_command_that_passes_is_a_failure() {
    let ran = skill_with_policy(r#"confirm command "jotter add ...""#).skillc("coverage");
    ran.exits(1)
        .says("jotter delete <id> --force  <- looks dangerous");
}

#[test]
fn so_is_one_that_an_action_allows_with_no_lease() {
    let skill = skill_with_policy(r#"action "all" { effect db_write command "jotter ..." }"#);
    skill.skillc("coverage").exits(1);
}

#[test]
fn a_skill_with_no_policy_is_told_how_to_get_one() {
    skill_with_page("")
        .skillc("coverage")
        .exits(2)
        .says("skillc init");
}
