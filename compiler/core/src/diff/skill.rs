//! The changes that belong to no one rule: to its name, to memory as a whole, to holes, to `program`
//! lines and to short rules.

use skillguard_format::Policy;

use super::calls::CallFinder;
use super::memory::Memory;
use super::{Change, Relation, programs, short_rules};

pub(super) fn compare(
    old: &Policy,
    new: &Policy,
    memory: &Memory<'_>,
    finder: &mut CallFinder<'_>,
) -> Change {
    let mut change = Change::new("the skill".to_owned());
    memory.compare_starts(&mut change);
    compare_questions(old, new, &mut change);
    compare_names(old, new, &mut change);
    programs::compare(old, new, finder, &mut change);
    short_rules::compare(old, new, finder, &mut change);
    change
}

/// A host picks the sources of state by the skill's name, and addresses each call to that name.
fn compare_names(old: &Policy, new: &Policy, change: &mut Change) {
    // Plain Skillguard names no skill, and has no source.
    let are_bundles = !old.source_digest.is_empty() && !new.source_digest.is_empty();
    let mut rules = new.rules();
    if are_bundles
        && old.skill != new.skill
        && rules.any(|rule| rule.reads(&["state"]) || rule.reads(&["envelope", "recipient_id"]))
    {
        let detail = "it has another name, so a host may give it another state or recipient";
        change.note(Relation::Unknown, detail);
    }
}

fn compare_questions(old: &Policy, new: &Policy, change: &mut Change) {
    for before in &old.holes {
        for after in &new.holes {
            if before.name == after.name && before.question != after.question {
                let detail = format!(
                    "the hole `{}` asks another question, which a model may answer differently",
                    before.name
                );
                change.note(Relation::Unknown, detail);
            }
        }
    }
}
