//! Every example is formatted, builds with no warning, and passes its tests.

use crate::support::{Folder, example};

/// The name of each example that is a skill.
pub fn names() -> Vec<String> {
    let mut names = Vec::new();
    for entry in std::fs::read_dir(example("")).unwrap() {
        let entry = entry.unwrap();
        if entry.path().join("SKILL.md").exists() {
            names.push(entry.file_name().into_string().unwrap());
        }
    }
    assert!(names.len() >= 5);
    names
}

/// Runs `skillc` in a copy of each example, where it must succeed, and returns each name and output.
fn in_every_example(arguments: &str) -> Vec<(String, String)> {
    let mut outputs = Vec::new();
    for name in names() {
        let ran = Folder::copy_of(&name).skillc(arguments);
        assert_eq!(ran.code, 0, "{name}:\n{}{}", ran.stdout, ran.stderr);
        outputs.push((name, ran.stdout));
    }
    outputs
}

#[test]
fn every_example_is_named_after_its_folder() {
    for name in names() {
        let manifest = std::fs::read_to_string(example(&name).join("SKILL.md")).unwrap();
        let start = format!("---\nname: {name}\ndescription: ");
        assert!(manifest.starts_with(&start), "{name}");
    }
}

#[test]
fn every_example_is_formatted() {
    in_every_example("fmt --check");
}

#[test]
fn every_example_builds_with_no_warning() {
    in_every_example("build --deny-warnings");
}

#[test]
fn every_example_has_tests_and_passes_them() {
    for (name, report) in in_every_example("test") {
        assert!(!report.contains("\n0 passed"), "{name}");
    }
}
