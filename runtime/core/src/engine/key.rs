//! The keys that `by` keeps memory apart under.

use alloc::string::String;

use super::number::Number;
use super::sha256::Sha256;
use super::text::{Text, push};
use super::value::Value;

const DIGITS: usize = 32;

/// The first 32 hexadecimal digits of a value's SHA-256. So a key has one size whatever a sender
/// writes, and no sender can find two values that share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key([u32; 4]);

impl Key {
    /// The key of a string or a whole number. `7`, `7.0` and `"7"` have one key, so that a sender
    /// gains no second budget by another spelling.
    pub fn of(value: Value<'_>) -> Option<Key> {
        let mut hash = Sha256::new();
        if let Value::Text(text) = value {
            for c in text.chars() {
                hash.push_all(c.encode_utf8(&mut [0; 4]).as_bytes());
            }
        } else {
            match value
                .number()
                .filter(|number| number.is_whole())?
                .normalized()
            {
                Number::Integer(whole) => {
                    if whole < 0 {
                        hash.push(b'-');
                    }
                    push_digits(&mut hash, whole.unsigned_abs() as u64);
                }
                // It lies beyond 64 bits. The first byte sets it apart from any string.
                Number::Float(float) => {
                    hash.push(0xff);
                    hash.push_all(&float.to_be_bytes());
                }
            }
        }
        let [a, b, c, d, ..] = hash.finish();
        Some(Key([a, b, c, d]))
    }

    /// Reads what [`Key::write`] wrote.
    pub fn parse(digits: &str) -> Option<Key> {
        Key::read(Text::plain(digits))
    }

    pub(super) fn read(text: Text<'_>) -> Option<Key> {
        let mut words = [0; 4];
        let mut count = 0;
        for c in text.chars() {
            let digit = c.to_digit(16).filter(|_| !c.is_ascii_uppercase())?;
            let word = words.get_mut(count / 8)?;
            *word = *word << 4 | digit;
            count += 1;
        }
        (count == DIGITS).then_some(Key(words))
    }

    fn digits(self) -> impl Iterator<Item = char> {
        (0..DIGITS).filter_map(move |position| {
            let word = self.0.get(position / 8)?;
            char::from_digit(word >> (28 - position % 8 * 4) & 15, 16)
        })
    }

    /// Whether the text spells this key. Most that do not are told by their first digit.
    pub(super) fn is(self, text: Text<'_>) -> bool {
        self.digits().eq(text.chars())
    }

    /// Appends the digits.
    pub fn write(self, out: &mut String) {
        self.digits().for_each(|digit| push(out, digit));
    }
}

fn push_digits(hash: &mut Sha256, number: u64) {
    if number >= 10 {
        push_digits(hash, number / 10);
    }
    hash.push(b'0' + (number % 10) as u8);
}
