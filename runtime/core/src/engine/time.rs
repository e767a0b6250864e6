//! Timestamps: epoch seconds, and RFC 3339 text.

use super::text::{Chars, Text};
use super::value::Value;

/// The spellings that a timestamp may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TimeForm {
    Epoch,
    EpochOrText,
}

impl Value<'_> {
    /// This timestamp in epoch seconds.
    #[inline(always)]
    pub fn instant(self, form: TimeForm) -> Option<f64> {
        match self {
            Value::Text(text) if form == TimeForm::EpochOrText => parse_rfc3339(text),
            _ => self.number().map(|number| number.approximate()),
        }
    }

    #[inline(always)]
    pub fn fresher_than(self, seconds: f64, now: f64, form: TimeForm) -> bool {
        self.instant(form)
            .is_some_and(|then| (0.0..seconds).contains(&(now - then)))
    }

    #[inline(always)]
    pub fn in_future(self, now: f64, form: TimeForm) -> bool {
        self.instant(form).is_some_and(|then| then > now)
    }
}

/// A number of `width` digits that is at most `most`, then one of the characters in `then`, if any.
fn part(chars: &mut Chars<'_>, width: u32, most: u32, then: &[u8]) -> Option<i64> {
    let value = (0..width).try_fold(0, |sum, _| Some(sum * 10 + chars.next()?.to_digit(10)?))?;
    if !then.is_empty() {
        chars.eat(|c| then.iter().any(|&byte| char::from(byte) == c))?;
    }
    (value <= most).then_some(value.into())
}

fn parse_rfc3339(text: Text<'_>) -> Option<f64> {
    let chars = &mut text.chars();
    let (year, month, day) = (
        part(chars, 4, 9999, b"-")?,
        part(chars, 2, 12, b"-")?,
        part(chars, 2, 31, b"Tt ")?,
    );
    let (hour, minute, second) = (
        part(chars, 2, 23, b":")?,
        part(chars, 2, 59, b":")?,
        part(chars, 2, 60, b"")?,
    );
    let (mut nanos, mut place) = (0, 100_000_000);
    if chars.eat(|c| c == '.').is_some() {
        chars.peek()?.to_digit(10)?;
        while let Some(digit) = chars.eat(|c| c.is_ascii_digit()) {
            nanos += digit.to_digit(10)? * place;
            place /= 10;
        }
    }
    let offset = match chars.next()? {
        'Z' | 'z' => 0,
        sign @ ('+' | '-') => {
            let size = part(chars, 2, 23, b":")? * 3600 + part(chars, 2, 59, b"")? * 60;
            if sign == '-' { -size } else { size }
        }
        _ => return None,
    };
    let days = days_since_epoch(year, month, day);
    if chars.next().is_some()
        || month == 0
        || day == 0
        || days >= days_since_epoch(year, month + 1, 1)
    {
        return None;
    }
    Some(
        (days * 86_400 + hour * 3600 + minute * 60 + second - offset) as f64
            + f64::from(nanos) / 1e9,
    )
}

/// Counts years from March, so that the leap day comes last. Month 13 is the next January.
fn days_since_epoch(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month < 3 {
        (year - 1, month + 9)
    } else {
        (year, month - 3)
    };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (153 * month + 2) / 5 + day - 719_469
}
