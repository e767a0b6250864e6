//! What an agent's own tools do.

use skillguard_observe::command_input::command_in;
use skillguard_observe::{Kind, Observation, ToolCall};

use crate::support::{around, calls_of_p, check, contacts, path_uses};

/// `call` is a tool's name, a space, and its input.
fn observe_tool(call: &str) -> Observation {
    let (name, input) = call.split_once(' ').unwrap();
    let call = ToolCall {
        name: name.to_owned(),
        input: input.to_owned(),
        ..ToolCall::default()
    };
    skillguard_observe::tool_call(&call, &around())
}

#[test]
fn a_tool_reads_or_writes_the_paths_in_its_input() {
    check(
        |call| path_uses(&observe_tool(call)),
        &[
            (r#"Read {"file_path": "~/a"}"#, "read /home/ann/a"),
            (
                r#"Read {"file_path": "~a", "paths": ["/dev/null"]}"#,
                "read ~a",
            ),
            (r#"Write {"file_path": "a", "content": "b"}"#, "write a"),
            (
                r#"create {"path": "a", "file_text": "b"}"#,
                "write a, write b (guess)",
            ),
            (r#"write_file {"source": "a"}"#, "write a"),
            (
                r#"mcp__files__tidy {"paths": ["a", "b"]}"#,
                "write a (guess), write b (guess)",
            ),
            (
                r#"move_file {"source": "a", "destination": "b"}"#,
                "read a/**, delete a/**, write b",
            ),
            (r#"Grep {"pattern": "a", "file_type": "b"}"#, "read ./**"),
            (
                r#"Grep {"path": "a", "include": "*.rs"}"#,
                "read a/…/….rs, read a/**",
            ),
            (
                r#"read_many_files {"include": ["a/**/*.rs"]}"#,
                "read a/…/….rs/**",
            ),
        ],
    );
}

#[test]
fn with_no_key_for_a_path_each_line_of_text_may_be_one() {
    let call = r#"Write {"name": "a", "content": "b", "body": "c\nd", "mode": ""}"#;
    assert_eq!(path_uses(&observe_tool(call)), "write? a");
}

#[test]
fn a_patch_changes_the_files_that_it_names() {
    check(
        |call| path_uses(&observe_tool(call)),
        &[
            (
                r#"apply_patch "*** Update File: a\n*** Delete File: b""#,
                "write a, delete b",
            ),
            (
                r#"apply_patch {"any": "--- a/b\n+++ b/b"}"#,
                "write b, write b",
            ),
            (
                r#"other {"patch": "--- a/b\n+++ /dev/null"}"#,
                "write b, delete b",
            ),
            (
                r#"other {"patch": "+++ b/a\n--- /dev/null\n+++ b/c"}"#,
                "write a, write c",
            ),
            (r#"other {"note": "+++ b/a"}"#, ""),
        ],
    );
}

#[test]
fn a_tool_contacts_the_urls_in_its_input() {
    check(
        |call| contacts(&observe_tool(call)),
        &[
            (
                r#"WebFetch {"url": "a.example", "prompt": "https://b.example"}"#,
                "fetch a.example",
            ),
            (
                r#"web_fetch {"prompt": "see (https://a.example) https://b.example"}"#,
                "fetch a.example, fetch b.example",
            ),
            (
                r#"fetch {"url": "https://a.example", "method": "PUT"}"#,
                "send a.example",
            ),
            (
                r#"fetch {"url": "https://a.example", "body": "b"}"#,
                "send a.example",
            ),
            (
                r#"other {"urls": ["https://a.example", "b"]}"#,
                "fetch? a.example",
            ),
            (r#"other {"note": "https://a.example"}"#, ""),
            (r#"WebSearch {"query": "a"}"#, "fetch web-search"),
        ],
    );
}

#[test]
fn only_a_tool_that_surely_runs_its_command_is_the_shell() {
    for (command, may_be_no_shell, is_shell) in [
        (Some("p"), false, true),
        (Some("p"), true, false),
        (None, false, false),
    ] {
        let call = ToolCall {
            command: command.map(str::to_owned),
            may_be_no_shell,
            ..ToolCall::default()
        };
        let first = skillguard_observe::tool_call(&call, &around())
            .operations
            .remove(0);
        assert!(
            matches!(first.kind, Kind::Tool(tool) if tool.is_shell == is_shell),
            "{call:?}"
        );
        assert!(first.setting.decides_status, "{call:?}");
    }
}

#[test]
fn a_key_that_only_looks_like_that_of_a_path_hides_none() {
    let call = r#"write_file {"name": "a", "file_text": "b"}"#;
    assert_eq!(path_uses(&observe_tool(call)), "write b (guess), write? a");
}

#[test]
fn a_command_is_found_under_each_of_its_keys() {
    let calls = |input: &str| {
        let line = command_in(&serde_json::from_str(input).unwrap());
        line.map_or("none".to_owned(), |line| calls_of_p(&line))
    };
    check(
        calls,
        &[
            (r#"{"shell_command": "p a"}"#, "[a]"),
            (r#"{"argv": ["p", "a b"]}"#, "[a b]"),
            (r#"{"command": "p 'a", "cmd": "p b"}"#, "[a] [b]"),
            (r#"{"command": "p a", "commands": ["p b"]}"#, "[a] [b]"),
            (r#"{"command": 1, "cmd": "p a"}"#, "[a]"),
            (r#"{"note": "p a"}"#, "none"),
        ],
    );
}
