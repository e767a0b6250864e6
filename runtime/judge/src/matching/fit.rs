//! How the words of a call fit a template. A word that is in doubt makes a doubtful fit, never no fit.

use std::cmp::Reverse;

use skillguard_format::binding::{self, Flag, Piece, Template};
use skillguard_observe::{KnownOptions, Word};

use super::certainty::{RUN_TIME, shown};
use super::sorting::{Positional, Sorted, sort};
use super::values::Filled;

/// Each undeclared flag may or may not take the next word, and both readings are tried for this many.
const MAX_AMBIGUOUS_FLAGS: u32 = 6;
/// The search for the places of the positional words gives up after this many steps, or this deep.
const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, Default)]
pub(super) struct Fit {
    pub values: Vec<(String, Filled)>,
    /// What was not understood. Any doubt makes the call unresolved.
    pub doubts: Vec<String>,
    /// A word that is known only at run time may give any argument another value.
    pub may_change_values: bool,
    /// The arguments of flags that such a word may be, or may repeat.
    pub may_change_flags: Vec<String>,
    /// How many of the template's literal words the call is known to have.
    pub literals: usize,
    /// An unknown word was taken for a literal one, so the call only may be this one.
    pub is_guess: bool,
}

/// What becomes of words that the template has no place for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extra {
    Fine,
    Doubtful,
    NoFit,
}

fn is_literal(pattern: &binding::Word) -> bool {
    argument_names(pattern).next().is_none()
}

fn argument_names(pattern: &binding::Word) -> impl Iterator<Item = &String> {
    pattern.pieces.iter().filter_map(|piece| match piece {
        Piece::Argument(name) => Some(name),
        Piece::Literal(_) => None,
    })
}

impl Fit {
    pub fn with_doubt(mut self, why: impl Into<String>) -> Fit {
        self.doubts.push(why.into());
        self
    }

    fn guessed(mut self) -> Fit {
        self.is_guess = true;
        self
    }

    /// The lowest is the best.
    fn rank(&self) -> (bool, usize, Reverse<usize>) {
        (self.is_guess, self.doubts.len(), Reverse(self.literals))
    }

    fn with_unknown(mut self, pattern: &binding::Word) -> Fit {
        let unknown = argument_names(pattern).map(|name| (name.clone(), Filled::Unknown));
        self.values.extend(unknown);
        self
    }

    /// Puts one word into one place of the template.
    pub fn with_word(self, pattern: &binding::Word, word: &Word) -> Option<Fit> {
        match word.known() {
            Some(text) => self.with_text(pattern, text),
            None => self.with_partly_unknown(pattern, word),
        }
    }

    fn with_text(mut self, pattern: &binding::Word, mut text: &str) -> Option<Fit> {
        self.literals += usize::from(!pattern.optional && is_literal(pattern));
        for (position, piece) in pattern.pieces.iter().enumerate() {
            text = match piece {
                Piece::Literal(literal) => text.strip_prefix(literal.as_str())?,
                Piece::Argument(name) => {
                    let end = match &pattern.pieces[position + 1..] {
                        [Piece::Literal(last)] => text.strip_suffix(last.as_str())?.len(),
                        [Piece::Literal(next), ..] => text.find(next.as_str())?,
                        _ => text.len(),
                    };
                    self.values
                        .push((name.clone(), Filled::Text(text[..end].to_owned())));
                    &text[end..]
                }
            };
        }
        text.is_empty().then_some(self)
    }

    fn with_partly_unknown(self, pattern: &binding::Word, word: &Word) -> Option<Fit> {
        let start = word.known_start();
        let is_sure = match pattern.pieces.as_slice() {
            [Piece::Argument(_)] => true,
            [Piece::Literal(literal), Piece::Argument(_)] if start.starts_with(literal) => true,
            [Piece::Literal(literal)] if !word.could_be(literal) => return None,
            [Piece::Literal(literal), ..]
                if !literal.starts_with(start) && !start.starts_with(literal) =>
            {
                return None;
            }
            _ => false,
        };
        let fit = self.with_unknown(pattern);
        Some(if is_sure { fit } else { fit.guessed() })
    }

    /// The best way to give the positional words their places.
    pub fn with_words(
        self,
        patterns: &[binding::Word],
        words: &[Positional],
        extra: Extra,
    ) -> Option<Fit> {
        Search { extra, steps: 0 }.place(self, patterns, words, 0)
    }

    /// `given` has the value of each mention of the flag.
    fn with_flag(
        mut self,
        flag: &Flag,
        given: &[Option<Word>],
        may_be_hidden: bool,
    ) -> Option<Fit> {
        let spelled = flag.longest_name();
        let switch = spelled.trim_start_matches('-').to_owned();
        // A call without such a flag is another call. One that lacks a value is this call, in doubt.
        let tells_call = !flag.optional && flag.value.as_ref().is_none_or(is_literal);
        self.literals += usize::from(!flag.optional && !given.is_empty());
        if may_be_hidden {
            match &flag.value {
                Some(pattern) => self
                    .may_change_flags
                    .extend(argument_names(pattern).cloned()),
                None if given.is_empty() => self.may_change_flags.push(switch.clone()),
                None => {}
            }
        }
        let unknown = |mut fit: Fit| match &flag.value {
            Some(pattern) => fit.with_unknown(pattern),
            None => {
                fit.values.push((switch.clone(), Filled::Switch(None)));
                fit
            }
        };
        let doubtful = |fit: Fit, problem: &str| {
            Some(unknown(fit).with_doubt(format!("`{spelled}` {problem}")))
        };
        match (given, &flag.value) {
            ([], _) if may_be_hidden && tells_call => Some(unknown(self).guessed()),
            ([], _) if may_be_hidden => Some(unknown(self)),
            ([], _) if tells_call => None,
            ([], _) if !flag.optional => doubtful(self, "is missing"),
            ([], Some(_)) => Some(self),
            (_, None) if given.iter().all(Option::is_none) => {
                self.values
                    .push((switch.clone(), Filled::Switch(Some(!given.is_empty()))));
                Some(self)
            }
            ([Some(word)], Some(pattern)) => match self.clone().with_word(pattern, word) {
                Some(fit) => Some(fit),
                None if tells_call && may_be_hidden => Some(self.guessed()),
                None if tells_call => None,
                None => doubtful(self, "has another value"),
            },
            ([_], _) => doubtful(self, "is given in another form"),
            _ => doubtful(self, "is repeated"),
        }
    }
}

/// A search for the places of a call's positional words.
struct Search {
    extra: Extra,
    steps: usize,
}

impl Search {
    fn place(
        &mut self,
        fit: Fit,
        patterns: &[binding::Word],
        words: &[Positional],
        depth: usize,
    ) -> Option<Fit> {
        self.steps += 1;
        let Some((pattern, later_patterns)) = patterns.split_first() else {
            return self.with_extra(fit, words);
        };
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            let unknown = patterns.iter().fold(fit, Fit::with_unknown);
            return Some(
                unknown
                    .guessed()
                    .with_doubt("it can be read in too many ways"),
            );
        }
        let mut ways: Vec<(Fit, &[binding::Word], &[Positional])> = Vec::new();
        if let Some((Positional { word, may_be_flag }, later_words)) = words.split_first() {
            let placed = fit.clone().with_word(pattern, word);
            ways.extend(placed.clone().map(|fit| (fit, later_patterns, later_words)));
            if word.splits() {
                // It may fill this place and later ones too, or be no word at all.
                let as_any = fit.clone().with_word(pattern, &Word::anything());
                let filled = if word.splits_freely() {
                    as_any
                } else {
                    placed.clone()
                };
                let starts_here = placed.is_some() || word.starts_unknown();
                ways.extend(
                    filled
                        .filter(|_| starts_here)
                        .map(|fit| (fit, later_patterns, words)),
                );
                ways.push((fit.clone().guessed(), patterns, later_words));
            } else if *may_be_flag && is_literal(pattern) {
                // It may be a flag, with or without a value, before the literal word.
                ways.push((fit.clone().guessed(), patterns, later_words));
                ways.extend(
                    later_words
                        .get(1..)
                        .map(|rest| (fit.clone().guessed(), patterns, rest)),
                );
            }
        }
        if pattern.optional {
            ways.push((fit, later_patterns, words));
        } else if ways.is_empty() && !is_literal(pattern) && self.extra != Extra::NoFit {
            let lacking = fit
                .with_unknown(pattern)
                .with_doubt("an argument is missing, or has another form");
            ways.push((lacking, later_patterns, words));
        }
        let finish = |(fit, patterns, words)| self.place(fit, patterns, words, depth + 1);
        ways.into_iter().filter_map(finish).min_by_key(Fit::rank)
    }

    fn with_extra(&self, fit: Fit, words: &[Positional]) -> Option<Fit> {
        let surely_extra = words.iter().find(|one| !one.word.splits());
        match (self.extra, surely_extra) {
            (Extra::NoFit, Some(_)) => None,
            (Extra::Doubtful, Some(extra)) => {
                Some(fit.with_doubt(format!("`{}` is not declared", shown(&extra.word))))
            }
            (Extra::Fine, _) | (Extra::NoFit | Extra::Doubtful, None) => Some(fit),
        }
    }
}

fn fit_sorted(template: &Template, sorted: Sorted, words: &[Word]) -> Option<Fit> {
    // If a word that a place needs were a flag, the program would lack that word.
    let required = template.words.iter().filter(|word| !word.optional).count();
    let first_possible_flag = sorted.positional.iter().position(|one| one.may_be_flag);
    let spare_word = first_possible_flag.filter(|_| sorted.positional.len() > required);
    let may_hide_flags =
        spare_word.is_some() || sorted.has_unknown_flag || words.iter().any(Word::splits_freely);
    // Were it a flag, each later word would move up by one place.
    let may_shift_words = spare_word.is_some_and(|position| {
        let later = &sorted.positional[position..];
        position < template.words.len() && later.iter().any(|one| one.word.known().is_some())
    });
    let splits = words.iter().any(Word::splits);
    let mut fit = Fit {
        doubts: sorted.doubts,
        may_change_values: splits || may_shift_words,
        ..Fit::default()
    };
    if splits && !template.open {
        fit = fit.with_doubt(RUN_TIME);
    }
    for (flag, given) in template.flags.iter().zip(&sorted.flags) {
        fit = fit.with_flag(flag, given, may_hide_flags)?;
    }
    let extra = if template.open {
        Extra::Fine
    } else {
        Extra::Doubtful
    };
    fit.with_words(&template.words, &sorted.positional, extra)
}

/// With too many ambiguous flags to try each reading, the positional words may be anything.
fn fit_loosely(template: &Template, words: &[Word], options: KnownOptions) -> Option<Fit> {
    let is_there = |pattern: &binding::Word| match pattern.pieces.as_slice() {
        [Piece::Literal(literal)] => {
            pattern.optional || words.iter().any(|word| word.could_be(literal))
        }
        _ => true,
    };
    if !template.words.iter().all(is_there) {
        return None;
    }
    let sorted = Sorted {
        positional: vec![Positional::plain(Word::anything())],
        ..sort(template, words, options, 0)
    };
    let fit = fit_sorted(template, sorted, words)?;
    Some(fit.with_doubt("it has too many undeclared flags"))
}

/// The words come after the program's name.
pub(super) fn fit(template: &Template, words: &[Word], options: KnownOptions) -> Option<Fit> {
    let ambiguous = sort(template, words, options, 0).ambiguous_flags;
    let has_too_many = ambiguous > MAX_AMBIGUOUS_FLAGS;
    let some_readings = 0..1 << ambiguous.min(MAX_AMBIGUOUS_FLAGS);
    let readings = some_readings.chain(has_too_many.then_some(u32::MAX));
    let fit_reading =
        |takes_value| fit_sorted(template, sort(template, words, options, takes_value), words);
    let mut fits: Vec<Fit> = readings.filter_map(fit_reading).collect();
    if has_too_many && (fits.is_empty() || !template.words.iter().all(is_literal)) {
        return fit_loosely(template, words, options);
    }
    fits.sort_by_key(Fit::rank);
    let mut fits = fits.into_iter();
    let mut best = fits.next()?;
    let is_rival =
        |other: &Fit| other.is_guess == best.is_guess && other.doubts.len() == best.doubts.len();
    let rivals: Vec<Fit> = fits.filter(is_rival).collect();
    best.may_change_values |= rivals.iter().any(|rival| rival.may_change_values);
    if rivals.iter().any(|rival| rival.values != best.values) {
        best.values
            .retain(|value| rivals.iter().all(|rival| rival.values.contains(value)));
        best = best.with_doubt("an undeclared flag may take the word after it");
    }
    Some(best)
}
