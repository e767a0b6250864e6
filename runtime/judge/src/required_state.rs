//! Checks the fields of the state that a `deny` depends on.
//!
//! A `deny` is skipped on a field that is absent or of the wrong type. The compiler accepts that
//! when the schema requires the field, so a host has to hold the state to the schema there.

use skillguard_core::{Kind, Value};
use skillguard_format::Policy;
use skillguard_format::bundle::{Check, FieldType, JsonKind, Rule};
use skillguard_format::condition::Path;

use crate::json::{Object, value_at};

/// The first required field that a `deny` of the rule reads, and that is absent or of the wrong
/// type.
pub(crate) fn first_unfit<'p>(
    policy: &'p Policy,
    rule: &Rule,
    state: &Object,
    unknown: &[Path],
) -> Option<&'p Path> {
    let denials = rule
        .clauses
        .iter()
        .filter(|clause| matches!(clause.check, Check::Deny(_)));
    let read: Vec<_> = denials.flat_map(|clause| clause.check.paths()).collect();
    for field in &policy.fields {
        let Some(keys @ [_, ..]) = field.path.after(&["state"]) else {
            continue;
        };
        let is_unknown = unknown
            .iter()
            .any(|path| field.path.after(&path.0).is_some());
        let is_depended_on = field.required && read.contains(&&field.path) && !is_unknown;
        if is_depended_on && !fits(value_at(state, keys), field) {
            return Some(&field.path);
        }
    }
    None
}

fn fits(value: Value<'_>, field: &FieldType) -> bool {
    let is_among = |value, kinds: &[JsonKind]| kinds.iter().any(|kind| is_of_kind(value, *kind));
    let mut items = value.items().into_iter().flatten();
    let items_fit = field.items.is_empty() || items.all(|item| is_among(item, &field.items));
    is_among(value, &field.kinds) && items_fit
}

fn is_of_kind(value: Value<'_>, kind: JsonKind) -> bool {
    match kind {
        JsonKind::Null => matches!(value, Value::Null),
        JsonKind::Boolean => value.is(Kind::Bool),
        JsonKind::Integer => value.is(Kind::Integer),
        JsonKind::Fraction => value.is(Kind::Number) && !value.is(Kind::Integer),
        JsonKind::String => value.is(Kind::String),
        JsonKind::Array => value.is(Kind::List),
        JsonKind::Object => value.is(Kind::Object),
    }
}
