//! Finds where a shape would take a value that its schema does not.
//!
//! A shape has no way to say that choices exclude each other, or that each part of an `allOf` has keys
//! of its own. Most schemas do not need that, and these questions tell which ones do.

use std::collections::HashSet;

use serde_json::Value;

use super::types::is_listed;
use super::{Format, Kinds, Node, NodeId, OtherKeys, Schemas, Type};

/// A `oneOf` with more alternatives than this is taken to overlap, since each pair is compared.
const MAX_COMPARED_ALTERNATIVES: usize = 512;

impl Node {
    /// Whether it restricts what is inside a list or an object.
    pub(super) fn restricts_containers(&self) -> bool {
        !self.keys.is_empty()
            || !self.required.is_empty()
            || self.items.is_some()
            || self.other_keys != OtherKeys::Unstated
    }

    /// Whether it restricts a value otherwise than by its kind, or by listing values.
    pub(super) fn restricts_content(&self) -> bool {
        self.restricts_containers()
            || !self.bounds.is_empty()
            || self.pattern.is_some()
            || self.format != Format::Plain
    }

    /// The keyword that `other_keys` was read from.
    fn other_keys_keyword(&self) -> &'static str {
        if self.sees_inner_keys {
            "unevaluatedProperties"
        } else {
            "additionalProperties"
        }
    }
}

impl Schemas {
    /// Whether some value may fit two choices of the node's `oneOf`.
    pub(super) fn one_of_may_overlap(&self, node: &Node) -> bool {
        let choices: Vec<Type> = node.one_of.iter().map(|id| self.all_of([*id])).collect();
        let count: usize = choices.iter().map(|of| of.alternatives.len()).sum();
        let overlaps_a_later_one = |(position, first): (usize, &Type)| {
            let mut later = choices[position + 1..].iter();
            later.any(|second| !self.are_disjoint(first, second, true))
        };
        count > MAX_COMPARED_ALTERNATIVES || choices.iter().enumerate().any(overlaps_a_later_one)
    }

    /// Whether it is plain that no value fits both types: they differ in their kinds or their listed
    /// values, or with `by_members` in those of a required key.
    fn are_disjoint(&self, first: &Type, second: &Type, by_members: bool) -> bool {
        let is_pair_disjoint = |left: &[NodeId], right: &[NodeId]| {
            let shared = self.kinds_of(left).and(self.kinds_of(right));
            if let (Some(left), Some(right)) = (self.listed_values(left), self.listed_values(right))
            {
                return !left.iter().any(|value| is_listed(value, &right));
            }
            shared == Kinds::NONE
                || (by_members
                    && shared == Kinds::OBJECT
                    && (self.has_telling_key(left, right) || self.has_telling_key(right, left)))
        };
        first.alternatives.iter().all(|left| {
            let mut others = second.alternatives.iter();
            others.all(|right| is_pair_disjoint(left, right))
        })
    }

    /// Whether `first` requires a key that `second` refuses, or gives another type.
    fn has_telling_key(&self, first: &[NodeId], second: &[NodeId]) -> bool {
        let declared = |nodes: &[NodeId], key: &String| {
            let nodes = self.nodes_at(nodes);
            self.all_of(nodes.filter_map(|node| node.properties.get(key).copied()))
        };
        let mut required = self.nodes_at(first).flat_map(|node| &node.required);
        required.any(|key| {
            second.iter().any(|id| self.refuses_key(*id, second, key))
                || self.are_disjoint(&declared(first, key), &declared(second, key), false)
        })
    }

    /// Whether the node `id`, as a part of the alternative `nodes`, refuses an object with this key.
    fn refuses_key(&self, id: NodeId, nodes: &[NodeId], key: &str) -> bool {
        let node = &self.nodes[id];
        if node.other_keys != OtherKeys::Refused {
            return false;
        }
        let mut seen = HashSet::from([id]);
        if node.sees_inner_keys {
            seen.extend(self.all_of([id]).alternatives.into_iter().flatten());
        }
        let mut seen_nodes = nodes.iter().filter(|other| seen.contains(other));
        !seen_nodes.any(|other| {
            let other = &self.nodes[*other];
            other.properties.contains_key(key) || !other.key_patterns.is_empty()
        })
    }

    /// The keywords about other keys that one object's shape, with all the keys of `nodes`, does not
    /// enforce.
    pub(super) fn unchecked_other_keys(&self, nodes: &[NodeId]) -> Vec<&'static str> {
        let whole = Type::of_alternative(nodes);
        let keys = self.keys(&whole);
        let is_unchecked = |id: &&NodeId| match self.nodes[**id].other_keys {
            OtherKeys::Unstated => false,
            OtherKeys::Refused => keys.iter().any(|key| self.refuses_key(**id, nodes, key)),
            OtherKeys::Typed(others) => !self.takes_anything(&self.all_of([others])),
        };
        let unchecked = nodes.iter().filter(is_unchecked);
        unchecked
            .map(|id| self.nodes[*id].other_keys_keyword())
            .collect()
    }

    fn takes_anything(&self, of: &Type) -> bool {
        let is_empty = |node: &Node| {
            node.values.is_none()
                && node.unchecked.is_empty()
                && node.one_of.is_empty()
                && !node.restricts_content()
        };
        of.alternatives.iter().any(|nodes| {
            self.declared_kinds(nodes) == Kinds::ANY && self.nodes_at(nodes).all(is_empty)
        })
    }

    /// Whether a list or an object among the listed values may break another keyword of the nodes.
    pub(super) fn may_list_unfit_container(&self, nodes: &[NodeId], values: &[Value]) -> bool {
        let is_container = |value: &Value| value.is_array() || value.is_object();
        values.iter().any(is_container) && self.nodes_at(nodes).any(Node::restricts_containers)
    }
}
