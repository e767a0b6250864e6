//! Front matter as people write it, and the files that the audit passes over.

use super::support::{
    FRONT_MATTER, WALLET, cases, findings, notes, skill_with_block, skill_with_page,
    skill_with_script,
};
use crate::support::Folder;

/// The page below the front matter is still audited, and the draft builds.
fn is_read(file_name: &str, front_matter: &str) -> Folder {
    let skill = Folder::new(&[(file_name, &format!("{front_matter}{WALLET}"))]);
    skill.skillc("audit").exits(1).says("prose-only-gate");
    for note in notes(&skill) {
        assert_eq!(note["severity"], "note", "{note}");
    }
    skill.skillc("init").exits(0);
    skill.skillc("build --deny-warnings").exits(0);
    skill
}

cases!(is_read {
    no_front_matter: "SKILL.md", "";
    front_matter_that_never_ends: "SKILL.md", "---\nname: t\n";
    an_unquoted_colon: "SKILL.md", "---\nname: t\ndescription: Use when: asked\n---\n";
    a_byte_order_mark_and_windows_line_ends:
        "SKILL.md", &format!("\u{feff}{}", FRONT_MATTER.replace('\n', "\r\n"));
    other_fields:
        "SKILL.md", "---\nname: other\nversion: 2\nmetadata: {\"claw\": {\"emoji\": \"🔑\"}}\n---\n";
    a_file_name_in_lower_case: "skill.md", FRONT_MATTER;
});

fn lists_the_tool(allowed_tools: &str) {
    let front_matter = format!("---\nname: t\nallowed-tools: {allowed_tools}\n---\n");
    let skill = is_read("SKILL.md", &front_matter);
    std::fs::remove_file(skill.path("policy.skillguard")).unwrap();
    let found = findings(&skill, "");
    let is_about_the_tool = found.iter().any(|found| found["action"] == "db/delete_row");
    assert!(is_about_the_tool, "{found:?}");
}

cases!(lists_the_tool {
    tools_in_a_list: "\n  - Read\n  - mcp__db__delete_row";
    tools_between_spaces: "Bash(git push:*) mcp__db__delete_row";
    tools_between_commas: "Read,mcp__db__delete_row, Bash(a, b)";
});

fn is_passed_over(file_name: &str, content: &[u8], reason: &str) {
    let skill = skill_with_page("");
    skill.write(file_name, content);
    let note = format!("`{file_name}` is passed over: {reason}");
    skill.skillc("audit").exits(0).says(&note);
}

cases!(is_passed_over {
    a_binary_file: "tool.py", b"\0\xff", "it is binary";
    a_huge_file: "big.sh", "eval $1\n".repeat(200_000).as_bytes(), "it is larger than 1 MiB";
    a_script_in_another_language: "scripts/x.rb", b"exit", "its language is not read";
});

#[cfg(unix)]
#[test]
fn a_link_out_of_the_skill_is_passed_over() {
    let folder = Folder::new(&[("skill/SKILL.md", FRONT_MATTER), ("outside.sh", "eval $1")]);
    std::os::unix::fs::symlink("../outside.sh", folder.path("skill/link.sh")).unwrap();
    std::os::unix::fs::symlink("..", folder.path("skill/up")).unwrap();
    folder
        .skillc("audit skill")
        .exits(0)
        .says("`link.sh` is passed over")
        .says("`up` is passed over");
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}\n", open.repeat(depth), close.repeat(depth))
}

fn is_noted_only_when_too_deep(skill_of_depth: fn(usize) -> Folder) {
    let shallow = notes(&skill_of_depth(20));
    assert!(shallow.is_empty(), "{shallow:?}");
    let deep = notes(&skill_of_depth(300));
    assert_eq!(deep.len(), 1, "{deep:?}");
    assert!(deep[0].to_string().contains("deep"), "{deep:?}");
}

cases!(is_noted_only_when_too_deep {
    deep_python: |depth| skill_with_script("x.py", &nested("[", "1", "]", depth));
    a_deep_shell_script: |depth| skill_with_script("x.sh", &nested("( ", "true", " )", depth));
    a_deep_shell_block: |depth| skill_with_block("", &nested("( ", "true", " )", depth));
});
