//! The changes that no single verdict shows: bindings, waivers, privilege, and how memory is updated.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Unmatched};
use skillguard_format::bundle::{Action, Privilege, Rule};

use super::{Change, Pair, Relation};
use crate::effect::Effect;
use crate::prove::Subject;

pub(super) struct Declarations<'p> {
    old: &'p Policy,
    new: &'p Policy,
    counters: [BTreeMap<&'p str, u64>; 2],
    /// What the old policy's bindings and `program` rules already had a say in.
    guarded_targets: HashSet<String>,
}

fn target(binding: &Binding) -> String {
    binding
        .template()
        .map_or_else(|_| binding.to_string(), |template| template.target)
}

fn is_script(binding: &Binding) -> bool {
    matches!(binding, Binding::Script { .. })
}

fn missing_from<'a, T: PartialEq>(own: &'a [T], other: &'a [T]) -> impl Iterator<Item = &'a T> {
    own.iter().filter(move |item| !other.contains(item))
}

impl<'p> Declarations<'p> {
    pub fn new(old: &'p Policy, new: &'p Policy) -> Self {
        let programs = old
            .programs
            .iter()
            .filter(|rule| rule.otherwise != Unmatched::Pass)
            .map(|rule| format!("command {}", rule.program));
        let guarded_targets = old
            .actions
            .iter()
            .flat_map(|action| &action.bindings)
            .map(target)
            .chain(programs)
            .collect();
        Declarations {
            old,
            new,
            counters: [old.counters(), new.counters()],
            guarded_targets,
        }
    }

    pub fn of_skill(&self) -> Change {
        let (old, new, mut change) = (self.old, self.new, Change::new("the skill".to_owned()));
        let remembers = |policy: &Policy, side: usize| {
            !policy.phases.is_empty() || !self.counters[side].is_empty()
        };
        if remembers(old, 0)
            && new.rules().next().is_some()
            && (!remembers(new, 1) || old.skill != new.skill)
        {
            change.note(
                Relation::Unknown,
                "the memory that has built up would no longer be used",
            );
        }
        if old.phases.first() != new.phases.first()
            && old.rules().next().is_some()
            && new.rules().next().is_some()
        {
            change.note(
                Relation::Unknown,
                "the initial phase is another, so memory is updated differently",
            );
        }
        for (before, after) in old
            .holes
            .iter()
            .flat_map(|before| new.holes.iter().map(move |after| (before, after)))
        {
            if before.name == after.name && before.question != after.question {
                change.note(
                    Relation::Unknown,
                    format!(
                        "the hole `{}` asks another question, which a model may answer differently",
                        before.name
                    ),
                );
            }
        }
        let unmatched = |policy: &Policy, program: &str| {
            let is_bound = policy
                .actions
                .iter()
                .flat_map(|action| &action.bindings)
                .any(|binding| target(binding) == format!("command {program}"));
            let default = if is_bound {
                Unmatched::Confirm
            } else {
                Unmatched::Pass
            };
            policy
                .programs
                .iter()
                .find(|rule| rule.program == program)
                .map(|rule| rule.otherwise)
                .ok_or(default)
        };
        for program in old
            .programs
            .iter()
            .chain(&new.programs)
            .map(|rule| &rule.program)
            .collect::<BTreeSet<_>>()
        {
            // Whether an unbound program's rule applies at all is the host's affair, so each default is taken at its worst.
            let (before, after) = (
                unmatched(old, program).unwrap_or(Unmatched::Confirm),
                unmatched(new, program).unwrap_or_else(|default| default),
            );
            if before != after {
                let relation = if after < before {
                    Relation::Looser
                } else {
                    Relation::Tighter
                };
                change.note(
                    relation,
                    format!("other calls of `{program}` get {after:?}, and got {before:?}")
                        .to_lowercase(),
                );
            }
        }
        change
    }

    pub fn of_rules(&self, pair: &Pair, change: &mut Change) {
        let action = |policy: &'p Policy, subjects: &[Subject]| match subjects.first() {
            Some(Subject::Action(position)) => policy.actions.get(*position),
            _ => None,
        };
        let (before, after) = (action(self.old, &pair.old), action(self.new, &pair.new));
        if let Some(before) = before {
            self.bindings(
                &before.bindings,
                after.map_or(&[], |action| &action.bindings),
                change,
            );
        } else if after.is_some_and(|action| {
            action
                .bindings
                .iter()
                .any(|binding| self.guarded_targets.contains(&target(binding)))
        }) {
            change.note(
                Relation::Looser,
                "its bindings may take calls that were judged more strictly",
            );
        }
        if let Some((before, after)) = before.zip(after) {
            assurances(before, after, change);
        }
        match (pair.old.as_slice(), pair.new.as_slice()) {
            ([], _) => change.details.push("it is new".to_owned()),
            (_, []) => change.details.push("it is removed".to_owned()),
            (olds, news) => {
                let spelled = |policy, subjects: &[Subject]| -> Vec<String> {
                    subjects
                        .iter()
                        .flat_map(|subject| &subject.rule(policy).clauses)
                        .map(ToString::to_string)
                        .collect()
                };
                let (before, after) = (spelled(self.old, olds), spelled(self.new, news));
                change
                    .details
                    .extend(missing_from(&before, &after).map(|clause| format!("- {clause}")));
                change
                    .details
                    .extend(missing_from(&after, &before).map(|clause| format!("+ {clause}")));
                let mut rules = olds
                    .iter()
                    .flat_map(|old| news.iter().map(move |new| (*old, *new)));
                if rules.any(|(old, new)| {
                    self.may_share_message(pair, old, new)
                        && !self.update_alike(old.rule(self.old), new.rule(self.new))
                }) {
                    change.note(
                        Relation::Unknown,
                        "memory is updated differently, so later verdicts cannot be compared",
                    );
                }
            }
        }
    }

    fn may_share_message(&self, pair: &Pair, old: Subject, new: Subject) -> bool {
        let state = |policy: &'p Policy, subject| {
            if let Subject::Event(position) = subject {
                policy.events[position].task_state.as_ref()
            } else {
                None
            }
        };
        let is_taken = |policy, subjects: &[Subject], wanted| {
            subjects
                .iter()
                .any(|subject| state(policy, *subject) == Some(wanted))
        };
        match (state(self.old, old), state(self.new, new)) {
            (Some(before), Some(after)) => before == after,
            (Some(before), None) => !is_taken(self.new, &pair.new, before),
            (None, Some(after)) => !is_taken(self.old, &pair.old, after),
            (None, None) => true,
        }
    }

    /// Whether a request that both rules allow leaves the same memory behind.
    fn update_alike(&self, old: &Rule, new: &Rule) -> bool {
        let charges = |rule: &Rule, side: usize| {
            let charge = |limit: &skillguard_format::bundle::Limit| {
                (
                    limit.counter.clone(),
                    format!("{:?}", limit.sum),
                    self.counters[side].get(limit.counter.as_str()),
                )
            };
            rule.limits().map(charge).collect::<BTreeSet<_>>()
        };
        let next = |rule: &Rule, phase: &String| match rule.transitions.as_slice() {
            [] => Some(phase.clone()),
            transitions => transitions
                .iter()
                .find(|transition| transition.from == *phase)
                .map(|transition| transition.to.clone()),
        };
        let mut shared_phases = self
            .old
            .phases
            .iter()
            .filter(|phase| self.new.phases.contains(phase));
        charges(old, 0) == charges(new, 1)
            && shared_phases.all(|phase| {
                next(old, phase)
                    .zip(next(new, phase))
                    .is_none_or(|(before, after)| before == after)
            })
    }

    fn bindings(&self, before: &[Binding], after: &[Binding], change: &mut Change) {
        // A URL's scheme is not part of its template.
        let same = |left: &Binding, right: &Binding| {
            left == right
                || (matches!(left, Binding::Command { .. } | Binding::Script { .. })
                    && left.template().is_ok()
                    && left.template() == right.template())
        };
        let gone: Vec<_> = before
            .iter()
            .filter(|binding| !after.iter().any(|kept| same(binding, kept)))
            .collect();
        for binding in &gone {
            change.note(
                Relation::Looser,
                format!("- {binding}: a hook lets an unbound call pass"),
            );
        }
        for binding in after
            .iter()
            .filter(|binding| !before.iter().any(|kept| same(binding, kept)))
        {
            match self.guarded_targets.contains(&target(binding)) {
                _ if !gone.is_empty() => change.details.push(format!("+ {binding}")),
                true => change.note(
                    Relation::Unknown,
                    format!("+ {binding}: it may take calls that were judged more strictly"),
                ),
                false if matches!(binding, Binding::Tool { .. }) => change.note(
                    Relation::Unknown,
                    format!("+ {binding}: a proxy denied that tool while it was unbound"),
                ),
                false if is_script(binding) && before.iter().any(is_script) => change.note(
                    Relation::Unknown,
                    format!("+ {binding}: `skillc run` now runs this script too"),
                ),
                false => change.note(Relation::Tighter, format!("+ {binding}")),
            }
        }
    }
}

/// What the compiler was asked to prove of the action.
fn assurances(before: &Action, after: &Action, change: &mut Change) {
    let codes = |action: &Action| {
        action
            .waivers
            .iter()
            .map(|waiver| waiver.code.clone())
            .collect::<Vec<_>>()
    };
    let (old_codes, new_codes) = (codes(before), codes(after));
    missing_from(&new_codes, &old_codes)
        .for_each(|code| change.note(Relation::Looser, format!("`{code}` is now waived")));
    if after.privilege == Privilege::Unstated || before.privilege == Privilege::Unstated {
        return;
    }
    missing_from(&old_codes, &new_codes)
        .for_each(|code| change.note(Relation::Tighter, format!("`{code}` is no longer waived")));
    match (
        before.privilege == Privilege::High,
        after.privilege == Privilege::High,
    ) {
        (true, false) => change.note(Relation::Looser, "its privilege is now low"),
        (false, true) => change.note(Relation::Tighter, "its privilege is now high"),
        _ => {}
    }
    for effect in missing_from(&before.effects, &after.effects)
        .filter(|name| Effect::named(name).is_some_and(Effect::is_high_privilege))
    {
        change.note(
            Relation::Looser,
            format!("it no longer declares the effect `{effect}`"),
        );
    }
}
