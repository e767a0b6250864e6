//! Builds words from expanded text: splits it at white space, and marks what a glob stands for.

use crate::word::{Extent, Origin, Part, Word};

pub(super) const WHITE_SPACE: [char; 3] = [' ', '\t', '\n'];

/// A part of a word, with whether the shell reads `*`, `?` and `[` in it as a glob.
struct Segment {
    part: Part,
    is_bare: bool,
}

/// The words that one written word turns into.
pub(super) struct Fields {
    /// If this is false, all goes into one word and no glob is expanded, as in an assignment.
    splits: bool,
    done: Vec<Word>,
    current: Vec<Segment>,
    /// The current word has quotes, so it stays even if it is empty.
    is_quoted: bool,
}

impl Fields {
    pub fn new(splits: bool) -> Fields {
        Fields {
            splits,
            done: Vec::new(),
            current: Vec::new(),
            is_quoted: false,
        }
    }

    pub fn splits(&self) -> bool {
        self.splits
    }

    /// Adds text that the shell takes as it is.
    pub fn push_quoted(&mut self, word: &Word) {
        self.is_quoted = true;
        for part in word.parts() {
            self.push(part.clone(), false);
        }
    }

    /// Adds written text that has no quotes.
    pub fn push_bare(&mut self, word: &Word) {
        for part in word.parts() {
            self.push(part.clone(), self.splits);
        }
    }

    /// Adds the value of an expansion that has no quotes, which is split at white space.
    pub fn push_value(&mut self, value: &Word) {
        if !self.splits {
            return self.push_quoted(&value.as_one_word());
        }
        for part in value.parts() {
            let origin = part.origin().clone();
            let Some(text) = part.text() else {
                let is_name = part.extent() == Some(Extent::Name);
                let extent = if is_name { Extent::Name } else { Extent::Words };
                self.push(Part::Unknown { extent, origin }, false);
                continue;
            };
            for (position, piece) in text.split(WHITE_SPACE).enumerate() {
                if position > 0 {
                    self.end_word();
                }
                let known = Part::Known {
                    text: piece.to_owned(),
                    origin: origin.clone(),
                };
                self.push(known, true);
            }
        }
    }

    fn push(&mut self, part: Part, is_bare: bool) {
        if part.text() != Some("") {
            self.current.push(Segment { part, is_bare });
        }
    }

    /// Ends the current word, or if nothing is split, adds a space.
    pub fn end_word(&mut self) {
        if !self.splits {
            return self.push_quoted(&Word::new(" "));
        }
        if self.is_quoted || !self.current.is_empty() {
            self.done.push(with_globs(&self.current));
        }
        self.current.clear();
        self.is_quoted = false;
    }

    pub fn into_words(mut self) -> Vec<Word> {
        self.end_word();
        self.done
    }

    /// The one word of fields that are not split.
    pub fn into_text(self) -> Word {
        let segments = self.current.into_iter();
        segments.map(|segment| segment.part).collect()
    }
}

/// Makes unknown what `*`, `?` and `[a-z]` stand for.
fn with_globs(segments: &[Segment]) -> Word {
    let plain: Word = segments.iter().map(|one| one.part.clone()).collect();
    let text = plain.to_string();
    // No file is named like a URL, so the shell leaves its `?` alone.
    if !text.contains(['*', '?', '[']) || text.contains("://") {
        return plain;
    }
    let file_names = Word::unknown(Extent::FileNames, Origin::Computed);
    let mut closers_left = text.matches(']').count();
    let mut is_in_brackets = false;
    let mut word = Word::default();
    for Segment { part, is_bare } in segments {
        let Some(text) = part.text() else {
            word.push(part.clone());
            continue;
        };
        for c in text.chars() {
            closers_left -= usize::from(c == ']');
            // Where a set such as `[]a[:digit:]]` ends is subtle, so it is taken to end at the last `]`.
            if is_in_brackets && c != '/' {
                is_in_brackets = closers_left > 0;
            } else if *is_bare && (c == '*' || c == '?' || c == '[' && closers_left > 0) {
                is_in_brackets = c == '[';
                word.append(&file_names);
            } else {
                is_in_brackets = false;
                word.push_text(&c.to_string());
            }
        }
    }
    word
}
