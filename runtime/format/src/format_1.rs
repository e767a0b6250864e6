//! What hosts add to a bundle of format 1.
//!
//! The evaluator takes the state of such a bundle as it comes. Hosts do not: they refuse a state that
//! lacks a required field which a `deny` reads, or has the wrong kind of value there.

use std::borrow::Cow;

use serde_json::Value;

use crate::bundle::{FieldType, JsonKind, Policy, Rule, StateField};
use crate::condition::Condition;
use crate::shape::Shape;

impl Policy {
    /// The policy that a host enforces for this bundle. From format 2 on, that is the bundle itself.
    #[doc(hidden)]
    pub fn as_hosts_enforce_it(&self) -> Cow<'_, Policy> {
        if self.format > 1 {
            return Cow::Borrowed(self);
        }
        let mut policy = self.clone();
        let of_actions = policy.actions.iter_mut().map(|action| &mut action.rule);
        let of_events = policy.events.iter_mut().map(|event| &mut event.rule);
        for rule in of_actions.chain(of_events) {
            rule.state = state_fields(rule, &self.fields);
        }
        Cow::Owned(policy)
    }
}

/// The required fields of the state that the rule's `deny` clauses read.
fn state_fields(rule: &Rule, fields: &[FieldType]) -> Vec<StateField> {
    let read: Vec<_> = rule.denials().flat_map(Condition::paths).collect();
    fields
        .iter()
        .filter(|field| field.required && field.path.is_state() && read.contains(&&field.path))
        .map(|field| StateField {
            path: field.path.clone(),
            required: true,
            shape: shape_of_kinds(&field.kinds, &field.items),
        })
        .collect()
}

/// The shape of the values of these kinds. With no `items`, a list may hold anything.
fn shape_of_kinds(kinds: &[JsonKind], items: &[JsonKind]) -> Shape {
    // The compiler lists them in this order, so that `diff` shows no change where there is none.
    use JsonKind::{Array, Boolean, Fraction, Integer, Null, Object};
    let in_order = [
        Integer,
        Fraction,
        JsonKind::String,
        Boolean,
        Array,
        Object,
        Null,
    ];
    let present = in_order.into_iter().filter(|kind| kinds.contains(kind));
    let shapes = present.filter_map(|kind| match kind {
        Null => Some(Shape::OneOf(vec![Value::Null])),
        Boolean => Some(Shape::Bool),
        Integer if kinds.contains(&Fraction) => None,
        Integer => Some(Shape::Integer),
        Fraction => Some(Shape::Number),
        JsonKind::String => Some(Shape::String),
        Array if items.is_empty() => Some(Shape::List(Box::new(Shape::Any))),
        Array => Some(Shape::List(Box::new(shape_of_kinds(items, &[])))),
        Object => Some(Shape::Object {
            fields: Vec::new(),
            open: true,
        }),
    });
    Shape::either(shapes)
}
