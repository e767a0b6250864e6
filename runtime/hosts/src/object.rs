//! JSON objects whose values stay as they were spelled, so that no integer is rounded.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use skillguard_core::Value;
use skillguard_format::spelling::{joined, quoted};

pub(crate) type Object = BTreeMap<String, Box<RawValue>>;

/// One JSON object with no repeated key anywhere. The error completes a sentence about it.
pub(crate) fn members(json: &str) -> Result<Object, String> {
    let members =
        serde_json::from_str(json).map_err(|error| format!("is not a JSON object: {error}"))?;
    skillguard_core::validate(json)
        .map_err(|flaw| format!("{} (at byte {})", flaw.problem, flaw.offset))?;
    Ok(members)
}

/// As `members`, but it takes nothing apart.
pub(crate) fn whole_object(json: &str) -> Result<&str, String> {
    match skillguard_core::validate(json) {
        Ok(Value::Object(object)) => Ok(object),
        _ => Err(members(json)
            .err()
            .unwrap_or_else(|| "is not a JSON object".to_owned())),
    }
}

pub(crate) fn text_at(object: &Object, key: &str) -> Option<String> {
    serde_json::from_str(object.get(key)?.get()).ok()
}

/// What lies under `keys` in valid JSON.
pub(crate) fn value_at<'a>(json: &'a str, keys: &[String]) -> Value<'a> {
    keys.iter()
        .fold(Value::json(json), |value, key| value.member(key))
}

/// The object as JSON, with `added` in place of its own members of those names.
pub(crate) fn object_json(object: &Object, added: &[(&str, String)]) -> String {
    let kept = object
        .iter()
        .map(|(key, json)| (key.as_str(), json.get()))
        .filter(|(key, _)| added.iter().all(|(own, _)| own != key));
    let all = kept.chain(added.iter().map(|(key, json)| (*key, json.as_str())));
    format!(
        "{{{}}}",
        joined(
            all.map(|(key, json)| format!("{}:{json}", quoted(key))),
            ","
        )
    )
}

/// As `object_json` on the `members` of `json`, which it takes apart only if it has `key` already.
pub(crate) fn with_member(json: &str, key: &str, value: String) -> Result<String, String> {
    let object = whole_object(json)?;
    if Value::Object(object).member(key).exists() {
        return Ok(object_json(&members(object)?, &[(key, value)]));
    }
    let rest = object[1..].trim_ascii_start();
    Ok([
        "{",
        &quoted(key),
        ":",
        &value,
        if rest == "}" { "" } else { "," },
        rest,
    ]
    .concat())
}

#[cfg(test)]
mod tests {
    use super::with_member;

    #[test]
    fn a_member_is_added_or_replaced_and_the_others_keep_their_spelling() {
        let with_one = |json| with_member(json, "a", "1".to_owned());
        assert_eq!(with_one(" {\n} ").unwrap(), r#"{"a":1}"#);
        assert_eq!(
            with_one(r#"{"b":{"a":2.50}}"#).unwrap(),
            r#"{"a":1,"b":{"a":2.50}}"#
        );
        assert_eq!(
            with_one(r#"{"\u0061":2,"b":2.50}"#).unwrap(),
            r#"{"b":2.50,"a":1}"#
        );
        assert!(
            ["[]", "{},{}", r#"{"b":1,"b":2}"#]
                .into_iter()
                .all(|json| with_one(json).is_err())
        );
    }
}
