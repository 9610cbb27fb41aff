//! Times as text, in both directions.

use std::fmt;

use adp_embedded::{NEVER, Time};
use jiff::Timestamp;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use crate::cell;

/// What a recording's times count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// From some start of its own.
    Relative,
    /// From 1970, in UTC, without leap seconds.
    Dates,
}

/// Why a cell is not a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadTime {
    Unreadable,
    OutOfRange,
}

pub(crate) const SECOND: u64 = 1_000_000_000;

impl Clock {
    /// `unit` is the nanoseconds in one unit of a relative time.
    #[inline]
    pub(crate) fn parse(self, text: &[u8], unit: u64) -> Result<Time, BadTime> {
        let nanoseconds = match (self, cell::short_decimal(text)) {
            (Self::Relative, Some((false, digits, decimals @ ..=9))) if unit == SECOND => {
                i128::from(digits) * i128::from(10u32.pow(9 - decimals as u32))
            }
            (Self::Relative, _) => cell::scaled(text, unit).ok_or(BadTime::Unreadable)?.0,
            (Self::Dates, None) => date(text).ok_or(BadTime::Unreadable)?.as_nanosecond(),
            // `20270102` is a date to ISO 8601, but more likely a number.
            (Self::Dates, Some(_)) => return Err(BadTime::Unreadable),
        };
        Time::try_from(nanoseconds).ok().filter(|&time| time != NEVER).ok_or(BadTime::OutOfRange)
    }

    /// A number of seconds or a date, and which of the two it is.
    pub fn recognise(text: &[u8]) -> Option<(Self, Time)> {
        [Self::Relative, Self::Dates].into_iter().find_map(|clock| Some((clock, clock.parse(text, SECOND).ok()?)))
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

/// An ISO 8601 date, in UTC unless it has an offset.
fn date(text: &[u8]) -> Option<Timestamp> {
    let pieces = Pieces::parse(text.strip_suffix(b" UTC").unwrap_or(text)).ok()?;
    let offset = pieces.to_numeric_offset().or(pieces.time_zone_annotation().is_none().then_some(Offset::UTC))?;
    // All of a leap second is put at the end of the second before, so that time does not go back.
    let is_leap = text.get(16..19) == Some(b":60");
    let time =
        pieces.time().filter(|_| is_leap).and_then(|time| time.with().subsec_nanosecond(999_999_999).build().ok());
    offset.to_timestamp(pieces.date().to_datetime(time.or(pieces.time()).unwrap_or_default())).ok()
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
            assert_eq!(Clock::Relative.parse(text.as_bytes(), SECOND), Ok(time), "{text}");
            assert_eq!(Clock::Relative.show(time).to_string(), shown);
        }
        assert_eq!(Clock::Relative.parse(b"1798761600123", SECOND), Err(BadTime::OutOfRange));
        assert_eq!(Clock::Relative.parse(b"1798761600123", 1_000_000), Ok(1_798_761_600_123_000_000));
    }

    #[test]
    fn dates_are_in_utc_unless_they_say_otherwise() {
        for text in [
            "2027-01-02T10:00:00.25Z",
            "2027-01-02 10:00:00.250",
            "2027-01-02T11:30:00.25+01:30",
            "2027-01-02 10:00:00.25 UTC",
        ] {
            let time = Clock::Dates.parse(text.as_bytes(), SECOND).unwrap();
            assert_eq!(Clock::Dates.show(time).to_string(), "2027-01-02T10:00:00.25Z", "{text}");
        }
        for text in ["03/04/2027", "2027-02-30", "20270102", "2027-01-02T10:00:00[Europe/Paris]"] {
            assert_eq!(Clock::Dates.parse(text.as_bytes(), SECOND), Err(BadTime::Unreadable), "{text}");
        }
    }
}
