//! The few kernels that every family of models is lowered to. They work on vectors of `f32`.
//!
//! Every sum runs in the order of its inputs, and loops are vectorised only across outputs, so the width of a
//! processor's vectors changes no bit.

/// What a layer does. Its number is part of both artefact formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// `bias + x * weights`. Its data is the biases, and then the weights of each input in turn.
    Dense,
    /// The same in 8 bits: the inputs' factor; each output's step; the biases; the weights, four to a word.
    Int8,
    /// The squared distance to each of some points. Its data is their first coordinates, then their second, and so on.
    Distances,
    /// Over the window: each input's mean, then its deviation, its least and its greatest.
    Statistics,
    /// Subtracts the end of the window.
    Residual,
    /// `max(x, 0)`
    Relu,
    /// `abs(x)`
    Abs,
    /// `x * x`
    Square,
    /// `sqrt(x)`
    Sqrt,
    /// `x * factor + offset`. Its data is the factors, and then the offsets.
    Affine,
    /// The mean.
    Mean,
    /// The sum.
    Sum,
    /// The greatest.
    Max,
    /// The mean of the `data` least.
    Least,
    /// `-ln(sum(exp(-x)))`
    SoftMin,
}

impl Kernel {
    /// All of them, by number.
    pub const ALL: [Self; 15] = [
        Self::Dense,
        Self::Int8,
        Self::Distances,
        Self::Statistics,
        Self::Residual,
        Self::Relu,
        Self::Abs,
        Self::Square,
        Self::Sqrt,
        Self::Affine,
        Self::Mean,
        Self::Sum,
        Self::Max,
        Self::Least,
        Self::SoftMin,
    ];

    /// The words of data that it needs.
    pub fn data_words(self, inputs: usize, outputs: usize) -> usize {
        match self {
            Self::Dense => outputs + inputs * outputs,
            Self::Int8 => 1 + 2 * outputs + (inputs * outputs).div_ceil(4),
            Self::Distances => inputs * outputs,
            Self::Affine => 2 * outputs,
            Self::Least => 1,
            _ => 0,
        }
    }
}

/// One step of a network. It reads the first `inputs` results of the one before.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Layer<'a> {
    pub kernel: Kernel,
    pub inputs: usize,
    pub outputs: usize,
    pub data: &'a [u32],
}

/// The nearest whole number from -127 to 127, with halves to the even one.
#[inline(always)]
pub fn quantise(x: f32) -> i32 {
    const SHIFTER: f32 = 12_582_912.0;
    (x.clamp(-127.0, 127.0) + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()) as i32
}

#[inline(always)]
fn total(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |sum, x| sum + x)
}

/// Where the first of the least values is, and its value.
#[inline(always)]
pub(super) fn least(values: &[f32]) -> (usize, f32) {
    values.iter().copied().enumerate().fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}

impl Layer<'_> {
    /// Whether it fits a window of `values` values from `channels` inputs.
    pub(super) fn is_well_formed(&self, values: usize, channels: usize) -> bool {
        use Kernel::*;
        match self.kernel {
            Dense | Int8 | Distances => true,
            Statistics => (self.inputs, self.outputs) == (values, 4 * channels),
            Residual => self.inputs == self.outputs && self.inputs <= values,
            Relu | Abs | Square | Sqrt | Affine => self.inputs == self.outputs,
            Mean | Sum | Max | SoftMin => self.outputs == 1,
            Least => {
                self.outputs == 1
                    && self.data.first().is_some_and(|&count| (1..=self.inputs).contains(&(count as usize)))
            }
        }
    }

    /// Fills `to` from `from`, which it may spoil.
    #[inline(always)]
    pub(super) fn apply(&self, window: &[f32], from: &mut [f32], to: &mut [f32]) -> Option<()> {
        let (reals, width): (&[f32], _) = (bytemuck::try_cast_slice(self.data).ok()?, to.len().max(1));
        match self.kernel {
            Kernel::Dense => {
                let (biases, weights) = reals.split_at_checked(width)?;
                to.iter_mut().zip(biases).for_each(|(sum, bias)| *sum = *bias);
                for (&x, row) in from.iter().zip(weights.chunks_exact(width)) {
                    to.iter_mut().zip(row).for_each(|(sum, weight)| *sum += x * weight);
                }
            }
            Kernel::Int8 => int8(reals, from, to)?,
            Kernel::Distances => {
                to.fill(0.0);
                for (&x, row) in from.iter().zip(reals.chunks_exact(width)) {
                    to.iter_mut().zip(row).for_each(|(sum, point)| *sum += (x - point) * (x - point));
                }
            }
            Kernel::Statistics => statistics(from, to),
            Kernel::Residual => {
                let end = window.get(window.len().checked_sub(width)?..)?;
                to.iter_mut().zip(from.iter().zip(end)).for_each(|(to, (x, seen))| *to = x - seen);
            }
            Kernel::Relu => each(from, to, |x| if x > 0.0 { x } else { 0.0 }),
            Kernel::Abs => each(from, to, f32::abs),
            Kernel::Square => each(from, to, |x| x * x),
            Kernel::Sqrt => each(from, to, libm::sqrtf),
            Kernel::Affine => {
                let (factors, offsets) = reals.split_at_checked(width)?;
                to.iter_mut()
                    .zip(from.iter())
                    .zip(factors.iter().zip(offsets))
                    .for_each(|((to, x), (factor, offset))| *to = x * factor + offset);
            }
            Kernel::Mean => to.fill(total(from) / from.len() as f32),
            Kernel::Sum => to.fill(total(from)),
            Kernel::Max => to.fill(from.iter().fold(f32::NEG_INFINITY, |most, &x| if x > most { x } else { most })),
            Kernel::Least => {
                let (count, mut sum) = (*self.data.first()?, 0.0);
                for _ in 0..count {
                    sum += core::mem::replace(from.get_mut(least(from).0)?, f32::INFINITY);
                }
                to.fill(sum / count as f32);
            }
            Kernel::SoftMin => {
                let low = least(from).1;
                to.fill(low - libm::logf(from.iter().fold(0.0, |sum, x| sum + libm::expf(low - x))));
            }
        }
        Some(())
    }
}

#[inline(always)]
fn each(from: &[f32], to: &mut [f32], map: impl Fn(f32) -> f32) {
    to.iter_mut().zip(from).for_each(|(to, &x)| *to = map(x));
}

#[inline(always)]
fn int8(data: &[f32], from: &[f32], to: &mut [f32]) -> Option<()> {
    let ((factor, data), width) = (data.split_first()?, to.len().max(1));
    let (steps, data) = data.split_at_checked(width)?;
    let (biases, weights) = data.split_at_checked(width)?;
    let (weights, sums): (&[i8], &mut [i32]) =
        (bytemuck::try_cast_slice(weights).ok()?, bytemuck::try_cast_slice_mut(to).ok()?);
    sums.fill(0);
    for (&x, row) in from.iter().zip(weights.chunks_exact(width)) {
        let x = quantise(x * factor);
        sums.iter_mut().zip(row).for_each(|(sum, &weight)| *sum = sum.wrapping_add(x.wrapping_mul(weight.into())));
    }
    for (sum, (step, bias)) in sums.iter_mut().zip(steps.iter().zip(biases)) {
        *sum = (*sum as f32 * step + bias).to_bits() as i32;
    }
    Some(())
}

/// [`Kernel::Statistics`], of as many inputs as `to` has room for.
#[inline(always)]
pub fn statistics(window: &[f32], to: &mut [f32]) {
    let channels = (to.len() / 4).max(1);
    let count = (window.len() / channels) as f32;
    for channel in 0..channels {
        let own = || window.chunks_exact(channels).filter_map(|row| row.get(channel).copied());
        let mean = own().fold(0.0, |sum, x| sum + x) / count;
        let deviation = libm::sqrtf(own().fold(0.0, |sum, x| sum + (x - mean) * (x - mean)) / count);
        let low = own().fold(f32::INFINITY, |low, x| if x < low { x } else { low });
        let high = own().fold(f32::NEG_INFINITY, |high, x| if x > high { x } else { high });
        for (row, value) in to.chunks_exact_mut(channels).zip([mean, deviation, low, high]) {
            row.get_mut(channel).into_iter().for_each(|slot| *slot = value);
        }
    }
}
