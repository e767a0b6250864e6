//! Drafts a JSON Schema from samples of a state.

use serde_json::{Map, Value, json};
use skillguard_core::TimeForm;

/// A key is required if every sample has it.
pub fn infer_schema(samples: &[Value]) -> Value {
    let mut schema = Map::from_iter([(
        "$schema".to_owned(),
        json!("https://json-schema.org/draft/2020-12/schema"),
    )]);
    schema.extend(infer(&samples.iter().collect::<Vec<_>>()));
    schema.into()
}

fn infer(samples: &[&Value]) -> Map<String, Value> {
    let mut types = Vec::new();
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
        if !types.contains(&name) {
            types.push(name);
        }
    }
    let mut schema = Map::new();
    match types.as_slice() {
        // A lone null says nothing of what the value is otherwise.
        [] | ["null"] => {}
        [only] => _ = schema.insert("type".to_owned(), json!(only)),
        several => _ = schema.insert("type".to_owned(), json!(several)),
    }
    let mut strings = samples.iter().filter_map(|sample| sample.as_str());
    if types.contains(&"string")
        && strings.all(|text| {
            skillguard_core::Value::text(text)
                .instant(TimeForm::EpochOrText)
                .is_some()
        })
    {
        schema.insert("format".to_owned(), json!("date-time"));
    }
    let items: Vec<&Value> = samples
        .iter()
        .filter_map(|sample| sample.as_array())
        .flatten()
        .collect();
    if !items.is_empty() {
        schema.insert("items".to_owned(), infer(&items).into());
    }
    let objects: Vec<_> = samples
        .iter()
        .filter_map(|sample| sample.as_object())
        .collect();
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for key in objects.iter().flat_map(|object| object.keys()) {
        if !properties.contains_key(key) {
            let values: Vec<&Value> = objects
                .iter()
                .filter_map(|object| object.get(key))
                .collect();
            required.extend((values.len() == objects.len()).then_some(key));
            properties.insert(key.clone(), infer(&values).into());
        }
    }
    if !properties.is_empty() {
        schema.insert("required".to_owned(), json!(required));
        schema.insert("properties".to_owned(), properties.into());
    }
    schema
}
