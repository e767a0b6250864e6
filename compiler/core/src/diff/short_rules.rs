//! The changes to the short rules. All that match a call apply, so a new one can only tighten.

use skillguard_format::Policy;
use skillguard_format::binding::{ActivityBinding, Binding, ShortRule, Target, Template};

use super::calls::CallFinder;
use super::{CallWitness, Change, Relation, activities};

fn template_of(binding: &Binding) -> Option<Template> {
    binding.template().ok().map(Template::without_arguments)
}

fn exceptions_of(binding: &Binding) -> Vec<Result<Template, String>> {
    let patterns = binding.except().iter();
    patterns
        .map(|pattern| binding.exception(pattern, &|_| None))
        .collect()
}

/// Whether `wide` gives each call of `narrow` a verdict that is as strict. It may say no where the
/// answer is yes.
fn covers(wide: &ShortRule, narrow: &ShortRule) -> bool {
    let templates = template_of(&wide.binding).zip(template_of(&narrow.binding));
    wide.verdict >= narrow.verdict
        && wide.binding.variable() == narrow.binding.variable()
        && templates.is_some_and(|(wide, narrow)| {
            wide == narrow || asks_as_much(&wide, &narrow) && wide.covers(&narrow)
        })
        && exceptions_of(&wide.binding)
            .iter()
            .all(|exception| exceptions_of(&narrow.binding).contains(exception))
}

/// A rule also asks about calls that only may be its own, where it finds the literal text of its
/// pattern: its program or host, or its subcommand after an unknown program. So a wider rule has to keep those.
fn asks_as_much(wide: &Template, narrow: &Template) -> bool {
    let has_subcommand = |template: &Template| {
        template
            .words
            .first()
            .is_some_and(|word| word.is_spelled_out())
    };
    let spells_out_programs = match (&wide.target, &narrow.target) {
        (Target::Programs(wide), Target::Programs(narrow)) => {
            narrow.iter().all(|name| wide.contains(name))
        }
        (Target::Tools(_), Target::Tools(_)) => true,
        (wide_target, narrow_target) => {
            wide_target == narrow_target && wide.words.first() == narrow.words.first()
        }
    };
    spells_out_programs && (has_subcommand(wide) || !has_subcommand(narrow))
}

/// The bindings to what a call does, of the rules that are at least as strict as `rule`.
fn activities_as_strict<'p>(policy: &'p Policy, rule: &ShortRule) -> Vec<&'p ActivityBinding> {
    let rules = policy.short_rules.iter();
    let as_strict = rules.filter(|other| other.verdict >= rule.verdict);
    as_strict
        .filter_map(|other| other.binding.activity())
        .collect()
}

/// The rules of `these` that the rules of `those` do not cover.
fn uncovered<'p>(these: &'p Policy, those: &Policy) -> Vec<&'p ShortRule> {
    let is_covered = |rule: &ShortRule| match rule.binding.activity() {
        Some(activity) => activities::cover(&activities_as_strict(those, rule), activity),
        None => those.short_rules.iter().any(|other| covers(other, rule)),
    };
    let rules = these.short_rules.iter();
    rules
        .filter(|rule| !those.short_rules.contains(rule) && !is_covered(rule))
        .collect()
}

/// Whether some call may match both.
fn are_related(one: &Binding, other: &Binding) -> bool {
    if let Some((one, other)) = one.activity().zip(other.activity()) {
        return activities::may_overlap(one, other);
    }
    let templates = template_of(one).zip(template_of(other));
    templates.is_some_and(|(one, other)| one.may_overlap(&other))
}

/// A call that has got through lies in the old pattern, and perhaps in a new exception.
fn looser_call(old: &Binding, new: &Policy, finder: &mut CallFinder<'_>) -> Option<CallWitness> {
    let new_bindings = new.short_rules.iter().map(|rule| &rule.binding);
    if let Some(activity) = old.activity() {
        let others = new_bindings.filter_map(Binding::activity);
        let related = others.filter(|other| activities::may_overlap(activity, other));
        let suspects = related
            .map(ActivityBinding::excepted)
            .chain([activity.included()]);
        let lines = suspects.flat_map(|patterns| activities::sample_lines(activity.kind, patterns));
        return finder.for_looser_lines(lines.collect());
    }
    let new_exceptions = new_bindings.flat_map(exceptions_of).flatten();
    let mut suspects = template_of(old).into_iter().chain(new_exceptions);
    suspects.find_map(|suspect| finder.for_looser_rule(&suspect))
}

pub(super) fn compare(
    old: &Policy,
    new: &Policy,
    finder: &mut CallFinder<'_>,
    change: &mut Change,
) {
    let added = uncovered(new, old);
    for rule in uncovered(old, new) {
        let witness = looser_call(&rule.binding, new, finder);
        let is_related = |other: &&ShortRule| are_related(&rule.binding, &other.binding);
        if witness.is_some() || !added.iter().any(is_related) {
            change.note(Relation::Looser, format!("- {rule}"));
        } else {
            let detail = format!(
                "- {rule}: it cannot be decided whether the other rules match all of its calls"
            );
            change.note(Relation::Unknown, detail);
        }
        change.calls.extend(witness);
    }
    let is_narrowed = |rule: &&ShortRule| {
        let activity = rule.binding.activity();
        activity.is_some_and(|one| {
            activities::cover_what_is_sure(&activities_as_strict(old, rule), one)
        })
    };
    for rule in added {
        if is_narrowed(&rule) && change.relation == Relation::Looser {
            change.details.push(format!("+ {rule}"));
            continue;
        }
        change.note(Relation::Tighter, format!("+ {rule}"));
    }
}
