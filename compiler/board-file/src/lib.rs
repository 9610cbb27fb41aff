//! The TOML file that describes a monitor board. The compiler checks policies against it, and a firmware's build
//! script takes its constants from it.
//!
//! ```
//! use adp_board_file::{BoardFile, built_in};
//!
//! let board = BoardFile::parse(built_in("samd21").unwrap())?;
//! assert_eq!((board.clock_hz, board.sensors[0].address), (48_000_000, 0x40));
//! # Ok::<(), adp_board_file::Error>(())
//! ```

mod check;
mod quantity;
mod sensor;
mod written;

use std::fmt;

pub use sensor::{AVERAGES, CONVERSION_MICROS, Register, Sensor};
use serde::Deserialize;

/// The boards that come with ADP, by name.
pub const BUILT_IN: [(&str, &str); 2] =
    [("samd21", include_str!("../boards/samd21.toml")), ("emulator", include_str!("../boards/emulator.toml"))];

/// The most logic inputs, and the most outputs: the levels of each kind are one word.
pub const MAX_PINS: usize = 32;

/// The text of a built-in board's file.
pub fn built_in(name: &str) -> Option<&'static str> {
    BUILT_IN.iter().find(|(own, _)| *own == name).map(|(_, text)| *text)
}

/// A board, checked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BoardFile {
    /// Its name.
    pub name: String,
    /// The Ed25519 key that must have signed its tables and commands, if it has one.
    pub public_key: Option<[u8; 32]>,
    /// The flash that one table may take.
    pub flash_bytes: usize,
    /// The RAM that a table may ask for.
    pub ram_bytes: usize,
    /// The processor's clock.
    pub clock_hz: u32,
    /// The time from one sample to the next, in nanoseconds.
    pub period: i64,
    /// Whether its firmware runs models.
    pub models: bool,
    /// Whether it has exponentials, logarithms, powers and trigonometry.
    pub transcendental: bool,
    /// Its INA260s.
    pub sensors: Vec<Sensor>,
    /// Its logic inputs.
    pub inputs: Vec<Input>,
    /// Its output pins.
    pub outputs: Vec<Output>,
    /// The actions that exist.
    pub actions: Vec<Action>,
    /// The channels that arrive over the link.
    pub link_channels: Vec<String>,
}

/// The level of a pin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Level {
    Low,
    High,
}

impl Level {
    /// The word for it.
    pub fn name(self) -> &'static str {
        ["low", "high"][self as usize]
    }
}

/// A logic input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    /// The channel that it feeds.
    pub name: String,
    /// Its pin, as the port names it.
    pub pin: String,
    /// The level that reads as true.
    pub active: Level,
}

/// An output pin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    /// Its name.
    pub name: String,
    /// Its pin, as the port names it.
    pub pin: String,
    /// Its level until an action has driven it.
    pub boot: Level,
}

/// A level on an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    /// The index of the output.
    pub output: usize,
    /// The level.
    pub level: Level,
}

/// An action that a policy may ask for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// Its name in policies.
    pub name: String,
    /// Its number in policies.
    pub id: u32,
    /// What its calls do. With none, it is only reported over the link.
    pub drives: Vec<Drive>,
}

/// What some calls of an action do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Drive {
    /// The arguments of those calls; `None` is any.
    pub args: Option<Vec<i64>>,
    /// What they do.
    pub effect: Effect,
}

impl BoardFile {
    /// Reads and checks a board file's text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let at = |offset: usize, message: &str| Error {
            line: 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count(),
            message: message.trim_end().replace('\n', ": "),
        };
        let written =
            toml::from_str(text).map_err(|error| at(error.span().map_or(0, |it| it.start), error.message()))?;
        check::board(written).map_err(|(offset, message)| at(offset, &message))
    }

    /// The instructions that a step may take: a third of the cycles in a period, since a Cortex-M0+ takes up to two
    /// for a load or a branch, and the sensors and the link need time too.
    pub fn step_instructions(&self) -> u64 {
        (u128::from(self.clock_hz) * u128::from(self.period.unsigned_abs()) / 3_000_000_000) as u64
    }
}

/// What is wrong with a board file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// Where, from 1.
    pub line: usize,
    /// What.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
