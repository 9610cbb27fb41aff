//! Events as a table for people.

use std::fmt::Write;

use adp_embedded::monitor::{Change, Severity};
use adp_program::Program;
use anstyle::Style;

use super::explain::{push_explanation, written};
use super::{BLIND, Format, Triage, push_instant, state_style};
use crate::Event;
use crate::telemetry::Clock;

/// The length of `distress -> critical`.
const EVENT_WIDTH: usize = 20;

/// A change in a word or two, such as `warning -> critical`.
pub fn what_happened(change: Change) -> String {
    written(|out| push_change(out, change))
}

fn push_change(out: &mut String, change: Change) {
    match change {
        Change::Alarm { from, to, .. } => out.extend([Severity::state_name(from), " -> ", Severity::state_name(to)]),
        other => out.push_str(other.kind()),
    }
}

fn push_spaces(out: &mut String, count: usize) {
    const SPACES: &str = "                                                ";
    (0..count).step_by(SPACES.len()).for_each(|done| out.push_str(&SPACES[..SPACES.len().min(count - done)]));
}

/// When, which monitor, what happened, and why.
#[derive(Debug)]
pub struct Timeline<'p> {
    program: &'p Program,
    colour: bool,
    name_width: usize,
    /// Zero until the heading is written.
    time_width: usize,
    /// By monitor: whether its doc comment has been shown, which it is under its first alarm.
    introduced: Vec<bool>,
    /// The time, the change and the detail of the last event, kept for their memory.
    cells: [String; 3],
}

impl<'p> Timeline<'p> {
    /// For the events of this program, with ANSI colours or without.
    pub fn new(program: &'p Program, colour: bool) -> Self {
        let name_width =
            program.monitors.iter().map(|monitor| monitor.name.len()).fold("monitor".len(), usize::max).min(40);
        let introduced = vec![false; program.monitors.len()];
        Self { program, colour, name_width, time_width: 0, introduced, cells: Default::default() }
    }

    fn row(&self, out: &mut String, style: Style, [time, monitor, event, detail]: [&str; 4]) {
        push_spaces(out, self.time_width.saturating_sub(time.len()));
        out.extend([time, "  ", monitor]);
        push_spaces(out, self.name_width.saturating_sub(monitor.chars().count()) + 2);
        match self.colour {
            true => _ = write!(out, "{style}{event}{style:#}"),
            false => out.push_str(event),
        }
        if !detail.is_empty() {
            push_spaces(out, EVENT_WIDTH + 2 - event.len());
        }
        out.extend([detail, "\n"]);
    }
}

impl Format for Timeline<'_> {
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        self.cells.iter_mut().for_each(String::clear);
        let [mut time, mut what, mut detail] = std::mem::take(&mut self.cells);
        push_instant(&mut time, clock, event.time);
        if self.time_width == 0 {
            self.time_width = time.len().max(if clock == Clock::Relative { 11 } else { 24 });
            self.row(out, Style::new(), ["time", "monitor", "event", "detail"]);
        }
        push_change(&mut what, event.change);
        let style = match event.change {
            Change::Blind | Change::Inhibited | Change::Disabled | Change::Withheld { .. } => BLIND,
            Change::Alarm { to, .. } => state_style(to),
            Change::Action { .. } => Style::new().bold(),
            _ => Style::new(),
        };
        let monitor = &self.program.monitors[event.monitor];
        push_explanation(&mut detail, self.program, event);
        if monitor.controls.shadow && matches!(event.change, Change::Alarm { .. }) {
            detail.push_str(" (in shadow)");
        }
        self.row(out, style, [&time, &monitor.name, &what, &detail]);
        self.cells = [time, what, detail];
        if matches!(event.change, Change::Alarm { .. }) && !std::mem::replace(&mut self.introduced[event.monitor], true)
        {
            monitor
                .story
                .doc
                .lines()
                .filter(|line| !line.is_empty())
                .for_each(|line| self.row(out, Style::new(), ["", "", "", line]));
        }
        for [label, text] in Triage::of(self.program, event).lines() {
            self.row(out, Style::new(), ["", "", &format!("  {label}"), &text]);
        }
    }
}
