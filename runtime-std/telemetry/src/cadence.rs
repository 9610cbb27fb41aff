//! Notices when a channel's samples do not come as its `every` says.

use adp_embedded::Time;

use crate::block::Block;

/// A channel whose usual interval is not the one declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cadence {
    /// The channel's index.
    pub channel: usize,
    /// Its `every`.
    pub declared: Time,
    /// The median interval between its samples.
    pub found: Time,
}

/// Intervals to keep. With twice as many, every other one is dropped, so they stay spread over the recording.
const KEPT: usize = 32;
/// Fewer intervals than this say nothing.
const LEAST: usize = 3;

/// An even selection of one channel's intervals.
#[derive(Clone, Debug, Default)]
pub(crate) struct Intervals {
    kept: Vec<Time>,
    /// The base-2 logarithm of the usual distance, in samples, between those kept.
    thinning: u32,
    /// Samples to pass before the next is kept.
    wait: usize,
    last: Option<Time>,
}

impl Intervals {
    pub fn observe(&mut self, block: &Block, channel: usize) {
        let series = &block.series[channel];
        let time = |index: usize| block.times[series.row(index)];
        while self.wait < series.len() {
            let before = self.wait.checked_sub(1).map(time).or(self.last);
            self.kept
                .extend(before.map(|before| time(self.wait).saturating_sub(before)).filter(|&interval| interval > 0));
            if self.kept.len() == 2 * KEPT {
                // Two of every four, and odd strides, so that a rhythm of long and short intervals keeps both.
                self.kept = self.kept.chunks(4).flat_map(|four| [four[0], four[1]]).collect();
                self.thinning += 1;
            }
            self.wait += 1 << self.thinning | 1;
        }
        self.wait -= series.len();
        self.last = series.len().checked_sub(1).map(time).or(self.last);
    }

    /// The median interval, if it is more than a quarter off `declared`.
    pub fn contradiction(&self, declared: Time) -> Option<Time> {
        let mut sorted = self.kept.clone();
        sorted.sort_unstable();
        sorted
            .get(sorted.len() / 2)
            .copied()
            .filter(|median| sorted.len() >= LEAST && median.abs_diff(declared) > declared as u64 / 4)
    }
}
