//! The main loop. While it checks a signature, which takes many sampling periods, SysTick polls the board in its place.

use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

use adp_board::{Board, Port};
use cortex_m::peripheral::scb::SystemHandler;
use cortex_m::peripheral::syst::SystClkSource;
use cortex_m::peripheral::{SCB, SYST};
use cortex_m_rt::exception;

/// Null, or a `&mut dyn FnMut()` that the main loop has lent to the handler.
static LENT: AtomicPtr<()> = AtomicPtr::new(null_mut());

#[exception]
fn SysTick() {
    // SAFETY: `ticking` neither touches it nor returns while it is lent, and this handler cannot interrupt itself.
    if let Some(tick) = unsafe { LENT.load(Ordering::SeqCst).cast::<&mut dyn FnMut()>().as_mut() } {
        tick();
    }
}

fn ticking<T>(mut tick: &mut dyn FnMut(), work: impl FnOnce() -> T) -> T {
    LENT.store((&raw mut tick).cast(), Ordering::SeqCst);
    // Pure work could otherwise be moved out from between the stores.
    let result = core::hint::black_box(core::hint::black_box(work)());
    LENT.store(null_mut(), Ordering::SeqCst);
    result
}

/// Starts a board that is [`Board::unstarted`], and runs it for ever.
///
/// `idle` is called when nothing is due; SysTick, at `clock_hz`, ends a sleep each millisecond.
pub fn run<P: Port>(board: &mut Board<P>, mut syst: SYST, mut scb: SCB, clock_hz: u32, idle: impl Fn(&mut P)) -> ! {
    // SAFETY: no critical section relies on priorities. The lowest lets a link's interrupt in during a poll.
    unsafe { scb.set_priority(SystemHandler::SysTick, u8::MAX) };
    syst.set_clock_source(SystClkSource::Core);
    syst.set_reload(clock_hz / 1000 - 1);
    syst.clear_current();
    syst.enable_interrupt();
    syst.enable_counter();
    board.start();
    loop {
        let is_busy = board.poll();
        if let Some(check) = board.check() {
            let mut tick = || {
                board.poll();
                // However long that took, the check now gets a millisecond.
                syst.clear_current();
                SCB::clear_pendst();
            };
            let verdict = ticking(&mut tick, || check.run());
            board.checked(verdict);
        } else if !is_busy {
            idle(board.port());
        }
    }
}

/// Widens a wrapping counter that starts at zero, and is read at least once in each turn.
#[derive(Default)]
pub struct Uptime(u64);

impl Uptime {
    /// The ticks since the start, given the counter's present value.
    pub fn ticks(&mut self, counter: u32) -> u64 {
        self.0 += u64::from(counter.wrapping_sub(self.0 as u32));
        self.0
    }
}
