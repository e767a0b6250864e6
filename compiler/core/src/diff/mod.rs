//! Compares two policies, request by request. Only a proof makes an update safe.

mod declarations;
mod phases;
mod verdicts;

use std::collections::HashMap;

use serde_json::{Value, json};
use skillguard_format::Policy;

use crate::prove::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Equivalent,
    Tighter,
    Looser,
    Incomparable,
    Unknown,
}

impl Relation {
    pub fn name(self) -> &'static str {
        match self {
            Relation::Equivalent => "equivalent",
            Relation::Tighter => "tighter",
            Relation::Looser => "looser",
            Relation::Incomparable => "incomparable",
            Relation::Unknown => "unknown",
        }
    }

    /// The new policy is proved never to be more permissive.
    pub fn is_safe(self) -> bool {
        matches!(self, Relation::Equivalent | Relation::Tighter)
    }

    /// The relation of a whole whose parts have these two.
    #[must_use]
    pub fn with(self, other: Relation) -> Relation {
        match (self, other) {
            (Relation::Unknown, _) | (_, Relation::Unknown) => Relation::Unknown,
            (Relation::Equivalent, either) | (either, Relation::Equivalent) => either,
            _ if self == other => self,
            _ => Relation::Incomparable,
        }
    }
}

/// How one action, event or the whole skill changed.
#[derive(Clone, Debug)]
pub struct Change {
    pub subject: String,
    pub relation: Relation,
    pub details: Vec<String>,
    pub witnesses: Vec<Witness>,
}

/// A request that the new policy treats more permissively.
#[derive(Clone, Debug)]
pub struct Witness {
    pub request: Value,
    pub sentence: String,
}

impl Change {
    pub fn new(subject: String) -> Change {
        Change {
            subject,
            relation: Relation::Equivalent,
            details: Vec::new(),
            witnesses: Vec::new(),
        }
    }

    pub fn note(&mut self, relation: Relation, detail: impl Into<String>) {
        self.relation = self.relation.with(relation);
        self.details.push(detail.into());
    }
}

pub fn overall(changes: &[Change]) -> Relation {
    changes.iter().fold(Relation::Equivalent, |sum, change| {
        sum.with(change.relation)
    })
}

pub fn to_json(changes: &[Change]) -> Value {
    let witnesses = |change: &Change| {
        change
            .witnesses
            .iter()
            .map(|witness| witness.request.clone())
            .collect::<Vec<_>>()
    };
    let entry = |change: &Change| {
        let (relation, witnesses) = (change.relation.name(), witnesses(change));
        json!({"subject": change.subject, "relation": relation, "details": change.details, "witnesses": witnesses})
    };
    let (all, entries): (Value, Value) = (
        changes.iter().flat_map(witnesses).collect(),
        changes.iter().map(entry).collect(),
    );
    json!({"relation": overall(changes).name(), "witnesses": all, "changes": entries})
}

/// A rule in one policy, and whatever answers the same messages in the other.
struct Pair {
    old: Vec<Subject>,
    new: Vec<Subject>,
}

/// The parts that changed.
pub fn diff(old: &Policy, new: &Policy) -> Vec<Change> {
    // Events of one type overlap, so they are compared together.
    let key = |policy: &Policy, subject| match subject {
        Subject::Action(_) => (false, subject.name(policy)),
        Subject::Event(position) => (true, format!("on {}", policy.events[position].on)),
    };
    let (mut pairs, mut positions): (Vec<(String, Pair)>, _) = (Vec::new(), HashMap::new());
    for (policy, is_old) in [(old, true), (new, false)] {
        for subject in Subject::all(policy) {
            let position =
                *positions
                    .entry(key(policy, subject))
                    .or_insert_with_key(|(_, name)| {
                        pairs.push((
                            name.clone(),
                            Pair {
                                old: Vec::new(),
                                new: Vec::new(),
                            },
                        ));
                        pairs.len() - 1
                    });
            let pair = &mut pairs[position].1;
            if is_old {
                pair.old.push(subject)
            } else {
                pair.new.push(subject)
            }
        }
    }
    let (mut comparison, declared) = (
        verdicts::Comparison::new(old, new),
        declarations::Declarations::new(old, new),
    );
    let mut changes = vec![declared.of_skill()];
    for (name, pair) in pairs {
        let mut change = Change::new(name);
        declared.of_rules(&pair, &mut change);
        comparison.compare(&pair, &mut change);
        changes.push(change);
    }
    changes.retain(|change| !change.details.is_empty());
    changes
}
