//! The verifier and the interpreter for C. Doc comments here become those of `include/adp.h`.

#![no_std]

// A host's `core` is built to unwind, and only `std` has the routine that it names for that. Nothing calls it.
#[cfg(not(target_os = "none"))]
extern crate std;

mod types;

use core::cell::RefCell;
use core::ffi::c_void;
use core::slice;

use adp_embedded::Value;
use adp_embedded::table::{Event, Header, Interpreter, Table, View};
pub use types::*;

/// The words of memory that an interpreter needs besides its policy's state.
pub const ADP_OWN_WORDS: usize = 24;
/// The deadline that never comes.
pub const ADP_NEVER: i64 = 0x7fff_ffff_ffff_ffff;

type Running = Interpreter<&'static [u32], &'static mut [u64]>;

/// A running table. It lives in the memory that `adp_start` was given. One thread may use it at a time.
pub struct AdpInterpreter(RefCell<Running>);

const _: () = assert!(size_of::<AdpInterpreter>() <= ADP_OWN_WORDS * size_of::<u64>());
const _: () = assert!(align_of::<AdpInterpreter>() <= align_of::<u64>() && ADP_NEVER == adp_embedded::NEVER);

/// Gets each event, in order, with the `context` of the call that caused it.
pub type AdpCallback = Option<unsafe extern "C" fn(context: *mut c_void, event: *const AdpEvent)>;

/// What the callback's pointer leads to, so that `adp_argument` can find the arguments.
#[repr(C)]
struct Reported<'a> {
    public: AdpEvent,
    event: Event<'a>,
}

#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it is never defined, so a program links only if the optimiser has removed every path to a panic.
    unsafe extern "C" {
        safe fn adp_can_panic() -> !;
    }
    adp_can_panic()
}

fn usable<T>(pointer: *const T) -> Result<(), AdpResult> {
    if pointer.is_null() || !pointer.is_aligned() { Err(AdpResult::Argument) } else { Ok(()) }
}

fn outcome(work: impl FnOnce() -> Result<(), AdpResult>) -> AdpResult {
    work().err().unwrap_or(AdpResult::Ok)
}

/// # Safety
/// `interpreter` is null, or from `adp_start`.
unsafe fn with(
    interpreter: *const AdpInterpreter,
    work: impl FnOnce(&mut Running) -> Result<(), AdpResult>,
) -> AdpResult {
    outcome(|| {
        usable(interpreter)?;
        // SAFETY: `adp_start` wrote it, and the cell refuses a second use from within a callback.
        let cell = unsafe { &(*interpreter).0 };
        work(&mut *cell.try_borrow_mut().map_err(|_| AdpResult::Busy)?)
    })
}

fn reporter(callback: AdpCallback, context: *mut c_void) -> impl FnMut(Event, &View) {
    move |event, _| {
        let reported = Reported { public: (&event).into(), event };
        if let Some(callback) = callback {
            // SAFETY: C gave both, and `Reported` starts with an `AdpEvent`.
            unsafe { callback(context, (&raw const reported).cast()) }
        }
    }
}

/// Verifies the table at the start of `words`, and starts it in `memory`, which needs `ADP_OWN_WORDS` words more than
/// the table's state. Whatever follows the table is ignored.
///
/// # Safety
/// Both arrays are as long as stated. While the interpreter is in use, they stay where they are and nothing else
/// writes to them.
#[unsafe(no_mangle)] // SAFETY: here and below, the prefix `adp_` belongs to this library.
pub unsafe extern "C" fn adp_start(
    words: *const u32,
    word_count: usize,
    memory: *mut u64,
    memory_words: usize,
    interpreter: *mut *mut AdpInterpreter,
) -> AdpResult {
    outcome(|| {
        usable(words).and(usable(memory)).and(usable(interpreter))?;
        // SAFETY: the caller vouches for the length.
        let words = unsafe { slice::from_raw_parts(words, word_count) };
        let table = Table::verify(words.get(..Header::decode(words)?.words as usize).ok_or(AdpResult::Damaged)?)?;
        let length = table.memory_words();
        if memory_words < ADP_OWN_WORDS + length {
            return Err(AdpResult::Memory);
        }
        // SAFETY: the memory is ours, and is long enough for the interpreter and then the state, which is initialised
        // before a slice refers to it.
        unsafe {
            let (own, state) = (memory.cast::<AdpInterpreter>(), memory.add(ADP_OWN_WORDS));
            state.write_bytes(0, length);
            own.write(AdpInterpreter(RefCell::new(Interpreter::new(table, slice::from_raw_parts_mut(state, length))?)));
            interpreter.write(own);
        }
        Ok(())
    })
}

/// Takes every deadline before `time`, in nanoseconds, and then the frame. A frame without samples only moves time on.
/// The table does not hold its channels' types: each sample must be of its channel's kind, and fit its `raw` type.
///
/// # Safety
/// `interpreter` is from `adp_start`, and `samples` has `count` elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn adp_frame(
    interpreter: *mut AdpInterpreter,
    time: i64,
    samples: *const AdpSample,
    count: usize,
    callback: AdpCallback,
    context: *mut c_void,
) -> AdpResult {
    let step = |running: &mut Running| {
        // SAFETY: the caller vouches for the length.
        let all = || usable(samples).map(|()| unsafe { slice::from_raw_parts(samples, count) });
        let samples = if count == 0 { &[] } else { all()? };
        if samples.iter().any(|sample| sample.read().is_none()) {
            return Err(AdpResult::Argument);
        }
        let samples = samples.iter().map(|sample| (sample.channel, sample.read().unwrap_or(Value::UNKNOWN)));
        Ok(running.frame(time, samples, reporter(callback, context))?)
    };
    // SAFETY: the caller vouches for it.
    unsafe { with(interpreter, step) }
}

/// Takes every deadline before `time`, and has the step at `time` carry out an `AdpOrder`. To take that step at once,
/// give an empty frame.
///
/// # Safety
/// `interpreter` is from `adp_start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn adp_order(
    interpreter: *mut AdpInterpreter,
    time: i64,
    monitor: u32,
    order: u32,
    callback: AdpCallback,
    context: *mut c_void,
) -> AdpResult {
    let give = |running: &mut Running| {
        Ok(running.order(
            time,
            monitor,
            types::order(order).ok_or(AdpResult::Argument)?,
            reporter(callback, context),
        )?)
    };
    // SAFETY: the caller vouches for it.
    unsafe { with(interpreter, give) }
}

/// # Safety
/// As for `with`, and `out` is null or can be written.
unsafe fn ask<T>(
    interpreter: *const AdpInterpreter,
    out: *mut T,
    question: impl FnOnce(&Running) -> Result<T, AdpResult>,
) -> AdpResult {
    // SAFETY: the caller vouches for both.
    unsafe { with(interpreter, |running| usable(out).and_then(|()| question(running)).map(|answer| out.write(answer))) }
}

/// Gives the next time at which something can happen without a sample, or `ADP_NEVER`. An empty frame is due then.
///
/// # Safety
/// `interpreter` is from `adp_start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn adp_deadline(interpreter: *const AdpInterpreter, deadline: *mut i64) -> AdpResult {
    // SAFETY: the caller vouches for both.
    unsafe { ask(interpreter, deadline, |running| Ok(running.deadline())) }
}

/// Gives where a monitor stands.
///
/// # Safety
/// `interpreter` is from `adp_start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn adp_status(
    interpreter: *const AdpInterpreter,
    monitor: u32,
    status: *mut AdpStatus,
) -> AdpResult {
    let find = |running: &Running| running.statuses().nth(monitor as usize).map(Into::into).ok_or(AdpResult::Monitor);
    // SAFETY: the caller vouches for both.
    unsafe { ask(interpreter, status, find) }
}

/// Gives an argument of the action to take, counting from 0. `ADP_RESULT_ARGUMENT` if there is no such argument.
///
/// # Safety
/// `event` is the very pointer that the running callback was given, not a copy of what it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn adp_argument(event: *const AdpEvent, index: usize, value: *mut AdpValue) -> AdpResult {
    outcome(|| {
        usable(event).and(usable(value))?;
        // SAFETY: `reporter` made this pointer from a whole `Reported`.
        let command = unsafe { (*event.cast::<Reported>()).event.command };
        let bits = command.and_then(|command| command.args().nth(index)).ok_or(AdpResult::Argument)?;
        // SAFETY: the caller vouches for it.
        unsafe { value.write(AdpValue { integer: bits as i64 }) };
        Ok(())
    })
}
