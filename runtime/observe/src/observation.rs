//! All that was observed of one call, and the text that lies behind its unknown words.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use crate::operation::{Kind, Operation};
use crate::word::{Origin, Word};

/// The most operations that are followed back from one word, before the whole call is taken.
const MAX_FOLLOWED: usize = 64;

#[derive(Debug, Default)]
pub struct Observation {
    /// The command line.
    pub text: String,
    /// In the order in which they start.
    pub operations: Vec<Operation>,
    /// Each working folder that the call may be in. An empty path stands for an unknown one.
    pub folders: Vec<PathBuf>,
    /// The name of each variable that it sets, with the value if that is known.
    pub assignments: Vec<(String, Option<String>)>,
    /// The highest `$N` that it reads of its own arguments, or 0.
    pub highest_argument: usize,
    /// Part of the call is nested too deep, or is too much work to read. An `Evaluate` of the whole
    /// command line stands for that part.
    pub exceeds_limits: bool,
}

/// The text of a call that may have gone into some words. It is the only evidence of what an unknown
/// word is: `$(which git)` hints at `git`, and `$EDITOR` hints at nothing.
#[derive(Debug, Default)]
pub struct Hints<'a> {
    text: String,
    /// The whole command line, if any of it may have gone into the words.
    whole_call: &'a str,
}

impl Observation {
    /// The known text of `words`, and of all that their unknown parts come from.
    pub fn hints<'a>(&'a self, words: impl IntoIterator<Item = &'a Word>) -> Hints<'a> {
        let mut hints = Hints::default();
        let mut followed = BTreeSet::new();
        let mut pending: Vec<&Word> = words.into_iter().collect();
        while let Some(word) = pending.pop() {
            hints.add(&word.to_string());
            for origin in word.unknown_origins() {
                match origin {
                    Origin::Choice(choice) => hints.add(&choice.to_string()),
                    Origin::File(path) => hints.add(&path.to_string_lossy()),
                    Origin::Output(index) if followed.len() < MAX_FOLLOWED => {
                        if followed.insert(*index) {
                            pending.extend(self.words_given_to(*index));
                        }
                    }
                    Origin::Output(_) | Origin::Anywhere => hints.whole_call = &self.text,
                    Origin::Written | Origin::Variable(_) | Origin::Argument | Origin::Computed => {
                    }
                }
            }
        }
        hints
    }

    /// The arguments and the input of the `Run` at `index`.
    fn words_given_to(&self, index: usize) -> Vec<&Word> {
        match self.operations.get(index).map(|operation| &operation.kind) {
            Some(Kind::Run(run)) => run.arguments.iter().chain(run.input.as_deref()).collect(),
            _ => Vec::new(),
        }
    }
}

impl Hints<'_> {
    pub fn of_text(text: &str) -> Hints<'_> {
        Hints {
            text: text.to_owned(),
            whole_call: "",
        }
    }

    fn add(&mut self, text: &str) {
        self.text += text;
        self.text.push('\n');
    }

    /// Whether `text` stands anywhere in them.
    pub fn contain(&self, text: &str) -> bool {
        self.text.contains(text) || self.whole_call.contains(text)
    }

    /// Whether `name` stands in them as a whole name: `git` does in `bin/git`, but not in `digit`,
    /// `git-lfs` or `git/config`.
    pub fn mention(&self, name: &str) -> bool {
        self.hold(name, |before, after| {
            !before.ends_with(is_in_name)
                && !after.starts_with(|c| is_in_name(c) || c == '-' || c == '/')
        })
    }

    /// Whether the absolute `path`, or a path below it, stands in them.
    pub fn mention_path(&self, path: &str) -> bool {
        // `$HOME/guard` has two slashes in it if `HOME` ends with one.
        let tidied = Hints {
            text: self.text.replace("//", "/"),
            whole_call: self.whole_call,
        };
        let continues = |c| is_in_name(c) || c == '-' || c == '.';
        tidied.hold(path, |before, after| {
            !before.ends_with(is_in_name) && !after.starts_with(continues)
        })
    }

    /// Whether `wanted` stands in them at a place where `accepts` takes the text before and after it.
    fn hold(&self, wanted: &str, accepts: impl Fn(&str, &str) -> bool) -> bool {
        [&self.text, self.whole_call].iter().any(|text| {
            let mut places = text.match_indices(wanted);
            places.any(|(at, _)| accepts(&text[..at], &text[at + wanted.len()..]))
        })
    }
}

/// All of the text.
impl fmt::Display for Hints<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.text, self.whole_call)
    }
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
