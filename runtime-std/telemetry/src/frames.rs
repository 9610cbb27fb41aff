//! Rows in time order to frames: rows with equal times are merged.

use adp_embedded::Time;
use adp_engine::Batch;
use adp_program::Program;

use crate::block::Block;
use crate::cadence::{Cadence, Intervals};
use crate::{Clock, ReadError};

/// The most rows, and the most samples, that may share one time. They are all held until a later time comes.
pub const MAX_SAMPLES_AT_ONE_TIME: usize = 4_000_000;

type Deliver<'a, 'd> = &'a mut (dyn FnMut(&Batch) -> Result<(), ReadError> + 'd);

/// What is known of a recording that has been replayed.
#[derive(Debug)]
pub struct Recording<'p> {
    pub(crate) program: &'p Program,
    clock: Clock,
    /// The rows of the latest time, which wait because the next row may have it too.
    open: Block,
    spare: Block,
    merged: Block,
    span: Option<(Time, Time)>,
    frames: u64,
    has_data: Vec<bool>,
    intervals: Vec<Intervals>,
    /// Samples that were dropped because they repeat the one before, at the same time.
    pub(crate) duplicates: u64,
    /// Samples that went into a further frame, because their channel already had another at that time.
    pub(crate) repeats: u64,
}

/// Refuses too many rows with one time.
pub(crate) fn check_crowding(rows: &Block) -> Result<(), ReadError> {
    if rows.samples().max(rows.times.len()) <= MAX_SAMPLES_AT_ONE_TIME {
        return Ok(());
    }
    let most = MAX_SAMPLES_AT_ONE_TIME;
    Err(ReadError::Other(format!("more than {most} samples have the same time; is this the right time column?")))
}

impl<'p> Recording<'p> {
    pub(crate) fn new(program: &'p Program, clock: Clock) -> Self {
        let (channels, empty) = (program.channels.len(), Block::new(program));
        Self {
            program,
            clock,
            open: empty.clone(),
            spare: empty.clone(),
            merged: empty,
            span: None,
            frames: 0,
            has_data: vec![false; channels],
            intervals: vec![Intervals::default(); channels],
            duplicates: 0,
            repeats: 0,
        }
    }

    /// What its times count from.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    /// The first and the last time, if there is a row.
    pub fn span(&self) -> Option<(Time, Time)> {
        self.span
    }

    /// How many frames it has.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// The channels that have not had one valid sample.
    pub fn silent_channels(&self) -> impl Iterator<Item = usize> {
        (0..self.has_data.len()).filter(|&channel| !self.has_data[channel])
    }

    /// The channels whose samples do not come as their `every` says.
    pub(crate) fn contradicted_cadences(&self) -> impl Iterator<Item = Cadence> {
        self.program.channels.iter().zip(&self.intervals).enumerate().filter_map(|(channel, (declared, intervals))| {
            let declared = declared.every?;
            Some(Cadence { channel, declared, found: intervals.contradiction(declared)? })
        })
    }

    /// Takes rows that are in order, and no earlier than those before them.
    pub(crate) fn push(&mut self, rows: &mut Block, deliver: Deliver) -> Result<(), ReadError> {
        let (Some(&first), Some(&last)) = (rows.times.first(), rows.times.last()) else { return Ok(()) };
        self.span = Some((self.span.map_or(first, |(first, _)| first), last));
        if self.open.times.last() == Some(&first) {
            self.open.append(rows, 0..rows.times.len());
            if first == last {
                return check_crowding(&self.open);
            }
            std::mem::swap(&mut self.open, rows);
            self.open.clear();
        }
        self.finish(deliver)?;
        let waiting = rows.times.partition_point(|&time| time < last);
        self.open.append(rows, waiting..rows.times.len());
        rows.truncate(waiting);
        self.deliver(rows, deliver)
    }

    /// Delivers the frames of the latest time.
    pub(crate) fn finish(&mut self, deliver: Deliver) -> Result<(), ReadError> {
        let mut rows = std::mem::replace(&mut self.open, std::mem::take(&mut self.spare));
        self.deliver(&mut rows, deliver)?;
        rows.clear();
        self.spare = rows;
        Ok(())
    }

    fn deliver(&mut self, rows: &mut Block, deliver: Deliver) -> Result<(), ReadError> {
        if rows.times.is_empty() {
            return Ok(());
        }
        let has_ties = !rows.all_steps(|before, after| before != after);
        let frames = if has_ties {
            self.merge(rows);
            &mut self.merged
        } else {
            rows
        };
        self.frames += frames.times.len() as u64;
        for (channel, series) in frames.series.iter().enumerate() {
            self.has_data[channel] =
                self.has_data[channel] || (0..series.len()).any(|index| series.sample(index).value().is_known());
            if self.program.channels[channel].every.is_some() {
                self.intervals[channel].observe(frames, channel);
            }
        }
        deliver(&frames.batch())
    }

    /// Each channel's k-th sample at a time goes into the k-th frame at that time.
    fn merge(&mut self, rows: &Block) {
        let times: Vec<_> = rows.times.chunk_by(|a, b| a == b).collect();
        let mut moment_of = Vec::with_capacity(rows.times.len());
        (0u32..).zip(&times).for_each(|(moment, rows)| moment_of.resize(moment_of.len() + rows.len(), moment));
        let mut frames = vec![1; times.len()];
        let tied: Vec<_> = rows.series.iter().map(|series| series.has_ties(&moment_of)).collect();
        for (series, _) in rows.series.iter().zip(&tied).filter(|(_, is_tied)| **is_tied) {
            let mut kept = 0;
            series.distinct(&moment_of, |moment, nth, _| {
                frames[moment] = frames[moment].max(nth + 1);
                (kept, self.repeats) = (kept + 1, self.repeats + u64::from(nth > 0));
            });
            self.duplicates += series.len() as u64 - kept;
        }
        self.merged.clear();
        for (frames, rows) in frames.iter_mut().zip(times) {
            let first = self.merged.times.len();
            self.merged.times.resize(first + std::mem::replace(frames, first), rows[0]);
        }
        for ((series, merged), is_tied) in rows.series.iter().zip(&mut self.merged.series).zip(tied) {
            if is_tied {
                series.distinct(&moment_of, |moment, nth, sample| merged.push(frames[moment] + nth, sample));
            } else {
                merged.copy(series, 0..series.len(), |row| frames[moment_of[row] as usize]);
            }
        }
    }
}
