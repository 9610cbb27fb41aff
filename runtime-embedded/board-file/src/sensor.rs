//! An INA260 and its settings.

use crate::Effect;

/// The conversion times that an INA260 has, in the order of their codes.
pub const CONVERSION_MICROS: [u32; 8] = [140, 204, 332, 588, 1100, 2116, 4156, 8244];
/// The numbers of conversions that it can average, in the order of their codes.
pub const AVERAGES: [u32; 8] = [1, 4, 16, 64, 128, 256, 512, 1024];

/// An INA260.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sensor {
    /// Its name.
    pub name: String,
    /// Its I2C address.
    pub address: u8,
    /// An index into [`CONVERSION_MICROS`].
    pub conversion: u8,
    /// An index into [`AVERAGES`].
    pub averaging: u8,
    /// The channel that each of [`Register::ALL`] feeds.
    pub channels: [String; 3],
    /// What its ALERT pin is wired to do, without the processor.
    pub alert: Option<Effect>,
}

impl Sensor {
    /// Its configuration register, for continuous conversion of current and voltage.
    pub fn configuration(&self) -> u16 {
        let conversion = u16::from(self.conversion);
        0x6007 | u16::from(self.averaging) << 9 | conversion << 6 | conversion << 3
    }

    /// The nanoseconds from one result to the next. Current and voltage are converted in turn.
    pub fn cycle(&self) -> i64 {
        2_000 * i64::from(CONVERSION_MICROS[usize::from(self.conversion)] * AVERAGES[usize::from(self.averaging)])
    }
}

/// What an INA260 measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Register {
    Current,
    Voltage,
    Power,
}

impl Register {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Current, Self::Voltage, Self::Power];

    /// The word for it.
    pub fn name(self) -> &'static str {
        ["current", "voltage", "power"][self as usize]
    }

    /// The SI unit of what it measures, and how many counts make one.
    pub fn counts_in(self) -> (&'static str, u32) {
        [("A", 800), ("V", 800), ("W", 100)][self as usize]
    }

    /// The counts that it can give.
    pub fn counts(self) -> std::ops::RangeInclusive<i32> {
        [-0x8000..=0x7fff, 0..=0x7fff, 0..=0xffff][self as usize].clone()
    }
}
