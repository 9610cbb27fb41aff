//! Counts of time to nanoseconds.

use adp_xtce::Number;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

const SECOND: i128 = 1_000_000_000;
/// The epoch that CCSDS time codes have unless a mission says otherwise.
pub const EPOCH_1958: i128 = -378_691_200 * SECOND;

/// The length of one count.
#[derive(Clone, Copy, Debug)]
pub enum Tick {
    Nanoseconds(i64),
    PerSecond(i128),
    Seconds(f64),
}

impl Tick {
    /// Whole ratios are kept whole, since a float cannot hold a date to the nanosecond.
    pub fn new(seconds: f64) -> Self {
        let whole =
            |x: f64| Some(x.round()).filter(|near| (1.0..1e18).contains(near) && (x / near - 1.0).abs() < 1e-12);
        let exact = whole(seconds * 1e9).map(|count| Self::Nanoseconds(count as i64));
        exact.or(whole(seconds.recip()).map(|count| Self::PerSecond(count as i128))).unwrap_or(Self::Seconds(seconds))
    }

    /// The count of a binary fraction of a second.
    pub fn fraction(bits: u32) -> Self {
        Self::PerSecond(1 << bits.min(64))
    }

    /// A unit such as `ms`, or a fraction of a second such as `1/65536`.
    pub fn named(name: &str) -> Option<Self> {
        if let Some(count) = name.strip_prefix("1/") {
            return count.parse::<u64>().ok().filter(|&count| count > 0).map(|count| Self::PerSecond(count.into()));
        }
        Some(Self::new(match name.to_lowercase().as_str() {
            "d" | "day" | "days" => 86_400.0,
            "h" | "hour" | "hours" => 3600.0,
            "min" | "minute" | "minutes" => 60.0,
            "s" | "sec" | "second" | "seconds" => 1.0,
            "ms" | "msec" | "millisecond" | "milliseconds" => 1e-3,
            "us" | "µs" | "usec" | "microsecond" | "microseconds" => 1e-6,
            "ns" | "nsec" | "nanosecond" | "nanoseconds" => 1e-9,
            "ps" | "picosecond" | "picoseconds" => 1e-12,
            _ => return None,
        }))
    }

    /// The same as [`Self::nanoseconds`], without its arithmetic of 128 bits where 32 hold the count.
    #[inline(always)]
    pub fn count(&self, count: u64) -> Option<i128> {
        match *self {
            Self::Nanoseconds(each) if count >> 32 == 0 => Some(i128::from(count as i64) * i128::from(each)),
            Self::PerSecond(rate) if count >> 32 == 0 && rate >> 64 == 0 => {
                Some(((count * SECOND as u64 + rate as u64 / 2) / rate as u64).into())
            }
            _ => self.nanoseconds(Number::Int(count.into())),
        }
    }

    pub fn nanoseconds(self, count: Number) -> Option<i128> {
        let rounded = |x: f64| (x.abs() < 1e30).then(|| x.round() as i128);
        match (self, count) {
            (Self::Seconds(each), _) => rounded(count.to_f64() * each * 1e9),
            (_, Number::Float(count)) if count.abs() < 1e19 => {
                let rest = Self::Seconds(self.seconds()).nanoseconds(Number::Float(count.fract()))?;
                Some(self.nanoseconds(Number::Int(count as i128))? + rest)
            }
            (_, Number::Float(_)) => None,
            (Self::Nanoseconds(each), Number::Int(count)) => count.checked_mul(each.into()),
            (Self::PerSecond(rate), Number::Int(count)) => {
                Some((count.checked_mul(SECOND)? + rate / 2).div_euclid(rate))
            }
        }
        .filter(|time| time.unsigned_abs() < 1 << 110)
    }

    fn seconds(self) -> f64 {
        match self {
            Self::Nanoseconds(each) => each as f64 / 1e9,
            Self::PerSecond(rate) => (rate as f64).recip(),
            Self::Seconds(each) => each,
        }
    }
}

/// An XTCE epoch, in nanoseconds from 1970. Time scales are not converted.
pub fn epoch(text: &str) -> Option<i128> {
    Some(match text {
        "TAI" => EPOCH_1958,
        "UNIX" | "POSIX" => 0,
        "GPS" => 315_964_800 * SECOND,
        "J2000" => 946_728_000 * SECOND,
        _ => {
            let pieces = Pieces::parse(text.strip_suffix('Z').unwrap_or(text)).ok()?;
            let moment = pieces.date().to_datetime(pieces.time().unwrap_or_default());
            pieces.to_numeric_offset().unwrap_or(Offset::UTC).to_timestamp(moment).ok()?.as_nanosecond()
        }
    })
}
