//! Recognises an expected key in a request without reading it as a string first.

use super::text::{clean_run, word_at};

/// A key with its quotes and colon, which is compared with a request eight bytes at a time.
/// The default matches nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    /// The eight bytes at the start, in the middle and at the end. They may overlap.
    words: [u64; 3],
    /// Selects the bytes of a spelling that is shorter than a word.
    mask: u64,
    /// Where the last word starts.
    last: u8,
    length: u8,
}

impl Spelling {
    /// The spelling of a key. That of a key which is long, or needs an escape, matches nothing.
    pub(super) fn of(key: &str) -> Spelling {
        let mut padded = [0; 24];
        let length = key.len() + 3;
        if length > padded.len() || clean_run(key.as_bytes()) < key.len() {
            return Spelling::default();
        }
        let bytes = b"\"".iter().chain(key.as_bytes()).chain(b"\":");
        for (place, byte) in padded.iter_mut().zip(bytes) {
            *place = *byte;
        }
        let last = length.saturating_sub(8);
        let unused_bytes = 8usize.saturating_sub(length);
        let mask = u64::MAX >> (8 * unused_bytes);
        let words = [0, last / 2, last].map(|at| word_at(&padded, at).unwrap_or(0));
        Spelling {
            words,
            mask,
            last: last as u8,
            length: length as u8,
        }
    }

    /// The offset after the colon, if the key stands at `start`.
    #[inline(always)]
    pub(super) fn end_at(&self, json: &[u8], start: usize) -> Option<usize> {
        let last = usize::from(self.last);
        let [head, middle, tail] = self.words;
        let window = json.get(start..start.checked_add(last + 8)?)?;
        let differences = (word_at(window, 0)? ^ head)
            | (word_at(window, last / 2)? ^ middle)
            | (word_at(window, last)? ^ tail);
        let matches = differences & self.mask == 0 && self.length > 0;
        matches.then_some(start + usize::from(self.length))
    }
}
