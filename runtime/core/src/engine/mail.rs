//! The function `domain`. It accepts only text that every mail program reads as one address.

use super::address::is_number;
use super::text::{Chars, Text};
use super::value::Value;

impl<'a> Value<'a> {
    /// The domain of this mail address, in lower case. It is absent if the text holds more than one
    /// address, or could be read in two ways.
    pub fn domain(self) -> Value<'a> {
        let Value::Text(mailbox) = self else {
            return Value::Absent;
        };
        domain_of(mailbox).map_or(Value::Absent, Value::Text)
    }
}

/// Reads `ann@acme.example` or `Ann <ann@acme.example>`, with nothing but spaces around it.
fn domain_of(mailbox: Text<'_>) -> Option<Text<'_>> {
    let mut start = mailbox.chars().lowercase();
    start.eat_while(|c| c == ' ');
    let in_brackets = after_name(start);
    let mut chars = in_brackets.unwrap_or(start);
    let user = chars.eat_while(is_in_user);
    chars.eat(|c| c == '@')?;
    let domain = eat_domain(&mut chars)?;
    if in_brackets.is_some() {
        chars.eat(|c| c == '>')?;
    }
    chars.eat_while(|c| c == ' ');
    (user.size() > 0 && !has_encoded_word(mailbox) && chars.peek().is_none()).then_some(domain)
}

/// What follows a person's name, which may be empty or in quotes, and the `<` after it.
fn after_name(mut chars: Chars<'_>) -> Option<Chars<'_>> {
    if chars.eat(|c| c == '"').is_some() {
        chars.eat_while(|c| is_in_name(c) || matches!(c, ',' | '(' | ')'));
        chars.eat(|c| c == '"')?;
        chars.eat_while(|c| c == ' ');
    } else {
        chars.eat_while(is_in_name);
    }
    chars.eat(|c| c == '<')?;
    Some(chars)
}

/// Whether the character means nothing in a name: it starts no address, comment, group or line.
fn is_in_name(c: char) -> bool {
    let ends_line = matches!(c, '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}') || c < ' ';
    let is_syntax = matches!(
        c,
        '"' | '(' | ')' | ',' | ':' | ';' | '<' | '>' | '@' | '[' | '\\' | ']'
    );
    !ends_line && !is_syntax
}

/// Whether the character may stand before the `@`. `%` and `!` may not, since some servers take
/// `ann%other.example@acme.example` as an order to pass the mail on.
fn is_in_user(c: char) -> bool {
    c.is_ascii_graphic() && is_in_name(c) && !matches!(c, '%' | '!')
}

/// Reads names with single dots between them. An IP address is no domain.
fn eat_domain<'a>(chars: &mut Chars<'a>) -> Option<Text<'a>> {
    let start = *chars;
    loop {
        let label = chars.eat_while(|c| c.is_ascii_alphanumeric() || c == '-');
        if label.size() == 0 {
            return None;
        }
        if chars.eat(|c| c == '.').is_none() {
            return (!is_number(label)).then_some(start.until(*chars));
        }
    }
}

/// Whether `=?` starts a word as in RFC 2047. A program that decodes it first may find a second
/// address inside.
fn has_encoded_word(text: Text<'_>) -> bool {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        if c == '=' && chars.peek() == Some('?') {
            return true;
        }
    }
    false
}
