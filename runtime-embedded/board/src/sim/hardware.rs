//! The simulator's port.

use core::convert::Infallible;
use std::collections::VecDeque;
use std::vec::Vec;

use embedded_hal::digital::{self, InputPin, OutputPin};
use embedded_io::{Read, ReadReady, Write, WriteReady};

use super::Flash;
use crate::sensor_model::Bus;
use crate::{Port, ResetCause};

/// An input or an output.
#[derive(Clone, Debug, Default)]
pub struct Pin {
    /// Each level that it has had.
    pub levels: Vec<bool>,
}

impl Pin {
    /// Its level, unless it has never been driven.
    pub fn level(&self) -> Option<bool> {
        self.levels.last().copied()
    }

    /// Drives it.
    pub fn set(&mut self, level: bool) {
        self.levels.extend((self.level() != Some(level)).then_some(level));
    }
}

impl digital::ErrorType for Pin {
    type Error = Infallible;
}

impl InputPin for Pin {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(self.level() == Some(true))
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(self.level() != Some(true))
    }
}

impl OutputPin for Pin {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.set(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.set(true);
        Ok(())
    }
}

/// The link.
#[derive(Clone, Debug, Default)]
pub struct Wire {
    /// What the board has yet to read.
    pub up: VecDeque<u8>,
    /// What it has written.
    pub down: Vec<u8>,
    /// How long it takes the board to write a byte.
    pub byte_us: u64,
    /// One byte in so many is replaced, either way, by this generator.
    pub noise: Option<(u32, fastrand::Rng)>,
    credit_us: u64,
    is_dead: bool,
}

impl Wire {
    fn carry(&mut self, byte: u8) -> u8 {
        self.noise
            .as_mut()
            .and_then(|(odds, random)| (random.u32(..(*odds).max(1)) == 0).then(|| random.u8(..)))
            .unwrap_or(byte)
    }
}

impl embedded_io::ErrorType for Wire {
    type Error = Infallible;
}

impl ReadReady for Wire {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.up.is_empty())
    }
}

impl Read for Wire {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        Ok(bytes.iter_mut().map_while(|place| self.up.pop_front().map(|byte| *place = self.carry(byte))).count())
    }
}

impl WriteReady for Wire {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.is_dead && self.credit_us >= self.byte_us)
    }
}

impl Write for Wire {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let byte = bytes.first().map(|&byte| self.carry(byte));
        self.down.extend(byte);
        self.credit_us = self.credit_us.saturating_sub(self.byte_us);
        Ok(byte.iter().len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// All that outlasts a reset of the processor. One flash holds images, journal and log. Once its power is cut, no
/// output changes and nothing more is sent.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Hardware {
    pub bus: Bus,
    pub wire: Wire,
    pub flash: Flash,
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    /// The cause of the last reset; power if `None`.
    pub cause: Option<ResetCause>,
    pub uptime_us: u64,
    /// The uptime at which the watchdog was last fed.
    pub fed_us: u64,
}

impl Hardware {
    /// Lets time pass.
    pub fn wait(&mut self, micros: u64) {
        self.uptime_us += micros;
        // The transmitter has a small buffer.
        self.wire.credit_us = (self.wire.credit_us + micros).min(self.wire.byte_us.saturating_mul(16));
    }
}

impl Port for Hardware {
    fn bus(&mut self) -> &mut impl embedded_hal::i2c::I2c {
        &mut self.bus
    }

    fn link(&mut self) -> &mut (impl Read + ReadReady + Write + WriteReady) {
        self.wire.is_dead = self.flash.is_cut();
        &mut self.wire
    }

    fn flash(&mut self) -> &mut impl embedded_storage::nor_flash::NorFlash {
        &mut self.flash
    }

    fn log_flash(&mut self) -> &mut impl embedded_storage::nor_flash::NorFlash {
        &mut self.flash
    }

    fn input(&mut self, index: u8) -> Option<&mut impl InputPin> {
        self.inputs.get_mut(usize::from(index))
    }

    fn output(&mut self, index: u8) -> Option<&mut impl OutputPin> {
        self.outputs.get_mut(usize::from(index)).filter(|_| !self.flash.is_cut())
    }

    /// Each look at the clock takes a microsecond, so that waiting for the link ends.
    fn micros(&mut self) -> u64 {
        self.wait(1);
        self.uptime_us
    }

    fn reset_cause(&mut self) -> ResetCause {
        self.cause.unwrap_or(ResetCause::Power)
    }

    fn feed_watchdog(&mut self) {
        self.fed_us = self.uptime_us;
    }

    fn cost_counter(&mut self) -> u32 {
        self.micros() as u32
    }
}
