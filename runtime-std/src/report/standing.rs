//! What already stands when a period starts.

use std::fmt::Write;

use adp_embedded::monitor::{Change, Severity, Status};
use adp_program::Program;

use super::{counted, explain, instant};
use crate::telemetry::Clock;
use crate::{Cause, Event, Time};

/// The most monitors that are named.
const MAX_NAMED: usize = 100;

/// An event that outlives its batch.
#[derive(Clone, Debug)]
pub struct Kept {
    bare: Event<'static>,
    causes: Vec<Cause>,
}

impl Kept {
    /// A copy of an event.
    pub fn new(&Event { time, monitor, change, causes }: &Event) -> Self {
        Self { bare: Event { time, monitor, change, causes: &[] }, causes: causes.to_vec() }
    }

    /// The event.
    pub fn event(&self) -> Event<'_> {
        Event { causes: &self.causes, ..self.bare }
    }
}

/// Follows the events before a period, to say how the alarms that stand at its start came about.
#[derive(Debug)]
pub struct Standing<'p> {
    program: &'p Program,
    alarms: Vec<Option<Kept>>,
}

impl<'p> Standing<'p> {
    /// For the events of this program.
    pub fn new(program: &'p Program) -> Self {
        Self { program, alarms: vec![None; program.monitors.len()] }
    }

    /// Notes an event from before the period.
    pub fn add(&mut self, event: &Event) {
        if let Change::Alarm { to, .. } = event.change {
            self.alarms[event.monitor] = to.map(|_| Kept::new(event));
        }
    }

    /// The last alarm of each monitor that is not nominal.
    pub fn alarms(&self) -> impl Iterator<Item = Event<'_>> {
        self.alarms.iter().flatten().map(Kept::event)
    }

    /// A line for each monitor that is not nominal and looking, given their `statuses` just before `start`.
    pub fn render(&self, clock: Clock, start: Time, statuses: &[Status]) -> String {
        let monitors = self.program.monitors.iter().zip(statuses).zip(&self.alarms);
        let mut lines: Vec<_> = monitors
            .filter_map(|((monitor, status), alarm)| {
                let alarm = alarm.as_ref().map(Kept::event).map(|event| {
                    let (state, since) = (Severity::state_name(status.state), instant(clock, event.time));
                    format!("{state} since {since} ({})", explain(self.program, &event))
                });
                let flags = [(status.blind, "blind"), (status.inhibited, "inhibited"), (status.disabled, "disabled")];
                let notes: Vec<_> =
                    alarm.into_iter().chain(flags.iter().filter(|it| it.0).map(|it| it.1.into())).collect();
                (!notes.is_empty()).then(|| (status.state, format!("  {}: {}\n", monitor.name, notes.join(", "))))
            })
            .collect();
        let start = instant(clock, start);
        if lines.is_empty() {
            return format!("just before {start}, every monitor is nominal\n");
        }
        lines.sort_by_key(|(state, _)| std::cmp::Reverse(*state));
        let mut out = format!("already standing just before {start}:\n");
        out.extend(lines.iter().take(MAX_NAMED).map(|(_, line)| line.as_str()));
        if lines.len() > MAX_NAMED {
            _ = writeln!(out, "  and {}", counted((lines.len() - MAX_NAMED) as u64, "other monitor"));
        }
        out
    }
}
