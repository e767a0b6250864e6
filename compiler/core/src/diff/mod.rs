//! Compares two policies, request by request. Only a proof makes an update safe.
//!
//! `verdicts` compares what each rule decides. The other modules look at what no single verdict
//! shows: `skill` and `declarations` at what stands beside the clauses, `bindings` at which calls
//! reach a rule, and `memory` at what one request leaves for the next.

mod bindings;
mod declarations;
mod memory;
mod skill;
mod verdicts;

use std::collections::HashMap;

use serde_json::{Value, json};
use skillguard_format::Policy;

use self::bindings::GuardedTargets;
use self::memory::Memory;
use self::verdicts::Verdicts;
use crate::prove::RuleId;

/// How a new policy, or a part of one, stands to the old.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// Every request gets the same verdict.
    Equivalent,
    /// No request gets a more permissive verdict, and some may get a stricter one.
    Tighter,
    /// Some request gets a more permissive verdict, or something is no longer guarded or proved.
    Looser,
    /// It is tighter in some ways, and looser in others.
    Incomparable,
    /// Nothing could be proved.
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

    /// Whether the new policy is proved never to be more permissive.
    pub fn is_safe(self) -> bool {
        matches!(self, Relation::Equivalent | Relation::Tighter)
    }

    /// The relation of a whole whose parts have these two.
    #[must_use]
    pub fn with(self, other: Relation) -> Relation {
        match (self, other) {
            (Relation::Unknown, _) | (_, Relation::Unknown) => Relation::Unknown,
            (Relation::Equivalent, either) | (either, Relation::Equivalent) => either,
            (Relation::Tighter, Relation::Tighter) => Relation::Tighter,
            (Relation::Looser, Relation::Looser) => Relation::Looser,
            (Relation::Tighter, Relation::Looser)
            | (Relation::Looser, Relation::Tighter)
            | (Relation::Incomparable, _)
            | (_, Relation::Incomparable) => Relation::Incomparable,
        }
    }
}

/// How one action, one type of event or the whole skill changed.
#[derive(Clone, Debug)]
pub struct Change {
    /// What changed: an action's name, "on cancel", or "the skill".
    pub subject: String,
    pub relation: Relation,
    /// One line for each difference.
    pub details: Vec<String>,
    pub witnesses: Vec<Witness>,
}

/// A request that the new policy treats more permissively.
#[derive(Clone, Debug)]
pub struct Witness {
    pub request: Value,
    /// Both verdicts, and why the old one was stricter.
    pub sentence: String,
}

impl Change {
    /// A change in which nothing differs yet.
    pub fn new(subject: String) -> Change {
        Change {
            subject,
            relation: Relation::Equivalent,
            details: Vec::new(),
            witnesses: Vec::new(),
        }
    }

    /// Adds a difference, and what it does to the relation.
    pub fn note(&mut self, relation: Relation, detail: impl Into<String>) {
        self.relation = self.relation.with(relation);
        self.details.push(detail.into());
    }
}

/// The relation of the two whole policies.
pub fn overall(changes: &[Change]) -> Relation {
    let relations = changes.iter().map(|change| change.relation);
    relations.fold(Relation::Equivalent, Relation::with)
}

/// What `skillc diff --format json` prints.
pub fn to_json(changes: &[Change]) -> Value {
    let mut all_witnesses = Vec::new();
    let mut entries = Vec::new();
    for change in changes {
        let witnesses: Vec<_> = change
            .witnesses
            .iter()
            .map(|witness| &witness.request)
            .collect();
        entries.push(json!({
            "subject": change.subject,
            "relation": change.relation.name(),
            "details": change.details,
            "witnesses": witnesses,
        }));
        all_witnesses.extend(witnesses);
    }
    json!({"relation": overall(changes).name(), "witnesses": all_witnesses, "changes": entries})
}

/// The parts that changed.
pub fn diff(old: &Policy, new: &Policy) -> Vec<Change> {
    let guarded = GuardedTargets::of(old);
    let memory = Memory::new(old, new);
    let mut verdicts = Verdicts::new(old, new);
    let mut changes = vec![skill::compare(old, new, &memory)];
    for pair in pair_rules(old, new) {
        let mut change = Change::new(pair.name.clone());
        let old_action = pair.old.first().and_then(|id| id.action(old));
        let new_action = pair.new.first().and_then(|id| id.action(new));
        bindings::compare(old_action, new_action, &guarded, &mut change);
        if let (Some(before), Some(after)) = (old_action, new_action) {
            declarations::compare_assurances(before, after, &mut change);
        }
        declarations::list_clauses(old, new, &pair, &mut change);
        memory.compare_updates(&pair, &mut change);
        verdicts.compare(&pair, &mut change);
        changes.push(change);
    }
    changes.retain(|change| !change.details.is_empty());
    changes
}

/// The rules that answer the same messages in the two policies: those of one action, or of all the
/// events of one type, which overlap. Either side may be empty.
#[derive(Default)]
struct RulePair {
    name: String,
    old: Vec<RuleId>,
    new: Vec<RuleId>,
}

/// The pairs, in the order of the old policy and then of what is new.
fn pair_rules(old: &Policy, new: &Policy) -> Vec<RulePair> {
    let mut pairs = Vec::new();
    let mut positions = HashMap::new();
    for (policy, is_old) in [(old, true), (new, false)] {
        for id in RuleId::all(policy) {
            let event = id.event(policy);
            let name = event.map_or_else(|| id.name(policy), |event| format!("on {}", event.on));
            // An action may be named like an event.
            let key = (event.is_some(), name.clone());
            let position = *positions.entry(key).or_insert(pairs.len());
            if position == pairs.len() {
                pairs.push(RulePair {
                    name,
                    ..RulePair::default()
                });
            }
            let pair = &mut pairs[position];
            let side = if is_old { &mut pair.old } else { &mut pair.new };
            side.push(id);
        }
    }
    pairs
}
