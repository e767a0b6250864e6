//! Drafts a JSON Schema from samples of a state, for `skillc schema infer`.

use serde_json::{Map, Value, json};
use skillguard_core::TimeForm;

type Object = Map<String, Value>;

/// A schema that every sample fits. A key is required if every sample has it.
pub fn infer_schema(samples: &[Value]) -> Value {
    let mut schema = Object::new();
    let draft = "https://json-schema.org/draft/2020-12/schema";
    schema.insert("$schema".to_owned(), json!(draft));
    schema.extend(infer(&Vec::from_iter(samples)));
    schema.into()
}

/// The schema for one place, from the values that the samples have there.
fn infer(samples: &[&Value]) -> Object {
    let mut schema = Object::new();
    if let Some(types) = infer_type(samples) {
        schema.insert("type".to_owned(), types);
    }
    let strings: Vec<&str> = samples
        .iter()
        .filter_map(|sample| sample.as_str())
        .collect();
    if !strings.is_empty() && strings.into_iter().all(is_timestamp) {
        schema.insert("format".to_owned(), json!("date-time"));
    }
    let lists = samples.iter().filter_map(|sample| sample.as_array());
    let items: Vec<&Value> = lists.flatten().collect();
    if !items.is_empty() {
        schema.insert("items".to_owned(), infer(&items).into());
    }
    let objects: Vec<&Object> = samples
        .iter()
        .filter_map(|sample| sample.as_object())
        .collect();
    infer_members(&objects, &mut schema);
    schema
}

/// The value for `type`, if the samples show one.
fn infer_type(samples: &[&Value]) -> Option<Value> {
    let mut names = Vec::new();
    for sample in samples {
        let name = match sample {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            // One whole reading does not make a sensor's every reading whole.
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    match names.as_slice() {
        // A lone null says nothing of what the value is otherwise.
        [] | ["null"] => None,
        [only] => Some(json!(only)),
        several => Some(json!(several)),
    }
}

fn is_timestamp(text: &str) -> bool {
    let value = skillguard_core::Value::text(text);
    value.instant(TimeForm::EpochOrText).is_some()
}

/// Adds `required` and `properties`, if the objects have any key.
fn infer_members(objects: &[&Object], schema: &mut Object) {
    let mut properties = Object::new();
    let mut required = Vec::new();
    for key in objects.iter().flat_map(|object| object.keys()) {
        if properties.contains_key(key) {
            continue;
        }
        let values: Vec<&Value> = objects
            .iter()
            .filter_map(|object| object.get(key))
            .collect();
        if values.len() == objects.len() {
            required.push(key);
        }
        properties.insert(key.clone(), infer(&values).into());
    }
    if !properties.is_empty() {
        schema.insert("required".to_owned(), json!(required));
        schema.insert("properties".to_owned(), properties.into());
    }
}
