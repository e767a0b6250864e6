//! Reads and edits one list in a YAML file, so that the file's comments and order stay.

use std::str::FromStr;

use yaml_edit::{Mapping, Sequence, YamlFile, YamlNode};

/// A key at the top of the file, and one under it.
type Keys = [&'static str; 2];

fn top_of(file: &YamlFile) -> Option<Mapping> {
    file.document()?.as_mapping()
}

fn list_in(file: &YamlFile, [outer, inner]: Keys) -> Option<Sequence> {
    top_of(file)?.get_mapping(outer)?.get_sequence(inner)
}

fn text_of(node: &YamlNode) -> Option<String> {
    Some(node.as_scalar()?.as_string())
}

fn position_in(list: &Sequence, name: &str) -> Option<usize> {
    list.values()
        .position(|item| text_of(&item).as_deref() == Some(name))
}

fn parse(text: &str) -> Result<YamlFile, String> {
    YamlFile::from_str(text).map_err(|error| format!("it is not valid YAML: {error}"))
}

/// The single value under the keys, as it is written.
pub(crate) fn text_at(text: &str, [outer, inner]: Keys) -> Option<String> {
    let file = parse(text).ok()?;
    text_of(&top_of(&file)?.get_mapping(outer)?.get(inner)?)
}

/// Whether the list under the keys holds the name.
pub(crate) fn lists(text: &str, keys: Keys, name: &str) -> bool {
    let list = parse(text).ok().and_then(|file| list_in(&file, keys));
    list.is_some_and(|list| position_in(&list, name).is_some())
}

/// The text with the name in the list under the keys. What is missing of these is added.
pub(crate) fn with_name(text: &str, keys: Keys, name: &str) -> Result<String, String> {
    if lists(text, keys, name) {
        return Ok(text.to_owned());
    }
    let [outer, inner] = keys;
    let file = parse(text)?;
    let top = top_of(&file);
    let edited = match top.filter(|top| top.contains_key(outer)) {
        None => {
            let break_first = if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            format!("{text}{break_first}{outer}:\n  {inner}:\n    - {name}\n")
        }
        Some(top) => {
            if let Some(list) = list_in(&file, keys) {
                list.push(name);
            } else if let Some(section) = top.get_mapping(outer) {
                section.set(inner, value_of(&format!("[{name}]"))?);
            } else {
                top.set(outer, value_of(&format!("{{{inner}: [{name}]}}"))?);
            }
            file.to_string()
        }
    };
    if lists(&edited, keys, name) {
        Ok(edited)
    } else {
        Err(format!(
            "add `{name}` to its list `{outer}.{inner}` yourself"
        ))
    }
}

/// The node that this text is as a value.
fn value_of(text: &str) -> Result<YamlNode, String> {
    let file = parse(&format!("value: {text}"))?;
    let value = top_of(&file).and_then(|top| top.get("value"));
    value.ok_or_else(|| format!("`{text}` is no value in YAML"))
}

/// The text without the name in the list under the keys.
pub(crate) fn without_name(text: &str, keys: Keys, name: &str) -> Result<String, String> {
    let file = parse(text)?;
    if let Some(list) = list_in(&file, keys)
        && let Some(position) = position_in(&list, name)
    {
        list.remove(position);
    }
    Ok(file.to_string())
}
