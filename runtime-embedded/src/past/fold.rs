//! The arithmetic of window statistics. The order in which it is applied is in [`super::window`].

use bytemuck::Pod;

use super::Outputs;
use crate::op::Op;
use crate::value::{Value, key_real, real_key};

/// A statistic that can be put together from the statistics of two parts of a window.
pub trait Fold {
    /// What is kept of a part. Its first word can also hold one raw sample.
    type Part: Pod;
    /// The part with no samples.
    const EMPTY: Self::Part;

    /// The part with one sample. `shift` is near the samples, so subtracting it keeps their low bits.
    fn lift(sample: u64, shift: f64) -> Self::Part;
    /// The part that is `older` followed by `newer`.
    fn join(older: Self::Part, newer: Self::Part) -> Self::Part;
    /// The statistic of a whole window of `count` samples.
    fn finish(whole: Self::Part, shift: f64, count: f64) -> Outputs;
}

/// The shift for a block that starts with `sample`. An infinity or a near one would poison the differences.
#[inline]
pub fn shift_for(sample: u64) -> f64 {
    let x = f64::from_bits(sample);
    if real_key(x.abs()) < real_key(1e300) { x } else { 0.0 }
}

/// The mean, from the sum of the shifted samples. It is exact for equal samples, and rounded once if sums are exact.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn mean(sum: f64, shift: f64, count: f64) -> f64 {
    if sum == 0.0 { shift } else { (shift * count + sum) / count }
}

/// The sample variance, from the sums of the shifted samples and of their squares.
///
/// It is NaN for one sample or an infinite one, and infinite if only the squares overflow.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn variance(sum: f64, squares: f64, count: f64) -> f64 {
    let scaled = count * squares;
    let spread = if scaled == f64::INFINITY { scaled * (count - 1.0) + sum * 0.0 } else { scaled - sum * sum };
    (if spread < 0.0 { 0.0 } else { spread }) / (count * (count - 1.0))
}

#[inline]
fn only(value: Value) -> Outputs {
    [value, Value::UNKNOWN]
}

/// The sum of reals, or with `MEAN` their mean.
pub struct Sum<const MEAN: bool>;

impl<const MEAN: bool> Fold for Sum<MEAN> {
    type Part = f64;
    const EMPTY: f64 = 0.0;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn lift(sample: u64, shift: f64) -> f64 {
        if MEAN { f64::from_bits(sample) - shift } else { f64::from_bits(sample) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn join(older: f64, newer: f64) -> f64 {
        older + newer
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn finish(sum: f64, shift: f64, count: f64) -> Outputs {
        only(Value::real(if MEAN { mean(sum, shift, count) } else { sum }))
    }
}

/// The standard deviation and the mean.
pub struct Moments;

impl Fold for Moments {
    type Part = [f64; 2];
    const EMPTY: [f64; 2] = [0.0; 2];

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn lift(sample: u64, shift: f64) -> [f64; 2] {
        let shifted = f64::from_bits(sample) - shift;
        [shifted, shifted * shifted]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn join([a, a2]: [f64; 2], [b, b2]: [f64; 2]) -> [f64; 2] {
        [a + b, a2 + b2]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn finish([sum, squares]: [f64; 2], shift: f64, count: f64) -> Outputs {
        [Value::real(crate::op::exact::sqrt(variance(sum, squares, count))), Value::real(mean(sum, shift, count))]
    }
}

/// The exact sum of integers, in 128 bits with the low word first.
pub struct IntSum;

impl Fold for IntSum {
    type Part = [u64; 2];
    const EMPTY: [u64; 2] = [0; 2];

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn lift(sample: u64, _: f64) -> [u64; 2] {
        [sample, (sample as i64 >> 63) as u64]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn join([a, a_high]: [u64; 2], [b, b_high]: [u64; 2]) -> [u64; 2] {
        let (low, carry) = a.overflowing_add(b);
        [low, a_high.wrapping_add(b_high).wrapping_add(carry.into())]
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn finish(whole @ [low, _]: [u64; 2], _: f64, _: f64) -> Outputs {
        only(Value((whole == Self::lift(low, 0.0)).then_some(low)))
    }
}

/// The least or greatest of reals or integers, compared by key.
pub struct Extreme<const MAX: bool, const INT: bool>;

impl<const MAX: bool, const INT: bool> Fold for Extreme<MAX, INT> {
    type Part = i64;
    const EMPTY: i64 = if MAX { i64::MIN } else { i64::MAX };

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn lift(sample: u64, _: f64) -> i64 {
        if INT { sample as i64 } else { real_key(f64::from_bits(sample)) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn join(older: i64, newer: i64) -> i64 {
        if MAX { older.max(newer) } else { older.min(newer) }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn finish(key: i64, _: f64, _: f64) -> Outputs {
        only(if INT { Value::int(key) } else { Value::real(key_real(key)) })
    }
}

/// The fold of an operator, chosen when it runs. A part of one word is the first of two, and the second is zero.
#[derive(Clone, Copy)]
pub(super) struct Any(pub Op);

type Pair = [u64; 2];

impl Any {
    /// The words that a ring keeps of a part.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn words(self) -> usize {
        1 + usize::from(matches!(self.0, Op::Std | Op::IntSum))
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn empty(self) -> Pair {
        match self.0 {
            Op::Min | Op::IntMin => [Extreme::<false, false>::EMPTY as u64, 0],
            Op::Max | Op::IntMax => [Extreme::<true, false>::EMPTY as u64, 0],
            _ => [0; 2],
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn lift(self, sample: u64, shift: f64) -> Pair {
        match self.0 {
            Op::Mean => [Sum::<true>::lift(sample, shift).to_bits(), 0],
            Op::Std => bytemuck::cast(Moments::lift(sample, shift)),
            Op::IntSum => IntSum::lift(sample, shift),
            Op::Min | Op::Max => [Extreme::<true, false>::lift(sample, shift) as u64, 0],
            _ => [sample, 0],
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn join(self, older: Pair, newer: Pair) -> Pair {
        let ([a, _], [b, _]) = (older, newer);
        match self.0 {
            Op::Sum | Op::Mean => [Sum::<true>::join(f64::from_bits(a), f64::from_bits(b)).to_bits(), 0],
            Op::Std => bytemuck::cast(Moments::join(bytemuck::cast(older), bytemuck::cast(newer))),
            Op::IntSum => IntSum::join(older, newer),
            Op::Min | Op::IntMin => [Extreme::<false, true>::join(a as i64, b as i64) as u64, 0],
            _ => [Extreme::<true, true>::join(a as i64, b as i64) as u64, 0],
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn finish(self, whole @ [first, _]: Pair, shift: f64, count: f64) -> Outputs {
        match self.0 {
            Op::Sum => Sum::<false>::finish(f64::from_bits(first), shift, count),
            Op::Mean => Sum::<true>::finish(f64::from_bits(first), shift, count),
            Op::Std => Moments::finish(bytemuck::cast(whole), shift, count),
            Op::IntSum => IntSum::finish(whole, shift, count),
            Op::Min | Op::Max => Extreme::<true, false>::finish(first as i64, shift, count),
            _ => Extreme::<true, true>::finish(first as i64, shift, count),
        }
    }
}

/// The sums for a least-squares line: of times, samples, times squared, and products. Both are shifted.
#[derive(Clone, Copy, Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Regression([f64; 4]);

impl Regression {
    pub fn with(self, nanoseconds: i64, sample: u64, shift: f64) -> Self {
        let (Self([times, samples, squares, products]), t, x) =
            (self, nanoseconds as f64 / 1e9, f64::from_bits(sample) - shift);
        Self([times + t, samples + x, squares + t * t, products + t * x])
    }

    /// The slope through the `count` samples of two parts. It is NaN if they all have one time.
    pub fn slope(self, newer: Self, count: f64) -> f64 {
        let (Self([a, b, c, d]), Self([e, f, g, h])) = (self, newer);
        let (times, samples, squares, products) = (a + e, b + f, c + g, d + h);
        (count * products - times * samples) / (count * squares - times * times)
    }
}
