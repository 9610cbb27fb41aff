//! Events, traces and summaries as text, for people and for machines.

#[cfg(feature = "arrow")]
mod arrow;
mod csv;
mod drawn;
mod explain;
mod json;
mod jsonl;
mod keys;
mod labelled;
mod packets;
mod scene;
mod standing;
mod summary;
mod timeline;
mod traces;
mod triage;

use adp_embedded::monitor::{Change, Severity};
use adp_program::Monitor;
use anstyle::{AnsiColor, Style};
#[cfg(feature = "arrow")]
pub use arrow::{EventsArrow, times_arrow, traces_arrow};
pub use csv::{EventsCsv, csv_cell, is_formula};
pub use drawn::{constant, drawn, edge, sides};
pub use explain::{explain, show_beside, show_sides};
pub use jsonl::{Jsonl, frame_line, values};
pub use labelled::{Labelled, printable};
pub use packets::list_packets;
pub use scene::value_in;
pub use standing::{Kept, Standing};
pub use summary::Summary;
pub use timeline::{Timeline, what_happened};
pub use traces::TraceWriter;
pub use triage::{Likeness, Triage};

use crate::Event;
use crate::telemetry::Clock;
pub use crate::telemetry::counted;

/// A way to write events.
pub trait Format {
    /// What goes first, even if there are no events.
    fn heading(&self) -> &'static str {
        ""
    }

    /// Appends an event's text.
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event);
}

/// A time for people: a date, or seconds with their unit.
pub fn instant(clock: Clock, time: crate::Time) -> String {
    explain::written(|out| push_instant(out, clock, time))
}

fn push_instant(out: &mut String, clock: Clock, time: crate::Time) {
    _ = clock.write(out, time);
    if clock == Clock::Relative {
        out.push_str(" s");
    }
}

/// The line of an event's response, or of the bound or condition that holds, or else of its monitor.
pub fn source_line(monitor: &Monitor, event: &Event) -> u32 {
    let own = match event.change {
        Change::Alarm { line, .. } => line.and_then(|it| Some(monitor.story.lines.get(usize::from(it))?.source_line)),
        other => other.response().and_then(|it| Some(monitor.calls.get(usize::from(it))?.source_line)),
    };
    own.unwrap_or(monitor.story.source_line)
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
