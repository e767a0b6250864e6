//! Reads the statements that give a name a value: assignments, loops and functions.

use tree_sitter::Node;

use super::reader::Reader;
use super::syntax::{assigned_names, field, is_plain_name, list_in};
use super::value::Value;

impl Reader<'_> {
    /// Reads an assignment, or a loop, which assigns each item to its variable.
    pub fn assignment(&mut self, node: Node<'_>) -> Value {
        let Some(target) = field(node, &["left", "name"]) else {
            return self.made_from_children(node);
        };
        let Some(expression) = field(node, &["right", "value"]) else {
            return self.made_from_children(node);
        };
        let kind = node.kind();
        if kind == "variable_declarator" && self.text(expression).starts_with("require(") {
            self.imports.add_require(target, expression);
            return Value::default();
        }
        let mut value = self.value(expression);
        // After `for x in y`, `x += y` or `x, z = y`, the text of `x` is not that of `y`.
        if kind.starts_with("for") || kind.starts_with("augmented") || !is_plain_name(target) {
            value = value.without_spellings();
        }
        self.assign(target, &value);
        match field(node, &["body"]) {
            Some(body) => self.made_from_children(body),
            None => value,
        }
    }

    /// Reads the `open(path) as file` of a `with` statement.
    pub fn alias(&mut self, node: Node<'_>) -> Value {
        let value = self.made_from_children(node);
        if let Some(alias) = field(node, &["alias"]) {
            self.assign(alias, &value);
        }
        value
    }

    pub fn assign(&mut self, pattern: Node<'_>, value: &Value) {
        for name in assigned_names(pattern, self.source) {
            self.variables.assign(self.scope, name, value);
        }
    }

    pub fn function(&mut self, node: Node<'_>) {
        let name = field(node, &["name"]).map_or("", |name| self.text(name));
        let mut parameters = Vec::new();
        for parameter in list_in(node, "parameters") {
            if let Some(&name) = assigned_names(parameter, self.source).first()
                && name != "self"
            {
                parameters.push(name);
            }
        }
        self.variables.declare_function(name, parameters);
        if let Some(body) = field(node, &["body"]) {
            let outer_scope = std::mem::replace(&mut self.scope, name);
            self.made_from_children(body);
            self.scope = outer_scope;
        }
    }
}
