//! Reads a request in one pass. It checks the JSON and notes where the policy's fields lie; it
//! builds no tree.

use alloc::string::String;
use alloc::vec::Vec;

use super::check::Facts;
use super::content::sort;
use super::field::{self, Field};
use super::names::Names;
use super::text::{Text, clean_run, unescape};
use super::value::Value;

pub const MAX_REQUEST_BYTES: usize = 1 << 20;
pub const MAX_DEPTH: u32 = 64;

/// Why some text is not acceptable JSON, and at which byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub problem: &'static str,
    pub offset: usize,
}

const NOT_JSON: &str = "is not valid JSON";
const TOO_DEEP: &str = "is nested deeper than 64 levels";
const REPEATED_KEY: &str = "repeats a key";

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
        json.get(self.start as usize..self.end as usize).unwrap_or("")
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
    is_text: bool,
    has_children: bool,
    /// The policy looks inside the value, so no key in it may repeat.
    read_whole: bool,
    /// The field whose key last came first in this one, and the one whose key last followed this one's.
    /// Requests mostly keep their order, and checking a guess is faster than a look-up. 0 is no guess.
    guesses: [Field; 2],
}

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
        if let Some(slot) = self.slots.get_mut(parent as usize).filter(|_| parent != field::NOWHERE) {
            slot.has_children = true;
        }
        self.slots.push(Slot { read_whole, ..Slot::default() });
    }

    pub(super) fn scan(&mut self, json: &str, root: Field, read_whole: bool) -> Result<(), Flaw> {
        self.round += 1;
        self.stray_envelope_key = None;
        self.open_keys.clear();
        let mut scan = Scan { json, reader: self, flaw: Flaw { problem: NOT_JSON, offset: 0 } };
        let start = skip_space(json.as_bytes(), 0);
        let end = scan.value(start, root, read_whole, 0).ok_or(scan.flaw)?;
        match skip_space(json.as_bytes(), end) {
            end if end == json.len() => Ok(()),
            offset => Err(Flaw { problem: NOT_JSON, offset }),
        }
    }

    /// The request that was last scanned.
    pub(super) fn parsed<'a>(&'a self, json: &'a str, actions: &Names, buffer: &mut String) -> Parsed<'a> {
        let mut parsed = Parsed { json, reader: self, action: None };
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
            Some(slot) if slot.is_text => Value::Text(slot.span.text(self.json)),
            Some(slot) => Value::json(slot.span.within(self.json)),
            None => Value::Absent,
        }
    }

    fn action(&self) -> Option<u32> {
        self.action
    }

    fn stray_envelope_key(&self) -> Option<Text<'a>> {
        self.reader.stray_envelope_key.map(|key| key.text(self.json))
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
    reader: &'s mut Reader,
    flaw: Flaw,
}

impl Scan<'_> {
    #[cold]
    fn fail<T>(&mut self, problem: &'static str, offset: usize) -> Option<T> {
        self.flaw = Flaw { problem, offset };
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
    fn value(&mut self, at: usize, field: Field, read_whole: bool, depth: u32) -> Option<usize> {
        match self.byte(at) {
            b'"' => Some(self.string(at)?.end as usize + 1),
            b'{' | b'[' if depth == MAX_DEPTH => self.fail(TOO_DEEP, at),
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
        if self.json.as_bytes().get(at..end) == Some(word) { Some(end) } else { self.fail(NOT_JSON, at) }
    }

    #[inline]
    fn digits(&mut self, start: usize) -> Option<usize> {
        let mut at = start;
        while self.byte(at).is_ascii_digit() {
            at += 1;
        }
        if at > start { Some(at) } else { self.fail(NOT_JSON, at) }
    }

    fn number(&mut self, mut at: usize) -> Option<usize> {
        at += usize::from(self.byte(at) == b'-');
        at = if self.byte(at) == b'0' { at + 1 } else { self.digits(at)? };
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
        let bytes = self.json.as_bytes();
        let (mut at, mut escaped) = (quote + 1, false);
        loop {
            at += clean_run(bytes.get(at..).unwrap_or(&[]));
            if self.byte(at) == b'"' {
                return Some(Span { start: quote as u32 + 1, end: at as u32, escaped });
            }
            at = self.escape(at)?;
            escaped = true;
        }
    }

    #[inline(never)]
    fn escape(&mut self, at: usize) -> Option<usize> {
        match self.json.as_bytes().get(at + 1..).and_then(unescape) {
            Some((_, length)) if self.byte(at) == b'\\' => Some(at + 1 + length),
            _ => self.fail(NOT_JSON, at),
        }
    }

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
                (other, _) => return self.fail(NOT_JSON, other),
            }
        }
    }

    fn object(&mut self, open: usize, parent: Field, read_whole: bool, depth: u32) -> Option<usize> {
        let (mut at, mut next) = self.token(open + 1);
        if next == b'}' {
            return Some(at + 1);
        }
        let (first_key, mut previous) = (self.reader.open_keys.len(), (parent as usize, false));
        loop {
            if next != b'"' {
                return self.fail(NOT_JSON, at);
            }
            let (key, field) = self.key(at, parent, &mut previous)?;
            if read_whole {
                self.reader.open_keys.push(key);
            }
            let (colon, b':') = self.token(key.end as usize + 1) else {
                return self.fail(NOT_JSON, key.end as usize + 1);
            };
            let end = self.member((parent, field), key, colon + 1, read_whole, depth)?;
            match self.token(end) {
                (comma, b',') => (at, next) = self.token(comma + 1),
                (close, b'}') if read_whole => return self.close_keys(first_key).map(|()| close + 1),
                (close, b'}') => return Some(close + 1),
                (other, _) => return self.fail(NOT_JSON, other),
            }
        }
    }

    /// `previous` is the field that has the guess, and whether that is a sibling.
    #[inline(always)]
    fn key(&mut self, quote: usize, parent: Field, previous: &mut (usize, bool)) -> Option<(Span, usize)> {
        if parent == field::NOWHERE {
            return Some((self.string(quote)?, field::NOWHERE as usize));
        }
        let guess = *self.reader.slots.get(previous.0)?.guesses.get(usize::from(previous.1))?;
        let rest = self.json.as_bytes().get(quote + 1..).filter(|_| guess != 0);
        if let Some(length) = rest.and_then(|rest| self.reader.fields.starts(guess, rest)) {
            *previous = (guess as usize, true);
            let start = quote as u32 + 1;
            return Some((Span { start, end: start + length as u32, escaped: false }, guess as usize));
        }
        let key = self.string(quote)?;
        let field = self.field_of(parent, key);
        // Only a name that has stood unescaped can be matched byte for byte.
        if field != field::NOWHERE as usize && !key.escaped {
            *self.reader.slots.get_mut(previous.0)?.guesses.get_mut(usize::from(previous.1))? =
                field as Field;
            *previous = (field, true);
        }
        Some((key, field))
    }

    #[inline(always)]
    fn member(
        &mut self,
        (parent, field): (Field, usize),
        key: Span,
        at: usize,
        read_whole: bool,
        depth: u32,
    ) -> Option<usize> {
        let (at, first) = self.token(at);
        let Some(&slot) = self.reader.slots.get(field).filter(|_| field != field::NOWHERE as usize) else {
            if parent == field::ENVELOPE {
                self.reader.stray_envelope_key.get_or_insert(key);
            }
            return match first {
                b'"' => Some(self.string(at)?.end as usize + 1),
                _ => self.value(at, field::NOWHERE, read_whole, depth),
            };
        };
        if slot.round == self.reader.round {
            return self.fail(REPEATED_KEY, key.start as usize - 1);
        }
        let is_text = first == b'"';
        let span = if is_text {
            self.string(at)?
        } else {
            let inner = if slot.has_children { field as Field } else { field::NOWHERE };
            let end = self.value(at, inner, read_whole || slot.read_whole, depth)?;
            Span { start: at as u32, end: end as u32, escaped: false }
        };
        let slot = self.reader.slots.get_mut(field)?;
        (slot.round, slot.span, slot.is_text) = (self.reader.round, span, is_text);
        Some(span.end as usize + usize::from(is_text))
    }

    #[inline(always)]
    fn field_of(&mut self, parent: Field, key: Span) -> usize {
        let name = if key.escaped {
            key.text(self.json).decode(&mut self.reader.decoded_key).as_bytes()
        } else {
            self.json.as_bytes().get(key.start as usize..key.end as usize).unwrap_or(&[])
        };
        self.reader.fields.find(parent, name).unwrap_or(field::NOWHERE) as usize
    }

    /// Forgets the keys of the object that just ended, unless two of them are the same.
    #[inline(never)]
    fn close_keys(&mut self, first: usize) -> Option<()> {
        let json = self.json;
        let order = |left: &Span, right: &Span| left.text(json).compare(right.text(json));
        let keys = self.reader.open_keys.get_mut(first..)?;
        sort(keys, |left, right| order(left, right).is_lt());
        let repeat = keys.iter().zip(keys.iter().skip(1)).find(|(left, right)| order(left, right).is_eq());
        if let Some(start) = repeat.map(|(left, right)| left.start.max(right.start)) {
            return self.fail(REPEATED_KEY, start as usize - 1);
        }
        self.reader.open_keys.truncate(first);
        Some(())
    }
}
