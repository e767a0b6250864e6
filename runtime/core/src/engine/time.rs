//! Timestamps: epoch seconds, and RFC 3339 text.

use super::text::{Chars, Text};
use super::value::Value;

/// The end of the year 9999. A larger number is a time in milliseconds, given by mistake. As `now`
/// it would shrink every limit's window, and as the end of a lease it would never come.
pub const LAST_SECOND: f64 = 253_402_300_799.0;

/// The spellings that a timestamp may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeForm {
    /// Only a number of seconds since 1970.
    Epoch,
    /// That, or RFC 3339 text.
    EpochOrText,
}

impl Value<'_> {
    /// This timestamp in epoch seconds.
    #[cfg_attr(not(skillguard_kernel), inline(always))]
    pub fn instant(self, form: TimeForm) -> Option<f64> {
        match self {
            Value::Text(text) if form == TimeForm::EpochOrText => parse_rfc3339(text),
            _ => self.number().map(|number| number.approximate()),
        }
    }

    /// Whether this timestamp is less than `seconds` old, and not in the future.
    #[inline(always)]
    pub fn fresher_than(self, seconds: f64, now: f64, form: TimeForm) -> bool {
        self.instant(form)
            .is_some_and(|then| (0.0..seconds).contains(&(now - then)))
    }

    /// Whether this timestamp lies after `now`. A time in milliseconds never does.
    #[inline(always)]
    pub fn in_future(self, now: f64, form: TimeForm) -> bool {
        self.instant(form)
            .is_some_and(|then| then > now && !self.is_too_late(then))
    }

    /// Whether this value, whose instant is `then`, is a number beyond [`LAST_SECOND`].
    #[inline(always)]
    pub(super) fn is_too_late(self, then: f64) -> bool {
        then > LAST_SECOND && !matches!(self, Value::Text(_))
    }
}

/// Reads a number of `width` digits that is at most `most`, and then one of the `separators`, unless
/// there are none.
#[inline(never)]
fn part(chars: &mut Chars<'_>, width: u32, most: u32, separators: &[u8]) -> Option<i64> {
    let value = (0..width).try_fold(0, |sum, _| Some(sum * 10 + chars.next()?.to_digit(10)?))?;
    if !separators.is_empty() {
        chars.eat(|c| separators.iter().any(|&byte| char::from(byte) == c))?;
    }
    (value <= most).then_some(value.into())
}

/// The epoch seconds of a text such as `2026-12-31T01:02:03.125+05:30`.
fn parse_rfc3339(text: Text<'_>) -> Option<f64> {
    let chars = &mut text.chars();
    let year = part(chars, 4, 9999, b"-")?;
    let month = part(chars, 2, 12, b"-")?;
    let day = part(chars, 2, 31, b"Tt ")?;
    let hour = part(chars, 2, 23, b":")?;
    let minute = part(chars, 2, 59, b":")?;
    let second = part(chars, 2, 60, b"")?;
    let nanoseconds = fraction_in_nanoseconds(chars)?;
    let offset = offset_in_seconds(chars)?;
    if chars.next().is_some() {
        return None;
    }
    let days = days_since_epoch(year, month, day);
    let is_real_date = month != 0 && day != 0 && days < days_since_epoch(year, month + 1, 1);
    if !is_real_date {
        return None;
    }
    let seconds = days * 86_400 + hour * 3600 + minute * 60 + second - offset;
    Some(seconds as f64 + f64::from(nanoseconds) / 1e9)
}

/// Reads the fraction of a second, if there is one. Digits past the ninth count for nothing.
fn fraction_in_nanoseconds(chars: &mut Chars<'_>) -> Option<u32> {
    let mut nanoseconds = 0;
    if chars.eat(|c| c == '.').is_some() {
        if !chars.peek()?.is_ascii_digit() {
            return None;
        }
        let mut place = 100_000_000;
        while let Some(digit) = chars.eat(|c| c.is_ascii_digit()) {
            nanoseconds += digit.to_digit(10)? * place;
            place /= 10;
        }
    }
    Some(nanoseconds)
}

/// Reads `Z`, or an offset from UTC such as `+05:30`.
fn offset_in_seconds(chars: &mut Chars<'_>) -> Option<i64> {
    let sign = chars.next()?;
    if matches!(sign, 'Z' | 'z') {
        return Some(0);
    }
    if !matches!(sign, '+' | '-') {
        return None;
    }
    let hours = part(chars, 2, 23, b":")?;
    let minutes = part(chars, 2, 59, b"")?;
    let size = hours * 3600 + minutes * 60;
    Some(if sign == '-' { -size } else { size })
}

/// The days from 1 January 1970 to this date. Month 13 is the next January.
fn days_since_epoch(year: i64, month: i64, day: i64) -> i64 {
    /// What the sum below comes to for 1 January 1970.
    const EPOCH: i64 = 719_469;
    // Years are counted from March, so that the leap day comes last.
    let (year, month) = if month < 3 {
        (year - 1, month + 9)
    } else {
        (year, month - 3)
    };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    // From March on, every five months have 153 days.
    let days_before_month = (153 * month + 2) / 5;
    year * 365 + leap_days + days_before_month + day - EPOCH
}
