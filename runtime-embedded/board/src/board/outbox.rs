//! Reports on their way out. A report that finds no room is dropped whole, and counted.

use embedded_io::{Write, WriteReady};

use super::Outcome;
use super::base::{Base, count};
use crate::Port;
use crate::link::{Message, Report};

const CAPACITY: usize = 448;
/// What watched frames leave for events and answers.
const RESERVE: usize = 160;

#[derive(Default)]
pub struct Outbox {
    bytes: heapless::Deque<u8, CAPACITY>,
    sequence: u16,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn room(&self) -> usize {
        CAPACITY - self.bytes.len()
    }
}

impl<P: Port> Base<'_, P> {
    #[inline(never)]
    pub fn send(&mut self, report: Report) {
        let reserve = if matches!(report, Report::Frame { .. }) { RESERVE } else { 0 };
        let sequence = self.outbox.sequence;
        self.outbox.sequence = sequence.wrapping_add(1);
        let Some(frame) = (Message { sequence, report }).encode() else { return };
        if frame.len() + reserve > self.outbox.room() {
            self.transmit();
        }
        if frame.len() + reserve > self.outbox.room() {
            return count(&mut self.counters.dropped_reports);
        }
        self.outbox.bytes.extend(frame.iter().copied());
    }

    pub fn answer(&mut self, counter: u64, outcome: Outcome) {
        self.send(Report::Answer { counter, outcome });
    }

    /// Writes what the link takes without waiting. Gives whether it took anything.
    pub fn transmit(&mut self) -> bool {
        let (link, before) = (self.port.link(), self.outbox.bytes.len());
        // A byte at a time: a link that is ready has promised no more than that.
        while let Some(&byte) = self.outbox.bytes.front()
            && link.write_ready().unwrap_or(false)
            && link.write(&[byte]).is_ok_and(|length| length == 1)
        {
            self.outbox.bytes.pop_front();
        }
        self.outbox.bytes.len() < before
    }
}
