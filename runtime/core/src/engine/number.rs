//! Numbers as JSON evaluators see them: 64-bit integers exactly, anything else as a double.

use alloc::string::String;
use core::cmp::Ordering;

use super::text::{ONES, word_at};

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    /// A whole number within `i64::MIN..=u64::MAX`.
    Integer(i128),
    Float(f64),
}

impl Number {
    /// Reads a valid JSON number.
    #[inline]
    pub(super) fn parse(text: &str) -> Number {
        match short_whole_number(text.as_bytes()) {
            Some(whole) => Number::Integer(whole.into()),
            None => Number::parse_any(text),
        }
    }

    /// The slow way, for a number that is negative, long or not whole.
    #[inline(never)]
    fn parse_any(text: &str) -> Number {
        let (negative, digits) = match text.as_bytes() {
            [b'-', digits @ ..] => (true, digits),
            digits => (false, digits),
        };
        let magnitude = digits.iter().try_fold(0u64, |sum, byte| {
            if !byte.is_ascii_digit() {
                return None;
            }
            sum.checked_mul(10)?.checked_add(u64::from(byte - b'0'))
        });
        match magnitude {
            Some(magnitude) if !negative => Number::Integer(magnitude.into()),
            Some(magnitude) if magnitude <= 1 << 63 => Number::Integer(-i128::from(magnitude)),
            #[cfg(skillguard_kernel)]
            _ => Number::Float(crate::float::parse(text)),
            #[cfg(not(skillguard_kernel))]
            _ => Number::Float(text.parse().unwrap_or(f64::NAN)),
        }
    }

    /// The nearest double.
    #[inline]
    pub(super) fn approximate(self) -> f64 {
        match self {
            Number::Integer(whole) if whole < 0 => whole as i64 as f64,
            Number::Integer(whole) => whole as u64 as f64,
            Number::Float(float) => float,
        }
    }

    /// The one spelling of this value: a whole double in the integers' range becomes an integer.
    pub(super) fn normalized(self) -> Number {
        const BEYOND_U64: f64 = 18_446_744_073_709_551_616.0;
        match self {
            Number::Float(float) if float >= i64::MIN as f64 && float < BEYOND_U64 => {
                let whole = if float < 0.0 {
                    (float as i64).into()
                } else {
                    (float as u64).into()
                };
                let whole = Number::Integer(whole);
                if whole.approximate() == float {
                    whole
                } else {
                    self
                }
            }
            Number::Float(_) | Number::Integer(_) => self,
        }
    }

    /// Whether this has no fraction. Every finite double beyond the integers' range is whole.
    pub(super) fn is_whole(self) -> bool {
        match self.normalized() {
            Number::Integer(_) => true,
            Number::Float(float) => float.is_finite() && float.abs() >= -(i64::MIN as f64),
        }
    }

    /// The exact order, also between an integer and a double. It is `None` only for NaN.
    pub(super) fn compare(self, other: Number) -> Option<Ordering> {
        match (self.normalized(), other.normalized()) {
            (Number::Integer(left), Number::Integer(right)) => Some(left.cmp(&right)),
            (Number::Float(left), Number::Float(right)) => left.partial_cmp(&right),
            // The double is a fraction or out of range. Rounding the integer can only make it tie
            // with 2^64, which is larger than every integer.
            (whole, Number::Float(float)) => {
                let order = whole.approximate().partial_cmp(&float)?;
                Some(order.then(Ordering::Less))
            }
            (float, whole) => whole.compare(float).map(Ordering::reverse),
        }
    }
}

/// The number that the bytes spell, if they are at most nineteen digits. So many cannot overflow, and
/// checking for that is slow on 32-bit targets.
#[inline(always)]
fn short_whole_number(bytes: &[u8]) -> Option<u64> {
    if bytes.len() > 19 {
        return None;
    }
    let (mut sum, rest) = match eight_digits(bytes, 0) {
        Some(head) => (head, bytes.get(8..)?),
        None => (0, bytes),
    };
    for byte in rest {
        if !byte.is_ascii_digit() {
            return None;
        }
        sum = sum * 10 + u64::from(byte - b'0');
    }
    Some(sum)
}

/// The number that the eight bytes from `at` spell, if all are digits.
#[inline(always)]
pub(super) fn eight_digits(bytes: &[u8], at: usize) -> Option<u64> {
    let digits = word_at(bytes, at)? ^ (ONES * 0x30);
    // Adding 6 carries into a byte's high half unless it is at most 9.
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    // Neighbouring digits are joined into pairs, pairs into fours, and the fours into one number.
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
}

/// Appends `value` in decimal, padded with zeros to `width` digits.
pub(super) fn write_digits(out: &mut String, value: u64, width: u32) {
    if value >= 10 || width > 1 {
        write_digits(out, value / 10, width.saturating_sub(1));
    }
    out.push(char::from(b'0' | (value % 10) as u8));
}
