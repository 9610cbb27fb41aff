//! What ties a table to a board's hardware, and to the tables before and after it.

use crate::ina260::{Function, Register};

/// A binding as so many words.
pub(super) trait Words<const N: usize>: Sized {
    fn to_words(&self) -> [u32; N];
    fn from_words(words: [u32; N]) -> Option<Self>;
}

/// Where a channel's samples come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feed {
    /// The channel's index.
    pub channel: u16,
    /// What feeds it.
    pub source: Source,
    /// How often it is sampled. Feeds of one period are in the same frames. The link's feeds ignore it.
    pub period_us: u32,
}

/// What feeds a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Source {
    /// A register's bits, for a channel that is `raw i16` or `raw u16`.
    Counts { sensor: u8, register: Register },
    /// The real `counts * times / over`, rounded once, for a channel without a raw type.
    Scaled { sensor: u8, register: Register, times: u32, over: u32 },
    /// A `bool` without a raw type: true when the input is high, or else when it is low.
    Input { input: u8, inverted: bool },
    /// Samples that arrive over the link. `int` says that their bits are an integer, and so never a NaN.
    Link { int: bool },
}

impl Words<4> for Feed {
    fn to_words(&self) -> [u32; 4] {
        let (kind, index, detail, times, over) = match self.source {
            Source::Counts { sensor, register } => (0, sensor, register as u8, 0, 0),
            Source::Scaled { sensor, register, times, over } => (1, sensor, register as u8, times, over),
            Source::Input { input, inverted } => (2, input, inverted.into(), 0, 0),
            Source::Link { int } => (3, 0, int.into(), 0, 0),
        };
        let [low, high] = self.channel.to_le_bytes();
        [u32::from_le_bytes([low, high, index, kind << 4 | detail]), self.period_us, times, over]
    }

    fn from_words([head, period_us, times, over]: [u32; 4]) -> Option<Self> {
        let [.., index, code] = head.to_le_bytes();
        let (kind, detail) = (code >> 4, code & 15);
        let register = Register::ALL.into_iter().find(|&register| register as u8 == detail);
        let source = match kind {
            0 => Source::Counts { sensor: index, register: register? },
            1 if over != 0 => Source::Scaled { sensor: index, register: register?, times, over },
            2 => Source::Input { input: index, inverted: detail != 0 },
            3 => Source::Link { int: detail != 0 },
            _ => return None,
        };
        Some(Self { channel: head as u16, source, period_us })
    }
}

/// What an action with its arguments does to an output. One action may have several drives, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drive {
    /// The action's `id`.
    pub action: u32,
    /// The [`digest`] of its arguments.
    pub arguments: u64,
    /// The output's number.
    pub output: u8,
    /// The level that it is given.
    pub level: bool,
    /// How long until it returns to its resting level, or 0 to make `level` that.
    pub pulse_us: u32,
}

/// The CRC-64/XZ of arguments' bits. No two single arguments have the same.
pub fn digest(arguments: impl IntoIterator<Item = u64>) -> u64 {
    static CRC: crc::Crc<u64, crc::NoTable> = crc::Crc::<u64, crc::NoTable>::new(&crc::CRC_64_XZ);
    let mut digest = CRC.digest();
    arguments.into_iter().for_each(|bits| digest.update(&bits.to_le_bytes()));
    digest.finalize()
}

impl Words<5> for Drive {
    fn to_words(&self) -> [u32; 5] {
        let pin = u32::from_le_bytes([self.output, self.level.into(), 0, 0]);
        [self.action, self.arguments as u32, (self.arguments >> 32) as u32, pin, self.pulse_us]
    }

    fn from_words([action, low, high, pin, pulse_us]: [u32; 5]) -> Option<Self> {
        let ([output, level, ..], arguments) = (pin.to_le_bytes(), u64::from(low) | u64::from(high) << 32);
        Some(Self { action, arguments, output, level: level != 0, pulse_us })
    }
}

/// A limit that a sensor checks by itself, at each conversion. Its ALERT pin is active low.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alert {
    /// The sensor's number.
    pub sensor: u8,
    /// What it checks.
    pub function: Function,
    /// The limit, as that register's bits. It is itself not beyond the limit.
    pub limit: u16,
    /// Whether the pin stays asserted until [`crate::link::Request::ClearAlert`].
    pub latch: bool,
}

impl Words<2> for Alert {
    fn to_words(&self) -> [u32; 2] {
        [u32::from_le_bytes([self.sensor, self.function as u8, self.latch.into(), 0]), self.limit.into()]
    }

    fn from_words([head, limit]: [u32; 2]) -> Option<Self> {
        let [sensor, function, latch, _] = head.to_le_bytes();
        let function = Function::ALL.into_iter().find(|&it| it as u8 == function)?;
        Some(Self { sensor, function, limit: limit.try_into().ok()?, latch: latch != 0 })
    }
}

/// A monitor whose latches, and whose last `enable` or `disable`, survive a reset and pass to another table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptMonitor {
    /// The same in every table, such as the [`identity`] of its name.
    pub identity: u32,
    /// Its index in this one.
    pub monitor: u16,
    /// Whether it can latch, so that room must be kept for it.
    pub latches: bool,
}

/// An identity for a name, or for an action's `id` followed by its arguments.
pub fn identity(bytes: &[u8]) -> u32 {
    crate::CRC.checksum(bytes)
}

impl Words<2> for KeptMonitor {
    fn to_words(&self) -> [u32; 2] {
        [self.identity, u32::from(self.monitor) | u32::from(self.latches) << 16]
    }

    fn from_words([identity, rest]: [u32; 2]) -> Option<Self> {
        Some(Self { identity, monitor: rest as u16, latches: rest >> 16 != 0 })
    }
}

/// A safeguarded command whose cooldown and budget survive a reset, and pass to a table that gives it as many words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptCommand {
    /// The same in every table.
    pub identity: u32,
    /// Where its state starts among the commands' words.
    pub place: u16,
    /// How many words that has.
    pub words: u16,
}

impl Words<2> for KeptCommand {
    fn to_words(&self) -> [u32; 2] {
        [self.identity, u32::from(self.place) | u32::from(self.words) << 16]
    }

    fn from_words([identity, rest]: [u32; 2]) -> Option<Self> {
        Some(Self { identity, place: rest as u16, words: (rest >> 16) as u16 })
    }
}
