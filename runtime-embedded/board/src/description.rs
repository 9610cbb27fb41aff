//! A board as plain data, which a firmware's build script writes from the board's file.

use crate::keys::Keys;

/// The most sensors on a board.
pub const MAX_SENSORS: usize = 16;
/// The most outputs on a board.
pub const MAX_OUTPUTS: usize = 32;

/// What a board is made of. Sensors, inputs and outputs are numbered by their place here.
#[derive(Clone, Copy)]
pub struct Description<'a> {
    /// Images and authenticated commands name it. It must change when the meaning of a sensor's or pin's number does.
    pub identity: u64,
    /// Whom it obeys.
    pub access: Access,
    /// Its INA260s.
    pub sensors: &'a [Sensor],
    /// How many logic inputs it has.
    pub inputs: u8,
    /// Its action pins.
    pub outputs: &'a [Output],
    /// An output that is high exactly while a table runs. No action or command may drive it.
    pub healthy: Option<u8>,
    /// Where two images are kept in [`crate::Port::flash`].
    pub slots: [Region; 2],
    /// Where what survives a reset is kept there: an even number of sectors, and at least 4 KiB.
    pub journal: Region,
    /// The log.
    pub log: LogSettings,
    /// How often it sends its status unasked, or 0 for never.
    pub heartbeat_ms: u32,
}

/// Whom a board obeys. Without the feature `lab`, a board that has no keys does not compile.
#[derive(Clone, Copy)]
pub enum Access {
    /// Anybody.
    #[cfg(feature = "lab")]
    Open,
    /// Only the holder of these keys' seed.
    Keyed(Keys),
}

impl Access {
    /// Its keys, if it has any.
    pub const fn keys(&self) -> Option<&Keys> {
        match self {
            #[cfg(feature = "lab")]
            Self::Open => None,
            Self::Keyed(keys) => Some(keys),
        }
    }
}

/// An INA260.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sensor {
    /// Its address on the bus.
    pub address: u8,
    /// Its configuration register. [`crate::ina260::DEFAULT_CONFIGURATION`] is its value at reset.
    pub configuration: u16,
}

/// An action pin. `true` is high.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Output {
    /// Its level until something drives it. After that, its last level survives a reset.
    pub boot: bool,
    /// The level that protects, such as a rail's off. It is driven before flash is written; all else comes after.
    pub safe: bool,
}

/// Whole sectors of a flash, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Region {
    pub start: u32,
    pub length: u32,
}

/// Where and what a board logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogSettings {
    /// At least two sectors of [`crate::Port::log_flash`], in multiples of [`crate::log::BLOCK_BYTES`].
    pub region: Region,
    /// How long frames are logged after an event.
    pub after_ms: u32,
    /// Whether every frame is logged. That wears the flash, but needs no RAM for a checkpoint.
    pub continuous: bool,
}
