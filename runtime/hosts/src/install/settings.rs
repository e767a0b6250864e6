//! Edits a host's JSON settings in place, so that their comments, order and spacing stay.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use crate::hook::Host;

/// The first blocks. The others report that a call has run, after its user was asked.
fn events(host: Host) -> &'static [&'static str] {
    match host {
        Host::ClaudeCode => &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
        Host::Gemini => &["BeforeTool"],
        Host::Codex | Host::OpenClaw => &["PreToolUse"],
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
        Value::String(text) => text.as_str().into(),
        other => CstInputValue::Number(other.to_string()),
    }
}

/// The byte-order mark, if there is one, and the rest.
fn parse(text: &str) -> Result<(&str, CstRootNode), String> {
    let (mark, json) = text.split_at(text.len() - text.trim_start_matches('\u{feff}').len());
    Ok((
        mark,
        CstRootNode::parse(json, &ParseOptions::default())
            .map_err(|error| format!("it is not valid JSON: {error}"))?,
    ))
}

fn value_of(text: &str) -> Value {
    parse(text)
        .ok()
        .and_then(|(_, root)| root.to_serde_value())
        .unwrap_or_default()
}

pub(super) fn has_hook(text: &str, host: Host, command: &str) -> bool {
    let settings = value_of(text);
    let groups = settings["hooks"][events(host)[0]]
        .as_array()
        .into_iter()
        .flatten();
    let is_off = settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false;
    !is_off
        && groups
            .filter_map(|group| group["hooks"].as_array())
            .flatten()
            .any(|hook| hook["command"] == command)
}

pub(super) fn with_hook(text: Option<&str>, host: Host, command: &str) -> Result<String, String> {
    let cleared = without_hook(
        text.filter(|text| !text.trim().is_empty())
            .unwrap_or("{}\n"),
        text,
        command,
    )?;
    let (mark, root) = parse(&cleared)?;
    let hooks = root
        .object_value_or_create()
        .ok_or("it is not a JSON object")?
        .object_value_or_create("hooks");
    let hooks = hooks.ok_or("its `hooks` is not an object")?;
    // Gemini CLI counts milliseconds, and the others seconds.
    let timeout = if host == Host::Gemini { 30_000 } else { 30 };
    for event in events(host) {
        let groups = hooks
            .array_value_or_create(event)
            .ok_or_else(|| format!("its `hooks.{event}` is not a list"))?;
        groups.append(input(
            &json!({"matcher": "*", "hooks": [{"type": "command", "command": command, "timeout": timeout}]}),
        ));
    }
    Ok(format!("{mark}{root}"))
}

/// A list or object that this leaves empty goes too, unless it was there `before`.
pub(super) fn without_hook(
    text: &str,
    before: Option<&str>,
    command: &str,
) -> Result<String, String> {
    let ((mark, root), before) = (parse(text)?, before.map(value_of).unwrap_or_default());
    let Some((top, hooks)) = root
        .object_value()
        .and_then(|top| Some((top.clone(), top.object_value("hooks")?)))
    else {
        return Ok(text.to_owned());
    };
    for event in hooks.properties() {
        let Some(groups) = event.array_value() else {
            continue;
        };
        let emptied: Vec<_> = groups
            .elements()
            .into_iter()
            .filter(|group| {
                group
                    .as_object()
                    .is_some_and(|group| take_ours(&group, command))
            })
            .collect();
        let is_ours = !emptied.is_empty()
            && event
                .decoded_name()
                .is_some_and(|name| before["hooks"][name].is_null());
        emptied.into_iter().for_each(|group| group.remove());
        if is_ours && groups.elements().is_empty() {
            event.remove();
        }
    }
    if let Some(hooks) = top
        .get("hooks")
        .filter(|_| hooks.properties().is_empty() && before["hooks"].is_null())
    {
        hooks.remove();
    }
    Ok(format!("{mark}{root}"))
}

/// Whether the group held our hook and nothing else.
fn take_ours(group: &CstObject, command: &str) -> bool {
    let Some(hooks) = group
        .array_value("hooks")
        .filter(|hooks| !hooks.elements().is_empty())
    else {
        return false;
    };
    let ours = hooks.elements().into_iter().filter(|hook| {
        hook.to_serde_value()
            .is_some_and(|hook| hook["command"] == command)
    });
    ours.for_each(|hook| hook.remove());
    hooks.elements().is_empty()
}
