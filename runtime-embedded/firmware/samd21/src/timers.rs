//! The count of cycles, and the watchdog.

use atsamd_hal::clock::{ClockGenId, ClockSource, GenericClockController};
use atsamd_hal::pac;

/// TC4 and TC5 as one counter. Unlike a count of interrupts, it goes on while the flash stalls the processor.
pub struct Cycles(pac::Tc4);

impl Cycles {
    pub fn start(tc: pac::Tc4, clocks: &mut GenericClockController, pm: &pac::Pm) -> Option<Self> {
        const COUNT_OFFSET: u8 = 0x10;
        let main = clocks.gclk0();
        clocks.tc4_tc5(&main)?;
        pm.apbcmask().modify(|_, it| it.tc4_().set_bit().tc5_().set_bit());
        let counter = tc.count32();
        counter.ctrla().write(|it| it.mode().count32());
        counter.ctrla().modify(|_, it| it.enable().set_bit());
        while counter.status().read().syncbusy().bit() {}
        // SAFETY: that is the offset of COUNT, which can then be read at any time.
        counter.readreq().write(|it| unsafe { it.addr().bits(COUNT_OFFSET) }.rcont().set_bit().rreq().set_bit());
        Some(Self(tc))
    }

    pub fn count(&self) -> u32 {
        self.0.count32().count().read().bits()
    }
}

/// Resets the board after about two seconds, by an oscillator of its own.
pub struct Watchdog(pac::Wdt);

impl Watchdog {
    pub fn start(wdt: pac::Wdt, clocks: &mut GenericClockController) -> Option<Self> {
        let slow = clocks.configure_gclk_divider_and_source(ClockGenId::Gclk4, 32, ClockSource::Osculp32k, false)?;
        clocks.wdt(&slow)?;
        wdt.config().write(|it| it.per()._2k());
        while wdt.status().read().syncbusy().bit() {}
        wdt.ctrl().write(|it| it.enable().set_bit());
        Some(Self(wdt))
    }

    pub fn feed(&mut self) {
        // A write while the last one crosses to the slow clock would stall the processor for milliseconds.
        if self.0.status().read().syncbusy().bit_is_clear() {
            self.0.clear().write(|it| it.clear().key());
        }
    }
}
