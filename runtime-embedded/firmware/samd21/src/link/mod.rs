//! The link: two queues between the board and the interrupt of SERCOM0, which is a UART or an I2C target.

#[cfg_attr(feature = "i2c-link", path = "target.rs")]
#[cfg_attr(not(feature = "i2c-link"), path = "uart.rs")]
mod wire;

use core::convert::Infallible;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicUsize};

use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};
pub use wire::start;

const ROOM: usize = 320;
const _: () = assert!(ROOM > adp_board::link::MAX_FRAME);

/// Bytes from one writer to one reader. It needs only loads and stores, which is all that a Cortex-M0+ has.
struct Queue {
    bytes: [AtomicU8; ROOM],
    read: AtomicUsize,
    /// The end of the last whole frame. An I2C target pads with zeros, which must never fall inside one.
    readable: AtomicUsize,
    written: AtomicUsize,
}

static RECEIVED: Queue = Queue::new();
static TO_SEND: Queue = Queue::new();

fn after(place: usize) -> usize {
    if place + 1 < ROOM { place + 1 } else { 0 }
}

impl Queue {
    const fn new() -> Self {
        let bytes = [const { AtomicU8::new(0) }; ROOM];
        Self { bytes, read: AtomicUsize::new(0), readable: AtomicUsize::new(0), written: AtomicUsize::new(0) }
    }

    fn has_room(&self) -> bool {
        after(self.written.load(Relaxed)) != self.read.load(Acquire)
    }

    fn has_bytes(&self) -> bool {
        self.read.load(Relaxed) != self.readable.load(Acquire)
    }

    /// The byte and those before it can be read once `is_end`.
    fn push(&self, byte: u8, is_end: bool) -> bool {
        let (place, has_room) = (self.written.load(Relaxed), self.has_room());
        if has_room {
            self.bytes.get(place).inspect(|it| it.store(byte, Relaxed));
            self.written.store(after(place), Relaxed);
            if is_end {
                self.readable.store(after(place), Release);
            }
        }
        has_room
    }

    fn pop(&self) -> Option<u8> {
        let place = self.has_bytes().then(|| self.read.load(Relaxed))?;
        let byte = self.bytes.get(place).map(|it| it.load(Relaxed));
        self.read.store(after(place), Release);
        byte
    }
}

/// The board's end of the queues. A byte that finds no room on arrival is lost, which the frame's checksum shows.
pub struct Link(());

impl ErrorType for Link {
    type Error = Infallible;
}

impl ReadReady for Link {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(RECEIVED.has_bytes())
    }
}

impl Read for Link {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        Ok(bytes.iter_mut().map_while(|place| RECEIVED.pop().map(|byte| *place = byte)).count())
    }
}

impl WriteReady for Link {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(TO_SEND.has_room())
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let count = bytes.iter().take_while(|&&byte| TO_SEND.push(byte, byte == 0)).count();
        wire::wake();
        Ok(count)
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}
