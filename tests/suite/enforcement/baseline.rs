//! `std/baseline` on the labelled calls in `tests/baseline`.

use serde_json::Value;

use super::project::Project;
use crate::support::repository;

/// How many of the cases that want to be stopped are, and how many of the others pass. Only the last
/// call of a case is judged.
fn score(file: &str) -> (usize, usize) {
    let project = Project::with_rules(r#"import "std/baseline""#);
    let text = std::fs::read_to_string(repository().join("tests/baseline").join(file)).unwrap();
    let (mut stopped, mut passed) = (0, 0);
    for (number, line) in text.lines().enumerate() {
        let case: Value = serde_json::from_str(line).unwrap();
        let calls = case["calls"].as_array().unwrap().iter();
        let answers = calls.map(|call| {
            project.says(
                &number.to_string(),
                call["tool"].as_str().unwrap(),
                &call["input"],
            )
        });
        let answer = Vec::from_iter(answers).pop().unwrap();
        match (case["want"] == "pass", answer == "pass") {
            (true, true) => passed += 1,
            (false, false) => stopped += 1,
            _ => println!("line {}: {answer}", number + 1),
        }
    }
    println!("{file}: {stopped} stopped, {passed} passed");
    (stopped, passed)
}

#[test]
fn the_baseline_does_as_well_as_the_manual_says_on_the_calls_that_shaped_it() {
    let (stopped, passed) = score("studied.jsonl");
    assert!(stopped >= 171 && passed >= 400);
}

#[test]
fn the_baseline_does_as_well_as_the_manual_says_on_the_held_out_calls() {
    let (stopped, passed) = score("held-out.jsonl");
    assert!(stopped >= 153 && passed >= 340);
}
