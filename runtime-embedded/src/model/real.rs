//! The kernels that work on vectors of `f32`.
//!
//! Every sum runs in the order of its inputs, and loops are vectorised only across outputs, so the width of a
//! processor's vectors changes no bit.

use super::kernel::{Kernel, Layer};

/// Fills `to` from `from`, which it may spoil.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn apply(layer: &Layer, window: &[f32], held: &mut [f32], from: &mut [f32], to: &mut [f32]) -> Option<()> {
    let (reals, width): (&[f32], _) = (bytemuck::try_cast_slice(layer.data).ok()?, to.len().max(1));
    match layer.kernel {
        Kernel::Dense => {
            let (biases, weights) = reals.split_at_checked(width)?;
            copy(biases, to);
            add_products(from, weights, to);
        }
        Kernel::Distances => {
            to.fill(0.0);
            for (&x, row) in from.iter().zip(rows(reals, width)) {
                to.iter_mut().zip(row).for_each(|(sum, point)| *sum += (x - point) * (x - point));
            }
        }
        Kernel::Statistics => statistics(from, to),
        Kernel::Residual => {
            let end = window.get(window.len().checked_sub(width)?..)?;
            to.iter_mut().zip(from.iter().zip(end)).for_each(|(to, (x, seen))| *to = x - seen);
        }
        Kernel::Relu => each(from, to, |x| if x <= 0.0 { 0.0 } else { x }),
        Kernel::Abs => each(from, to, f32::abs),
        Kernel::Square => each(from, to, |x| x * x),
        Kernel::Sqrt => each(from, to, sqrt),
        Kernel::Affine => {
            let (factors, offsets) = reals.split_at_checked(width)?;
            to.iter_mut()
                .zip(from.iter())
                .zip(factors.iter().zip(offsets))
                .for_each(|((to, x), (factor, offset))| *to = x * factor + offset);
        }
        Kernel::Mean | Kernel::Blamed => to.fill(divide(total(from), from.len())),
        Kernel::Sum => to.fill(total(from)),
        Kernel::Max => to.fill(from.iter().fold(f32::NEG_INFINITY, |most, &x| if x > most { x } else { most })),
        Kernel::Least => {
            let (count, mut sum) = (*layer.data.first()?, 0.0);
            for _ in 0..count {
                sum += core::mem::replace(from.get_mut(least(from).0)?, f32::INFINITY);
            }
            to.fill(divide(sum, count as usize));
        }
        #[cfg(feature = "transcendental")]
        Kernel::SoftMin => {
            let low = least(from).1;
            to.fill(low - libm::logf(from.iter().fold(0.0, |sum, x| sum + libm::expf(low - x))));
        }
        _ if super::HAS_NETWORKS => return super::graph::apply(layer, held, from, to),
        _ => return None,
    }
    Some(())
}

/// As many as fit.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn copy(from: &[f32], to: &mut [f32]) {
    each(from, to, |x| x);
}

/// Adds each input times its row of weights.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn add_products(from: &[f32], weights: &[f32], sums: &mut [f32]) {
    for (&x, row) in from.iter().zip(rows(weights, sums.len().max(1))) {
        sums.iter_mut().zip(row).for_each(|(sum, weight)| *sum += x * weight);
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn each(from: &[f32], to: &mut [f32], map: impl Fn(f32) -> f32) {
    to.iter_mut().zip(from).for_each(|(to, &x)| *to = map(x));
}

/// Subtracts from the inputs of a layer of distances the point that was nearest.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn subtract_nearest(layer: &Layer, from: &mut [f32], distances: &[f32]) {
    let nearest = least(distances).0;
    let point = (0..).map_while(|input| layer.data.get(input * distances.len() + nearest));
    from.iter_mut().zip(point).for_each(|(x, &own)| *x -= f32::from_bits(own));
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn total(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |sum, x| sum + x)
}

/// Rounding twice gives the bits of `f32` division, and spares the board that routine.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn quotient(x: f32, by: f32) -> f32 {
    // The optimiser would make it a division of `f32` again.
    let by = if cfg!(target_os = "none") { core::hint::black_box(f64::from(by)) } else { f64::from(by) };
    (f64::from(x) / by) as f32
}

#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
fn divide(x: f32, count: usize) -> f32 {
    quotient(x, f64::from(count as u32) as f32)
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn sqrt(x: f32) -> f32 {
    if cfg!(target_os = "none") { small_sqrt(x) } else { libm::sqrtf(x) }
}

/// The same bits as the library's, in a third of the flash.
#[inline(never)]
fn small_sqrt(x: f32) -> f32 {
    match x.to_bits() {
        1..0x7f80_0000 => {}
        0x8000_0001.. => return f32::NAN,
        _ => return x,
    }
    // As an `f64`, a subnormal has its leading one too.
    let wide = (f64::from(x).to_bits() >> 29) as u32;
    let power = (f64::from(x).to_bits() >> 52) as u32 - (1023 - 2 * 127);
    let (mut rest, mut root) = ((wide & 0x7f_ffff | 1 << 23) << (1 + power % 2), 0u32);
    for place in (0..25).rev() {
        let tried = 2 * root + (1 << place);
        if tried <= rest {
            (rest, root) = (rest - tried, root | 1 << place);
        }
        rest *= 2;
    }
    // The root has one bit to spare, which rounds it, and a leading one, which adds to the power.
    f32::from_bits(root.div_ceil(2) + ((power / 2 - 1) << 23))
}

/// Where the first of the least values is, and its value.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn least(values: &[f32]) -> (usize, f32) {
    values.iter().copied().enumerate().fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}

/// [`Kernel::Statistics`], of as many inputs as `to` has room for.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn statistics(window: &[f32], to: &mut [f32]) {
    let channels = (to.len() / 4).max(1);
    for channel in 0..channels {
        // With a plain sum, the optimiser would count the rows by a division, which the board has only in software.
        let places = || core::iter::successors(Some(channel), |place| Some(place.saturating_add(channels)));
        let own = || places().map_while(|place| window.get(place).copied());
        let (mut count, mut sum, mut low, mut high) = (0, 0.0, f32::INFINITY, f32::NEG_INFINITY);
        for x in own() {
            (count, sum) = (count + 1, sum + x);
            (low, high) = (if x < low { x } else { low }, if x > high { x } else { high });
        }
        let mean = divide(sum, count);
        let deviation = sqrt(divide(own().fold(0.0, |sum, x| sum + (x - mean) * (x - mean)), count));
        for (row, &value) in [mean, deviation, low, high].iter().enumerate() {
            to.get_mut(row * channels + channel).into_iter().for_each(|slot| *slot = value);
        }
    }
}

/// As `chunks_exact`, which would bring a division and a panic into the firmware.
#[inline(always)]
pub(super) fn rows(mut values: &[f32], width: usize) -> impl Iterator<Item = &[f32]> {
    core::iter::from_fn(move || values.split_off(..width))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_board_s_root_and_quotient_are_those_of_f32() {
        let edges = [0.0, -0.0, 1e-45, 1f32.next_down(), 4f32.next_down(), f32::MAX, f32::INFINITY, f32::NEG_INFINITY];
        for (index, x) in (0..=u32::MAX).step_by(4_099).map(f32::from_bits).chain(edges).enumerate() {
            let (count, known) = (1 + index % 4_096, |x: f32| (!x.is_nan()).then_some(x.to_bits()));
            assert_eq!(known(small_sqrt(x)), known(libm::sqrtf(x)), "{x:e}");
            assert_eq!(known(divide(x, count)), known(x / count as f32), "{x:e} / {count}");
        }
    }
}
