//! What the prover can tell of a schema's `pattern`, by searching the table of its automaton.

use std::collections::{HashSet, VecDeque};

use skillguard_core::pattern::{is_accepting, next_row, transitions};

use super::{OverBudget, Proof};

/// A search is given up after this many positions.
const MAX_POSITIONS: usize = 5_000;

/// Whether it is proved that `second` accepts every string that `first` does.
pub(super) fn implies(first: &str, second: &str) -> bool {
    search(first, Some(second), 0) == Ok(None)
}

/// A short string of at least `least_length` bytes that `inside` accepts, and `outside` does not.
pub(super) fn sample(inside: &str, outside: Option<&str>, least_length: usize) -> Option<String> {
    String::from_utf8(search(inside, outside, least_length).ok()??).ok()
}

/// Where a string has led.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Position {
    inside_row: usize,
    /// `None` once that table has rejected the string.
    outside_row: Option<usize>,
    bytes_to_go: usize,
}

/// The shortest bytes for [`sample`]. `None` is a proof that there are none.
fn search(inside: &str, outside: Option<&str>, least_length: usize) -> Proof<Option<Vec<u8>>> {
    let start = Position {
        inside_row: 0,
        outside_row: outside.map(|_| 0),
        bytes_to_go: least_length,
    };
    let outside = outside.unwrap_or("");
    let mut seen = HashSet::from([start]);
    let mut queue = VecDeque::from([(start, Vec::new())]);
    while let Some((at, bytes)) = queue.pop_front() {
        let is_outside = at.outside_row.is_some_and(|row| is_accepting(outside, row));
        if at.bytes_to_go == 0 && is_accepting(inside, at.inside_row) && !is_outside {
            return Ok(Some(bytes));
        }
        if seen.len() > MAX_POSITIONS {
            return Err(OverBudget);
        }
        for byte in telling_bytes(inside, outside, at) {
            let Some(inside_row) = next_row(inside, at.inside_row, byte) else {
                continue;
            };
            let next = Position {
                inside_row,
                outside_row: at.outside_row.and_then(|row| next_row(outside, row, byte)),
                bytes_to_go: at.bytes_to_go.saturating_sub(1),
            };
            if seen.insert(next) {
                queue.push_back((next, [&bytes[..], &[byte]].concat()));
            }
        }
    }
    Ok(None)
}

/// A byte from each range that both rows treat alike, with those that read best first.
fn telling_bytes(inside: &str, outside: &str, at: Position) -> Vec<u8> {
    let of_outside = at.outside_row.map(|row| transitions(outside, row));
    let all = transitions(inside, at.inside_row).chain(of_outside.into_iter().flatten());
    let mut bytes = b"x1-".to_vec();
    bytes.extend(all.flat_map(|range| [range.low, range.high.saturating_add(1)]));
    bytes.sort_by_key(|byte| (!byte.is_ascii_alphanumeric(), !byte.is_ascii_graphic()));
    bytes
}
