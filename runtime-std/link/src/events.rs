//! A board's events as an engine's.

use adp_board::link::Report;
use adp_board::{Reading, Samples};
use adp_embedded::{Raw, Time, Value};
use adp_engine::{Cause, Events};
use adp_program::{Channel, Program};

/// A reading as its channel's sample.
pub fn value(channel: &Channel, reading: Reading) -> Value {
    match (reading, channel.raw) {
        (Reading::Value(value), _) => value,
        (Reading::Count(bits), Some(Raw::Signed(_))) => Value::int((bits as i16).into()),
        (Reading::Count(bits), _) => Value::int(bits.into()),
    }
}

/// Gives a board's events their causes.
///
/// In a replay that wants `Kept` values, the board reports them. Otherwise channels have their values in the frames
/// that were watched, and what is computed from the past is unknown.
#[derive(Debug)]
pub struct EventReader<'p> {
    program: &'p Program,
    /// The program's nodes in the order of `Table::kept_nodes`.
    kept: Vec<usize>,
    /// Each channel's latest sample.
    samples: Vec<Value>,
    /// When each channel, by its latest valid sample or else the first frame, starts to age.
    fresh: Vec<Option<Time>>,
    /// The events whose values may be still to come, and those that have.
    open: Vec<(Time, adp_board::Event, Vec<Option<Cause>>)>,
}

impl<'p> EventReader<'p> {
    /// A reader for a board that runs this program's table.
    pub fn new(program: &'p Program) -> Self {
        let kept = (0..program.nodes.len()).filter(|&id| program.nodes[id].op.class().is_kept()).collect();
        let channels = program.channels.len();
        Self { program, kept, samples: vec![Value::UNKNOWN; channels], fresh: vec![None; channels], open: Vec::new() }
    }

    /// Takes a report. An event's values and its frame come after it, so it is appended only at some other report, or at
    /// [`Self::finish`].
    pub fn take(&mut self, report: &Report, events: &mut Events) {
        match *report {
            Report::Event { time, event } if self.is_of_program(event) => self.open.push((time, event, Vec::new())),
            Report::Values(values) => self.values(values),
            Report::Action { .. } | Report::Notice { .. } => {}
            Report::Frame { time, samples, more } => {
                self.append(self.open.partition_point(|(own, ..)| *own < time), events);
                self.frame(time, samples);
                self.append(if more { 0 } else { self.open.len() }, events);
            }
            _ => self.finish(events),
        }
    }

    /// Notes a frame that the board runs.
    pub fn frame(&mut self, time: Time, samples: Samples) {
        self.fresh.iter_mut().for_each(|since| _ = since.get_or_insert(time));
        for sample in samples.iter() {
            let index = usize::from(sample.channel);
            let Some(channel) = self.program.channels.get(index) else { continue };
            self.samples[index] = value(channel, sample.reading);
            if self.samples[index].is_known() {
                self.fresh[index] = Some(time);
            }
        }
    }

    /// Appends the events that are waiting.
    pub fn finish(&mut self, events: &mut Events) {
        self.append(self.open.len(), events);
    }

    fn append(&mut self, count: usize, events: &mut Events) {
        for (time, event, reported) in self.open.drain(..count) {
            let causes =
                self.program.monitors[usize::from(event.monitor)].causes.iter().enumerate().map(|(place, &node)| {
                    let (node, timeout) = (node as usize, self.program.nodes[node as usize].imm);
                    let since = self.fresh.get(node).copied().flatten();
                    let stale = timeout > 0 && since.is_some_and(|since| time.saturating_sub(since) >= timeout);
                    let watched = self.samples.get(node).copied().filter(|_| !stale);
                    let watched = Cause { value: watched.unwrap_or(Value::UNKNOWN), stale };
                    reported.get(place).copied().flatten().unwrap_or(watched)
                });
            events.push(time, event.monitor.into(), event.change, causes);
        }
    }

    fn values(&mut self, values: Samples) {
        let Some((_, event, reported)) = self.open.last_mut() else { return };
        let causes = &self.program.monitors[usize::from(event.monitor)].causes;
        reported.resize(causes.len(), None);
        for sample in values.iter() {
            let Some(&node) = self.kept.get(usize::from(sample.channel)) else { continue };
            let Ok(place) = causes.binary_search(&(node as u32)) else { continue };
            let can_go_stale = node < self.program.channels.len() || self.program.nodes[node].op.is_gate();
            match sample.reading {
                Reading::Value(value) => reported[place] = Some(Cause { value, stale: false }),
                Reading::Count(_) => reported[place].iter_mut().for_each(|cause| cause.stale = can_go_stale),
            }
        }
    }

    /// Whether all that an event names exists.
    fn is_of_program(&self, event: adp_board::Event) -> bool {
        let Some(monitor) = self.program.monitors.get(usize::from(event.monitor)) else { return false };
        let line = if let adp_embedded::monitor::Change::Alarm { line, .. } = event.change { line } else { None };
        event.change.response().is_none_or(|it| usize::from(it) < monitor.calls.len())
            && line.is_none_or(|it| usize::from(it) < monitor.lines.len())
    }
}
