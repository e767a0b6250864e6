//! Which fields of the state a rule holds to their schema.
//!
//! A `require` fails on a value that is missing or has another type, and a `deny` lets it by. So
//! what a `deny` takes from the schema on trust is checked on every request.

use std::collections::{BTreeMap, HashSet};

use skillguard_format::bundle::{Check, Rule, StateField};
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::shape::Shape;

use crate::types::Types;

/// The fields that a `deny` of the rule reads, and that are required or whose absence the author has
/// dealt with. Any other keeps the meaning that it has in plain Skillguard, and draws
/// `skippable-deny` if that lets a request by.
pub(super) fn fields_to_check(rule: &Rule, types: Types<'_>) -> Vec<StateField> {
    let mut readings = read_by_denials(rule);
    if readings.is_empty() {
        return Vec::new();
    }
    let asked_for = paths_asked_for(rule);
    let mut dealt_with = asked_for.clone();
    // An author who asks whether an object exists relies on what it holds when it does.
    let mut values = Vec::from_iter(readings.keys().copied());
    values.retain(|path| readings[path].for_its_value);
    for path in values {
        let is_optional = types.at(path).is_some_and(|member| !member.required);
        if let Some(object) = innermost_around(path, &asked_for).filter(|_| is_optional) {
            let reading = readings.entry(object).or_default();
            reading.for_its_value = true;
            reading.member_keys.extend(path.after(&object.0));
            dealt_with.insert(path);
        }
    }

    let mut fields = Vec::new();
    for (path, read) in readings {
        let Some(member) = types.at(path) else {
            continue;
        };
        let shape = types
            .schemas
            .state_shape(&member.of, &read.item_keys, &read.member_keys);
        let is_trusted = read.for_its_value && dealt_with.contains(path) && shape != Shape::Any;
        if member.required || is_trusted {
            fields.push(StateField {
                path: path.clone(),
                required: member.required,
                shape,
            });
        }
    }
    fields
}

/// The innermost of the `objects` that `path` lies below.
fn innermost_around<'r>(path: &Path, objects: &HashSet<&'r Path>) -> Option<&'r Path> {
    let mut depths = (1..path.0.len()).rev();
    depths.find_map(|depth| objects.get(&Path(path.0[..depth].to_vec())).copied())
}

/// How the `deny` clauses read one field.
#[derive(Default)]
struct Reading<'r> {
    /// Whether one asks more than if it exists.
    for_its_value: bool,
    /// The keys that an `all` reads below its items.
    item_keys: Vec<&'r [String]>,
    /// The keys that are read below the field itself.
    member_keys: Vec<&'r [String]>,
}

fn read_by_denials(rule: &Rule) -> BTreeMap<&Path, Reading<'_>> {
    let mut readings: BTreeMap<&Path, Reading<'_>> = BTreeMap::new();
    for atom in rule.denials().flat_map(Condition::all_atoms) {
        let paths = atom.terms().into_iter().filter_map(Term::path);
        for path in paths.filter(|path| path.is_state()) {
            let reading = readings.entry(path).or_default();
            reading.for_its_value |= atom.asked_for().is_none();
            if let Condition::All { body, .. } = atom {
                let terms = body.atoms().into_iter().flat_map(Condition::terms);
                reading.item_keys.extend(terms.filter_map(item_keys));
            }
        }
    }
    readings
}

fn item_keys(term: &Term) -> Option<&[String]> {
    match term {
        Term::Item(keys) => Some(keys),
        Term::Host(inner) | Term::Domain(inner) | Term::Len(inner) => item_keys(inner),
        Term::Path(_) | Term::Value(_) => None,
    }
}

/// The paths that the rule tests with `exists` or `absent`.
fn paths_asked_for(rule: &Rule) -> HashSet<&Path> {
    let mut paths = HashSet::new();
    for clause in &rule.clauses {
        if let Check::Require(condition) | Check::Deny(condition) = &clause.check {
            let atoms = condition.all_atoms().into_iter();
            paths.extend(atoms.filter_map(Condition::asked_for));
        }
    }
    paths
}
