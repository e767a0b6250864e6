//! The policy that `skillc init` writes, and how the audit sees a skill that has one.

use super::support::short::*;
use super::support::{WALLET, assert_finds, skill_with_page};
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
