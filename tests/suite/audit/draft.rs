//! The policy that `skillc init` writes, and how the audit sees a skill that has one.

use super::support::short::*;
use super::support::{
    WALLET, assert_finds, cases, skill_with_block, skill_with_page, skill_with_script,
};
use crate::support::Folder;

/// A skill that pays from SKILL.md and deletes from a script, with its draft.
fn drafted_wallet() -> Folder {
    let skill = skill_with_page(WALLET);
    skill.write("scripts/clean.sh", "rm -r \"$1\"");
    skill.skillc("init").exits(0);
    skill
}

#[test]
fn it_has_an_action_for_each_call() {
    insta::assert_snapshot!("wallet", drafted_wallet().read("policy.skillguard"));
}

#[test]
fn it_is_formatted_passes_its_tests_and_builds() {
    let skill = drafted_wallet();
    skill.skillc("fmt --check").exits(0);
    skill.skillc("test").exits(0);
    skill.skillc("build --deny-warnings").exits(0);
}

#[test]
fn it_leaves_no_finding() {
    drafted_wallet().skillc("audit").exits(0);
}

#[test]
fn a_weaker_effect_is_found() {
    let skill = drafted_wallet();
    skill.edit("effect delete", "effect fs_write");
    assert_finds(&skill, "", &[Understated]);
}

#[test]
fn a_lease_does_not_stand_in_for_the_approval_that_the_text_asks_for() {
    let skill = drafted_wallet();
    skill.edit("confirm \"Always", "use operator_lease(1m) // \"");
    assert_finds(&skill, "", &[Prose]);
}

#[test]
fn a_script_with_no_known_call_keeps_its_approval() {
    let skill = skill_with_page("Always ask the user for approval before publishing.\n");
    skill.write("scripts/publish.sh", "echo done");
    skill.skillc("init").exits(0);
    let draft = skill.read("policy.skillguard");
    assert!(draft.contains("confirm \"Always ask the user"), "{draft}");
}

#[test]
fn a_script_has_only_the_arguments_that_the_shell_reads() {
    let skill = skill_with_script("first.sh", "awk '{ print $3 }' \"$1\" # not $2");
    skill.skillc("init").exits(0);
    let draft = skill.read("policy.skillguard");
    assert!(draft.contains(r#""[{arg1}] ...""#), "{draft}");
}

fn is_covered_by_its_draft(command: &str) {
    let skill = skill_with_block("", command);
    assert_finds(&skill, "", &[Uncovered, Ungated]);
    skill.skillc("init").exits(0);
    assert_finds(&skill, "", &[]);
}

cases!(is_covered_by_its_draft {
    a_command_behind_a_launcher: "sudo git push --force";
    a_command_by_its_full_path: "/usr/bin/git push --force";
    a_command_with_a_placeholder: "kubectl delete pod <name> --namespace <space>";
    a_request_of_curl: "curl -X DELETE https://a.example/notes/NOTE_ID";
    a_request_with_options_in_a_variable:
        r#"curl -X DELETE https://a.example/notes/1 "${HEADERS[@]}""#;
    a_request_of_wget: "wget --method=DELETE https://a.example/notes/1";
});
