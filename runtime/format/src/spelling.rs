//! Writes names, strings, constants and durations as the language spells them.

use std::fmt::Display;

use serde_json::Value;

/// Whether the name can be written without quotes.
pub fn is_identifier(name: &str) -> bool {
    let mut chars = name.chars();
    chars.next().is_some_and(|c| c == '_' || c.is_alphabetic())
        && chars.all(|c| c == '_' || c.is_alphanumeric())
}

/// The text as a JSON string.
pub fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

/// A label or an argument's name, in quotes if it needs them.
pub fn name(text: &str) -> String {
    if is_identifier(text) {
        text.to_owned()
    } else {
        quoted(text)
    }
}

/// The parts, with `separator` between them.
pub fn joined(parts: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    let texts: Vec<String> = parts.into_iter().map(|part| part.to_string()).collect();
    texts.join(separator)
}

/// Shortens `text` to `most` characters and an ellipsis.
pub fn clipped(mut text: String, most: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "...");
    }
    text
}

/// The value as a policy would write it.
pub fn constant(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", joined(items.iter().map(constant), ", ")),
        Value::Object(members) if !members.is_empty() => {
            let member =
                |(key, value): (&String, _)| format!("{}: {}", quoted(key), constant(value));
            format!("{{ {} }}", joined(members.iter().map(member), ", "))
        }
        scalar => scalar.to_string(),
    }
}

/// The duration in the largest unit that divides it, such as `90s` or `2h`.
pub fn duration(seconds: f64) -> String {
    let units = [(86_400.0, "d"), (3600.0, "h"), (60.0, "m")];
    for (size, unit) in units {
        if seconds >= size && seconds % size == 0.0 {
            return format!("{}{unit}", seconds / size);
        }
    }
    format!("{seconds}s")
}
