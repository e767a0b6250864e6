//! A hash table from a parent and a name to a position. Only a policy's own names are inserted, so
//! no request can make it slow.

use alloc::boxed::Box;
use alloc::vec::Vec;

#[derive(Clone, Default)]
pub(super) struct Names {
    /// The names, in the order that they were added.
    entries: Vec<(Fingerprint, Box<[u8]>)>,
    /// Positions in `entries`, by open addressing. At most a quarter are taken.
    buckets: Vec<u32>,
}

/// A bucket that holds no position.
const EMPTY: u32 = u32::MAX;

/// The parent to give for names that have none, such as those of actions.
pub(super) const NO_PARENT: u32 = 0;

/// The first and last bytes of a name, with its parent and its length. That identifies a name of up
/// to 16 bytes outright.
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
        let (head, tail) = if let Some((head, tail)) = ends::<8>(name) {
            (u64::from_le_bytes(head), u64::from_le_bytes(tail))
        } else if let Some((head, tail)) = ends::<4>(name) {
            (
                u32::from_le_bytes(head).into(),
                u32::from_le_bytes(tail).into(),
            )
        } else {
            let append = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
            (name.iter().fold(0, append), 0)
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

/// The first and the last `N` bytes, which may overlap, if there are that many.
#[inline(always)]
fn ends<const N: usize>(name: &[u8]) -> Option<([u8; N], [u8; N])> {
    Some((*name.first_chunk()?, *name.last_chunk()?))
}

impl Names {
    /// Gives the name the next position.
    pub(super) fn push(&mut self, parent: u32, name: &str) {
        let name = name.as_bytes();
        self.entries
            .push((Fingerprint::of(parent, name), name.into()));
        // How many entries have a bucket. None has when the table has just grown.
        let mut placed = self.entries.len() - 1;
        if self.entries.len() * 4 > self.buckets.len() {
            self.buckets = alloc::vec![EMPTY; (self.entries.len() * 8).next_power_of_two()];
            placed = 0;
        }
        let mask = self.buckets.len() - 1;
        for (position, (fingerprint, name)) in self.entries.iter().enumerate().skip(placed) {
            let mut at = fingerprint.hash(name);
            while let Some(bucket) = self.buckets.get_mut(at & mask) {
                if *bucket == EMPTY {
                    *bucket = position as u32;
                    break;
                }
                at = at.wrapping_add(1);
            }
        }
    }

    /// The position of the name, if it has been added under this parent.
    #[inline(always)]
    pub(super) fn find(&self, parent: u32, name: &[u8]) -> Option<u32> {
        let wanted = Fingerprint::of(parent, name);
        let mask = self.buckets.len().wrapping_sub(1);
        let mut at = wanted.hash(name);
        loop {
            let position = *self.buckets.get(at & mask)?;
            // An empty bucket is past the end of the entries, and so ends the search.
            let (fingerprint, known) = self.entries.get(position as usize)?;
            if *fingerprint == wanted && (name.len() <= 16 || **known == *name) {
                return Some(position);
            }
            at = at.wrapping_add(1);
        }
    }
}
