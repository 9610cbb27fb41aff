//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;
use std::fmt::Write;

use adp_embedded::monitor::{Change, Severity};
use adp_program::Program;

use super::{Format, Triage, command, explain};
use crate::Event;
use crate::telemetry::Clock;

/// Where a spreadsheet that expects another separator starts a cell, in spite of our quotes.
const OTHER_SEPARATORS: [char; 4] = [';', '\t', '\n', '\r'];
/// East Asian spreadsheets also take the full-width forms.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Whether a spreadsheet would compute a cell with this text. A signed number is only a number.
pub fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '"' | '\u{feff}'));
    bare.starts_with(FORMULA_SIGNS) && bare.trim_end().parse::<f64>().is_err()
}

/// Any text as one cell: with an apostrophe before what could pass for a formula, and in quotes if it needs them.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    // Unquoted, `#` can start a comment, and padding is lost.
    let needs_quotes = text.contains([',', '"'])
        || text.contains(OTHER_SEPARATORS)
        || text.starts_with([' ', '#'])
        || text.ends_with(' ');
    if !needs_quotes {
        return if is_formula(text) { format!("'{text}").into() } else { text.into() };
    }
    let (mut cell, mut rest) = (String::from('"'), text);
    for piece in text.split_inclusive(OTHER_SEPARATORS) {
        // `-1` is a number only if nothing follows it, so a piece is judged with all the rest.
        if !piece.trim().is_empty() && is_formula(rest) {
            cell.push('\'');
        }
        cell.push_str(&piece.replace('"', "\"\""));
        rest = &rest[piece.len()..];
    }
    (cell + "\"").into()
}

/// Events as CSV. `docs/command-line.md` lists the columns.
#[derive(Debug)]
pub struct EventsCsv<'p> {
    program: &'p Program,
}

impl<'p> EventsCsv<'p> {
    /// For the events of this program.
    pub fn new(program: &'p Program) -> Self {
        Self { program }
    }
}

impl Format for EventsCsv<'_> {
    fn heading(&self) -> &'static str {
        "time,monitor,kind,from,to,action,reason,why,doc,shadow,file,line,immediate,short_term,long_term,cases\n"
    }

    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        let monitor = &self.program.monitors[event.monitor];
        let [from, to, doc] = match event.change {
            Change::Alarm { from, to, .. } => {
                [Severity::state_name(from), Severity::state_name(to), &monitor.story.doc]
            }
            _ => [""; 3],
        };
        let call = event.change.response().and_then(|response| monitor.calls.get(usize::from(response)));
        let action = call.map(|call| command(self.program, call)).unwrap_or_default();
        let reason = if let Change::Withheld { reason, .. } = event.change { reason.name() } else { "" };
        let why = if super::has_why(event) { explain(self.program, event) } else { String::new() };
        _ = write!(out, "{}", clock.show(event.time));
        for text in [&monitor.name, event.change.kind(), from, to, &action, reason, &why, doc] {
            out.extend([",", &csv_cell(text)]);
        }
        let (file, line) = (csv_cell(&monitor.story.source_file), super::source_line(monitor, event));
        _ = write!(out, ",{},{file},{line}", monitor.controls.shadow);
        Triage::of(self.program, event).cells().for_each(|text| out.extend([",", &csv_cell(&text)]));
        out.push('\n');
    }
}
