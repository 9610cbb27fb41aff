//! Telemanom's dynamic threshold with pruning (Hundman et al., 2018), over a window that ends at the newest sample.

use super::{greater, mean, slide};
use crate::op::Node;

/// A threshold that cuts more runs than this out of the window is cutting noise.
const MOST_RUNS: usize = 5;

/// How many samples have come, up to the window's size, and then the window.
pub(super) fn state_words(node: &Node) -> usize {
    1 + node.count as usize
}

pub(super) fn push(node: &Node, state: &mut [u64], x: f64) -> Option<f64> {
    let (seen, window) = state.split_first_mut()?;
    let window = bytemuck::try_cast_slice_mut::<_, f64>(window).ok()?;
    slide(window, x);
    *seen = seen.saturating_add(1).min(node.count.into());
    if *seen < node.count.into() {
        return None;
    }
    let (mean, count) = (mean(window), window.len() as f64);
    let deviation = crate::op::exact::sqrt(window.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count);
    if !deviation.is_finite() {
        return None;
    }
    let mut best = (0.0, None);
    // From 2.5 to 11.5 deviations.
    for halves in 5..24u8 {
        let Some(cut) = Cut::new(window, mean, mean + f64::from(halves) / 2.0 * deviation) else { continue };
        if cut.runs == 0 {
            break;
        }
        let merit = cut.merit(mean, deviation, count);
        if merit >= best.0 {
            best = (merit, Some(cut));
        }
    }
    Some(match best.1 {
        Some(cut) => cut.pruned(f64::from_bits(node.imm as u64)),
        None => window.iter().fold(x, |greatest, &x| greater(greatest, x)),
    })
}

/// A window parted by a threshold.
struct Cut {
    threshold: f64,
    /// The runs of samples above it, and the greatest of each.
    runs: usize,
    peaks: [f64; MOST_RUNS],
    /// Of the other samples: their number, their greatest, and the sums of their distances from the window's mean.
    kept: f64,
    greatest: f64,
    sum: f64,
    squares: f64,
}

impl Cut {
    /// `None` if there are too many runs.
    fn new(window: &[f64], mean: f64, threshold: f64) -> Option<Self> {
        let greatest = f64::NEG_INFINITY;
        let mut cut =
            Self { threshold, runs: 0, peaks: [greatest; MOST_RUNS], kept: 0.0, greatest, sum: 0.0, squares: 0.0 };
        let mut in_run = false;
        for &x in window {
            if x > threshold {
                cut.runs += usize::from(!in_run);
                let peak = cut.peaks.get_mut(cut.runs.wrapping_sub(1))?;
                *peak = greater(*peak, x);
            } else {
                cut.kept += 1.0;
                cut.greatest = greater(cut.greatest, x);
                cut.sum += x - mean;
                cut.squares += (x - mean) * (x - mean);
            }
            in_run = x > threshold;
        }
        Some(cut)
    }

    /// How much calmer the window is without the runs, for how little is taken out.
    fn merit(&self, mean: f64, deviation: f64, count: f64) -> f64 {
        let shift = self.sum / self.kept;
        let calmer = crate::op::exact::sqrt(greater(0.0, self.squares / self.kept - shift * shift));
        let runs = self.runs as f64;
        (-shift / mean.abs() + 1.0 - calmer / deviation) / (count - self.kept + runs * runs)
    }

    /// The threshold, raised over each lowest run whose peak is less than `drop` above what is below it.
    fn pruned(&self, drop: f64) -> f64 {
        let mut nominal = self.greatest;
        while let Some(&peak) = self.peaks.iter().find(|&&peak| peak > nominal && peak - nominal < drop * peak.abs()) {
            nominal = peak;
        }
        greater(self.threshold, nominal)
    }
}
