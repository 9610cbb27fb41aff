//! The kernels in `f32` that read across a vector, or have data for each value.

use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::cast;

use super::{LANES, Row, each, join};
use crate::simd::wide;

type Reals = [f32; LANES];

/// Fills `to`, if the layer has a loop here.
pub(super) fn apply(layer: &Layer, from: &[Row], spare: &mut [Row], to: &mut [Row]) -> Option<()> {
    wide(
        #[inline(always)]
        || {
            match layer.kernel {
                Kernel::Mean | Kernel::Blamed => to[0] = cast(mean(total(from.iter()), from.len())),
                Kernel::Sum => to[0] = cast(total(from.iter())),
                Kernel::Max => to[0] = cast(greatest(from.iter())),
                Kernel::Least => to[0] = cast(least(layer.data[0] as usize, from, spare)),
                Kernel::Statistics => statistics(from, to),
                Kernel::Pick => {
                    for (to, &place) in to.iter_mut().zip(layer.data) {
                        *to = from[place as usize];
                    }
                }
                Kernel::Sqrt => {
                    for (to, &row) in to.iter_mut().zip(from) {
                        let x: Reals = cast(row);
                        *to = cast(each(|lane| x[lane].sqrt()));
                    }
                }
                Kernel::Affine => {
                    let (factors, offsets) = bytemuck::cast_slice::<_, f32>(layer.data).split_at(to.len());
                    for ((to, &row), (factor, offset)) in to.iter_mut().zip(from).zip(factors.iter().zip(offsets)) {
                        let x: Reals = cast(row);
                        *to = cast(each(|lane| x[lane] * factor + offset));
                    }
                }
                _ => return None,
            }
            Some(())
        },
    )
}

/// `Residual`; then `size`, which is `Abs` or `Square`; and then `last`, a `Mean` or a `Sum`.
pub(super) fn error(size: Kernel, last: &Layer, from: &[Row], seen: &[Row], to: &mut Row) {
    #[inline(always)]
    fn total(from: &[Row], seen: &[Row], size: impl Fn(f32) -> f32) -> Reals {
        let mut sums = [0.0; LANES];
        for (&x, &seen) in from.iter().zip(seen) {
            let [x, seen]: [Reals; 2] = [cast(x), cast(seen)];
            sums = each(|lane| sums[lane] + size(x[lane] - seen[lane]));
        }
        sums
    }
    wide(
        #[inline(always)]
        || {
            let from = &from[..last.inputs];
            let sums = if size == Kernel::Abs { total(from, seen, f32::abs) } else { total(from, seen, |x| x * x) };
            *to = cast(if last.kernel == Kernel::Mean { mean(sums, from.len()) } else { sums });
        },
    );
}

#[inline(always)]
fn fold<'a>(rows: impl Iterator<Item = &'a Row>, start: f32, next: impl Fn(f32, f32) -> f32) -> Reals {
    let mut own = [start; LANES];
    for row in rows {
        join(&mut own, row, &next);
    }
    own
}

#[inline(always)]
fn total<'a>(rows: impl Iterator<Item = &'a Row>) -> Reals {
    fold(rows, 0.0, |sum, x| sum + x)
}

#[inline(always)]
fn greatest<'a>(rows: impl Iterator<Item = &'a Row>) -> Reals {
    fold(rows, f32::NEG_INFINITY, |most, x| if x > most { x } else { most })
}

#[inline(always)]
fn mean(sums: Reals, count: usize) -> Reals {
    each(|lane| sums[lane] / count as f32)
}

#[inline(always)]
fn least(count: usize, from: &[Row], spare: &mut [Row]) -> Reals {
    let (left, mut sums) = (&mut spare[..from.len()], [0.0; LANES]);
    left.copy_from_slice(from);
    for _ in 0..count {
        let (mut lowest, mut places) = ([f32::INFINITY; LANES], [0; LANES]);
        for (place, &row) in (0u32..).zip(&*left) {
            let x: Reals = cast(row);
            places = each(|lane| if x[lane] < lowest[lane] { place } else { places[lane] });
            lowest = each(|lane| if x[lane] < lowest[lane] { x[lane] } else { lowest[lane] });
        }
        for (lane, (sum, place)) in sums.iter_mut().zip(places).enumerate() {
            *sum += f32::from_bits(std::mem::replace(&mut left[place as usize].0[lane], f32::INFINITY.to_bits()));
        }
    }
    mean(sums, count)
}

#[inline(always)]
fn statistics(window: &[Row], to: &mut [Row]) {
    let channels = to.len() / 4;
    for channel in 0..channels {
        let (own, count) = (window[channel..].iter().step_by(channels), window.len() / channels);
        let (centre, mut squares) = (mean(total(own.clone()), count), [0.0; LANES]);
        for &row in own.clone() {
            let x: Reals = cast(row);
            squares = each(|lane| squares[lane] + (x[lane] - centre[lane]) * (x[lane] - centre[lane]));
        }
        let variance = mean(squares, count);
        let low = fold(own.clone(), f32::INFINITY, |low, x| if x < low { x } else { low });
        for (row, values) in [centre, each(|lane| variance[lane].sqrt()), low, greatest(own)].into_iter().enumerate() {
            to[row * channels + channel] = cast(values);
        }
    }
}
