//! What a path may hold, and what lies below it.

use std::collections::HashSet;

use serde_json::Value;
use skillguard_format::program::Constant;
use skillguard_format::spelling::{clipped, constant, joined};

use super::locate::locate;
use super::{Format, Kinds, Node, NodeId, Origin, OtherKeys, Schemas};
use crate::files::{Location, Sources};

pub(super) const MAX_ALTERNATIVES: usize = 4096;

/// A value fits if it fits every node of one alternative.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    pub(super) alternatives: Vec<Vec<NodeId>>,
}

pub struct Member {
    pub of: Type,
    /// Whatever fits the parent has this key.
    pub required: bool,
}

impl Type {
    pub fn any() -> Type {
        Type {
            alternatives: vec![Vec::new()],
        }
    }

    pub(super) fn of_node(node: NodeId) -> Type {
        Type {
            alternatives: vec![vec![node]],
        }
    }

    pub(super) fn either(types: impl IntoIterator<Item = Type>) -> Type {
        let mut seen = HashSet::new();
        let alternatives = types.into_iter().flat_map(|of| of.alternatives);
        Type {
            alternatives: alternatives
                .filter(|nodes| seen.insert(nodes.clone()))
                .collect(),
        }
    }

    /// `None` if there would be too many alternatives.
    pub(crate) fn both(&self, other: &Type) -> Option<Type> {
        let merge = |own: &Vec<NodeId>, theirs: &Vec<NodeId>| {
            own.iter()
                .chain(theirs.iter().filter(|node| !own.contains(node)))
                .copied()
                .collect()
        };
        (self.alternatives.len() * other.alternatives.len() <= MAX_ALTERNATIVES).then(|| Type {
            alternatives: self
                .alternatives
                .iter()
                .flat_map(|own| {
                    other
                        .alternatives
                        .iter()
                        .map(move |theirs| merge(own, theirs))
                })
                .collect(),
        })
    }
}

pub(super) fn same_value(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::String(left), Value::String(right)) => left == right,
        _ => Constant::of(left).value().same(Constant::of(right).value()),
    }
}

impl Schemas {
    pub(super) fn parts<'s>(
        &'s self,
        nodes: &'s [NodeId],
    ) -> impl Iterator<Item = &'s Node> + Clone {
        nodes.iter().map(|node| &self.nodes[*node])
    }

    fn all_parts<'s>(&'s self, of: &'s Type) -> impl Iterator<Item = &'s Node> {
        of.alternatives.iter().flat_map(|nodes| self.parts(nodes))
    }

    /// What fits all of these nodes. Where that is too complex to write out, anything does.
    pub(super) fn all_of(&self, nodes: impl IntoIterator<Item = NodeId>) -> Type {
        let mut types = nodes
            .into_iter()
            .filter_map(|node| self.expanded[node].as_ref());
        types
            .try_fold(Type::any(), |sum, next| sum.both(next))
            .unwrap_or_else(Type::any)
    }

    pub(super) fn declared_kinds(&self, nodes: &[NodeId]) -> Kinds {
        let mut stated = self.parts(nodes).filter_map(|node| node.kinds).peekable();
        if stated.peek().is_some() {
            stated.fold(Kinds::ANY, Kinds::and)
        } else if self.parts(nodes).any(|node| !node.keys.is_empty()) {
            // People leave out `"type": "object"`.
            Kinds::OBJECT
        } else {
            Kinds::ANY
        }
    }

    pub(super) fn listed_values(&self, nodes: &[NodeId]) -> Option<Vec<Value>> {
        let mut lists = self.parts(nodes).filter_map(|node| node.values.as_ref());
        let (first, kinds) = (lists.next()?, self.declared_kinds(nodes));
        let everywhere = |value: &Value| {
            lists
                .clone()
                .all(|list| list.iter().any(|other| same_value(value, other)))
        };
        Some(
            first
                .iter()
                .filter(|value| Kinds::of(value).meets(kinds) && everywhere(value))
                .cloned()
                .collect(),
        )
    }

    fn kinds_of(&self, nodes: &[NodeId]) -> Kinds {
        match self.listed_values(nodes) {
            Some(values) => values.iter().map(Kinds::of).fold(Kinds::NONE, Kinds::or),
            None => self.declared_kinds(nodes),
        }
    }

    pub fn kinds(&self, of: &Type) -> Kinds {
        of.alternatives
            .iter()
            .map(|nodes| self.kinds_of(nodes))
            .fold(Kinds::NONE, Kinds::or)
    }

    /// The values that an `enum` or a `const` names. Others may fit too.
    pub fn named_values(&self, of: &Type) -> Vec<Value> {
        of.alternatives
            .iter()
            .filter_map(|nodes| self.listed_values(nodes))
            .flatten()
            .collect()
    }

    pub(crate) fn admits(&self, of: &Type, value: &Value) -> bool {
        of.alternatives.iter().any(|nodes| {
            let mut lists = self.parts(nodes).filter_map(|node| node.values.as_ref());
            Kinds::of(value).meets(self.declared_kinds(nodes))
                && lists.all(|list| list.iter().any(|listed| same_value(listed, value)))
        })
    }

    pub(crate) fn is_date_time(&self, of: &Type) -> bool {
        self.all_parts(of)
            .any(|node| node.format == Format::DateTime)
    }

    pub fn items(&self, of: &Type) -> Type {
        let lists = of
            .alternatives
            .iter()
            .filter(|nodes| self.kinds_of(nodes).meets(Kinds::ARRAY));
        Type::either(
            lists.map(|nodes| self.all_of(self.parts(nodes).filter_map(|node| node.items))),
        )
    }

    /// `None` if no object of this type is meant to have the key.
    pub fn member(&self, of: &Type, key: &str) -> Option<Member> {
        let (mut types, mut required) = (Vec::new(), true);
        for nodes in &of.alternatives {
            let kinds = self.kinds_of(nodes);
            required &= kinds == Kinds::NONE
                || (kinds == Kinds::OBJECT
                    && self.parts(nodes).any(|node| node.required.contains(key)));
            types.extend(
                self.member_of(nodes, key)
                    .filter(|_| kinds.meets(Kinds::OBJECT)),
            );
        }
        (!types.is_empty()).then(|| Member {
            of: Type::either(types),
            required,
        })
    }

    pub(super) fn member_of(&self, nodes: &[NodeId], key: &str) -> Option<Type> {
        let parts = self.parts(nodes);
        let named = parts
            .clone()
            .filter_map(|node| node.properties.get(key).copied());
        // A pattern that cannot be read is taken to match.
        let patterns = parts.clone().flat_map(|node| &node.patterns);
        let matching = patterns
            .filter(|(pattern, _)| pattern.as_ref().is_none_or(|pattern| pattern.is_match(key)));
        let declared: Vec<_> = named.chain(matching.map(|(_, node)| *node)).collect();
        if !declared.is_empty() {
            return Some(self.all_of(declared));
        }
        let typed = |node: &Node| {
            if let OtherKeys::Typed(node) = node.other_keys {
                Some(node)
            } else {
                None
            }
        };
        let others: Vec<_> = parts.clone().filter_map(typed).collect();
        let required = parts.clone().any(|node| node.required.contains(key));
        // JSON Schema lets an unnamed key through, but in a policy it is far more likely a typo.
        let names_its_keys = parts
            .clone()
            .any(|node| !node.keys.is_empty() || !node.patterns.is_empty());
        let refused = parts
            .clone()
            .any(|node| node.other_keys == OtherKeys::Refused)
            || (names_its_keys && others.is_empty());
        (required || !refused).then(|| self.all_of(others))
    }

    /// The keys that the type names, in its own order.
    pub fn keys<'s>(&'s self, of: &'s Type) -> Vec<&'s str> {
        let mut seen = HashSet::new();
        let named = self
            .all_parts(of)
            .flat_map(|node| node.keys.iter().chain(&node.required));
        named
            .map(String::as_str)
            .filter(|key| seen.insert(*key))
            .collect()
    }

    pub fn description(&self, of: &Type) -> String {
        self.all_parts(of)
            .map(|node| &node.description)
            .find(|text| !text.is_empty())
            .cloned()
            .unwrap_or_default()
    }

    /// Where the author declared the type.
    pub fn location(&self, of: &Type, sources: &Sources) -> Option<Location> {
        self.all_parts(of)
            .find_map(|node| node.origin.location(sources))
    }

    /// The type in words, such as "a list of strings".
    pub fn describe(&self, of: &Type) -> String {
        let kinds = self.kinds(of);
        if kinds != Kinds::NONE
            && of
                .alternatives
                .iter()
                .all(|nodes| self.listed_values(nodes).is_some())
        {
            return format!(
                "one of {}",
                clipped(
                    joined(self.named_values(of).iter().map(constant), ", "),
                    200
                )
            );
        }
        match (kinds, self.kinds(&self.items(of))) {
            (Kinds::STRING, _) if self.is_date_time(of) => "a timestamp in text".to_owned(),
            (Kinds::ARRAY, Kinds::STRING) => "a list of strings".to_owned(),
            (Kinds::ARRAY, Kinds::NUMBER | Kinds::INTEGER) => "a list of numbers".to_owned(),
            (Kinds::ARRAY, Kinds::OBJECT) => "a list of objects".to_owned(),
            _ => kinds.to_string(),
        }
    }
}

impl Origin {
    pub(super) fn location(&self, sources: &Sources) -> Option<Location> {
        match self {
            Origin::BuiltIn => None,
            Origin::Inline(at) => Some(*at),
            Origin::Json(file, pointer) => Some(file.at(locate(&sources[*file].text, pointer))),
        }
    }
}
