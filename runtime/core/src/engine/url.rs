//! The function `host`. It accepts only URLs that every parser reads in the same way.

use super::address::{is_canonical_ipv4, is_canonical_ipv6, is_number};
use super::text::{Chars, Text};
use super::value::Value;

impl<'a> Value<'a> {
    /// The host of this URL, in lower case. It is absent wherever URL parsers could disagree about
    /// it, and for an IP address that is not in its canonical form.
    pub fn host(self) -> Value<'a> {
        let Value::Text(url) = self else {
            return Value::Absent;
        };
        host_of(url).map_or(Value::Absent, Value::Text)
    }
}

/// Reads `scheme://user@host:port`, and leaves whatever follows alone.
fn host_of(url: Text<'_>) -> Option<Text<'_>> {
    let mut chars = url.chars().lowercase();
    skip_scheme(&mut chars)?;
    let authority = chars.eat_while(|c| !matches!(c, '/' | '?' | '#'));
    let mut rest = after_user(authority)?;
    let host = eat_host(&mut rest)?;
    if rest.eat(|c| c == ':').is_some() {
        rest.eat_while(|c| c.is_ascii_digit());
    }
    (host.size() > 0 && rest.peek().is_none()).then_some(host)
}

/// Steps over the scheme and the `://` after it.
fn skip_scheme(chars: &mut Chars<'_>) -> Option<()> {
    chars.eat(|c| c.is_ascii_alphabetic())?;
    chars.eat_while(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '-' | '.'));
    for wanted in [':', '/', '/'] {
        chars.eat(|c| c == wanted)?;
    }
    Some(())
}

/// What follows the last `@`, or all of the authority if it has none. It is `None` if the authority
/// has a backslash or anything but visible ASCII in it, since parsers differ over those.
fn after_user(authority: Text<'_>) -> Option<Chars<'_>> {
    let mut chars = authority.chars();
    let mut after_user = chars;
    while let Some(c) = chars.next() {
        if c == '@' {
            after_user = chars;
        } else if c == '\\' || !c.is_ascii_graphic() {
            return None;
        }
    }
    Some(after_user)
}

/// Reads an IPv6 address with its brackets, an IPv4 address, or a name without its final dot.
fn eat_host<'a>(chars: &mut Chars<'a>) -> Option<Text<'a>> {
    let start = *chars;
    if chars.eat(|c| c == '[').is_some() {
        let address = chars.eat_while(|c| c.is_ascii_hexdigit() || c == ':');
        chars.eat(|c| c == ']')?;
        return is_canonical_ipv6(address).then_some(start.until(*chars));
    }
    let mut end = start;
    let mut ends_in_number = false;
    loop {
        let label = chars.eat_while(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if label.size() == 0 {
            break;
        }
        ends_in_number = is_number(label);
        end = *chars;
        chars.eat(|c| c == '.');
    }
    let host = start.until(end);
    // URL parsers take a host that ends in a number for an IPv4 address.
    (!ends_in_number || is_canonical_ipv4(host)).then_some(host)
}
