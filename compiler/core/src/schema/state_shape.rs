//! The shape that a field of the state is held to where a `deny` reads it.
//!
//! It has only what could make a `deny` miss a value: the kinds, the listed values and the format.
//! A state may have keys that its schema does not name, and its bounds are not checked.

use serde_json::Value;
use skillguard_core::LAST_SECOND;
use skillguard_format::condition::Operator;
use skillguard_format::shape::{Shape, ShapeField};

use super::shape::number_shape;
use super::{Kinds, NodeId, Schemas, Type};

/// The keys that lead to one value below an object.
type Keys<'k> = &'k [String];

impl Schemas {
    /// The shape of a field whose type is `of`. If it is a list, `item_keys` has what an `all` reads
    /// below each item. If it is an object, `member_keys` has what is read below it.
    pub(crate) fn state_shape(
        &self,
        of: &Type,
        item_keys: &[Keys<'_>],
        member_keys: &[Keys<'_>],
    ) -> Shape {
        let items = self.outline(&self.items(of), &Shape::Any, item_keys);
        self.outline(of, &items, member_keys)
    }

    /// The shape of the type, with `items` in its lists, and only the keys that are `read` in its
    /// objects.
    fn outline(&self, of: &Type, items: &Shape, read: &[Keys<'_>]) -> Shape {
        let mut shapes = Vec::new();
        for nodes in &of.alternatives {
            for shape in self.outlines_of(nodes, items, read) {
                if !shapes.contains(&shape) {
                    shapes.push(shape);
                }
            }
        }
        Shape::either(shapes)
    }

    /// One shape for each kind that the nodes allow.
    fn outlines_of(&self, nodes: &[NodeId], items: &Shape, read: &[Keys<'_>]) -> Vec<Shape> {
        if let Some(values) = self.listed_values(nodes) {
            return vec![Shape::OneOf(values)];
        }
        let kinds = self.declared_kinds(nodes);
        if kinds == Kinds::ANY {
            return vec![Shape::Any];
        }
        let mut number = number_shape(kinds);
        if self.is_date_time(&Type::of_alternative(nodes)) {
            number = number.map(in_seconds);
        }
        let mut shapes = Vec::from_iter(number);
        if kinds.meets(Kinds::STRING) {
            shapes.push(self.string_shape(nodes));
        }
        if kinds.meets(Kinds::BOOLEAN) {
            shapes.push(Shape::Bool);
        }
        if kinds.meets(Kinds::ARRAY) {
            shapes.push(Shape::List(Box::new(items.clone())));
        }
        if kinds.meets(Kinds::OBJECT) {
            let fields = self.fields_that_are_read(nodes, read);
            shapes.push(Shape::Object { fields, open: true });
        }
        if kinds.meets(Kinds::NULL) {
            shapes.push(Shape::OneOf(vec![Value::Null]));
        }
        shapes
    }

    fn fields_that_are_read(&self, nodes: &[NodeId], read: &[Keys<'_>]) -> Vec<ShapeField> {
        let object = Type::of_alternative(nodes);
        let mut fields: Vec<ShapeField> = Vec::new();
        for name in read.iter().filter_map(|keys| keys.first()) {
            if fields.iter().all(|field| field.name != *name)
                && let Some(member) = self.member(&object, name)
            {
                let through_it = read.iter().filter(|keys| keys.first() == Some(name));
                let below: Vec<_> = through_it.map(|keys| &keys[1..]).collect();
                fields.push(ShapeField {
                    name: name.clone(),
                    required: self.requires(nodes, name),
                    shape: self.outline(&member.of, &Shape::Any, &below),
                });
            }
        }
        fields
    }
}

/// A number that can be a time in seconds. One in milliseconds is never fresh, so a `deny` would miss it.
fn in_seconds(number: Shape) -> Shape {
    Shape::Bounded {
        shape: Box::new(number),
        op: Operator::Le,
        limit: (LAST_SECOND as i64).into(),
    }
}
