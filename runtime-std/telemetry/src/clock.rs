//! What times count from, and how they are written.

use std::fmt;
use std::time::SystemTime;

use adp_embedded::Time;
use adp_program::write_decimal;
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

/// One of this computer's dates, as [`Clock::Dates`] counts. Any before 1970 is 0.
pub fn date_of(date: SystemTime) -> Time {
    date.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |span| span.as_nanos().try_into().unwrap_or(Time::MAX))
}

/// The date on this computer, in nanoseconds from 1970.
pub fn now() -> Time {
    date_of(SystemTime::now())
}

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
        fmt::from_fn(move |f| self.write(f, time))
    }

    /// Writes the same, more quickly than `write!`.
    #[inline]
    pub fn write(self, out: &mut impl fmt::Write, time: Time) -> fmt::Result {
        let second = SECOND as Time;
        match self {
            Self::Dates if let Ok(date) = Timestamp::new(time / second, (time % second) as i32) => {
                write!(out, "{date}")
            }
            _ => write_decimal(out, time < 0, time.unsigned_abs(), 9),
        }
    }
}

/// Nanoseconds, written as exact seconds without a unit.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub Time);

impl Seconds {
    /// The double that is nearest to them.
    #[inline]
    pub fn nearest(self) -> f64 {
        if self.0.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
            return self.0 as f64 / 1e9;
        }
        // This rounds twice. But the fraction is off by at most 2^-54, and unless it is midway between two doubles of
        // this size, it is over 2^-51 from that.
        (self.0 / SECOND as Time) as f64 + (self.0 % SECOND as Time) as f64 / 1e9
    }
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Clock::Relative.write(f, self.0)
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

    #[test]
    fn any_time_has_its_nearest_double_and_its_date() {
        let mut random = fastrand::Rng::with_seed(1);
        let times = (0..50_000).map(|_| random.i64(..) >> random.u32(..16) >> (random.u32(..4) * 12));
        for time in times.chain([0, -1, 1 << 53, (1 << 53) + 1, Time::MIN, Time::MAX]) {
            assert_eq!(Ok(Seconds(time).nearest()), format!("{time}e-9").parse(), "{time}");
            let date = Timestamp::from_nanosecond(time.into()).unwrap();
            assert_eq!(Clock::Dates.show(time).to_string(), date.to_string());
        }
    }
}
