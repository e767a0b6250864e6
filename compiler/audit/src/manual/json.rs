//! What a block of JSON has an agent do: start an MCP server, or call a tool.

use serde_json::Value;

/// The keys under which the input of a tool names what to do.
const ACTION_KEYS: [&str; 2] = ["action", "tool"];

#[derive(Default)]
pub(super) struct JsonCalls {
    /// The command line of each server, from its `command` and its `args`.
    pub servers: Vec<String>,
    /// Such as `sendMessage`.
    pub actions: Vec<String>,
}

/// Text that is not JSON has none.
pub(super) fn read(block: &str) -> JsonCalls {
    let mut calls = JsonCalls::default();
    let root: Value = serde_json::from_str(block).unwrap_or_default();
    let actions = ACTION_KEYS.iter().filter_map(|key| root[key].as_str());
    calls.actions.extend(actions.map(str::to_owned));
    let mut pending = vec![&root];
    while let Some(value) = pending.pop() {
        if let Some(arguments) = value["args"].as_array() {
            let words = [&value["command"]].into_iter().chain(arguments);
            let words: Option<Vec<&str>> = words.map(Value::as_str).collect();
            calls
                .servers
                .extend(words.and_then(|words| shlex::try_join(words).ok()));
        }
        pending.extend(
            value
                .as_object()
                .into_iter()
                .flat_map(|members| members.values()),
        );
    }
    calls
}
