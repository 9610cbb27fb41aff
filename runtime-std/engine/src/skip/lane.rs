//! Which of a segment's frames have a row in a column.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;

use adp_embedded::{NodeId, Time};

use super::scan;
use crate::formula::{Column, ColumnMut, Slot};
use crate::input::{Group, Samples};
use crate::simd::wide;

/// A group's share of a segment, or the frames of several groups together.
#[derive(Default)]
pub(super) struct Lane<'a> {
    /// The batch's frame of each row; `None` if every frame has one.
    frames: Option<Cow<'a, [u32]>>,
    /// The batch's frame at which the segment starts.
    origin: usize,
    /// The rows in the group's columns.
    pub rows: Range<usize>,
    /// The channels that go stale or come back, whose every sample is given to the stepper.
    pub ragged: Vec<(NodeId, Samples<'a>)>,
    passed: usize,
    times: OnceCell<Vec<Time>>,
    /// By frame: how many rows there are up to and with it.
    counts: OnceCell<Vec<u32>>,
}

impl<'a> Lane<'a> {
    pub fn new(group: &Group<'a>, rows: Range<usize>, frames: &Range<usize>) -> Self {
        let own = group.frames.filter(|_| rows.len() < frames.len()).map(|own| own[rows.clone()].into());
        Self { frames: own, origin: frames.start, rows, ..Self::default() }
    }

    /// Those of the segment's `frames` in which any of `lanes` has a row.
    pub fn merged<'b>(lanes: impl Iterator<Item = &'b Self>, frames: usize) -> Self
    where
        'a: 'b,
    {
        let (mut has_row, mut origin) = (vec![false; frames], 0);
        for lane in lanes {
            origin = lane.origin;
            match &lane.frames {
                Some(own) => own.iter().for_each(|&frame| has_row[frame as usize - origin] = true),
                None => has_row.fill(true),
            }
        }
        let (mut own, mut rows) = (vec![0; frames], 0);
        for (frame, has_row) in (origin as u32..).zip(has_row) {
            own[rows] = frame;
            rows += usize::from(has_row);
        }
        own.truncate(rows);
        Self { frames: Some(own.into()), origin, rows: 0..rows, ..Self::default() }
    }

    /// The segment's frame of one of the lane's rows, if there is such a row.
    #[inline]
    pub fn frame(&self, row: usize) -> Option<usize> {
        match &self.frames {
            None => (row < self.rows.len()).then_some(row),
            Some(frames) => frames.get(row).map(|&frame| frame as usize - self.origin),
        }
    }

    /// How many rows the first `frames` frames have. `frames` must never fall.
    #[inline]
    pub fn rows_in(&mut self, frames: usize) -> usize {
        let Some(own) = &self.frames else { return frames };
        let (later, is_passed) = (&own[self.passed..], |&frame: &u32| (frame as usize) < self.origin + frames);
        self.passed += match later.iter().take(4).take_while(|frame| is_passed(frame)).count() {
            4 => later.partition_point(is_passed),
            few => few,
        };
        self.passed
    }

    /// The time of a row, given those of the segment's frames.
    #[inline]
    pub fn time(&self, times: &[Time], row: usize) -> Time {
        times[self.frames.as_ref().map_or(row, |frames| frames[row] as usize - self.origin)]
    }

    /// The same for all rows.
    pub fn times<'b>(&'b self, times: &'b [Time]) -> &'b [Time] {
        let Some(own) = &self.frames else { return times };
        self.times.get_or_init(|| own.iter().map(|&frame| times[frame as usize - self.origin]).collect())
    }

    /// The most frames from one row to the next.
    pub fn longest_stride(&self) -> u64 {
        let Some(own) = self.frames.as_deref().filter(|own| own.len() > 1) else { return 1 };
        wide(
            #[inline(always)]
            || own.iter().zip(&own[1..]).fold(0, |most, (a, b)| (b - a).max(most)).into(),
        )
    }

    /// Fills `output`, on the rows of `other`, with the latest of a column of this lane, which was `before` at first.
    pub fn hold(&self, (column, before): (Column, Slot), other: &Self, frames: usize, output: &mut ColumnMut) {
        let counts = self.counts.get_or_init(|| {
            let mut counts = vec![0; frames];
            (0..).map_while(|row| self.frame(row)).for_each(|frame| counts[frame] = 1);
            counts.iter_mut().fold(0, |before, count| {
                *count += before;
                *count
            });
            counts
        });
        fn hold<T: Copy>(values: &[T], before: T, counts: impl Iterator<Item = u32>, output: &mut [T]) {
            let latest = |count: u32| values.get((count as usize).wrapping_sub(1)).map_or(before, |value| *value);
            output.iter_mut().zip(counts).for_each(|(output, count)| *output = latest(count));
        }
        if let Some(own) = &other.frames {
            let counts = own.iter().map(|&frame| counts[frame as usize - self.origin]);
            hold(column.real, before.real, counts.clone(), output.real);
            hold(column.int, before.int, counts, output.int);
        } else {
            hold(column.real, before.real, counts.iter().copied(), output.real);
            hold(column.int, before.int, counts.iter().copied(), output.int);
        }
    }
}

/// The times of a segment's frames.
#[derive(Clone, Copy)]
pub(super) struct Clock<'a> {
    pub times: &'a [Time],
    /// The shortest and the longest time between neighbours.
    gaps: (u64, u64),
}

impl<'a> Clock<'a> {
    /// There must be a frame.
    pub fn new(times: &'a [Time]) -> Self {
        Self { times, gaps: scan::gaps(times) }
    }

    pub fn end(&self) -> Time {
        self.times[self.times.len() - 1]
    }

    /// The time of the last valid sample of a channel or a gate, unless it goes stale in the segment. `last` is that
    /// from before, `valid` has its stretches of valid rows, and `stride` is the lane's longest.
    pub fn last_valid(
        &self,
        (lane, stride): (&Lane, u64),
        mut valid: impl Iterator<Item = Range<usize>>,
        last: Time,
        timeout: Time,
    ) -> Option<Time> {
        let timeout = if timeout == 0 { u64::MAX } else { timeout as u64 };
        // A sample that comes exactly at the deadline is in time, unless an earlier frame has that time too.
        let allowed = timeout - u64::from(self.gaps.0 == 0);
        let is_dense = timeout == u64::MAX || self.gaps.1.saturating_mul(stride) <= allowed;
        let last = valid.try_fold(last, |last, rows| {
            let is_in_time = lane.time(self.times, rows.start).abs_diff(last) <= allowed
                && (is_dense || scan::gaps(&lane.times(self.times)[rows.clone()]).1 <= allowed);
            is_in_time.then(|| lane.time(self.times, rows.end - 1))
        });
        last.filter(|last| self.end().abs_diff(*last) < timeout)
    }
}
