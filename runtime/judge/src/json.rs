//! JSON objects whose values stay as they were spelled, so that no integer is rounded.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use skillguard_core::Value;

/// The members of an object, each as its own JSON text.
pub type Object = BTreeMap<String, Box<RawValue>>;

/// Reads one JSON object with no repeated key anywhere. The error completes a sentence about it.
pub fn parse_object(json: &str) -> Result<Object, String> {
    let object =
        serde_json::from_str(json).map_err(|error| format!("is not a JSON object: {error}"))?;
    skillguard_core::validate(json)
        .map_err(|flaw| format!("{} (at byte {})", flaw.problem, flaw.offset))?;
    Ok(object)
}

/// A value as JSON text. Only a map whose keys are not strings has none, and it becomes `null`.
pub fn to_raw(value: &impl Serialize) -> Box<RawValue> {
    to_raw_value(value).unwrap_or_default()
}

/// The member `key`, if it is a string.
pub fn text_at(object: &Object, key: &str) -> Option<String> {
    serde_json::from_str(object.get(key)?.get()).ok()
}

/// The member `key` as a parsed value, or `null`.
pub fn member(object: &Object, key: &str) -> serde_json::Value {
    let parsed = object.get(key).map(|json| serde_json::from_str(json.get()));
    parsed.and_then(Result::ok).unwrap_or_default()
}

/// What lies under `keys`, one inside the other.
pub fn value_at<'a>(object: &'a Object, keys: &[String]) -> Value<'a> {
    let Some((first, rest)) = keys.split_first() else {
        return Value::Absent;
    };
    let member = object.get(first).map_or("", |json| json.get());
    rest.iter()
        .fold(Value::json(member), |value, key| value.member(key))
}

/// The characters of a value, if it is a string.
pub fn text_of(value: Value<'_>) -> Option<String> {
    let Value::Text(text) = value else {
        return None;
    };
    Some(text.chars().collect())
}
