//! The monitor board on a SAMD21G18. It has not run on hardware. `docs/firmware.md` has the wiring.

#![no_std]
#![no_main]

mod bus;
mod flash;
mod link;
mod pins;
mod timers;

use adp_board::{Board, Memory, Port, ResetCause};
use adp_firmware::{MappedFlash, Pin, Uptime};
use atsamd_hal::clock::GenericClockController;
use atsamd_hal::{gpio, pac};
use cortex_m_rt::{ExceptionFrame, entry, exception};
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::I2c;
use embedded_io::{Read, ReadReady, Write, WriteReady};
use embedded_storage::nor_flash::NorFlash;

adp_firmware::configuration!();

const CLOCK_HZ: u32 = atsamd_hal::clock::OSC48M_FREQ.to_Hz();

struct Samd21 {
    bus: bus::Bus,
    link: link::Link,
    flash: MappedFlash<flash::Nvm>,
    inputs: [Pin<pins::Pins>; INPUTS.len()],
    outputs: [Pin<pins::Pins>; OUTPUTS.len()],
    cycles: timers::Cycles,
    uptime: Uptime,
    watchdog: timers::Watchdog,
    cause: ResetCause,
}

impl Port for Samd21 {
    fn bus(&mut self) -> &mut impl I2c {
        &mut self.bus
    }

    fn link(&mut self) -> &mut (impl Read + ReadReady + Write + WriteReady) {
        &mut self.link
    }

    fn flash(&mut self) -> &mut impl NorFlash {
        &mut self.flash
    }

    fn log_flash(&mut self) -> &mut impl NorFlash {
        &mut self.flash
    }

    fn input(&mut self, index: u8) -> Option<&mut impl InputPin> {
        self.inputs.get_mut(usize::from(index))
    }

    fn output(&mut self, index: u8) -> Option<&mut impl OutputPin> {
        self.outputs.get_mut(usize::from(index))
    }

    fn micros(&mut self) -> u64 {
        self.uptime.ticks(self.cycles.count()) / u64::from(CLOCK_HZ / 1_000_000)
    }

    fn reset_cause(&mut self) -> ResetCause {
        self.cause
    }

    fn feed_watchdog(&mut self) {
        self.watchdog.feed();
    }

    fn cost_counter(&mut self) -> u32 {
        self.cycles.count()
    }
}

fn reset_cause(pm: &pac::Pm) -> ResetCause {
    let cause = pm.rcause().read();
    if cause.por().bit() || cause.bod12().bit() || cause.bod33().bit() {
        ResetCause::Power
    } else if cause.wdt().bit() || cause.syst().bit() {
        ResetCause::Watchdog
    } else {
        ResetCause::Other
    }
}

/// `None` only if a clock is claimed twice.
fn port(mut chip: pac::Peripherals) -> Option<Samd21> {
    let start = match cfg!(feature = "crystal") {
        true => GenericClockController::with_external_32kosc,
        false => GenericClockController::with_internal_32kosc,
    };
    let clocks = &mut start(chip.gclk, &mut chip.pm, &mut chip.sysctrl, &mut chip.nvmctrl);
    let pins = gpio::Pins::new(chip.port);
    #[cfg(not(feature = "i2c-link"))]
    let link_pins = (pins.pa11, pins.pa10);
    #[cfg(feature = "i2c-link")]
    let link_pins = (pins.pa08, pins.pa09);
    Some(Samd21 {
        watchdog: timers::Watchdog::start(chip.wdt, clocks)?,
        cycles: timers::Cycles::start(chip.tc4, clocks, &chip.pm)?,
        bus: bus::Bus::start(chip.sercom3, (pins.pa22, pins.pa23), clocks, &chip.pm)?,
        link: link::start(chip.sercom0, link_pins, clocks, &chip.pm)?,
        // SAFETY: the linker keeps the program out of it.
        flash: unsafe { MappedFlash::new(flash::Nvm(chip.nvmctrl), STORAGE) },
        inputs: INPUTS.map(Pin::input),
        outputs: OUTPUTS.map(Pin::output),
        uptime: Uptime::default(),
        cause: reset_cause(&chip.pm),
    })
}

/// Not inlined, so that what it takes to make the board leaves the stack again.
#[inline(never)]
fn board(chip: pac::Peripherals, memory: Memory<'static>) -> Board<'static, Samd21> {
    Board::unstarted(port(chip).unwrap_or_else(|| cortex_m::asm::udf()), &BOARD, memory)
}

#[entry]
fn main() -> ! {
    // SAFETY: this runs once, and first.
    let (core, chip, memory) = unsafe { (cortex_m::Peripherals::steal(), pac::Peripherals::steal(), memory()) };
    // It does not sleep, so that a sample is taken when it is due and not at the next tick.
    adp_firmware::run(&mut board(chip, memory), core.SYST, core.SCB, CLOCK_HZ, |_| {})
}

// SAFETY: it only resets.
#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    cortex_m::peripheral::SCB::sys_reset()
}
