//! How the words of a call fit a template. A word that is in doubt makes a doubtful fit, never no fit.

use skillguard_format::binding::{self as template, Flag, Piece, Template};

use crate::old_matching::values::Filled;
use crate::old_matching::word::{UNKNOWN, Word, could_be};

/// Each undeclared flag may or may not take the next word, and both readings are tried for this many.
const MAX_AMBIGUOUS_FLAGS: u32 = 6;
const MAX_STEPS: usize = 20_000;

pub(crate) const RUN_TIME: &str = "a value is known only at run time";

#[derive(Clone, Debug, Default)]
pub(crate) struct Fit {
    pub values: Vec<(String, Filled)>,
    pub doubts: Vec<String>,
    /// How many of the template's literal words the call has.
    pub literals: usize,
    /// An unknown word was taken for a literal one.
    pub is_guess: bool,
}

/// What becomes of words that the template has no place for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extra {
    Fine,
    Doubtful,
    NoFit,
}

impl Fit {
    fn doubt(mut self, why: impl Into<String>) -> Fit {
        self.doubts.push(why.into());
        self
    }

    fn unknown(mut self, pattern: &template::Word) -> Fit {
        for piece in &pattern.pieces {
            match piece {
                Piece::Argument(name) => self.values.push((name.clone(), Filled::Unknown)),
                Piece::Literal(_) => self.is_guess = true,
            }
        }
        self
    }

    pub fn word(mut self, pattern: &template::Word, word: &Word) -> Option<Fit> {
        if let [Piece::Literal(literal)] = pattern.pieces.as_slice() {
            self.literals += usize::from(!pattern.optional);
            could_be(&word.text, literal).then_some(())?;
        }
        let Some(mut rest) = word.known() else {
            return Some(self.unknown(pattern).doubt(RUN_TIME));
        };
        for (position, piece) in pattern.pieces.iter().enumerate() {
            rest = match (piece, pattern.pieces.get(position + 1)) {
                (Piece::Literal(literal), _) => rest.strip_prefix(literal.as_str())?,
                (Piece::Argument(name), next) => {
                    let end = match next {
                        Some(Piece::Literal(last)) if position + 2 == pattern.pieces.len() => {
                            rest.strip_suffix(last.as_str())?.len()
                        }
                        Some(Piece::Literal(next)) => rest.find(next.as_str())?,
                        _ => rest.len(),
                    };
                    self.values
                        .push((name.clone(), Filled::Text(rest[..end].to_owned())));
                    &rest[end..]
                }
            };
        }
        rest.is_empty().then_some(self)
    }

    /// The least doubtful way to give the words their places. `steps` bounds the search.
    pub fn words(
        self,
        patterns: &[template::Word],
        words: &[Word],
        extra: Extra,
        steps: &mut usize,
    ) -> Option<Fit> {
        *steps += 1;
        let Some((pattern, later_patterns)) = patterns.split_first() else {
            return match words
                .iter()
                .find(|word| extra == Extra::Doubtful || !word.splits)
            {
                Some(_) if extra == Extra::NoFit => None,
                Some(word) if extra == Extra::Doubtful => {
                    Some(self.doubt(format!("`{}` is not declared", word.shown())))
                }
                _ if words.iter().any(|word| word.splits) => Some(self.doubt(RUN_TIME)),
                _ => Some(self),
            };
        };
        if *steps > MAX_STEPS {
            return Some(
                patterns
                    .iter()
                    .fold(self, Fit::unknown)
                    .doubt("it can be read in too many ways"),
            );
        }
        let mut ways: Vec<(Fit, &[template::Word], &[Word])> = Vec::new();
        if let Some((word, later_words)) = words.split_first() {
            ways.extend(
                self.clone()
                    .word(pattern, word)
                    .map(|fit| (fit, later_patterns, later_words)),
            );
            if word.splits {
                ways.extend(
                    self.clone()
                        .word(pattern, &Word::anything())
                        .filter(|_| word.text.starts_with(UNKNOWN) || extra == Extra::NoFit)
                        .map(|fit| (fit, later_patterns, words)),
                );
                ways.push((self.clone().doubt(RUN_TIME), patterns, later_words));
            }
        }
        let is_argument = pattern
            .pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Argument(_)));
        if pattern.optional {
            ways.push((self, later_patterns, words));
        } else if is_argument && extra != Extra::NoFit && ways.is_empty() {
            ways.push((
                self.unknown(pattern)
                    .doubt("an argument is missing, or has another form"),
                later_patterns,
                words,
            ));
        }
        let fits = ways
            .into_iter()
            .filter_map(|(fit, patterns, words)| fit.words(patterns, words, extra, steps));
        fits.min_by_key(|fit| fit.doubts.len())
    }

    fn flag(mut self, flag: &Flag, given: &[Option<Word>], may_be_hidden: bool) -> Option<Fit> {
        let is_literal = flag.value.as_ref().is_none_or(|value| {
            value
                .pieces
                .iter()
                .all(|piece| matches!(piece, Piece::Literal(_)))
        });
        let spelled = flag
            .names
            .iter()
            .max_by_key(|name| name.len())
            .map_or("", String::as_str);
        let name = spelled.trim_start_matches('-').to_owned();
        self.literals += usize::from(!flag.optional && !given.is_empty());
        let unknown = |mut fit: Fit| match &flag.value {
            Some(value) => fit.unknown(value),
            None => {
                fit.values.push((name.clone(), Filled::Switch(None)));
                fit
            }
        };
        match (given, &flag.value) {
            ([], _) if may_be_hidden => Some(Fit {
                is_guess: true,
                ..unknown(self)
            }),
            ([], _) if !flag.optional => {
                (!is_literal).then(|| unknown(self).doubt(format!("`{spelled}` is missing")))
            }
            ([] | [None], None) => {
                self.values
                    .push((name.clone(), Filled::Switch(Some(!given.is_empty()))));
                Some(self)
            }
            ([], Some(_)) => Some(self),
            ([Some(word)], Some(pattern)) => match self.clone().word(pattern, word) {
                None if is_literal && !flag.optional => None,
                found => found.or_else(|| {
                    Some(unknown(self).doubt(format!("`{spelled}` has another value")))
                }),
            },
            ([_], _) => Some(unknown(self).doubt(format!("`{spelled}` is given in another form"))),
            _ => Some(unknown(self).doubt(format!("`{spelled}` is repeated"))),
        }
    }
}

/// A call's words, sorted for one template.
#[derive(Default)]
struct Reading {
    /// For each of the template's flags, the value of each mention.
    flags: Vec<Vec<Option<Word>>>,
    positional: Vec<Word>,
    doubts: Vec<String>,
    ambiguous: u32,
}

/// Bit `n` of `takes_value` says how to read the `n`th undeclared flag that a plain word follows.
fn read(template: &Template, words: &[Word], takes_value: u32) -> Reading {
    let mut reading = Reading {
        flags: vec![Vec::new(); template.flags.len()],
        ..Reading::default()
    };
    let is_flag = |word: &Word| {
        word.text.len() > 1 && word.text.starts_with('-') && word.text.parse::<f64>().is_err()
    };
    let find = |test: &dyn Fn(&str) -> bool| {
        template
            .flags
            .iter()
            .position(|flag| flag.names.iter().any(|name| test(name)))
    };
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        let (name, attached) = word
            .text
            .split_once('=')
            .map_or((word.text.as_str(), None), |(name, value)| {
                (name, Some(value))
            });
        let declared = find(&|own| own == name);
        if word.text == "--" {
            let is_listed = template
                .words
                .iter()
                .any(|own| own.pieces == [Piece::Literal("--".to_owned())]);
            reading.positional.extend(
                is_listed
                    .then_some(word)
                    .into_iter()
                    .chain(words.by_ref())
                    .cloned(),
            );
        } else if declared.is_none() && !is_flag(word) {
            reading.positional.push(word.clone());
        } else if let Some(at) =
            declared.or_else(|| find(&|own| name.starts_with("--") && own.starts_with(name)))
        {
            reading.doubts.extend(
                declared
                    .is_none()
                    .then(|| format!("`{name}` may be short for a declared flag")),
            );
            let value = attached.map(|value| Word {
                text: value.to_owned(),
                splits: word.splits,
            });
            reading.flags[at].push(value.or_else(|| {
                words
                    .next_if(|_| template.flags[at].value.is_some())
                    .cloned()
            }));
        } else {
            // A cluster such as `-fy` or `-n5`.
            let (mut letters, mut all_declared) = (
                word.text
                    .strip_prefix('-')
                    .filter(|rest| !rest.starts_with('-'))
                    .unwrap_or("?")
                    .chars(),
                true,
            );
            while let Some(letter) = letters.next() {
                let Some(at) = find(&|own| own.chars().eq(['-', letter])) else {
                    all_declared = false;
                    continue;
                };
                reading.doubts.extend(
                    (!all_declared).then(|| format!("`{}` may hold a declared flag", word.shown())),
                );
                let rest: String = letters
                    .by_ref()
                    .take(if template.flags[at].value.is_some() {
                        usize::MAX
                    } else {
                        0
                    })
                    .collect();
                let value = if rest.is_empty() {
                    words
                        .next_if(|_| template.flags[at].value.is_some())
                        .cloned()
                } else {
                    Some(Word::new(rest))
                };
                reading.flags[at].push(value);
            }
            if !all_declared {
                let is_doubtful = !template.open || name.contains(UNKNOWN);
                reading.doubts.extend(
                    is_doubtful.then(|| format!("`{}` is not declared", Word::new(name).shown())),
                );
                if attached.is_none() && words.peek().is_some_and(|next| !is_flag(next)) {
                    words.next_if(|_| {
                        takes_value
                            .checked_shr(reading.ambiguous)
                            .is_some_and(|bits| bits & 1 == 1)
                    });
                    reading.ambiguous += 1;
                }
            }
        }
    }
    reading
}

fn fit_reading(template: &Template, reading: Reading, may_hide_flags: bool) -> Option<Fit> {
    let mut fit = Fit {
        doubts: reading.doubts,
        ..Fit::default()
    };
    // Any word that starts with an unknown part may turn out to be a flag.
    let may_hide_flags = may_hide_flags
        || reading
            .positional
            .iter()
            .any(|word| word.text.starts_with(UNKNOWN));
    for (flag, given) in template.flags.iter().zip(&reading.flags) {
        fit = fit.flag(flag, given, may_hide_flags)?;
    }
    if may_hide_flags {
        fit = fit.doubt(RUN_TIME);
    }
    fit.words(
        &template.words,
        &reading.positional,
        if template.open {
            Extra::Fine
        } else {
            Extra::Doubtful
        },
        &mut 0,
    )
}

/// The words come after the program's name.
pub(crate) fn fit(template: &Template, words: &[Word]) -> Option<Fit> {
    if template.open && template.words.is_empty() && template.flags.is_empty() {
        return Some(if words.iter().all(|word| word.known().is_some()) {
            Fit::default()
        } else {
            Fit::default().doubt(RUN_TIME)
        });
    }
    let (ambiguous, splits) = (
        read(template, words, 0).ambiguous,
        words.iter().any(|word| word.splits),
    );
    let ways = (0..1 << ambiguous.min(MAX_AMBIGUOUS_FLAGS))
        .chain((ambiguous > MAX_AMBIGUOUS_FLAGS).then_some(u32::MAX));
    let mut fits: Vec<_> = ways
        .filter_map(|way| fit_reading(template, read(template, words, way), splits))
        .collect();
    if ambiguous > MAX_AMBIGUOUS_FLAGS {
        let anything = Reading {
            positional: vec![Word::anything()],
            ..read(template, words, 0)
        };
        let has = |literal: &String| words.iter().any(|word| could_be(&word.text, literal));
        let mut pieces = template
            .words
            .iter()
            .filter(|word| !word.optional)
            .map(|word| word.pieces.as_slice());
        let has_literals = pieces.all(|pieces| {
            if let [Piece::Literal(literal)] = pieces {
                has(literal)
            } else {
                true
            }
        });
        let is_plain = template
            .words
            .iter()
            .flat_map(|word| &word.pieces)
            .all(|piece| matches!(piece, Piece::Literal(_)));
        if fits.is_empty() || !is_plain {
            return fit_reading(template, anything, splits).filter(|_| has_literals);
        }
    }
    let fewest = fits.iter().map(|fit| fit.doubts.len()).min()?;
    fits.retain(|fit| fit.doubts.len() == fewest);
    let mut best = fits.swap_remove(0);
    let disputed =
        |value: &(String, Filled)| fits.iter().any(|other| !other.values.contains(value));
    if best.values.iter().any(disputed)
        || fits
            .iter()
            .any(|other| other.values.len() != best.values.len())
    {
        best.values.retain(|value| !disputed(value));
        best = best.doubt("an undeclared flag may take the word after it");
    }
    Some(best)
}
