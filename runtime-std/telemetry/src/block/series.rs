//! One channel's part of a block.

use std::ops::Range;

use adp_engine::{Sample, Samples};
use bytes::Bytes;

/// One channel's samples.
#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pub(super) int: bool,
    /// The bits of each sample.
    pub(super) words: Vec<u64>,
    /// The same in place of `words`, where they are a table's own memory. They can only be read or cut short.
    pub(super) lent: Option<Bytes>,
    /// The row of each sample. It stays empty while they are rows 0, 1, 2 and so on.
    pub(super) rows: Vec<u32>,
    /// Which integers are valid. It stays empty while all are.
    pub(super) valid: Vec<bool>,
}

/// Puts some values in an order, unless there are none.
pub(super) fn pick<T: Copy>(values: &mut Vec<T>, order: &[u32]) {
    if !values.is_empty() {
        *values = order.iter().map(|&index| values[index as usize]).collect();
    }
}

impl Series {
    /// Takes a real for each row without copying them. It must be empty, and they must be aligned.
    pub fn borrow(&mut self, reals: Bytes) {
        self.lent = Some(reals);
    }

    #[inline]
    fn words(&self) -> &[u64] {
        self.lent.as_ref().map_or(&self.words, |lent| bytemuck::cast_slice(lent))
    }

    /// Appends the bits of valid samples, with the row of each. Rows must rise.
    #[inline]
    pub fn put(&mut self, rows: impl DoubleEndedIterator<Item = usize> + Clone, words: &[u64]) {
        if rows.clone().next_back().is_some_and(|last| last + 1 != self.words.len() + words.len()) {
            self.list_rows();
            self.rows.extend(rows.map(|row| row as u32));
        }
        self.words.extend_from_slice(words);
        if !self.valid.is_empty() {
            self.valid.resize(self.words.len(), true);
        }
    }

    #[inline(always)]
    fn push_word(&mut self, row: usize, word: u64) {
        if row != self.words.len() {
            if self.rows.len() < self.words.len() {
                self.list_rows();
            }
            self.rows.push(row as u32);
        }
        self.words.push(word);
    }

    pub(super) fn list_rows(&mut self) {
        self.rows.extend(self.rows.len() as u32..self.words.len() as u32);
    }

    #[inline(always)]
    pub fn push(&mut self, row: usize, sample: Sample) {
        let value = sample.value();
        if self.int && !(value.is_known() && self.valid.is_empty()) {
            self.valid.resize(self.words.len(), true);
            self.valid.push(value.is_known());
        }
        self.push_word(row, value.0.unwrap_or(f64::NAN.to_bits()));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.lent.as_ref().map_or(self.words.len(), |lent| lent.len() / 8)
    }

    /// The row of a sample.
    #[inline]
    pub fn row(&self, index: usize) -> usize {
        self.rows.get(index).map_or(index, |&row| row as usize)
    }

    pub fn sample(&self, index: usize) -> Sample {
        match self.valid.get(index) {
            Some(false) => Sample::INVALID,
            _ if self.int => Sample::Int(self.words()[index] as i64),
            _ => Sample::Real(f64::from_bits(self.words()[index])),
        }
    }

    /// Whether its last sample is in this row.
    #[inline]
    pub fn has_row(&self, row: usize) -> bool {
        self.len().checked_sub(1).is_some_and(|last| self.row(last) == row)
    }

    /// How many of its samples are before a row.
    pub(super) fn before(&self, row: usize) -> usize {
        match self.rows.last() {
            Some(&last) if last as usize >= row => self.rows.partition_point(|&own| (own as usize) < row),
            _ => row.min(self.len()),
        }
    }

    /// Appends another's samples in some of its rows, the first of which becomes row `first`.
    pub(super) fn append(&mut self, first: usize, other: &Self, rows: &Range<usize>) {
        let samples = other.before(rows.start)..other.before(rows.end);
        self.copy(other, samples, |row| first + row - rows.start);
    }

    /// Appends some of another's samples, each in the row that `moved` gives for its own. Rows must rise.
    pub fn copy(&mut self, other: &Self, samples: Range<usize>, moved: impl Fn(usize) -> usize) {
        if other.valid.is_empty() {
            self.put(samples.clone().map(|index| moved(other.row(index))), &other.words()[samples]);
        } else {
            samples.for_each(|index| self.push(moved(other.row(index)), other.sample(index)));
        }
    }

    /// Puts its samples in a new order of rows, given both as the old row of each and as the new.
    pub(super) fn reorder(&mut self, old_rows: &[u32], new_rows: &[u32]) {
        if let Some(lent) = self.lent.take() {
            self.words = bytemuck::cast_slice(&lent).into();
        }
        let mut own = Vec::new();
        if self.len() < old_rows.len() {
            let mut pairs: Vec<_> = (0..self.len()).map(|index| (new_rows[self.row(index)], index as u32)).collect();
            pairs.sort_by_key(|(row, _)| *row);
            (self.rows, own) = pairs.into_iter().unzip();
        }
        let order = if self.len() < old_rows.len() { &own } else { old_rows };
        pick(&mut self.words, order);
        pick(&mut self.valid, order);
    }

    /// Whether two of its samples are at one moment.
    pub fn has_ties(&self, moment_of: &[u32]) -> bool {
        !(0..self.len()).map(|index| moment_of[self.row(index)]).is_sorted_by(|before, after| before < after)
    }

    /// Visits each sample that does not repeat the one before it at its moment, with how many came before it there.
    #[inline]
    pub fn distinct(&self, moment_of: &[u32], mut visit: impl FnMut(usize, usize, Sample)) {
        let (mut last, mut nth) = (None::<(u32, Sample)>, 0);
        for index in 0..self.len() {
            let (moment, sample) = (moment_of[self.row(index)], self.sample(index));
            nth = match last.filter(|(own, _)| *own == moment) {
                Some((_, before)) if sample.repeats(before) => continue,
                Some(_) => nth + 1,
                None => 0,
            };
            last = Some((moment, sample));
            visit(moment as usize, nth, sample);
        }
    }

    pub(super) fn truncate(&mut self, samples: usize) {
        self.lent.take_if(|lent| {
            lent.truncate(8 * samples);
            lent.is_empty()
        });
        self.words.truncate(samples);
        self.rows.truncate(samples);
        self.valid.truncate(samples);
    }

    pub(super) fn samples(&self) -> Samples<'_> {
        if self.int {
            Samples::Int {
                values: bytemuck::cast_slice(&self.words),
                valid: Some(&self.valid[..]).filter(|valid| !valid.is_empty()),
            }
        } else {
            Samples::Real(bytemuck::cast_slice(self.words()))
        }
    }
}
