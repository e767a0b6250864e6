//! JSON objects whose values stay as they were spelled, so that no integer is rounded.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use skillguard_core::Value;
use skillguard_format::spelling::{joined, quoted};

pub(crate) type Object = BTreeMap<String, Box<RawValue>>;

/// One JSON object with no repeated key anywhere. The error completes a sentence about it.
pub(crate) fn members(json: &str) -> Result<Object, String> {
    let members = serde_json::from_str(json).map_err(|error| format!("is not a JSON object: {error}"))?;
    skillguard_core::validate(json).map_err(|flaw| format!("{} (at byte {})", flaw.problem, flaw.offset))?;
    Ok(members)
}

pub(crate) fn text_at(object: &Object, key: &str) -> Option<String> {
    serde_json::from_str(object.get(key)?.get()).ok()
}

/// What lies under `keys` in valid JSON.
pub(crate) fn value_at<'a>(json: &'a str, keys: &[String]) -> Value<'a> {
    keys.iter().fold(Value::json(json), |value, key| value.member(key))
}

/// The object as JSON, with `added` in place of its own members of those names.
pub(crate) fn object_json(object: &Object, added: &[(&str, String)]) -> String {
    let kept = object
        .iter()
        .map(|(key, json)| (key.as_str(), json.get()))
        .filter(|(key, _)| added.iter().all(|(own, _)| own != key));
    let all = kept.chain(added.iter().map(|(key, json)| (*key, json.as_str())));
    format!("{{{}}}", joined(all.map(|(key, json)| format!("{}:{json}", quoted(key))), ","))
}
