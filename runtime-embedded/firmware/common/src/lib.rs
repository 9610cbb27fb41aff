//! What every Cortex-M port shares: the main loop, flash in the address space, and pins by number.

#![no_std]

mod flash;
mod pin;
mod run;

pub use flash::{Controller, MappedFlash, PAGE_BYTES};
pub use pin::{Gpio, Pin};
pub use run::{Uptime, run};

/// Declares `BOARD`, `INPUTS`, `OUTPUTS` and `STORAGE` as the build script wrote them, and `memory`, which
/// gives the RAM for tables once.
#[macro_export]
macro_rules! configuration {
    () => {
        include!(concat!(env!("OUT_DIR"), "/board.rs"));

        // Cargo joins the features of the packages that it builds together.
        const _: () = assert!(adp_board::IS_LAB == cfg!(feature = "lab"), "build a flight firmware alone, with -p");

        /// # Safety
        /// It may be called once.
        unsafe fn memory() -> adp_board::Memory<'static> {
            use core::cell::RefCell;
            static mut IMAGE: RefCell<[u32; IMAGE_WORDS]> = RefCell::new([0; IMAGE_WORDS]);
            static mut WORK: [u64; WORK_WORDS] = [0; WORK_WORDS];
            let (image, work) = (&raw const IMAGE, &raw mut WORK);
            // SAFETY: nothing else can name them.
            unsafe { adp_board::Memory { image: &*image, work: &mut *work } }
        }
    };
}

/// A port's `HardFault` handler takes it from here.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::asm::udf()
}
