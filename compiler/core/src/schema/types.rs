//! Types, and the questions that the checker asks of one: what it may hold, and what lies below it.

use std::collections::HashSet;

use serde_json::Value;
use skillguard_format::program::Constant;
use skillguard_format::spelling::{clipped, constant, joined};

use super::{Format, Kinds, Node, NodeId, OtherKeys, Schemas, TOO_COMPLEX};
use crate::files::{Location, Sources};

pub(super) const MAX_ALTERNATIVES: usize = 4096;
/// How much of a list of values a description shows.
const MAX_DESCRIBED_BYTES: usize = 200;

/// A set of JSON values. It means something only with the [`Schemas`] that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    /// A value fits the type if it fits every node of one alternative.
    pub(super) alternatives: Vec<Vec<NodeId>>,
}

/// What an object holds at one key.
pub struct Member {
    /// The type of the value.
    pub of: Type,
    /// Whether every value that fits the parent's type has this key.
    pub required: bool,
}

impl Member {
    pub(crate) fn required(of: Type) -> Member {
        Member { of, required: true }
    }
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

    /// The values that fit all the nodes of one alternative.
    pub(super) fn of_alternative(nodes: &[NodeId]) -> Type {
        Type {
            alternatives: vec![nodes.to_vec()],
        }
    }

    /// The values that fit any of the types.
    pub(super) fn either(types: impl IntoIterator<Item = Type>) -> Type {
        let mut alternatives: Vec<_> = types.into_iter().flat_map(|of| of.alternatives).collect();
        let mut seen = HashSet::new();
        alternatives.retain(|nodes| seen.insert(nodes.clone()));
        Type { alternatives }
    }

    /// The values that fit both types, or `None` if that takes too many alternatives.
    pub(crate) fn both(&self, other: &Type) -> Option<Type> {
        if self.alternatives.len() * other.alternatives.len() > MAX_ALTERNATIVES {
            return None;
        }
        let mut alternatives = Vec::new();
        for left in &self.alternatives {
            for right in &other.alternatives {
                let mut nodes = left.clone();
                nodes.extend(right.iter().filter(|node| !left.contains(node)));
                alternatives.push(nodes);
            }
        }
        Some(Type { alternatives })
    }
}

/// Whether the list has the value, as the evaluator compares them: `2.0` is `2`.
pub(super) fn is_listed(value: &Value, list: &[Value]) -> bool {
    list.iter().any(|listed| match (value, listed) {
        (Value::String(left), Value::String(right)) => left == right,
        _ => Constant::of(value)
            .value()
            .same(Constant::of(listed).value()),
    })
}

/// Questions about one alternative, which is given as the nodes that a value has to fit together.
impl Schemas {
    pub(super) fn nodes_at<'s>(&'s self, ids: &'s [NodeId]) -> impl Iterator<Item = &'s Node> {
        ids.iter().map(|id| &self.nodes[*id])
    }

    /// The type of what fits all of these nodes. If that is too complex to write out, anything
    /// fits.
    pub(super) fn all_of(&self, nodes: impl IntoIterator<Item = NodeId>) -> Type {
        nodes
            .into_iter()
            .filter_map(|node| self.expanded[node].as_ref())
            .try_fold(Type::any(), |so_far, next| so_far.both(next))
            .unwrap_or_else(|| Type::of_node(TOO_COMPLEX))
    }

    /// The kinds that the nodes' `type` keywords allow.
    pub(super) fn declared_kinds(&self, nodes: &[NodeId]) -> Kinds {
        let stated = self.nodes_at(nodes).filter_map(|node| node.kinds);
        if let Some(kinds) = stated.reduce(Kinds::and) {
            kinds
        } else if self.nodes_at(nodes).any(|node| !node.keys.is_empty()) {
            // People leave out `"type": "object"`.
            Kinds::OBJECT
        } else {
            Kinds::ANY
        }
    }

    /// The values that fit the nodes, if any of them has an `enum` or a `const`.
    pub(super) fn listed_values(&self, nodes: &[NodeId]) -> Option<Vec<Value>> {
        let mut lists = self.nodes_at(nodes).filter_map(|node| node.values.as_ref());
        let mut values = lists.next()?.clone();
        let kinds = self.declared_kinds(nodes);
        values.retain(|value| Kinds::of(value).meets(kinds));
        for list in lists {
            values.retain(|value| is_listed(value, list));
        }
        Some(values)
    }

    /// The kinds of the values that fit the nodes.
    pub(super) fn kinds_of(&self, nodes: &[NodeId]) -> Kinds {
        match self.listed_values(nodes) {
            Some(values) => values.iter().map(Kinds::of).fold(Kinds::NONE, Kinds::or),
            None => self.declared_kinds(nodes),
        }
    }

    pub(super) fn requires(&self, nodes: &[NodeId], key: &str) -> bool {
        self.nodes_at(nodes).any(|node| node.required.contains(key))
    }

    /// The type at `key` of an object that fits the nodes, if it is meant to have that key.
    fn member_of(&self, nodes: &[NodeId], key: &str) -> Option<Type> {
        let mut declared = Vec::new();
        for node in self.nodes_at(nodes) {
            declared.extend(node.properties.get(key));
        }
        for (pattern, property) in self.nodes_at(nodes).flat_map(|node| &node.key_patterns) {
            // A pattern that cannot be read is taken to match.
            if pattern.as_ref().is_none_or(|pattern| pattern.is_match(key)) {
                declared.push(*property);
            }
        }
        if !declared.is_empty() {
            return Some(self.all_of(declared));
        }

        let mut for_other_keys = Vec::new();
        let mut refused = false;
        let mut names_its_keys = false;
        for node in self.nodes_at(nodes) {
            names_its_keys |= !node.keys.is_empty() || !node.key_patterns.is_empty();
            match node.other_keys {
                OtherKeys::Unstated => {}
                OtherKeys::Refused => refused = true,
                OtherKeys::Typed(others) => for_other_keys.push(others),
            }
        }
        // JSON Schema lets an unnamed key through, but in a policy it is far more likely a typo.
        refused |= names_its_keys && for_other_keys.is_empty();
        if refused && !self.requires(nodes, key) {
            return None;
        }
        Some(self.all_of(for_other_keys))
    }
}

/// Questions about a type.
impl Schemas {
    /// The nodes of all its alternatives.
    pub(super) fn all_nodes<'s>(&'s self, of: &'s Type) -> impl Iterator<Item = &'s Node> {
        of.alternatives
            .iter()
            .flat_map(|nodes| self.nodes_at(nodes))
    }

    /// The kinds of the values that fit.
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

    /// Whether the value is of a kind that fits, and is listed wherever values are. What is inside
    /// a list or an object is not looked at.
    pub(crate) fn admits(&self, of: &Type, value: &Value) -> bool {
        of.alternatives.iter().any(|nodes| {
            let mut lists = self.nodes_at(nodes).filter_map(|node| node.values.as_ref());
            Kinds::of(value).meets(self.declared_kinds(nodes))
                && lists.all(|list| is_listed(value, list))
        })
    }

    /// Whether a value may be a timestamp in text.
    pub(crate) fn is_date_time(&self, of: &Type) -> bool {
        self.all_nodes(of)
            .any(|node| node.format == Format::DateTime)
    }

    /// The type of the items of the lists that fit.
    pub fn items(&self, of: &Type) -> Type {
        let mut types = Vec::new();
        for nodes in &of.alternatives {
            if self.kinds_of(nodes).meets(Kinds::ARRAY) {
                types.push(self.all_of(self.nodes_at(nodes).filter_map(|node| node.items)));
            }
        }
        Type::either(types)
    }

    /// What the objects that fit hold at `key`, or `None` if none of them is meant to have it.
    pub fn member(&self, of: &Type, key: &str) -> Option<Member> {
        let mut types = Vec::new();
        let mut required = true;
        for nodes in &of.alternatives {
            let kinds = self.kinds_of(nodes);
            if kinds == Kinds::NONE {
                continue;
            }
            required &= kinds == Kinds::OBJECT && self.requires(nodes, key);
            if kinds.meets(Kinds::OBJECT)
                && let Some(member) = self.member_of(nodes, key)
            {
                types.push(member);
            }
        }
        if types.is_empty() {
            return None;
        }
        let of = Type::either(types);
        Some(Member { of, required })
    }

    /// What lies at the end of `keys`. It is `required` only if every key on the way is.
    pub fn member_at(&self, of: &Type, keys: &[String]) -> Option<Member> {
        let mut member = Member::required(of.clone());
        for key in keys {
            let next = self.member(&member.of, key)?;
            member.required &= next.required;
            member.of = next.of;
        }
        Some(member)
    }

    /// The keys that the type names, in the order that it names them.
    pub fn keys<'s>(&'s self, of: &'s Type) -> Vec<&'s str> {
        let mut seen = HashSet::new();
        self.all_nodes(of)
            .flat_map(|node| node.keys.iter().chain(&node.required))
            .map(String::as_str)
            .filter(|key| seen.insert(*key))
            .collect()
    }

    /// What the author wrote about the type. It may be empty.
    pub fn description(&self, of: &Type) -> String {
        let described = self.all_nodes(of).find(|node| !node.description.is_empty());
        described.map_or_else(String::new, |node| node.description.clone())
    }

    /// Where the author declared the type.
    pub fn location(&self, of: &Type, sources: &Sources) -> Option<Location> {
        self.all_nodes(of)
            .find_map(|node| node.origin.location(sources))
    }

    /// The type in words, such as "a list of strings".
    pub fn describe(&self, of: &Type) -> String {
        let kinds = self.kinds(of);
        let lists_values = |nodes: &Vec<NodeId>| self.listed_values(nodes).is_some();
        if kinds != Kinds::NONE && of.alternatives.iter().all(lists_values) {
            let values = joined(self.named_values(of).iter().map(constant), ", ");
            return format!("one of {}", clipped(values, MAX_DESCRIBED_BYTES));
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
