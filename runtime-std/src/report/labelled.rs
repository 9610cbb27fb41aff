//! Events of one among several recordings, with its name in front.

use std::fmt::Write;

use super::{Format, csv_cell};
use crate::Event;
use crate::telemetry::Clock;

/// A name from data, with nothing in it that a terminal would obey.
pub fn printable(name: &str) -> String {
    name.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}

enum Label {
    /// What replaces an object's opening brace.
    Key(String),
    Cell(String),
    /// What starts the next line, which at first is the heading, and what starts all later ones.
    Margin(String, String),
}

/// A format with a first key or column. It has no heading, since one goes before all the recordings.
pub struct Labelled<'p> {
    inner: Box<dyn Format + 'p>,
    label: Label,
    text: String,
}

impl<'p> Labelled<'p> {
    /// For JSON Lines.
    pub fn jsonl(inner: Box<dyn Format + 'p>, key: &str, name: &str) -> Self {
        let [key, name] = [key, name].map(serde_json::Value::from);
        Self { inner, label: Label::Key(format!("{{{key}:{name},")), text: String::new() }
    }

    /// For CSV.
    pub fn csv(inner: Box<dyn Format + 'p>, name: &str) -> Self {
        Self { inner, label: Label::Cell(format!("{},", csv_cell(name))), text: String::new() }
    }

    /// For a timeline, among names that are at most so wide.
    pub fn timeline(inner: Box<dyn Format + 'p>, key: &str, name: &str, width: usize) -> Self {
        let width = width.max(key.len());
        let [key, name] = [key, name].map(|text| format!("{:width$}  ", printable(text)));
        Self { inner, label: Label::Margin(key, name), text: String::new() }
    }
}

impl Format for Labelled<'_> {
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        self.text.clear();
        self.inner.write(&mut self.text, clock, event);
        match &mut self.label {
            Label::Key(start) => out.extend([start, self.text.strip_prefix('{').unwrap_or(&self.text)]),
            Label::Cell(cell) => out.extend([&**cell, &self.text]),
            Label::Margin(next, later) => {
                for line in self.text.lines() {
                    _ = writeln!(out, "{next}{line}");
                    next.clone_from(later);
                }
            }
        }
    }
}
