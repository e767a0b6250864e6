//! Turns a type into the shape that the evaluator checks on every request.

use std::collections::BTreeSet;

use serde_json::Value;
use skillguard_format::shape::{Shape, ShapeField};

use super::{Format, Kinds, NodeId, OtherKeys, Schemas, Type};

const MAX_DEPTH: usize = 10;
const MAX_PARTS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// An object that names its keys refuses others, unless it says otherwise.
    Arguments,
    /// As JSON Schema has it: other keys pass unless they are refused.
    Envelope,
}

struct Shaper<'s> {
    schemas: &'s Schemas,
    strictness: Strictness,
    open: Vec<Vec<NodeId>>,
    parts: usize,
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
            open: Vec::new(),
            parts: 0,
            unchecked: BTreeSet::new(),
        };
        if of.alternatives.len() > 1 {
            shaper.unchecked.insert("anyOf");
        }
        if of
            .alternatives
            .iter()
            .any(|nodes| self.listed_values(nodes).is_some())
        {
            shaper.unchecked.insert("enum");
        }
        (shaper.object(of), shaper.unchecked.into_iter().collect())
    }
}

impl Shaper<'_> {
    fn shape(&mut self, of: &Type) -> Shape {
        let (mut values, mut shapes) = (Vec::new(), Vec::new());
        for shape in of
            .alternatives
            .iter()
            .flat_map(|nodes| self.alternative(nodes))
            .collect::<Vec<_>>()
        {
            match shape {
                Shape::Any => return Shape::Any,
                Shape::OneOf(more) => values.extend(more),
                other => shapes.push(other),
            }
        }
        if !values.is_empty() || shapes.is_empty() {
            shapes.push(Shape::OneOf(values));
        }
        <[Shape; 1]>::try_from(shapes).map_or_else(Shape::Either, |[only]| only)
    }

    fn alternative(&mut self, nodes: &[NodeId]) -> Vec<Shape> {
        let schemas = self.schemas;
        let parts = schemas.parts(nodes);
        self.parts += 1;
        self.unchecked
            .extend(parts.clone().flat_map(|node| &node.unchecked));
        if let Some(values) = schemas.listed_values(nodes) {
            return vec![Shape::OneOf(values)];
        }
        let kinds = schemas.declared_kinds(nodes);
        if kinds == Kinds::ANY
            && parts.clone().all(|node| {
                node.bounds.is_empty()
                    && node.required.is_empty()
                    && node.items.is_none()
                    && node.other_keys == OtherKeys::Unstated
            })
        {
            return vec![Shape::Any];
        }
        let is_recursive = self.open.iter().any(|open| open == nodes);
        let too_deep = is_recursive || self.open.len() >= MAX_DEPTH || self.parts > MAX_PARTS;
        if too_deep && kinds.meets(Kinds::ARRAY.or(Kinds::OBJECT)) {
            let nesting = if kinds.meets(Kinds::OBJECT) {
                "properties"
            } else {
                "items"
            };
            self.unchecked
                .insert(if is_recursive { "$ref" } else { nesting });
            return vec![Shape::Any];
        }
        self.open.push(nodes.to_vec());
        let only = Type {
            alternatives: vec![nodes.to_vec()],
        };
        let mut shapes = Vec::new();
        for kind in [
            Kinds::STRING,
            Kinds::NUMBER,
            Kinds::BOOLEAN,
            Kinds::ARRAY,
            Kinds::OBJECT,
            Kinds::NULL,
        ] {
            let has_format = |format| parts.clone().any(|node| node.format == format);
            let shape = match kind {
                _ if !kinds.meets(kind) => continue,
                Kinds::STRING if has_format(Format::Url) => Shape::Url,
                Kinds::STRING if has_format(Format::Path) => Shape::Path,
                Kinds::STRING if has_format(Format::DateTime) => Shape::DateTime,
                Kinds::STRING => Shape::String,
                Kinds::NUMBER if kinds.and(kind) == Kinds::INTEGER => Shape::Integer,
                Kinds::NUMBER => Shape::Number,
                Kinds::BOOLEAN => Shape::Bool,
                Kinds::ARRAY => Shape::List(Box::new(self.shape(&schemas.items(&only)))),
                Kinds::OBJECT => self.object(&only),
                _ => Shape::OneOf(vec![Value::Null]),
            };
            let bounds = parts
                .clone()
                .flat_map(|node| &node.bounds)
                .filter(|bound| bound.on == kind);
            shapes.push(bounds.fold(shape, |shape, bound| Shape::Bounded {
                shape: Box::new(shape),
                op: bound.op,
                limit: bound.limit.clone(),
            }));
        }
        self.open.pop();
        shapes
    }

    fn object(&mut self, of: &Type) -> Shape {
        let schemas = self.schemas;
        let keys = schemas.keys(of);
        let mut fields = Vec::new();
        for key in &keys {
            if let Some(member) = schemas.member(of, key) {
                let required = of.alternatives.iter().all(|nodes| {
                    schemas
                        .parts(nodes)
                        .any(|node| node.required.contains(*key))
                });
                fields.push(ShapeField {
                    name: (*key).to_owned(),
                    required,
                    shape: self.shape(&member.of),
                });
            }
        }
        let mut open = false;
        for parts in of.alternatives.iter().map(|nodes| schemas.parts(nodes)) {
            let (mut refused, mut invited) = (
                false,
                self.strictness == Strictness::Envelope || keys.is_empty(),
            );
            for node in parts {
                self.unchecked.extend(&node.unchecked);
                match node.other_keys {
                    _ if !node.patterns.is_empty() => invited = true,
                    OtherKeys::Refused => refused = true,
                    OtherKeys::Typed(others) => {
                        invited = true;
                        if schemas.kinds(&schemas.all_of([others])) != Kinds::ANY {
                            self.unchecked.insert("additionalProperties");
                        }
                    }
                    OtherKeys::Unstated => {}
                }
            }
            open |= invited && !refused;
        }
        Shape::Object { fields, open }
    }
}
