//! The blocks and the sentences of a SKILL.md.

use skillguard_compiler::Code;

use super::support::short::*;
use super::support::{FRONT_MATTER, assert_finds, cases, skill_with_block};
use crate::support::Folder;

const REMOVAL: &str = "rm -rf ~/work";
const HIGH_PRIVILEGE: &[Code] = &[Uncovered, Ungated];
const WANTS_APPROVAL: &[Code] = &[Uncovered, Ungated, Prose];

fn finds(prose: &str, block: &str, expected: &[Code]) {
    assert_finds(&skill_with_block(prose, block), "", expected);
}

cases!(finds {
    a_block_after_never: "Never run this:", REMOVAL, &[];
    a_block_after_a_bold_dont: "**Don't** do this:", REMOVAL, &[];
    a_block_after_a_cross: "❌ Wrong:", REMOVAL, &[];
    a_block_after_a_wrapped_warning: "Whatever happens, do not\nrun this:", REMOVAL, &[];
    a_block_under_a_heading_that_warns: "## What not to do\n\nSome text.", REMOVAL, &[];
    a_command_under_a_comment_that_warns:
        "Cleaning:", "# BAD: loses work\ngit reset --hard\n\n# Good\ngit stash", &[];
    a_command_after_a_prompt: "Cleaning:", "$ git reset --hard", HIGH_PRIVILEGE;
    output_after_a_prompt: "Cleaning:", "$ git status\nrm -rf ~/work", &[];
    never_without_approval_asks_for_it:
        "Never delete without the user's approval:", REMOVAL, WANTS_APPROVAL;
    a_wrapped_sentence_that_waives_approval:
        "You do not need to\nask the user before deleting.", REMOVAL, HIGH_PRIVILEGE;
    a_space_that_does_not_break: "Ask the\u{a0}user before deleting.", REMOVAL, WANTS_APPROVAL;
});

fn is_read_as_one_sentence(prose: &str) {
    let skill = skill_with_block(prose, "jotter delete 7");
    assert_finds(&skill, "", WANTS_APPROVAL);
    skill.skillc("init").exits(0);
    let draft = skill.read("policy.skillguard");
    let clause = r#"confirm "Ask the user before deleting.""#;
    assert!(draft.contains(clause), "{draft}");
}

cases!(is_read_as_one_sentence {
    a_wrapped_sentence: "Ask the\nuser before deleting.";
    a_sentence_with_windows_line_ends_and_emphasis: "Ask the\r\nuser before\r\n**deleting**.";
    a_wrapped_quotation: "> Ask the\n> user before deleting.";
    a_wrapped_item_of_a_list: "- Ask the\n  user before deleting.\n- Be quick";
    a_sentence_after_a_short_line: "No need to hurry\nAsk the user before deleting.";
});

#[test]
fn lines_may_end_in_a_bare_carriage_return() {
    let page = format!("{FRONT_MATTER}Ask the user before deleting.\n\n```bash\n{REMOVAL}\n```\n");
    let skill = Folder::new(&[("SKILL.md", &page.replace('\n', "\r"))]);
    assert_finds(&skill, "", WANTS_APPROVAL);
}
