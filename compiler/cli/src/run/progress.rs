//! A line on a terminal that shows how far a long run has come.

use std::io::{IsTerminal, stderr};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A shorter run shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Progress {
    bar: ProgressBar,
    rows: AtomicU64,
    /// When the run started, if standard error is a terminal.
    start: Option<Instant>,
    shown: Once,
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}

impl Progress {
    pub fn new() -> Self {
        let bar = ProgressBar::hidden().with_style(style("{spinner} {elapsed}, {msg}"));
        let (bar, start) = (bar.with_finish(ProgressFinish::AndClear), stderr().is_terminal().then(Instant::now));
        Self { bar, rows: AtomicU64::new(0), start, shown: Once::new() }
    }

    /// From now on, so many recordings are to be run.
    pub fn expect(&self, recordings: usize) {
        self.rows.store(0, Relaxed);
        self.bar.set_length(recordings as u64);
        self.bar.set_style(style("{bar:30} {pos} of {len}, {elapsed}, {msg}"));
    }

    pub fn count(&self, rows: u64) {
        let rows = self.rows.fetch_add(rows, Relaxed) + rows;
        if self.start.is_some_and(|start| start.elapsed() > PATIENCE) {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
            self.bar.set_message(format!("{} rows", HumanCount(rows)));
            self.bar.tick();
        }
    }

    pub fn end_recording(&self) {
        self.bar.inc(1);
    }

    /// Takes the line away while something else is written.
    pub fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    pub fn end(&self) {
        self.bar.finish_and_clear();
    }
}
