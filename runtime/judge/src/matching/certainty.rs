//! From the fits of an operation to calls: which fits win, and how sure each call is.
//!
//! What is unknown makes a call unresolved only if it can change the verdict, since a needless question
//! is a fault too.

use skillguard_format::binding::is_same_name;
use skillguard_format::bundle::{Action, Check, Rule};
use skillguard_format::condition::{ARGS, Condition};
use skillguard_format::shape::{Shape, ShapeField};
use skillguard_format::spelling::clipped;
use skillguard_observe::{Setting, Word};

use super::fit::Fit;
use super::paths::PathResolver;
use super::values::{Filled, arguments};
use super::{Bound, Step};
use crate::call::{CWD, Call, Certainty};

pub(super) const RUN_TIME: &str = "a value is known only at run time";

/// A word as a reason quotes it.
pub(super) fn shown(word: &Word) -> String {
    clipped(word.to_string(), 60)
}

pub(super) fn unresolved(why: &str) -> Certainty {
    Certainty::Unresolved {
        why: format!("this call cannot be checked in full: {why}"),
    }
}

/// The calls of the sure fits with the most literal words, and of every guess that could beat them.
/// `why_unsure` is given if the operation only may be a call of the bound program.
///
/// A wide fit permits nothing, so it beats no other. It is judged as well, if its action has anything
/// to judge.
pub(super) fn winning_calls(
    fits: Vec<(&Bound<'_>, Fit)>,
    why_unsure: Option<&str>,
    step: Step<'_>,
) -> Vec<Call> {
    let rank = |fit: &Fit| (fit.literals, fit.doubts.is_empty());
    let sure = || fits.iter().filter(|(_, fit)| !fit.is_guess && !fit.is_wide);
    let best = sure().map(|(_, fit)| rank(fit)).max();
    let most_literals = best.map(|(literals, _)| literals);
    let ties_with_pattern = sure()
        .any(|(bound, fit)| Some(fit.literals) == most_literals && bound.template.has_pattern());
    let wins = |(bound, fit): &(&Bound<'_>, Fit)| {
        if fit.is_wide && bound.action.rule == Rule::default() {
            false
        } else if fit.is_guess || fit.is_wide {
            Some(bound.template.literal_words()) >= most_literals
        } else {
            Some(rank(fit)) == best || ties_with_pattern && Some(fit.literals) == most_literals
        }
    };
    let winners = one_for_each_action(fits.into_iter().filter(wins));
    let calls = winners
        .into_iter()
        .map(|(bound, fit)| call_of(bound.action, fit, why_unsure, step));
    calls.collect()
}

/// Two spellings of one action may both fit for sure, and the call is still made once.
fn one_for_each_action<'b, 'p>(
    fits: impl Iterator<Item = (&'b Bound<'p>, Fit)>,
) -> Vec<(&'b Bound<'p>, Fit)> {
    let mut merged: Vec<(&Bound<'_>, Fit)> = Vec::new();
    for (bound, fit) in fits {
        let is_twin = |(other, earlier): &&mut (&Bound<'_>, Fit)| {
            other.action.name == bound.action.name && !earlier.is_guess && !fit.is_guess
        };
        let Some((_, earlier)) = merged.iter_mut().find(is_twin) else {
            merged.push((bound, fit));
            continue;
        };
        earlier.may_change_values |= fit.may_change_values;
        earlier.may_change_flags.extend(fit.may_change_flags);
        for (name, value) in fit.values {
            match earlier.values.iter_mut().find(|(known, _)| *known == name) {
                Some((_, known)) if *known != value => *known = Filled::Unknown,
                Some(_) => {}
                None => earlier.values.push((name, value)),
            }
        }
    }
    merged
}

pub(super) fn call_of(
    action: &Action,
    mut fit: Fit,
    why_unsure: Option<&str>,
    step: Step<'_>,
) -> Call {
    let declared = action.args.as_ref().map_or(&[][..], Shape::fields);
    if !fit.doubts.is_empty() || fit.may_change_values {
        mark_absent_as_unknown(&mut fit, declared);
    }
    let cwd = step.operation.cwd.as_deref();
    let (written_args, unknown_args) = arguments(&fit.values, declared, cwd);
    let earlier = &step.observed.observation.operations[..step.index];
    let (args, path_doubt) =
        PathResolver::new(action, cwd, step.observed.files, earlier).resolve(&written_args);
    let may_differ = |field: &&ShapeField| {
        fit.may_change_values
            || unknown_args.contains(&field.name)
            || fit
                .may_change_flags
                .iter()
                .any(|name| is_same_name(name, &field.name))
    };
    let is_open = matches!(action.args, None | Some(Shape::Object { open: true, .. }));
    let lacks_a_value = declared
        .iter()
        .filter(may_differ)
        .any(|field| matters(&action.rule, field))
        || is_open
            && (fit.may_change_values || !unknown_args.is_empty())
            && reads_undeclared(&action.rule, declared);
    let lacks_folder = cwd.is_none() && action.rule.reads(&CWD);
    let doubt = (fit.doubts.first().map(String::as_str))
        .or(lacks_a_value.then_some(RUN_TIME))
        .or(path_doubt)
        .or(setting_doubt(&action.rule, step.operation.setting))
        .or(lacks_folder.then_some("its working folder is not known"));
    let guess = fit
        .is_guess
        .then_some("a word that is known only at run time may make it this action");
    let certainty = match (why_unsure.or(guess), doubt) {
        (Some(why), _) => Certainty::Possible {
            why: format!("this call cannot be checked in full: {why}"),
        },
        (None, Some(why)) => unresolved(why),
        (None, None) => Certainty::Exact,
    };
    Call {
        unknown_args,
        decides_status: step.operation.setting.decides_status
            && !matches!(certainty, Certainty::Possible { .. }),
        certainty,
        position: step.index,
        ..Call::exact(&action.name, &args, step.operation.cwd.clone())
    }
}

/// Whatever was not understood may have given any argument that seems to be absent.
fn mark_absent_as_unknown(fit: &mut Fit, declared: &[ShapeField]) {
    fit.values
        .retain(|(_, value)| *value != Filled::Switch(Some(false)));
    for field in declared {
        if !fit
            .values
            .iter()
            .any(|(name, _)| is_same_name(name, &field.name))
        {
            fit.values.push((field.name.clone(), Filled::Unknown));
        }
    }
}

/// The names of the arguments that the clauses read. `None` stands for all of them: a clause may read
/// `args` as a whole, and a hole's model sees the whole message.
fn arguments_read(rule: &Rule) -> impl Iterator<Item = Option<&String>> {
    rule.paths().filter_map(|path| match path.after(&ARGS) {
        Some(keys) => Some(keys.first()),
        None if path.hole().is_some() || path.0 == ARGS[..2] => Some(None),
        None => None,
    })
}

/// Whether the value of an argument can change the verdict.
fn matters(rule: &Rule, field: &ShapeField) -> bool {
    is_restricted(&field.shape)
        || arguments_read(rule).any(|read| read.is_none_or(|name| *name == field.name))
}

fn reads_undeclared(rule: &Rule, declared: &[ShapeField]) -> bool {
    let is_declared = |name: &String| declared.iter().any(|field| field.name == *name);
    arguments_read(rule).any(|read| !read.is_some_and(is_declared))
}

/// Whether a type does the work of a clause, as `"staging" | "test"` does.
pub(super) fn is_restricted(shape: &Shape) -> bool {
    match shape {
        Shape::OneOf(_) | Shape::Bounded { .. } | Shape::Matching { .. } => true,
        Shape::List(item) => is_restricted(item),
        Shape::Either(shapes) => shapes.iter().any(is_restricted),
        Shape::Object { fields, .. } => fields.iter().any(|field| is_restricted(&field.shape)),
        Shape::Any
        | Shape::Bool
        | Shape::Number
        | Shape::Integer
        | Shape::String
        | Shape::Url
        | Shape::Path
        | Shape::DateTime => false,
    }
}

/// The conditions of a rule's `require` and `deny` clauses, each with whether it is a `deny`.
pub(super) fn conditions(rule: &Rule) -> impl Iterator<Item = (&Condition, bool)> {
    rule.clauses
        .iter()
        .filter_map(|clause| match &clause.check {
            Check::Require(condition) => Some((condition, false)),
            Check::Deny(condition) => Some((condition, true)),
            Check::Limit(_) | Check::InPhase(_) | Check::Ask => None,
        })
}

/// A delay matters to a rule that wants fresh evidence. A loop also matters to one that counts calls.
fn setting_doubt(rule: &Rule, setting: Setting) -> Option<&'static str> {
    let mut atoms = conditions(rule).flat_map(|(condition, _)| condition.all_atoms());
    let reads_clock = atoms.any(|atom| {
        matches!(
            atom,
            Condition::FresherThan { .. } | Condition::InFuture { .. }
        )
    });
    let has_memory = !rule.transitions.is_empty() || rule.limits().next().is_some();
    if setting.in_loop && (has_memory || reads_clock) {
        Some("it may run more than once")
    } else if (setting.in_background || setting.after_wait) && reads_clock {
        Some("it may run later, when its evidence is stale")
    } else {
        None
    }
}
