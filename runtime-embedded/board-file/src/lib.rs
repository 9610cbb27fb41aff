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
mod keys;
mod quantity;
mod sensor;
mod written;

use std::fmt;

pub use keys::BoardKeys;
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
    /// Whether it has the kernels of classifiers and of imported graphs.
    pub networks: bool,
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
    /// The index of an output that is high exactly while a table runs.
    pub healthy: Option<usize>,
    /// How often it sends its status unasked, or 0 for never.
    pub heartbeat_ms: u32,
    /// How long frames are logged after an event.
    pub log_after_ms: u32,
    /// Whether every frame is logged.
    pub log_continuous: bool,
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
    /// The level that protects, such as a rail's off.
    pub safe: Level,
}

/// A level on an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    /// The index of the output.
    pub output: usize,
    /// The level.
    pub level: Level,
    /// How long until the output returns to where it was, or 0 for never.
    pub pulse_us: u32,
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
        check::board(from_toml(text)?).map_err(|(offset, message)| Error::at(text, offset, &message))
    }

    /// What images and commands name it by. It covers all that a firmware has built in and a table relies on, so a
    /// table made from another file is refused.
    pub fn identity(&self) -> u64 {
        let sensors = self.sensors.iter().map(|it| format!("sensor {} {}", it.address, it.configuration()));
        let inputs = self.inputs.iter().map(|it| format!("input {}", it.pin));
        let outputs = self.outputs.iter().map(|it| format!("output {} {} {}", it.pin, it.boot.name(), it.safe.name()));
        let lines: Vec<_> = [self.name.clone()].into_iter().chain(sensors).chain(inputs).chain(outputs).collect();
        crc::Crc::<u64>::new(&crc::CRC_64_XZ).checksum(lines.join("\n").as_bytes())
    }

    /// The instructions that a step may take: a period, at two cycles each.
    pub fn step_instructions(&self) -> u64 {
        (u128::from(self.clock_hz) * u128::from(self.period.unsigned_abs()) / 2_000_000_000) as u64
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

impl Error {
    fn at(text: &str, offset: usize, message: &str) -> Self {
        let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self { line, message: message.trim_end().replace('\n', ": ") }
    }
}

fn from_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Error> {
    toml::from_str(text).map_err(|error| Error::at(text, error.span().map_or(0, |it| it.start), error.message()))
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.message)
    }
}

impl std::error::Error for Error {}
