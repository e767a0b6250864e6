//! Compares two policies, request by request. Only a proof makes an update safe.
//!
//! `verdicts` compares what each rule decides. The other modules look at what no single verdict
//! shows: `skill` and `declarations` at what stands beside the clauses, `bindings` at which calls
//! reach a rule, `arguments` at what a host makes of their words, `run` at what `skillc run` executes,
//! and `memory` at what one request leaves for the next. `calls` finds a call that shows such a change.

mod activities;
mod arguments;
mod bindings;
mod calls;
mod declarations;
mod memory;
mod programs;
mod run;
mod short_rules;
mod skill;
mod verdicts;

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Value, json};
use skillguard_format::Policy;

use self::bindings::GuardedTargets;
use self::calls::CallFinder;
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
    /// The witnesses of the changes that only a host sees.
    pub calls: Vec<CallWitness>,
}

/// A call that a host treats differently under the new policy.
#[derive(Clone, Debug)]
pub struct CallWitness {
    /// A command line, or the name of a tool.
    pub call: String,
    /// What became of it, and what now does. This follows the call.
    pub sentence: String,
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
            calls: Vec::new(),
        }
    }

    /// Adds a difference, and what it does to the relation.
    pub fn note(&mut self, relation: Relation, detail: impl Into<String>) {
        self.relation = self.relation.with(relation);
        let detail = detail.into();
        if !self.details.contains(&detail) {
            self.details.push(detail);
        }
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
        let calls = change.calls.iter();
        let calls: Vec<_> = calls
            .map(|witness| json!({"call": witness.call, "change": witness.sentence}))
            .collect();
        entries.push(json!({
            "subject": change.subject,
            "relation": change.relation.name(),
            "details": change.details,
            "witnesses": witnesses,
            "calls": calls,
        }));
        all_witnesses.extend(witnesses);
    }
    json!({"relation": overall(changes).name(), "witnesses": all_witnesses, "changes": entries})
}

/// The parts that changed.
pub fn diff(old_bundle: &Policy, new_bundle: &Policy) -> Vec<Change> {
    let enforced = [old_bundle, new_bundle].map(Policy::as_hosts_enforce_it);
    let [old, new] = enforced.each_ref().map(Cow::as_ref);
    let guarded = GuardedTargets::of(old);
    let memory = Memory::new(old, new);
    let mut finder = CallFinder::new(old, new);
    // `eval` and the back ends take a bundle of format 1 as it is, so it has a second set of verdicts.
    let mut all_verdicts = vec![Verdicts::new(old, new)];
    if enforced
        .iter()
        .any(|policy| matches!(policy, Cow::Owned(_)))
    {
        all_verdicts.push(Verdicts::new(old_bundle, new_bundle));
    }

    let mut changes = vec![skill::compare(old, new, &memory, &mut finder)];
    for pair in pair_rules(old, new) {
        let mut change = Change::new(pair.name.clone());
        let old_action = pair.old.first().and_then(|id| id.action(old));
        let new_action = pair.new.first().and_then(|id| id.action(new));
        if let (Some(before), Some(after)) = (old_action, new_action) {
            run::compare(before, after, &mut change);
            arguments::compare(before, after, &mut change);
            declarations::compare_assurances(before, after, &mut change);
        }
        bindings::compare(old_action, new_action, &guarded, &mut finder, &mut change);
        declarations::list_clauses(old, new, &pair, &mut change);
        let preconditions = declarations::changed_preconditions(old, new, &pair);
        let preconditions_differ = !preconditions.is_empty();
        change.details.extend(preconditions);
        memory.compare_updates(&pair, &mut change);
        for verdicts in &mut all_verdicts {
            if change.witnesses.is_empty() {
                verdicts.compare(&pair, preconditions_differ, &mut change);
            }
        }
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
