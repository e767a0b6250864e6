//! The changes to what a rule says of itself: its clauses and preconditions as text, its waivers,
//! privilege and effects.

use std::collections::BTreeSet;

use skillguard_format::Policy;
use skillguard_format::bundle::{Action, Privilege, Rule, StateField};
use skillguard_format::condition::{Condition, Path};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{clipped, joined};

use super::{Change, Relation, RulePair};
use crate::effect::Effect;
use crate::prove::RuleId;

/// How much of a type a sentence repeats.
const MAX_TYPE_BYTES: usize = 200;

/// The items of `these` that `those` lacks.
fn missing_from<'a, T: PartialEq>(these: &'a [T], those: &'a [T]) -> impl Iterator<Item = &'a T> {
    these.iter().filter(move |item| !those.contains(item))
}

/// Lists the clauses that were removed and added. What that does to verdicts is proved elsewhere.
pub(super) fn list_clauses(old: &Policy, new: &Policy, pair: &RulePair, change: &mut Change) {
    if pair.old.is_empty() {
        change.details.push("it is new".to_owned());
        return;
    }
    if pair.new.is_empty() {
        change.details.push("it is removed".to_owned());
        return;
    }
    let before = spelled_clauses(old, &pair.old);
    let after = spelled_clauses(new, &pair.new);
    for clause in missing_from(&before, &after) {
        change.details.push(format!("- {clause}"));
    }
    for clause in missing_from(&after, &before) {
        change.details.push(format!("+ {clause}"));
    }
}

fn spelled_clauses(policy: &Policy, rules: &[RuleId]) -> Vec<String> {
    let clauses = rules.iter().flat_map(|id| &id.rule(policy).clauses);
    clauses.map(ToString::to_string).collect()
}

/// A sentence for each change to what a request must meet before the clauses. What that does to
/// verdicts is proved elsewhere.
pub(super) fn changed_preconditions(old: &Policy, new: &Policy, pair: &RulePair) -> Vec<String> {
    let ([before], [after]) = (pair.old.as_slice(), pair.new.as_slice()) else {
        return Vec::new();
    };
    let mut sentences = Vec::new();
    if let (Some(before), Some(after)) = (before.action(old), after.action(new)) {
        if before.on != after.on {
            let [was, is] = [before, after].map(|action| joined(&action.on, ", "));
            sentences.push(format!("it answered {was}, and now answers {is}"));
        }
        if before.args != after.args {
            let [were, are] = [before, after].map(|action| spelled_type(action.args.as_ref()));
            sentences.push(format!("its arguments were `{were}`, and are now `{are}`"));
        }
    }
    let rules = [before.rule(old), after.rule(new)];
    let [was, is] = rules.map(phases_of);
    if was != is {
        sentences.push(format!("it ran in {was}, and now runs in {is}"));
    }
    sentences.extend(changed_state(rules));
    sentences
}

fn spelled_type(shape: Option<&Shape>) -> String {
    clipped(shape.unwrap_or(&Shape::Any).to_string(), MAX_TYPE_BYTES)
}

fn phases_of(rule: &Rule) -> String {
    if rule.transitions.is_empty() {
        return "any phase".to_owned();
    }
    let phases = rule
        .transitions
        .iter()
        .map(|step| format!("`{}`", step.from));
    joined(phases, " or ")
}

/// A sentence for each field of the state that a `deny` of both rules reads, and whose type changed.
fn changed_state([old, new]: [&Rule; 2]) -> Vec<String> {
    let [read_before, read_after] =
        [old, new].map(|rule| BTreeSet::from_iter(rule.denials().flat_map(Condition::paths)));
    let mut sentences = Vec::new();
    for path in read_before.intersection(&read_after) {
        let [before, after] = [old, new].map(|rule| checked_field(rule, path));
        let [was_required, is_required] =
            [before, after].map(|field| field.is_some_and(|field| field.required));
        let [was, is] = [before, after].map(|field| field.map(|field| &field.shape));
        if was_required && !is_required {
            sentences.push(format!("`{path}` was required, and may now be missing"));
        } else if is_required && !was_required {
            sentences.push(format!("`{path}` is now required"));
        } else if was != is {
            let [was, is] = [was, is].map(spelled_type);
            sentences.push(format!(
                "`{path}` had to be `{was}`, and now has to be `{is}`"
            ));
        }
    }
    sentences
}

fn checked_field<'r>(rule: &'r Rule, path: &Path) -> Option<&'r StateField> {
    rule.state.iter().find(|field| field.path == *path)
}

/// Compares how much the compiler was asked to prove of the action.
pub(super) fn compare_assurances(before: &Action, after: &Action, change: &mut Change) {
    let waived_before = waived_codes(before);
    let waived_after = waived_codes(after);
    for code in missing_from(&waived_after, &waived_before) {
        change.note(Relation::Looser, format!("`{code}` is now waived"));
    }
    // Plain Skillguard states none of the rest.
    if before.privilege == Privilege::Unstated || after.privilege == Privilege::Unstated {
        return;
    }
    for code in missing_from(&waived_before, &waived_after) {
        change.note(Relation::Tighter, format!("`{code}` is no longer waived"));
    }
    let was_high = before.privilege == Privilege::High;
    let is_high = after.privilege == Privilege::High;
    if was_high && !is_high {
        change.note(Relation::Looser, "its privilege is now low");
    } else if is_high && !was_high {
        change.note(Relation::Tighter, "its privilege is now high");
    }
    for effect in Effect::declared_by(before).filter(|effect| effect.is_high_privilege()) {
        if !Effect::declared_by(after).any(|kept| kept == effect) {
            let detail = format!("it no longer declares the effect `{effect}`");
            change.note(Relation::Looser, detail);
        }
    }
}

fn waived_codes(action: &Action) -> Vec<&str> {
    let waivers = action.waivers.iter();
    waivers.map(|waiver| waiver.code.as_str()).collect()
}
