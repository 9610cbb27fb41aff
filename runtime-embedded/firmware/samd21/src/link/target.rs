//! The link as an I2C target, which the HAL lacks. A write gives bytes; a read takes them, or zeros if there are none.

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

use atsamd_hal::clock::GenericClockController;
use atsamd_hal::gpio::{AlternateC, PA08, PA09, Pin, Reset};
use atsamd_hal::pac::{self, Interrupt, NVIC, interrupt};

use super::{Link, RECEIVED, TO_SEND};

const ADDRESS: u16 = 0x2a;
const AWAIT_START: u8 = 2;
const GO_ON: u8 = 3;

pub fn start(
    sercom: pac::Sercom0,
    (sda, scl): (Pin<PA08, Reset>, Pin<PA09, Reset>),
    clocks: &mut GenericClockController,
    pm: &pac::Pm,
) -> Option<Link> {
    let (main, target) = (clocks.gclk0(), sercom.i2cs());
    clocks.sercom0_core(&main)?;
    pm.apbcmask().modify(|_, it| it.sercom0_().set_bit());
    let _ = (sda.into_mode::<AlternateC>(), scl.into_mode::<AlternateC>());
    target.ctrla().write(|it| it.mode().i2c_slave());
    // SAFETY: it is an address of seven bits.
    target.addr().write(|it| unsafe { it.addr().bits(ADDRESS) });
    target.intenset().write(|it| it.amatch().set_bit().drdy().set_bit());
    target.ctrla().modify(|_, it| it.enable().set_bit());
    while target.syncbusy().read().enable().bit() {}
    // SAFETY: the handler shares only the queues.
    unsafe { NVIC::unmask(Interrupt::SERCOM0) };
    Some(Link(()))
}

/// A target speaks only when it is asked.
pub fn wake() {}

#[interrupt]
fn SERCOM0() {
    /// Until a byte of this read has been sent, RXNACK still tells of the read before.
    static HAS_SENT: AtomicBool = AtomicBool::new(false);
    // SAFETY: `start` has dropped its handle, so only this handler has one.
    let sercom = unsafe { pac::Sercom0::steal() };
    let target = sercom.i2cs();
    let (flags, status) = (target.intflag().read(), target.status().read());
    // SAFETY: both commands exist.
    let command = |command| target.ctrlb().write(|it| unsafe { it.cmd().bits(command) });
    if flags.amatch().bit() {
        HAS_SENT.store(false, Relaxed);
        command(GO_ON);
    } else if flags.drdy().bit() {
        if status.dir().bit_is_clear() {
            RECEIVED.push(target.data().read().bits(), true);
            command(GO_ON);
        } else if HAS_SENT.load(Relaxed) && status.rxnack().bit() {
            command(AWAIT_START);
        } else {
            HAS_SENT.store(true, Relaxed);
            // SAFETY: it takes any byte.
            target.data().write(|it| unsafe { it.bits(TO_SEND.pop().unwrap_or(0)) });
        }
    }
}
