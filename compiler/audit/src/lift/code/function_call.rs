//! A call of a function, with the values of its arguments.

use tree_sitter::Node;

use super::syntax::{field, text_of};
use super::value::Value;

pub(super) struct FunctionCall<'t> {
    pub node: Node<'t>,
    /// With the file's imports written out, as in `subprocess.run`.
    pub name: String,
    pub arguments: Vec<Argument<'t>>,
}

pub(super) struct Argument<'t> {
    pub node: Node<'t>,
    pub value: Value,
    /// The members of an object such as `{ shell: true }`, which is how JavaScript passes options.
    pub members: Vec<Argument<'t>>,
}

impl<'t> FunctionCall<'t> {
    /// The value of an argument, counted from 0. Nothing is known of one that is missing.
    pub fn argument(&self, position: usize) -> Value {
        match self.arguments.get(position) {
            Some(argument) => argument.value.clone(),
            None => Value::default(),
        }
    }

    /// Its arguments, with the members of each object in the place of that object.
    pub fn flat_arguments(&self) -> impl Iterator<Item = &Argument<'t>> {
        self.arguments.iter().flat_map(|argument| {
            if argument.members.is_empty() {
                std::slice::from_ref(argument)
            } else {
                &argument.members
            }
        })
    }

    /// The argument that is given as `name=value` or as `{ name: value }`.
    pub fn option(&self, name: &str, source: &str) -> Option<&Argument<'t>> {
        self.flat_arguments()
            .find(|argument| argument.keyword(source) == Some(name))
    }
}

impl Argument<'_> {
    /// The `name` of `name=value` or of `name: value`.
    pub fn keyword<'s>(&self, source: &'s str) -> Option<&'s str> {
        if !matches!(self.node.kind(), "keyword_argument" | "pair") {
            return None;
        }
        let key = field(self.node, &["name", "key"])?;
        Some(text_of(key, source).trim_matches(['"', '\'']))
    }

    /// Whether it is an option that is set to the constant for true.
    pub fn is_true(&self) -> bool {
        field(self.node, &["value"]).is_some_and(|value| value.kind() == "true")
    }
}
