//! Turns a type into the shape that the evaluator checks on every request.

use std::collections::BTreeSet;

use serde_json::Value;
use skillguard_format::shape::{Shape, ShapeField};

use super::{Format, Kinds, Node, NodeId, OtherKeys, Schemas, Type};

/// Below this depth, a list or an object is not checked.
const MAX_DEPTH: usize = 10;
/// Nor is one after this many alternatives have been shaped.
const MAX_ALTERNATIVES_SHAPED: usize = 10_000;

/// What becomes of keys that a schema neither names nor speaks of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// An object that names its keys refuses others, unless it says otherwise.
    Arguments,
    /// As JSON Schema has it: other keys pass unless they are refused.
    Envelope,
}

/// The state of shaping one type.
struct Shaper<'s> {
    schemas: &'s Schemas,
    strictness: Strictness,
    /// The alternatives that enclose the one in hand. To meet one again means recursion.
    enclosing: Vec<Vec<NodeId>>,
    alternatives_shaped: usize,
    /// The keywords that the shape does not enforce.
    unchecked: BTreeSet<&'static str>,
}

impl Schemas {
    /// The shape of an object, and the keywords that it leaves unchecked.
    pub(crate) fn object_shape(
        &self,
        of: &Type,
        strictness: Strictness,
    ) -> (Shape, Vec<&'static str>) {
        let mut shaper = Shaper {
            schemas: self,
            strictness,
            enclosing: Vec::new(),
            alternatives_shaped: 0,
            unchecked: BTreeSet::new(),
        };
        // The result is one object's shape, so it can express neither of these.
        if of.alternatives.len() > 1 {
            shaper.unchecked.insert("anyOf");
        }
        let lists_values = |nodes: &Vec<NodeId>| self.listed_values(nodes).is_some();
        if of.alternatives.iter().any(lists_values) {
            shaper.unchecked.insert("enum");
        }
        let shape = shaper.object(of);
        (shape, shaper.unchecked.into_iter().collect())
    }
}

impl Shaper<'_> {
    fn shape(&mut self, of: &Type) -> Shape {
        let mut choices = Vec::new();
        for nodes in &of.alternatives {
            choices.extend(self.alternative(nodes));
        }
        // All listed values go into one `OneOf`.
        let mut values = Vec::new();
        let mut shapes = Vec::new();
        for choice in choices {
            match choice {
                Shape::Any => return Shape::Any,
                Shape::OneOf(listed) => values.extend(listed),
                other => shapes.push(other),
            }
        }
        if !values.is_empty() || shapes.is_empty() {
            shapes.push(Shape::OneOf(values));
        }
        if shapes.len() == 1 {
            return shapes.remove(0);
        }
        Shape::Either(shapes)
    }

    /// The shapes that a value may have to fit all of `nodes`: one for each kind that they allow.
    fn alternative(&mut self, nodes: &[NodeId]) -> Vec<Shape> {
        let schemas = self.schemas;
        self.alternatives_shaped += 1;
        for node in schemas.nodes_at(nodes) {
            self.unchecked.extend(&node.unchecked);
        }
        if let Some(values) = schemas.listed_values(nodes) {
            return vec![Shape::OneOf(values)];
        }
        let kinds = schemas.declared_kinds(nodes);
        if kinds == Kinds::ANY && !schemas.nodes_at(nodes).any(restricts_content) {
            return vec![Shape::Any];
        }
        if let Some(keyword) = self.reason_to_stop(nodes, kinds) {
            self.unchecked.insert(keyword);
            return vec![Shape::Any];
        }

        self.enclosing.push(nodes.to_vec());
        let alone = Type {
            alternatives: vec![nodes.to_vec()],
        };
        let bounded = |shape, kind| with_bounds(shape, kind, schemas.nodes_at(nodes));
        let mut shapes = Vec::new();
        if kinds.meets(Kinds::STRING) {
            shapes.push(bounded(self.string(nodes), Kinds::STRING));
        }
        if kinds.and(Kinds::NUMBER) == Kinds::INTEGER {
            shapes.push(bounded(Shape::Integer, Kinds::NUMBER));
        } else if kinds.meets(Kinds::NUMBER) {
            shapes.push(bounded(Shape::Number, Kinds::NUMBER));
        }
        if kinds.meets(Kinds::BOOLEAN) {
            shapes.push(Shape::Bool);
        }
        if kinds.meets(Kinds::ARRAY) {
            let items = self.shape(&schemas.items(&alone));
            shapes.push(bounded(Shape::List(Box::new(items)), Kinds::ARRAY));
        }
        if kinds.meets(Kinds::OBJECT) {
            shapes.push(self.object(&alone));
        }
        if kinds.meets(Kinds::NULL) {
            shapes.push(Shape::OneOf(vec![Value::Null]));
        }
        self.enclosing.pop();
        shapes
    }

    /// If a list or an object is recursive or lies too deep, the keyword that goes unchecked.
    fn reason_to_stop(&self, nodes: &[NodeId], kinds: Kinds) -> Option<&'static str> {
        let is_too_large =
            self.enclosing.len() >= MAX_DEPTH || self.alternatives_shaped > MAX_ALTERNATIVES_SHAPED;
        if !kinds.meets(Kinds::ARRAY.or(Kinds::OBJECT)) {
            None
        } else if self.enclosing.iter().any(|outer| outer == nodes) {
            Some("$ref")
        } else if !is_too_large {
            None
        } else if kinds.meets(Kinds::OBJECT) {
            Some("properties")
        } else {
            Some("items")
        }
    }

    fn string(&self, nodes: &[NodeId]) -> Shape {
        let has_format = |format| {
            self.schemas
                .nodes_at(nodes)
                .any(|node| node.format == format)
        };
        if has_format(Format::Url) {
            Shape::Url
        } else if has_format(Format::Path) {
            Shape::Path
        } else if has_format(Format::DateTime) {
            Shape::DateTime
        } else {
            Shape::String
        }
    }

    /// One shape for the objects of all the type's alternatives.
    fn object(&mut self, of: &Type) -> Shape {
        let schemas = self.schemas;
        let keys = schemas.keys(of);
        let mut fields = Vec::new();
        for &key in &keys {
            if let Some(member) = schemas.member(of, key) {
                let mut alternatives = of.alternatives.iter();
                fields.push(ShapeField {
                    name: key.to_owned(),
                    required: alternatives.all(|nodes| schemas.requires(nodes, key)),
                    shape: self.shape(&member.of),
                });
            }
        }
        let open_by_default = self.strictness == Strictness::Envelope || keys.is_empty();
        let mut open = false;
        for nodes in &of.alternatives {
            open |= self.takes_other_keys(nodes, open_by_default);
        }
        Shape::Object { fields, open }
    }

    /// Whether an object may have keys that `nodes` do not name.
    fn takes_other_keys(&mut self, nodes: &[NodeId], by_default: bool) -> bool {
        let schemas = self.schemas;
        let mut invited = by_default;
        let mut refused = false;
        for node in schemas.nodes_at(nodes) {
            self.unchecked.extend(&node.unchecked);
            // The evaluator cannot tell which keys a pattern means, so all have to pass.
            if !node.patterns.is_empty() {
                invited = true;
                continue;
            }
            match node.other_keys {
                OtherKeys::Unstated => {}
                OtherKeys::Refused => refused = true,
                OtherKeys::Typed(others) => {
                    invited = true;
                    if schemas.kinds(&schemas.all_of([others])) != Kinds::ANY {
                        self.unchecked.insert("additionalProperties");
                    }
                }
            }
        }
        invited && !refused
    }
}

/// Whether the node restricts a value otherwise than by its kind.
fn restricts_content(node: &Node) -> bool {
    !node.bounds.is_empty()
        || !node.required.is_empty()
        || node.items.is_some()
        || node.other_keys != OtherKeys::Unstated
}

/// Wraps the shape of one kind of value in each bound that the nodes set on that kind.
fn with_bounds<'n>(mut shape: Shape, kind: Kinds, nodes: impl Iterator<Item = &'n Node>) -> Shape {
    for bound in nodes.flat_map(|node| &node.bounds) {
        if bound.on == kind {
            shape = Shape::Bounded {
                shape: Box::new(shape),
                op: bound.op,
                limit: bound.limit.clone(),
            };
        }
    }
    shape
}
