//! No input stops the server.

use serde_json::{Value, json};

use super::client::{Editor, POLICY, position};
use crate::support::Folder;

/// The protocol's codes for errors.
const PARSE_ERROR: i64 = -32700;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
const REQUEST_FAILED: i64 = -32803;

const AT_A_POSITION: [&str; 7] = [
    "completion",
    "hover",
    "definition",
    "references",
    "prepareRename",
    "rename",
    "codeAction",
];
const ON_A_FILE: [&str; 5] = [
    "documentSymbol",
    "foldingRange",
    "formatting",
    "semanticTokens/full",
    "codeLens",
];

/// A request at every offset of every prefix. The kinds take turns, and at the end, where an
/// author's cursor is, each is asked.
fn sweep(editor: &mut Editor, text: &str) {
    editor.open(POLICY, "");
    for end in (0..=text.len()).filter(|end| text.is_char_boundary(*end)) {
        let prefix = &text[..end];
        editor.set(POLICY, prefix);
        let mut requests = Vec::new();
        for (at, _) in prefix.char_indices() {
            requests.push((AT_A_POSITION[(at + end) % AT_A_POSITION.len()], at));
        }
        for method in AT_A_POSITION.into_iter().chain(ON_A_FILE) {
            requests.push((method, end));
        }
        for (method, at) in &requests {
            let params = editor.place_at(POLICY, position(prefix, *at));
            editor.post(&format!("textDocument/{method}"), params);
        }
        for _ in &requests {
            let response = editor.wait_for(|message| message["id"].is_number());
            let is_refused_rename = response["error"]["code"] == REQUEST_FAILED;
            assert!(
                response["error"].is_null() || is_refused_rename,
                "{response} on:\n{prefix}"
            );
        }
    }
}

#[test]
fn every_offset_of_every_prefix_of_a_short_policy_is_answered() {
    let text = "skill \"🔑\"\r\nlet n=1 guard g(x){deny state[\"host\"].cwd in[x]}\
                action \"{é}\" for é in[n]{args{a:[url]}use g(\"\")\
                require all u in args.a{len(u)<n}}//";
    sweep(&mut Editor::new(Folder::new(&[])), text);
}

#[test]
#[ignore = "takes minutes"]
fn every_offset_of_every_prefix_of_an_example_is_answered() {
    let mut editor = Editor::new(Folder::copy_of("front-door"));
    // The cost grows with the square of the length, so only the first of its tests is kept.
    let text = editor.folder.read(POLICY);
    let (second_test, _) = text.match_indices("\ntest ").nth(1).unwrap();
    sweep(&mut editor, &text[..second_test]);
}

#[test]
fn a_position_past_the_end_is_clamped() {
    let mut editor = Editor::new(Folder::new(&[]));
    editor.open(POLICY, "skill \"s\"\r\naction \"a\" { effect");
    let far = json!({"line": 4_000_000_000_u32, "character": 7});
    editor.change(
        POLICY,
        json!({"range": {"start": far, "end": far}, "text": " stdout }"}),
    );
    editor.shows(POLICY, &[]);
    let line_end = json!({"line": 0, "character": 999});
    editor.change(
        POLICY,
        json!({"range": {"start": line_end, "end": line_end}, "text": " let x = 1"}),
    );
    assert_eq!(
        editor.shows(POLICY, &["unused"])[0]["range"]["start"],
        json!({"line": 0, "character": 14})
    );
}

#[test]
fn broken_messages_are_answered_and_passed_over() {
    let mut editor = Editor::on_example("front-door");
    for body in [
        &b"{"[..],
        b"",
        b"\xff\xfe",
        b"[]",
        b"[\"2.0\"]",
        b"null",
        br#"{"jsonrpc":"1.0","method":3}"#,
        &[b'['; 100_000],
    ] {
        editor.write_frame(body);
        let response = editor.wait_for(|message| message["error"].is_object());
        let start = body[..body.len().min(40)].escape_ascii();
        assert_eq!(response["error"]["code"], PARSE_ERROR, "{start}");
    }
    editor.write(b"noise\r\n\r\nContent-Length: many\r\n\r\nX-One: 1\r\nX-Two: 2\r\n");
    editor.write_frame(br#"{"jsonrpc":"2.0","id":99,"result":null}"#);
    let response = editor.response("textDocument/hover", json!({"position": "here"}));
    assert_eq!(response["error"]["code"], INVALID_PARAMS);
    let response = editor.response("no/such", json!({}));
    assert_eq!(response["error"]["code"], METHOD_NOT_FOUND);
}

#[test]
fn a_document_that_was_never_opened_has_no_answers() {
    let mut editor = Editor::on_example("front-door");
    editor.change("file:///never/opened", json!({"text": ""}));
    let place = editor.place_at("other:thing", position("", 0));
    assert_eq!(editor.request("textDocument/hover", place), Value::Null);
}

#[test]
fn half_an_emoji_keeps_the_columns_right() {
    let mut editor = Editor::on_example("front-door");
    let change = json!({
        "jsonrpc": "2.0",
        "method": "textDocument/didChange",
        "params": {
            "textDocument": {"uri": editor.uri(POLICY), "version": 9},
            "contentChanges": [{"text": "skill \"HALF\\\\ud83d\" let x = 1"}],
        },
    });
    // A Rust string cannot hold a lone surrogate, so it is put into the JSON text.
    let body = change.to_string().replace("HALF", "\\ud83d");
    editor.write_frame(body.as_bytes());
    let found = editor.shows(POLICY, &["unused"]);
    assert_eq!(found[0]["range"]["start"]["character"], 21);
}

#[test]
fn endless_nesting_is_a_syntax_error() {
    let mut editor = Editor::on_example("front-door");
    editor.set(POLICY, &"{[(".repeat(100_000));
    editor.shows(POLICY, &["syntax"]);
}

#[test]
fn the_exit_status_says_whether_it_was_shut_down() {
    for (is_polite, status) in [(true, 0), (false, 1)] {
        let mut editor = Editor::on_example("front-door");
        if is_polite {
            editor.request("shutdown", Value::Null);
        }
        editor.notify("exit", Value::Null);
        assert_eq!(editor.server.wait().unwrap().code(), Some(status));
    }
}
