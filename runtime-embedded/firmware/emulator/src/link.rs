//! The link: the UART, or QEMU's standard input and output, which are far faster but stop the processor while it waits.

use core::convert::Infallible;
use core::ops::Range;

use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};

use crate::chip::Uart;
use crate::host::{self, File};

#[expect(clippy::large_enum_variant, reason = "there is no heap")]
pub enum Link {
    Uart(Uart),
    Pipe(Pipe),
}

/// A call of the host is slow, so both directions are buffered.
pub struct Pipe {
    input: File,
    output: File,
    received: [u8; 96],
    unread: Range<usize>,
    to_send: [u8; 96],
    unsent: usize,
}

/// When either stream ends, so does QEMU: its parent is gone.
impl Pipe {
    fn flush(&mut self) {
        let mut bytes = self.to_send.get(..core::mem::take(&mut self.unsent)).unwrap_or_default();
        while !bytes.is_empty() {
            match self.output.write(bytes) {
                0 => host::exit(None),
                count => bytes = bytes.get(count..).unwrap_or_default(),
            }
        }
    }

    fn send(&mut self, byte: u8) {
        if self.unsent == self.to_send.len() {
            self.flush();
        }
        self.to_send.get_mut(self.unsent).into_iter().for_each(|place| *place = byte);
        self.unsent += 1;
    }

    fn wait(&mut self) {
        self.flush();
        match self.input.read(&mut self.received) {
            0 => host::exit(None),
            count => self.unread = 0..count,
        }
    }
}

impl Link {
    pub fn pipe() -> Option<Self> {
        let (input, output) = (File::open(c":tt", false)?, File::open(c":tt", true)?);
        Some(Self::Pipe(Pipe { input, output, received: [0; _], unread: 0..0, to_send: [0; _], unsent: 0 }))
    }

    /// Waits for the next tick or, on a pipe, for input.
    pub fn wait(&mut self) {
        match self {
            Self::Uart(uart) if !uart.can_take() => cortex_m::asm::wfi(),
            Self::Pipe(pipe) if pipe.unread.is_empty() => pipe.wait(),
            _ => {}
        }
    }

    fn take(&mut self) -> Option<u8> {
        match self {
            Self::Uart(uart) => uart.take(),
            Self::Pipe(pipe) => pipe.received.get(pipe.unread.next()?).copied(),
        }
    }
}

impl ErrorType for Link {
    type Error = Infallible;
}

impl ReadReady for Link {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(match self {
            Self::Uart(uart) => uart.can_take(),
            Self::Pipe(pipe) => !pipe.unread.is_empty(),
        })
    }
}

impl Read for Link {
    fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Infallible> {
        Ok(bytes.iter_mut().map_while(|place| self.take().map(|byte| *place = byte)).count())
    }
}

impl WriteReady for Link {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(if let Self::Uart(uart) = self { uart.can_send() } else { true })
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        Ok(match self {
            Self::Uart(uart) => bytes.iter().take_while(|&&byte| uart.send(byte)).count(),
            Self::Pipe(pipe) => {
                bytes.iter().for_each(|&byte| pipe.send(byte));
                bytes.len()
            }
        })
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        if let Self::Pipe(pipe) = self {
            pipe.flush();
        }
        Ok(())
    }
}
