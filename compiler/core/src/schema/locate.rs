//! Finds the place in a JSON file that a pointer means.

use std::collections::HashMap;

use serde_json::value::RawValue;
use skillguard_grammar::ast::Span;

pub(super) fn child_pointer(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The key of the value that `pointer` names, or the value's first character if it has no key.
pub(super) fn locate(json: &str, pointer: &str) -> Span {
    let mut value = json.trim_start();
    for step in pointer.split('/').skip(1) {
        let key = step.replace("~1", "/").replace("~0", "~");
        let member = serde_json::from_str::<HashMap<String, &RawValue>>(value)
            .ok()
            .and_then(|all| all.get(&key).copied());
        let item = || {
            serde_json::from_str::<Vec<&RawValue>>(value)
                .ok()?
                .get(key.parse::<usize>().ok()?)
                .copied()
        };
        let Some(next) = member.or_else(item) else {
            break;
        };
        value = next.get();
    }
    // `value` borrows from `json`, so their addresses give its offset.
    let start = value.as_ptr() as usize - json.as_ptr() as usize;
    let key = json[..start]
        .trim_end()
        .strip_suffix(':')
        .map(str::trim_end)
        .and_then(|before| {
            let inside = before.strip_suffix('"')?;
            let open = inside
                .rmatch_indices('"')
                .find(|(at, _)| !inside[..*at].ends_with('\\'))?
                .0;
            Some(Span::new(open, before.len()))
        });
    key.unwrap_or(Span::new(
        start,
        start + value.chars().next().map_or(0, char::len_utf8),
    ))
}

/// Where serde_json stopped.
pub(crate) fn error_span(json: &str, error: &serde_json::Error) -> Span {
    let line_start: usize = json
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let start = json.floor_char_boundary(line_start + error.column().saturating_sub(1));
    Span::new(start, json.ceil_char_boundary(start + 1))
}
