//! What hosts add to a bundle of format 1.
//!
//! The evaluator takes the state of such a bundle as it comes. Hosts do not: they refuse a state that
//! lacks a required field which a `deny` reads, or has the wrong kind of value there. And
//! its bindings have no patterns, so `*` and `|` in them match only themselves.

use std::borrow::Cow;

use serde_json::Value;

use crate::binding::{Binding, escaped};
use crate::bundle::{FORMAT, FieldType, JsonKind, Policy, Rule, StateField};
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
        for binding in policy
            .actions
            .iter_mut()
            .flat_map(|action| &mut action.bindings)
        {
            *binding = without_patterns(binding);
        }
        for rule in &mut policy.programs {
            rule.program = escaped(&rule.program);
        }
        policy.format = FORMAT;
        Cow::Owned(policy)
    }
}

/// The binding as it has to be spelled now, to match what it did in format 1.
fn without_patterns(binding: &Binding) -> Binding {
    let mut binding = binding.clone();
    match &mut binding {
        Binding::Script { template, .. } => *template = template.as_deref().map(escaped_words),
        Binding::Command { template, .. } => *template = escaped_words(template),
        Binding::Http { url: text, .. } | Binding::Tool { name: text, .. } => *text = escaped(text),
        Binding::Activity(_) => {}
    }
    binding
}

/// Between the spellings of a flag, `|` has always been a choice.
fn escaped_words(template: &str) -> String {
    let escape = |token: &str| {
        if !token.trim_start_matches('[').starts_with('-') {
            return escaped(token);
        }
        let (names, value) = token.split_at(token.find('=').unwrap_or(token.len()));
        names.replace('*', "\\*") + &escaped(value)
    };
    template
        .split_inclusive(char::is_whitespace)
        .map(escape)
        .collect()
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
