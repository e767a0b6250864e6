//! Reads a request in one pass. It checks the JSON and notes where the policy's fields lie; it
//! builds no tree.

use alloc::string::String;
use alloc::vec::Vec;

use super::check::Facts;
use super::content::sort;
use super::field::{self, Field};
use super::flaw::{Flaw, FlawKind};
use super::names::{Names, Spelling};
use super::number::eight_digits;
use super::text::{Text, clean_end, unescape};
use super::value::Value;

pub const MAX_REQUEST_BYTES: usize = 1 << 20;
pub const MAX_DEPTH: u32 = 64;

/// Checks that `json` is one JSON value, within the depth limit, with no repeated key anywhere.
pub fn validate(json: &str) -> Result<Value<'_>, Flaw> {
    Reader::default().scan(json, field::NOWHERE, true)?;
    Ok(Value::json(json.trim_ascii()))
}

/// Where a string's characters lie, between its quotes.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
    escaped: bool,
}

impl Span {
    #[inline(always)]
    fn within(self, json: &str) -> &str {
        json.get(self.start as usize..self.end as usize)
            .unwrap_or("")
    }

    #[inline(always)]
    fn text(self, json: &str) -> Text<'_> {
        Text::quoted(self.within(json), self.escaped)
    }
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The slot is filled if this is the current round. Nothing is cleared between requests, so a
    /// decision does not pay for the fields of other actions.
    round: u64,
    span: Span,
    /// Of the value's JSON.
    first_byte: u8,
    has_children: bool,
    /// The policy looks inside the value, so no key in it may repeat.
    read_whole: bool,
    /// The field whose key last came first in this one, and the one whose key last followed this one's.
    /// Requests mostly keep their order, and checking a guess is faster than a look-up.
    guesses: [Field; 2],
    key: Spelling,
}

/// The field that holds the guess for the next key, and whether that is a sibling or the parent.
type Guesser = (Field, bool);

#[derive(Clone, Default)]
pub(super) struct Reader {
    fields: Names,
    slots: Vec<Slot>,
    round: u64,
    stray_envelope_key: Option<Span>,
    /// The keys of the objects now open that are read whole.
    open_keys: Vec<Span>,
    decoded_key: String,
}

impl Reader {
    pub(super) fn add_field(&mut self, parent: Field, key: &str, read_whole: bool) {
        self.fields.push(parent, key);
        if let Some(slot) = self
            .slots
            .get_mut(parent as usize)
            .filter(|_| parent != field::NOWHERE)
        {
            slot.has_children = true;
        }
        let key = if parent == field::NOWHERE {
            Spelling::default()
        } else {
            Spelling::of(key)
        };
        self.slots.push(Slot {
            read_whole,
            key,
            ..Slot::default()
        });
    }

    pub(super) fn scan(&mut self, json: &str, root: Field, read_whole: bool) -> Result<(), Flaw> {
        self.round += 1;
        self.stray_envelope_key = None;
        self.open_keys.clear();
        let Reader {
            fields,
            slots,
            round,
            stray_envelope_key,
            open_keys,
            decoded_key,
        } = self;
        let mut scan = Scan {
            json,
            fields,
            slots,
            round: *round,
            stray_envelope_key,
            open_keys,
            decoded_key,
            failure: (FlawKind::NotJson, 0),
        };
        let start = skip_space(json.as_bytes(), 0);
        let Some(end) = scan.value(start, root, read_whole, 0) else {
            let (kind, offset) = scan.failure;
            return Err(kind.at(offset));
        };
        match skip_space(json.as_bytes(), end) {
            end if end == json.len() => Ok(()),
            offset => Err(FlawKind::NotJson.at(offset)),
        }
    }

    /// The request that was last scanned.
    #[inline(always)]
    pub(super) fn parsed<'a>(
        &'a self,
        json: &'a str,
        actions: &Names,
        buffer: &mut String,
    ) -> Parsed<'a> {
        let mut parsed = Parsed {
            json,
            reader: self,
            action: None,
        };
        if let Value::Text(name) = parsed.get(field::ACTION) {
            parsed.action = actions.find(0, name.decode(buffer).as_bytes());
        }
        parsed
    }
}

/// A request that has been read.
#[derive(Clone, Copy)]
pub struct Parsed<'a> {
    json: &'a str,
    reader: &'a Reader,
    action: Option<u32>,
}

impl<'a> Facts<'a> for Parsed<'a> {
    #[inline(always)]
    fn get(&self, field: Field) -> Value<'a> {
        match self.reader.slots.get(field as usize) {
            Some(slot) if slot.round != self.reader.round => Value::Absent,
            Some(slot) if slot.first_byte == b'"' => Value::Text(slot.span.text(self.json)),
            Some(slot) => Value::starting(slot.first_byte, slot.span.within(self.json)),
            None => Value::Absent,
        }
    }

    fn action(&self) -> Option<u32> {
        self.action
    }

    fn stray_envelope_key(&self) -> Option<Text<'a>> {
        self.reader
            .stray_envelope_key
            .map(|key| key.text(self.json))
    }
}

#[inline(always)]
fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\n' | b'\r' | b'\t')) {
        at += 1;
    }
    at
}

/// Each method takes the offset where a piece of JSON starts, and returns the one after it.
struct Scan<'s> {
    json: &'s str,
    fields: &'s Names,
    slots: &'s mut [Slot],
    round: u64,
    stray_envelope_key: &'s mut Option<Span>,
    open_keys: &'s mut Vec<Span>,
    decoded_key: &'s mut String,
    /// What went wrong and at which byte, once a method has returned `None`.
    failure: (FlawKind, usize),
}

impl Scan<'_> {
    #[cold]
    fn fail<T>(&mut self, kind: FlawKind, offset: usize) -> Option<T> {
        self.failure = (kind, offset);
        None
    }

    #[inline(always)]
    fn byte(&self, at: usize) -> u8 {
        self.json.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The offset of the next byte that is not white space, and that byte.
    #[inline(always)]
    fn token(&self, at: usize) -> (usize, u8) {
        match self.byte(at) {
            byte if byte > b' ' => (at, byte),
            _ => {
                let at = skip_space(self.json.as_bytes(), at);
                (at, self.byte(at))
            }
        }
    }

    /// `field` is the one whose children to look for, if the value is an object.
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
            at = self.digits(at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-')))?;
        }
        Some(at)
    }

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
        let (first_key, mut guesser) = (self.open_keys.len(), (parent, false));
        loop {
            let (field, after_colon) = match self.guess(at, guesser) {
                Some(guessed) => guessed,
                None => self.key(at, parent, guesser, read_whole)?,
            };
            let (start, first) = self.token(after_colon);
            let end = if field == field::NOWHERE {
                self.value(start, field, read_whole, depth)?
            } else {
                guesser = (field, true);
                self.fill(field, at, (start, first), read_whole, depth)?
            };
            match self.token(end) {
                (comma, b',') => at = self.token(comma + 1).0,
                (close, b'}') if read_whole => {
                    return self.close_keys(first_key).map(|()| close + 1);
                }
                (close, b'}') => return Some(close + 1),
                (other, _) => return self.fail(FlawKind::NotJson, other),
            }
        }
    }

    /// The guessed field and the offset after its colon, if its key stands at `quote`.
    #[inline(always)]
    fn guess(&self, quote: usize, (guesser, is_sibling): Guesser) -> Option<(Field, usize)> {
        let guess = *self
            .slots
            .get(guesser as usize)?
            .guesses
            .get(usize::from(is_sibling))?;
        Some((
            guess,
            self.slots
                .get(guess as usize)?
                .key
                .end_at(self.json.as_bytes(), quote)?,
        ))
    }

    /// Reads a key and its colon, and looks the key up.
    #[inline(never)]
    fn key(
        &mut self,
        quote: usize,
        parent: Field,
        (guesser, is_sibling): Guesser,
        read_whole: bool,
    ) -> Option<(Field, usize)> {
        if self.byte(quote) != b'"' {
            return self.fail(FlawKind::NotJson, quote);
        }
        let key = self.string(quote)?;
        let (colon, b':') = self.token(key.end as usize + 1) else {
            return self.fail(FlawKind::NotJson, key.end as usize + 1);
        };
        let find = || {
            self.fields.find(
                parent,
                key.text(self.json).decode(self.decoded_key).as_bytes(),
            )
        };
        let field = (parent != field::NOWHERE).then(find).flatten();
        if read_whole {
            // These keys are never guessed, or they would miss the check for repeats.
            self.open_keys.push(key);
        } else if let Some(field) = field {
            *self
                .slots
                .get_mut(guesser as usize)?
                .guesses
                .get_mut(usize::from(is_sibling))? = field;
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
        (slot.round, slot.first_byte) = (self.round, first_byte);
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
            (
                Span {
                    start: start as u32,
                    end: end as u32,
                    escaped: false,
                },
                end,
            )
        };
        self.slots.get_mut(field as usize)?.span = span;
        Some(end)
    }

    /// Forgets the keys of the object that just ended, unless two of them are the same.
    #[inline(never)]
    fn close_keys(&mut self, first: usize) -> Option<()> {
        let json = self.json;
        let order = |left: &Span, right: &Span| left.text(json).compare(right.text(json));
        let keys = self.open_keys.get_mut(first..)?;
        sort(keys, |left, right| order(left, right).is_lt());
        let repeat = keys
            .iter()
            .zip(keys.iter().skip(1))
            .find(|(left, right)| order(left, right).is_eq());
        if let Some(start) = repeat.map(|(left, right)| left.start.max(right.start)) {
            return self.fail(FlawKind::RepeatedKey, start as usize - 1);
        }
        self.open_keys.truncate(first);
        Some(())
    }
}
