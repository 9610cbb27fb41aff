//! Which inputs a score is mostly owed to.
//!
//! An input's share is of the squared error: of the reconstruction or forecast, of the statistics, or from the nearest
//! stored window. A model without such an error gives shares of the squared distance from the training mean.

use super::kernel::{Kernel, Layer, least};
use crate::value::Value;

/// Up to three inputs with their shares in per cent, largest first, in 16 bits each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blame(u64);

impl Blame {
    /// Sets the shares from errors that take the inputs in turn. One input needs none.
    #[inline(always)]
    pub(super) fn weigh(shares: &mut [f32], mut errors: impl Iterator<Item = f32>) {
        shares.fill(0.0);
        while shares.len() > 1
            && shares.iter_mut().all(|share| errors.next().map(|error| *share += error * error).is_some())
        {}
    }

    /// Sets the shares from a layer's outputs, if they are errors.
    #[inline(always)]
    pub(super) fn follow(shares: &mut [f32], layer: &Layer, window: &[f32], outputs: &[f32]) {
        match layer.kernel {
            Kernel::Residual | Kernel::Abs => Self::weigh(shares, outputs.iter().copied()),
            Kernel::Distances if shares.len() > 1 => {
                let nearest = least(outputs).0;
                let point = layer.data.chunks_exact(layer.outputs.max(1)).filter_map(|row| row.get(nearest));
                Self::weigh(shares, window.iter().zip(point).map(|(x, &own)| x - f32::from_bits(own)));
            }
            _ => {}
        }
    }

    #[inline(always)]
    pub(super) fn new(shares: &mut [f32]) -> Self {
        if shares.len() == 1 {
            return Self(0);
        }
        let (total, mut packed) = (shares.iter().fold(0.0, |sum, share| sum + share), 0);
        shares.iter_mut().for_each(|share| *share = -*share);
        for place in 0..3 {
            let (input, share) = least(shares);
            packed |= ((input as u64) << 8 | u64::from((0.5 - 100.0 * (share / total)) as u8)) << (16 * place);
            shares.get_mut(input).into_iter().for_each(|share| *share = 0.0);
        }
        Self(packed)
    }

    /// As the second output of a model's node.
    #[inline(always)]
    pub fn to_value(self) -> Value {
        Value::real(self.0 as f64)
    }

    /// From such an output.
    pub fn from_value(value: Value) -> Self {
        Self(value.as_real() as u64)
    }

    /// Each input's index, and its share in per cent.
    pub fn shares(self) -> impl Iterator<Item = (usize, u8)> {
        let parts = (0..3).map(move |place| self.0 >> (16 * place));
        parts.map(|part| (usize::from((part >> 8) as u8), part as u8)).filter(|(_, share)| *share > 0)
    }
}
