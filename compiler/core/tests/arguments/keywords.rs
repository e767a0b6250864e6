//! Each keyword is enforced, or warned of.

use serde_json::json;

use crate::Arguments;

#[test]
fn these_schemas_are_enforced_with_no_warning() {
    let tagged = |tag: &str| json!({"type": "object", "required": ["kind"], "properties": {"kind": {"const": tag}}});
    // A schema, a value that fits it, and one that does not.
    let cases = json!([
        [{"type": "integer", "minimum": 1, "exclusiveMaximum": 9}, 8, 9],
        [{"minimum": 0, "exclusiveMinimum": true}, 0.5, 0],
        [{"maximum": 9, "exclusiveMaximum": false}, 9, 9.5],
        [{"type": "array", "maxItems": 1}, [1], [1, 2]],
        [{"type": "array", "items": {"type": "string", "minLength": 2}}, ["ab"], ["a"]],
        [{"type": "object", "maxProperties": 1}, {"a": 1}, {"a": 1, "b": 2}],
        [{"properties": {"a": true}}, {"a": 1}, {"b": 1}],
        [{"required": ["a"], "additionalProperties": true}, {"a": 1, "b": 2}, {"b": 2}],
        [{"enum": [1, 500], "maximum": 10}, 1, 500],
        [{"enum": ["ab", "abc", "xy"], "maxLength": 2, "pattern": "^a"}, "ab", "xy"],
        [{"enum": [1, 2], "const": 2}, 2, 1],
        [{"format": "date-time"}, "2027-01-15T08:00:00Z", "soon"],
        [{"pattern": "^a"}, 5, "b"],
        [{"type": "string", "format": "uuid", "pattern": "^[0-9a-f-]{2}$"}, "0f", "zz"],
        [{"anyOf": [{"not": {}}, {"type": "string"}]}, "a", 1],
        [{"oneOf": [{"type": "string"}, {"type": "number"}]}, 1, true],
        [{"oneOf": [tagged("p"), tagged("q")]}, {"kind": "q"}, {"kind": "r"}],
        [{"type": "object", "propertyNames": {"type": "string"}, "x-order": 1}, {"a": 1}, 1],
        [{"type": "array", "uniqueItems": false, "default": [], "title": "t"}, [1, 1], 1],
        [
            {"allOf": [{"properties": {"a": true}}], "unevaluatedProperties": false},
            {"a": 1},
            {"b": 1}
        ],
    ]);
    for case in cases.as_array().unwrap() {
        let mut arguments = Arguments::with_value(&case[0]);
        assert_eq!(arguments.warnings(), "", "{case}");
        assert!(arguments.allows(json!({"v": case[1]})), "{case}");
        assert!(!arguments.allows(json!({"v": case[2]})), "{case}");
    }
}

#[test]
fn these_schemas_draw_a_warning_that_names_the_keyword() {
    let names_a = json!({"properties": {"a": true}});
    let draft_7 = "http://json-schema.org/draft-07/schema#";
    let cases = json!([
        [{"oneOf": [{"required": ["mail"]}, {"required": ["iban"]}]}, "oneOf"],
        [{"oneOf": [{"type": "integer"}, {"minimum": 2}]}, "oneOf"],
        [{"unevaluatedItems": false}, "unevaluatedItems"],
        [{"contains": false}, "contains"],
        [{"propertyNames": false}, "propertyNames"],
        [{"if": false, "else": {"const": 1}}, "if"],
        [{"not": {"const": 1}}, "not"],
        [{"additionalProperties": {"maximum": 3}}, "additionalProperties"],
        [{"allOf": [names_a, {"additionalProperties": false}]}, "additionalProperties"],
        [{"allOf": [names_a, {"unevaluatedProperties": false}]}, "unevaluatedProperties"],
        [{"enum": [[1], ["a"]], "items": {"type": "string"}}, "enum"],
        [{"type": "string", "format": "email"}, "format"],
        [{"type": "string", "format": "url"}, "format"],
        [{"type": "string", "pattern": "(a)\\1"}, "pattern"],
        [{"maximun": 3}, "maximun"],
        [{"$ref": "#/$defs/n", "maximum": 3}, "maximum"],
    ]);
    for case in cases.as_array().unwrap() {
        let schema =
            json!({"$schema": draft_7, "properties": {"v": case[0]}, "$defs": {"n": true}});
        let keyword = format!("`{}`", case[1].as_str().unwrap());
        let warnings = Arguments::of(&schema).warnings();
        assert!(warnings.contains(&keyword), "{case}: {warnings}");
    }
    let sized = Arguments::of(&json!({"type": "object", "minProperties": 1}));
    assert!(sized.warnings().contains("`minProperties`"));
}

#[test]
fn a_reference_starts_from_the_nearest_id() {
    let inner = json!({
        "$id": "fees/fee.json",
        "$ref": "#/$defs/n",
        "$defs": {"n": {"type": "number", "maximum": 10}},
    });
    let mut arguments = Arguments::of(&json!({
        "$id": "https://shop.example/order.json",
        "properties": {"fee": {"$ref": "https://shop.example/fees/fee.json"}},
        "$defs": {"n": {"type": "number"}, "fee": inner},
    }));
    assert!(arguments.allows(json!({"fee": 10})));
    assert!(!arguments.allows(json!({"fee": 11})));
}

#[test]
fn a_pointer_that_leads_nowhere_below_an_id_is_tried_on_the_whole_file() {
    let mut arguments = Arguments::of(&json!({
        "properties": {"fee": {"$id": "Fee", "allOf": [{"$ref": "#/$defs/n"}]}},
        "$defs": {"n": {"type": "number"}},
    }));
    assert!(arguments.allows(json!({"fee": 1})));
    assert!(!arguments.allows(json!({"fee": "1"})));
}

#[test]
fn a_whole_tool_definition_gives_the_schema_of_its_input() {
    let input = json!({
        "type": "object",
        "required": ["n"],
        "properties": {"n": {"$ref": "#/$defs/small"}},
        "$defs": {"small": {"type": "integer", "maximum": 3}},
    });
    for tool in [
        json!({"name": "t", "description": "A tool.", "inputSchema": input, "annotations": {}}),
        json!({"name": "t", "input_schema": input}),
        json!({"type": "function", "function": {"name": "t", "parameters": input}}),
    ] {
        let mut arguments = Arguments::of(&tool);
        assert_eq!(arguments.warnings(), "", "{tool}");
        assert!(arguments.allows(json!({"n": 3})), "{tool}");
        assert!(!arguments.allows(json!({"n": 4})), "{tool}");
        assert!(!arguments.allows(json!({})), "{tool}");
    }
    let list = Arguments::of(&json!({"tools": [{"name": "t", "inputSchema": input}]}));
    assert!(list.warnings().contains("`tools`"));
}
