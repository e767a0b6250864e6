//! Edits an agent's JSON settings in place, so that their comments, order and spacing stay.
//!
//! The settings hold `{"hooks": {EVENT: [ITEM, ..]}}`. An item is a hook or a group of hooks, as the
//! agent's [`Layout`] says.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstRootNode};
use serde_json::{Value, json};

use super::command::HookCommand;
use crate::agents::{Entry, HookSettings, Layout, Syntax};
use crate::lenient::{items, json_of};

/// Picks some of skillc's hooks by their commands.
type Choice<'a> = &'a dyn Fn(&HookCommand) -> bool;

/// The command of a hook in the settings, if it is one of skillc's.
pub(super) fn command_of(hook: &Value) -> Option<HookCommand> {
    HookCommand::from_line(hook["command"].as_str()?)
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

/// What an agent of this syntax takes.
fn strict_options(syntax: &Syntax) -> ParseOptions {
    ParseOptions {
        allow_comments: syntax.comments,
        allow_loose_object_property_names: false,
        allow_trailing_commas: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    }
}

/// Why the agent would not load these settings, and what to do, if it would not.
pub(super) fn why_dropped(text: &str, hooks: &HookSettings) -> Option<String> {
    let json = text.trim_start_matches('\u{feff}');
    if json.len() < text.len() && !hooks.syntax.byte_order_mark {
        return Some("it starts with a byte-order mark; run `skillc enable` again".to_owned());
    }
    if let Err(error) = jsonc_parser::parse_to_value(json, &strict_options(&hooks.syntax)) {
        return Some(format!("{error}; make it plain JSON"));
    }
    let root = Document::parse(text).ok()?.root;
    let members = root.object_value()?.properties();
    let names = members.iter().filter_map(|member| member.decoded_name());
    if names.filter(|name| name == "hooks").count() > 1 {
        return Some("it has `hooks` twice; join the two".to_owned());
    }
    (hooks.flaw)(&root.to_serde_value()?)
}

/// Each hook in the list of one event.
fn entries_in(list: &Value) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (outer, item) in items(list).enumerate() {
        let hooks = item["hooks"].as_array().map(Vec::as_slice);
        let hooks = hooks.unwrap_or(std::slice::from_ref(item));
        for (inner, hook) in hooks.iter().enumerate() {
            entries.push(Entry {
                position: (outer, inner),
                matcher: item["matcher"].clone(),
                hook: hook.clone(),
            });
        }
    }
    entries
}

/// The entries of an event whose command is chosen.
pub(super) fn entries(settings: &Value, event: &str, is_chosen: Choice<'_>) -> Vec<Entry> {
    let mut entries = entries_in(&settings["hooks"][event]);
    entries.retain(|entry| command_of(&entry.hook).is_some_and(|command| is_chosen(&command)));
    entries
}

/// The command of each of skillc's hooks in the settings.
pub(super) fn commands(text: &str) -> Vec<HookCommand> {
    let settings = json_of(text);
    let lists = settings["hooks"].as_object().into_iter().flatten();
    let entries = lists.flat_map(|(_, list)| entries_in(list));
    entries
        .filter_map(|entry| command_of(&entry.hook))
        .collect()
}

fn events(hooks: &HookSettings) -> impl Iterator<Item = &'static str> {
    hooks.before_call.iter().chain(hooks.after_call).copied()
}

/// What `with_hook` adds to the list of each event.
fn item_for(hooks: &HookSettings, line: &str) -> Value {
    let mut hook = json!({"type": "command", "command": line, "timeout": hooks.timeout});
    for name in hooks.emptied_variables {
        hook["env"][name] = json!("");
    }
    match hooks.layout {
        Layout::Groups => json!({"matcher": "*", "hooks": [hook]}),
        Layout::Flat => hook,
    }
}

/// Whether each event has the hook of `command` once, as `with_hook` writes it and with this `line`.
pub(super) fn has_line(
    text: &str,
    hooks: &HookSettings,
    command: &HookCommand,
    line: &str,
) -> bool {
    let item = item_for(hooks, line);
    let settings = json_of(text);
    let has_mark = text.starts_with('\u{feff}') && !hooks.syntax.byte_order_mark;
    let lacks_version = hooks.layout == Layout::Flat && settings["version"].is_null();
    !has_mark
        && !lacks_version
        && events(hooks).all(|event| {
            let same_hooks = entries(&settings, event, &|other| other.is_same_hook(command));
            items(&settings["hooks"][event]).any(|found| *found == item) && same_hooks.len() == 1
        })
}

/// The settings, or new ones if there are none, with a hook for each event that runs `command`.
pub(super) fn with_hook(
    text: Option<&str>,
    hooks: &HookSettings,
    command: &HookCommand,
) -> Result<String, String> {
    let is_blank = |text: &str| text.trim_start_matches('\u{feff}').trim().is_empty();
    let mut document = Document::parse(text.filter(|text| !is_blank(text)).unwrap_or("{}\n"))?;
    if !hooks.syntax.byte_order_mark {
        document.byte_order_mark = "";
    }
    let top = document
        .root
        .object_value_or_create()
        .ok_or("it is not a JSON object")?;
    if hooks.layout == Layout::Flat && top.get("version").is_none() {
        top.append("version", to_input(&json!(1)));
    }
    let lists = top
        .object_value_or_create("hooks")
        .ok_or("its `hooks` is not an object")?;
    let item = item_for(hooks, &command.line()?);
    for event in events(hooks) {
        let list = lists
            .array_value_or_create(event)
            .ok_or_else(|| format!("its `hooks.{event}` is not a list"))?;
        list.append(to_input(&item));
    }
    Ok(document.text())
}

/// The settings without the chosen hooks. A list or object that this leaves empty goes too, unless it
/// was there `before` the hook was added.
pub(super) fn without_hooks(
    text: &str,
    before: Option<&str>,
    is_chosen: Choice<'_>,
) -> Result<String, String> {
    let document = Document::parse(text)?;
    let events_before = before.map(json_of).unwrap_or_default()["hooks"].clone();
    if let Some(top) = document.root.object_value()
        && let Some(member) = top.get("hooks")
        && let Some(events) = member.object_value()
    {
        let had_events = !events.properties().is_empty();
        for event in events.properties() {
            let was_there = event
                .decoded_name()
                .is_none_or(|name| !events_before[name].is_null());
            let list = event.array_value();
            if list.is_some_and(|list| remove_from(&list, is_chosen)) && !was_there {
                event.remove();
            }
        }
        if had_events && events.properties().is_empty() && events_before.is_null() {
            member.remove();
        }
    }
    Ok(document.text())
}

/// The settings with one more variable under `env`.
pub(super) fn with_variable(text: &str, name: &str, value: &str) -> Result<String, String> {
    let document = Document::parse(text)?;
    let top = document
        .root
        .object_value()
        .ok_or("it is not a JSON object")?;
    let variables = top
        .object_value_or_create("env")
        .ok_or("its `env` is not an object")?;
    variables.append(name, to_input(&json!(value)));
    Ok(document.text())
}

/// The settings without that variable, and without `env` if it has no other.
pub(super) fn without_variable(text: &str, name: &str) -> Result<String, String> {
    let document = Document::parse(text)?;
    if let Some(member) = document.root.object_value().and_then(|top| top.get("env"))
        && let Some(variables) = member.object_value()
        && let Some(variable) = variables.get(name)
    {
        variable.remove();
        if variables.properties().is_empty() {
            member.remove();
        }
    }
    Ok(document.text())
}

/// Removes the chosen hooks from a list, and each group that this leaves empty. Returns whether it has
/// left the list empty.
fn remove_from(list: &CstArray, is_chosen: Choice<'_>) -> bool {
    let must_go = |item: &CstNode| match item
        .as_object()
        .and_then(|group| group.array_value("hooks"))
    {
        Some(hooks) => remove_from(&hooks, is_chosen),
        None => {
            let command = item.to_serde_value().and_then(|hook| command_of(&hook));
            command.is_some_and(|command| is_chosen(&command))
        }
    };
    let had_items = !list.elements().is_empty();
    for item in list.elements().into_iter().filter(must_go) {
        item.remove();
    }
    had_items && list.elements().is_empty()
}
