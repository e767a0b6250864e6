//! The walk over one file's syntax tree. It hands each kind of node to the method that reads it.

use skillguard_compiler::{Effect, FileId, Location};
use skillguard_grammar::ast::Span;
use tree_sitter::Node;

use super::imports::Imports;
use super::syntax::{children, field, text_of};
use super::value::Value;
use super::variables::{TOP_LEVEL, Variables};
use crate::lift::site::{Site, Taints};

/// Deeper code is passed over, so that the stack never runs out.
pub(super) const MAX_DEPTH: usize = 150;

pub(super) struct Reader<'s> {
    file: FileId,
    pub source: &'s str,
    pub imports: Imports<'s>,
    pub variables: Variables<'s>,
    /// The function that is being read.
    pub scope: &'s str,
    /// How many nodes lie around the one that is being read.
    depth: usize,
    /// The first place that is nested too deep to be read.
    pub too_deep: Option<Location>,
    pub sites: Vec<Site>,
    /// It may send data, or starts a program that may.
    pub reaches_out: bool,
}

impl<'s> Reader<'s> {
    pub fn new(file: FileId, source: &'s str) -> Reader<'s> {
        Reader {
            file,
            source,
            imports: Imports::new(source),
            variables: Variables::default(),
            scope: TOP_LEVEL,
            depth: 0,
            too_deep: None,
            sites: Vec::new(),
            reaches_out: false,
        }
    }

    /// Reads a node, records the sites in it, and gives what is known of its value.
    pub fn value(&mut self, node: Node<'_>) -> Value {
        if self.depth == MAX_DEPTH {
            let start = Span::new(node.start_byte(), node.start_byte());
            self.too_deep.get_or_insert(self.file.at(start));
            return Value::default();
        }
        self.depth += 1;
        let value = self.value_by_kind(node);
        self.depth -= 1;
        value
    }

    fn value_by_kind(&mut self, node: Node<'_>) -> Value {
        match node.kind() {
            "import_statement" | "import_from_statement" => {
                self.imports.add_statement(node);
                Value::default()
            }
            "function_definition" | "function_declaration" | "method_definition" => {
                self.function(node);
                Value::default()
            }
            "return_statement" => {
                let result = self.value_if_any(node.named_child(0));
                self.variables.add_result(self.scope, &result);
                Value::default()
            }
            "assignment"
            | "augmented_assignment"
            | "assignment_expression"
            | "variable_declarator"
            | "named_expression"
            | "for_statement"
            | "for_in_statement"
            | "for_in_clause" => self.assignment(node),
            "as_pattern" => self.alias(node),
            "call" | "call_expression" | "new_expression" => self.call(node),
            "identifier"
            | "shorthand_property_identifier"
            | "attribute"
            | "member_expression"
            | "subscript"
            | "subscript_expression" => self.name(node),
            "string"
            | "template_string"
            | "concatenated_string"
            | "binary_operator"
            | "binary_expression"
            | "list"
            | "array"
            | "tuple" => self.literal(node),
            "keyword_argument" | "pair" => self.value_if_any(field(node, &["value"])),
            "await" | "await_expression" | "parenthesized_expression" => {
                self.value_if_any(node.named_child(0))
            }
            _ => self.made_from_children(node),
        }
    }

    pub fn value_if_any(&mut self, node: Option<Node<'_>>) -> Value {
        node.map(|node| self.value(node)).unwrap_or_default()
    }

    /// Reads a node that has no special meaning. Its value has the taints of all its children.
    pub fn made_from_children(&mut self, node: Node<'_>) -> Value {
        let mut value = Value::default();
        for child in children(node) {
            value.add_taints(&self.value(child));
        }
        value
    }

    pub fn text(&self, node: Node<'_>) -> &'s str {
        text_of(node, self.source)
    }

    /// The first line of a node.
    pub fn place(&self, node: Node<'_>) -> Location {
        let start = node.start_byte();
        let first_line = self.text(node).lines().next().unwrap_or("");
        self.file.at(Span::new(start, start + first_line.len()))
    }

    pub fn add_site(&mut self, node: Node<'_>, name: &str, effect: Effect, taints: Taints) {
        self.sites
            .push(Site::with_effect(self.place(node), name, effect, taints));
    }
}
