//! Searches for the places that a call's positional words have in a template.

use std::borrow::Cow;

use skillguard_format::binding;
use skillguard_observe::Word;

use super::certainty::shown;
use super::fit::{Fit, fills_nothing};
use super::sorting::Positional;
use super::verbs::{changes_things, is_verb};

/// The search for the places of the positional words gives up after this many steps, or this deep.
const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 100;

/// What becomes of words that the template has no place for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extra {
    Fine,
    Doubtful,
    NoFit,
}

impl Fit {
    /// The best way to give the positional words their places.
    pub fn with_words(
        self,
        patterns: &[binding::Word],
        words: &[Positional],
        extra: Extra,
    ) -> Option<Fit> {
        Search { extra, steps: 0 }.place(self, patterns, words, 0)
    }
}

impl Positional {
    /// Whether a `**` that permits may span it.
    fn changes_nothing(&self) -> bool {
        let is_harmless = |text| self.is_product || !changes_things(text);
        !self.is_after_flags && self.word.known().is_some_and(is_harmless)
    }
}

/// The words that are left if the first has filled one place, and splits. What splits off from `a$X` need
/// not start with `a`.
fn after_known_start(words: &[Positional]) -> Cow<'_, [Positional]> {
    let mut words = Cow::Borrowed(words);
    if let Some(Positional { word, .. }) = words.first()
        && word.splits_freely()
        && !word.starts_unknown()
        && let Some(rest) = word.strip_prefix(word.known_start())
    {
        words.to_mut()[0].word = rest;
    }
    words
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
        if pattern.is_run() {
            return self.place_run(&fit, later_patterns, words, depth);
        }
        let split_off = after_known_start(words);
        let mut ways: Vec<(Fit, &[binding::Word], &[Positional])> = Vec::new();
        if let Some((
            Positional {
                word, may_be_flag, ..
            },
            later_words,
        )) = words.split_first()
        {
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
                        .map(|fit| (fit, later_patterns, split_off.as_ref())),
                );
                ways.push((fit.clone().guessed(), patterns, later_words));
            } else if *may_be_flag && fills_nothing(pattern) {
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
        } else if ways.is_empty() && !fills_nothing(pattern) && self.extra != Extra::NoFit {
            let lacking = fit
                .with_unknown(pattern)
                .with_doubt("an argument is missing, or has another form");
            ways.push((lacking, later_patterns, words));
        }
        let finish = |(fit, patterns, words)| self.place(fit, patterns, words, depth + 1);
        ways.into_iter().filter_map(finish).min_by_key(Fit::rank)
    }

    /// Has a `**` span each number of words in turn. `patterns` are those after it.
    fn place_run(
        &mut self,
        fit: &Fit,
        patterns: &[binding::Word],
        words: &[Positional],
        depth: usize,
    ) -> Option<Fit> {
        let wants_verb = patterns
            .first()
            .is_some_and(|next| next.globs().all(|choice| is_verb(choice.start())));
        let mut best: Option<Fit> = None;
        let (mut is_wide, mut has_verb) = (false, false);
        for count in 0..=words.len() {
            if let Some(last) = words[..count].last() {
                is_wide |= !last.changes_nothing();
                has_verb |= !last.is_product && last.word.known().is_some_and(is_verb);
            }
            let rest = &words[count..];
            let mut spanning = fit.clone();
            spanning.is_wide |= is_wide
                || !patterns.is_empty() && rest.first().is_some_and(|next| next.is_after_flags);
            // A command has one verb. So in `vm describe "$NAME"`, the name is not guessed to be another.
            let is_unknown_name = has_verb
                && wants_verb
                && rest.first().is_some_and(|next| next.word.known().is_none());
            if !is_unknown_name {
                let placed = self.place(spanning, patterns, rest, depth + 1);
                best = best.into_iter().chain(placed).min_by_key(Fit::rank);
            }
            if self.steps > MAX_STEPS {
                return best.or_else(|| Some(fit.clone().guessed()));
            }
        }
        best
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
