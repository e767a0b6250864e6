//! The changes to how a host reads an argument from a call.
//!
//! A host makes an argument's value from text, by its type. So a narrower type can give the same call
//! another value: the word `5` is a string under `any` and a number under `number`, and a `path` is
//! looked up.

use std::path::Path as FilePath;

use skillguard_format::bundle::{Action, Rule};
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::shape::{Shape, ShapeField};
use skillguard_judge::matching::typed_arguments;

use super::calls::{FOLDER, run_line, sample_text};
use super::{CallWitness, Change, Relation};

/// Notes each argument that the new action reads otherwise, where that may change a verdict.
pub(super) fn compare(before: &Action, after: &Action, change: &mut Change) {
    let old_fields = before.args.as_ref().map_or(&[][..], Shape::fields);
    for field in after.args.iter().flat_map(Shape::fields) {
        let old_field = old_fields.iter().find(|old| old.name == field.name);
        let old_shape = old_field.map_or(&Shape::Any, |old| &old.shape);
        // A bare switch fills only a `bool`.
        let switch_differs = (*old_shape == Shape::Bool) != (field.shape == Shape::Bool);
        let was_required = old_field.is_some_and(|old| old.required);
        let matters = is_read(&before.rule, &field.name)
            || !takes_any_word(old_shape)
            || (switch_differs && was_required);
        if matters && (switch_differs || !is_read_alike(old_shape, &field.shape)) {
            let name = &field.name;
            let detail = format!("a host now reads `args.{name}` from a call in another way");
            change.note(Relation::Looser, detail);
            change.calls.extend(witness(before, after, field));
        }
    }
}

/// Whether a clause reads the argument, a part of it, or an object that holds it.
fn is_read(rule: &Rule, name: &str) -> bool {
    let argument = Path::of(&ARGS).join(name);
    let mut paths = rule.clauses.iter().flat_map(|clause| clause.check.paths());
    paths.any(|path| path.after(&argument.0).is_some() || argument.after(&path.0).is_some())
}

/// Whether no word fails to fit the type. Any other type is a check of its own.
fn takes_any_word(shape: &Shape) -> bool {
    if let Shape::List(items) = shape {
        return takes_any_word(items);
    }
    matches!(shape, Shape::Any | Shape::String | Shape::Path)
}

/// What a host makes of a word, for a type that has no parts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    Text,
    /// The place that the text leads to.
    Path,
    /// A number, a bool or `null`.
    Json,
    List,
    Object,
}

/// Each way in which a word may be read under the shape.
fn readings(shape: &Shape) -> Vec<Reading> {
    match shape {
        Shape::Any | Shape::String | Shape::Url | Shape::DateTime => vec![Reading::Text],
        Shape::Path => vec![Reading::Path],
        Shape::Bool | Shape::Number | Shape::Integer => vec![Reading::Json],
        Shape::List(_) => vec![Reading::List],
        Shape::Object { .. } => vec![Reading::Object],
        Shape::OneOf(values) => {
            let is_text = values.iter().map(|value| value.is_string());
            is_text
                .map(|is_text| {
                    if is_text {
                        Reading::Text
                    } else {
                        Reading::Json
                    }
                })
                .collect()
        }
        Shape::Either(shapes) => shapes.iter().flat_map(readings).collect(),
        Shape::Bounded { shape, .. } | Shape::Matching { shape, .. } => readings(shape),
    }
}

/// Whether each word that the new shape takes has the value that it had under the old.
fn is_read_alike(old: &Shape, new: &Shape) -> bool {
    match (old.without_bounds(), new.without_bounds()) {
        (old, new) if old == new => true,
        (Shape::List(old), Shape::List(new)) => is_read_alike(old, new),
        (Shape::Object { fields: known, .. }, Shape::Object { fields, .. }) => {
            fields.iter().all(|field| {
                let old = known.iter().find(|old| old.name == field.name);
                is_read_alike(old.map_or(&Shape::Any, |old| &old.shape), &field.shape)
            })
        }
        (Shape::Either(old), Shape::Either(new)) if old.len() == new.len() => old
            .iter()
            .zip(new)
            .all(|(old, new)| is_read_alike(old, new)),
        (old, new) => {
            let mut all = readings(old).into_iter().chain(readings(new));
            let first = all.next();
            let has_parts = matches!(first, Some(Reading::List | Reading::Object));
            !has_parts && all.all(|reading| Some(reading) == first)
        }
    }
}

/// A call whose argument gets another value, if a sample word shows that.
fn witness(before: &Action, after: &Action, field: &ShapeField) -> Option<CallWitness> {
    let pairs = [(field.name.clone(), sample_text(&field.shape))];
    let [were, are] = [before, after]
        .map(|action| typed_arguments(&pairs, action.args.as_ref(), FilePath::new(FOLDER)));
    (were != are).then(|| CallWitness {
        call: run_line(after, &pairs),
        sentence: format!("had the arguments {were}, and now has {are}"),
    })
}
