//! A JSON Schema's `pattern`, which the compiler has turned into the table of an automaton.
//!
//! The automaton reads each byte of a string's UTF-8 once, so no pattern can make it slow. Its table
//! is ASCII text with one row for each state, and the first row is the start. A row opens with
//! [`ACCEPTING`] or [`REJECTING`], for a string that ends there. Its transitions follow, in
//! hexadecimal: the lowest byte, the highest byte, and the offset of the row that they lead to. So
//! `-616200000` is a row that `a` and `b` lead back to. A byte with no transition rejects.

use super::value::Value;

/// The mark of a row at which a string may end.
pub const ACCEPTING: u8 = b'+';
/// The mark of any other row.
pub const REJECTING: u8 = b'-';
/// How many digits the offset of a row has.
pub const OFFSET_DIGITS: usize = 5;
/// How many characters one transition takes.
pub const TRANSITION_LENGTH: usize = 4 + OFFSET_DIGITS;

/// The bytes from `low` to `high` lead to the row at the offset `target`.
pub struct Transition {
    pub low: u8,
    pub high: u8,
    pub target: usize,
}

#[inline(never)]
fn hexadecimal(digits: &[u8]) -> Option<usize> {
    digits.iter().try_fold(0, |sum, &digit| {
        Some(sum * 16 + char::from(digit).to_digit(16)? as usize)
    })
}

/// The transitions of the row at this offset. They end at the next row, whose mark is no digit.
pub fn transitions(table: &str, row: usize) -> impl Iterator<Item = Transition> {
    let after_mark = table.as_bytes().get(row + 1..).unwrap_or(&[]);
    after_mark
        .chunks_exact(TRANSITION_LENGTH)
        .map_while(|digits| {
            Some(Transition {
                low: hexadecimal(digits.get(..2)?)? as u8,
                high: hexadecimal(digits.get(2..4)?)? as u8,
                target: hexadecimal(digits.get(4..)?)?,
            })
        })
}

/// The offset of the row that `byte` leads to from `row`.
pub fn next_row(table: &str, row: usize, byte: u8) -> Option<usize> {
    transitions(table, row)
        .find(|transition| (transition.low..=transition.high).contains(&byte))
        .map(|transition| transition.target)
}

/// Whether a string may end at this row.
pub fn is_accepting(table: &str, row: usize) -> bool {
    table.as_bytes().get(row) == Some(&ACCEPTING)
}

impl Value<'_> {
    /// Whether this is a string that the table accepts.
    pub fn matches(self, table: &str) -> bool {
        let Value::Text(text) = self else {
            return false;
        };
        let last_row = text.chars().try_fold(0, |row, c| {
            let mut buffer = [0; 4];
            let mut bytes = c.encode_utf8(&mut buffer).bytes();
            bytes.try_fold(row, |row, byte| next_row(table, row, byte))
        });
        last_row.is_some_and(|row| is_accepting(table, row))
    }
}
