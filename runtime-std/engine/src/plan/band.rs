//! The stretches of the number line that no comparison with a constant tells apart.

use crate::formula::EXACT;

/// A real at which some comparison with a node changes its answer. It belongs to the side above it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Cut {
    pub at: f64,
    /// The monitor and its block, if the comparison applies only there.
    pub block: Option<(u32, u8)>,
}

/// Reals from `low` to `high`, both included. NaN is in no band.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band {
    pub low: f64,
    pub high: f64,
}

impl Band {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };
    pub const KNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    /// The reals around `value` that none of some rising cuts tells from it.
    #[inline]
    pub fn around(cuts: &[f64], is_int: bool, value: f64) -> Self {
        let above = cuts.partition_point(|&cut| cut <= value);
        let low = above.checked_sub(1).map_or(f64::NEG_INFINITY, |below| cuts[below]);
        let high = cuts.get(above).map_or(f64::INFINITY, |cut| cut.next_down());
        let band = if is_int { Self { low: low.max(-EXACT), high: high.min(EXACT) } } else { Self { low, high } };
        if band.contains(value) { band } else { Self::EMPTY }
    }

    #[inline(always)]
    pub fn contains(self, value: f64) -> bool {
        (self.low <= value) & (value <= self.high)
    }
}
