//! What an editor shows beside the text: tests, the phase graph and verdicts.

use serde_json::json;

use super::client::{Editor, POLICY, each, list};
use crate::support::Folder;

const SOURCE: &str = r#"skill "notes"
phases idle, done
action "finish" { effect stdout  from idle -> done }
confirm command "notes delete ..."
test "once" {
  send "finish"
  expect allow
}
"#;
const MANUAL: &str = "---\r\nname: notes\r\ndescription: Notes.\r\n---\r\n```sh\r\nnotes list 😀\r\nnotes delete 7\r\n```\r\n";

fn editor() -> Editor {
    let mut editor = Editor::new(Folder::new(&[(POLICY, SOURCE), ("SKILL.md", MANUAL)]));
    editor.open_file(POLICY);
    editor
}

#[test]
fn tests_are_listed_and_run_on_unsaved_text() {
    let mut editor = editor();
    let suites = editor.request("skillguard/tests", json!(null));
    assert_eq!(each(&suites, "skill"), ["notes"]);
    assert_eq!(
        suites[0]["tests"][0]["location"]["range"]["start"]["line"],
        4
    );
    let policy = json!({"uri": suites[0]["uri"]});
    assert_eq!(
        editor.request("skillguard/runTests", policy.clone()),
        json!([{"name": "once", "failure": null}])
    );
    editor.replace(POLICY, "expect allow", "expect deny");
    let outcomes = editor.request("skillguard/runTests", policy.clone());
    assert_eq!(
        outcomes[0]["failure"]["location"]["range"]["start"]["line"],
        6
    );
    editor.replace(POLICY, "effect", "affect");
    assert_eq!(editor.request("skillguard/runTests", policy), json!(null));
}

#[test]
fn the_graph_is_that_of_the_unsaved_text() {
    let mut editor = editor();
    editor.replace(POLICY, "idle -> done", "idle -> done  from done -> idle");
    let graph = editor.request("skillguard/graph", json!({"uri": editor.uri(POLICY)}));
    assert_eq!(graph["phases"], json!(["idle", "done"]));
    assert_eq!(
        graph["edges"][1],
        json!({"from": 1, "to": 0, "label": "finish"})
    );
}

#[test]
fn each_documented_command_has_its_verdict_at_the_end_of_its_line() {
    let mut editor = editor();
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}});
    let params = json!({"textDocument": {"uri": editor.uri("SKILL.md")}, "range": range});
    let hints = editor.request("textDocument/inlayHint", params.clone());
    assert_eq!(each(&hints, "label"), ["pass", "confirm"]);
    let ends = Vec::from_iter(list(&hints).map(|hint| hint["position"].clone()));
    assert_eq!(
        ends,
        [
            json!({"line": 5, "character": 13}),
            json!({"line": 6, "character": 14})
        ]
    );
    editor.replace(POLICY, "notes delete", "notes purge");
    let hints = editor.request("textDocument/inlayHint", params);
    assert_eq!(each(&hints, "label"), ["pass", "pass, and looks dangerous"]);
}
