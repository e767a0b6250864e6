//! Measures JSON values.

use serde_json::Value;

/// The items of a list, or the members of an object.
pub(crate) fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let items = value.as_array().into_iter().flatten();
    let members = value.as_object().into_iter().flatten();
    items.chain(members.map(|(_, member)| member))
}

/// How many levels lie below the value. A value with nothing in it has 0.
pub fn json_depth(value: &Value) -> usize {
    let depths = children(value).map(|child| 1 + json_depth(child));
    depths.max().unwrap_or(0)
}
