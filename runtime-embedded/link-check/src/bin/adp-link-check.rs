//! Proof that the verifier and the interpreter cannot panic: the panic handler calls a function that does not exist,
//! so this links only if the optimiser has removed every path to it. It is never run.

#![no_std]
#![no_main]

use core::hint::black_box;

use adp_embedded::Value;
use adp_embedded::monitor::Order;
use adp_embedded::table::{Interpreter, Table};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it is never defined, so it is never called.
    unsafe extern "C" {
        safe fn the_interpreter_can_panic() -> !;
    }
    the_interpreter_can_panic()
}

/// The linker's entry point. `black_box` stands for any table, any memory and any input.
// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn _start() -> Option<core::num::NonZeroU8> {
    let table = Table::verify(black_box::<&[u32]>(&[])).ok()?;
    let mut interpreter = black_box(Interpreter::new(table, black_box::<&mut [u64]>(&mut [])).ok()?);
    loop {
        let samples = black_box::<&[(u32, Value)]>(&[]).iter().copied();
        let outcome = interpreter.frame_raw(black_box(0), black_box(&[]), samples, |event, _| {
            black_box(event).command.iter().flat_map(|command| command.args()).for_each(|arg| _ = black_box(arg));
        });
        _ = black_box(outcome);
        _ = black_box(
            interpreter.order(black_box(0), black_box(0), black_box(Order::Reset), |event, _| _ = black_box(event)),
        );
        interpreter.statuses().for_each(|status| _ = black_box(status));
    }
}
