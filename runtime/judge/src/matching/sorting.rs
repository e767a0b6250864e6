//! Sorts the words of a call into a template's flags and the positional words.

use skillguard_format::binding::{Glob, Piece, Template};
use skillguard_observe::{KnownOptions, Word};

use super::certainty::shown;
use super::verbs::is_product;

/// A word that is no flag and no flag's value.
#[derive(Clone)]
pub(super) struct Positional {
    pub word: Word,
    /// It starts with an unknown part, and so may turn out to be a flag.
    pub may_be_flag: bool,
    /// It stands after `--`.
    pub is_after_flags: bool,
    /// It is the first, and names one of the program's products.
    pub is_product: bool,
}

/// What a template is matched for, which decides how doubts are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// For an action. What is not understood is a doubt.
    Action,
    /// For a short rule. Undeclared flags are ignored.
    Restrict,
    /// The same, where a flag also counts if a word only may be short for it, or may hold it.
    RestrictLoosely,
    /// For an `except`.
    Permit,
}

impl Purpose {
    pub fn restricts(self) -> bool {
        matches!(self, Purpose::Restrict | Purpose::RestrictLoosely)
    }
}

/// The words of one command, after the program's name.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    pub program: &'a str,
    pub words: &'a [Word],
    pub options: KnownOptions,
}

impl<'a> Line<'a> {
    pub fn new(program: &'a str, words: &'a [Word]) -> Line<'a> {
        let options = KnownOptions::of(program);
        Line {
            program,
            words,
            options,
        }
    }
}

/// The most letters that are surely taken for short flags in one word. `-force` may be one flag.
const MAX_CLUSTER: usize = 4;

impl Positional {
    pub fn plain(word: Word) -> Positional {
        Positional {
            word,
            may_be_flag: false,
            is_after_flags: false,
            is_product: false,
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
    word.may_start_anywhere()
}

/// Bit `n` of `takes_value` says whether the `n`th ambiguous flag takes the word after it.
pub(super) fn sort(
    template: &Template,
    line: Line<'_>,
    purpose: Purpose,
    takes_value: u32,
) -> Sorted {
    let mut sorter = Sorter {
        template,
        program: line.program,
        rest: line.words,
        options: line.options,
        purpose,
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
    program: &'a str,
    rest: &'a [Word],
    options: KnownOptions,
    purpose: Purpose,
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
    fn find_flag(&self, accepts: impl Fn(&Glob) -> bool) -> Option<usize> {
        let mut flags = self.template.flags.iter();
        flags.position(|flag| flag.names.iter().any(&accepts))
    }

    fn word(&mut self, word: &'a Word) {
        let (name, attached) = match word.split_once("=") {
            Some((name, value)) => (name, Some(value)),
            None => (word.clone(), None),
        };
        let is_long = name.known_start().starts_with("--");
        let is_short_for = |flag: &Glob| {
            let rest = name
                .known()
                .and_then(|name| flag.start().strip_prefix(name));
            // `--force` is a flag of its own beside `--force-with-lease`, so a rule does not ask about it.
            let is_first_word = rest.is_some_and(|rest| rest.starts_with('-'))
                && name.known_start().matches('-').count() == 2;
            match self.purpose {
                Purpose::Restrict => false,
                Purpose::RestrictLoosely if is_first_word => false,
                _ => is_long && rest.is_some(),
            }
        };
        if word.is("--") {
            self.end_of_flags(word);
        } else if let Some(flag) =
            self.find_flag(|flag| name.known().is_some_and(|name| flag.matches(name)))
        {
            self.declared_flag(flag, attached);
        } else if !is_flag(word) {
            self.options = self.options.after(word);
            let is_first = self.sorted.positional.is_empty();
            self.sorted.positional.push(Positional {
                may_be_flag: may_be_flag(word),
                is_product: is_first && is_product(self.program, word.known_start()),
                ..Positional::plain(word.clone())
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
        self.sorted.positional.extend(rest.map(|word| Positional {
            is_after_flags: true,
            ..Positional::plain(word)
        }));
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
        let letters = start.trim_start_matches('-');
        let is_cluster =
            letters.len() <= MAX_CLUSTER && letters.chars().all(|c| c.is_ascii_alphabetic());
        for (at, letter) in start.char_indices().skip(1) {
            let name = format!("-{letter}");
            let rest = word.strip_prefix(&start[..at + letter.len_utf8()]);
            let rest = rest.filter(|rest| !rest.is(""));
            let found = self.find_flag(|flag| flag.matches(&name));
            let is_ignored = may_be_in_value && self.purpose == Purpose::Restrict && !is_cluster;
            let Some(flag) = found.filter(|_| !is_ignored) else {
                let takes_value = self.options.takes_next_word(&name);
                if takes_value == Some(true) && rest.is_some() && self.purpose != Purpose::Action {
                    return self.undeclared_flag(&Word::new(&name), true);
                }
                let is_switch = takes_value == Some(false);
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

    /// Whether the word may be a flag that an `except` requires. In `git clean -e -n`, the `-n` is only
    /// the value of the flag before it.
    fn is_needed_to_permit(&self, word: &Word) -> bool {
        let name = word.known_start().split('=').next().unwrap_or_default();
        let is_in_cluster = |flag: &Glob| {
            let mut letters = name.chars().skip(1);
            !name.starts_with("--") && letters.any(|letter| flag.matches(&format!("-{letter}")))
        };
        let mut required = self.template.required_flags().flat_map(|flag| &flag.names);
        self.purpose == Purpose::Permit
            && required.any(|flag| flag.matches(name) || is_in_cluster(flag))
    }

    fn undeclared_flag(&mut self, name: &Word, has_value: bool) {
        self.sorted.has_unknown_flag |= name.known().is_none();
        if !self.template.open {
            self.sorted
                .doubts
                .push(format!("`{}` is not declared", shown(name)));
        }
        let may_be_value = |next: &&Word| !is_flag(next) || self.is_needed_to_permit(next);
        let Some(next) = self
            .rest
            .first()
            .filter(may_be_value)
            .filter(|_| !has_value)
        else {
            return;
        };
        // A table that is wrong must not hide an action, so there it never takes a known word away.
        let takes_next = match name
            .known()
            .and_then(|name| self.options.takes_next_word(name))
        {
            Some(false) => false,
            Some(true) if next.known().is_none() && !next.splits() => true,
            Some(true) if self.purpose != Purpose::Action => true,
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
