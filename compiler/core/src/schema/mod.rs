//! JSON Schemas and inline types, as one graph of nodes that the checker asks questions of.

mod infer;
mod inline;
mod load;
mod locate;
mod shape;
mod types;

use std::collections::{BTreeSet, HashMap};

pub use infer::infer_schema;
pub(crate) use load::Loader;
use serde_json::{Number, Value};
pub(crate) use shape::Strictness;
use skillguard_format::bundle::JsonKind;
use skillguard_format::condition::Operator;
pub use types::{Member, Type};

use crate::files::{FileId, Location};

type NodeId = usize;

/// A set of JSON kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const NULL: Kinds = Kinds::only(JsonKind::Null);
    pub const BOOLEAN: Kinds = Kinds::only(JsonKind::Boolean);
    pub const INTEGER: Kinds = Kinds::only(JsonKind::Integer);
    pub const NUMBER: Kinds = Kinds::INTEGER.or(Kinds::only(JsonKind::Fraction));
    pub const STRING: Kinds = Kinds::only(JsonKind::String);
    pub const ARRAY: Kinds = Kinds::only(JsonKind::Array);
    pub const OBJECT: Kinds = Kinds::only(JsonKind::Object);
    pub const ANY: Kinds = Kinds(0x7f);

    const fn only(kind: JsonKind) -> Kinds {
        Kinds(1 << kind as u8)
    }

    pub fn of(value: &Value) -> Kinds {
        match value {
            Value::Null => Kinds::NULL,
            Value::Bool(_) => Kinds::BOOLEAN,
            Value::Number(number)
                if number.as_f64().is_some_and(|number| number.fract() == 0.0) =>
            {
                Kinds::INTEGER
            }
            Value::Number(_) => Kinds::only(JsonKind::Fraction),
            Value::String(_) => Kinds::STRING,
            Value::Array(_) => Kinds::ARRAY,
            Value::Object(_) => Kinds::OBJECT,
        }
    }

    #[must_use]
    pub const fn or(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    #[must_use]
    pub fn and(self, other: Kinds) -> Kinds {
        Kinds(self.0 & other.0)
    }

    pub fn meets(self, other: Kinds) -> bool {
        self.and(other) != Kinds::NONE
    }

    pub fn within(self, other: Kinds) -> bool {
        self.and(other) == self
    }

    pub fn list(self) -> Vec<JsonKind> {
        use JsonKind::*;
        let all = [Null, Boolean, Integer, Fraction, String, Array, Object];
        all.into_iter()
            .filter(|kind| self.meets(Kinds::only(*kind)))
            .collect()
    }
}

impl std::fmt::Display for Kinds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let number = if self.and(Kinds::NUMBER) == Kinds::INTEGER {
            "an integer"
        } else {
            "a number"
        };
        let names = [
            (Kinds::STRING, "a string"),
            (Kinds::NUMBER, number),
            (Kinds::BOOLEAN, "a bool"),
            (Kinds::ARRAY, "a list"),
            (Kinds::OBJECT, "an object"),
            (Kinds::NULL, "null"),
        ];
        let present: Vec<_> = names
            .iter()
            .filter(|(kinds, _)| self.meets(*kinds))
            .map(|(_, name)| *name)
            .collect();
        match *self {
            Kinds::ANY => f.write_str("any value"),
            Kinds::NONE => f.write_str("never valid"),
            _ => f.write_str(&present.join(" or ")),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Format {
    #[default]
    Plain,
    DateTime,
    Url,
    Path,
}

/// What a schema says of keys that it does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum OtherKeys {
    #[default]
    Unstated,
    Refused,
    Typed(NodeId),
}

#[derive(Clone, Debug, Default)]
enum Origin {
    #[default]
    BuiltIn,
    /// A JSON Pointer into a file.
    Json(FileId, String),
    Inline(Location),
}

/// A limit on the numbers, or on the length of the strings or lists, that a node takes.
#[derive(Clone, Debug)]
struct Bound {
    on: Kinds,
    op: Operator,
    limit: Number,
}

#[derive(Clone, Debug, Default)]
struct Node {
    /// `None` takes any.
    kinds: Option<Kinds>,
    values: Option<Vec<Value>>,
    format: Format,
    keys: Vec<String>,
    properties: HashMap<String, NodeId>,
    required: BTreeSet<String>,
    patterns: Vec<(Option<regex_lite::Regex>, NodeId)>,
    other_keys: OtherKeys,
    items: Option<NodeId>,
    /// `$ref` and `allOf`.
    all_of: Vec<NodeId>,
    /// One of each group.
    any_of: Vec<Vec<NodeId>>,
    bounds: Vec<Bound>,
    /// Keywords that restrict a value, and that the evaluator does not check.
    unchecked: Vec<&'static str>,
    description: String,
    origin: Origin,
}

#[derive(Debug, Default)]
pub struct Schemas {
    nodes: Vec<Node>,
    /// For each node: itself, with `all_of` and `any_of` multiplied out.
    expanded: Vec<Option<Type>>,
}

impl Schemas {
    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.expanded.push(None);
        self.nodes.len() - 1
    }

    /// Adds a node that refers to no alternatives, so its type is known at once.
    fn add_plain(&mut self, node: Node) -> Type {
        let id = self.add(node);
        let plain = Type::of_node(id);
        self.expanded[id] = Some(plain.clone());
        plain
    }

    pub(crate) fn of_kinds(&mut self, kinds: Kinds) -> Type {
        self.add_plain(Node {
            kinds: Some(kinds),
            ..Node::default()
        })
    }

    pub(crate) fn of_values(
        &mut self,
        values: Vec<Value>,
        description: &str,
        at: Location,
    ) -> Type {
        let description = description.to_owned();
        self.add_plain(Node {
            values: Some(values),
            description,
            origin: Origin::Inline(at),
            ..Node::default()
        })
    }
}
