//! Detectors that never look at the data. A policy is worth what it gains over them.

use std::ops::Range;

use fastrand::Rng;

use crate::counts::{Counts, Truth};
use crate::stretches::{Nanos, Stretches};

/// How many times the random detector is drawn. Its counts are the sums over them all.
pub(crate) const DRAWS: u64 = 100;

pub(crate) fn always_on(truth: &Truth, span: &Range<Nanos>) -> Counts {
    truth.count(&Stretches::one(span.clone()), &Stretches::default())
}

/// The policy's own alarms, as many and as long, at random places.
pub(crate) fn random(truth: &Truth, span: &Range<Nanos>, alarms: &Stretches, seed: u64) -> Counts {
    let (mut rng, quiet) = (Rng::with_seed(seed), span.end - span.start - alarms.length());
    let draw = |_| {
        // Each alarm is put after a random amount of the quiet time, so none overlaps another.
        let mut places: Vec<_> = alarms.ranges().iter().map(|it| (rng.i128(0..=quiet), it.end - it.start)).collect();
        places.sort_unstable();
        let moved = places.into_iter().scan(span.start, |taken, (quiet_before, length)| {
            *taken += length;
            Some(*taken + quiet_before - length..*taken + quiet_before)
        });
        truth.count(&moved.collect(), &Stretches::default())
    };
    (0..DRAWS).map(draw).sum()
}
