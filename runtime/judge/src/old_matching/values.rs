//! From the text that filled an argument to JSON of its declared type.

use std::path::Path;

use skillguard_format::shape::{Shape, ShapeField};
use skillguard_format::spelling::{joined, quoted};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Filled {
    Text(String),
    Json(String),
    /// Whether a bare flag is there. It fills an argument only if there is one of its name.
    Switch(Option<bool>),
    Unknown,
}

/// Text that does not fit stays a string, for the evaluator to refuse. `None` if it cannot be known.
fn typed(text: &str, shape: &Shape, cwd: Option<&Path>) -> Option<String> {
    let is_json = |starts: fn(char) -> bool| {
        text.starts_with(starts) && skillguard_core::validate(text).is_ok()
    };
    let is_number = is_json(|c| c == '-' || c.is_ascii_digit());
    Some(match shape.without_bounds() {
        Shape::Number | Shape::Integer if is_number => text.to_owned(),
        Shape::Bool if matches!(text, "true" | "false") => text.to_owned(),
        Shape::Object { .. } if is_json(|c| c == '{') => text.to_owned(),
        Shape::Path if !text.starts_with('/') => quoted(cwd?.join(text).to_str()?),
        Shape::List(items)
            if matches!(**items, Shape::Object { .. } | Shape::List(_))
                && is_json(|c| c == '[') =>
        {
            text.to_owned()
        }
        Shape::List(items) => {
            let parts = text
                .split(',')
                .filter(|_| !text.is_empty())
                .map(|part| typed(part.trim(), items, cwd));
            format!("[{}]", parts.collect::<Option<Vec<_>>>()?.join(","))
        }
        Shape::OneOf(values)
            if values.iter().any(|value| {
                !value.is_string()
                    && text
                        .parse()
                        .is_ok_and(|own: serde_json::Value| own == *value)
            }) =>
        {
            text.to_owned()
        }
        Shape::Either(shapes) => {
            let readings: Vec<_> = shapes
                .iter()
                .map(|shape| typed(text, shape, cwd))
                .collect::<Option<_>>()?;
            let as_string = quoted(text);
            readings
                .into_iter()
                .find(|json| *json != as_string)
                .unwrap_or(as_string)
        }
        _ => quoted(text),
    })
}

/// The arguments as a JSON object, and the names of those whose value is not known.
pub(crate) fn arguments(
    values: &[(String, Filled)],
    declared: &[ShapeField],
    cwd: Option<&Path>,
) -> (String, Vec<String>) {
    let (mut members, mut unknown) = (Vec::new(), Vec::new());
    for (name, value) in values {
        let is_switch = matches!(value, Filled::Switch(_));
        let field = declared.iter().find(|field| {
            field.name == *name || (is_switch && field.name == name.replace('-', "_"))
        });
        let name = field.map_or(name, |field| &field.name);
        let json = match value {
            Filled::Switch(_) if field.is_none_or(|field| field.shape != Shape::Bool) => continue,
            Filled::Switch(is_set) => is_set.map(|is_set| is_set.to_string()),
            Filled::Text(text) => typed(
                text,
                field.map_or(&Shape::String, |field| &field.shape),
                cwd,
            ),
            Filled::Json(json) => Some(json.clone()),
            Filled::Unknown => None,
        };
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
    arguments(&values, shape.map_or(&[], Shape::fields), Some(cwd)).0
}
