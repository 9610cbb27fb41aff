//! What comes out of an engine.

use adp_embedded::monitor::Change;
use adp_embedded::{Time, Value};

/// A change of one monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Event<'a> {
    /// When.
    pub time: Time,
    /// The monitor's index in the program.
    pub monitor: usize,
    /// What changed.
    pub change: Change,
    /// The values in that step of the monitor's [`causes`](adp_program::Monitor::causes), in their order.
    pub causes: &'a [Cause],
}

/// A value behind an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    /// The value.
    pub value: Value,
    /// Whether it is a channel or a gate, and stale.
    pub stale: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Record {
    time: Time,
    monitor: u32,
    change: Change,
    causes_end: usize,
}

/// Events in order. Clear it and use it again, and it stops allocating.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Events {
    records: Vec<Record>,
    causes: Vec<Cause>,
}

impl Events {
    /// Appends an event.
    #[inline]
    pub fn push(&mut self, time: Time, monitor: u32, change: Change, causes: impl Iterator<Item = Cause>) {
        self.causes.extend(causes);
        self.records.push(Record { time, monitor, change, causes_end: self.causes.len() });
    }

    /// The events, oldest first.
    pub fn iter(&self) -> impl Iterator<Item = Event<'_>> {
        self.records.iter().scan(0, |start, &Record { time, monitor, change, causes_end }| {
            let causes = &self.causes[std::mem::replace(start, causes_end)..causes_end];
            Some(Event { time, monitor: monitor as usize, change, causes })
        })
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Forgets them all.
    pub fn clear(&mut self) {
        self.records.clear();
        self.causes.clear();
    }
}
