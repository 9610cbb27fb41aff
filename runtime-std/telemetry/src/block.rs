//! Rows of telemetry, held as columns.

use adp_embedded::Time;
use adp_engine::{Batch, Group, Sample, Samples};
use adp_program::{Program, Type};
use rustc_hash::FxHashMap;

/// One channel's samples.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    int: bool,
    /// The bits of each sample.
    words: Vec<u64>,
    /// The row of each sample. It stays empty while they are rows 0, 1, 2 and so on.
    rows: Vec<u32>,
    /// Which integers are valid. It stays empty while all are.
    valid: Vec<bool>,
}

impl Series {
    /// Appends reals for consecutive rows, from `row` on. Rows must rise.
    #[inline]
    pub fn extend(&mut self, row: usize, reals: impl Iterator<Item = f64>) {
        if row == self.words.len() {
            self.words.extend(reals.map(f64::to_bits));
        } else {
            (row..).zip(reals).for_each(|(row, real)| self.push_word(row, real.to_bits()));
        }
    }

    #[inline(always)]
    fn push_word(&mut self, row: usize, word: u64) {
        if row != self.words.len() {
            self.list_rows();
            self.rows.push(row as u32);
        }
        self.words.push(word);
    }

    #[inline]
    fn list_rows(&mut self) {
        self.rows.extend(self.rows.len() as u32..self.words.len() as u32);
    }

    #[inline]
    pub fn push(&mut self, row: usize, sample: Sample) {
        let value = sample.value();
        if self.int && !(value.is_known() && self.valid.is_empty()) {
            self.valid.resize(self.words.len(), true);
            self.valid.push(value.is_known());
        }
        self.push_word(row, value.0.unwrap_or(f64::NAN.to_bits()));
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    /// The row of a sample.
    #[inline]
    pub fn row(&self, index: usize) -> usize {
        self.rows.get(index).map_or(index, |&row| row as usize)
    }

    pub fn sample(&self, index: usize) -> Sample {
        match self.valid.get(index) {
            Some(false) => Sample::INVALID,
            _ if self.int => Sample::Int(self.words[index] as i64),
            _ => Sample::Real(f64::from_bits(self.words[index])),
        }
    }

    /// Removes the last sample if it is in this row.
    pub fn pop(&mut self, row: usize) -> Option<Sample> {
        let last = self.len().checked_sub(1).filter(|&last| self.row(last) == row)?;
        let sample = self.sample(last);
        self.truncate(last);
        Some(sample)
    }

    fn truncate(&mut self, samples: usize) {
        self.words.truncate(samples);
        self.rows.truncate(samples);
        self.valid.truncate(samples);
    }

    fn samples(&self) -> Samples<'_> {
        if self.int {
            Samples::Int {
                values: bytemuck::cast_slice(&self.words),
                valid: Some(&self.valid[..]).filter(|valid| !valid.is_empty()),
            }
        } else {
            Samples::Real(bytemuck::cast_slice(&self.words))
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub times: Vec<Time>,
    /// By channel.
    pub series: Vec<Series>,
}

impl Block {
    pub fn new(program: &Program) -> Self {
        let series =
            program.channels.iter().map(|channel| Series { int: channel.ty == Type::Int, ..Series::default() });
        Self { times: Vec::new(), series: series.collect() }
    }

    /// Empties it, and keeps its memory.
    pub fn clear(&mut self) {
        self.times.clear();
        self.series.iter_mut().for_each(|series| series.truncate(0));
    }

    /// Each row as a frame. Channels that have their samples in the same rows form a group.
    pub fn batch(&mut self) -> Batch<'_> {
        self.series.iter_mut().filter(|series| series.len() < self.times.len()).for_each(Series::list_rows);
        let (mut groups, mut by_rows) = (Vec::new(), FxHashMap::default());
        for (channel, series) in (0..).zip(&self.series).filter(|(_, series)| series.len() > 0) {
            let frames = (series.len() < self.times.len()).then_some(&series.rows[..]);
            let group = *by_rows.entry(frames).or_insert_with(|| {
                groups.push(Group { frames, columns: Vec::new() });
                groups.len() - 1
            });
            groups[group].columns.push((channel, series.samples()));
        }
        Batch { times: &self.times, groups }
    }
}
