//! A line on a terminal that shows how far a long command has come. Whatever else is written goes [`aside`] of it.

use std::io::{IsTerminal, stderr};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};

/// A shorter command shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

static BAR: LazyLock<ProgressBar> = LazyLock::new(|| ProgressBar::hidden().with_style(style("{spinner}")));
static ROWS: AtomicU64 = AtomicU64::new(0);
/// What is being done, in place of the rows.
static TASK: Mutex<String> = Mutex::new(String::new());

fn style(start: &str) -> ProgressStyle {
    ProgressStyle::with_template(&format!("{start} {{elapsed}} {{msg}}"))
        .unwrap_or_else(|_| ProgressStyle::default_bar())
}

/// Shows the line while some work lasts, if standard error is a terminal.
pub fn during<T>(work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    BAR.reset_elapsed();
    std::thread::scope(|scope| {
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let goes_on = |time| ended.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            if goes_on(PATIENCE) {
                BAR.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on(TICK) {
                    BAR.set_message(message());
                    BAR.tick();
                }
                BAR.finish_and_clear();
            }
        });
        work()
    })
}

fn message() -> String {
    match (TASK.lock().unwrap_or_else(PoisonError::into_inner).clone(), ROWS.load(Relaxed)) {
        (task, rows @ 1..) if task.is_empty() => format!("{} rows read", HumanCount(rows)),
        (task, _) => task,
    }
}

/// The reading always goes on, since Ctrl-C ends the process.
pub fn count(rows: u64) -> bool {
    ROWS.fetch_add(rows, Relaxed);
    true
}

/// How much of a task is done, from 0 to 1.
pub fn task(what: &str, share: f64) {
    let text = if share < 1.0 { format!("{what}: {} %", (100.0 * share) as u32) } else { String::new() };
    *TASK.lock().unwrap_or_else(PoisonError::into_inner) = text;
}

/// From now on, so many recordings are to be run.
pub fn expect(recordings: usize) {
    ROWS.store(0, Relaxed);
    BAR.set_length(recordings as u64);
    BAR.set_style(style("{bar:30} {pos} of {len},"));
}

pub fn end_recording() {
    BAR.inc(1);
}

/// Takes the line away while something else is written. That must not call this again.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    if BAR.is_hidden() { write() } else { BAR.suspend(write) }
}
