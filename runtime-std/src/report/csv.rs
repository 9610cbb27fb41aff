//! CSV that is safe to open in a spreadsheet.

use std::borrow::Cow;

use adp_program::Program;

use super::json::Scalar;
use super::keys::{Key, Record, describe};
use super::{Format, Triage};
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
    let needs_quotes = text.bytes().any(|byte| matches!(byte, b',' | b'"') || OTHER_SEPARATORS.contains(&byte.into()))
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
    row: Row,
}

impl<'p> EventsCsv<'p> {
    /// For the events of this program.
    pub fn new(program: &'p Program) -> Self {
        Self { program, row: Row::default() }
    }
}

impl Format for EventsCsv<'_> {
    fn heading(&self) -> &'static str {
        "time,monitor,kind,from,to,action,reason,why,doc,shadow,file,line,immediate,short_term,long_term,cases\n"
    }

    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        let Self { program, row } = self;
        let triage = Triage::of(program, event);
        row.texts.iter_mut().for_each(String::clear);
        describe(program, event, &triage, row);
        let calls = &program.monitors[event.monitor].calls;
        if let Some(call) = event.change.response().and_then(|response| calls.get(usize::from(response))) {
            // Here the action has its arguments.
            row.texts[Key::Action as usize].clear();
            row.text(Key::Action, |out| program.push_call(out, call));
        }
        _ = clock.write(out, event.time);
        for key in [Key::Monitor, Key::Kind, Key::From, Key::To, Key::Action, Key::Reason, Key::Why, Key::Doc] {
            push_cell(out, &row.texts[key as usize]);
        }
        out.push_str(if row.is_shadow { ",true" } else { ",false" });
        push_cell(out, &row.texts[Key::File as usize]);
        out.push(',');
        Scalar::Int(row.line.into()).push(out);
        match triage.advice {
            Some(advice) => advice.texts.iter().for_each(|text| push_cell(out, text)),
            None => out.push_str(",,,"),
        }
        push_cell(out, &triage.cases_cell());
        out.push('\n');
    }
}

fn push_cell(out: &mut String, text: &str) {
    out.push(',');
    if !text.is_empty() {
        out.push_str(&csv_cell(text));
    }
}

/// An event's keys, but for those that are JSON and the action's number. An absent one is empty.
#[derive(Debug, Default)]
struct Row {
    texts: [String; Key::NAMES.len()],
    is_shadow: bool,
    line: u32,
}

impl Record for Row {
    #[inline]
    fn text(&mut self, key: Key, write: impl FnOnce(&mut String)) {
        write(&mut self.texts[key as usize]);
    }

    fn json(&mut self, _: Key, _: impl FnOnce(&mut String)) {}

    fn id(&mut self, _: u32) {}

    fn shadow(&mut self, is_shadow: bool) {
        self.is_shadow = is_shadow;
    }

    fn line(&mut self, line: u32) {
        self.line = line;
    }
}
