//! The monitor board on QEMU's micro:bit, with modelled sensors.
//!
//! Its semihosting argument is `pipe`, which puts the link on standard input and output, or else the file of a bench.

#![no_std]
#![no_main]

mod bench;
mod chip;
mod host;
mod link;

use adp_board::{Board, Memory, Port, ResetCause};
use adp_firmware::{MappedFlash, Pin, Uptime};
use cortex_m_rt::{ExceptionFrame, entry, exception};
use embedded_hal::digital::{InputPin, OutputPin};
use embedded_hal::i2c::I2c;
use embedded_io::{Read, ReadReady, Write, WriteReady};
use embedded_storage::nor_flash::NorFlash;

use self::bench::Bench;
use self::chip::{Nvmc, Pins, TICK_HZ, Timer, Uart};
use self::link::Link;

adp_firmware::configuration!();

// SAFETY: cortex-m-rt leaves this name to the part's crate, and there is none. No interrupt is ever enabled.
#[unsafe(no_mangle)]
#[unsafe(link_section = ".vector_table.interrupts")]
static __INTERRUPTS: [u32; 32] = [0; 32];

struct Emulator {
    bench: Bench,
    link: Link,
    flash: MappedFlash<Nvmc>,
    inputs: [Pin<Pins>; INPUTS.len()],
    outputs: [Pin<Pins>; OUTPUTS.len()],
    timer: Timer,
    uptime: Uptime,
}

impl Port for Emulator {
    fn bus(&mut self) -> &mut impl I2c {
        &mut self.bench.bus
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
        let micros = self.uptime.ticks(self.timer.count()) / u64::from(TICK_HZ / 1_000_000);
        self.bench.follow(micros);
        micros
    }

    /// QEMU does not record it.
    fn reset_cause(&mut self) -> ResetCause {
        ResetCause::Other
    }

    /// QEMU has none.
    fn feed_watchdog(&mut self) {}

    fn cost_counter(&mut self) -> u32 {
        self.timer.count()
    }
}

fn port() -> Emulator {
    let is_piped = host::command_line(&mut [0; 5]) == Some(c"pipe");
    let link = if is_piped { Link::pipe() } else { Some(Link::Uart(Uart::start())) };
    Emulator {
        inputs: INPUTS.map(Pin::input),
        outputs: OUTPUTS.map(Pin::output),
        bench: Bench::new(!is_piped),
        link: link.unwrap_or_else(|| host::exit(Some(c"adp-emulator: no standard input or output\n"))),
        // SAFETY: the linker keeps the program out of it.
        flash: unsafe { MappedFlash::new(Nvmc, STORAGE) },
        timer: Timer::start(),
        uptime: Uptime::default(),
    }
}

/// Not inlined, so that what it takes to make the board leaves the stack again.
#[inline(never)]
fn board(memory: Memory<'static>) -> Board<'static, Emulator> {
    Board::unstarted(port(), &BOARD, memory)
}

#[entry]
fn main() -> ! {
    // SAFETY: this runs once, and first.
    let (core, memory) = unsafe { (cortex_m::Peripherals::steal(), memory()) };
    adp_firmware::run(&mut board(memory), core.SYST, core.SCB, TICK_HZ, |port| port.link.wait())
}

/// A reset would hide the fault from whoever is testing.
// SAFETY: it only ends QEMU.
#[exception]
unsafe fn HardFault(_: &ExceptionFrame) -> ! {
    host::exit(Some(c"adp-emulator: the processor faulted\n"))
}
