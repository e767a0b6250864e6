//! Edits an agent's JSON settings in place, so that their comments, order and spacing stay.
//!
//! The settings hold `{"hooks": {EVENT: [GROUP, ..]}}`, and a group is
//! `{"matcher": .., "hooks": [HOOK, ..]}`.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::{Value, json};

use crate::agents::HookSettings;

/// Ends the hook's line. A missing program gives status 127, on which an agent would let the call
/// through.
const OR_BLOCK: &str = " || exit 2";

/// The line of shell that runs the hook.
pub(super) fn shell_line(command: &[String]) -> Result<String, String> {
    let line = shlex::try_join(command.iter().map(String::as_str))
        .map_err(|error| format!("the hook's command cannot be quoted: {error}"))?;
    Ok(line + OR_BLOCK)
}

/// Whether a hook of the settings runs `command`. Words are compared, since releases quote
/// differently.
fn runs(hook: &Value, command: &[String]) -> bool {
    let line = hook["command"]
        .as_str()
        .and_then(|line| line.strip_suffix(OR_BLOCK));
    line.and_then(shlex::split)
        .is_some_and(|words| words == command)
}

/// Settings that can be edited.
struct Document<'a> {
    byte_order_mark: &'a str,
    root: CstRootNode,
}

impl Document<'_> {
    fn parse(text: &str) -> Result<Document<'_>, String> {
        let json = text.trim_start_matches('\u{feff}');
        Ok(Document {
            byte_order_mark: &text[..text.len() - json.len()],
            root: CstRootNode::parse(json, &ParseOptions::default())
                .map_err(|error| format!("it is not valid JSON: {error}"))?,
        })
    }

    fn text(&self) -> String {
        format!("{}{}", self.byte_order_mark, self.root)
    }
}

/// The settings as a value, or `null` if they cannot be read.
fn value_of(text: &str) -> Value {
    let document = Document::parse(text).ok();
    document
        .and_then(|document| document.root.to_serde_value())
        .unwrap_or_default()
}

fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| (key.clone(), to_input(value)));
            CstInputValue::Object(members.collect())
        }
    }
}

/// Whether the agent will run `command` before each call.
pub(super) fn has_hook(text: &str, hooks: &HookSettings, command: &[String]) -> bool {
    let settings = value_of(text);
    if settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false {
        return false;
    }
    let groups = settings["hooks"][hooks.before_call]
        .as_array()
        .into_iter()
        .flatten();
    let mut listed = groups
        .filter_map(|group| group["hooks"].as_array())
        .flatten();
    listed.any(|hook| runs(hook, command))
}

/// The settings, or new ones if there are none, with one hook for each event that runs `command`.
pub(super) fn with_hook(
    text: Option<&str>,
    hooks: &HookSettings,
    command: &[String],
) -> Result<String, String> {
    let start = text
        .filter(|text| !text.trim().is_empty())
        .unwrap_or("{}\n");
    let cleared = without_hook(start, text, command)?;
    let document = Document::parse(&cleared)?;
    let top = document
        .root
        .object_value_or_create()
        .ok_or("it is not a JSON object")?;
    let events = top
        .object_value_or_create("hooks")
        .ok_or("its `hooks` is not an object")?;
    let hook =
        json!({"type": "command", "command": shell_line(command)?, "timeout": hooks.timeout});
    let group = json!({"matcher": "*", "hooks": [hook]});
    for event in std::iter::once(&hooks.before_call).chain(hooks.after_call) {
        let groups = events
            .array_value_or_create(event)
            .ok_or_else(|| format!("its `hooks.{event}` is not a list"))?;
        groups.append(to_input(&group));
    }
    Ok(document.text())
}

/// The settings without the hooks that run `command`. A list or object that this leaves empty goes
/// too, unless it was there `before` the hook was added.
pub(super) fn without_hook(
    text: &str,
    before: Option<&str>,
    command: &[String],
) -> Result<String, String> {
    let document = Document::parse(text)?;
    let events_before = before.map(value_of).unwrap_or_default()["hooks"].clone();
    if let Some(top) = document.root.object_value()
        && let Some(member) = top.get("hooks")
        && let Some(events) = member.object_value()
    {
        for event in events.properties() {
            let was_there = event
                .decoded_name()
                .is_none_or(|name| !events_before[name].is_null());
            if remove_from_event(&event, command) && !was_there {
                event.remove();
            }
        }
        if events.properties().is_empty() && events_before.is_null() {
            member.remove();
        }
    }
    Ok(document.text())
}

/// Removes the hook from each group of an event. Returns whether that has left the event empty.
fn remove_from_event(event: &CstObjectProp, command: &[String]) -> bool {
    let Some(groups) = event.array_value() else {
        return false;
    };
    let had_groups = !groups.elements().is_empty();
    for group in groups.elements() {
        if group
            .as_object()
            .is_some_and(|group| remove_from_group(&group, command))
        {
            group.remove();
        }
    }
    had_groups && groups.elements().is_empty()
}

/// Removes the hook from a group. Returns whether that has left the group empty.
fn remove_from_group(group: &CstObject, command: &[String]) -> bool {
    let Some(hooks) = group.array_value("hooks") else {
        return false;
    };
    let had_hooks = !hooks.elements().is_empty();
    for hook in hooks.elements() {
        if hook
            .to_serde_value()
            .is_some_and(|hook| runs(&hook, command))
        {
            hook.remove();
        }
    }
    had_hooks && hooks.elements().is_empty()
}
