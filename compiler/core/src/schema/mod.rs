//! JSON Schemas and inline types, as one graph of nodes that the checker asks questions of.
//!
//! `load` and `inline` make a [`Node`] of each schema, `expand` works out each node's [`Type`],
//! and `types` answers questions about a type. `shape` and `state_shape` turn one into what the
//! evaluator checks, and `unchecked` finds the keywords that such a shape leaves out.

mod document;
mod expand;
mod infer;
mod inline;
mod keywords;
mod kinds;
mod load;
mod locate;
mod pattern;
mod shape;
mod state_shape;
mod types;
mod unchecked;
mod vocabulary;

use std::collections::{BTreeSet, HashMap};

pub use infer::infer_schema;
pub use kinds::Kinds;
pub(crate) use load::Loader;
use regex_lite::Regex;
use serde_json::{Number, Value};
pub(crate) use shape::Strictness;
use skillguard_format::condition::Operator;
pub use types::{Member, Type};

use self::pattern::LazyPattern;
use crate::files::{FileId, Location, Sources};

/// A node's position in [`Schemas`].
type NodeId = usize;

/// The node that stands for a combination of schemas that is too large to work out. It takes any
/// value.
const TOO_COMPLEX: NodeId = 0;

/// What a string has to look like.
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
    /// They are allowed, and their values have to fit this node.
    Typed(NodeId),
}

/// Where a node was written.
#[derive(Clone, Debug, Default)]
enum Origin {
    #[default]
    BuiltIn,
    /// A JSON Pointer into a file.
    Json(FileId, String),
    Inline(Location),
}

impl Origin {
    /// For a pointer this costs a pass over the file, so it is asked only for a message.
    fn location(&self, sources: &Sources) -> Option<Location> {
        match self {
            Origin::BuiltIn => None,
            Origin::Inline(at) => Some(*at),
            Origin::Json(file, pointer) => {
                Some(file.at(locate::locate(&sources[*file].text, pointer)))
            }
        }
    }
}

/// A limit on the numbers that a node takes, or on the length of its strings, lists or objects.
#[derive(Clone, Debug)]
struct Bound {
    /// The kinds of value that it applies to.
    on: Kinds,
    op: Operator,
    limit: Number,
}

/// One schema, with the schemas inside it as other nodes. The default takes any value.
#[derive(Clone, Debug, Default)]
struct Node {
    /// What `type` says, if it is there.
    kinds: Option<Kinds>,
    /// What `enum` or `const` lists, if either is there.
    values: Option<Vec<Value>>,
    format: Format,
    pattern: Option<LazyPattern>,
    /// The keys of `properties`, in the order that they were written.
    keys: Vec<String>,
    properties: HashMap<String, NodeId>,
    required: BTreeSet<String>,
    /// `patternProperties`. A pattern that cannot be read is `None`.
    key_patterns: Vec<(Option<Regex>, NodeId)>,
    other_keys: OtherKeys,
    /// Whether `other_keys` is `unevaluatedProperties`. That keyword also knows the keys which the
    /// node's `$ref`, `allOf` and `anyOf` name.
    sees_inner_keys: bool,
    items: Option<NodeId>,
    /// Nodes that a value has to fit as well: `$ref` and `allOf`.
    all_of: Vec<NodeId>,
    /// Groups of nodes. A value has to fit one node of each group.
    any_of: Vec<Vec<NodeId>>,
    /// The group of `any_of` that is a `oneOf`, so that no value may fit two of its nodes.
    one_of: Vec<NodeId>,
    bounds: Vec<Bound>,
    /// Keywords that restrict a value, and that the evaluator does not check.
    unchecked: Vec<String>,
    description: String,
    origin: Origin,
}

impl Node {
    fn of_kinds(kinds: Kinds) -> Node {
        Node {
            kinds: Some(kinds),
            ..Node::default()
        }
    }
}

/// The nodes of all the schemas and inline types of one policy.
#[derive(Debug)]
pub struct Schemas {
    nodes: Vec<Node>,
    /// Each node's type, once it is worked out: the node with `all_of` and `any_of` multiplied out.
    expanded: Vec<Option<Type>>,
}

impl Default for Schemas {
    fn default() -> Schemas {
        let too_complex = Node {
            unchecked: vec!["allOf".to_owned()],
            ..Node::default()
        };
        Schemas {
            nodes: vec![too_complex],
            expanded: vec![Some(Type::of_node(TOO_COMPLEX))],
        }
    }
}

impl Schemas {
    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.expanded.push(None);
        self.nodes.len() - 1
    }

    /// Adds a node that has no `all_of` or `any_of`, so that its type is known at once.
    fn add_plain(&mut self, node: Node) -> Type {
        let id = self.add(node);
        let plain = Type::of_node(id);
        self.expanded[id] = Some(plain.clone());
        plain
    }

    /// A new type that takes any value of these kinds.
    pub(crate) fn of_kinds(&mut self, kinds: Kinds) -> Type {
        self.add_plain(Node::of_kinds(kinds))
    }

    /// A new type that takes any absolute path.
    pub(crate) fn of_paths(&mut self) -> Type {
        self.add_plain(Node {
            format: Format::Path,
            ..Node::of_kinds(Kinds::STRING)
        })
    }

    /// A new type that takes just these values, as declared at `at`.
    pub(crate) fn of_values(
        &mut self,
        values: Vec<Value>,
        description: &str,
        at: Location,
    ) -> Type {
        self.add_plain(Node {
            values: Some(values),
            description: description.to_owned(),
            origin: Origin::Inline(at),
            ..Node::default()
        })
    }
}
