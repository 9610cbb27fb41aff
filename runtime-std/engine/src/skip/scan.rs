//! Searches in columns, with the widest vectors that the processor has.

use std::ops::Range;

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

impl Until {
    pub const UNKNOWN: Self = Self::Outside(Band::KNOWN);

    /// Any change from a real, or from unknown.
    pub fn other_than(value: f64) -> Self {
        if value.is_nan() { Self::Known } else { Self::OtherBits(value.to_bits()) }
    }
}

/// The index of the first value that ends the search, or the length.
#[inline]
pub(super) fn find(values: &[f64], until: Until) -> usize {
    match until {
        Until::Outside(band) => ARCH.dispatch(Search(values, band)),
        Until::OtherBits(bits) => ARCH.dispatch(Search(values, bits)),
        Until::Known => ARCH.dispatch(Search(values, Unknown)),
    }
}

/// The stretches of known values. There is no search if all are known to be.
pub(super) fn known(values: &[f64], is_known: bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = if is_known { end } else { end + find(&values[end..], Until::Known) };
        end = if is_known { values.len() } else { start + find(&values[start..], Until::UNKNOWN) };
        (start < end).then_some(start..end)
    })
}

/// A column whose exits are being listed.
#[derive(Default)]
pub(super) struct Scanned<'a> {
    values: &'a [f64],
    /// The value at the last exit.
    last: f64,
    /// Each row that is outside the band of the row before, and then the number of rows.
    pub exits: Vec<u32>,
    pub is_known: bool,
}

impl<'a> Scanned<'a> {
    /// Takes a column, and the value that its node had before.
    pub fn start(&mut self, values: &'a [f64], before: f64) {
        (self.values, self.last, self.is_known) = (values, before, values.first().is_none_or(|first| !first.is_nan()));
        self.exits.clear();
    }
}

/// Lists the exits of columns of one length, side by side. `band` gives a column's band around a value.
pub(super) fn list_exits<const N: usize>(columns: &mut [Scanned; N], band: impl Fn(usize, f64) -> Band) {
    struct List<'a, 'b, const N: usize, F>(&'a mut [Scanned<'b>; N], F);
    impl<const N: usize, F: Fn(usize, f64) -> Band> WithSimd for List<'_, '_, N, F> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(columns, band) = self;
            let (rows, mut start) = (columns[0].values.len(), 0);
            let mut bands: [Band; N] = std::array::from_fn(|index| band(index, columns[index].last));
            while start < rows {
                let (mut later, mut all) = ([&[][..]; N], (rows - start) / STRIDE);
                for index in 0..N {
                    later[index] = &columns[index].values[start..].as_chunks().0[..all];
                }
                #[allow(clippy::needless_range_loop, reason = "it is the place in every column")]
                for stride in 0..all {
                    let mut mask = passes(simd, bands[0], &later[0][stride]);
                    for index in 1..N {
                        mask = simd.and_m64s(mask, passes(simd, bands[index], &later[index][stride]));
                    }
                    if !is_all(simd, mask) {
                        all = stride;
                        break;
                    }
                }
                let rows = start + all * STRIDE..rows.min(start + (all + 1) * STRIDE);
                for (index, column) in columns.iter_mut().enumerate() {
                    let values = &column.values[rows.clone()];
                    if let Some(values) = values.first_chunk()
                        && is_all(simd, passes(simd, bands[index], values))
                    {
                        continue;
                    }
                    for (row, &value) in rows.clone().zip(values) {
                        if !(bands[index].contains(value) || value.is_nan() && column.last.is_nan()) {
                            column.exits.push(row as u32);
                            (column.last, bands[index]) = (value, band(index, value));
                            column.is_known &= !value.is_nan();
                        }
                    }
                }
                start = rows.end;
            }
            columns.iter_mut().for_each(|column| column.exits.push(rows as u32));
        }
    }
    ARCH.dispatch(List(columns, band));
}

/// Rows of each column that are tested at once.
const STRIDE: usize = 16;

/// The lanes in which all of some values are in a band.
#[inline(always)]
fn passes<S: Simd>(simd: S, band: Band, values: &[f64; STRIDE]) -> S::m64s {
    let vectors = S::as_simd_f64s(values).0;
    let mut mask = band.lanes(simd, vectors[0]);
    for vector in &vectors[1..] {
        mask = simd.and_m64s(mask, band.lanes(simd, *vector));
    }
    mask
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

#[derive(Clone, Copy)]
struct Unknown;

impl Passes for Unknown {
    #[inline(always)]
    fn one(self, value: f64) -> bool {
        value.is_nan()
    }

    #[inline(always)]
    fn lanes<S: Simd>(self, simd: S, values: S::f64s) -> S::m64s {
        simd.not_m64s(simd.equal_f64s(values, values))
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
            if !is_all(simd, simd.and_m64s(simd.and_m64s(masks[0], masks[1]), simd.and_m64s(masks[2], masks[3]))) {
                let passed = masks.into_iter().rev().fold(0, |later, mask| later << lanes | bits::<S>(mask));
                return 4 * index * lanes + passed.trailing_ones() as usize;
            }
        }
        let done = 4 * fours.len() * lanes;
        done + values[done..].iter().take_while(|&&value| passes.one(value)).count()
    }
}

#[inline(always)]
fn is_all<S: Simd>(simd: S, mask: S::m64s) -> bool {
    bytemuck::bytes_of(&mask) == bytemuck::bytes_of(&simd.equal_u64s(simd.splat_u64s(0), simd.splat_u64s(0)))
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
