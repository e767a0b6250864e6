//! Base URLs that stand in variables, as in `http POST "$HUB_URL/api/{name}"`.
//!
//! A policy takes such a variable to have its pinned value only where it matches requests. So the line
//! is read a second time with that value, and all else is matched on the first reading.

use std::collections::BTreeMap;

use skillguard_format::binding::Binding;
use skillguard_observe::{Kind, Observation, Operation, Request, Surroundings};

use super::{Observed, Step};

/// By the variable's name.
pub type Variables = BTreeMap<String, String>;

/// Refuses a value for the variable `name` that no binding's URL could start with.
pub fn check_base_url(name: &str, value: &str) -> Result<(), String> {
    let base = Binding::Http {
        method: "GET".to_owned(),
        url: format!("${name}"),
        except: Vec::new(),
    };
    let is_url = base.template_with(&|_| Some(value.to_owned())).is_ok();
    if !is_url || value.contains(|c: char| c.is_whitespace() || "?#{}".contains(c)) {
        return Err(format!(
            "`{name}` has to be a base URL, such as https://hub.example:8123"
        ));
    }
    Ok(())
}

/// One call, as it reads when some variables have their pinned values.
pub(super) struct Resolved {
    /// `None` if the call does not name any of them.
    observation: Option<Observation>,
    /// Those of the variables that have another value in this call.
    pub changed: Vec<String>,
}

impl Resolved {
    /// A variable with no value in `pinned` gets a stand-in, so that its own spelling matches.
    pub fn new<'n>(
        names: impl IntoIterator<Item = &'n str>,
        pinned: &Variables,
        observed: &Observed<'_>,
    ) -> Resolved {
        let first = observed.observation;
        let is_named = |name: &&str| {
            first.text.contains(name) || first.assignments.iter().any(|(set, _)| set == name)
        };
        let value_of = |name: &str| {
            pinned
                .get(name)
                .cloned()
                .unwrap_or_else(|| Binding::stand_in_url(name))
        };
        let names = names.into_iter().filter(is_named);
        let variables: Variables = names
            .map(|name| (name.to_owned(), value_of(name)))
            .collect();
        if variables.is_empty() {
            return Resolved {
                observation: None,
                changed: Vec::new(),
            };
        }
        let around = Surroundings {
            cwd: first.folders.first().cloned(),
            variables,
            files: observed.files,
        };
        let second = skillguard_observe::command_line(&first.text, &around);
        let has_other_value = |(name, value): &(&String, &String)| {
            let is_same = |other: &str| other.trim_end_matches('/') == value.trim_end_matches('/');
            let [in_first, in_second] = [first, &second].map(|reading| {
                Vec::from_iter(reading.assignments.iter().filter(|(set, _)| set == *name))
            });
            let in_environment =
                (observed.environment)(name).filter(|_| pinned.contains_key(*name));
            // The first reading has more where the tool's input sets the variable.
            in_first.len() > in_second.len()
                || in_second
                    .iter()
                    .any(|(_, given)| !given.as_deref().is_some_and(is_same))
                || in_environment.is_some_and(|other| !is_same(&other))
        };
        let changed = around.variables.iter().filter(has_other_value);
        Resolved {
            changed: changed.map(|(name, _)| name.clone()).collect(),
            observation: Some(second),
        }
    }

    /// The step's request as the second reading has it. That is the one at the same place in the line.
    pub fn request<'r>(&'r self, step: Step<'r>, first: &'r Request) -> &'r Request {
        let Some(second) = &self.observation else {
            return first;
        };
        let requests_there = |operations: &'r [Operation]| {
            let there = operations
                .iter()
                .filter(|operation| operation.span == step.operation.span);
            Vec::from_iter(there.filter_map(|operation| match &operation.kind {
                Kind::Request(request) => Some(&**request),
                _ => None,
            }))
        };
        let operations = &step.observed.observation.operations;
        let position = requests_there(&operations[..step.index]).len();
        let in_second = requests_there(&second.operations);
        if in_second.len() == requests_there(operations).len() {
            in_second[position]
        } else {
            first
        }
    }
}
