//! The calls that a binding matches, in one form for all four kinds of binding.

/// The pattern of a call. For HTTP, the host and the segments of the path are its words, and the
/// parameters of the query are its flags.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template {
    /// What is called, such as `command git`. Templates with different targets never match the same
    /// call.
    pub target: String,
    /// The words that are not flags, in order.
    pub words: Vec<Word>,
    /// The flags, which a call may give in any order.
    pub flags: Vec<Flag>,
    /// Whether further words and flags are let through, which is written `...`.
    pub open: bool,
}

/// Literal text and `{argument}` places, with no space between them.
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
}

/// A flag such as `--yes` or `--to {to}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// Its spellings, such as `-y` and `--yes`.
    pub names: Vec<String>,
    /// The word that goes with it, if it takes one.
    pub value: Option<Word>,
    /// Whether a call may leave it out.
    pub optional: bool,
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
                arguments.extend(value.arguments().map(|name| (name, flag.optional)));
            }
        }
        arguments
    }

    /// How many words every matching call must spell exactly: literal words, the names of flags, and
    /// their literal values. When two templates match a call, the one with more of these wins.
    pub fn literal_words(&self) -> usize {
        let required_words = self.words.iter().filter(|word| !word.optional);
        let flag_values = self.required_flags().filter_map(|flag| flag.value.as_ref());
        let literals = required_words.chain(flag_values).filter_map(Word::literal);
        literals.count() + self.required_flags().count()
    }

    pub(super) fn required_flags(&self) -> impl Iterator<Item = &Flag> {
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
    /// Its longest spelling.
    pub fn longest_name(&self) -> &str {
        let longest = self.names.iter().max_by_key(|name| name.len());
        longest.map_or("", String::as_str)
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
    /// The text of the word, if it has no argument in it.
    pub(super) fn literal(&self) -> Option<&str> {
        match self.pieces.as_slice() {
            [Piece::Literal(text)] => Some(text),
            _ => None,
        }
    }

    /// The names of the arguments in it.
    fn arguments(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Argument(name) => Some(name.as_str()),
            Piece::Literal(_) => None,
        })
    }
}
