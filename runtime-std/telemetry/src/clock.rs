//! What times count from, and how they are written.

use std::fmt;

use adp_embedded::Time;
use jiff::Timestamp;

use crate::table::time::{TimeForm, UNIX_SECONDS};

/// What a recording's times count from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Clock {
    /// From some start of its own.
    #[default]
    Relative,
    /// From 1970, in UTC, without leap seconds.
    Dates,
}

pub(crate) const SECOND: u64 = 1_000_000_000;

impl Clock {
    /// A number of seconds or a date, and which of the two it is.
    pub fn recognise(text: &[u8]) -> Option<(Self, Time)> {
        [TimeForm::SECONDS, TimeForm::Date(None)].iter().find_map(|form| Some((form.clock(), form.text(text).ok()?)))
    }

    /// Whether a time that was recognised so can be one of this clock's. Unix seconds will do for a date.
    pub fn admits(self, (clock, time): (Self, Time)) -> bool {
        clock == self || self == Self::Dates && UNIX_SECONDS.contains(&(time as f64 / 1e9))
    }

    /// What one of its times is, for messages.
    pub(crate) fn form(self) -> &'static str {
        if self == Self::Dates { "a date" } else { "a number of seconds" }
    }

    /// Exact seconds, or RFC 3339 in UTC.
    pub fn show(self, time: Time) -> impl fmt::Display {
        fmt::from_fn(move |f| match (self, Timestamp::from_nanosecond(time.into())) {
            (Self::Dates, Ok(date)) => write!(f, "{date}"),
            _ => write!(f, "{}", Seconds(time)),
        })
    }
}

/// Nanoseconds, written as exact seconds without a unit.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub Time);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (whole, mut fraction, mut width) = (self.0.unsigned_abs() / SECOND, self.0.unsigned_abs() % SECOND, 9);
        write!(f, "{}{whole}", if self.0 < 0 { "-" } else { "" })?;
        if fraction == 0 {
            return Ok(());
        }
        while fraction % 10 == 0 {
            (fraction, width) = (fraction / 10, width - 1);
        }
        write!(f, ".{fraction:0width$}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_are_read_and_written_exactly() {
        for (text, time, shown) in [
            ("0.1", 100_000_000, "0.1"),
            ("1798761600.123456789", 1_798_761_600_123_456_789, "1798761600.123456789"),
            ("-0.5", -500_000_000, "-0.5"),
            ("0.30000000000000004", 300_000_000, "0.3"),
            ("0.7999999999999999", 800_000_000, "0.8"),
            ("1.5e-3", 1_500_000, "0.0015"),
            ("1E+02", 100_000_000_000, "100"),
        ] {
            assert_eq!(Clock::recognise(text.as_bytes()), Some((Clock::Relative, time)), "{text}");
            assert_eq!(Clock::Relative.show(time).to_string(), shown);
        }
    }
}
