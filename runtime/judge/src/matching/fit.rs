//! How the words of a call fit a template. A word that is in doubt makes a doubtful fit, never no fit.

use std::cmp::Reverse;

use skillguard_format::binding::{self, Glob, Piece, Template};
use skillguard_observe::Word;

use super::certainty::RUN_TIME;
use super::fit_words::Extra;
use super::sorting::{Line, Positional, Purpose, Sorted, sort};
use super::values::Filled;

/// Each undeclared flag may or may not take the next word, and both readings are tried for this many.
const MAX_AMBIGUOUS_FLAGS: u32 = 6;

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
    /// A `**` has spanned `--` or a word that may change things, so the fit permits nothing.
    pub is_wide: bool,
}

/// Whether the word has no `{x}`, and so only tells which call this is.
pub(super) fn fills_nothing(pattern: &binding::Word) -> bool {
    pattern.arguments().next().is_none()
}

impl Fit {
    pub fn with_doubt(mut self, why: impl Into<String>) -> Fit {
        self.doubts.push(why.into());
        self
    }

    pub fn guessed(mut self) -> Fit {
        self.is_guess = true;
        self
    }

    /// The lowest is the best.
    pub fn rank(&self) -> (bool, bool, usize, Reverse<usize>) {
        (
            self.is_guess,
            self.is_wide,
            self.doubts.len(),
            Reverse(self.literals),
        )
    }

    pub fn with_unknown(mut self, pattern: &binding::Word) -> Fit {
        let unknown = pattern
            .arguments()
            .map(|name| (name.to_owned(), Filled::Unknown));
        self.values.extend(unknown);
        self
    }

    /// Puts one word into one place of the template.
    pub fn with_word(mut self, pattern: &binding::Word, word: &Word) -> Option<Fit> {
        let Some(text) = word.known() else {
            return self.with_partly_unknown(pattern, word);
        };
        let mut choices = pattern.choices().iter();
        self.values
            .extend(choices.find_map(|pieces| values_in(text, pieces))?);
        self.literals += usize::from(!pattern.optional && pattern.is_spelled_out());
        Some(self)
    }

    fn with_partly_unknown(self, pattern: &binding::Word, word: &Word) -> Option<Fit> {
        let possible = Glob::around(word.known_stretches());
        let starts_with_mark =
            |choice: &Glob| choice.start().starts_with(|c: char| !c.is_alphanumeric());
        let may_be = |choice: Glob| {
            choice.overlaps(&possible) && !(word.starts_with_name() && starts_with_mark(&choice))
        };
        if !pattern.globs().any(may_be) {
            return None;
        }
        let is_sure = pattern.globs().any(|choice| choice.covers(&possible));
        let fit = self.with_unknown(pattern);
        Some(if is_sure { fit } else { fit.guessed() })
    }
}

/// What the text gives each `{x}` among the pieces, if it matches them.
fn values_in(mut text: &str, pieces: &[Piece]) -> Option<Vec<(String, Filled)>> {
    let mut values = Vec::new();
    for (position, piece) in pieces.iter().enumerate() {
        if let Piece::Literal(literal) = piece {
            text = text.strip_prefix(literal.as_str())?;
            continue;
        }
        let end = match &pieces[position + 1..] {
            [Piece::Literal(last)] => text.strip_suffix(last.as_str())?.len(),
            [Piece::Literal(next), ..] => text.find(next.as_str())?,
            // Beside an argument, a star leaves all of the text to it.
            [Piece::Argument(_), ..] if *piece == Piece::AnyText => 0,
            [Piece::AnyText, after @ ..] if !after.is_empty() => {
                let Some(Piece::Literal(next)) = after.first() else {
                    return None;
                };
                text.find(next.as_str())?
            }
            _ => text.len(),
        };
        if let Piece::Argument(name) = piece {
            values.push((name.clone(), Filled::Text(text[..end].to_owned())));
        }
        text = &text[end..];
    }
    text.is_empty().then_some(values)
}

fn fit_sorted(
    template: &Template,
    sorted: Sorted,
    words: &[Word],
    purpose: Purpose,
) -> Option<Fit> {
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
        fit = if purpose.restricts() {
            fit.with_restricted_flag(flag, given, may_hide_flags)?
        } else {
            fit.with_flag(flag, given, may_hide_flags)?
        };
    }
    let extra = if template.open {
        Extra::Fine
    } else if purpose == Purpose::Action {
        Extra::Doubtful
    } else {
        Extra::NoFit
    };
    fit.with_words(&template.words, &sorted.positional, extra)
}

/// With too many ambiguous flags to try each reading, the positional words may be anything.
fn fit_loosely(template: &Template, line: Line<'_>, purpose: Purpose) -> Option<Fit> {
    let is_there = |pattern: &binding::Word| {
        let could_be = |word| Fit::default().with_word(pattern, word).is_some();
        pattern.optional || !fills_nothing(pattern) || line.words.iter().any(could_be)
    };
    if !template.words.iter().all(is_there) {
        return None;
    }
    let sorted = Sorted {
        positional: vec![Positional::plain(Word::anything())],
        ..sort(template, line, purpose, 0)
    };
    let fit = fit_sorted(template, sorted, line.words, purpose)?;
    Some(fit.with_doubt("it has too many undeclared flags"))
}

/// How each reading of the ambiguous flags fits, and whether there are too many to try all.
fn readings(template: &Template, line: Line<'_>, purpose: Purpose) -> (Vec<Option<Fit>>, bool) {
    let ambiguous = sort(template, line, purpose, 0).ambiguous_flags;
    let has_too_many = ambiguous > MAX_AMBIGUOUS_FLAGS;
    let some_readings = 0..1 << ambiguous.min(MAX_AMBIGUOUS_FLAGS);
    let readings = some_readings.chain(has_too_many.then_some(u32::MAX));
    let fit_reading = |takes_value| {
        fit_sorted(
            template,
            sort(template, line, purpose, takes_value),
            line.words,
            purpose,
        )
    };
    (readings.map(fit_reading).collect(), has_too_many)
}

/// Whether an `except` matches: surely, narrowly, and however its undeclared flags are read.
pub(super) fn permits(template: &Template, line: Line<'_>) -> bool {
    let is_plain = |fit: &Fit| !fit.is_guess && !fit.is_wide && fit.doubts.is_empty();
    let (readings, _) = readings(template, line, Purpose::Permit);
    readings
        .iter()
        .all(|fit| fit.as_ref().is_some_and(is_plain))
        && !negates_flag(template, line.words)
}

/// Whether the words take back a flag that the template requires, as `--no-dry-run` or
/// `--dry-run false` does.
fn negates_flag(template: &Template, words: &[Word]) -> bool {
    let switches = template
        .required_flags()
        .filter(|flag| flag.value.is_none());
    switches.flat_map(|flag| &flag.names).any(|name| {
        let negation = format!("--no-{}", name.start().trim_start_matches('-'));
        let is_flag = |word: &Word| name.matches(word.known_start());
        words.iter().any(|word| {
            word.is(&negation) || is_flag(word) && word.known_start().ends_with("=false")
        }) || words
            .windows(2)
            .any(|pair| is_flag(&pair[0]) && pair[1].is("false"))
    })
}

/// How a short rule matches. Of its fit, only `is_guess` tells anything.
pub(super) fn restricts(template: &Template, line: Line<'_>) -> Option<Fit> {
    let best = |purpose| {
        let (readings, has_too_many) = readings(template, line, purpose);
        let best = readings.into_iter().flatten().min_by_key(Fit::rank);
        best.or_else(|| fit_loosely(template, line, purpose).filter(|_| has_too_many))
    };
    best(Purpose::Restrict).or_else(|| best(Purpose::RestrictLoosely).map(Fit::guessed))
}

/// How the binding of an action matches.
pub(super) fn fit(template: &Template, line: Line<'_>) -> Option<Fit> {
    let (readings, has_too_many) = readings(template, line, Purpose::Action);
    let mut fits: Vec<Fit> = readings.into_iter().flatten().collect();
    if has_too_many && (fits.is_empty() || !template.words.iter().all(fills_nothing)) {
        return fit_loosely(template, line, Purpose::Action);
    }
    fits.sort_by_key(Fit::rank);
    let mut fits = fits.into_iter();
    let mut best = fits.next()?;
    if template.words.iter().any(binding::Word::is_run) {
        let (readings, _) = self::readings(template, line, Purpose::Permit);
        best.is_wide = readings
            .iter()
            .any(|fit| fit.as_ref().is_none_or(|fit| fit.is_wide));
    }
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
