//! The application. So far it only sets the outputs' levels at boot.

use core::cell::RefCell;

use embedded_hal::digital::OutputPin;

use crate::keys::{Check, Verdict};
use crate::{Description, Port};

/// The RAM in which tables run.
pub struct Memory<'a> {
    /// Holds the image, which can be no longer than this. Only the board may borrow it.
    pub image: &'a RefCell<[u32]>,
    /// Holds the table's state and the frame. What [`crate::image::Image::work_words`] leaves over holds the frames
    /// before an alarm.
    pub work: &'a mut [u64],
}

/// A monitor board.
///
/// A firmware calls [`Self::poll`] from a timer's interrupt, about once a millisecond. Its main loop takes each
/// [`Self::check`], runs it with that interrupt on, and gives the verdict to [`Self::checked`]. A board without keys
/// has no checks, and can be polled from the main loop.
pub struct Board<'a, P> {
    port: P,
    _memory: Memory<'a>,
}

impl<'a, P: Port> Board<'a, P> {
    /// Sets the outputs.
    pub fn new(mut port: P, description: &'a Description<'a>, memory: Memory<'a>) -> Self {
        for (index, output) in (0..=u8::MAX).zip(description.outputs) {
            port.output(index).map(|pin| pin.set_state(output.boot.into()));
        }
        Self { port, _memory: memory }
    }

    /// Does what is due. Gives whether there is more to do at once.
    pub fn poll(&mut self) -> bool {
        self.port.feed_watchdog();
        false
    }

    /// The signature that an upload waits for, once.
    pub fn check(&mut self) -> Option<Check> {
        None
    }

    /// Takes the outcome of that check.
    pub fn checked(&mut self, verdict: Verdict) {
        let _ = verdict.is_signed();
    }

    /// The hardware.
    pub fn port(&mut self) -> &mut P {
        &mut self.port
    }
}
