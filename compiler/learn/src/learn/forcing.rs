//! The learnt rules on forcing. A command passes with any further words, and these keep `--force` out of that.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_format::spelling::{joined, quoted};
use skillguard_observe::only_reads;

use super::rules::except;
use crate::commands::{Command, is_pattern};
use crate::corpus::Judged;
use crate::names::dashed;

/// The label of the rules on `--force`.
const FORCED: &str = "forced";
const BECAUSE: &str = "because \"it was never forced before\"";
const PROGRAMS_IN_ONE_RULE: usize = 12;

#[derive(Default)]
pub(super) struct Forcing {
    /// The programs that may change things.
    programs: BTreeSet<String>,
    /// By program, the patterns of its commands that were seen with `--force` or its like.
    forced: BTreeMap<String, BTreeSet<String>>,
    /// By program and then by subcommand that changes things, whether `-f` is new to that. Elsewhere the
    /// flag mostly names a file.
    verbs: BTreeMap<String, BTreeMap<String, bool>>,
}

fn label_of(program: &str) -> String {
    format!("{FORCED}-{}", dashed(program))
}

fn is_force(word: &str) -> bool {
    word == "--force" || word.starts_with('-') && !word.starts_with("--") && word.contains('f')
}

impl Forcing {
    pub fn add(&mut self, command: &Command) {
        let program = &command.program;
        if only_reads(program) {
            return;
        }
        self.programs.insert(program.clone());
        let words = || command.start.iter().chain(&command.rest);
        for word in words().filter(|word| word.starts_with("--force")) {
            let flag = word.split('=').next().unwrap_or(word);
            let start = command.start.iter().filter(|other| *other != word);
            let start = joined([program].into_iter().chain(start), " ");
            let value = if flag == word { "" } else { "=*" };
            let patterns = self.forced.entry(program.clone()).or_default();
            patterns
                .extend(Some(format!("{start} {flag}{value} ...")).filter(|one| is_pattern(one)));
        }
        if let Some(verb) = command.changing_verb() {
            let verbs = self.verbs.entry(program.clone()).or_default();
            *verbs.entry(verb.to_owned()).or_insert(true) &= !words().any(|word| is_force(word));
        }
    }

    /// Drops what has asked about the call, and gives whether there was any.
    pub fn admit(&mut self, judged: &Judged<'_>) -> bool {
        let mut is_changed = false;
        for (call, _) in &judged.outcome.decided {
            let of_label = |program: &String, _: &mut _| label_of(program) == call.action;
            is_changed |= self.verbs.extract_if(.., of_label).count() > 0;
            if call.action == FORCED
                && let Some(command) = Command::of(&judged.observed.observation, call)
            {
                is_changed |= self.programs.remove(&command.program);
            }
        }
        is_changed
    }

    pub fn source(&self) -> String {
        let mut rules = Vec::new();
        for programs in Vec::from_iter(&self.programs).chunks(PROGRAMS_IN_ONE_RULE) {
            let forced = programs
                .iter()
                .filter_map(|program| self.forced.get(*program));
            let pattern = format!("{} --force* ...", joined(programs, "|"));
            rules.push((FORCED.to_owned(), pattern, except(forced.flatten())));
        }
        for (program, verbs) in &self.verbs {
            let never_forced = verbs.iter().filter(|(_, is_new)| **is_new);
            let verbs = joined(never_forced.map(|(verb, _)| verb), "|");
            if !verbs.is_empty() {
                let pattern = format!("{program} ** {verbs} -f ...");
                rules.push((label_of(program), pattern, String::new()));
            }
        }
        let rules = rules.iter().filter(|(_, pattern, _)| is_pattern(pattern));
        let line = |(label, pattern, except): &(String, String, String)| {
            format!(
                "confirm {label}: command {}{except} {BECAUSE}\n",
                quoted(pattern)
            )
        };
        rules.map(line).collect()
    }
}
