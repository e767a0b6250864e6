//! The changes that belong to no one rule: to its name, to memory as a whole, to holes, and to `program` rules.

use std::collections::BTreeSet;

use skillguard_format::Policy;
use skillguard_format::binding::{ProgramRule, Unmatched};

use super::bindings::bound_programs;
use super::calls::CallFinder;
use super::memory::Memory;
use super::{Change, Relation};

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
    compare_programs(old, new, finder, &mut change);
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

/// Compares what becomes of each program's calls that match no binding.
fn compare_programs(old: &Policy, new: &Policy, finder: &mut CallFinder<'_>, change: &mut Change) {
    let rules = old.programs.iter().chain(&new.programs);
    let programs: BTreeSet<&str> = rules.map(ProgramRule::file_name).collect();
    let sides = [old, new].map(|policy| (policy, bound_programs(policy)));
    for program in programs {
        // Without a `program` line, a host asks about the other calls of a bound program, and lets
        // those of an unbound one pass.
        let [before, after] =
            sides
                .each_ref()
                .map(|(policy, bound)| match policy.program_rule(program) {
                    Some(stated) => stated,
                    None if bound.contains(program) => Unmatched::Confirm,
                    None => Unmatched::Pass,
                });
        let [got, get] = [before, after].map(Unmatched::name);
        let detail = format!("other calls of `{program}` got `{got}`, and now get `{get}`");
        if after < before {
            change.note(Relation::Looser, detail);
            change.calls.extend(finder.for_program(program));
        } else if after > before {
            change.note(Relation::Tighter, detail);
        }
    }
}
