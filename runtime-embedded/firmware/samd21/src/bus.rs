//! The sensors' I2C bus. The HAL sets it up, but its transfers wait without a bound, which a stuck bus would turn into
//! a loop of resets.

use atsamd_hal::clock::GenericClockController;
use atsamd_hal::fugit::RateExtU32;
use atsamd_hal::gpio::{PA22, PA23, Pin, Reset};
use atsamd_hal::pac;
use atsamd_hal::sercom::i2c;
use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};

/// Each takes several cycles, so this is some hundreds of microseconds. A byte takes 23.
const PATIENCE: u32 = 2000;
const READ_NEXT: u8 = 2;
const STOP: u8 = 3;
const IDLE: u8 = 1;

pub struct Bus(pac::Sercom3);

fn wait(is_done: impl Fn() -> bool) -> Result<(), ErrorKind> {
    (0..PATIENCE).any(|_| is_done()).then_some(()).ok_or(ErrorKind::Bus)
}

impl Bus {
    pub fn start(
        sercom: pac::Sercom3,
        (sda, scl): (Pin<PA22, Reset>, Pin<PA23, Reset>),
        clocks: &mut GenericClockController,
        pm: &pac::Pm,
    ) -> Option<Self> {
        let main = clocks.gclk0();
        let (clock, pads) = (clocks.sercom3_core(&main)?.freq(), i2c::Pads::<pac::Sercom3, _, _>::new(sda, scl));
        i2c::Config::new(pm, sercom, pads, clock).baud(400.kHz()).enable();
        // SAFETY: the HAL's handle is gone, and has left the peripheral running.
        Some(Self(unsafe { pac::Sercom3::steal() }))
    }

    fn synchronised(&self) -> Result<(), ErrorKind> {
        wait(|| self.0.i2cm().syncbusy().read().bits() == 0)
    }

    /// Waits until a byte has been sent and acknowledged, or has arrived.
    fn transferred(&self, is_read: bool) -> Result<(), ErrorKind> {
        let bus = self.0.i2cm();
        self.synchronised()?;
        wait(|| bus.intflag().read().mb().bit() || bus.intflag().read().sb().bit())?;
        let status = bus.status().read();
        if status.buserr().bit() || status.arblost().bit() {
            Err(ErrorKind::Bus)
        } else if if is_read { bus.intflag().read().sb().bit_is_clear() } else { status.rxnack().bit() } {
            Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown))
        } else {
            Ok(())
        }
    }

    fn command(&self, command: u8) -> Result<(), ErrorKind> {
        // SAFETY: both commands exist. The last byte of a read is not acknowledged.
        self.0.i2cm().ctrlb().write(|it| unsafe { it.ackact().bit(command == STOP).cmd().bits(command) });
        self.synchronised()
    }

    fn operate(&self, address: u8, operations: &mut [Operation]) -> Result<(), ErrorKind> {
        let (bus, mut was_read) = (self.0.i2cm(), None);
        for operation in operations {
            let is_read = matches!(operation, Operation::Read(_));
            let mut has_started = was_read.replace(is_read) != Some(is_read);
            if has_started {
                bus.ctrlb().write(|it| it.ackact().set_bit());
                self.synchronised()?;
                // SAFETY: it takes any address. Writing it sends a start, and for a read fetches the first byte.
                bus.addr().write(|it| unsafe { it.addr().bits(u16::from(address) << 1 | u16::from(is_read)) });
                self.transferred(is_read)?;
            }
            match operation {
                Operation::Write(bytes) => bytes.iter().try_for_each(|&byte| {
                    // SAFETY: it takes any byte.
                    bus.data().write(|it| unsafe { it.bits(byte) });
                    self.transferred(false)
                }),
                Operation::Read(bytes) => bytes.iter_mut().try_for_each(|byte| {
                    if !core::mem::take(&mut has_started) {
                        self.command(READ_NEXT).and_then(|()| self.transferred(true))?;
                    }
                    *byte = bus.data().read().bits();
                    Ok(())
                }),
            }?;
        }
        Ok(())
    }

    /// Lets go of the lines and forgets the bus's state. An INA260 does likewise once a line has been low for 28 ms.
    fn restart(&self) -> Result<(), ErrorKind> {
        for is_enabled in [false, true] {
            self.0.i2cm().ctrla().modify(|_, it| it.enable().bit(is_enabled));
            self.synchronised()?;
        }
        // SAFETY: idle is the one state that may be forced.
        self.0.i2cm().status().write(|it| unsafe { it.busstate().bits(IDLE) }.buserr().set_bit().arblost().set_bit());
        self.synchronised()
    }
}

impl ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    fn transaction(&mut self, address: u8, operations: &mut [Operation]) -> Result<(), ErrorKind> {
        let outcome = self.operate(address, operations);
        if outcome == Err(ErrorKind::Bus) || self.command(STOP).is_err() {
            return self.restart().and(Err(ErrorKind::Bus));
        }
        outcome
    }
}
