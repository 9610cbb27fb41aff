//! The few kernels that every family of models is lowered to.

use bytemuck::{Pod, try_cast_slice};

pub use super::real::statistics;
use super::{integer, real};

/// What a layer does. Its number is part of both artefact formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    /// `bias + x * weights`. Its data is the biases, and then the weights of each input in turn.
    Dense,
    /// The same in integers. Its data is a shift; a limit; each output's bias and multiplier in a word; and for each
    /// block of inputs and then each group of the rest, each output's weights.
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
    /// `Int8` and `Relu`.
    Int8Relu,
    /// `Residual`, `Abs` and `Mean`, from integers to a score. Its data is the `f32` that scales the sum.
    MeanError,
    /// `Residual`, `Square` and `Sum`, likewise.
    SquaredError,
    /// `Square` and `Sum`, likewise.
    SquaredLength,
}

impl Kernel {
    /// All of them, by number.
    pub const ALL: [Self; 19] = [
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
        Self::Int8Relu,
        Self::MeanError,
        Self::SquaredError,
        Self::SquaredLength,
    ];

    /// Whether it reads the values of [`integer`], and not `f32`.
    #[inline]
    pub fn reads_integers(self) -> bool {
        self.writes_integers() || matches!(self, Self::MeanError | Self::SquaredError | Self::SquaredLength)
    }

    /// Whether it writes them.
    #[inline]
    pub fn writes_integers(self) -> bool {
        matches!(self, Self::Int8 | Self::Int8Relu)
    }

    /// The words of data that it needs.
    #[inline]
    pub fn data_words(self, inputs: usize, outputs: usize) -> usize {
        match self {
            Self::Dense => outputs + inputs * outputs,
            Self::Int8 | Self::Int8Relu => 2 + (1 + inputs.div_ceil(integer::GROUP)) * outputs,
            Self::Distances => inputs * outputs,
            Self::Affine => 2 * outputs,
            Self::Least | Self::MeanError | Self::SquaredError | Self::SquaredLength => 1,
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

impl Layer<'_> {
    /// Whether it fits a window of `values` values from `channels` inputs.
    pub(super) fn is_well_formed(&self, values: usize, channels: usize) -> bool {
        use Kernel::*;
        match self.kernel {
            Dense | Int8 | Int8Relu | Distances => true,
            Statistics => (self.inputs, self.outputs) == (values, 4 * channels),
            Residual => self.inputs == self.outputs && self.inputs <= values,
            Relu | Abs | Square | Sqrt | Affine => self.inputs == self.outputs,
            Mean | Sum | Max | SoftMin => self.outputs == 1,
            MeanError | SquaredError | SquaredLength => {
                self.outputs == 1
                    && (self.inputs <= values || self.kernel == SquaredLength)
                    && self.data.first().is_some_and(|&factor| integer::is_factor(factor))
            }
            Least => {
                self.outputs == 1
                    && self.data.first().is_some_and(|&count| (1..=self.inputs).contains(&(count as usize)))
            }
        }
    }

    /// Fills `to` from `from`, which it may spoil. Integers have an exponent.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn apply(&self, window: &[u32], from: &mut [u32], to: &mut [u32], exponent: &mut u32) -> Option<()> {
        if !self.kernel.reads_integers() {
            return real::apply(self, try_cast_slice(window).ok()?, cast(from), cast(to));
        }
        let from = cast(from);
        if self.kernel.writes_integers() {
            return integer::dense(
                self.data,
                from,
                cast(to),
                exponent,
                if self.kernel == Kernel::Int8 { i32::MIN } else { 0 },
            );
        }
        if self.kernel != Kernel::SquaredLength {
            let seen = window.get(window.len().checked_sub(from.len())?..)?;
            integer::subtract(from, *exponent, try_cast_slice(seen).ok()?);
        }
        let (total, exponent) = match self.kernel {
            Kernel::MeanError => (integer::magnitudes(from), *exponent),
            _ => (integer::squares(from), 2 * *exponent),
        };
        *to.first_mut()? = integer::score(total, *self.data.first()?, exponent).to_bits();
        Some(())
    }

    /// After [`Self::apply`], the errors that it has found, if it finds any.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn errors<'a>(&self, from: &'a mut [u32], to: &'a mut [u32]) -> Option<&'a [u32]> {
        match self.kernel {
            Kernel::Residual | Kernel::Abs => Some(to),
            Kernel::MeanError | Kernel::SquaredError => Some(from),
            Kernel::Distances => {
                real::subtract_nearest(self, cast(from), cast(to));
                Some(from)
            }
            _ => None,
        }
    }
}

#[inline(always)]
fn cast<T: Pod>(words: &mut [u32]) -> &mut [T] {
    bytemuck::try_cast_slice_mut(words).unwrap_or_default()
}
