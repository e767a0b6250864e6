//! Chooses the Rust type of each value in the typed API.

use skillguard_core::{Field, field};
use skillguard_format::bundle::{FieldType, JsonKind};
use skillguard_format::shape::Shape;

const TEXT: &str = "&'a str";
const STRINGS: &str = "&'a [&'a str]";
/// The type of a value that has no simpler one.
pub(super) const JSON: &str = "Json<'a>";

pub(super) fn optional(rust_type: &str) -> String {
    format!("Option<{rust_type}>")
}

/// Whether a value of the type borrows, so that whatever holds it needs the lifetime too.
pub(super) fn borrows(rust_type: &str) -> bool {
    rust_type.contains("<'a>") || rust_type.contains("&'a ")
}

/// The name of a struct or an enum, with the lifetime if it needs one.
pub(super) fn with_lifetime(name: &str, borrows: bool) -> String {
    if borrows {
        format!("{name}<'a>")
    } else {
        name.to_owned()
    }
}

/// The type of a field that is the same for every policy, if this is one.
pub(super) fn of_built_in(number: Field) -> Option<&'static str> {
    Some(match number {
        field::NOW => "f64",
        field::CONFIRMED => "bool",
        field::TYPE => "MessageType",
        field::ID | field::SENDER_ID => TEXT,
        field::MEMORY | field::VERSION | field::TIMESTAMP => "Option<Json<'a>>",
        field::HOP_COUNT => "Option<i64>",
        field::RECIPIENT_ID
        | field::TASK_ID
        | field::CONTEXT_ID
        | field::TASK_STATE
        | field::AGENT_STATE => "Option<&'a str>",
        _ => return None,
    })
}

/// The type of a field that a schema describes.
pub(super) fn of_field(known: &FieldType) -> &'static str {
    match (known.kinds.as_slice(), known.items.as_slice()) {
        ([JsonKind::String], _) => TEXT,
        ([JsonKind::Boolean], _) => "bool",
        ([JsonKind::Integer], _) => "i64",
        ([JsonKind::Integer, JsonKind::Fraction], _) => "f64",
        ([JsonKind::Array], [JsonKind::String]) => STRINGS,
        _ => JSON,
    }
}

/// The type of an argument.
pub(super) fn of_shape(shape: &Shape) -> &'static str {
    match shape {
        Shape::String | Shape::Url | Shape::Path | Shape::DateTime => TEXT,
        Shape::OneOf(values) if values.iter().all(|value| value.is_string()) => TEXT,
        Shape::Bool => "bool",
        Shape::Integer => "i64",
        Shape::Number => "f64",
        Shape::List(items) if of_shape(items) == TEXT => STRINGS,
        Shape::Bounded { shape, .. } | Shape::Matching { shape, .. } => of_shape(shape),
        Shape::Any | Shape::OneOf(_) | Shape::List(_) | Shape::Object { .. } | Shape::Either(_) => {
            JSON
        }
    }
}
