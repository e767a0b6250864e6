//! An action's arguments, as the JSON Schema that a model is shown. The policy checks them itself.

use serde_json::{Map, Value, json};
use skillguard_format::bundle::Action;
use skillguard_format::condition::Operator;
use skillguard_format::shape::Shape;

/// MCP wants an object, also for an action that declares no arguments.
pub(super) fn input_schema(action: &Action) -> Value {
    let mut schema = action.args.as_ref().map_or(json!({}), schema_of);
    schema["type"] = json!("object");
    schema
}

fn schema_of(shape: &Shape) -> Value {
    match shape {
        Shape::Any => json!({}),
        Shape::Bool => json!({"type": "boolean"}),
        Shape::Number => json!({"type": "number"}),
        Shape::Integer => json!({"type": "integer"}),
        Shape::String => json!({"type": "string"}),
        Shape::Url => json!({"type": "string", "description": "a URL"}),
        Shape::Path => json!({"type": "string", "description": "a path"}),
        Shape::DateTime => json!({"type": "string", "format": "date-time"}),
        Shape::OneOf(values) => json!({"enum": values}),
        Shape::List(item) => json!({"type": "array", "items": schema_of(item)}),
        Shape::Either(shapes) => json!({"anyOf": Vec::from_iter(shapes.iter().map(schema_of))}),
        Shape::Object { fields, open } => {
            let properties = fields
                .iter()
                .map(|field| (field.name.clone(), schema_of(&field.shape)));
            let required = fields.iter().filter(|field| field.required);
            json!({
                "type": "object",
                "properties": Map::from_iter(properties),
                "required": Vec::from_iter(required.map(|field| &field.name)),
                "additionalProperties": open,
            })
        }
        Shape::Matching { shape, pattern } => {
            let mut schema = schema_of(shape);
            schema["pattern"] = json!(pattern.source);
            schema
        }
        Shape::Bounded { shape, op, limit } => {
            let mut schema = schema_of(shape);
            if let Some(keyword) = keyword_of_bound(&schema, *op) {
                schema[keyword] = json!(limit);
            }
            schema
        }
    }
}

fn keyword_of_bound(schema: &Value, op: Operator) -> Option<&'static str> {
    Some(match (schema["type"].as_str()?, op) {
        ("number" | "integer", Operator::Ge) => "minimum",
        ("number" | "integer", Operator::Le) => "maximum",
        ("number" | "integer", Operator::Gt) => "exclusiveMinimum",
        ("number" | "integer", Operator::Lt) => "exclusiveMaximum",
        ("string", Operator::Ge) => "minLength",
        ("string", Operator::Le) => "maxLength",
        ("array", Operator::Ge) => "minItems",
        ("array", Operator::Le) => "maxItems",
        _ => return None,
    })
}
