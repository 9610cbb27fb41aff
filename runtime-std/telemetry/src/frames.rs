//! Rows to frames: rows with equal times are merged, and time never goes back.

use adp_embedded::Time;
use adp_engine::{Batch, Sample};
use adp_program::Program;

use crate::block::Block;
use crate::cadence::{Cadence, Intervals};
use crate::clock::Clock;
use crate::error::ReadError;
use crate::quality::{Fault, Quality};

/// The most samples that may share one time. They are all held until a later time comes.
pub const MAX_SAMPLES_AT_ONE_TIME: usize = 4_000_000;

/// One recording, which may come from several files, one after the other.
#[derive(Debug)]
pub struct Recording<'p> {
    pub(crate) program: &'p Program,
    clock: Option<Clock>,
    /// The latest time, whose frames stay open because the next row may have it too.
    open: Option<Time>,
    /// By channel: its samples at that time.
    held: Vec<Vec<Sample>>,
    held_count: usize,
    /// The line of the row with that time, if only one has it; and the time before.
    lone: Option<(u64, Option<Time>)>,
    closed: Block,
    first: Option<Time>,
    frames: u64,
    has_data: Vec<bool>,
    intervals: Vec<Intervals>,
}

impl<'p> Recording<'p> {
    /// A recording of a program's channels, with nothing in it yet.
    pub fn new(program: &'p Program) -> Self {
        let channels = program.channels.len();
        Self {
            program,
            clock: None,
            open: None,
            held: vec![Vec::new(); channels],
            held_count: 0,
            lone: None,
            closed: Block::new(program),
            first: None,
            frames: 0,
            has_data: vec![false; channels],
            intervals: vec![Intervals::default(); channels],
        }
    }

    /// What its times count from, once there is a row.
    pub fn clock(&self) -> Option<Clock> {
        self.clock
    }

    /// The first and the latest time, once there is a row.
    pub fn span(&self) -> Option<(Time, Time)> {
        self.first.zip(self.open)
    }

    /// How many frames have been delivered.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The channels that have not had one valid sample.
    pub fn silent_channels(&self) -> impl Iterator<Item = usize> {
        (0..self.has_data.len()).filter(|&channel| !self.has_data[channel])
    }

    /// The channels whose samples do not come as their `every` says.
    pub fn contradicted_cadences(&self) -> impl Iterator<Item = Cadence> {
        self.program.channels.iter().zip(&self.intervals).enumerate().filter_map(|(channel, (declared, intervals))| {
            let declared = declared.every?;
            Some(Cadence { channel, declared, found: intervals.contradiction(declared)? })
        })
    }

    /// Delivers the frames of the latest time. Call it once, after the last file.
    pub fn finish<E>(&mut self, deliver: &mut impl FnMut(&Batch) -> Result<(), E>) -> Result<(), E> {
        self.close();
        self.deliver(None, deliver)
    }

    /// Checks that a file whose first time is `first` can follow what has been read.
    pub(crate) fn continues(&mut self, clock: Clock, first: Time) -> Result<(), String> {
        if *self.clock.get_or_insert(clock) != clock {
            return Err("one file has dates for times and another has seconds".into());
        }
        match self.open.filter(|&last| first < last) {
            Some(last) => Err(format!(
                "this file starts at {}, but the one before it runs to {}; give the files of one recording in order, and run separate recordings separately",
                clock.show(first),
                clock.show(last)
            )),
            None => Ok(()),
        }
    }

    /// Takes rows. `line` gives the line of each.
    pub(crate) fn push<E: From<ReadError>>(
        &mut self,
        rows: &mut Block,
        line: impl Fn(usize) -> u64,
        quality: &mut Quality,
        deliver: &mut impl FnMut(&Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        let (Some(&first), Some(&last)) = (rows.times.first(), rows.times.last()) else { return Ok(()) };
        self.first.get_or_insert(first);
        if self.open < Some(first) && rows.times.is_sorted_by(|a, b| a < b) {
            // Each row is a frame already, and only the last must wait.
            self.finish(deliver)?;
            rows.times.pop();
            self.lone = Some((line(rows.times.len()), rows.times.last().copied().or(self.open)));
            self.open = Some(last);
            for (held, series) in self.held.iter_mut().zip(&mut rows.series) {
                held.extend(series.pop(rows.times.len()));
            }
            return self.deliver(Some(rows), deliver);
        }

        let mut next = vec![0; rows.series.len()];
        for (row, &time) in rows.times.iter().enumerate() {
            let clock = self.clock.unwrap_or(Clock::Relative);
            // One wrong time far ahead must not make every row after it late.
            if let Some((open, (own, before))) = self.open.zip(self.lone)
                && before.is_none_or(|before| before < time)
                && rows.times.get(row + 1).is_some_and(|next| (time..open).contains(next))
            {
                quality.note(Fault::WildTime, own, || clock.show(open).to_string());
                self.held.iter_mut().for_each(Vec::clear);
                (self.open, self.lone, self.first) =
                    (Some(time), Some((line(row), before)), before.and(self.first).or(Some(time)));
            } else if self.open == Some(time) {
                self.lone = None;
            }
            let late = self.open.filter(|&open| time < open);
            if let Some(open) = late {
                quality
                    .note(Fault::OutOfOrder, line(row), || format!("{} after {}", clock.show(time), clock.show(open)));
            } else if self.open != Some(time) {
                self.close();
                self.lone = Some((line(row), self.open.replace(time)));
            }
            for ((series, next), held) in rows.series.iter().zip(&mut next).zip(&mut self.held) {
                if *next == series.len() || series.row(*next) != row {
                    continue;
                }
                let sample = series.sample(std::mem::replace(next, *next + 1));
                match held.last() {
                    _ if late.is_some() => {}
                    Some(&before) if before == sample || before.value() == sample.value() => quality.duplicates += 1,
                    before => {
                        quality.repeats += u64::from(before.is_some());
                        held.push(sample);
                        self.held_count += 1;
                    }
                }
            }
            if self.held_count > MAX_SAMPLES_AT_ONE_TIME {
                let what = format!(
                    "more than {MAX_SAMPLES_AT_ONE_TIME} samples have the same time; is this the right time column?"
                );
                return Err(ReadError::Line { line: line(row), what }.into());
            }
        }
        self.deliver(None, deliver)
    }

    /// Ends the open time: each channel's k-th sample goes into the k-th frame.
    fn close(&mut self) {
        let Some(time) = self.open else { return };
        let (start, mut frames) = (self.closed.times.len(), 1);
        for (held, series) in self.held.iter_mut().zip(&mut self.closed.series) {
            frames = frames.max(held.len());
            (start..).zip(held.drain(..)).for_each(|(row, sample)| series.push(row, sample));
        }
        self.closed.times.resize(start + frames, time);
        self.held_count = 0;
    }

    /// Delivers and empties a block of frames: `block`, or else those that were closed.
    fn deliver<E>(
        &mut self,
        block: Option<&mut Block>,
        deliver: &mut impl FnMut(&Batch) -> Result<(), E>,
    ) -> Result<(), E> {
        let block = block.unwrap_or(&mut self.closed);
        if block.times.is_empty() {
            return Ok(());
        }
        self.frames += block.times.len() as u64;
        for (channel, series) in block.series.iter().enumerate() {
            self.has_data[channel] =
                self.has_data[channel] || (0..series.len()).any(|index| series.sample(index).value().is_known());
            if self.program.channels[channel].every.is_some() {
                self.intervals[channel].observe(block, channel);
            }
        }
        deliver(&block.batch())?;
        block.clear();
        Ok(())
    }
}
