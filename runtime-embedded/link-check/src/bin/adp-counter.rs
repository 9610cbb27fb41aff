//! Runs a table in QEMU, and writes for each frame the most instructions that one of its steps took.
//!
//! The input is in memory, as lists that each start with their length in words: the table, and then for each frame
//! its time, its raw counts, and its other samples as channel, whether known, and bits. An empty time ends it.

#![no_std]
#![no_main]

use core::hint::black_box;

use adp_embedded::Value;
use adp_embedded::table::{Interpreter, Table};

// SAFETY: the linker script puts both in RAM that nothing else uses, and only `reset` takes them.
unsafe extern "C" {
    static mut MEMORY_WORDS: [u64; 120 << 10];
    safe static INPUT_WORDS: [u32; 7 << 18];
}

const TIMER: *mut u32 = 0x4000_8000 as _;
const WRITE_BYTE: u32 = 3;
const EXIT: u32 = 0x18;

fn semihost(call: u32, argument: usize) {
    // SAFETY: the emulator reads the argument, and changes only r0.
    unsafe { core::arch::asm!("bkpt 0xab", inout("r0") call => _, in("r1") argument) }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {
        semihost(EXIT, 0);
    }
}

/// With `-icount shift=8`, the timer's 16 MHz are 512 ticks for 125 instructions.
fn instructions(work: impl FnOnce()) -> u32 {
    // SAFETY: these are the timer's registers: BITMODE, PRESCALER, CLEAR, START, CAPTURE and CC.
    let set = |offset: usize, value: u32| unsafe { TIMER.byte_add(offset).write_volatile(value) };
    [(0x508, 3), (0x510, 0), (0x0c, 1), (0, 1)].into_iter().for_each(|(offset, value)| set(offset, value));
    work();
    set(0x40, 1);
    // SAFETY: as above.
    (u64::from(unsafe { TIMER.byte_add(0x540).read_volatile() }) * 125 / 512) as u32
}

// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn reset() {
    let mut input = &INPUT_WORDS[..];
    let mut list = || {
        let length = *input.split_off_first().unwrap();
        input.split_off(..length as usize).unwrap()
    };
    // SAFETY: this runs once.
    let memory = unsafe { (&raw mut MEMORY_WORDS).as_mut().unwrap() };
    let mut interpreter = Interpreter::new(Table::verify(list()).unwrap(), memory).unwrap();
    let long = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    while let &[low, high] = list() {
        let (time, counts, samples) = (long(low, high) as i64, bytemuck::cast_slice(list()), list().as_chunks().0);
        let mut most = 0;
        loop {
            let now = interpreter.deadline().min(time);
            let (counts, samples) = if now == time { (counts, samples) } else { (&[][..], &[][..]) };
            let samples = samples
                .iter()
                .map(|&[channel, known, low, high]| (channel, Value((known != 0).then_some(long(low, high)))));
            most = most.max(instructions(|| {
                interpreter.frame_raw(now, counts, samples, |event, _| _ = black_box(event)).unwrap()
            }));
            if now == time {
                break;
            }
        }
        for place in (0..8).rev() {
            semihost(WRITE_BYTE, (&raw const b"0123456789abcdef"[most as usize >> (4 * place) & 15]).addr());
        }
    }
    semihost(EXIT, 0x20026);
}
