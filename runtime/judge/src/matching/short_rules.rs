//! Which short rules an operation meets. A rule that only may match gets a question, whatever it says.

use std::path::Path;

use skillguard_format::Verdict;
use skillguard_format::binding::{self, ShortRule, Template};
use skillguard_format::bundle::Otherwise;
use skillguard_observe::{Hints, Kind, Run, Word, program_name};

use super::command::{has_literals, has_subcommand_of, may_run};
use super::exceptions::{Exceptions, pattern_for};
use super::fit::restricts;
use super::http::{fit_below_any_base, fit_request, with_plain_host};
use super::naming::{Naming, Script, Target};
use super::sorting::Line;
use super::tool::{ToolMatch, best_name};
use super::variables::{Resolved, Variables};
use super::{Bindings, HTTP_PROGRAM, Observed, Step};
use crate::call::{Call, Certainty};

/// The program as whose command a rule sees a statement that a database's client is given.
pub(super) const SQL_PROGRAM: &str = "sql";
const UNKNOWN_WORD: &str = "a word that is shortened, or known only at run time, may make it match";

/// A short rule, with its patterns read.
struct Rule<'p> {
    written: &'p ShortRule,
    template: Template,
    exceptions: Exceptions,
    /// The script that it binds, or the programs whose names it spells out.
    targets: Vec<Target>,
}

/// How an operation meets a rule.
enum Meeting {
    Sure,
    /// It only may, for this reason.
    Possible(String),
}

impl Meeting {
    fn unless_guessed(is_guess: bool) -> Meeting {
        if is_guess {
            Meeting::Possible(UNKNOWN_WORD.to_owned())
        } else {
            Meeting::Sure
        }
    }
}

impl<'p> Rule<'p> {
    fn new(written: &'p ShortRule, folder: &Path, pinned: &Variables) -> Result<Rule<'p>, String> {
        let value_of = |name: &str| pinned.get(name).cloned();
        let binding = &written.binding;
        let template = with_plain_host(binding.template_with(&value_of)?.without_arguments());
        let targets = match &template.target {
            binding::Target::Script(path) => vec![Target::Script(Script::new(folder, path))],
            binding::Target::Programs(names) => {
                let literals = names.iter().filter_map(|name| name.literal());
                literals
                    .map(|name| Target::Program(name.to_owned()))
                    .collect()
            }
            binding::Target::Request(_) | binding::Target::Tools(_) => Vec::new(),
        };
        Ok(Rule {
            written,
            exceptions: Exceptions::of(binding, &template, &value_of)?,
            template,
            targets,
        })
    }

    /// Its targets, and the one that a wildcard makes of this run's program.
    fn targets_for(&self, run: &Run, step: Step<'_>) -> Vec<Target> {
        let mut targets = Vec::from_iter(
            self.targets
                .iter()
                .map(|target| target.resolved(step.observed.files)),
        );
        if let binding::Target::Programs(names) = &self.template.target
            && let Some(name) = run.program.known().map(program_name)
            && names
                .iter()
                .any(|glob| glob.literal().is_none() && glob.matches_program(&name))
        {
            targets.push(Target::Program(name));
        }
        targets
    }

    fn meets_run(&self, target: &Target, run: &Run, step: Step<'_>) -> Option<Meeting> {
        let is_unknown_program = !run.program.has_known_text() && !step.only_may_happen();
        let has_subcommand = is_unknown_program && has_subcommand_of(&self.template, run);
        let naming = target
            .naming(run, step)
            .or(has_subcommand.then_some(Naming::Could))?;
        if naming == Naming::Hinted && run.program.splits_freely() {
            return self.meets_hints(target.name(), &step.observed.observation.hints(run.words()));
        }
        let words = Vec::from_iter(
            run.arguments
                .iter()
                .map(|word| self.as_it_counts(word, step)),
        );
        let line = Line::new(target.name(), &words);
        let fit =
            restricts(&self.template, line).filter(|_| !self.exceptions.take_command(line))?;
        if naming == Naming::Is && !step.only_may_happen() {
            Some(Meeting::unless_guessed(fit.is_guess))
        } else {
            Some(Meeting::Possible(may_run(target.name(), step)))
        }
    }

    /// A rule that only asks would ask about nearly each `docker run "$IMAGE"`, if any value could be its
    /// flag. So it takes a value for a plain name, unless that stands alone with no quotes, or comes from
    /// text that holds the flag.
    fn as_it_counts(&self, word: &Word, step: Step<'_>) -> Word {
        let holds_flag = || {
            let hints = step.observed.observation.hints([word]);
            let mut names = self.template.required_flags().flat_map(|flag| &flag.names);
            names.any(|name| hints.mention(name.start()))
        };
        let stays = self.written.verdict != Otherwise::Confirm
            || word.known().is_some()
            || word.starts_unknown() && word.splits_freely()
            || holds_flag();
        if stays {
            word.clone()
        } else {
            word.with_names_for_unknowns()
        }
    }

    /// Text that cannot be read may run the program, if it holds all that the pattern spells out.
    fn meets_hints(&self, program: &str, hints: &Hints<'_>) -> Option<Meeting> {
        let has_flags = self.template.required_flags().all(|flag| {
            flag.names.iter().any(|name| hints.contain(name.start()))
                && has_literals(flag.value.as_slice(), hints)
        });
        let why = || {
            Meeting::Possible(format!(
                "text that is known only at run time may run `{program}`"
            ))
        };
        (hints.mention(program) && has_flags && has_literals(&self.template.words, hints)).then(why)
    }

    fn meets(
        &self,
        bindings: &Bindings<'_>,
        resolved: &Resolved,
        step: Step<'_>,
    ) -> Option<Meeting> {
        match (&step.operation.kind, &self.template.target) {
            (Kind::Run(run), binding::Target::Script(_) | binding::Target::Programs(_)) => {
                let targets = self.targets_for(run, step);
                let meetings = targets
                    .iter()
                    .filter_map(|target| self.meets_run(target, run, step));
                meetings.max_by_key(|meeting| matches!(meeting, Meeting::Sure))
            }
            (Kind::Statement(words), _)
                if self
                    .targets
                    .iter()
                    .any(|target| target.name() == SQL_PROGRAM) =>
            {
                let line = Line::new(SQL_PROGRAM, words);
                restricts(&self.template, line).filter(|_| !self.exceptions.take_command(line))?;
                Some(if step.only_may_happen() {
                    Meeting::Possible("it may run this statement".to_owned())
                } else {
                    Meeting::Sure
                })
            }
            (Kind::Evaluate(code), target) if code.may_start_programs => {
                let hints = step.observed.observation.hints([&code.text]);
                let client = matches!(target, binding::Target::Request(_)).then_some(HTTP_PROGRAM);
                let mut programs = self.targets.iter().map(Target::name).chain(client);
                programs.find_map(|program| self.meets_hints(program, &hints))
            }
            (Kind::Request(request), binding::Target::Request(_)) => {
                let request = resolved.request(step, request);
                let elsewhere = || {
                    let variable = resolved.changed.first()?;
                    fit_below_any_base(&self.written.binding, variable, request)
                };
                let fit = fit_request(&self.template, request, false, step)
                    .or_else(|| Some(elsewhere()?.guessed()));
                // For a rule, a parameter that it names and that is missing makes another request.
                let has_query = self.template.flags.iter().all(|flag| {
                    request.query.iter().any(|(name, _)| {
                        name.known().is_none_or(|name| flag.names[0].matches(name))
                    })
                });
                let fit = fit.filter(|fit| {
                    (has_query || fit.may_change_values) && !self.exceptions.take_request(request)
                })?;
                Some(Meeting::unless_guessed(
                    fit.is_guess || !has_query || step.only_may_happen(),
                ))
            }
            (Kind::Tool(tool), binding::Target::Tools(names)) => {
                let is_named = || bindings.names_tool(tool, step);
                let (found, name) = best_name(names, &self.exceptions, tool, step)?;
                if name.is_for_others() && is_named() {
                    return None;
                }
                Some(match found {
                    ToolMatch::Is => Meeting::Sure,
                    _ => Meeting::Possible(format!(
                        "the agent does not say whose tool `{}` is",
                        tool.name
                    )),
                })
            }
            _ => None,
        }
    }

    /// The call that the rule makes of the operation, if it meets it.
    fn call(&self, bindings: &Bindings<'_>, resolved: &Resolved, step: Step<'_>) -> Option<Call> {
        let reason = || self.written.reason();
        let meeting = self.meets(bindings, resolved, step)?;
        let is_sure = matches!(meeting, Meeting::Sure);
        let (verdict, why) = match meeting {
            Meeting::Sure => (self.written.verdict.verdict(), reason()),
            Meeting::Possible(why) => (Verdict::Confirm, format!("{why}: {}", reason())),
        };
        Some(Call {
            certainty: Certainty::Ruled {
                verdict,
                why,
                is_sure,
            },
            position: step.index,
            exception: pattern_for(step.operation),
            ..Call::exact(&self.written.id, "{}", step.operation.cwd.clone())
        })
    }
}

/// The compiler writes no pattern that cannot be read, so the bundle has been edited.
pub(super) fn unreadable(name: &str, why: &str) -> Call {
    Call {
        certainty: Certainty::Ruled {
            verdict: Verdict::Deny,
            why: format!("one of its patterns cannot be read: {why}"),
            is_sure: true,
        },
        ..Call::exact(name, "{}", None)
    }
}

impl Bindings<'_> {
    /// The calls that a rule with a template makes.
    pub(super) fn calls_of_rule(&self, written: &ShortRule, observed: &Observed<'_>) -> Vec<Call> {
        let rule = match Rule::new(written, &self.folder, &self.pinned) {
            Ok(rule) => rule,
            Err(why) => return vec![unreadable(&written.id, &why)],
        };
        // Each has its own reading, so that adding one changes nothing that another matches.
        let resolved = Resolved::new(written.binding.variable(), &self.pinned, observed);
        let steps = observed.steps();
        steps
            .filter_map(|step| rule.call(self, &resolved, step))
            .collect()
    }
}
