//! What a firmware supplies.

use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::I2c;
use embedded_io::{Read, ReadReady, Write, WriteReady};
use embedded_storage::nor_flash::NorFlash;

use crate::ResetCause;

/// The hardware of a board. Every call must return in bounded time, also on a stuck bus.
///
/// A flash must have a `READ_SIZE` that divides 4, a `WRITE_SIZE` that divides 64, and an `ERASE_SIZE` that is a
/// multiple of 256.
pub trait Port {
    /// The sensors' bus.
    fn bus(&mut self) -> &mut impl I2c;

    /// The link, read and written only when it is ready. It should buffer what arrives between two polls.
    fn link(&mut self) -> &mut (impl Read + ReadReady + Write + WriteReady);

    /// The flash of the images and the journal.
    fn flash(&mut self) -> &mut impl NorFlash;

    /// The flash of the log. It may be the same one.
    fn log_flash(&mut self) -> &mut impl NorFlash;

    /// A logic input.
    fn input(&mut self, index: u8) -> Option<&mut impl InputPin>;

    /// An action pin. It should not be driven until it is first set, or a reset would switch a cut rail on for a moment.
    fn output(&mut self, index: u8) -> Option<&mut impl OutputPin>;

    /// Microseconds since the reset. It never goes back, and nothing sets it.
    fn micros(&mut self) -> u64;

    /// Why the board started.
    fn reset_cause(&mut self) -> ResetCause;

    /// Keeps the watchdog from resetting the board.
    fn feed_watchdog(&mut self);

    /// A wrapping count of instructions, cycles or ticks, in which the cost of a step is reported.
    fn cost_counter(&mut self) -> u32;

    /// Nanoseconds since 1970, if a clock that outlasts a reset has been set.
    fn date(&mut self) -> Option<i64> {
        None
    }

    /// Sets that clock.
    fn set_date(&mut self, _nanoseconds: i64) {}
}
