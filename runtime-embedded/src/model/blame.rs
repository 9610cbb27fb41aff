//! Which inputs a score is mostly owed to.
//!
//! An input's share is of the squared error: of the reconstruction or forecast, of the statistics, or from the nearest
//! stored window. A model without such an error gives shares of the squared distance from the training mean.

use crate::value::Value;

/// Up to three inputs with their shares in per cent, largest first, in 16 bits each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Blame(u64);

/// The bits that the largest error is scaled to, and those that its square gives up so that a window's sum fits.
const ERROR_BITS: u32 = 13;
const SQUARE_SHIFT: u32 = 8;

impl Blame {
    /// From errors that take the inputs in turn, and are `i32` or `f32`. Neither needs floating point here.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn new(shares: &mut [u32], errors: &[u32], is_integer: bool) -> Self {
        let magnitude = |error: u32| match is_integer {
            true => (error as i32).unsigned_abs(),
            // Every NaN counts as infinity, so that its payload does not show.
            false => (error << 1 >> 1).min(f32::INFINITY.to_bits()),
        };
        let largest = errors.iter().fold(0, |largest, &error| magnitude(error).max(largest));
        if largest == 0 {
            return Self(0);
        }
        let (room, mut total, mut input) = (largest.leading_zeros(), 0, 0);
        shares.fill(0);
        for error in errors.iter().map(|&error| magnitude(error)) {
            let aligned = match is_integer {
                true => error << room,
                false => (error << 8 | 1 << 31) >> ((largest >> 23) - (error >> 23)).min(31),
            };
            let scaled = aligned >> (u32::BITS - ERROR_BITS);
            let square = (scaled * scaled) >> SQUARE_SHIFT;
            shares.get_mut(input).into_iter().for_each(|share| *share += square);
            total += square;
            input = if input + 1 < shares.len() { input + 1 } else { 0 };
        }
        let mut packed = 0;
        for place in 0..3 {
            let first_largest = shares.iter_mut().enumerate().reduce(|best, it| if it.1 > best.1 { it } else { best });
            let part =
                first_largest.map_or(0, |(input, share)| (input as u32) << 8 | per_cent(core::mem::take(share), total));
            packed |= u64::from(part) << (16 * place);
        }
        Self(packed)
    }

    /// As the second output of a model's node.
    #[inline(always)]
    pub fn to_value(self) -> Value {
        Value::real(self.0 as i64 as f64)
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

/// Rounded, and bit by bit, as the board has no division.
fn per_cent(share: u32, total: u32) -> u32 {
    // Without their low bits, a hundred times the shares fit.
    let (share, total) = (share >> 6, total >> 6);
    (0..7).rev().fold(0, |found, bit| {
        let tried = found | 1 << bit;
        if tried * total - total / 2 <= 100 * share { tried } else { found }
    })
}
