//! The changes to what a rule says of itself: its clauses as text, its waivers, privilege and
//! effects.

use skillguard_format::Policy;
use skillguard_format::bundle::{Action, Privilege};

use super::{Change, Relation, RulePair};
use crate::effect::Effect;
use crate::prove::RuleId;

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
