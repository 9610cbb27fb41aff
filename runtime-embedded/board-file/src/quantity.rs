//! Numbers with units, such as `"1.1 ms"`.

use std::ops::RangeInclusive;

/// A kind of quantity, held as a whole number of its smallest unit.
pub struct Measure {
    units: &'static [(&'static str, u64)],
    range: RangeInclusive<u64>,
    wanted: &'static str,
}

pub const BYTES: Measure = Measure {
    units: &[("B", 1), ("bytes", 1), ("KiB", 1 << 10), ("MiB", 1 << 20)],
    range: 64..=16 << 20,
    wanted: "a size from 64 B to 16 MiB, such as \"24 KiB\"",
};
pub const HERTZ: Measure = Measure {
    units: &[("Hz", 1), ("kHz", 1_000), ("MHz", 1_000_000)],
    range: 1_000..=4_000_000_000,
    wanted: "a frequency from 1 kHz to 4000 MHz, such as \"48 MHz\"",
};
pub const MICROSECONDS: Measure = Measure {
    units: &[("us", 1), ("µs", 1), ("μs", 1), ("ms", 1_000), ("s", 1_000_000)],
    range: 1_000..=3_600_000_000,
    wanted: "a time from 1 ms to 3600 s, such as \"100 ms\"",
};
pub const CONVERSION: Measure = Measure { range: 1..=u64::MAX, ..MICROSECONDS };

impl Measure {
    pub fn read(&self, text: &str) -> Result<u64, String> {
        self.exactly(text.trim()).filter(|it| self.range.contains(it)).ok_or(format!("{text:?} is not {}", self.wanted))
    }

    fn exactly(&self, text: &str) -> Option<u64> {
        let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let (_, size) = self.units.iter().find(|(name, _)| *name == unit.trim())?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let scaled = format!("{whole}{fraction}").parse::<u64>().ok()?.checked_mul(*size)?;
        let divisor = 10u64.checked_pow(fraction.len().try_into().ok()?)?;
        scaled.is_multiple_of(divisor).then_some(scaled / divisor)
    }
}
