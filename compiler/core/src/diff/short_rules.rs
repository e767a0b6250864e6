//! The changes to the short rules. All that match a call apply, so a new one can only tighten.

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, ShortRule, Target, Template};

use super::calls::CallFinder;
use super::{Change, Relation};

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

/// The rules of `these` that no rule of `those` covers.
fn uncovered<'p>(these: &'p Policy, those: &Policy) -> Vec<&'p ShortRule> {
    let is_covered = |rule: &ShortRule| {
        those.short_rules.contains(rule)
            || those.short_rules.iter().any(|other| covers(other, rule))
    };
    these
        .short_rules
        .iter()
        .filter(|rule| !is_covered(rule))
        .collect()
}

pub(super) fn compare(
    old: &Policy,
    new: &Policy,
    finder: &mut CallFinder<'_>,
    change: &mut Change,
) {
    let added = uncovered(new, old);
    for rule in uncovered(old, new) {
        let template = template_of(&rule.binding);
        let is_related = |other: &&&ShortRule| {
            let pair = template.as_ref().zip(template_of(&other.binding));
            pair.is_some_and(|(template, other)| template.may_overlap(&other))
        };
        // A call that has got through lies in the old pattern, and perhaps in a new exception.
        let new_exceptions = new
            .short_rules
            .iter()
            .flat_map(|other| exceptions_of(&other.binding))
            .flatten();
        let mut suspects = template.iter().cloned().chain(new_exceptions);
        let witness = suspects.find_map(|suspect| finder.for_looser_rule(&suspect));
        if witness.is_some() || !added.iter().any(|other| is_related(&other)) {
            change.note(Relation::Looser, format!("- {rule}"));
        } else {
            let detail = format!(
                "- {rule}: it cannot be decided whether the other rules match all of its calls"
            );
            change.note(Relation::Unknown, detail);
        }
        change.calls.extend(witness);
    }
    for rule in added {
        change.note(Relation::Tighter, format!("+ {rule}"));
    }
}
