//! Corners of the protocol that few clients use.

use serde_json::json;

use super::client::{Editor, POLICY, list};
use crate::support::Folder;

#[test]
fn an_unknown_request_that_starts_with_a_dollar_is_answered() {
    let mut editor = Editor::new(Folder::new(&[]));
    for method in ["$/unknown", "$/shutdown"] {
        assert_eq!(editor.response(method, json!({}))["error"]["code"], -32601);
    }
}

#[test]
fn a_client_without_markdown_gets_plain_text() {
    let capabilities = json!({"textDocument": {
        "hover": {"contentFormat": ["plaintext"]},
        "completion": {"completionItem": {"documentationFormat": ["plaintext"]}},
    }});
    let source =
        "skill \"a\" action \"a_b\" { effect stdout  require envelope.sender_id == \"x\" }";
    let mut editor = Editor::start(Folder::with_policy(source), &[""], capabilities);
    editor.open_file(POLICY);
    let hover = editor.ask("hover", POLICY, "\"a|_b\"");
    assert_eq!(hover["contents"]["kind"], "plaintext");
    let text = hover["contents"]["value"].as_str().unwrap();
    assert!(
        text.starts_with("\"a_b\": stdout") && !text.contains('`'),
        "{text}"
    );
    let items = editor.ask("completion", POLICY, "envelope.|sender_id");
    let sender = list(&items)
        .find(|item| item["label"] == "sender_id")
        .unwrap();
    assert_eq!(sender["documentation"]["kind"], "plaintext");
}

#[test]
fn the_server_takes_the_id_of_its_client() {
    let ran = Folder::new(&[]).skillc("lsp --stdio --clientProcessId=1");
    // The input ends with no shutdown. An unknown flag would give 2.
    ran.exits(1);
}
