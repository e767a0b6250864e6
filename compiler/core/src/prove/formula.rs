//! What tests become on the way to the solver: formulas over the places of a request.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use skillguard_format::program::{Constant, Predicate, Relation};

/// Something that holds one value or none, such as a field or the length of one. It is a position
/// in [`Grounding::nodes`].
pub(super) type Place = usize;

/// The place of the whole request.
pub(super) const REQUEST: Place = 0;

/// How a place is reached from its parent.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Edge {
    Key(String),
    /// One of the items of a list that the proof makes explicit.
    Item(usize),
    Host,
    Domain,
    Length,
    /// The place holds this JSON, and lies nowhere in the request.
    Constant(String),
    /// The place is always absent.
    Nowhere,
    /// The phase that memory keeps for the value at this place.
    KeyedPhase(Place),
    /// What a counter would come to over a window, with the value at `amount` added.
    Total {
        /// The value that the counter is kept by, if any.
        by: Option<Place>,
        counter: String,
        window_ms: u64,
        amount: Place,
    },
}

impl Edge {
    /// Whether the place's value is worked out from its parent's, by `host`, `domain` or `len`.
    pub fn is_function(&self) -> bool {
        matches!(self, Edge::Host | Edge::Domain | Edge::Length)
    }
}

/// A place, in the tree of places.
pub(super) struct Node {
    pub parent: Place,
    pub edge: Edge,
    pub children: BTreeMap<Edge, Place>,
}

/// A statement that is not made of others.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Holds(Place, Predicate),
    /// The place holds a number on one side of a constant.
    Bound {
        place: Place,
        /// The constant, as JSON.
        limit: String,
        /// Whether the number lies below the limit, and not above it.
        below: bool,
        /// Whether the limit itself is left out.
        strict: bool,
    },
    /// Any relation but `Includes`, which is spelled out over a list's items.
    Relates(Place, Relation, Place),
    /// The list has the wanted value among the items that are not explicit.
    Hidden {
        list: Place,
        wanted: Place,
    },
    /// Something that the proof leaves open. The text only tells one such thing from another.
    Unknown(String),
}

#[derive(Clone, Debug)]
pub(super) enum Formula {
    /// A position in [`Grounding::atoms`].
    Atom(usize),
    Not(Box<Formula>),
    And(Vec<Formula>),
    Or(Vec<Formula>),
}

impl std::ops::Not for Formula {
    type Output = Formula;

    fn not(self) -> Formula {
        Formula::Not(Box::new(self))
    }
}

pub(super) fn implies(premise: Formula, conclusion: Formula) -> Formula {
    Formula::Or(vec![!premise, conclusion])
}

/// A list of tests, as formulas.
#[derive(Default)]
pub(super) struct Grounding {
    /// The places. A parent comes before its children.
    pub nodes: Vec<Node>,
    pub atoms: Vec<Atom>,
    /// One for each test.
    pub formulas: Vec<Formula>,
    /// What holds of every request with a valid envelope.
    pub axioms: Vec<Formula>,
}

impl Grounding {
    /// The explicit items of a list, in order.
    pub fn items(&self, list: Place) -> impl Iterator<Item = Place> {
        let children = self.nodes[list].children.iter();
        children
            .filter(|(edge, _)| matches!(edge, Edge::Item(_)))
            .map(|(_, item)| *item)
    }

    /// The keys of an object that have a place, with their places.
    pub fn members(&self, object: Place) -> impl Iterator<Item = (&String, Place)> {
        let children = self.nodes[object].children.iter();
        children.filter_map(|(edge, member)| match edge {
            Edge::Key(key) => Some((key, *member)),
            _ => None,
        })
    }
}

pub(super) fn json_of(constant: &Constant) -> Value {
    match constant {
        Constant::Text(text) => json!(text),
        Constant::Json(json) => serde_json::from_str(json).unwrap_or_default(),
    }
}

pub(super) fn is_list(constant: &Constant) -> bool {
    matches!(constant, Constant::Json(json) if json.starts_with('['))
}

pub(super) fn is_object(constant: &Constant) -> bool {
    matches!(constant, Constant::Json(json) if json.starts_with('{'))
}
