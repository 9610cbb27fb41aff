//! The few kernels that every family of models is lowered to.

use bytemuck::{Pod, try_cast_slice};

pub use super::real::statistics;
use super::{HAS_NETWORKS, convolution, forest, integer, real};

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
    /// The sum of the leaves that some decision trees reach: see [`forest`].
    Forest,
    /// See [`convolution`].
    Convolution,
    /// Some of its inputs. Its data is the place of each.
    Pick,
    /// The place of the first of the greatest.
    ArgMax,
    /// `exp(x)`
    Exp,
    /// `ln(x)`
    Ln,
    /// `1 / (1 + exp(-x))`
    Sigmoid,
    /// `tanh(x)`
    Tanh,
    /// `exp(x) / sum(exp(x))`
    Softmax,
    /// Takes its inputs as rows as wide as its outputs, and adds them in turn.
    Add,
    /// Multiplies them likewise.
    Multiply,
    /// Divides the first by the others.
    Divide,
    /// The greatest of each column.
    Greatest,
    /// 1 where the first row is above the second, and else 0.
    Exceeds,
    /// Starts an imported graph, whose inputs are not held within bounds and get no blame. It passes them on if they are
    /// finite. Its data is how many values it can hold aside.
    Graph,
    /// Passes its inputs on, and holds a copy aside. Its data is where.
    Hold,
    /// Its inputs, and then values that are held aside. Its data is where they start.
    Recall,
    /// Ends a graph with the mean of its inputs' errors, and blames them.
    Blamed,
    /// From reals to the values of [`integer`], in a graph.
    ToIntegers,
    /// And back.
    ToReals,
}

impl Kernel {
    /// All of them, by number.
    pub const ALL: [Self; 39] = [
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
        Self::Forest,
        Self::Convolution,
        Self::Pick,
        Self::ArgMax,
        Self::Exp,
        Self::Ln,
        Self::Sigmoid,
        Self::Tanh,
        Self::Softmax,
        Self::Add,
        Self::Multiply,
        Self::Divide,
        Self::Greatest,
        Self::Exceeds,
        Self::Graph,
        Self::Hold,
        Self::Recall,
        Self::Blamed,
        Self::ToIntegers,
        Self::ToReals,
    ];

    /// Whether it reads the values of [`integer`], and not `f32`.
    #[inline]
    pub fn reads_integers(self) -> bool {
        self.is_integer_dense()
            || matches!(self, Self::MeanError | Self::SquaredError | Self::SquaredLength)
            || HAS_NETWORKS && self == Self::ToReals
    }

    /// Whether it writes them.
    #[inline]
    pub fn writes_integers(self) -> bool {
        self.is_integer_dense() || self == Self::ToIntegers
    }

    #[inline]
    fn is_integer_dense(self) -> bool {
        matches!(self, Self::Int8 | Self::Int8Relu)
    }

    /// Whether a board needs the feature `networks` for it.
    #[inline]
    pub fn needs_networks(self) -> bool {
        self as u32 >= Self::Forest as u32
    }

    /// The words of data that it needs. Some say so in the first of them.
    #[inline]
    pub fn data_words(self, inputs: usize, outputs: usize, data: &[u32]) -> usize {
        match self {
            Self::Forest | Self::Convolution => data.first().map_or(1, |&length| length as usize),
            Self::Pick => outputs,
            Self::Graph | Self::Hold | Self::Recall => 1,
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
    /// Whether it fits a window of `values` values from `channels` inputs, and room to hold `held` aside.
    pub(super) fn is_well_formed(&self, values: usize, channels: usize, held: usize) -> bool {
        use Kernel::*;
        let room = held.saturating_sub(self.data.first().map_or(0, |&place| place as usize));
        match self.kernel {
            _ if !HAS_NETWORKS && self.kernel.needs_networks() => false,
            Blamed => self.outputs == 1 && self.inputs <= channels.min(held),
            Forest => forest::is_well_formed(self.data, self.inputs, self.outputs),
            Convolution => convolution::is_well_formed(self.data, self.inputs, self.outputs),
            Pick => self.data.iter().all(|&place| (place as usize) < self.inputs),
            Add | Multiply | Divide | Greatest | Exceeds => {
                (1..=self.inputs).any(|rows| rows * self.outputs == self.inputs)
            }
            Graph => self.inputs == self.outputs && room == 0 && held <= super::network::MAX_HELD,
            Hold => self.inputs == self.outputs && self.inputs <= room,
            Recall => self.inputs < self.outputs && self.outputs - self.inputs <= room,
            Dense | Int8 | Int8Relu | Distances => true,
            Statistics => (self.inputs, self.outputs) == (values, 4 * channels),
            Residual => self.inputs == self.outputs && self.inputs <= values,
            Relu | Abs | Square | Sqrt | Affine | Exp | Ln | Sigmoid | Tanh | Softmax | ToIntegers | ToReals => {
                self.inputs == self.outputs
            }
            Mean | Sum | Max | SoftMin | ArgMax => self.outputs == 1,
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
    pub fn apply(
        &self,
        window: &[u32],
        held: &mut [u32],
        from: &mut [u32],
        to: &mut [u32],
        exponent: &mut u32,
    ) -> Option<()> {
        if !self.kernel.reads_integers() {
            return real::apply(self, try_cast_slice(window).ok()?, cast(held), cast(from), cast(to));
        }
        let from = cast(from);
        if self.kernel.is_integer_dense() {
            return integer::dense(
                self.data,
                from,
                cast(to),
                exponent,
                if self.kernel == Kernel::Int8 { i32::MIN } else { 0 },
            );
        }
        if HAS_NETWORKS && self.kernel == Kernel::ToReals {
            integer::to_reals(from, cast(to), core::mem::take(exponent));
            return Some(());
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
            Kernel::MeanError | Kernel::SquaredError | Kernel::Blamed => Some(from),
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
