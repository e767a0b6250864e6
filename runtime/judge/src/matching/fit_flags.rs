//! How the flags of a call fit those of a template.

use skillguard_format::binding::{self, Flag};
use skillguard_observe::Word;

use super::fit::{Fit, fills_nothing};
use super::values::Filled;

impl Fit {
    /// For a short rule: one mention that fits is enough, and no other matters.
    pub fn with_restricted_flag(
        self,
        flag: &Flag,
        given: &[Option<Word>],
        may_be_hidden: bool,
    ) -> Option<Fit> {
        if flag.optional {
            return Some(self);
        }
        let fit_mention = |mention: &Option<Word>| match &flag.value {
            Some(pattern) => self.clone().with_word(pattern, mention.as_ref()?),
            None => Some(self.clone()),
        };
        let best = given.iter().filter_map(fit_mention).min_by_key(Fit::rank);
        best.or_else(|| may_be_hidden.then(|| self.guessed()))
    }

    /// Each mention of a flag that repeats gives one item of each list that its value fills.
    fn with_repeats(mut self, flag: &Flag, pattern: &binding::Word, given: &[Option<Word>]) -> Fit {
        let fit_mention =
            |mention: &Option<Word>| Fit::default().with_word(pattern, mention.as_ref()?);
        let Some(mentions) = given.iter().map(fit_mention).collect::<Option<Vec<Fit>>>() else {
            let why = format!("`{}` is given in another form", flag.longest_name());
            return self.with_unknown(pattern).with_doubt(why);
        };
        for name in pattern.arguments() {
            let values = mentions.iter().flat_map(|mention| &mention.values);
            let texts = values
                .filter(|(filled, _)| filled == name)
                .map(|(_, value)| match value {
                    Filled::Text(text) => Some(text.clone()),
                    _ => None,
                });
            let list = texts
                .collect::<Option<_>>()
                .map_or(Filled::Unknown, Filled::Texts);
            self.values.push((name.to_owned(), list));
        }
        self
    }

    /// `given` has the value of each mention of the flag.
    pub fn with_flag(
        mut self,
        flag: &Flag,
        given: &[Option<Word>],
        may_be_hidden: bool,
    ) -> Option<Fit> {
        let spelled = flag.longest_name();
        let switch = spelled.trim_start_matches('-').to_owned();
        // A call without such a flag is another call. One that lacks a value is this call, in doubt.
        let tells_call = !flag.optional && flag.value.as_ref().is_none_or(fills_nothing);
        self.literals += usize::from(!flag.optional && flag.is_spelled_out() && !given.is_empty());
        if may_be_hidden {
            match &flag.value {
                Some(pattern) => self
                    .may_change_flags
                    .extend(pattern.arguments().map(str::to_owned)),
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
            (_, Some(pattern)) if flag.repeats => Some(self.with_repeats(flag, pattern, given)),
            // A spelling such as `--force*` stands for flags with a value too.
            ([_, ..], None) if flag.names.iter().any(|name| name.literal().is_none()) => {
                self.values
                    .push((switch.clone(), Filled::Switch(Some(true))));
                Some(self)
            }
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
                // The value of an optional flag is no literal word, so it cannot make this binding win.
                Some(fit) if flag.optional => Some(Fit {
                    literals: self.literals,
                    ..fit
                }),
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
