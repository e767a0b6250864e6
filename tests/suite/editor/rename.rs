//! Renaming what tests, assertions and imports name in strings and lists.

use serde_json::{Value, json};

use super::client::{Editor, POLICY, edited};
use crate::support::Folder;

const SOURCE: &str = r#"skill "box"
import "rules.skillguard" except wipe
import "std/git" except force
hole tone: ["calm", "angry"] "How does it sound?"
action "pack" {
  effect stdout
  require hole.tone == "calm"
  require scoped: state.lease.scope includes action
}
action "ship one" { effect stdout }
action "ship two" { effect stdout }
test "it stops" {
  send "pack"
  expect deny ["hole.tone", "scoped"]
  set state.lease.scope = ["pack"]
  send "pack"
  expect deny ["hole.tone"]
}
assert "calm" { never "pack" when hole.tone == "angry" }
assert "in order" { never "pack" after "ship *" when hole.tone == "angry" }
"#;
const RULES: &str = "deny wipe: command \"box wipe ...\"\n";

fn renaming(marked: &str, name: &str) -> (Editor, Value) {
    let mut editor = Editor::new(Folder::new(&[
        (POLICY, SOURCE),
        ("rules.skillguard", RULES),
    ]));
    editor.open_file(POLICY);
    let mut params = editor.place(POLICY, marked);
    params["newName"] = json!(name);
    let response = editor.response("textDocument/rename", params);
    (editor, response)
}

#[test]
fn every_place_of_a_name_changes() {
    for (marked, old, typed, new) in [
        ("hole |tone", "tone", "mood", "mood"),
        ("\"hole.|tone\"", "tone", "mood", "mood"),
        ("|scoped:", "scoped", "granted", "granted"),
        ("action \"|pack", "pack", "wrap it", "wrap it"),
        ("never \"|pack", "pack", "\"wrap\"", "wrap"),
        ("except |wipe", "wipe", "erase", "erase"),
    ] {
        let (editor, response) = renaming(marked, typed);
        let changes = &response["result"]["changes"];
        assert!(changes.is_object(), "{marked}: {response}");
        assert_eq!(
            edited(SOURCE, &changes[editor.uri(POLICY)]),
            SOURCE.replace(old, new)
        );
        if old == "wipe" {
            let rules = edited(RULES, &changes[editor.uri("rules.skillguard")]);
            assert_eq!(rules, "deny erase: command \"box wipe ...\"\n");
        }
    }
}

#[test]
fn a_rename_that_would_change_a_meaning_is_refused() {
    for (marked, name, why) in [
        ("\"|ship one", "ship two", "is taken"),
        (
            "\"|ship one",
            "post",
            "which actions an assertion speaks of",
        ),
        ("except |force", "push", "built-in policy"),
    ] {
        let (_, response) = renaming(marked, name);
        assert!(
            response["error"]["message"]
                .as_str()
                .is_some_and(|text| text.contains(why)),
            "{response}"
        );
    }
}

#[test]
fn an_action_that_a_fixture_names_is_not_renamed_behind_its_back() {
    let mut editor = Editor::on_example("smart-home");
    let params = editor.place(POLICY, "action \"|unlock(front_door)");
    let response = editor.response("textDocument/rename", params);
    assert!(
        response["error"]["message"]
            .as_str()
            .is_some_and(|text| text.contains("would fail")),
        "{response}"
    );
}

#[test]
fn an_action_whose_name_a_clause_tests_is_not_renamed() {
    for test in [
        "action != \"pay\"",
        "action not in risky",
        "action not like \"p*\"",
        "envelope.payload.action != \"pay\"",
    ] {
        let source = format!(
            "skill \"a\" let risky = [\"pay\"]
             contract c {{ require boss: {test} or envelope.sender_id == \"boss\" }}
             action \"pay\" {{ effect stdout }}"
        );
        let mut editor = Editor::new(Folder::with_policy(&source));
        editor.open_file(POLICY);
        let response =
            editor.response("textDocument/rename", editor.place(POLICY, "action \"|pay"));
        let why = response["error"]["message"].as_str();
        assert!(
            why.is_some_and(|why| why.contains("`boss` tests")),
            "{test}: {response}"
        );
    }
}
