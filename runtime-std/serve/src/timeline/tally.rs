//! Whether the newest time has all its rows. In a long table, half a frame would compare new values with old ones.

use serde::{Deserialize, Serialize};

/// For how many times the fullest one is remembered.
const MEMORY: u32 = 1000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    /// Those of the newest time.
    rows: usize,
    samples: usize,
    /// The most rows that a recent time had, and how many times have come since.
    most: usize,
    age: u32,
}

impl Tally {
    /// Counts a row of the newest time, which may be its first.
    #[inline]
    pub fn count(&mut self, samples: usize, is_first: bool) {
        if is_first {
            let is_fullest = self.rows >= self.most || self.age >= MEMORY;
            (self.most, self.age) = if is_fullest { (self.rows, 0) } else { (self.most, self.age + 1) };
            (self.rows, self.samples) = (0, 0);
        }
        (self.rows, self.samples) = (self.rows + 1, self.samples + samples);
    }

    pub fn may_lack_rows(&self, channels: usize) -> bool {
        self.samples < channels && (self.most == 0 || self.rows < self.most)
    }
}
