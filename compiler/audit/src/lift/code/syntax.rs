//! Questions about a syntax tree. The two grammars name the same thing differently, so most ask for
//! several names.

use tree_sitter::Node;

/// The text of a node.
pub(super) fn text_of<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or("")
}

/// The children of a node, without punctuation and comments.
pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk())
        .filter(|child| child.kind() != "comment")
        .collect()
}

/// The child in the first of these fields that the node has.
pub(super) fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    names.iter().find_map(|name| node.child_by_field_name(name))
}

/// The children of the node in the field `name`, such as the arguments of a call.
pub(super) fn list_in<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    field(node, &[name]).map(children).unwrap_or_default()
}

pub(super) fn is_plain_name(node: Node<'_>) -> bool {
    node.kind().contains("identifier")
}

/// The variables that a pattern or a parameter gives a value. For `a.b` and `a[b]` that is `a`, but
/// `self.b` is a variable by itself.
pub(super) fn assigned_names<'s>(pattern: Node<'_>, source: &'s str) -> Vec<&'s str> {
    let mut names = Vec::new();
    let mut pending = vec![pattern];
    while let Some(node) = pending.pop() {
        let text = text_of(node, source);
        if is_plain_name(node) || (node.kind() == "attribute" && text.starts_with("self.")) {
            names.push(text);
        } else if let Some(target) = field(node, &["name", "left", "object"]) {
            pending.push(target);
        } else if matches!(node.kind(), "typed_parameter" | "subscript") {
            pending.extend(node.named_child(0));
        } else {
            pending.extend(children(node).into_iter().rev());
        }
    }
    names
}
