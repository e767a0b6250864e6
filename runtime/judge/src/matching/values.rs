//! From the text that filled an argument to JSON of its declared type.

use std::path::Path;

use serde_json::value::RawValue;
use skillguard_format::binding::is_same_name;
use skillguard_format::bundle::Action;
use skillguard_format::shape::{Shape, ShapeField};
use skillguard_format::spelling::{joined, quoted};
use skillguard_observe::windows::has_drive;

use crate::json::Object;

/// What a call gives for one argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Filled {
    Text(String),
    /// The value of each mention of a flag that repeats.
    Texts(Vec<String>),
    Json(String),
    /// Whether a bare flag is there, if that is known. It fills only a `bool` of its name.
    Switch(Option<bool>),
    Unknown,
}

/// Text that does not fit its type stays a string, for the evaluator to refuse. The result is `None`
/// for a relative path whose folder is not known.
fn typed(text: &str, shape: &Shape, cwd: Option<&Path>) -> Option<String> {
    let is_json_starting = |starts: &str| {
        text.starts_with(|c| starts.contains(c)) && skillguard_core::validate(text).is_ok()
    };
    let is_json = match shape {
        Shape::Bounded { shape, .. } | Shape::Matching { shape, .. } => {
            return typed(text, shape, cwd);
        }
        Shape::Path if !text.starts_with('/') && !has_drive(text) => {
            return Some(quoted(cwd?.join(text).to_str()?));
        }
        Shape::Either(shapes) => return typed_as_either(text, shapes, cwd),
        Shape::List(item) => {
            let is_nested = matches!(**item, Shape::Object { .. } | Shape::List(_));
            if !is_nested || !is_json_starting("[") {
                return typed_as_list(text, item, cwd);
            }
            true
        }
        Shape::Number | Shape::Integer => is_json_starting("-0123456789"),
        Shape::Bool => matches!(text, "true" | "false"),
        Shape::Object { .. } => is_json_starting("{"),
        Shape::OneOf(values) => text
            .parse::<serde_json::Value>()
            .is_ok_and(|value| !value.is_string() && values.contains(&value)),
        Shape::Any | Shape::String | Shape::Url | Shape::Path | Shape::DateTime => false,
    };
    Some(if is_json {
        text.to_owned()
    } else {
        quoted(text)
    })
}

fn typed_as_list(text: &str, item: &Shape, cwd: Option<&Path>) -> Option<String> {
    let mut items = Vec::new();
    if !text.is_empty() {
        for part in text.split(',') {
            items.push(typed(part.trim(), item, cwd)?);
        }
    }
    Some(format!("[{}]", items.join(",")))
}

/// The items of each text's list, in one list.
fn typed_as_one_list(texts: &[String], shape: &Shape, cwd: Option<&Path>) -> Option<String> {
    let mut items = Vec::new();
    for text in texts {
        let json = typed(text, shape, cwd)?;
        match serde_json::from_str::<Vec<&RawValue>>(&json) {
            Ok(list) if !text.is_empty() => items.extend(list.iter().map(ToString::to_string)),
            _ => items.push(quoted(text)),
        }
    }
    Some(format!("[{}]", items.join(",")))
}

/// The first reading that is more than a string wins.
fn typed_as_either(text: &str, shapes: &[Shape], cwd: Option<&Path>) -> Option<String> {
    let readings = shapes.iter().map(|shape| typed(text, shape, cwd));
    let readings: Vec<String> = readings.collect::<Option<_>>()?;
    let as_string = quoted(text);
    let other = readings.into_iter().find(|json| *json != as_string);
    Some(other.unwrap_or(as_string))
}

/// The known arguments as a JSON object, and the names of those whose value is not known. A name that
/// is filled twice stays twice, for the evaluator to refuse.
pub(super) fn arguments(
    values: &[(String, Filled)],
    declared: &[ShapeField],
    cwd: Option<&Path>,
) -> (String, Vec<String>) {
    let mut members = Vec::new();
    let mut unknown = Vec::new();
    for (name, value) in values {
        let is_switch = matches!(value, Filled::Switch(_));
        let has_name = |field: &&ShapeField| {
            field.name == *name || is_switch && is_same_name(&field.name, name)
        };
        let field = declared.iter().find(has_name);
        let shape = field.map_or(&Shape::String, |field| &field.shape);
        let json = match value {
            Filled::Switch(_) if *shape != Shape::Bool => continue,
            Filled::Switch(is_set) => is_set.map(|is_set| is_set.to_string()),
            Filled::Text(text) => typed(text, shape, cwd),
            Filled::Texts(texts)
                if texts.is_empty() && field.is_some_and(|field| !field.required) =>
            {
                continue;
            }
            Filled::Texts(texts) => typed_as_one_list(texts, shape, cwd),
            Filled::Json(json) => Some(json.clone()),
            Filled::Unknown => None,
        };
        let name = field.map_or(name, |field| &field.name);
        match json {
            Some(json) => members.push(format!("{}:{json}", quoted(name))),
            None => unknown.push(name.clone()),
        }
    }
    (format!("{{{}}}", joined(members, ",")), unknown)
}

/// Arguments that are given as `name=text`, as a JSON object.
pub fn typed_arguments(pairs: &[(String, String)], shape: Option<&Shape>, cwd: &Path) -> String {
    let values: Vec<_> = pairs
        .iter()
        .map(|(name, text)| (name.clone(), Filled::Text(text.clone())))
        .collect();
    let (json, _) = arguments(&values, shape.map_or(&[], Shape::fields), Some(cwd));
    json
}

/// The JSON object of arguments, with `false` for each switch that it leaves out, as a hook would have
/// it. What is there stays as it is written, for the evaluator to judge.
pub fn with_unset_switches(args: String, action: &Action) -> String {
    let Ok(given) = serde_json::from_str::<Object>(&args) else {
        return args;
    };
    let mut unset = action.switches();
    unset.retain(|name| !given.contains_key(name));
    let Some(start) = args
        .trim_end()
        .strip_suffix('}')
        .filter(|_| !unset.is_empty())
    else {
        return args;
    };
    let comma = if given.is_empty() { "" } else { "," };
    let members = unset.iter().map(|name| format!("{}:false", quoted(name)));
    format!("{start}{comma}{}}}", joined(members, ","))
}
