//! What is known of the value of an expression.

use std::collections::BTreeSet;

use skillguard_judge::UNKNOWN;

use crate::lift::site::{Taint, Taints};

const MAX_TAINTS: usize = 16;
const MAX_SPELLINGS: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Value {
    pub taints: Taints,
    /// The literals that it may be. A string is one word, and a list has a word for each item.
    pub spellings: BTreeSet<Vec<String>>,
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
            spellings: [vec![text.to_owned()]].into(),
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
        let room = MAX_SPELLINGS.saturating_sub(self.spellings.len());
        self.spellings
            .extend(other.spellings.iter().take(room).cloned());
    }

    /// Records that `other` goes into it.
    pub fn add_taints(&mut self, other: &Value) {
        let room = MAX_TAINTS.saturating_sub(self.taints.len());
        self.taints.extend(other.taints.iter().take(room).cloned());
    }

    /// Its first spelling: the items of a list, or a string as one word.
    pub fn words(&self) -> &[String] {
        self.spellings.first().map_or(&[], Vec::as_slice)
    }

    /// Its first spelling, if that is a string. Otherwise all of the word is unknown.
    pub fn word(&self) -> String {
        match self.words() {
            [word] => word.clone(),
            _ => UNKNOWN.to_string(),
        }
    }

    /// Whether a person who reads the skill cannot tell what it holds.
    pub fn is_unreviewable(&self) -> bool {
        self.taints.iter().any(Taint::is_unreviewable)
    }
}
