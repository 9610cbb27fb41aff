//! DSPOT (Siffer et al., 2017): a generalised Pareto tail over the peaks of a signal less its moving mean.
//!
//! The tail is fitted by its moments, which need two sums where maximum likelihood needs every peak.

use bytemuck::{Pod, Zeroable};

use super::{mean, slide};
use crate::op::Node;
use crate::past::{view, words};

/// One in this many of the calibration's samples is a peak.
pub const PEAK_SHARE: u32 = 50;

/// The [`Node::imm`] of [`crate::Op::Dspot`].
pub fn dspot_word(risk: f32, depth: u16) -> i64 {
    i64::from(depth) << 32 | i64::from(risk.to_bits())
}

fn risk(node: &Node) -> f64 {
    f32::from_bits(node.imm as u32).into()
}

fn depth(node: &Node) -> usize {
    usize::from((node.imm >> 32) as u16)
}

/// The samples of the moving mean follow it, and then the calibration's greatest residuals, falling.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Tail {
    /// Samples learned, with those that first filled the moving mean.
    seen: u64,
    /// A residual above this is a peak.
    level: f64,
    /// The number of peaks, and the sums of their excesses and of the squares of those.
    peaks: f64,
    sum: f64,
    squares: f64,
}

impl Tail {
    fn learn(&mut self, residual: f64) {
        let excess = residual - self.level;
        if excess > 0.0 {
            self.peaks += 1.0;
            self.sum += excess;
            self.squares += excess * excess;
        }
    }

    /// The residual that is passed with the probability `risk`, after this many `residuals`.
    fn quantile(&self, risk: f64, residuals: f64) -> f64 {
        let share = risk * residuals / self.peaks;
        if share >= 1.0 {
            return self.level;
        }
        let mean = self.sum / self.peaks;
        let ratio = mean * mean / (self.squares / self.peaks - mean * mean);
        // Equal peaks, as from a coarse converter, say nothing of the shape: take the tail for exponential.
        let ratio = if ratio > 0.0 && ratio < 1e9 { ratio } else { 1.0 };
        let (shape, scale, rarity) = ((1.0 - ratio) / 2.0, mean * (1.0 + ratio) / 2.0, -libm::log(share));
        self.level + scale * if shape.abs() < 1e-6 { rarity } else { (libm::exp(shape * rarity) - 1.0) / shape }
    }
}

pub(super) fn state_words(node: &Node) -> usize {
    words::<Tail>() + depth(node) + (node.count / PEAK_SHARE) as usize + 1
}

/// The threshold that `x` is judged by, which it has no part in.
pub(super) fn push(node: &Node, state: &mut [u64], x: f64) -> Option<f64> {
    let (tail, rest) = view::<Tail>(state)?;
    let (recent, greatest) = bytemuck::try_cast_slice_mut::<_, f64>(rest).ok()?.split_at_mut_checked(depth(node))?;
    let (drift, calibration) = (mean(recent), u64::from(node.count));
    let residuals = tail.seen.checked_sub(recent.len() as u64);
    let threshold = residuals.filter(|&n| n >= calibration).map(|n| drift + tail.quantile(risk(node), n as f64));
    if !x.is_finite() || threshold.is_some_and(|threshold| x > threshold) {
        return threshold;
    }
    match residuals {
        None => {}
        Some(n) if n >= calibration => tail.learn(x - drift),
        Some(n) => {
            if n == 0 {
                greatest.fill(f64::NEG_INFINITY);
            }
            greatest
                .iter_mut()
                .fold(x - drift, |new, kept| if new > *kept { core::mem::replace(kept, new) } else { new });
            if n + 1 == calibration {
                tail.level = *greatest.last()?;
                greatest.iter().for_each(|&residual| tail.learn(residual));
            }
        }
    }
    slide(recent, x);
    tail.seen = tail.seen.saturating_add(1);
    threshold
}
