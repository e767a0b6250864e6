//! Skills that stand in a folder as symbolic links.

use std::os::unix::fs::symlink;

use crate::support::Folder;

/// A folder `skills` with nothing but links. `store/sweeper` has a flaw, and imports from `store`.
fn installed() -> Folder {
    let folder = Folder::new(&[
        (
            "store/sweeper/SKILL.md",
            "---\nname: sweeper\n---\nRun `scripts/sweep.sh`.\n",
        ),
        ("store/sweeper/scripts/sweep.sh", "rm -rf \"$1\"\n"),
        (
            "store/sweeper/policy.skillguard",
            r#"skill "sweeper" import "../common.skillguard" action "go" { effect delete }"#,
        ),
        ("store/common.skillguard", ""),
        ("skills/README.md", ""),
    ]);
    for (target, link) in [
        ("../store/sweeper", "skills/sweeper"),
        ("../store", "skills/whole-store"),
        (".", "skills/loop"),
        ("../gone", "skills/dangling"),
    ] {
        symlink(target, folder.path(link)).unwrap();
    }
    folder
}

#[test]
fn check_reads_a_linked_skill_once_from_where_it_lies() {
    let folder = installed();
    for place in ["skills", ".", "skills/sweeper"] {
        let report = folder
            .skillc(&format!("check {place} --format json"))
            .exits(1)
            .json();
        let codes = report["diagnostics"].as_array().unwrap().iter();
        let codes: Vec<_> = codes.map(|found| &found["code"]).collect();
        assert_eq!(codes, ["missing-lease", "missing-freshness"], "{place}");
    }
}

#[test]
fn audit_reads_a_linked_skill() {
    installed().skillc("audit skills").exits(1).says("sweep.sh");
}

#[test]
fn a_link_to_a_folder_of_skills_is_read_too() {
    let folder = installed();
    std::fs::remove_file(folder.path("skills/sweeper")).unwrap();
    folder.skillc("check skills").exits(1).says("missing-lease");
}

#[test]
fn build_names_a_linked_skill_and_writes_nothing_through_it() {
    let folder = installed();
    folder
        .skillc("build skills")
        .exits(2)
        .says("skills/sweeper/policy.skillguard` lies behind");
    assert!(!folder.path("store/sweeper/skillguard").exists());
}
