//! The calls that a binding matches, in one form for scripts, commands, requests and tools.

use super::{Glob, ToolName};

/// What a binding calls.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The script at this path in the skill.
    Script(String),
    /// A program with one of these names.
    Programs(Vec<Glob>),
    /// A request with this method, or with `ANY`.
    Request(String),
    /// A tool with one of these names.
    Tools(Vec<ToolName>),
}

impl Default for Target {
    fn default() -> Target {
        Target::Programs(Vec::new())
    }
}

/// The pattern of a call. For HTTP, the host and the segments of the path are its words, and the
/// parameters of the query are its flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    pub target: Target,
    /// The words that are not flags, in order.
    pub words: Vec<Word>,
    /// The flags, which a call may give in any order.
    pub flags: Vec<Flag>,
    /// Whether further words and flags are let through, which is written `...`.
    pub open: bool,
}

/// Literal text, wildcards and `{argument}` places, with no space between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    pub pieces: Vec<Piece>,
    /// Whether a call may leave it out.
    pub optional: bool,
}

/// A part of a [`Word`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Literal(String),
    /// `{name}`: any text, which becomes the argument of that name.
    Argument(String),
    /// `*`: any text.
    AnyText,
    /// `**`: any run of words. It is the only piece of its word.
    AnyWords,
    /// `a|b`: the pieces of one of these. It is the only piece of its word.
    Choice(Vec<Vec<Piece>>),
}

/// A flag such as `--yes` or `--to {to}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// Its spellings, such as `-y` and `--yes`.
    pub names: Vec<Glob>,
    /// The word that goes with it, if it takes one.
    pub value: Option<Word>,
    /// Whether a call may leave it out.
    pub optional: bool,
    /// Whether a call may give it any number of times, which is written `[--to {to}]...`.
    pub repeats: bool,
}

impl Template {
    /// The arguments that the template fills, with whether a call may leave each out.
    pub fn arguments(&self) -> Vec<(&str, bool)> {
        let mut arguments = Vec::new();
        for word in &self.words {
            arguments.extend(word.arguments().map(|name| (name, word.optional)));
        }
        for flag in &self.flags {
            if let Some(value) = &flag.value {
                // A flag that repeats fills its list even if it is left out.
                let optional = flag.optional && !flag.repeats;
                arguments.extend(value.arguments().map(|name| (name, optional)));
            }
        }
        arguments
    }

    /// How many words every matching call must spell exactly: literal words, the names of flags, and
    /// their literal values. When two templates match a call, the one with more of these wins.
    pub fn literal_words(&self) -> usize {
        let required_words = self.words.iter().filter(|word| !word.optional);
        let flag_values = self.required_flags().filter_map(|flag| flag.value.as_ref());
        let literals = required_words
            .chain(flag_values)
            .filter(|word| word.is_spelled_out());
        literals.count()
            + self
                .required_flags()
                .filter(|flag| flag.is_spelled_out())
                .count()
    }

    /// Whether it has a wildcard, or a choice of anything but the spellings of a flag.
    pub fn has_pattern(&self) -> bool {
        let of_target = match &self.target {
            Target::Script(_) => false,
            Target::Programs(names) => {
                !matches!(names.as_slice(), [only] if only.literal().is_some())
            }
            Target::Request(method) => method == super::ANY_METHOD,
            Target::Tools(names) => !matches!(names.as_slice(), [only] if !only.has_wildcard()),
        };
        let mut names = self.flags.iter().flat_map(|flag| &flag.names);
        let values = self.flags.iter().flat_map(|flag| &flag.value);
        let mut pieces = self
            .words
            .iter()
            .chain(values)
            .flat_map(|word| &word.pieces);
        of_target
            || names.any(|name| name.literal().is_none())
            || pieces.any(|piece| !matches!(piece, Piece::Literal(_) | Piece::Argument(_)))
    }

    /// The same template with `*` for each `{x}`, for where there is no argument to fill.
    #[must_use]
    pub fn without_arguments(mut self) -> Template {
        fn forget(pieces: &mut [Piece]) {
            for piece in pieces {
                match piece {
                    Piece::Argument(_) => *piece = Piece::AnyText,
                    Piece::Choice(choices) => choices.iter_mut().for_each(|choice| forget(choice)),
                    Piece::Literal(_) | Piece::AnyText | Piece::AnyWords => {}
                }
            }
        }
        let values = self.flags.iter_mut().flat_map(|flag| &mut flag.value);
        for word in self.words.iter_mut().chain(values) {
            forget(&mut word.pieces);
        }
        self
    }

    pub fn required_flags(&self) -> impl Iterator<Item = &Flag> {
        self.flags.iter().filter(|flag| !flag.optional)
    }

    /// This template's flag that shares a spelling with `wanted`.
    pub(super) fn flag_like(&self, wanted: &Flag) -> Option<&Flag> {
        self.flags
            .iter()
            .find(|flag| flag.names.iter().any(|name| wanted.names.contains(name)))
    }
}

impl Flag {
    /// Its longest spelling, up to any wildcard.
    pub fn longest_name(&self) -> &str {
        let starts = self.names.iter().map(Glob::start);
        starts.max_by_key(|name| name.len()).unwrap_or("")
    }

    /// Whether it has a spelling with no wildcard.
    pub fn is_spelled_out(&self) -> bool {
        self.names.iter().any(|name| name.literal().is_some())
    }

    /// Whether it is a switch that fills the argument of this name, as `--dry-run` fills `dry_run`.
    pub fn is_switch_for(&self, argument: &str) -> bool {
        self.value.is_none() && is_same_name(self.longest_name().trim_start_matches('-'), argument)
    }
}

/// Whether two names of an argument differ only in `-` and `_`.
pub fn is_same_name(first: &str, second: &str) -> bool {
    first.replace('-', "_") == second.replace('-', "_")
}

impl Word {
    /// The text of the word, if it is nothing but one literal text.
    pub fn literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// The pieces of each of its choices. A word with no `|` has one.
    pub fn choices(&self) -> &[Vec<Piece>] {
        match self.pieces.as_slice() {
            [Piece::Choice(choices)] => choices,
            _ => std::slice::from_ref(&self.pieces),
        }
    }

    /// Whether each of its choices is literal text.
    pub fn is_spelled_out(&self) -> bool {
        let mut choices = self.choices().iter();
        choices.all(|choice| matches!(choice.as_slice(), [Piece::Literal(_)]))
    }

    /// Whether it is `**`.
    pub fn is_run(&self) -> bool {
        self.pieces == [Piece::AnyWords]
    }

    /// The names of the arguments in it.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        self.choices()
            .iter()
            .flatten()
            .filter_map(|piece| match piece {
                Piece::Argument(name) => Some(name.as_str()),
                Piece::Literal(_) | Piece::AnyText | Piece::AnyWords | Piece::Choice(_) => None,
            })
    }

    /// For each choice, the texts that it matches.
    pub fn globs(&self) -> impl Iterator<Item = Glob> {
        self.choices().iter().map(|choice| Glob::of_pieces(choice))
    }
}
