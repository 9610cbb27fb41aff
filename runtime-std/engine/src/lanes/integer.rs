//! The kernels of `precision: int8`, around their products. Each lane has its own exponent.

use adp_embedded::model::integer::{self, MULTIPLIER_BITS, NO_LIMIT};
use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::cast;

use super::{LANES, Row, each, join};
use crate::simd::wide;

type Ints = [i32; LANES];
type Counts = [u32; LANES];

/// A dense layer's inputs, two in a word, and the shifts of its sums. Updates the exponents.
pub(super) fn narrow<'a>(
    layer: &Layer,
    from: &[Row],
    pairs: &'a mut [Row],
    exponents: &mut Counts,
) -> (&'a [Row], Counts) {
    let (shift, limit, pairs) = (layer.data[0], layer.data[1], &mut pairs[..from.len().div_ceil(2)]);
    let shifts = wide(
        #[inline(always)]
        || {
            let mut edges = [0; LANES];
            for row in if limit < NO_LIMIT { &[] } else { from } {
                join(&mut edges, row, |bits, x| bits | integer::edges(x));
            }
            let limits = each(|lane| integer::scaled_limit(limit, exponents[lane]));
            let dropped = each(|lane| integer::excess(limits[lane], || edges[lane]));
            for (pair, two) in pairs.iter_mut().zip(from.chunks(2)) {
                let [low, high]: [Ints; 2] = [cast(two[0]), two.get(1).map_or([0; LANES], |&row| cast(row))];
                let narrowed = |x: &Ints, lane: usize| integer::narrowed(x[lane], limits[lane], dropped[lane]);
                *pair = cast(each(|lane| narrowed(&low, lane) & 0xffff | narrowed(&high, lane) << 16));
            }
            each(|lane| integer::next_shift(shift, dropped[lane], &mut exponents[lane]))
        },
    );
    (pairs, shifts)
}

/// From a dense layer's sums to its outputs.
pub(super) fn rescale(layer: &Layer, sums: &mut [Row], shifts: Counts, exponents: Counts) {
    let least = if layer.kernel == Kernel::Int8 { i32::MIN } else { 0 };
    wide(
        #[inline(always)]
        || {
            let (shifts, bias_shifts) = (shifts, each(|lane| MULTIPLIER_BITS + exponents[lane]));
            for (row, &word) in sums.iter_mut().zip(&layer.data[2..]) {
                let sums: Ints = cast(*row);
                *row = cast(each(|lane| integer::rescaled(sums[lane], word, shifts[lane], bias_shifts[lane], least)));
            }
        },
    );
}

/// The scores of a `MeanError`, a `SquaredError` or a `SquaredLength`.
pub(super) fn error(layer: &Layer, from: &[Row], seen: &[Row], exponents: Counts) -> Row {
    wide(
        #[inline(always)]
        || {
            let (mut totals, is_mean) = ([0u64; LANES], layer.kernel == Kernel::MeanError);
            for (place, &row) in from.iter().enumerate() {
                let seen: Ints = if layer.kernel == Kernel::SquaredLength { [0; LANES] } else { cast(seen[place]) };
                let x: Ints = cast(row);
                let errors = each(|lane| x[lane].wrapping_sub(seen[lane] >> exponents[lane]).unsigned_abs());
                totals = match is_mean {
                    true => each(|lane| totals[lane] + u64::from(errors[lane])),
                    false => {
                        each(|lane| totals[lane].saturating_add(u64::from(errors[lane]) * u64::from(errors[lane])))
                    }
                };
            }
            let power = if is_mean { 1 } else { 2 };
            cast(each(|lane| integer::score(totals[lane], layer.data[0], power * exponents[lane])))
        },
    )
}
