//! What each kind of fault does to samples.

use adp_runtime::telemetry::Number;
use fastrand::Rng;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// One sample is off.
    Impulse,
    /// The error grows evenly.
    Drift,
    /// The column reads zero.
    Cut,
    /// The last good sample is repeated.
    Stuck,
    /// The error is constant.
    Offset,
    /// The error is Gaussian.
    Noise,
    /// There are no samples.
    Dropout,
}

impl Fault {
    /// All of them.
    pub const ALL: [Self; 7] =
        [Self::Impulse, Self::Drift, Self::Cut, Self::Stuck, Self::Offset, Self::Noise, Self::Dropout];

    /// The word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Impulse => "impulse",
            Self::Drift => "drift",
            Self::Cut => "cut",
            Self::Stuck => "stuck",
            Self::Offset => "offset",
            Self::Noise => "noise",
            Self::Dropout => "dropout",
        }
    }

    pub(super) fn has_size(self) -> bool {
        !matches!(self, Self::Cut | Self::Stuck | Self::Dropout)
    }

    /// What becomes of one of the samples that lie after `before` and up to `last`.
    pub(super) fn apply(self, sample: &Number, [before, last]: [&Number; 2], size: f64, rng: &mut Rng) -> Option<f64> {
        let since = |number: &Number| number.time.abs_diff(before.time).max(1) as f64;
        match self {
            Self::Impulse | Self::Offset => Some(sample.value + size),
            Self::Drift => Some(sample.value + size * (since(sample) / since(last))),
            Self::Cut => Some(0.0),
            Self::Stuck => Some(before.value),
            Self::Noise => Some(sample.value + size * gaussian(rng)),
            Self::Dropout => None,
        }
    }
}

/// By Box and Muller, with functions that give the same bits on every machine.
fn gaussian(rng: &mut Rng) -> f64 {
    (-2.0 * libm::log(1.0 - rng.f64())).sqrt() * libm::cos(std::f64::consts::TAU * rng.f64())
}
