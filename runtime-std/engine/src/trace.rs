//! The values of a program's traced terms, as columns.

use adp_embedded::{Time, Value};

use crate::formula::Slot;

/// What an engine has traced since this was last cleared. Clear it after each batch, and it stops allocating.
///
/// A term has a point in each step in which it has a sample or its value changes, as it can at a deadline.
#[derive(Clone, Debug, Default)]
pub struct Traces {
    /// The time of each row: a step in which some term has a point. Several steps can have the same time.
    pub times: Vec<Time>,
    /// One for each of the program's [`traces`](adp_program::Parts::traces).
    pub columns: Vec<Trace>,
    /// The step of the last row.
    step: u64,
}

/// The points of one term.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// Each point's index in [`Traces::times`], rising.
    pub rows: Vec<u32>,
    /// Its value: NaN if unknown, 0 or 1 for a `bool`, a variant's number, or the nearest to an `int`.
    pub reals: Vec<f64>,
    /// For an `int` only: its exact value, wherever the real is not NaN.
    pub ints: Vec<i64>,
    /// Whether it is a sample, and not only a change.
    pub is_sample: Vec<bool>,
    /// The bits of [`Self::before`].
    pub(crate) before: Option<u64>,
}

impl Trace {
    /// The value that stands until its first point: the last that was cleared, or that the engine was resumed with.
    pub fn before(&self) -> Value {
        Value(self.before)
    }

    /// The exact value of a point.
    pub fn value(&self, point: usize) -> Value {
        let int = self.ints.get(point);
        Slot { real: self.reals[point], int: int.copied().unwrap_or(0) }.value(int.is_some())
    }

    #[inline]
    pub(crate) fn push(&mut self, row: u32, slot: Slot, is_int: bool, is_sample: bool) {
        self.rows.push(row);
        self.reals.push(slot.real);
        self.ints.extend(is_int.then_some(slot.int));
        self.is_sample.push(is_sample);
    }
}

impl Traces {
    pub(crate) fn new(terms: usize) -> Self {
        Self { columns: vec![Trace::default(); terms], ..Self::default() }
    }

    /// The row of the present step, which its first point adds.
    #[inline]
    pub(crate) fn row(&mut self, step: u64, now: Time) -> u32 {
        if std::mem::replace(&mut self.step, step) != step {
            self.times.push(now);
        }
        (self.times.len() - 1) as u32
    }

    /// Forgets every row.
    pub fn clear(&mut self) {
        self.times.clear();
        for column in &mut self.columns {
            if let Some(last) = column.rows.len().checked_sub(1) {
                column.before = column.value(last).0;
            }
            let Trace { rows, reals, ints, is_sample, before: _ } = column;
            rows.clear();
            reals.clear();
            ints.clear();
            is_sample.clear();
        }
    }
}
