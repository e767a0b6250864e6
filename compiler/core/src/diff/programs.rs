//! The changes to what becomes of the calls that match no binding.

use std::collections::BTreeSet;

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Glob, ProgramRule, Target, Unmatched};
use skillguard_format::spelling::quoted;

use super::bindings::{bindings_of_actions, programs_of};
use super::calls::CallFinder;
use super::{Change, Relation};

/// Stands for every program that neither policy spells out.
const ANY_OTHER: &str = "any-other-program";

/// How one policy treats the programs.
struct Side<'p> {
    policy: &'p Policy,
    /// The programs that some binding is for.
    bound: BTreeSet<Glob>,
    /// Those that a `command` or a `script` names, and that `program "*"` therefore leaves out.
    named: BTreeSet<Glob>,
}

impl<'p> Side<'p> {
    fn of(policy: &'p Policy) -> Side<'p> {
        let (mut bound, mut named) = (BTreeSet::new(), BTreeSet::new());
        for template in bindings_of_actions(policy).flat_map(Binding::template) {
            bound.extend(programs_of(&template));
            if !matches!(template.target, Target::Request(_)) {
                named.extend(programs_of(&template));
            }
        }
        Side {
            policy,
            bound,
            named,
        }
    }

    /// What the other calls of the program get, and the line that says so. With no line, a host asks
    /// about those of a bound program, and lets those of any other pass.
    fn treatment(&self, program: &str) -> (Unmatched, Option<&'p ProgramRule>) {
        let is_among =
            |names: &BTreeSet<Glob>| names.iter().any(|name| name.matches_program(program));
        let for_others = self
            .policy
            .rule_for_other_programs()
            .filter(|_| !is_among(&self.named));
        let unstated = if is_among(&self.bound) {
            Unmatched::Confirm
        } else {
            Unmatched::Pass
        };
        match (self.policy.program_rule(program), for_others) {
            (Some(line), _) => (line.otherwise, Some(line)),
            (None, Some(line)) if line.otherwise >= unstated => (line.otherwise, Some(line)),
            (None, _) => (unstated, None),
        }
    }

    /// The lines with a wildcard among their names, but for `program "*"`.
    fn lines_with_wildcard(&self) -> Vec<&'p ProgramRule> {
        let has_wildcard = |rule: &&ProgramRule| {
            rule.names()
                .into_iter()
                .flatten()
                .any(|name| name.literal().is_none())
        };
        self.policy
            .programs
            .iter()
            .filter(|rule| !rule.is_for_others())
            .filter(has_wildcard)
            .collect()
    }
}

pub(super) fn compare(
    old: &Policy,
    new: &Policy,
    finder: &mut CallFinder<'_>,
    change: &mut Change,
) {
    let sides = [old, new].map(Side::of);
    let lines = || old.programs.iter().chain(&new.programs);
    let names = lines()
        .filter(|rule| !rule.is_for_others())
        .flat_map(ProgramRule::names)
        .flatten();
    let mut programs: BTreeSet<String> = names.map(|name| name.filled("x")).collect();
    if lines().any(ProgramRule::is_for_others) {
        programs.insert(ANY_OTHER.to_owned());
    }
    for program in &programs {
        compare_program(program, &sides, finder, change);
    }
    if sides[0].lines_with_wildcard() != sides[1].lines_with_wildcard() && change.relation.is_safe()
    {
        let detail = "a `program` line with a wildcard has changed, and not every name that it matches can be compared";
        change.note(Relation::Unknown, detail);
    }
}

fn compare_program(
    program: &str,
    sides: &[Side<'_>; 2],
    finder: &mut CallFinder<'_>,
    change: &mut Change,
) {
    let [(before, old_line), (after, new_line)] =
        sides.each_ref().map(|side| side.treatment(program));
    let subject = if program == ANY_OTHER {
        "other programs".to_owned()
    } else {
        format!("other calls of `{program}`")
    };
    let detail = format!(
        "{subject} got `{}`, and now get `{}`",
        before.name(),
        after.name()
    );
    if after < before {
        change.note(Relation::Looser, detail);
        change.calls.extend(finder.for_program(program));
    } else if after > before {
        change.note(Relation::Tighter, detail);
    }
    if before == Unmatched::Pass || after == Unmatched::Pass {
        return;
    }
    for (line, pattern) in exceptions_only_in(new_line, old_line) {
        change.note(
            Relation::Looser,
            format!("+ except {} for {subject}", quoted(pattern)),
        );
        let exception = line.exception(pattern, &|_| None);
        change.calls.extend(
            exception
                .ok()
                .and_then(|exception| finder.for_template(&exception)),
        );
    }
    for (_, pattern) in exceptions_only_in(old_line, new_line) {
        change.note(
            Relation::Tighter,
            format!("- except {} for {subject}", quoted(pattern)),
        );
    }
}

/// The patterns of `this` line that are not among those of the `other`.
fn exceptions_only_in<'p>(
    this: Option<&'p ProgramRule>,
    other: Option<&ProgramRule>,
) -> Vec<(&'p ProgramRule, &'p String)> {
    let read = |line: &ProgramRule, pattern: &String| line.exception(pattern, &|_| None);
    let others: Vec<_> = other
        .into_iter()
        .flat_map(|line| line.except.iter().map(move |pattern| read(line, pattern)))
        .collect();
    let all = this
        .into_iter()
        .flat_map(|line| line.except.iter().map(move |pattern| (line, pattern)));
    all.filter(|(line, pattern)| !others.contains(&read(line, pattern)))
        .collect()
}
