//! Events as a table for people.

use std::fmt::Write;

use adp_embedded::monitor::{Change, Severity};
use adp_program::Program;
use anstyle::Style;

use super::{BLIND, Format, Triage, explain, instant, state_style};
use crate::Event;
use crate::telemetry::Clock;

/// The length of `distress -> critical`.
const EVENT_WIDTH: usize = 20;

/// A change in a word or two, such as `warning -> critical`.
pub fn what_happened(change: Change) -> String {
    match change {
        Change::Alarm { from, to, .. } => format!("{} -> {}", Severity::state_name(from), Severity::state_name(to)),
        other => other.kind().into(),
    }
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
}

impl<'p> Timeline<'p> {
    /// For the events of this program, with ANSI colours or without.
    pub fn new(program: &'p Program, colour: bool) -> Self {
        let name_width =
            program.monitors.iter().map(|monitor| monitor.name.len()).fold("monitor".len(), usize::max).min(40);
        Self { program, colour, name_width, time_width: 0, introduced: vec![false; program.monitors.len()] }
    }

    fn row(&self, out: &mut String, style: Style, [time, monitor, event, detail]: [&str; 4]) {
        let (style, Self { time_width, name_width, .. }) = (if self.colour { style } else { Style::new() }, self);
        let gap = if detail.is_empty() { 0 } else { EVENT_WIDTH + 2 - event.len() };
        _ = writeln!(out, "{time:>time_width$}  {monitor:name_width$}  {style}{event}{style:#}{:gap$}{detail}", "");
    }
}

impl Format for Timeline<'_> {
    fn write(&mut self, out: &mut String, clock: Clock, event: &Event) {
        let time = instant(clock, event.time);
        if self.time_width == 0 {
            self.time_width = time.len().max(if clock == Clock::Relative { 11 } else { 24 });
            self.row(out, Style::new(), ["time", "monitor", "event", "detail"]);
        }
        let what = what_happened(event.change);
        let style = match event.change {
            Change::Blind | Change::Inhibited | Change::Disabled | Change::Withheld { .. } => BLIND,
            Change::Alarm { to, .. } => state_style(to),
            Change::Action { .. } => Style::new().bold(),
            _ => Style::new(),
        };
        let monitor = &self.program.monitors[event.monitor];
        let shadow =
            if monitor.controls.shadow && matches!(event.change, Change::Alarm { .. }) { " (in shadow)" } else { "" };
        self.row(out, style, [&time, &monitor.name, &what, &(explain(self.program, event) + shadow)]);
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
