//! Searches in columns, with the widest vectors that the processor has.

use adp_embedded::Time;
use pulp::{Simd, WithSimd};

use crate::plan::Band;
use crate::simd::{ARCH, wide};

/// What ends a search.
#[derive(Clone, Copy, Debug)]
pub(super) enum Until {
    Outside(Band),
    OtherBits(u64),
    Known,
}

/// The index of the first value that ends the search, or the length.
#[inline]
pub(super) fn find(values: &[f64], until: Until) -> usize {
    match until {
        Until::Outside(band) => ARCH.dispatch(Search(values, band)),
        Until::OtherBits(bits) => ARCH.dispatch(Search(values, bits)),
        Until::Known => values.iter().take_while(|x| x.is_nan()).count(),
    }
}

/// What a search passes over.
trait Passes: Copy {
    fn one(self, value: f64) -> bool;
    fn lanes<S: Simd>(self, simd: S, values: S::f64s) -> S::m64s;
}

impl Passes for Band {
    #[inline(always)]
    fn one(self, value: f64) -> bool {
        self.contains(value)
    }

    #[inline(always)]
    fn lanes<S: Simd>(self, simd: S, values: S::f64s) -> S::m64s {
        let (low, high) = (simd.splat_f64s(self.low), simd.splat_f64s(self.high));
        simd.and_m64s(simd.less_than_or_equal_f64s(low, values), simd.less_than_or_equal_f64s(values, high))
    }
}

impl Passes for u64 {
    #[inline(always)]
    fn one(self, value: f64) -> bool {
        value.to_bits() == self
    }

    #[inline(always)]
    fn lanes<S: Simd>(self, simd: S, values: S::f64s) -> S::m64s {
        simd.equal_u64s(simd.transmute_u64s_f64s(values), simd.splat_u64s(self))
    }
}

struct Search<'a, P>(&'a [f64], P);

impl<P: Passes> WithSimd for Search<'_, P> {
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let (Self(values, passes), lanes) = (self, size_of::<S::f64s>() / size_of::<f64>());
        let (fours, _) = S::as_simd_f64s(values).0.as_chunks::<4>();
        for (index, &[a, b, c, d]) in fours.iter().enumerate() {
            let masks = [passes.lanes(simd, a), passes.lanes(simd, b), passes.lanes(simd, c), passes.lanes(simd, d)];
            if bits::<S>(simd.and_m64s(simd.and_m64s(masks[0], masks[1]), simd.and_m64s(masks[2], masks[3])))
                != (1 << lanes) - 1
            {
                let passed = masks.into_iter().rev().fold(0, |later, mask| later << lanes | bits::<S>(mask));
                return 4 * index * lanes + passed.trailing_ones() as usize;
            }
        }
        let done = 4 * fours.len() * lanes;
        done + values[done..].iter().take_while(|&&value| passes.one(value)).count()
    }
}

/// A bit for each lane. pulp's own `first_true_m64s` counts AVX-512 masks from the wrong end.
#[inline(always)]
fn bits<S: Simd>(mask: S::m64s) -> u64 {
    match bytemuck::bytes_of(&mask) {
        [bits] => u64::from(*bits),
        lanes => {
            lanes.as_chunks::<8>().0.iter().rev().fold(0, |later, lane| later << 1 | u64::from_ne_bytes(*lane) >> 63)
        }
    }
}

/// The shortest and the longest time between neighbours, which must not fall.
pub(super) fn gaps(times: &[Time]) -> (u64, u64) {
    wide(
        #[inline(always)]
        || {
            let gaps = times.iter().zip(times.get(1..).unwrap_or_default()).map(|(a, b)| b.wrapping_sub(*a) as u64);
            gaps.fold((u64::MAX, 0), |(least, most), gap| (least.min(gap), most.max(gap)))
        },
    )
}

/// How many times come before the first gap that is longer than `longest`.
pub(super) fn before_gap(times: &[Time], longest: u64) -> usize {
    let mut done = 1;
    while done < times.len() {
        let chunk = &times[done - 1..times.len().min(done + 128)];
        if gaps(chunk).1 > longest {
            return done + chunk.windows(2).take_while(|pair| pair[1].abs_diff(pair[0]) <= longest).count();
        }
        done += chunk.len() - 1;
    }
    times.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds_every_position(simd: impl Simd) {
        for length in [0, 1, 7, 32, 75] {
            for end in 0..=length {
                let values: Vec<f64> =
                    (0..length).map(|row| if row == end || row == end + 2 { f64::NAN } else { 1.0 }).collect();
                assert_eq!(simd.vectorize(Search(&values, Band { low: 1.0, high: 1.0 })), end);
                assert_eq!(simd.vectorize(Search(&values, 1f64.to_bits())), end);
            }
        }
    }

    #[test]
    fn every_instruction_set_of_this_processor_searches_alike() {
        finds_every_position(pulp::Scalar);
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(finds_every_position);
            pulp::x86::V4::try_new().into_iter().for_each(finds_every_position);
        }
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().into_iter().for_each(finds_every_position);
    }
}
