//! Which fields a key may be, going by its first bytes. Checking a guess is faster than reading the key
//! and looking it up, and the order of a request's keys does not matter to it.

use alloc::vec::Vec;

use super::field::{self, Field};
use super::spelling::Spelling;

const ROW_BITS: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Guess {
    parent: Field,
    field: Field,
    key: Spelling,
}

/// For each hash of a parent and the start of a key, the two fields that were last found there. It has
/// no rows before the first one is.
#[derive(Clone, Default)]
pub(super) struct Guesses(Vec<[Guess; 2]>);

/// It takes four bytes from the quote on, since even `"a":` has that many before its value.
#[inline(always)]
fn row(parent: Field, json: &[u8], quote: usize) -> Option<usize> {
    let start = u32::from_le_bytes(*json.get(quote..)?.first_chunk()?);
    Some(((start ^ parent).wrapping_mul(0x9e37_79b9) >> (32 - ROW_BITS)) as usize)
}

impl Guesses {
    /// The field of `parent` whose key stands at `quote`, if it is guessed, and the offset after its colon.
    #[inline(always)]
    pub(super) fn find(&self, parent: Field, json: &[u8], quote: usize) -> Option<(Field, usize)> {
        // Most of a large state is read by no clause.
        if parent == field::NOWHERE {
            return None;
        }
        for guess in self.0.get(row(parent, json, quote)?)? {
            if let Some(end) = guess
                .key
                .end_at(json, quote)
                .filter(|_| guess.parent == parent)
            {
                return Some((guess.field, end));
            }
        }
        None
    }

    /// Notes that the key at `quote` is that of `field`.
    pub(super) fn add(
        &mut self,
        parent: Field,
        json: &[u8],
        quote: usize,
        field: Field,
        key: Spelling,
    ) {
        self.0.resize(1 << ROW_BITS, Default::default());
        if let Some(row) = row(parent, json, quote).and_then(|row| self.0.get_mut(row)) {
            *row = [Guess { parent, field, key }, row[0]];
        }
    }
}
