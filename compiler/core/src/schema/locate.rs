//! Finds places in the text of a JSON file, for messages.

use std::collections::HashMap;

use serde_json::value::RawValue;
use skillguard_grammar::ast::Span;

/// The JSON Pointer to `key` below `pointer`.
pub(super) fn child_pointer(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// The key of the value that `pointer` names, or the value's first character if it has no key.
/// A pointer that leads nowhere is followed as far as it goes.
pub(super) fn locate(json: &str, pointer: &str) -> Span {
    let mut value = json.trim_start();
    for step in pointer.split('/').skip(1) {
        let key = step.replace("~1", "/").replace("~0", "~");
        let Some(child) = child_text(value, &key) else {
            break;
        };
        value = child;
    }
    // `value` borrows from `json`, so their addresses give its offset.
    let start = value.as_ptr() as usize - json.as_ptr() as usize;
    let first_character = Span::new(start, json.ceil_char_boundary(start + 1));
    last_key(&json[..start]).unwrap_or(first_character)
}

/// The text of an object's member, or of a list's item, as a slice of `container`.
fn child_text<'j>(container: &'j str, key: &str) -> Option<&'j str> {
    let child = match serde_json::from_str::<HashMap<String, &RawValue>>(container) {
        Ok(members) => *members.get(key)?,
        Err(_) => {
            let items: Vec<&RawValue> = serde_json::from_str(container).ok()?;
            *items.get(key.parse::<usize>().ok()?)?
        }
    };
    Some(child.get())
}

/// If the text ends with `"key":`, where the key stands, with its quotes.
fn last_key(text: &str) -> Option<Span> {
    let up_to_key = text.trim_end().strip_suffix(':')?.trim_end();
    let inside = up_to_key.strip_suffix('"')?;
    let mut quotes = inside.rmatch_indices('"').map(|(at, _)| at);
    let opening = quotes.find(|at| !inside[..*at].ends_with('\\'))?;
    Some(Span::new(opening, up_to_key.len()))
}

/// The character at which serde_json stopped.
pub(super) fn error_span(json: &str, error: &serde_json::Error) -> Span {
    let earlier_lines = json
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let line_start: usize = earlier_lines.map(str::len).sum();
    let start = json.floor_char_boundary(line_start + error.column().saturating_sub(1));
    Span::new(start, json.ceil_char_boundary(start + 1))
}
