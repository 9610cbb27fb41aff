//! What a board has with or without a table: time, the journal, the log and a voice.

use adp_embedded::Time;

use super::Outcome;
use super::outbox::Outbox;
use super::outputs::Outputs;
use crate::link::{Counters, Refusal, Report};
use crate::log::{Record, Ring, Sink};
use crate::saved::{Journal, Saved};
use crate::{Description, Notice, Port};

pub struct Base<'a, P> {
    pub port: P,
    pub description: &'a Description<'a>,
    pub journal: Journal,
    pub ring: Ring,
    pub outbox: Outbox,
    pub outputs: Outputs,
    pub counters: Counters,
    /// The date less board time.
    pub clock: Option<i64>,
    /// Board time at the reset. It is voted on, since a jump would end every timer, or stop them.
    epochs: [Time; 3],
    /// The last time that was given out.
    latest: Time,
}

pub fn count(counter: &mut u32) {
    *counter = counter.saturating_add(1);
}

impl<'a, P: Port> Base<'a, P> {
    pub fn new(port: P, description: &'a Description<'a>) -> Self {
        Self {
            port,
            description,
            journal: Journal::empty(),
            ring: Ring::default(),
            outbox: Outbox::default(),
            outputs: Outputs::default(),
            counters: Counters::default(),
            clock: None,
            epochs: [0; 3],
            latest: 0,
        }
    }

    /// Takes up from the journal. Time without power does not count, so no budget is renewed by a reset.
    pub fn boot(&mut self) {
        self.recover(self.boot_levels());
        self.journal.edit(|saved| saved.boot = saved.boot.wrapping_add(1));
        self.drive_all();
        self.epochs = [self.saved().time; 3];
        let boot = self.saved().boot;
        self.ring = Ring::open(self.port.log_flash(), self.description.log.region, boot);
        let cause = self.port.reset_cause();
        self.notify(Notice::Boot(cause));
        if let Some(date) = self.port.date() {
            self.set_clock(date);
        }
    }

    /// `levels` are for when the journal has none for this board.
    fn recover(&mut self, levels: u32) {
        self.journal.recover(self.port.flash(), self.description.journal);
        self.journal.edit(|saved| {
            if saved.boot == 0 || saved.board != self.description.identity {
                (saved.board, saved.levels) = (self.description.identity, levels);
            }
            saved.pulsed = 0;
        });
    }

    /// Reads the journal again if its copy in RAM is corrupt.
    pub fn check_saved(&mut self) {
        if !self.journal.is_intact() {
            self.recover(self.outputs.driven);
            self.found_corrupt(Notice::SavedCorrupt);
        }
    }

    pub fn found_corrupt(&mut self, notice: Notice) {
        count(&mut self.counters.corruptions);
        self.notify(notice);
    }

    pub fn saved(&self) -> &Saved {
        self.journal.saved()
    }

    pub fn save(&mut self) -> Outcome {
        let now = self.now();
        self.journal.edit(|saved| saved.time = now);
        self.journal.save(self.port.flash(), self.description.journal).ok_or_else(|| {
            self.notify(Notice::NotSaved);
            self.storage_fault()
        })
    }

    pub fn storage_fault(&mut self) -> Refusal {
        count(&mut self.counters.storage_faults);
        Refusal::Hardware
    }

    pub fn prepare_journal(&mut self) -> bool {
        self.journal.prepare(self.port.flash(), self.description.journal)
    }

    /// Board time. It is later at each call, so no two frames share a time.
    pub fn now(&mut self) -> Time {
        let [a, b, c] = self.epochs;
        let epoch = a & b | b & c | c & a;
        self.epochs = [epoch; 3];
        let now = epoch.wrapping_add((self.port.micros() as Time).wrapping_mul(1000));
        let is_same_microsecond = (0..999).contains(&self.latest.wrapping_sub(now));
        self.latest = if is_same_microsecond { self.latest.wrapping_add(1) } else { now };
        self.latest
    }

    #[cfg(feature = "sim")]
    pub fn upset(&mut self, bit: usize) -> Option<()> {
        let [a, b, c] = self.epochs;
        let mut words = [a, b, c, self.latest];
        crate::sim::flip(&mut words, bit)?;
        let [epochs @ .., latest] = words;
        (self.epochs, self.latest) = (epochs, latest);
        Some(())
    }

    /// The date only labels board time, so setting it moves no deadline.
    pub fn set_clock(&mut self, date: i64) {
        let offset = date.saturating_sub(self.now());
        self.clock = Some(offset);
        self.notify(Notice::Clock { offset });
    }

    pub fn notify(&mut self, notice: Notice) {
        let time = self.now();
        self.send(Report::Notice { time, notice });
        self.record(time, &Record::Notice(notice));
        self.hurry();
    }

    pub fn flush_log(&mut self) -> bool {
        core::mem::take(&mut self.ring.is_urgent) && self.ring.flush(self.port.log_flash())
    }
}

impl<P: Port> Sink for Base<'_, P> {
    fn append(&mut self, time: Time, record: &[u8]) -> bool {
        let is_written = self.ring.append(self.port.log_flash(), time, record);
        // A long checkpoint is many writes in one poll, and each is progress.
        if is_written {
            self.port.feed_watchdog();
        }
        is_written
    }

    fn hurry(&mut self) {
        self.ring.is_urgent = true;
    }

    fn clock(&self) -> Option<i64> {
        self.clock
    }
}
