//! Walks the parts of a list or an object, in the JSON text itself.

use super::text::{clean_end, clean_run};
use super::value::Value;

/// The items of a list.
#[derive(Clone, Copy)]
pub struct Items<'a>(pub(super) Source<'a>);

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    /// The rest of a list, from the bracket or comma before the next item.
    Json(&'a str),
    #[cfg(not(skillguard_kernel))]
    Strings(&'a [&'a str]),
}

impl<'a> Iterator for Items<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        match &mut self.0 {
            Source::Json(rest) => next_part(rest),
            #[cfg(not(skillguard_kernel))]
            Source::Strings(strings) => {
                let (first, rest) = strings.split_first()?;
                *strings = rest;
                Some(Value::text(first))
            }
        }
    }
}

/// Takes the next item, key or value from a container. `rest` starts at the bracket, comma or
/// colon before it.
pub(super) fn next_part<'a>(rest: &mut &'a str) -> Option<Value<'a>> {
    let bytes = rest.as_bytes();
    if matches!(bytes.first()?, b']' | b'}') {
        return None;
    }
    // Most parts are plain strings with no space around them.
    if bytes.get(1) == Some(&b'"') {
        let end = clean_end(bytes, 2);
        if let Some([b'"', b',' | b':' | b']' | b'}']) = bytes.get(end..end + 2) {
            let text = rest.get(2..end)?;
            *rest = rest.get(end + 1..)?;
            return Some(Value::text(text));
        }
    }
    // Otherwise the part runs to the next comma, colon or closing bracket at its own depth.
    let mut at = 1;
    let mut depth = 0u32;
    loop {
        match bytes.get(at)? {
            b'"' => at = closing_quote(bytes, at)?,
            b',' | b':' | b']' | b'}' if depth == 0 => break,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    let part = rest.get(1..at)?.trim_ascii();
    *rest = rest.get(at..)?;
    if part.is_empty() {
        return None;
    }
    Some(Value::json(part))
}

/// The offset of the quote that ends the string which starts at `at`.
#[inline(always)]
fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += 1 + clean_run(bytes.get(at + 1..)?);
        if *bytes.get(at)? == b'"' {
            return Some(at);
        }
        // This is a backslash, so the byte after it cannot end the string.
        at += 1;
    }
}
