//! Amounts for budgets, exact to nine decimal places.

use alloc::string::String;

use super::number::write_digits;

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
        let (negative, text) = text
            .strip_prefix('-')
            .map_or((false, text), |rest| (true, rest));
        let mut parts = text
            .as_bytes()
            .splitn(2, |byte| matches!(byte, b'e' | b'E'));
        let mut mantissa = parts.next()?.splitn(2, |byte| *byte == b'.');
        let (whole, fraction) = (mantissa.next()?, mantissa.next().unwrap_or(&[]));
        let exponent = parts.next().map_or(Some(0), parse_exponent)?;
        if whole.is_empty() {
            return None;
        }
        // How many digits, from the first, are whole billionths.
        let mut places = whole.len() as i64 + exponent + 9;
        let (mut billionths, mut inexact) = (0u128, false);
        for &byte in whole.iter().chain(fraction) {
            let digit = char::from(byte).to_digit(10)?;
            if places > 0 {
                billionths = Some(billionths * 10 + u128::from(digit))
                    .filter(|sum| *sum < Self::TOO_LARGE)?;
                places -= 1;
            } else {
                inexact |= digit != 0;
            }
        }
        while places > 0 && billionths != 0 {
            billionths = Some(billionths * 10).filter(|sum| *sum < Self::TOO_LARGE)?;
            places -= 1;
        }
        billionths += u128::from(inexact);
        (!negative || billionths == 0).then_some(Decimal(billionths))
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

    pub fn minus(self, other: Decimal) -> Decimal {
        Decimal(self.0.saturating_sub(other.0))
    }

    /// Appends the amount without trailing zeros.
    pub fn write(self, out: &mut String) {
        const CHUNK: u128 = 10u128.pow(18);
        let (whole, mut fraction) = (self.0 / ONE, (self.0 % ONE) as u64);
        if whole >= CHUNK {
            write_digits(out, (whole / CHUNK) as u64, 1);
        }
        write_digits(
            out,
            (whole % CHUNK) as u64,
            if whole >= CHUNK { 18 } else { 1 },
        );
        if fraction != 0 {
            let mut width = 9;
            while fraction % 10 == 0 {
                fraction /= 10;
                width -= 1;
            }
            out.push('.');
            write_digits(out, fraction, width);
        }
    }
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (sign, digits) = match text {
        [b'-', digits @ ..] => (-1, digits),
        [b'+', digits @ ..] | digits => (1, digits),
    };
    let size = digits.iter().try_fold(0i64, |sum, &byte| {
        Some((sum * 10 + i64::from(char::from(byte).to_digit(10)?)).min(i32::MAX.into()))
    })?;
    (!digits.is_empty()).then_some(sign * size)
}
