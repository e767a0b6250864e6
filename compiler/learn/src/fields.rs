//! The places in a call's arguments, and the values that were seen in each.

use std::collections::BTreeMap;

use serde_json::Value;
use skillguard_format::spelling::{is_identifier, joined, quoted};
use skillguard_hosts::secrets::REDACTED;

use crate::names::Role;

/// Objects are followed this far down.
const MAX_KEYS: usize = 3;

/// One place. It lies inside at most one list, since one `all` cannot be inside another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Field {
    pub keys: Vec<String>,
    /// If `keys` lead to a list of objects, the keys below each of those.
    pub in_item: Vec<String>,
}

/// What some calls had in one place.
#[derive(Default)]
pub(crate) struct Seen {
    /// The strings, numbers and booleans, with repeats.
    pub values: Vec<Value>,
    /// How many calls had something there that is not `null`.
    pub calls: usize,
    pub was_single: bool,
    pub was_list: bool,
    pub was_null: bool,
}

fn path(root: &str, keys: &[String]) -> String {
    let spelled = |key: &String| {
        if is_identifier(key) {
            format!(".{key}")
        } else {
            format!("[{}]", quoted(key))
        }
    };
    format!("{root}{}", joined(keys.iter().map(spelled), ""))
}

impl Field {
    pub fn name(&self) -> &str {
        self.in_item
            .last()
            .or(self.keys.last())
            .map_or("", String::as_str)
    }

    pub fn role(&self) -> Role {
        Role::of(self.name())
    }

    /// Its path in a clause, up to any list.
    pub fn path(&self) -> String {
        path("args", &self.keys)
    }

    /// The condition that each value there meets `test`, which is given the value's path. With
    /// `is_optional`, it also holds if there is none.
    pub fn condition(
        &self,
        seen: &Seen,
        is_optional: bool,
        test: impl Fn(&str) -> String,
    ) -> String {
        let whole = self.path();
        let mut choices = Vec::new();
        if is_optional {
            choices.push(format!("{whole} absent"));
            choices.extend(seen.was_null.then(|| format!("{whole} == null")));
        }
        if !self.in_item.is_empty() {
            let member = path("one", &self.in_item);
            choices.push(format!(
                "all one in {whole} {{ {member} absent or {} }}",
                test(&member)
            ));
            return choices.join(" or ");
        }
        if seen.was_single {
            choices.push(test(&whole));
        }
        if seen.was_list {
            choices.push(format!("all one in {whole} {{ {} }}", test("one")));
        }
        choices.join(" or ")
    }

    fn below(&self, key: &str, is_in_list: bool) -> Option<Field> {
        let mut field = self.clone();
        let keys = if is_in_list {
            &mut field.in_item
        } else {
            &mut field.keys
        };
        keys.push(key.to_owned());
        (keys.len() <= MAX_KEYS && !key.contains(REDACTED)).then_some(field)
    }
}

/// Each place in the arguments of these calls, with what they had there.
pub(crate) fn fields_of<'a>(calls: impl IntoIterator<Item = &'a Value>) -> BTreeMap<Field, Seen> {
    let mut fields = BTreeMap::new();
    for args in calls.into_iter().filter(|args| args.is_object()) {
        note(&mut fields, Field::default(), args, false);
    }
    fields
}

fn note(fields: &mut BTreeMap<Field, Seen>, field: Field, value: &Value, is_in_list: bool) {
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                if let Some(below) = field.below(key, is_in_list) {
                    note(fields, below, member, is_in_list);
                }
            }
        }
        Value::Array(_) if is_in_list => {}
        Value::Array(items) if items.iter().any(|item| item.is_object() || item.is_array()) => {
            for item in items.iter().filter(|item| item.is_object()) {
                note(fields, field.clone(), item, true);
            }
        }
        Value::Array(items) => {
            let seen = fields.entry(field).or_default();
            seen.values.extend(items.iter().cloned());
            seen.calls += 1;
            seen.was_list = true;
        }
        Value::Null if !is_in_list => fields.entry(field).or_default().was_null = true,
        single => {
            let seen = fields.entry(field).or_default();
            seen.values.push(single.clone());
            seen.calls += usize::from(!is_in_list);
            seen.was_single = true;
        }
    }
}
