//! The changes that belong to no one rule: to memory as a whole, to holes, and to `program` rules.

use std::collections::BTreeSet;

use skillguard_format::Policy;
use skillguard_format::binding::Unmatched;

use super::bindings::binds_program;
use super::memory::Memory;
use super::{Change, Relation};

pub(super) fn compare(old: &Policy, new: &Policy, memory: &Memory<'_>) -> Change {
    let mut change = Change::new("the skill".to_owned());
    memory.compare_starts(&mut change);
    compare_questions(old, new, &mut change);
    compare_programs(old, new, &mut change);
    change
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
fn compare_programs(old: &Policy, new: &Policy, change: &mut Change) {
    let rules = old.programs.iter().chain(&new.programs);
    let programs: BTreeSet<&String> = rules.map(|rule| &rule.program).collect();
    for program in programs {
        // Without a `program` rule, a host asks about the other calls of a bound program, and may
        // let those of an unbound one pass. Each side is taken at its worst for the comparison.
        let before = stated_rule(old, program).unwrap_or(Unmatched::Confirm);
        let after = match stated_rule(new, program) {
            Some(stated) => stated,
            None if binds_program(new, program) => Unmatched::Confirm,
            None => Unmatched::Pass,
        };
        if before != after {
            let relation = if after < before {
                Relation::Looser
            } else {
                Relation::Tighter
            };
            let detail = format!("other calls of `{program}` get {after:?}, and got {before:?}");
            change.note(relation, detail.to_lowercase());
        }
    }
}

fn stated_rule(policy: &Policy, program: &str) -> Option<Unmatched> {
    let rule = policy
        .programs
        .iter()
        .find(|rule| rule.program == program)?;
    Some(rule.otherwise)
}
