//! Every example is formatted, builds with no warning, and passes its tests.

use crate::support::{Folder, example};

pub fn names() -> Vec<String> {
    let folders = std::fs::read_dir(example(""))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let names: Vec<_> = folders
        .filter(|folder| folder.join("SKILL.md").exists())
        .map(|folder| folder.file_name().unwrap().to_str().unwrap().to_owned())
        .collect();
    assert!(names.len() >= 5);
    names
}

#[test]
fn every_example_is_in_order() {
    for name in names() {
        let skill = Folder::copy_of(&name);
        assert!(
            skill
                .read("SKILL.md")
                .starts_with(&format!("---\nname: {name}\ndescription: "))
        );
        skill.skillc("fmt --check").exits(0);
        skill.skillc("build --deny-warnings").exits(0);
        assert!(!skill.skillc("test").exits(0).stdout.contains("\n0 passed"));
    }
}
