//! Events and summaries as text, for people and for machines.

mod explain;
mod jsonl;
mod summary;
mod timeline;
mod warnings;

use adp_embedded::monitor::Severity;
use anstyle::{AnsiColor, Style};
pub use explain::{command, explain};
pub use jsonl::Jsonl;
pub use summary::Summary;
pub use timeline::Timeline;
pub use warnings::{cadence_warnings, data_warnings};

use crate::Event;
use crate::telemetry::Clock;

/// A way to write events.
pub trait Format {
    /// Appends an event's text.
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event);
}

/// Blindness is never shown in the colour of good news.
const BLIND: Style = AnsiColor::Magenta.on_default();

fn state_style(state: Option<Severity>) -> Style {
    match state {
        None => AnsiColor::Green.on_default(),
        Some(Severity::Watch | Severity::Warning) => AnsiColor::Yellow.on_default(),
        Some(_) => AnsiColor::Red.on_default().bold(),
    }
}

/// `count` and a noun that agrees with it.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
