//! Which keywords of a JSON Schema the compiler reads, and which restrict no value.
//!
//! Any other keyword counts as a restriction that is not enforced. So a misspelt one, or one from a
//! later draft, draws a warning and is never dropped in silence.

use serde_json::{Value, json};

/// The keywords that `keywords` reads into a node.
const READ: [&str; 28] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "anyOf",
    "const",
    "contentEncoding",
    "contentMediaType",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "items",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "not",
    "nullable",
    "oneOf",
    "pattern",
    "properties",
    "required",
    "type",
    "unevaluatedProperties",
];

/// The keywords that name or describe a schema: the standard's, and those of common tools.
const ANNOTATIONS: [&str; 26] = [
    "$anchor",
    "$comment",
    "$defs",
    "$dynamicAnchor",
    "$id",
    "$recursiveAnchor",
    "$schema",
    "$vocabulary",
    "contentSchema",
    "default",
    "definitions",
    "deprecated",
    "description",
    "discriminator",
    "enumDescriptions",
    "enumNames",
    "errorMessage",
    "example",
    "examples",
    "externalDocs",
    "id",
    "markdownDescription",
    "name",
    "readOnly",
    "title",
    "writeOnly",
];

/// The keywords that mean something only beside another that is not enforced either.
const COMPANIONS: [&str; 5] = [
    "additionalItems",
    "else",
    "maxContains",
    "minContains",
    "then",
];

/// The formats that only say how to store or show a value. Any other may restrict it.
pub(super) const FORMAT_HINTS: [&str; 15] = [
    "binary", "double", "float", "int", "int16", "int32", "int64", "int8", "password", "textarea",
    "uint", "uint16", "uint32", "uint64", "uint8",
];

pub(super) fn is_read(keyword: &str) -> bool {
    READ.contains(&keyword)
}

/// Whether the schema is `true` or `{}`.
pub(super) fn takes_anything(schema: &Value) -> bool {
    *schema == true || *schema == json!({})
}

/// Whether the keyword, with this value, may make some value invalid.
pub(super) fn may_restrict(keyword: &str, value: &Value) -> bool {
    match keyword {
        "uniqueItems" | "not" => *value != false,
        "unevaluatedItems" => !takes_anything(value),
        "propertyNames" => !takes_anything(value) && *value != json!({"type": "string"}),
        _ => {
            !ANNOTATIONS.contains(&keyword)
                && !COMPANIONS.contains(&keyword)
                && !keyword.starts_with("x-")
        }
    }
}
