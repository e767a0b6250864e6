//! Amounts for budgets, exact to nine decimal places.

use alloc::string::String;

use super::number::write_digits;

/// How many billionths make 1.
const ONE: u128 = 1_000_000_000;

/// A number that is not negative, in billionths. Sums saturate, which is over any budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal(u128);

impl Decimal {
    pub const ZERO: Decimal = Decimal(0);
    /// Amounts from 10^27 up are refused, which leaves room to add many.
    const TOO_LARGE: u128 = 10u128.pow(36);

    /// Reads a number spelled as in JSON, rounding a tenth decimal place up.
    pub fn parse(text: &str) -> Option<Decimal> {
        let (negative, text) = match text.strip_prefix('-') {
            Some(rest) => (true, rest),
            None => (false, text),
        };
        let (whole, rest) = split_digits(text.as_bytes());
        let (fraction, rest) = match rest {
            [b'.', rest @ ..] => split_digits(rest),
            _ => (&[][..], rest),
        };
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', exponent @ ..] => parse_exponent(exponent)?,
            _ => return None,
        };
        if whole.is_empty() {
            return None;
        }
        // How many digits, from the first, are whole billionths.
        let mut places = whole.len() as i64 + exponent + 9;
        let mut billionths = 0;
        let mut has_remainder = false;
        for &byte in whole.iter().chain(fraction) {
            let digit = u32::from(byte - b'0');
            if places > 0 {
                billionths = Self::append_digit(billionths, digit)?;
                places -= 1;
            } else {
                has_remainder |= digit != 0;
            }
        }
        while places > 0 && billionths != 0 {
            billionths = Self::append_digit(billionths, 0)?;
            places -= 1;
        }
        billionths += u128::from(has_remainder);
        if negative && billionths != 0 {
            return None;
        }
        Some(Decimal(billionths))
    }

    /// The number with one more digit at its end, unless that is too large.
    #[inline(always)]
    fn append_digit(billionths: u128, digit: u32) -> Option<u128> {
        let longer = billionths * 10 + u128::from(digit);
        (longer < Self::TOO_LARGE).then_some(longer)
    }

    pub(super) fn from_whole(whole: u64) -> Decimal {
        Decimal(u128::from(whole) * ONE)
    }

    pub(super) fn from_millis(millis: u64) -> Decimal {
        Decimal(u128::from(millis) * 1_000_000)
    }

    /// The amount that a double's shortest spelling stands for.
    pub(super) fn from_float(float: f64) -> Option<Decimal> {
        Decimal::parse(&alloc::format!("{float:e}"))
    }

    pub fn plus(self, other: Decimal) -> Decimal {
        Decimal(self.0.saturating_add(other.0))
    }

    /// The difference, or zero if `other` is greater.
    pub fn minus(self, other: Decimal) -> Decimal {
        Decimal(self.0.saturating_sub(other.0))
    }

    /// Appends the amount without trailing zeros.
    pub fn write(self, out: &mut String) {
        // The whole part can be too long for a `u64`, and is then written in two chunks.
        const CHUNK: u128 = 10u128.pow(18);
        let whole = self.0 / ONE;
        let mut fraction = (self.0 % ONE) as u64;
        let mut low_width = 1;
        if whole >= CHUNK {
            write_digits(out, (whole / CHUNK) as u64, 1);
            low_width = 18;
        }
        write_digits(out, (whole % CHUNK) as u64, low_width);
        if fraction != 0 {
            let mut width = 9;
            // `is_multiple_of` is newer than the 2024 edition, which is all that generated crates ask for.
            #[allow(clippy::manual_is_multiple_of)]
            while fraction % 10 == 0 {
                fraction /= 10;
                width -= 1;
            }
            out.push('.');
            write_digits(out, fraction, width);
        }
    }
}

/// The digits at the start of the text, and the rest.
#[inline(always)]
fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    text.split_at_checked(count).unwrap_or_default()
}

/// Reads what follows the `e` of a number. Its size is capped, since no amount comes near the cap.
fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (sign, digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    if digits.is_empty() {
        return None;
    }
    let mut size = 0i64;
    for &byte in digits {
        let digit = char::from(byte).to_digit(10)?;
        size = (size * 10 + i64::from(digit)).min(i32::MAX.into());
    }
    Some(sign * size)
}
