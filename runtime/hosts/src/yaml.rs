//! Reads a YAML file, and edits one list in it so that the file's comments and order stay.
//!
//! The editor takes text that an agent's own parser would refuse. So the text is read with libyaml,
//! before an edit and after it.

use std::str::FromStr;

use serde_json::{Value, json};
use yaml_edit::{Mapping, YamlFile, YamlNode};

/// A key at the top of the file, and that of a list under it.
type Keys = [&'static str; 2];

/// The value of the file. That of an empty one is `null`.
pub(crate) fn value_of(text: &str) -> Result<Value, String> {
    let invalid = |error| format!("it is not valid YAML: {error}");
    let mut value: serde_yaml_ng::Value =
        serde_yaml_ng::from_str(text.trim_start_matches('\u{feff}')).map_err(invalid)?;
    value.apply_merge().map_err(invalid)?;
    if has_tag(&value) {
        return Err("it has a value with a tag, such as `!env`".to_owned());
    }
    serde_json::to_value(value).map_err(|error| format!("it cannot be read: {error}"))
}

/// An agent reads its settings in the safe way, which knows no tags.
fn has_tag(value: &serde_yaml_ng::Value) -> bool {
    let members = value
        .as_mapping()
        .into_iter()
        .flat_map(|mapping| mapping.values());
    let mut inside = members.chain(value.as_sequence().into_iter().flatten());
    matches!(value, serde_yaml_ng::Value::Tagged(_)) || inside.any(has_tag)
}

/// The items of the list under the keys.
fn list_in(value: &Value, [outer, inner]: Keys) -> &[Value] {
    value[outer][inner].as_array().map_or(&[], Vec::as_slice)
}

/// Whether the list under the keys holds the name.
pub(crate) fn lists(value: &Value, keys: Keys, name: &str) -> bool {
    list_in(value, keys).contains(&json!(name))
}

/// The text after `edit`, if that has made the list under the keys `wanted`, and changed nothing else.
fn edited(
    text: &str,
    [outer, inner]: Keys,
    wanted: Vec<Value>,
    edit: impl FnOnce(&Mapping) -> Option<()>,
) -> Option<String> {
    let file = YamlFile::from_str(text).ok()?;
    edit(&file.document()?.as_mapping()?)?;
    let mut expected = value_of(text).ok()?;
    let section = expected.get_mut(outer)?;
    if !section.is_null() && !section.is_object() {
        return None;
    }
    section[inner] = Value::Array(wanted);
    let text = file.to_string();
    let mut found = value_of(&text).ok()?;
    // A list that has lost its last line is no list.
    let list = found.get_mut(outer)?.get_mut(inner)?;
    *list = list.take().as_array().cloned().unwrap_or_default().into();
    (found == expected).then_some(text)
}

/// The node that this text is as a value.
fn node_of(text: &str) -> Option<YamlNode> {
    let file = YamlFile::from_str(&format!("value: {text}")).ok()?;
    file.document()?.as_mapping()?.get("value")
}

/// The text with the name in the list under the keys. What is missing of these is added.
pub(crate) fn with_name(text: &str, keys: Keys, name: &str) -> Result<String, String> {
    let [outer, inner] = keys;
    let value = value_of(text)?;
    if lists(&value, keys, name) {
        return Ok(text.to_owned());
    }
    let changed = if value.get(outer).is_none() {
        let ends_line = text.is_empty() || text.ends_with('\n');
        let line_break = if ends_line { "" } else { "\n" };
        let longer = format!("{text}{line_break}{outer}:\n  {inner}:\n    - {name}\n");
        let is_listed = value_of(&longer).is_ok_and(|value| lists(&value, keys, name));
        is_listed.then_some(longer)
    } else {
        let wanted = [list_in(&value, keys), &[json!(name)]].concat();
        edited(text, keys, wanted, |top| {
            match top.get_mapping(outer) {
                None => top.set(outer, node_of(&format!("{{{inner}: [{name}]}}"))?),
                Some(section) => match section.get_sequence(inner) {
                    None => section.set(inner, node_of(&format!("[{name}]"))?),
                    Some(list) => list.push(name),
                },
            }
            Some(())
        })
    };
    changed.ok_or_else(|| format!("skillc cannot edit it as it is written; add `{name}` to its list `{outer}.{inner}`, and try again"))
}

/// The text without the name in the list under the keys.
pub(crate) fn without_name(text: &str, keys: Keys, name: &str) -> Result<String, String> {
    let [outer, inner] = keys;
    let mut wanted = list_in(&value_of(text)?, keys).to_vec();
    let Some(position) = wanted.iter().position(|item| item == name) else {
        return Ok(text.to_owned());
    };
    wanted.remove(position);
    let changed = edited(text, keys, wanted, |top| {
        let list = top.get_mapping(outer)?.get_sequence(inner)?;
        list.remove(position).map(drop)
    });
    changed.ok_or_else(|| format!("take `{name}` off its list `{outer}.{inner}`, and try again"))
}
