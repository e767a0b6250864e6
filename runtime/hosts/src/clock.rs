//! The time in the operator's zone, which `TZ` or the system's settings name.

use jiff::tz::TimeZone;
use jiff::{Timestamp, Zoned};

use crate::now;

fn zoned(seconds: f64) -> Zoned {
    let instant = Timestamp::from_second(seconds as i64).unwrap_or_default();
    instant.to_zoned(TimeZone::system())
}

/// The seconds since 1970 began in the operator's zone.
pub fn wall_clock() -> f64 {
    wall_clock_at(now())
}

/// The same for a moment in epoch seconds.
pub(crate) fn wall_clock_at(seconds: f64) -> f64 {
    seconds + f64::from(zoned(seconds).offset().seconds())
}

/// A moment as the log shows it, in UTC.
pub fn in_utc(seconds: f64) -> String {
    let instant = Timestamp::from_second(seconds as i64).unwrap_or_default();
    instant.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// A moment for a person, as in "at 14:05". The date is added unless it is today's.
pub fn spoken(seconds: f64) -> String {
    // It is rounded up, so that what waits for it has happened by then.
    let then = zoned((seconds / 60.0).ceil() * 60.0);
    let form = if then.date() == zoned(now()).date() {
        "at %H:%M"
    } else {
        "at %H:%M on %Y-%m-%d"
    };
    then.strftime(form).to_string()
}
