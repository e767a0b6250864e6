//! Strings, read in place: escapes are resolved as characters are asked for.

use alloc::string::String;
use core::cmp::Ordering;

/// A string, borrowed from a request or a policy.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    raw: &'a str,
    /// Whether a backslash in `raw` starts a JSON escape.
    escaped: bool,
    /// Whether ASCII letters are to be read in lower case.
    lowercase: bool,
}

impl<'a> Text<'a> {
    /// A string whose characters are exactly these.
    #[inline]
    pub const fn plain(raw: &'a str) -> Self {
        Text {
            raw,
            escaped: false,
            lowercase: false,
        }
    }

    /// What stood between the quotes of a valid JSON string.
    #[inline]
    pub(super) const fn quoted(raw: &'a str, escaped: bool) -> Self {
        Text {
            raw,
            escaped,
            lowercase: false,
        }
    }

    #[inline]
    pub fn chars(self) -> Chars<'a> {
        Chars(self)
    }

    /// The length in bytes, with its escapes as they are spelled.
    #[inline]
    pub(super) fn size(self) -> usize {
        self.raw.len()
    }

    /// The characters as a slice, if they need no decoding.
    #[inline]
    fn verbatim(self) -> Option<&'a str> {
        (!self.escaped && !self.lowercase).then_some(self.raw)
    }

    #[inline(always)]
    pub fn is(self, other: &str) -> bool {
        self.same(Text::plain(other))
    }

    #[inline(always)]
    pub(super) fn same(self, other: Text<'_>) -> bool {
        match (self.verbatim(), other.verbatim()) {
            (Some(left), Some(right)) => left == right,
            _ => self.compare(other).is_eq(),
        }
    }

    #[inline(never)]
    pub(super) fn compare(self, other: Text<'_>) -> Ordering {
        match (self.verbatim(), other.verbatim()) {
            (Some(left), Some(right)) => left.cmp(right),
            _ => self.chars().cmp(other.chars()),
        }
    }

    /// The characters as one slice, in `buffer` if they have to be decoded first.
    #[inline]
    pub(super) fn decode<'b>(self, buffer: &'b mut String) -> &'b str
    where
        'a: 'b,
    {
        self.verbatim().unwrap_or_else(|| {
            buffer.clear();
            self.chars().for_each(|c| push(buffer, c));
            buffer
        })
    }

    /// Appends this as a JSON string.
    pub(super) fn write_json(self, out: &mut String) {
        out.push('"');
        if let Some(mut rest) = self.verbatim() {
            // Each turn copies a run that needs no escape, and then escapes one character.
            while let Some((clean, tail)) = rest.split_at_checked(clean_run(rest.as_bytes())) {
                out.push_str(clean);
                let mut chars = tail.chars();
                let Some(special) = chars.next() else { break };
                push_escaped(out, special);
                rest = chars.as_str();
            }
        } else {
            for c in self.chars() {
                push_escaped(out, c);
            }
        }
        out.push('"');
    }
}

/// A 1 in each byte.
pub(super) const ONES: u64 = u64::MAX / 255;

/// The eight bytes from `at`, the first lowest.
#[inline(always)]
pub(super) fn word_at(bytes: &[u8], at: usize) -> Option<u64> {
    let word = bytes.get(at..at.checked_add(8)?)?.first_chunk()?;
    Some(u64::from_le_bytes(*word))
}

/// How many bytes come before the first quote, backslash or control character.
#[inline(always)]
pub(super) fn clean_run(bytes: &[u8]) -> usize {
    clean_end(bytes, 0)
}

/// The offset of the first quote, backslash or control character from `at` on, or else of the end.
#[inline(always)]
pub(super) fn clean_end(bytes: &[u8], mut at: usize) -> usize {
    while let Some(word) = word_at(bytes, at) {
        // Eight bytes are tested at once: a subtraction sets the top bit of each byte that it takes
        // below zero. Flipping bit 1 moves the quote to 0x20, just above the control characters.
        let low = (word ^ (ONES * 0x02)).wrapping_sub(ONES * 0x21);
        let backslash = (word ^ (ONES * 0x5c)).wrapping_sub(ONES);
        let found = (low | backslash) & !word & (ONES * 0x80);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    while bytes
        .get(at)
        .is_some_and(|&byte| byte >= 0x20 && byte != b'"' && byte != b'\\')
    {
        at += 1;
    }
    at
}

/// Appends a character. Having one copy of the UTF-8 encoder keeps the WASM module small.
#[inline(never)]
pub(super) fn push(out: &mut String, c: char) {
    out.push(c);
}

/// Appends a character as it is written inside a JSON string.
pub(super) fn push_escaped(out: &mut String, c: char) {
    match c {
        '"' => out.push_str("\\\""),
        '\\' => out.push_str("\\\\"),
        '\n' => out.push_str("\\n"),
        '\0'..='\x1f' => {
            out.push_str("\\u00");
            for digit in [c as u32 >> 4, c as u32 & 15] {
                push(out, char::from_digit(digit, 16).unwrap_or('0'));
            }
        }
        _ => push(out, c),
    }
}

/// Decodes the escape whose backslash came just before `after`, and says how many bytes it took.
pub(super) fn unescape(after: &[u8]) -> Option<(char, usize)> {
    let simple = match *after.first()? {
        same @ (b'"' | b'\\' | b'/') => char::from(same),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => return unescape_unicode(after),
        _ => return None,
    };
    Some((simple, 1))
}

/// Decodes `uXXXX`, or a pair of surrogates, `uXXXX\uXXXX`. A lone surrogate is no character.
#[inline(always)]
fn unescape_unicode(after: &[u8]) -> Option<(char, usize)> {
    let hex_at = |at: usize| {
        let digits = after.get(at..at + 4)?;
        digits.iter().try_fold(0, |sum, &digit| {
            Some(sum * 16 + char::from(digit).to_digit(16)?)
        })
    };
    let first = hex_at(1)?;
    if !(0xd800..0xdc00).contains(&first) {
        return Some((char::from_u32(first)?, 5));
    }
    let high = first - 0xd800;
    let low = hex_at(7)?.checked_sub(0xdc00).filter(|low| *low < 0x400)?;
    let joined = char::from_u32(0x1_0000 + (high << 10) + low)?;
    (after.get(5..7)? == b"\\u").then_some((joined, 11))
}

/// The characters of a [`Text`].
#[derive(Clone, Copy)]
pub struct Chars<'a>(Text<'a>);

impl<'a> Chars<'a> {
    /// What lies between this position and a later one.
    pub(super) fn until(self, end: Chars<'a>) -> Text<'a> {
        let length = self.0.raw.len().saturating_sub(end.0.raw.len());
        Text {
            raw: self.0.raw.get(..length).unwrap_or(""),
            ..self.0
        }
    }

    /// The same characters, with ASCII letters in lower case.
    pub(super) fn lowercase(self) -> Self {
        Chars(Text {
            lowercase: true,
            ..self.0
        })
    }

    pub(super) fn peek(mut self) -> Option<char> {
        self.next()
    }

    /// Steps over the next character if `accept` takes it.
    pub(super) fn eat(&mut self, accept: impl Fn(char) -> bool) -> Option<char> {
        let mut ahead = *self;
        let found = ahead.next().filter(|c| accept(*c))?;
        *self = ahead;
        Some(found)
    }

    /// Steps over characters for as long as `accept` takes them, and returns them.
    pub(super) fn eat_while(&mut self, accept: fn(char) -> bool) -> Text<'a> {
        let start = *self;
        while self.eat(accept).is_some() {}
        start.until(*self)
    }
}

impl Iterator for Chars<'_> {
    type Item = char;

    #[inline(never)]
    fn next(&mut self) -> Option<char> {
        let mut chars = self.0.raw.chars();
        let mut found = chars.next()?;
        self.0.raw = chars.as_str();
        if found == '\\' && self.0.escaped {
            let (decoded, length) = unescape(self.0.raw.as_bytes())?;
            self.0.raw = self.0.raw.get(length..)?;
            found = decoded;
        }
        if self.0.lowercase {
            found.make_ascii_lowercase();
        }
        Some(found)
    }
}
