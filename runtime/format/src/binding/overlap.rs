//! Compares templates: whether one call could match two, and whether one takes all of another's calls.

use super::{ANY_METHOD, Flag, Glob, Target, Template, ToolName, Word};

impl Template {
    /// Whether some call could match both, with neither winning.
    pub fn ties_with(&self, other: &Template) -> bool {
        self.target == other.target
            && self.literal_words() == other.literal_words()
            && accepts_required_flags(self, other)
            && accepts_required_flags(other, self)
            && word_lists_overlap(self, other)
    }

    /// Whether some call may have the target and the words of both. Flags are not compared.
    pub fn may_overlap(&self, other: &Template) -> bool {
        let has_run = |template: &Template| template.words.iter().any(Word::is_run);
        self.target.overlaps(&other.target)
            && (has_run(self) || has_run(other) || word_lists_overlap(self, other))
    }

    /// Whether it matches each call that `other` does, going by their parts one by one. So it may
    /// say no where the answer is yes.
    pub fn covers(&self, other: &Template) -> bool {
        let has_words = if self.open {
            self.words.len() <= other.words.len()
        } else {
            self.words.len() == other.words.len() && !other.open
        };
        let mut pairs = self.words.iter().zip(&other.words);
        // A flag that takes a value changes how the other words are read, so both must know the same.
        let is_read_alike = |one: &Template, another: &Template| {
            let mut valued = one.flags.iter().filter(|flag| flag.value.is_some());
            valued.all(|flag| {
                another
                    .flags
                    .iter()
                    .any(|twin| twin.names == flag.names && twin.value.is_some())
            })
        };
        self.target.covers(&other.target)
            && has_words
            && pairs.all(|(wide, narrow)| word_covers(wide, narrow))
            && is_read_alike(self, other)
            && (self.words.is_empty() || is_read_alike(other, self))
            && self.required_flags().all(|wide| {
                other
                    .required_flags()
                    .any(|narrow| flag_covers(wide, narrow))
            })
    }
}

impl Target {
    /// Whether some call may be of both.
    pub fn overlaps(&self, other: &Target) -> bool {
        match (self, other) {
            (Target::Programs(left), Target::Programs(right)) => {
                any_pair(left, right, Glob::overlaps)
            }
            (Target::Tools(left), Target::Tools(right)) => {
                any_pair(left, right, ToolName::overlaps)
            }
            (Target::Request(left), Target::Request(right)) => {
                left == right || left == ANY_METHOD || right == ANY_METHOD
            }
            _ => self == other,
        }
    }

    fn covers(&self, other: &Target) -> bool {
        match (self, other) {
            (Target::Programs(wide), Target::Programs(narrow)) => {
                each_covered(wide, narrow, Glob::covers)
            }
            (Target::Tools(wide), Target::Tools(narrow)) => {
                each_covered(wide, narrow, ToolName::covers)
            }
            (Target::Request(wide), Target::Request(narrow)) => {
                wide == narrow || wide == ANY_METHOD
            }
            _ => self == other,
        }
    }
}

fn any_pair<T>(left: &[T], right: &[T], overlap: fn(&T, &T) -> bool) -> bool {
    left.iter()
        .any(|one| right.iter().any(|another| overlap(one, another)))
}

fn each_covered<T>(wide: &[T], narrow: &[T], covers: fn(&T, &T) -> bool) -> bool {
    narrow
        .iter()
        .all(|narrow| wide.iter().any(|wide| covers(wide, narrow)))
}

fn word_covers(wide: &Word, narrow: &Word) -> bool {
    let [wide_globs, narrow_globs] = [wide, narrow].map(|word| Vec::from_iter(word.globs()));
    (wide.optional || !narrow.optional)
        && (wide.is_run() || !narrow.is_run())
        && each_covered(&wide_globs, &narrow_globs, Glob::covers)
}

fn flag_covers(wide: &Flag, narrow: &Flag) -> bool {
    let has_value = match (&wide.value, &narrow.value) {
        (Some(wide), Some(narrow)) => word_covers(wide, narrow),
        (wide, _) => wide.is_none(),
    };
    has_value && each_covered(&wide.names, &narrow.names, Glob::covers)
}

/// Whether `template` can match a call that has every flag that `other` requires.
fn accepts_required_flags(template: &Template, other: &Template) -> bool {
    // A query may always carry more parameters.
    let takes_any_flag = template.open || matches!(template.target, Target::Request(_));
    other.required_flags().all(|required| {
        let Some(flag) = template.flag_like(required) else {
            return takes_any_flag;
        };
        match (&required.value, &flag.value) {
            (Some(left), Some(right)) => words_overlap(left, right),
            _ => true,
        }
    })
}

/// Whether one list of words could match the words of both templates.
///
/// As for an edit distance, this fills a table row by row. Cell `j` of row `i` says whether the first
/// `i` words of `left` and the first `j` of `right` can match the same words of a call.
fn word_lists_overlap(left: &Template, right: &Template) -> bool {
    let mut row = vec![false; right.words.len() + 1];
    for i in 0..=left.words.len() {
        let row_above = row.clone();
        let left_word = left.words[..i].last();
        let left_takes_anything = left.open && i == left.words.len();
        for j in 0..=right.words.len() {
            let right_word = right.words[..j].last();
            let right_takes_anything = right.open && j == right.words.len();
            // A word needs no partner if it is optional, or if the other template's `...` takes it.
            let left_goes_alone = left_word
                .is_some_and(|word| row_above[j] && (word.optional || right_takes_anything));
            let right_goes_alone =
                right_word.is_some_and(|word| row[j - 1] && (word.optional || left_takes_anything));
            let both_match_one_word = left_word
                .zip(right_word)
                .is_some_and(|(left, right)| row_above[j - 1] && words_overlap(left, right));
            let is_start = i == 0 && j == 0;
            row[j] = is_start || left_goes_alone || right_goes_alone || both_match_one_word;
        }
    }
    row.last() == Some(&true)
}

/// Whether one word of a call could match both.
fn words_overlap(left: &Word, right: &Word) -> bool {
    left.globs()
        .any(|left| right.globs().any(|right| left.overlaps(&right)))
}
