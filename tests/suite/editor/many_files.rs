//! Flaws and fixes that reach beyond the open file.

use serde_json::{Value, json};

use super::client::{Editor, POLICY, each, edited, list};
use crate::support::Folder;

const LEASES: &str = "leases.skillguard";
const GRANTEE: &str = "  require G2: state.lease.grantee == envelope.sender_id\n";

fn smart_home_without_grantee() -> Editor {
    let mut editor = Editor::on_example("smart-home");
    editor.open_file(LEASES);
    editor.replace(LEASES, GRANTEE, "");
    editor
}

/// Applies an edit that changes only this file.
fn apply(editor: &mut Editor, name: &str, action: &Value) {
    let changes = &action["edit"]["changes"];
    assert_eq!(changes.as_object().unwrap().len(), 1, "{changes}");
    let text = edited(&editor.texts[name], &changes[editor.uri(name)]);
    editor.set(name, &text);
}

#[test]
fn an_imported_guard_that_lacks_a_lease_part_is_marked_once_and_mended_there() {
    let mut editor = smart_home_without_grantee();
    let marks = editor.shows(LEASES, &["incomplete-lease"]);
    assert_eq!(
        marks[0]["range"]["start"],
        json!({"line": 1, "character": 6})
    );
    let actions = editor.ask("codeAction", LEASES, "require |G3");
    assert_eq!(
        each(&actions, "title"),
        ["Add the missing lease parts to the guard `lease_from`"]
    );
    apply(&mut editor, LEASES, &actions[0]);
    editor.shows(LEASES, &[]);
    editor.shows(POLICY, &[]);
}

#[test]
fn fixing_all_mends_the_imported_guard_from_either_file() {
    for (name, place) in [(LEASES, "|guard"), (POLICY, "|skill")] {
        let mut editor = smart_home_without_grantee();
        editor.shows(LEASES, &["incomplete-lease"]);
        let mut params = editor.place(name, place);
        params["context"]["only"] = json!(["source.fixAll"]);
        let actions = editor.request("textDocument/codeAction", params);
        assert_eq!(each(&actions, "kind"), ["source.fixAll"]);
        apply(&mut editor, LEASES, &actions[0]);
        assert_eq!(editor.texts[LEASES].matches("grantee ==").count(), 1);
        editor.shows(LEASES, &[]);
    }
}

#[test]
fn findings_follow_a_folder_that_moves() {
    let flawed = "skill \"a\" action \"go\" { effect teleport }";
    let mut editor = Editor::new(Folder::new(&[("one/a/policy.skillguard", flawed)]));
    let codes = ["unknown-value"];
    editor.shows("one/a/policy.skillguard", &codes);
    for (from, to, is_watched) in [("one", "two", true), ("two", "three", false)] {
        std::fs::rename(editor.folder.path(from), editor.folder.path(to)).unwrap();
        let (old, new) = (editor.uri(from), editor.uri(to));
        if is_watched {
            let changes = json!([{"uri": old, "type": 3}, {"uri": new, "type": 1}]);
            editor.notify(
                "workspace/didChangeWatchedFiles",
                json!({"changes": changes}),
            );
        } else {
            editor.notify(
                "workspace/didRenameFiles",
                json!({"files": [{"oldUri": old, "newUri": new}]}),
            );
        }
        editor.shows(&format!("{to}/a/policy.skillguard"), &codes);
        editor.shows(&format!("{from}/a/policy.skillguard"), &[]);
    }
}

#[test]
fn fixes_create_a_missing_import_and_schemas_with_the_fields_in_use() {
    let source = r#"skill "box"
import "shared.skillguard"
schema state "state.json"
schema envelope "envelope.json"
action "pack" {
  effect stdout
  args "pack.json"
  require state.box.open == true
  require args.count < 3
  require envelope.priority == 1
}
"#;
    let capabilities = json!({"workspace": {"workspaceEdit": {"documentChanges": true}}});
    let mut editor = Editor::start(Folder::with_policy(source), &[""], capabilities);
    editor.open_file(POLICY);
    for name in [
        "shared.skillguard",
        "state.json",
        "pack.json",
        "envelope.json",
    ] {
        let actions = editor.ask("codeAction", POLICY, &format!("\"|{name}"));
        assert_eq!(each(&actions, "title"), [format!("Create \"{name}\"")]);
        let changes = Vec::from_iter(list(&actions[0]["edit"]["documentChanges"]));
        assert_eq!(
            *changes[0],
            json!({"kind": "create", "uri": editor.uri(name)})
        );
        editor.open(name, &edited("", &changes[1]["edits"]));
    }
    editor.shows(POLICY, &[]);
    let schema: Value = serde_json::from_str(&editor.texts["state.json"]).unwrap();
    assert_eq!(
        schema["properties"],
        json!({"box": {"type": "object", "properties": {"open": {}}}})
    );
}

#[test]
fn a_created_guard_asks_until_it_is_written() {
    let source = "skill \"box\" action \"pack\" { effect stdout  use weighed(3) }";
    let mut editor = Editor::new(Folder::with_policy(source));
    editor.open_file(POLICY);
    editor.shows(POLICY, &["unknown-name"]);
    let actions = editor.ask("codeAction", POLICY, "use |weighed");
    apply(&mut editor, POLICY, &actions[0]);
    assert!(editor.texts[POLICY].contains("\n\nguard weighed(value1) {\n  confirm "));
    editor.shows(POLICY, &[]);
}

#[test]
fn a_deleted_check_of_the_issuer_comes_back_with_the_guards_parameter() {
    let mut editor = Editor::on_example("smart-home");
    editor.open_file(LEASES);
    editor.replace(LEASES, "  require G1: state.lease.issuer == issuer\n", "");
    editor.shows(LEASES, &["incomplete-lease"]);
    let actions = editor.ask("codeAction", LEASES, "require |G3");
    apply(&mut editor, LEASES, &actions[0]);
    assert!(editor.texts[LEASES].ends_with("  require state.lease.issuer == issuer\n}\n"));
    editor.shows(POLICY, &[]);
}
