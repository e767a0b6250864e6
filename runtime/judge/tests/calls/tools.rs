//! `tool` bindings, and an agent's names for tools.

use std::collections::BTreeMap;

use skillguard_format::Policy;
use skillguard_format::binding::ToolName;
use skillguard_judge::Call;
use skillguard_judge::matching::{CalledTool, Observed};
use skillguard_observe::ToolCall;

use crate::support::{Files, all_shown, around, calls_in, check_view, compiled};

/// `call` is a tool's name, and after a space its input. With a `?` before it, the agent hides its server.
fn calls_of_tool(policy: &Policy, call: &str) -> Vec<Call> {
    let (written, input) = call.split_once(' ').unwrap_or((call, "{}"));
    let name = written.trim_start_matches('?');
    let tool = CalledTool {
        name,
        hides_server: name != written,
        servers: &BTreeMap::from([("work".to_owned(), "tracker".to_owned())]),
    };
    let call = ToolCall {
        name: name.to_owned(),
        input: input.to_owned(),
        command: (name == "Bash").then(String::new),
        ..ToolCall::default()
    };
    let observation = skillguard_observe::tool_call(&call, &around());
    let observed = Observed {
        is_tool: &|bound: &ToolName| tool.compare_with(bound),
        added_arguments: &["description"],
        ..Observed::command_line(&observation, &Files)
    };
    calls_in(policy, &observed)
}

#[track_caller]
fn check_tools(policy: &str, cases: &[(&str, &str)]) {
    let policy = compiled(policy);
    check_view(|call| all_shown(&calls_of_tool(&policy, call)), cases);
}

#[test]
fn each_agents_spelling_of_a_tool_meets_its_binding() {
    let too_long = "a".repeat(600);
    check_tools(
        r#"deny r: tool "tracker/delete-issue""#,
        &[
            ("mcp__tracker__delete-issue", "r:deny"),
            ("mcp_tracker_delete_issue", "r:deny"),
            ("mcp__plugin_a_tracker__delete_issue", "r:deny"),
            ("mcp__work__delete_issue", "r:deny"),
            ("?mcp__other__delete_issue", "r:confirm"),
            (
                "mcp__01234567-89ab-cdef-0123-456789abcdef__delete_issue",
                "r:confirm",
            ),
            (&too_long, "r:confirm"),
            ("mcp__other__delete_issue", ""),
            ("mcp__my_tracker__delete_issue", ""),
            ("mcp__plugin_mytracker__delete_issue", ""),
            ("mcp__tracker__get_issue", ""),
        ],
    );
}

#[test]
fn a_wildcard_finds_the_end_of_the_server_only_where_it_can_be() {
    check_tools(
        r#"deny r: tool "*/delete_*" deny m: tool "mcp/get""#,
        &[
            ("mcp__tracker__delete_issue", "r:deny"),
            ("mcp_tracker_delete_issue", "r:deny"),
            ("mcp__tracker__undo_delete_issue", ""),
            ("mcp__delete_me__get", ""),
            ("mcp_get", "m:deny"),
        ],
    );
    check_tools(
        r#"deny r: tool "a_b/get""#,
        &[("mcp__a__b_get", ""), ("mcp__a_b_get", "r:deny")],
    );
}

#[test]
fn a_name_beats_a_wildcard_which_beats_a_star() {
    let policy = r#"action "named" { ~ tool "t/get_a" tool "t/get_a|get_b" }
        action "wild" { ~ tool "t/get_*" }
        action "mixed" { ~ tool "t/list|l*" }
        action "l" { ~ tool "t/li*" }
        action "any" { ~ tool "*" }"#;
    check_tools(
        policy,
        &[
            ("mcp__t__get_a", "named{}"),
            ("mcp__t__get_c", "wild{}"),
            ("mcp__t__list", "mixed{}"),
            ("Read", "any{}"),
            ("?mcp__u__get_b", "named??{} wild??{} any{}"),
            ("Bash", ""),
        ],
    );
}

#[test]
fn a_rule_with_a_star_is_for_the_tools_that_no_action_names() {
    let policy = r#"action "a" { ~ tool "t/get" } action "any" { ~ tool "*" }
        deny others: tool "*" except "Read", "t/list" confirm named: tool "t/get""#;
    check_tools(
        policy,
        &[
            ("mcp__t__get", "a{} named:confirm"),
            ("Write", "any{} others:deny"),
            ("Read", "any{}"),
            ("?mcp__u__list", "any{} others:deny"),
            ("?mcp__u__get", "a??{} any{} others:deny named:confirm"),
        ],
    );
}

#[test]
fn a_key_that_the_agent_adds_is_dropped_unless_the_action_declares_it() {
    let policy = r#"action "a" { ~ args { n: integer } tool "a" }
        action "b" { ~ args { description: string } tool "b" }"#;
    check_tools(
        policy,
        &[
            (r#"a {"n":1,"description":"d"}"#, "a{n:1}"),
            (r#"a {"n":1,"m":2}"#, "a{n:1,m:2}"),
            (r#"b {"description":"d"}"#, "b{description:d}"),
        ],
    );
}

#[test]
fn a_path_is_resolved_unless_it_may_be_other_text() {
    let policy =
        r#"action "a" { ~ args { p: path | [path], s?: path | string, u?: path | url } tool "a" }"#;
    check_tools(
        policy,
        &[
            (
                r#"a {"p":["a"],"s":"b","u":"c"}"#,
                "a{p:[/skill/a],s:b,u:c}",
            ),
            (r#"a {"p":"~/a"}"#, "a{p:~/a}"),
        ],
    );
}

#[test]
fn the_longest_name_that_an_agent_may_have_is_still_compared() {
    let longest = format!("{:a<512}", "mcp__t__");
    check_tools(r#"deny r: tool "t/*""#, &[(&longest, "r:deny")]);
}

#[test]
fn a_binding_counts_with_the_best_of_its_names() {
    let policy = r#"action "a" { ~ tool "*|get_*" } action "b" { ~ tool "*_x" }"#;
    check_tools(policy, &[("get_x", "a{} b{}")]);
}
