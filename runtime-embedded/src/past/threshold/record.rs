//! The greatest sample so far, but for the newest, so that an excursion does not raise its own bound at once.

use bytemuck::{Pod, Zeroable};

use super::greater;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Blocks {
    /// Samples in the newest block; 0 only at the start.
    filled: u64,
    /// The greatest of the newest block, of the one before, and of all older ones.
    greatest: [f64; 3],
}

impl Blocks {
    pub fn push(&mut self, x: f64, length: u64) -> f64 {
        let [newest, last, older] = self.greatest;
        (self.filled, self.greatest) = match self.filled {
            0 => (1, [x, f64::NEG_INFINITY, f64::NEG_INFINITY]),
            filled if filled < length => (filled + 1, [greater(newest, x), last, older]),
            _ => (1, [x, newest, greater(older, last)]),
        };
        let [.., record] = self.greatest;
        record
    }
}
