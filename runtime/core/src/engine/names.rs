//! A hash table from a parent and a name to a position. Only a policy's own names are inserted, so
//! no request can make it slow.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::text::{clean_run, word_at};

#[derive(Clone, Default)]
pub(super) struct Names {
    entries: Vec<(Fingerprint, Box<[u8]>)>,
    /// Positions in `entries`, by open addressing. At most a quarter are taken.
    buckets: Vec<u32>,
}

const EMPTY: u32 = u32::MAX;

/// Identifies a name of up to 16 bytes outright.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Fingerprint {
    head: u64,
    tail: u64,
    parent: u32,
    length: u32,
}

impl Fingerprint {
    #[inline(always)]
    fn of(parent: u32, name: &[u8]) -> Self {
        let (head, tail) = if let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk())
        {
            (u64::from_le_bytes(*head), u64::from_le_bytes(*tail))
        } else if let (Some(head), Some(tail)) = (name.first_chunk(), name.last_chunk()) {
            (
                u32::from_le_bytes(*head).into(),
                u32::from_le_bytes(*tail).into(),
            )
        } else {
            (
                name.iter()
                    .fold(0, |word, &byte| word << 8 | u64::from(byte)),
                0,
            )
        };
        Fingerprint {
            head,
            tail,
            parent,
            length: name.len() as u32,
        }
    }

    #[inline(always)]
    fn hash(self, name: &[u8]) -> usize {
        let mix = |hash: u64, word: u64| {
            (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let mut hash = mix(self.parent.into(), self.head);
        if name.len() > 16 {
            let mut rest = name;
            while let Some((word, tail)) = rest.split_first_chunk() {
                hash = mix(hash, u64::from_le_bytes(*word));
                rest = tail;
            }
        }
        // A product's best bits are its highest, and the mask keeps the lowest.
        mix(hash, self.tail).swap_bytes() as usize
    }
}

impl Names {
    /// Gives the name the next position.
    pub(super) fn push(&mut self, parent: u32, name: &str) {
        self.entries.push((
            Fingerprint::of(parent, name.as_bytes()),
            name.as_bytes().into(),
        ));
        let mut placed = self.entries.len() - 1;
        if self.entries.len() * 4 > self.buckets.len() {
            self.buckets = alloc::vec![EMPTY; (self.entries.len() * 8).next_power_of_two()];
            placed = 0;
        }
        let mask = self.buckets.len() - 1;
        for (position, (print, name)) in self.entries.iter().enumerate().skip(placed) {
            let mut at = print.hash(name);
            while let Some(bucket) = self.buckets.get_mut(at & mask) {
                if *bucket == EMPTY {
                    *bucket = position as u32;
                    break;
                }
                at = at.wrapping_add(1);
            }
        }
    }

    #[inline(always)]
    pub(super) fn find(&self, parent: u32, name: &[u8]) -> Option<u32> {
        let wanted = Fingerprint::of(parent, name);
        let mask = self.buckets.len().wrapping_sub(1);
        let mut at = wanted.hash(name);
        loop {
            let position = *self.buckets.get(at & mask)?;
            let (print, spelling) = self.entries.get(position as usize)?;
            if *print == wanted && (name.len() <= 16 || **spelling == *name) {
                return Some(position);
            }
            at = at.wrapping_add(1);
        }
    }
}

/// A key with its quotes and colon, which is compared with a request eight bytes at a time.
/// The default matches nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    /// What stands at the start, in the middle and at the end. They may overlap.
    words: [u64; 3],
    /// Selects the bytes of a spelling that is shorter than a word.
    mask: u64,
    /// Where the last word starts.
    last: u8,
    length: u8,
}

impl Spelling {
    /// A key that is long, or needs an escape, matches nothing.
    pub(super) fn of(key: &str) -> Spelling {
        let mut padded = [0; 24];
        let length = key.len() + 3;
        if length > padded.len() || clean_run(key.as_bytes()) < key.len() {
            return Spelling::default();
        }
        padded
            .iter_mut()
            .zip(b"\"".iter().chain(key.as_bytes()).chain(b"\":"))
            .for_each(|(to, from)| *to = *from);
        let (last, mask) = (
            length.saturating_sub(8),
            u64::MAX >> (8 * 8usize.saturating_sub(length)),
        );
        let words = [0, last / 2, last].map(|at| word_at(&padded, at).unwrap_or(0));
        Spelling {
            words,
            mask,
            last: last as u8,
            length: length as u8,
        }
    }

    /// Where it ends, if it stands at `start`.
    #[inline(always)]
    pub(super) fn end_at(&self, json: &[u8], start: usize) -> Option<usize> {
        let (last, [head, middle, tail]) = (usize::from(self.last), self.words);
        let window = json.get(start..start.checked_add(last + 8)?)?;
        let differences = (word_at(window, 0)? ^ head)
            | (word_at(window, last / 2)? ^ middle)
            | (word_at(window, last)? ^ tail);
        (differences & self.mask == 0 && self.length > 0)
            .then_some(start + usize::from(self.length))
    }
}
