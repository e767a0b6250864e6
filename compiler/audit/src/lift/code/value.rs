//! What is known of the value of an expression.

use skillguard_observe::{Extent, Origin, Word};

use crate::lift::site::{Taint, Taints};

const MAX_TAINTS: usize = 16;
const MAX_SPELLINGS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Value {
    pub taints: Taints,
    /// The literals that it may be. A string is one word, and a list has a word for each item.
    ///
    /// They are sorted by their text, so that the first does not depend on the order of statements.
    spellings: Vec<Vec<Word>>,
}

/// Text that is known only at run time. Where it comes from is in the taints of its value.
pub(super) fn unknown_word() -> Word {
    Word::unknown(Extent::Text, Origin::Computed)
}

impl Value {
    /// A value of which only this is known.
    pub fn tainted(taint: Taint) -> Value {
        Value {
            taints: [taint].into(),
            ..Value::default()
        }
    }

    pub fn string(text: &str) -> Value {
        Value {
            spellings: vec![vec![Word::new(text)]],
            ..Value::default()
        }
    }

    /// Some value that is made from this one.
    pub fn without_spellings(self) -> Value {
        Value {
            taints: self.taints,
            ..Value::default()
        }
    }

    /// Records that it may also be `other`.
    pub fn merge(&mut self, other: &Value) {
        self.add_taints(other);
        for words in &other.spellings {
            self.add_spelling(words);
        }
    }

    pub fn add_spelling(&mut self, words: &[Word]) {
        let is_new = self.spellings.iter().all(|spelling| spelling != words);
        if is_new && self.spellings.len() < MAX_SPELLINGS {
            self.spellings.push(words.to_vec());
            let text = |words: &Vec<Word>| Vec::from_iter(words.iter().map(Word::known_stretches));
            self.spellings.sort_by_cached_key(text);
        }
    }

    /// Records that `other` goes into it.
    pub fn add_taints(&mut self, other: &Value) {
        let room = MAX_TAINTS.saturating_sub(self.taints.len());
        self.taints.extend(other.taints.iter().take(room).cloned());
    }

    pub fn spellings(&self) -> &[Vec<Word>] {
        &self.spellings
    }

    /// Its first spelling: the items of a list, or a string as one word.
    pub fn words(&self) -> &[Word] {
        self.spellings.first().map_or(&[], Vec::as_slice)
    }

    /// Its first spelling, if that is a string. Otherwise all of the word is unknown.
    pub fn word(&self) -> Word {
        match self.words() {
            [word] => word.clone(),
            _ => unknown_word(),
        }
    }

    /// Whether a person who reads the skill cannot tell what it holds.
    pub fn is_unreviewable(&self) -> bool {
        self.taints.iter().any(Taint::is_unreviewable)
    }
}
