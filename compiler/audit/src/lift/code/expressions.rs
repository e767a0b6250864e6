//! Reads names, strings and lists.

use skillguard_observe::{Part, Word};
use tree_sitter::Node;

use super::reader::Reader;
use super::syntax::{children, field};
use super::value::Value;
use crate::lift::names::{is_secret_name, names_credential_file};
use crate::lift::site::Taint;

/// What lies beyond these limits is cut off, since a string or a list can double at each
/// assignment.
const MAX_STRING_CHARS: usize = 500;
const MAX_LIST_ITEMS: usize = 40;

impl Reader<'_> {
    /// Reads `a`, `a.b` or `a[b]`.
    pub fn name(&mut self, node: Node<'_>) -> Value {
        if let Some(value) = self.built_in_value(node) {
            value
        } else if let Some(value) = self.variables.get(self.scope, self.text(node)) {
            value.clone()
        } else {
            let whole = self.value_if_any(field(node, &["object", "value"]));
            whole.without_spellings()
        }
    }

    /// The value of a name by which a script reaches its environment, its input or its interpreter.
    fn built_in_value(&self, node: Node<'_>) -> Option<Value> {
        let name = self.imports.full_name(node);
        for environment in ["os.environ", "process.env"] {
            if let Some(member) = name.strip_prefix(environment) {
                return Some(match member.trim_matches(['.', '[', ']', '"', '\'']) {
                    "" | "copy" | "items" => Value::tainted(Taint::Credentials(self.place(node))),
                    variable => environment_variable(variable),
                });
            }
        }
        match name.as_str() {
            "sys.argv" | "sys.stdin" | "process.argv" | "process.stdin" => {
                Some(Value::tainted(Taint::Argument))
            }
            "sys.executable" | "process.execPath" => Some(Value::string("python")),
            _ => None,
        }
    }

    /// Reads a string, a list, or an operator, which is taken to join its two sides.
    pub fn literal(&mut self, node: Node<'_>) -> Value {
        let parts = children(node);
        let mut value = Value::default();
        let mut words = Vec::new();
        for &part in &parts {
            let inner = match part.kind() {
                "string_start" | "string_end" => continue,
                "string_content" | "string_fragment" | "escape_sequence" => {
                    Value::string(self.text(part))
                }
                "interpolation" | "template_substitution" => self.value_if_any(part.named_child(0)),
                _ => self.value(part),
            };
            if inner.words().len() > 1 {
                words.extend_from_slice(inner.words());
            } else {
                words.push(inner.word());
            }
            value.add_taints(&inner);
        }
        let joins_lists = words.len() > parts.len();
        if joins_lists || matches!(node.kind(), "list" | "array" | "tuple") {
            words.truncate(MAX_LIST_ITEMS);
        } else {
            words = vec![shortened(&Word::join(&words, ""))];
        }
        value.add_spelling(&words);
        if node.kind().ends_with("string") && names_credential_file(self.text(node)) {
            value.taints.insert(Taint::Credentials(self.place(node)));
        }
        value
    }
}

/// The start of a word. An unknown part counts as one character.
fn shortened(word: &Word) -> Word {
    let mut start = Word::default();
    let mut chars_left = MAX_STRING_CHARS;
    for part in word.parts() {
        if chars_left == 0 {
            break;
        }
        if let Part::Known { text, .. } = part {
            let text: String = text.chars().take(chars_left).collect();
            chars_left -= text.chars().count();
            start.push_text(&text);
        } else {
            chars_left -= 1;
            start.push(part.clone());
        }
    }
    start
}

/// The value of the environment variable of this name.
pub(super) fn environment_variable(name: &str) -> Value {
    if is_secret_name(name) {
        Value::tainted(Taint::Secret(name.to_owned()))
    } else {
        Value::default()
    }
}
