//! Sorts the words of a call into a template's flags and the positional words.

use skillguard_format::binding::{Piece, Template};
use skillguard_observe::{KnownOptions, Word};

use super::certainty::shown;

/// A word that is no flag and no flag's value.
#[derive(Clone)]
pub(super) struct Positional {
    pub word: Word,
    /// It starts with an unknown part, and so may turn out to be a flag.
    pub may_be_flag: bool,
}

impl Positional {
    pub fn plain(word: Word) -> Positional {
        Positional {
            word,
            may_be_flag: false,
        }
    }
}

/// One way to read a call's words for one template.
#[derive(Default)]
pub(super) struct Sorted {
    /// For each of the template's flags, the value of each mention.
    pub flags: Vec<Vec<Option<Word>>>,
    pub positional: Vec<Positional>,
    pub doubts: Vec<String>,
    /// The name of one of its flags is known only at run time.
    pub has_unknown_flag: bool,
    /// How many undeclared flags stand before a word that may or may not be their value.
    pub ambiguous_flags: u32,
}

fn is_flag(word: &Word) -> bool {
    let is_number = word.known().is_some_and(|text| text.parse::<f64>().is_ok());
    word.known_start().starts_with('-') && !word.is("-") && !is_number
}

/// The name of a file is not taken for a flag, although a file can be named like one.
fn may_be_flag(word: &Word) -> bool {
    word.starts_unknown()
        && word
            .extents()
            .next()
            .is_some_and(|extent| extent.may_hold_slash())
}

/// Bit `n` of `takes_value` says whether the `n`th ambiguous flag takes the word after it.
pub(super) fn sort(
    template: &Template,
    words: &[Word],
    options: KnownOptions,
    takes_value: u32,
) -> Sorted {
    let mut sorter = Sorter {
        template,
        rest: words,
        options,
        takes_value,
        sorted: Sorted {
            flags: vec![Vec::new(); template.flags.len()],
            ..Sorted::default()
        },
    };
    while let Some(word) = sorter.next_word() {
        sorter.word(word);
    }
    sorter.sorted
}

struct Sorter<'a> {
    template: &'a Template,
    rest: &'a [Word],
    options: KnownOptions,
    takes_value: u32,
    sorted: Sorted,
}

impl<'a> Sorter<'a> {
    fn next_word(&mut self) -> Option<&'a Word> {
        let (word, rest) = self.rest.split_first()?;
        self.rest = rest;
        Some(word)
    }

    /// The position of the declared flag that has a spelling which `accepts` takes.
    fn find_flag(&self, accepts: impl Fn(&str) -> bool) -> Option<usize> {
        let mut flags = self.template.flags.iter();
        flags.position(|flag| flag.names.iter().any(|name| accepts(name)))
    }

    fn word(&mut self, word: &'a Word) {
        let (name, attached) = match word.split_once("=") {
            Some((name, value)) => (name, Some(value)),
            None => (word.clone(), None),
        };
        let is_long = name.known_start().starts_with("--");
        let is_short_for =
            |flag: &str| is_long && name.known().is_some_and(|name| flag.starts_with(name));
        if word.is("--") {
            self.end_of_flags(word);
        } else if let Some(flag) = self.find_flag(|flag| name.is(flag)) {
            self.declared_flag(flag, attached);
        } else if !is_flag(word) {
            self.options = self.options.after(word);
            self.sorted.positional.push(Positional {
                word: word.clone(),
                may_be_flag: may_be_flag(word),
            });
        } else if let Some(flag) = self.find_flag(is_short_for) {
            self.sorted
                .doubts
                .push(format!("`{name}` may be short for a declared flag"));
            self.declared_flag(flag, attached);
        } else if is_long {
            self.undeclared_flag(&name, attached.is_some());
        } else {
            self.cluster(word);
        }
    }

    fn end_of_flags(&mut self, dashes: &Word) {
        let literal = [Piece::Literal("--".to_owned())];
        if self
            .template
            .words
            .iter()
            .any(|word| word.pieces == literal)
        {
            self.sorted
                .positional
                .push(Positional::plain(dashes.clone()));
        }
        let rest = std::mem::take(&mut self.rest).iter().cloned();
        self.sorted.positional.extend(rest.map(Positional::plain));
    }

    fn declared_flag(&mut self, flag: usize, attached: Option<Word>) {
        let value = match attached {
            None if self.template.flags[flag].value.is_some() => self.next_word().cloned(),
            attached => attached,
        };
        self.sorted.flags[flag].push(value);
    }

    /// Short flags in one word, such as `-fy` or `-n5`.
    fn cluster(&mut self, word: &Word) {
        let start = word.known_start();
        // An undeclared flag may take the rest of the word as its value, unless it is a known switch.
        let mut may_be_in_value = false;
        for (at, letter) in start.char_indices().skip(1) {
            let name = format!("-{letter}");
            let rest = word.strip_prefix(&start[..at + letter.len_utf8()]);
            let rest = rest.filter(|rest| !rest.is(""));
            let Some(flag) = self.find_flag(|flag| flag == name) else {
                let is_switch = self.options.takes_next_word(&name) == Some(false);
                if is_switch || !may_be_in_value || rest.is_none() {
                    self.undeclared_flag(&Word::new(&name), rest.is_some());
                }
                may_be_in_value |= !is_switch;
                continue;
            };
            if may_be_in_value {
                self.sorted
                    .doubts
                    .push(format!("`{}` may hold a declared flag", shown(word)));
            }
            if self.template.flags[flag].value.is_some() {
                return self.declared_flag(flag, rest);
            }
            self.declared_flag(flag, None);
        }
        if word.known().is_none() && !may_be_in_value {
            self.undeclared_flag(word, false);
        }
    }

    fn undeclared_flag(&mut self, name: &Word, has_value: bool) {
        self.sorted.has_unknown_flag |= name.known().is_none();
        if !self.template.open {
            self.sorted
                .doubts
                .push(format!("`{}` is not declared", shown(name)));
        }
        let Some(next) = self
            .rest
            .first()
            .filter(|next| !has_value && !is_flag(next))
        else {
            return;
        };
        // A table that is wrong must not hide a call, so it never takes a known word away.
        let takes_next = match name
            .known()
            .and_then(|name| self.options.takes_next_word(name))
        {
            Some(false) => false,
            Some(true) if next.known().is_none() && !next.splits() => true,
            Some(true) | None => {
                let bit = self.takes_value.checked_shr(self.sorted.ambiguous_flags);
                self.sorted.ambiguous_flags += 1;
                bit.is_some_and(|bits| bits & 1 == 1)
            }
        };
        // A value that splits may leave further words behind.
        if takes_next && let Some(value) = self.next_word().filter(|value| value.splits_freely()) {
            self.sorted
                .positional
                .push(Positional::plain(value.clone()));
        }
    }
}
