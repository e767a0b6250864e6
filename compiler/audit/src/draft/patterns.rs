//! Spells commands as patterns, and joins those that differ in one word.

use std::collections::BTreeSet;

use skillguard_format::spelling::joined;

use crate::conduct::CommandWords;

/// A pattern for the words after a program, as in `[--account *] board|card list ...`.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Pattern {
    options: BTreeSet<String>,
    /// The choices for each subcommand.
    subcommands: Vec<BTreeSet<String>>,
    flags: BTreeSet<String>,
    /// Further words may follow.
    is_open: bool,
}

impl Pattern {
    pub fn of(words: &CommandWords) -> Pattern {
        let choices = |word: &String| word.split('|').map(str::to_owned).collect();
        let mut options = BTreeSet::from_iter(words.options.iter().cloned());
        options.retain(|option| {
            words
                .flag
                .as_ref()
                .is_none_or(|flag| !option.contains(flag))
        });
        Pattern {
            options,
            subcommands: words.subcommands.iter().map(choices).collect(),
            flags: words.flag.iter().cloned().collect(),
            is_open: true,
        }
    }

    /// For a call with nothing after its program, or with only these flags.
    pub fn only_flags(flags: &[&str]) -> Pattern {
        Pattern {
            options: BTreeSet::new(),
            subcommands: Vec::new(),
            flags: flags.iter().map(|flag| (*flag).to_owned()).collect(),
            is_open: false,
        }
    }

    pub fn open(self) -> Pattern {
        Pattern {
            is_open: true,
            ..self
        }
    }

    pub fn close(&mut self) {
        self.is_open = false;
    }

    /// Whether it takes every call that has these words.
    pub fn covers(&self, words: &CommandWords) -> bool {
        let takes = |(choices, word): (&BTreeSet<String>, &String)| {
            choices.contains("*") || word.split('|').any(|word| choices.contains(word))
        };
        let has_flag = self.flags.is_empty()
            || words
                .flag
                .as_ref()
                .is_some_and(|flag| self.flags.contains(flag));
        (self.is_open || self.subcommands.len() == words.subcommands.len() && !words.is_free())
            && has_flag
            && self.subcommands.len() <= words.subcommands.len()
            && self.subcommands.iter().zip(&words.subcommands).all(takes)
    }

    /// The pattern that takes the calls of both, if they differ only in one subcommand or in their flags.
    fn joined_with(&self, other: &Pattern) -> Option<Pattern> {
        let pairs = || self.subcommands.iter().zip(&other.subcommands);
        let differences = pairs().filter(|(one, other)| one != other).count()
            + usize::from(self.flags != other.flags);
        let is_alike = self.subcommands.len() == other.subcommands.len()
            && self.flags.is_empty() == other.flags.is_empty()
            && self
                .flags
                .union(&other.flags)
                .all(|flag| self.flags == other.flags || !flag.contains(' '))
            && self.is_open == other.is_open
            && pairs().all(|(one, other)| one.contains("*") == other.contains("*"));
        // An option that one declares with a value and the other without cannot be declared twice.
        let options: BTreeSet<String> = self.options.union(&other.options).cloned().collect();
        let names: BTreeSet<_> = options
            .iter()
            .filter_map(|option| option.split([' ', ']']).next())
            .collect();
        (is_alike && differences <= 1 && names.len() == options.len()).then(|| Pattern {
            subcommands: pairs()
                .map(|(one, other)| one.union(other).cloned().collect())
                .collect(),
            flags: self.flags.union(&other.flags).cloned().collect(),
            is_open: self.is_open,
            options,
        })
    }

    /// `program` is empty in the pattern of a script.
    pub fn spelled(&self, program: &str) -> String {
        let mut words = vec![program.to_owned()];
        words.extend(self.options.iter().cloned());
        words.extend(self.subcommands.iter().map(|choices| joined(choices, "|")));
        words.push(joined(&self.flags, "|"));
        words.extend(self.is_open.then(|| "...".to_owned()));
        joined(words.iter().filter(|word| !word.is_empty()), " ")
    }
}

/// Fewer patterns that take the same calls.
pub(super) fn join_alike(mut patterns: Vec<Pattern>) -> Vec<Pattern> {
    loop {
        let count = patterns.len();
        let mut fewer: Vec<Pattern> = Vec::new();
        for pattern in patterns {
            let joins = |kept: &mut Pattern| kept.joined_with(&pattern).map(|both| *kept = both);
            if fewer.iter_mut().find_map(joins).is_none() {
                fewer.push(pattern);
            }
        }
        if fewer.len() == count {
            return fewer;
        }
        patterns = fewer;
    }
}
