//! Which bindings to what a call does an operation meets: `reads`, `sends` and their like.

mod globs;
mod hosts;
pub mod on_disk;
mod paths;
mod places;
mod search;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::Path;

use skillguard_format::Verdict;
use skillguard_format::binding::{Activity, ActivityBinding, Pattern, ShortRule, escaped_path};
use skillguard_format::bundle::{Action, Rule};
use skillguard_format::condition::ARGS;
use skillguard_format::shape::Shape;
use skillguard_format::spelling::clipped;
use skillguard_observe::Word;

use self::globs::Anchors;
pub use self::globs::Roots;
use self::places::UsedPath;
use super::certainty::{call_of, is_restricted};
use super::fit::Fit;
use super::short_rules::unreadable;
use super::values::Filled;
use super::{Observed, Step};
use crate::call::{Call, Certainty};

/// What an operation does that a binding is for.
struct Found<'o> {
    step: Step<'o>,
    /// The path or the host.
    subject: Word,
    url: Option<Word>,
    /// It surely happens, and is surely among the binding's patterns.
    is_sure: bool,
    /// It is not sure because it stands for more files than are looked at.
    is_too_large: bool,
}

impl Found<'_> {
    /// Says what happens, as in "it may read `/home/ann/.env`".
    fn sentence(&self, kind: Activity) -> String {
        let (does, may) = match kind {
            Activity::Reads => ("reads", "read"),
            Activity::Writes => ("changes", "change"),
            Activity::Deletes => ("deletes", "delete"),
            Activity::Fetches => ("contacts", "contact"),
            Activity::Sends => ("sends data to", "send data to"),
            Activity::RunsDownloaded => ("runs code from", "run code from"),
        };
        let subject = if self.subject.has_known_text() {
            format!("`{}`", clipped(self.subject.to_string(), 300))
        } else {
            let what = if kind.is_on_paths() { "path" } else { "host" };
            format!("a {what} that is known only at run time")
        };
        if self.is_sure {
            format!("it {does} {subject}")
        } else if self.step.observed.observation.exceeds_limits {
            format!("it is too deep or too long to read, and may {may} anything")
        } else if self.is_too_large {
            format!("it may {may} something in {subject}, which is too large to look through")
        } else {
            format!("it may {may} {subject}")
        }
    }

    /// The pattern of just its path or host.
    fn exception(&self, kind: Activity) -> Option<String> {
        let subject = self.subject.known()?;
        let pattern = if kind.is_on_paths() {
            escaped_path(subject)
        } else {
            subject.to_owned()
        };
        kind.pattern(&pattern).is_ok().then_some(pattern)
    }

    /// The `Run` that it is part of, or for a redirection itself. A loop's rounds differ in that.
    fn launcher(&self) -> usize {
        self.step.operation.parent.unwrap_or(self.step.index)
    }

    /// What tells its command from the others.
    fn command(&self) -> (Option<usize>, usize) {
        (self.step.operation.parent, self.step.operation.span.start)
    }
}

/// A binding's patterns, read.
struct Patterns {
    included: Vec<Pattern>,
    excepted: Vec<Pattern>,
}

/// What one call does, as the bindings of one policy see it.
pub(super) struct Activities<'o> {
    observed: &'o Observed<'o>,
    skill_folder: &'o Path,
    /// Finding this and the paths asks the disk, which a policy with no globs has no need of.
    anchors: OnceCell<Anchors<'o>>,
    paths: OnceCell<Vec<UsedPath<'o>>>,
}

impl<'o> Activities<'o> {
    pub fn new(observed: &'o Observed<'o>, skill_folder: &'o Path) -> Activities<'o> {
        Activities {
            observed,
            skill_folder,
            anchors: OnceCell::new(),
            paths: OnceCell::new(),
        }
    }

    /// All that the call does that the binding is for, in order. Of a command that surely meets it,
    /// what only may is left out. The patterns are read only if the call does something of their kind.
    fn find(&self, binding: &ActivityBinding) -> Result<Vec<Found<'o>>, String> {
        let patterns = || {
            Ok::<_, String>(Patterns {
                included: binding.included()?,
                excepted: binding.excepted()?,
            })
        };
        let mut found = Vec::new();
        if binding.kind.is_on_paths() {
            let all = self.paths.get_or_init(|| places::used_paths(self.observed));
            let used = Vec::from_iter(all.iter().filter(|used| used.may_be(binding.kind)));
            if !used.is_empty() {
                let patterns = patterns()?;
                let Observed { roots, files, .. } = *self.observed;
                let anchors = self
                    .anchors
                    .get_or_init(|| Anchors::new(roots, files, self.skill_folder));
                let globs = paths::Globs::new(&patterns, anchors);
                found.extend(used.into_iter().flat_map(|used| globs.find(used)));
            }
        } else {
            let contacts = hosts::contacts(self.observed, binding.kind);
            if !contacts.is_empty() {
                let patterns = patterns()?;
                found.extend(
                    contacts
                        .into_iter()
                        .filter_map(|one| hosts::meet(one, &patterns)),
                );
            }
        }
        found.extend(self.part_beyond_limits());
        let sure = found.iter().filter(|one| one.is_sure).map(Found::command);
        let sure = BTreeSet::from_iter(sure);
        found.retain(|one| one.is_sure || !sure.contains(&one.command()));
        Ok(found)
    }

    /// The part of a call that is too deep or too long to read may do anything. The last step stands for it.
    fn part_beyond_limits(&self) -> Option<Found<'o>> {
        if !self.observed.observation.exceeds_limits {
            return None;
        }
        Some(Found {
            step: self.observed.steps().last()?,
            subject: Word::anything(),
            url: None,
            is_sure: false,
            is_too_large: false,
        })
    }

    /// One call for each command that meets the rule.
    pub fn calls_of_rule(&self, rule: &ShortRule, binding: &ActivityBinding) -> Vec<Call> {
        let mut found = match self.find(binding) {
            Ok(found) => found,
            Err(why) => return vec![unreadable(&rule.id, &why)],
        };
        found.dedup_by_key(|one| one.command());
        let call = |one: &Found<'_>| {
            // As for any rule, a doubt stands before the reason.
            let sentence = one.sentence(binding.kind);
            let reason = rule.reason();
            let (verdict, why) = if one.is_sure {
                (rule.verdict.verdict(), format!("{reason}: {sentence}"))
            } else {
                (Verdict::Confirm, format!("{sentence}: {reason}"))
            };
            Call {
                certainty: Certainty::Ruled {
                    verdict,
                    why,
                    is_sure: one.is_sure,
                },
                position: one.step.index,
                exception: one.exception(binding.kind),
                ..Call::exact(&rule.id, "{}", one.step.operation.cwd.clone())
            }
        };
        found.iter().map(call).collect()
    }

    /// One call for each path or host that meets the binding.
    pub fn calls_of_action(&self, action: &Action, binding: &ActivityBinding) -> Vec<Call> {
        let mut found = match self.find(binding) {
            Ok(found) => found,
            Err(why) => return vec![unreadable(&action.name, &why)],
        };
        // An action that has nothing to judge would only add a question.
        found.retain(|one| one.is_sure || action.rule != Rule::default());
        let mut seen = BTreeSet::new();
        found.retain(|one| {
            !binding.kind.is_on_paths() || seen.insert((one.launcher(), one.subject.to_string()))
        });
        // A glob may stand for thousands of files, and a rule that tells none apart needs just one.
        if !action.rule.reads(&ARGS[..2])
            && action.rule.limits().next().is_none()
            && !restricts_arguments(action)
        {
            found.dedup_by_key(|one| one.command());
        }
        let call = |one: &Found<'_>| {
            let why_unsure = (!one.is_sure).then(|| one.sentence(binding.kind));
            call_of(
                action,
                fit_of(one, binding.kind, action),
                why_unsure.as_deref(),
                one.step,
            )
        };
        found.iter().map(call).collect()
    }
}

fn restricts_arguments(action: &Action) -> bool {
    let mut fields = action.args.iter().flat_map(Shape::fields);
    fields.any(|field| is_restricted(&field.shape))
}

/// The arguments that the binding fills, as far as the action takes them.
fn fit_of(found: &Found<'_>, kind: Activity, action: &Action) -> Fit {
    let takes = |name: &str| match &action.args {
        Some(Shape::Object {
            fields,
            open: false,
        }) => fields.iter().any(|field| field.name == name),
        _ => true,
    };
    let mut fit = Fit::default();
    for (name, _) in kind.arguments().iter().filter(|(name, _)| takes(name)) {
        let word = found
            .url
            .as_ref()
            .filter(|_| *name == "url")
            .unwrap_or(&found.subject);
        let value = word.known().map(|text| Filled::Text(text.to_owned()));
        fit.values
            .push(((*name).to_owned(), value.unwrap_or(Filled::Unknown)));
    }
    fit
}
