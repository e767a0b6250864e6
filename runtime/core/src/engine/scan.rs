//! One pass over JSON text, which checks its grammar and fills the reader's slots.

use alloc::string::String;
use alloc::vec::Vec;

use super::field::{self, Field};
use super::flaw::{Flaw, FlawKind};
use super::guesses::Guesses;
use super::names::Names;
use super::number::eight_digits;
use super::slot::{Slot, Span};
use super::sort::sort;
use super::text::{clean_end, unescape};

/// How deep lists and objects may nest. The scan recurses, so this bounds its stack.
pub const MAX_DEPTH: u32 = 64;

#[inline(always)]
fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
        at += 1;
    }
    at
}

/// One pass in progress, with the parts of the reader that it works on.
///
/// Each method takes the offset where a piece of JSON starts, and returns the one after it. On a
/// flaw it sets `failure` and returns `None`.
pub(super) struct Scan<'s> {
    pub(super) json: &'s str,
    pub(super) fields: &'s Names,
    pub(super) slots: &'s mut [Slot],
    pub(super) guesses: &'s mut Guesses,
    pub(super) round: u64,
    pub(super) stray_envelope_key: &'s mut Option<Span>,
    pub(super) open_keys: &'s mut Vec<Span>,
    pub(super) decoded_key: &'s mut String,
    /// What went wrong, and at which byte.
    pub(super) failure: (FlawKind, usize),
}

impl Scan<'_> {
    /// Reads the whole text, which must be one value with only white space around it.
    #[inline(always)]
    pub(super) fn document(&mut self, root: Field, read_whole: bool) -> Result<(), Flaw> {
        let bytes = self.json.as_bytes();
        let Some(end) = self.value(skip_space(bytes, 0), root, read_whole, 0) else {
            let (kind, offset) = self.failure;
            return Err(kind.at(offset));
        };
        let rest = skip_space(bytes, end);
        if rest == bytes.len() {
            Ok(())
        } else {
            Err(FlawKind::NotJson.at(rest))
        }
    }

    #[cold]
    fn fail<T>(&mut self, kind: FlawKind, offset: usize) -> Option<T> {
        self.failure = (kind, offset);
        None
    }

    /// The byte at this offset, or 0 past the end.
    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.json.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The offset of the next byte that is not white space, and that byte.
    #[inline(always)]
    fn token(&self, at: usize) -> (usize, u8) {
        let byte = self.byte(at);
        if byte > b' ' {
            return (at, byte);
        }
        let at = skip_space(self.json.as_bytes(), at);
        (at, self.byte(at))
    }

    /// Reads any value. If it is an object, its keys are looked up among the children of `field`.
    #[inline(never)]
    fn value(&mut self, at: usize, field: Field, read_whole: bool, depth: u32) -> Option<usize> {
        match self.byte(at) {
            b'"' => Some(self.string(at)?.end as usize + 1),
            b'{' | b'[' if depth == MAX_DEPTH => self.fail(FlawKind::TooDeep, at),
            b'{' => self.object(at, field, read_whole, depth + 1),
            b'[' => self.list(at, read_whole, depth + 1),
            b't' => self.word(at, b"true"),
            b'f' => self.word(at, b"false"),
            b'n' => self.word(at, b"null"),
            _ => self.number(at),
        }
    }

    fn word(&mut self, at: usize, word: &[u8]) -> Option<usize> {
        let end = at + word.len();
        if self.json.as_bytes().get(at..end) == Some(word) {
            Some(end)
        } else {
            self.fail(FlawKind::NotJson, at)
        }
    }

    /// Reads one digit or more.
    #[inline(always)]
    fn digits(&mut self, start: usize) -> Option<usize> {
        let mut at = start;
        while eight_digits(self.json.as_bytes(), at).is_some() {
            at += 8;
        }
        while self.byte(at).is_ascii_digit() {
            at += 1;
        }
        if at > start {
            Some(at)
        } else {
            self.fail(FlawKind::NotJson, at)
        }
    }

    fn number(&mut self, mut at: usize) -> Option<usize> {
        at += usize::from(self.byte(at) == b'-');
        at = if self.byte(at) == b'0' {
            at + 1
        } else {
            self.digits(at)?
        };
        if self.byte(at) == b'.' {
            at = self.digits(at + 1)?;
        }
        if matches!(self.byte(at), b'e' | b'E') {
            let has_sign = matches!(self.byte(at + 1), b'+' | b'-');
            at = self.digits(at + 1 + usize::from(has_sign))?;
        }
        Some(at)
    }

    /// Reads a string, and returns where its characters lie.
    #[inline(always)]
    fn string(&mut self, quote: usize) -> Option<Span> {
        let end = clean_end(self.json.as_bytes(), quote + 1);
        let (end, escaped) = if self.byte(end) == b'"' {
            (end, false)
        } else {
            (self.escapes(end)?, true)
        };
        Some(Span {
            start: quote as u32 + 1,
            end: end as u32,
            escaped,
        })
    }

    /// Reads from a string's first backslash to its closing quote.
    #[cold]
    #[inline(never)]
    fn escapes(&mut self, mut at: usize) -> Option<usize> {
        let bytes = self.json.as_bytes();
        while self.byte(at) != b'"' {
            match bytes.get(at + 1..).and_then(unescape) {
                Some((_, length)) if self.byte(at) == b'\\' => {
                    at = clean_end(bytes, at + 1 + length)
                }
                _ => return self.fail(FlawKind::NotJson, at),
            }
        }
        Some(at)
    }

    #[inline(never)]
    fn list(&mut self, open: usize, read_whole: bool, depth: u32) -> Option<usize> {
        let (mut at, first) = self.token(open + 1);
        if first == b']' {
            return Some(at + 1);
        }
        loop {
            let end = self.value(at, field::NOWHERE, read_whole, depth)?;
            match self.token(end) {
                (comma, b',') => at = self.token(comma + 1).0,
                (close, b']') => return Some(close + 1),
                (other, _) => return self.fail(FlawKind::NotJson, other),
            }
        }
    }

    #[inline(never)]
    fn object(
        &mut self,
        open: usize,
        parent: Field,
        read_whole: bool,
        depth: u32,
    ) -> Option<usize> {
        let (mut at, first) = self.token(open + 1);
        if first == b'}' {
            return Some(at + 1);
        }
        let first_key = self.open_keys.len();
        loop {
            let (field, after_colon) = match self.guesses.find(parent, self.json.as_bytes(), at) {
                Some(guessed) => guessed,
                None => self.key(at, parent, read_whole)?,
            };
            let (start, first) = self.token(after_colon);
            let end = if field == field::NOWHERE {
                self.value(start, field, read_whole, depth)?
            } else {
                self.fill(field, at, (start, first), read_whole, depth)?
            };
            match self.token(end) {
                (comma, b',') => at = self.token(comma + 1).0,
                (close, b'}') if read_whole => {
                    self.close_keys(first_key)?;
                    return Some(close + 1);
                }
                (close, b'}') => return Some(close + 1),
                (other, _) => return self.fail(FlawKind::NotJson, other),
            }
        }
    }

    /// Reads a key and its colon. It returns the key's field, which is guessed from then on, or
    /// `NOWHERE` if the policy does not read the key.
    #[inline(never)]
    fn key(&mut self, quote: usize, parent: Field, read_whole: bool) -> Option<(Field, usize)> {
        if self.byte(quote) != b'"' {
            return self.fail(FlawKind::NotJson, quote);
        }
        let key = self.string(quote)?;
        let (colon, b':') = self.token(key.end as usize + 1) else {
            return self.fail(FlawKind::NotJson, key.end as usize + 1);
        };
        let field = if parent == field::NOWHERE {
            None
        } else {
            let name = key.text(self.json).decode(self.decoded_key);
            self.fields.find(parent, name.as_bytes())
        };
        if read_whole {
            // These keys are never guessed, or they would miss the check for repeats.
            self.open_keys.push(key);
        } else if let Some(field) = field {
            let key = self.slots.get(field as usize)?.key;
            self.guesses
                .add(parent, self.json.as_bytes(), quote, field, key);
        }
        if field.is_none() && parent == field::ENVELOPE {
            self.stray_envelope_key.get_or_insert(key);
        }
        Some((field.unwrap_or(field::NOWHERE), colon + 1))
    }

    /// Reads the value at `start` into the slot of the field whose key stands at `key`.
    #[inline(always)]
    fn fill(
        &mut self,
        field: Field,
        key: usize,
        (start, first_byte): (usize, u8),
        read_whole: bool,
        depth: u32,
    ) -> Option<usize> {
        let slot = self.slots.get_mut(field as usize)?;
        if slot.round == self.round {
            return self.fail(FlawKind::RepeatedKey, key);
        }
        slot.round = self.round;
        slot.first_byte = first_byte;
        let (span, end) = if first_byte == b'"' {
            let span = self.string(start)?;
            (span, span.end as usize + 1)
        } else {
            let inner = if slot.has_children {
                field
            } else {
                field::NOWHERE
            };
            let read_whole = read_whole || slot.read_whole;
            let end = self.value(start, inner, read_whole, depth)?;
            let span = Span {
                start: start as u32,
                end: end as u32,
                escaped: false,
            };
            (span, end)
        };
        self.slots.get_mut(field as usize)?.span = span;
        Some(end)
    }

    /// Checks that no two keys of the object that just ended are the same, and forgets them. They are
    /// the open keys from `first` on.
    #[inline(never)]
    fn close_keys(&mut self, first: usize) -> Option<()> {
        let json = self.json;
        let order = |left: &Span, right: &Span| left.text(json).compare(right.text(json));
        let keys = self.open_keys.get_mut(first..)?;
        sort(keys, |left, right| order(left, right).is_lt());
        let mut neighbours = keys.iter().zip(keys.iter().skip(1));
        if let Some((left, right)) = neighbours.find(|(left, right)| order(left, right).is_eq()) {
            let later_quote = left.start.max(right.start) as usize - 1;
            return self.fail(FlawKind::RepeatedKey, later_quote);
        }
        self.open_keys.truncate(first);
        Some(())
    }
}
