//! Turns a type into the shape that the evaluator checks on every request.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;
use skillguard_format::condition::Operator;
use skillguard_format::program::Constant;
use skillguard_format::shape::{Pattern, Shape, ShapeField};

use super::{Bound, Format, Kinds, Node, NodeId, OtherKeys, Schemas, Type};

/// Below this depth, a list or an object is not checked.
const MAX_DEPTH: usize = 10;
/// Nor is one after this many alternatives have been shaped.
const MAX_ALTERNATIVES_SHAPED: usize = 10_000;
/// Nor is a pattern after this many.
const MAX_PATTERNS: usize = 200;

/// What a schema describes, which decides how it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// An object that names its keys refuses others, unless it says otherwise.
    Arguments,
    /// As JSON Schema has it: other keys pass unless they are refused. Patterns and the sizes of
    /// objects are left to the gate, since other hosts and tests make up their envelopes.
    Envelope,
}

/// The state of shaping one type.
struct Shaper<'s> {
    schemas: &'s Schemas,
    strictness: Strictness,
    /// The alternatives that enclose the one in hand. To meet one again means recursion.
    enclosing: Vec<Vec<NodeId>>,
    alternatives_shaped: usize,
    patterns_shaped: usize,
    /// The keywords that the shape does not enforce.
    unchecked: BTreeSet<&'s str>,
    /// The nodes whose own keywords have been looked through for those.
    noted: HashSet<NodeId>,
}

impl Schemas {
    /// The shape of an object, and the keywords that it leaves unchecked.
    pub(crate) fn object_shape(&self, of: &Type, strictness: Strictness) -> (Shape, Vec<String>) {
        let mut shaper = Shaper {
            schemas: self,
            strictness,
            enclosing: Vec::new(),
            alternatives_shaped: 0,
            patterns_shaped: 0,
            unchecked: BTreeSet::new(),
            noted: HashSet::new(),
        };
        // The result is one object's shape, so it has no choices, constants or size.
        if of.alternatives.len() > 1 {
            let is_one_of = self.all_nodes(of).any(|node| !node.one_of.is_empty());
            shaper
                .unchecked
                .insert(if is_one_of { "oneOf" } else { "anyOf" });
        }
        for nodes in &of.alternatives {
            shaper.note_unchecked(nodes);
            shaper.leave_object_size_unchecked(nodes);
            if self.listed_values(nodes).is_some() {
                shaper.unchecked.insert("enum");
            }
        }
        let shape = shaper.object(of);
        let unchecked = shaper.unchecked.into_iter().map(str::to_owned);
        (shape, unchecked.collect())
    }

    /// The shape of the strings that fit the nodes' `format`.
    pub(super) fn string_shape(&self, nodes: &[NodeId]) -> Shape {
        let has_format = |format| self.nodes_at(nodes).any(|node| node.format == format);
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

    /// The bounds that the nodes set on one kind of value.
    fn bounds_on<'s>(
        &'s self,
        nodes: &'s [NodeId],
        kind: Kinds,
    ) -> impl Iterator<Item = &'s Bound> {
        let bounds = self.nodes_at(nodes).flat_map(|node| &node.bounds);
        bounds.filter(move |bound| bound.on.meets(kind))
    }
}

/// The shape of the numbers among these kinds, if there are any.
pub(super) fn number_shape(kinds: Kinds) -> Option<Shape> {
    if kinds.and(Kinds::NUMBER) == Kinds::INTEGER {
        return Some(Shape::Integer);
    }
    kinds.meets(Kinds::NUMBER).then_some(Shape::Number)
}

impl<'s> Shaper<'s> {
    fn shape(&mut self, of: &Type) -> Shape {
        let mut choices = Vec::new();
        for nodes in &of.alternatives {
            choices.extend(self.alternative(nodes));
        }
        Shape::either(choices)
    }

    /// Notes the nodes' keywords that no shape can enforce.
    fn note_unchecked(&mut self, nodes: &[NodeId]) {
        for id in nodes {
            let node = &self.schemas.nodes[*id];
            if self.noted.insert(*id) {
                self.unchecked
                    .extend(node.unchecked.iter().map(String::as_str));
                if self.schemas.one_of_may_overlap(node) {
                    self.unchecked.insert("oneOf");
                }
            }
        }
    }

    fn leave_object_size_unchecked(&mut self, nodes: &[NodeId]) {
        for bound in self.schemas.bounds_on(nodes, Kinds::OBJECT) {
            self.unchecked.insert(if bound.op == Operator::Ge {
                "minProperties"
            } else {
                "maxProperties"
            });
        }
    }

    /// The shapes that a value may have to fit all of `nodes`: one for each kind that they allow.
    fn alternative(&mut self, nodes: &[NodeId]) -> Vec<Shape> {
        let schemas = self.schemas;
        self.alternatives_shaped += 1;
        self.note_unchecked(nodes);
        if let Some(values) = schemas.listed_values(nodes) {
            return vec![self.listed(nodes, values)];
        }
        let kinds = schemas.declared_kinds(nodes);
        if kinds == Kinds::ANY && !schemas.nodes_at(nodes).any(Node::restricts_content) {
            return vec![Shape::Any];
        }
        if let Some(keyword) = self.reason_to_stop(nodes, kinds) {
            self.unchecked.insert(keyword);
            return vec![Shape::Any];
        }

        self.enclosing.push(nodes.to_vec());
        let alone = Type::of_alternative(nodes);
        let bounded = |shape, kind| with_bounds(shape, schemas.bounds_on(nodes, kind));
        let mut shapes = Vec::new();
        if kinds.meets(Kinds::STRING) {
            let string = bounded(schemas.string_shape(nodes), Kinds::STRING);
            shapes.push(with_patterns(string, self.patterns(nodes)));
        }
        shapes.extend(number_shape(kinds).map(|number| bounded(number, Kinds::NUMBER)));
        if kinds.meets(Kinds::BOOLEAN) {
            shapes.push(Shape::Bool);
        }
        if kinds.meets(Kinds::ARRAY) {
            let items = self.shape(&schemas.items(&alone));
            shapes.push(bounded(Shape::List(Box::new(items)), Kinds::ARRAY));
        }
        if kinds.meets(Kinds::OBJECT) && self.strictness == Strictness::Envelope {
            self.leave_object_size_unchecked(nodes);
            shapes.push(self.object(&alone));
        } else if kinds.meets(Kinds::OBJECT) {
            shapes.push(bounded(self.object(&alone), Kinds::OBJECT));
        }
        if kinds.meets(Kinds::NULL) {
            shapes.push(Shape::OneOf(vec![Value::Null]));
        }
        self.enclosing.pop();
        shapes
    }

    /// The shape of those listed values that also meet the nodes' bounds and patterns.
    fn listed(&mut self, nodes: &[NodeId], mut values: Vec<Value>) -> Shape {
        let schemas = self.schemas;
        let patterns = self.patterns(nodes);
        values.retain(|value| {
            let constant = Constant::of(value);
            let matches = |pattern: &&Pattern| constant.value().matches(&pattern.table);
            let mut bounds = schemas.bounds_on(nodes, Kinds::of(value));
            bounds.all(|bound| is_within(&constant, bound))
                && (!value.is_string() || patterns.iter().all(matches))
        });
        if schemas.may_list_unfit_container(nodes, &values) {
            self.unchecked.insert("enum");
        }
        Shape::OneOf(values)
    }

    /// The nodes' patterns that can be enforced.
    fn patterns(&mut self, nodes: &[NodeId]) -> Vec<&'s Pattern> {
        let mut patterns = Vec::new();
        for id in nodes {
            let Some(written) = &self.schemas.nodes[*id].pattern else {
                continue;
            };
            self.patterns_shaped += 1;
            if self.strictness == Strictness::Arguments
                && self.patterns_shaped <= MAX_PATTERNS
                && let Some(pattern) = written.compiled()
            {
                patterns.push(pattern);
            } else {
                self.unchecked.insert("pattern");
            }
        }
        patterns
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
            self.unchecked.extend(schemas.unchecked_other_keys(nodes));
            open |= takes_other_keys(schemas.nodes_at(nodes), open_by_default);
        }
        Shape::Object { fields, open }
    }
}

/// Whether an object may have keys that `nodes` do not name.
fn takes_other_keys<'n>(nodes: impl Iterator<Item = &'n Node>, by_default: bool) -> bool {
    let mut invited = by_default;
    let mut refused = false;
    for node in nodes {
        match node.other_keys {
            // The evaluator cannot tell which keys a pattern means, so all have to pass.
            _ if !node.key_patterns.is_empty() => invited = true,
            OtherKeys::Unstated => {}
            OtherKeys::Refused => refused = true,
            OtherKeys::Typed(_) => invited = true,
        }
    }
    invited && !refused
}

/// Whether a constant of the bound's kind lies within it.
fn is_within(constant: &Constant, bound: &Bound) -> bool {
    let measure = if bound.on == Kinds::NUMBER {
        constant.value()
    } else {
        constant.value().length()
    };
    let limit = Constant::Json(bound.limit.to_string());
    measure
        .order(limit.value())
        .is_some_and(|order| match bound.op {
            Operator::Lt => order.is_lt(),
            Operator::Le => order.is_le(),
            Operator::Gt => order.is_gt(),
            Operator::Ge => order.is_ge(),
            Operator::Eq | Operator::Neq | Operator::In | Operator::NotIn | Operator::Includes => {
                false
            }
        })
}

fn with_bounds<'b>(shape: Shape, bounds: impl Iterator<Item = &'b Bound>) -> Shape {
    bounds.fold(shape, |shape, bound| Shape::Bounded {
        shape: Box::new(shape),
        op: bound.op,
        limit: bound.limit.clone(),
    })
}

fn with_patterns(shape: Shape, patterns: Vec<&Pattern>) -> Shape {
    patterns
        .into_iter()
        .fold(shape, |shape, pattern| Shape::Matching {
            shape: Box::new(shape),
            pattern: pattern.clone(),
        })
}
