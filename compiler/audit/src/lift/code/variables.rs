//! What has been assigned to each variable of a file, and what each function takes and returns.

use std::collections::HashMap;

use super::value::Value;

/// The scope of what stands in no function. Any other scope is a function's name.
pub(super) const TOP_LEVEL: &str = "";

#[derive(Default)]
pub(super) struct Variables<'s> {
    /// By scope and name.
    values: HashMap<(&'s str, &'s str), Value>,
    /// The names of each function's parameters, apart from `self`.
    parameters: HashMap<&'s str, Vec<&'s str>>,
    results: HashMap<&'s str, Value>,
}

impl<'s> Variables<'s> {
    /// A field such as `self.url` is shared by all functions of the file.
    pub fn assign(&mut self, scope: &'s str, name: &'s str, value: &Value) {
        let scope = if name.starts_with("self.") {
            TOP_LEVEL
        } else {
            scope
        };
        self.values.entry((scope, name)).or_default().merge(value);
    }

    /// The value of `name` in the scope, or else at the top level.
    pub fn get(&self, scope: &'s str, name: &'s str) -> Option<&Value> {
        let local = self.values.get(&(scope, name));
        local.or_else(|| self.values.get(&(TOP_LEVEL, name)))
    }

    pub fn declare_function(&mut self, function: &'s str, parameters: Vec<&'s str>) {
        self.parameters.insert(function, parameters);
    }

    /// It is `None` if the file declares no such function.
    pub fn parameters_of(&self, function: &str) -> Option<&[&'s str]> {
        self.parameters.get(function).map(Vec::as_slice)
    }

    pub fn add_result(&mut self, function: &'s str, value: &Value) {
        self.results.entry(function).or_default().merge(value);
    }

    pub fn result_of(&self, function: &str) -> Value {
        self.results.get(function).cloned().unwrap_or_default()
    }
}
