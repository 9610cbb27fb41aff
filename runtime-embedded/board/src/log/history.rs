//! The records that wait in RAM. The oldest are dropped, until an event sends all of them to flash. While there is room
//! for one, a checkpoint is always among them, so that the event can be reproduced.

use adp_embedded::{Time, Value};

use super::{PART_BYTES, RECORD_BYTES, Record};
use crate::{LogSettings, Packer, Sample};

/// Before each record: its length, whether it continues the one before, and its time.
const HEAD_BYTES: usize = 10;

/// Where records go.
pub trait Sink {
    /// Takes an encoded record, and gives whether that wrote a block.
    fn append(&mut self, time: Time, record: &[u8]) -> bool;
    /// Asks for what it has taken to be written soon.
    fn hurry(&mut self);
    fn clock(&self) -> Option<i64>;

    fn record(&mut self, time: Time, record: &Record) {
        postcard::to_slice(record, &mut [0; RECORD_BYTES]).map(|encoded| self.append(time, encoded)).ok();
    }
}

/// A queue of bytes, which are kept elsewhere.
#[derive(Default)]
pub struct History {
    policy: u64,
    /// The most that one frame adds.
    margin: usize,
    front: usize,
    length: usize,
    /// How much of the front must go to flash.
    owed: usize,
    /// When the capture ends.
    until: Option<Time>,
    /// Whether the front goes on from what is in flash.
    is_joined: bool,
    /// Whether nothing has been dropped from the start of the last checkpoint on.
    is_chained: bool,
    has_event: bool,
    since_checkpoint: usize,
    checkpoint_bytes: usize,
}

impl History {
    pub fn new(policy: u64, feeds: usize) -> Self {
        Self { policy, margin: 13 * feeds + 4 * HEAD_BYTES, ..Self::default() }
    }
}

/// A history with its bytes.
pub struct Recorder<'a> {
    pub history: &'a mut History,
    pub bytes: &'a mut [u8],
}

impl Recorder<'_> {
    /// The `length` bytes from `offset` after the front, as two slices.
    fn span(&mut self, offset: usize, length: usize) -> impl Iterator<Item = &mut u8> {
        let start = (self.history.front + offset).checked_rem(self.bytes.len()).unwrap_or(0);
        let (before, after) = self.bytes.split_at_mut_checked(start).unwrap_or_default();
        after.iter_mut().chain(before).take(length)
    }

    fn peek<const N: usize>(&mut self, offset: usize, length: usize) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.iter_mut().zip(self.span(offset, length)).for_each(|(place, byte)| *place = *byte);
        bytes
    }

    /// Sends the oldest record to flash, or drops it. Gives whether a block was written.
    fn pop(&mut self, sink: &mut impl Sink) -> bool {
        let [length, _, time @ ..] = self.peek::<HEAD_BYTES>(0, HEAD_BYTES);
        let is_written = self.history.owed > 0 && {
            let record = self.peek::<RECORD_BYTES>(HEAD_BYTES, length.into());
            sink.append(Time::from_le_bytes(time), record.get(..length.into()).unwrap_or_default())
        };
        let history = &mut *self.history;
        if history.owed == 0 {
            history.is_joined = false;
            history.is_chained &= history.since_checkpoint < history.length;
        }
        let length = (HEAD_BYTES + usize::from(length)).min(history.length);
        history.front = (history.front + length).checked_rem(self.bytes.len()).unwrap_or(0);
        history.length -= length;
        let owed = core::mem::take(&mut history.owed);
        history.owed = owed.saturating_sub(length);
        if owed > 0 && history.owed == 0 && (core::mem::take(&mut history.has_event) || history.until.is_none()) {
            sink.hurry();
        }
        is_written
    }

    /// Adds a record. During a capture, a full queue waits for the flash rather than lose one.
    pub fn push(&mut self, sink: &mut impl Sink, time: Time, record: &Record, continues: bool) {
        let mut encoded = [0; RECORD_BYTES];
        let encoded = postcard::to_slice(record, &mut encoded).unwrap_or_default();
        let length = HEAD_BYTES + encoded.len();
        while self.history.length > 0 && self.history.length + length > self.bytes.len() {
            self.pop(sink);
        }
        let entry = [encoded.len() as u8, continues.into()].into_iter().chain(time.to_le_bytes());
        let entry = entry.chain(encoded.iter().copied());
        self.span(self.history.length, length).zip(entry).for_each(|(place, byte)| *place = byte);
        let history = &mut *self.history;
        history.length += length;
        history.since_checkpoint = history.since_checkpoint.saturating_add(length);
        if history.until.is_some() {
            history.owed = history.length;
        }
    }

    pub fn frame(&mut self, sink: &mut impl Sink, time: Time, samples: impl Iterator<Item = Sample>) {
        let mut continues = false;
        Packer::<PART_BYTES>::split(samples, |samples, more| {
            self.push(sink, time, &Record::Frame { samples, more }, core::mem::replace(&mut continues, true));
        });
    }

    /// Sends all that is here to flash, and all that comes until `until`.
    fn capture(&mut self, sink: &mut impl Sink, time: Time, until: Time) {
        if !self.history.is_joined {
            while self.history.length > 0 && self.peek::<1>(1, 1) != [0] {
                self.pop(sink);
            }
            sink.record(time, &Record::Capture { policy: self.history.policy, clock: sink.clock() });
        }
        let history = &mut *self.history;
        (history.is_joined, history.owed, history.until) = (true, history.length, history.until.max(Some(until)));
    }

    pub fn event(&mut self, sink: &mut impl Sink, settings: &LogSettings, time: Time, event: crate::Event) {
        self.capture(sink, time, time.saturating_add(Time::from(settings.after_ms) * 1_000_000));
        self.push(sink, time, &Record::Event(event), false);
        self.history.has_event = true;
    }

    /// To be called with the state after each frame, and before the first.
    pub fn settle(&mut self, sink: &mut impl Sink, settings: &LogSettings, time: Time, state: &[u64]) {
        if settings.continuous {
            self.capture(sink, time, Time::MAX);
        }
        let History { margin, since_checkpoint: since, checkpoint_bytes: size, is_chained, until, .. } = *self.history;
        let room = self.bytes.len();
        let is_due = match until {
            // A hole in the downlink then costs only the frames up to the next one.
            Some(_) => !is_chained || since > (4 * size).max(2048),
            None => size + (size / 2).max(2 * margin) <= room && (!is_chained || since + margin > room),
        };
        if is_due {
            self.checkpoint(sink, time, state);
        }
        if self.history.until.take_if(|until| time >= *until).is_some() {
            sink.hurry();
        }
    }

    #[inline(never)]
    fn checkpoint(&mut self, sink: &mut impl Sink, time: Time, state: &[u64]) {
        (self.history.since_checkpoint, self.history.is_chained) = (0, true);
        let head = Record::Checkpoint { policy: self.history.policy, clock: sink.clock(), words: state.len() as u32 };
        self.push(sink, time, &head, false);
        for (first, words) in (0..).step_by(1 << 16).zip(state.chunks(1 << 16)) {
            let is_last = first as usize + words.len() == state.len();
            let set = (0..=u16::MAX).zip(words).filter(|(_, word)| **word != 0);
            Packer::<PART_BYTES>::split(set.map(|(at, &word)| Sample::value(at, Value(Some(word)))), |words, more| {
                self.push(sink, time, &Record::State { first, words, more: more || !is_last }, true);
            });
        }
        self.history.checkpoint_bytes = self.history.since_checkpoint;
    }

    /// Sends at most a block of what is owed. Gives whether it wrote one.
    pub fn drain(&mut self, sink: &mut impl Sink) -> bool {
        while self.history.owed > 0 {
            if self.pop(sink) {
                return true;
            }
        }
        false
    }
}
