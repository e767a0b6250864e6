//! Tells the one canonical spelling of an IP address from its many others.
//!
//! `127.1`, `2130706433` and `0x7f.0.0.1` all lead to `127.0.0.1`, so a list of hosts could never
//! name them all. `core::net` is not used here, since its formatting code would grow every WASM
//! module. Every text is in lower case.

use super::text::{Chars, Text};

const IPV6_GROUPS: u32 = 8;

/// Whether a label of a host is a number: decimal or octal digits, or hexadecimal ones after `0x`.
pub(super) fn is_number(label: Text<'_>) -> bool {
    let mut chars = label.chars();
    if chars.eat(|c| c == '0').is_some() && chars.eat(|c| c == 'x').is_some() {
        chars.eat_while(|c| c.is_ascii_hexdigit());
    } else {
        chars.eat_while(|c| c.is_ascii_digit());
    }
    chars.peek().is_none()
}

/// Reads a number of at most `most`, which has no zero in front of it.
#[inline(never)]
fn eat_number(chars: &mut Chars<'_>, radix: u32, most: u32) -> Option<u32> {
    let mut number = chars.next()?.to_digit(radix)?;
    while let Some(digit) = chars.peek().and_then(|c| c.to_digit(radix)) {
        chars.next();
        let has_leading_zero = number == 0;
        number = number * radix + digit;
        if has_leading_zero || number > most {
            return None;
        }
    }
    Some(number)
}

/// Whether the host is four decimal numbers from 0 to 255.
pub(super) fn is_canonical_ipv4(host: Text<'_>) -> bool {
    let mut chars = host.chars();
    [Some('.'), Some('.'), Some('.'), None]
        .into_iter()
        .all(|after| eat_number(&mut chars, 10, 255).is_some() && chars.next() == after)
}

/// Groups of an IPv6 address, with one colon between each two.
#[derive(Default)]
struct Groups {
    count: u32,
    /// The most zero groups in a row.
    longest_zeros: u32,
    /// How many groups at the end are zero.
    final_zeros: u32,
    starts_with_zero: bool,
    starts_with_ffff: bool,
}

/// Reads groups up to a `::` or the end. There may be none.
fn eat_groups(chars: &mut Chars<'_>) -> Option<Groups> {
    let mut groups = Groups::default();
    let mut ahead = *chars;
    while ahead.peek().is_some_and(|c| c != ':') {
        let group = eat_number(&mut ahead, 16, 0xffff)?;
        if groups.count == 0 {
            groups.starts_with_zero = group == 0;
            groups.starts_with_ffff = group == 0xffff;
        }
        groups.count += 1;
        groups.final_zeros = if group == 0 {
            groups.final_zeros + 1
        } else {
            0
        };
        groups.longest_zeros = groups.longest_zeros.max(groups.final_zeros);
        *chars = ahead;
        ahead.eat(|c| c == ':');
    }
    Some(groups)
}

/// Whether the address is spelled as RFC 5952 says: `::` stands for the first of the longest runs
/// of two or more zero groups. An IPv4 address in the form `::ffff:7f00:1` is not canonical.
pub(super) fn is_canonical_ipv6(address: Text<'_>) -> bool {
    let mut chars = address.chars();
    let Some(before) = eat_groups(&mut chars) else {
        return false;
    };
    if chars.peek().is_none() {
        return before.count == IPV6_GROUPS && before.longest_zeros < 2;
    }
    let has_gap = chars.next() == Some(':') && chars.next() == Some(':');
    let Some(after) = eat_groups(&mut chars) else {
        return false;
    };
    let gap = IPV6_GROUPS.saturating_sub(before.count + after.count);
    let is_whole_run = before.final_zeros == 0 && !after.starts_with_zero;
    let is_first_longest = gap > before.longest_zeros && gap >= after.longest_zeros;
    let is_ipv4 = before.count == 0 && after.count == 3 && after.starts_with_ffff;
    has_gap && chars.peek().is_none() && gap >= 2 && is_whole_run && is_first_longest && !is_ipv4
}
