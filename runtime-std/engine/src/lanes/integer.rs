//! The kernels of `precision: int8`, around their products.
//!
//! Each lane has its own exponent and shifts. Nearly always they are alike, and then one register serves all.

use adp_embedded::model::integer::{self, MULTIPLIER_BITS, NO_LIMIT};
use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::cast;
use pulp::Arch;

use super::products::{Panels, Term};
use super::{LANES, Row, each, join};
use crate::simd::wide;

type Ints = [i32; LANES];
type Counts = [u32; LANES];

/// An `Int8` or an `Int8Relu`. Updates the exponents.
pub(super) fn dense(
    arch: Arch,
    layer: &Layer,
    panels: &Panels,
    from: &[Row],
    spare: &mut [Row],
    to: &mut [Row],
    exponents: &mut Counts,
) {
    let (shift, limit, pairs) = (layer.data[0], layer.data[1], &mut spare[..from.len().div_ceil(2)]);
    wide(
        #[inline(always)]
        || {
            if limit < NO_LIMIT && *exponents == [exponents[0]; LANES] {
                let (limit, mut exponent) = (integer::scaled_limit(limit, exponents[0]), exponents[0]);
                let dropped = integer::excess(limit, || 0);
                let shift = integer::next_shift(shift, dropped, &mut exponent);
                narrow(from, pairs, |_| [limit, dropped]);
                panels.add_up(arch, Term::Pairs, 0, pairs, to);
                rescale(layer, to, |_| [shift, exponent]);
                *exponents = [exponent; LANES];
                return;
            }
            let (mut edges, mut own) = ([0; LANES], *exponents);
            for row in from {
                join(&mut edges, row, |bits, x| bits | integer::edges(x));
            }
            let limits = each(|lane| integer::scaled_limit(limit, own[lane]));
            let dropped = each(|lane| integer::excess(limits[lane], || edges[lane]));
            let shifts = each(|lane| integer::next_shift(shift, dropped[lane], &mut own[lane]));
            narrow(from, pairs, |lane| [limits[lane], dropped[lane]]);
            panels.add_up(arch, Term::Pairs, 0, pairs, to);
            rescale(layer, to, |lane| [shifts[lane], own[lane]]);
            *exponents = own;
        },
    );
}

/// A dense layer's inputs, two in a word, from each lane's limit and the bits that it drops.
#[inline(always)]
fn narrow(from: &[Row], pairs: &mut [Row], settings: impl Fn(usize) -> [u32; 2]) {
    let narrowed = |x: &Ints, lane: usize| {
        let [limit, dropped] = settings(lane);
        x[lane].min(limit as i32).max(!limit as i32) >> dropped
    };
    let (twos, odd) = from.as_chunks();
    for (pair, &[low, high]) in pairs.iter_mut().zip(twos) {
        let [low, high]: [Ints; 2] = [cast(low), cast(high)];
        *pair = cast(each(|lane| narrowed(&low, lane) & 0xffff | narrowed(&high, lane) << 16));
    }
    if let [low] = *odd {
        let low: Ints = cast(low);
        pairs[twos.len()] = cast(each(|lane| narrowed(&low, lane) & 0xffff));
    }
}

/// From a dense layer's sums to its outputs, by each lane's shift and exponent.
#[inline(always)]
fn rescale(layer: &Layer, sums: &mut [Row], settings: impl Fn(usize) -> [u32; 2]) {
    let least = if layer.kernel == Kernel::Int8 { i32::MIN } else { 0 };
    for (row, &word) in sums[..layer.outputs].iter_mut().zip(&layer.data[2..]) {
        let sums: Ints = cast(*row);
        *row = cast(each(|lane| {
            let [shift, exponent] = settings(lane);
            integer::rescaled(sums[lane], word, shift, MULTIPLIER_BITS + exponent, least)
        }));
    }
}

/// The scores of a `MeanError`, a `SquaredError` or a `SquaredLength`.
pub(super) fn error(layer: &Layer, from: &[Row], seen: &[Row], exponents: Counts) -> Row {
    wide(
        #[inline(always)]
        || {
            let size =
                |x: u32, seen: u32, lane: usize| (x as i32).wrapping_sub(seen as i32 >> exponents[lane]).unsigned_abs();
            if layer.kernel == Kernel::MeanError {
                // The sum of the high halves tells how often the whole sum has wrapped, in vectors half as wide.
                let (mut wrapped, mut highs) = ([0u32; LANES], [0u32; LANES]);
                for (&x, &seen) in from.iter().zip(seen) {
                    let errors = each(|lane| size(x.0[lane], seen.0[lane], lane));
                    wrapped = each(|lane| wrapped[lane].wrapping_add(errors[lane]));
                    highs = each(|lane| highs[lane] + (errors[lane] >> 16));
                }
                return cast(each(|lane| {
                    let lows = wrapped[lane].wrapping_sub(highs[lane] << 16);
                    integer::score((u64::from(highs[lane]) << 16) + u64::from(lows), layer.data[0], exponents[lane])
                }));
            }
            let mut totals = [0u64; LANES];
            for (place, &x) in from.iter().enumerate() {
                let seen = if layer.kernel == Kernel::SquaredLength { Row([0; LANES]) } else { seen[place] };
                let errors = each(|lane| size(x.0[lane], seen.0[lane], lane));
                totals = each(|lane| totals[lane].saturating_add(u64::from(errors[lane]) * u64::from(errors[lane])));
            }
            cast(each(|lane| integer::score(totals[lane], layer.data[0], 2 * exponents[lane])))
        },
    )
}
