//! Reads the keywords of one JSON Schema into a node.

use regex_lite::Regex;
use serde_json::{Map, Value};
use skillguard_format::condition::Operator;

use super::document::Place;
use super::pattern::LazyPattern;
use super::types::is_listed;
use super::vocabulary::{FORMAT_HINTS, is_read, may_restrict, takes_anything};
use super::{Bound, Format, Kinds, Loader, Node, NodeId, OtherKeys};

const TYPE_NAMES: [(&str, Kinds); 7] = [
    ("string", Kinds::STRING),
    ("number", Kinds::NUMBER),
    ("integer", Kinds::INTEGER),
    ("boolean", Kinds::BOOLEAN),
    ("array", Kinds::ARRAY),
    ("object", Kinds::OBJECT),
    ("null", Kinds::NULL),
];

/// Each keyword that bounds a number, the one that excludes the bound itself, and how each compares.
const NUMBER_BOUNDS: [(&str, Operator, &str, Operator); 2] = [
    ("minimum", Operator::Ge, "exclusiveMinimum", Operator::Gt),
    ("maximum", Operator::Le, "exclusiveMaximum", Operator::Lt),
];

/// Each keyword that bounds a length, the kind that it applies to, and how it compares.
const LENGTH_BOUNDS: [(&str, Kinds, Operator); 6] = [
    ("minLength", Kinds::STRING, Operator::Ge),
    ("maxLength", Kinds::STRING, Operator::Le),
    ("minItems", Kinds::ARRAY, Operator::Ge),
    ("maxItems", Kinds::ARRAY, Operator::Le),
    ("minProperties", Kinds::OBJECT, Operator::Ge),
    ("maxProperties", Kinds::OBJECT, Operator::Le),
];

/// A schema that is an object, and where it lies.
#[derive(Clone, Copy)]
struct Schema<'s> {
    place: &'s Place,
    keywords: &'s Map<String, Value>,
}

impl<'s> Schema<'s> {
    fn get(self, keyword: &str) -> Option<&'s Value> {
        self.keywords.get(keyword)
    }

    fn has(self, keyword: &str) -> bool {
        self.keywords.contains_key(keyword)
    }

    fn text(self, keyword: &str) -> Option<&'s str> {
        self.get(keyword)?.as_str()
    }

    /// The keywords that may make some value invalid.
    fn restricting_keywords(self) -> impl Iterator<Item = &'s str> {
        let keywords = self.keywords.iter();
        keywords
            .filter(|(keyword, value)| may_restrict(keyword, value))
            .map(|(keyword, _)| keyword.as_str())
    }
}

impl Loader<'_> {
    /// The node for the schema at `place`. The schemas inside it get ids, and are read later.
    pub(super) fn read_node(&mut self, place: &Place) -> Node {
        let mut node = Node {
            origin: place.origin(),
            ..Node::default()
        };
        match place.value() {
            Some(Value::Object(keywords)) => {
                let schema = Schema { place, keywords };
                self.read_keywords(schema, &mut node);
                if schema.get("nullable") == Some(&Value::Bool(true)) {
                    return self.or_null(node);
                }
            }
            Some(Value::Bool(true)) => {}
            Some(Value::Bool(false)) => node.kinds = Some(Kinds::NONE),
            _ => {
                let message = "a schema must be an object, `true` or `false`";
                self.bad_schema(place, message.to_owned());
            }
        }
        node
    }

    fn read_keywords(&mut self, schema: Schema<'_>, node: &mut Node) {
        let description = schema.text("description").or(schema.text("title"));
        node.description = description.unwrap_or("").to_owned();
        // Definitions are read for their errors, even if nothing refers to them.
        self.named_schemas(schema, "$defs");
        self.named_schemas(schema, "definitions");
        if let Some(reference) = self.keyword(schema, "$ref", "a string", Value::as_str)
            && let Some(target) = self.resolve(schema.place, reference)
        {
            node.all_of.push(self.node_at(target));
        }
        let restricting = schema.restricting_keywords();
        if schema.has("$ref") && schema.place.document.ignores_beside_ref {
            // A `type` there only repeats that of the target.
            let ignored = restricting.filter(|keyword| !["$ref", "type"].contains(keyword));
            node.unchecked.extend(ignored.map(str::to_owned));
            return;
        }
        let unread = restricting.filter(|keyword| !is_read(keyword));
        node.unchecked.extend(unread.map(str::to_owned));
        self.read_values(schema, node);
        self.read_bounds(schema, node);
        read_string_rules(schema, node);
        self.read_members(schema, node);
        self.read_items(schema, node);
        self.read_combinations(schema, node);
        self.read_branches(schema, node);
    }

    /// A node that takes what `node` does, and `null`. This is OpenAPI's `nullable`.
    fn or_null(&mut self, node: Node) -> Node {
        let mut either = Node {
            description: node.description.clone(),
            origin: node.origin.clone(),
            ..Node::default()
        };
        let plain = self.schemas.add(node);
        let null = self.schemas.add(Node::of_kinds(Kinds::NULL));
        either.any_of.push(vec![plain, null]);
        either
    }

    /// `type`, `enum`, `const` and `not`.
    fn read_values(&mut self, schema: Schema<'_>, node: &mut Node) {
        let wanted = "`string`, `number`, `integer`, `boolean`, `array`, `object`, `null`, \
                      or a list of those";
        node.kinds = self.keyword(schema, "type", wanted, kinds_of_type);
        node.values = self
            .keyword(schema, "enum", "a list", Value::as_array)
            .cloned();
        if let Some(only) = schema.get("const") {
            let is_possible = node.values.iter().all(|values| is_listed(only, values));
            node.values = Some(Vec::from_iter(is_possible.then(|| only.clone())));
        }
        match schema.get("not") {
            // This is how zod writes a value that must be left out.
            Some(excluded) if takes_anything(excluded) => node.kinds = Some(Kinds::NONE),
            Some(excluded) if may_restrict("not", excluded) => {
                node.unchecked.push("not".to_owned());
            }
            Some(_) | None => {}
        }
    }

    fn read_bounds(&mut self, schema: Schema<'_>, node: &mut Node) {
        let mut keywords = Vec::new();
        for (inclusive, op, exclusive, exclusive_op) in NUMBER_BOUNDS {
            // In draft-04 and OpenAPI 3.0, `exclusiveMinimum` is a bool that qualifies `minimum`.
            match schema.get(exclusive).and_then(Value::as_bool) {
                Some(true) => keywords.push((inclusive, Kinds::NUMBER, exclusive_op)),
                Some(false) => keywords.push((inclusive, Kinds::NUMBER, op)),
                None => keywords.extend([
                    (inclusive, Kinds::NUMBER, op),
                    (exclusive, Kinds::NUMBER, exclusive_op),
                ]),
            }
        }
        for (keyword, on, op) in keywords.into_iter().chain(LENGTH_BOUNDS) {
            if let Some(limit) = self.keyword(schema, keyword, "a number", Value::as_number) {
                let limit = limit.clone();
                node.bounds.push(Bound { on, op, limit });
            }
        }
    }

    /// The keywords about an object's keys.
    fn read_members(&mut self, schema: Schema<'_>, node: &mut Node) {
        for (key, property) in self.named_schemas(schema, "properties") {
            node.keys.push(key.clone());
            node.properties.insert(key, property);
        }
        for (pattern, property) in self.named_schemas(schema, "patternProperties") {
            node.key_patterns
                .push((Regex::new(&pattern).ok(), property));
        }
        let key_names = |value: &Value| {
            let keys = value.as_array()?.iter();
            keys.map(|key| key.as_str().map(str::to_owned)).collect()
        };
        let required = self.keyword(schema, "required", "a list of key names", key_names);
        node.required = required.unwrap_or_default();
        node.sees_inner_keys = !schema.has("additionalProperties");
        let for_other_keys = ["additionalProperties", "unevaluatedProperties"];
        node.other_keys = match for_other_keys.into_iter().find(|name| schema.has(name)) {
            None => OtherKeys::Unstated,
            Some(keyword) if schema.keywords[keyword] == false => OtherKeys::Refused,
            Some(keyword) => OtherKeys::Typed(self.node_at(schema.place.child(keyword))),
        };
    }

    fn read_items(&mut self, schema: Schema<'_>, node: &mut Node) {
        let Some(items) = schema.get("items") else {
            return;
        };
        if items.is_array() {
            // The items of a tuple differ by position, which no condition can ask for.
            node.unchecked.push("items".to_owned());
        } else if !schema.has("prefixItems") {
            node.items = Some(self.node_at(schema.place.child("items")));
        }
    }

    /// `allOf`, `anyOf` and `oneOf`.
    fn read_combinations(&mut self, schema: Schema<'_>, node: &mut Node) {
        if let Some(parts) = self.listed_schemas(schema, "allOf") {
            node.all_of.extend(parts);
        }
        node.any_of.extend(self.listed_schemas(schema, "anyOf"));
        if let Some(parts) = self.listed_schemas(schema, "oneOf") {
            node.one_of.clone_from(&parts);
            node.any_of.push(parts);
        }
    }

    /// `then` and `else`. Either may declare keys, and neither need apply.
    fn read_branches(&mut self, schema: Schema<'_>, node: &mut Node) {
        let mut branches = Vec::new();
        let mut declares_keys = false;
        for keyword in ["then", "else"] {
            if let Some(branch) = schema.get(keyword) {
                branches.push(self.node_at(schema.place.child(keyword)));
                declares_keys |= branch.get("properties").is_some();
            }
        }
        if declares_keys {
            branches.push(self.schemas.add(Node::default()));
            node.any_of.push(branches);
        }
    }

    /// The nodes of a keyword that holds a list of schemas, such as `allOf`.
    fn listed_schemas(&mut self, schema: Schema<'_>, keyword: &str) -> Option<Vec<NodeId>> {
        let length = |value: &Value| value.as_array().map(Vec::len).filter(|length| *length > 0);
        let count = self.keyword(schema, keyword, "a list of schemas", length)?;
        let list = schema.place.child(keyword);
        let nodes = (0..count).map(|position| self.node_at(list.child(&position.to_string())));
        Some(nodes.collect())
    }

    /// The keys and nodes of a keyword that holds an object of schemas, such as `properties`.
    fn named_schemas(&mut self, schema: Schema<'_>, keyword: &str) -> Vec<(String, NodeId)> {
        let wanted = "an object of schemas";
        let Some(schemas) = self.keyword(schema, keyword, wanted, Value::as_object) else {
            return Vec::new();
        };
        let object = schema.place.child(keyword);
        schemas
            .keys()
            .map(|key| (key.clone(), self.node_at(object.child(key))))
            .collect()
    }

    /// The value of a keyword, if it is there. If `convert` refuses it, the report says that it
    /// must be `wanted`.
    fn keyword<'s, T>(
        &mut self,
        schema: Schema<'s>,
        keyword: &str,
        wanted: &str,
        convert: impl Fn(&'s Value) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(schema.get(keyword)?);
        if converted.is_none() {
            let message = format!("`{keyword}` must be {wanted}");
            self.bad_schema(&schema.place.child(keyword), message);
        }
        converted
    }
}

/// `pattern`, and the keywords that name a string's form.
fn read_string_rules(schema: Schema<'_>, node: &mut Node) {
    let format = schema.text("format");
    if format == Some("date-time") {
        node.format = Format::DateTime;
    }
    node.pattern = schema.text("pattern").map(LazyPattern::new);
    // zod spells each form out as a pattern beside its name.
    if node.pattern.is_some() {
        return;
    }
    for keyword in ["pattern", "contentEncoding", "contentMediaType"] {
        if schema.has(keyword) {
            node.unchecked.push(keyword.to_owned());
        }
    }
    if format.is_some_and(|format| format != "date-time" && !FORMAT_HINTS.contains(&format)) {
        node.unchecked.push("format".to_owned());
    }
}

/// The kinds that the value of `type` names: one name, or a list of names.
fn kinds_of_type(value: &Value) -> Option<Kinds> {
    let names = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut union = Kinds::NONE;
    for name in names {
        let (_, kinds) = TYPE_NAMES.into_iter().find(|(known, _)| name == known)?;
        union = union.or(kinds);
    }
    Some(union)
}
