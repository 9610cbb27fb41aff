//! The kernels that classifiers and imported graphs add. Each passes a NaN on, so that it ends as an unknown score.

use super::kernel::{Kernel, Layer};
use super::real::{copy, quotient, rows};
use super::{convolution, forest, integer, network};

/// Fills `to` from `from`.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn apply(layer: &Layer, held: &mut [f32], from: &[f32], to: &mut [f32]) -> Option<()> {
    let place = layer.data.first().map_or(0, |&place| place as usize);
    match layer.kernel {
        Kernel::Forest => forest::apply(layer.data, from, to)?,
        Kernel::Convolution => convolution::apply(layer.data, from, to)?,
        Kernel::Pick => {
            for (to, &place) in to.iter_mut().zip(layer.data) {
                *to = *from.get(place as usize)?;
            }
        }
        Kernel::ArgMax => {
            let (place, most) = greatest(from);
            to.fill(if most.is_nan() { most } else { f64::from(place) as f32 });
        }
        Kernel::Graph => {
            from.iter().all(|x| x.to_bits() << 1 < f32::INFINITY.to_bits() << 1).then_some(())?;
            held.fill(0.0);
            copy(from, to);
        }
        Kernel::Hold => {
            copy(from, held.get_mut(place..)?);
            copy(from, to);
        }
        Kernel::Recall => {
            copy(from, to);
            copy(held.get(place..)?, to.get_mut(from.len()..)?);
        }
        Kernel::ToIntegers => {
            for (to, &x) in bytemuck::try_cast_slice_mut(to).ok()?.iter_mut().zip(from) {
                *to = (!x.is_nan()).then(|| integer::from_real(network::bounded(x)))?;
            }
        }
        Kernel::Add => fold(from, to, |a, b| a + b),
        Kernel::Multiply => fold(from, to, |a, b| a * b),
        Kernel::Divide => fold(from, to, quotient),
        Kernel::Greatest => fold(from, to, |a, b| if b > a || b.is_nan() { b } else { a }),
        Kernel::Exceeds => fold(from, to, |a, b| match a > b {
            true => 1.0,
            false if a <= b => 0.0,
            false => f32::NAN,
        }),
        #[cfg(feature = "transcendental")]
        Kernel::Exp | Kernel::Ln | Kernel::Sigmoid | Kernel::Tanh => {
            to.iter_mut().zip(from).for_each(|(to, &x)| *to = curve(layer.kernel, x));
        }
        #[cfg(feature = "transcendental")]
        Kernel::Softmax => {
            let (most, mut total) = (greatest(from).1, 0.0);
            for (to, x) in to.iter_mut().zip(from) {
                *to = libm::expf(x - most);
                total += *to;
            }
            to.iter_mut().for_each(|to| *to /= total);
        }
        _ => return None,
    }
    Some(())
}

/// The board has one copy of the loop.
#[cfg(target_os = "none")]
#[inline(never)]
fn fold(from: &[f32], to: &mut [f32], join: fn(f32, f32) -> f32) {
    fold_rows(from, to, join);
}

#[cfg(not(target_os = "none"))]
use fold_rows as fold;

#[inline(always)]
fn fold_rows(from: &[f32], to: &mut [f32], join: impl Fn(f32, f32) -> f32) {
    copy(from, to);
    for row in rows(from.get(to.len()..).unwrap_or_default(), to.len().max(1)) {
        to.iter_mut().zip(row).for_each(|(to, &x)| *to = join(*to, x));
    }
}

/// Where the first of the greatest values is, and its value; or a NaN.
#[cfg_attr(not(target_os = "none"), inline(always))]
fn greatest(values: &[f32]) -> (u32, f32) {
    let each = values.iter().enumerate().map(|(place, &x)| (place as u32, x));
    each.fold((0, f32::NEG_INFINITY), |best, next| if next.1 > best.1 || next.1.is_nan() { next } else { best })
}

#[cfg(feature = "transcendental")]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn curve(kernel: Kernel, x: f32) -> f32 {
    match kernel {
        Kernel::Exp => libm::expf(x),
        Kernel::Ln => libm::logf(x),
        Kernel::Sigmoid => 1.0 / (1.0 + libm::expf(-x)),
        // The library's `tanhf` would bring a second exponential. Near 0 this one cancels, and the series serves.
        _ if x.abs() < 0.125 => x + x * (x * x) * (x * x * (2.0 / 15.0) - 1.0 / 3.0),
        _ => (1.0 - 2.0 / (libm::expf(2.0 * x.abs()) + 1.0)).copysign(x),
    }
}

#[cfg(all(test, feature = "transcendental"))]
mod tests {
    use super::*;

    #[test]
    fn the_curves_are_close_at_any_size() {
        for x in (0..=u32::MAX).step_by(40_009).map(f32::from_bits).filter(|x| !x.is_nan()) {
            let wide = f64::from(x);
            for (kernel, exact) in [(Kernel::Tanh, libm::tanh(wide)), (Kernel::Sigmoid, 1.0 / (1.0 + libm::exp(-wide)))]
            {
                assert!((f64::from(curve(kernel, x)) - exact).abs() <= 2e-6 * exact.abs() + 1e-38, "{kernel:?} {x:e}");
            }
        }
    }

    #[test]
    fn a_nan_is_passed_on_wherever_it_is() {
        use Kernel::*;
        for kernel in [ArgMax, Add, Multiply, Divide, Greatest, Exceeds, Softmax] {
            for from in [[f32::NAN, 1.0], [1.0, f32::NAN]] {
                let outputs = if kernel == Softmax { 2 } else { 1 };
                let mut to = [0.0; 2];
                apply(&Layer { kernel, inputs: 2, outputs, data: &[] }, &mut [], &from, &mut to[..outputs]).unwrap();
                assert!(to[0].is_nan(), "{kernel:?} {from:?}");
            }
        }
    }
}
