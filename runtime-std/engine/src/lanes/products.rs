//! The layers in which every output adds up a term for each input. Nearly all of a network's time is spent here.

use std::ops::Range;

use adp_embedded::model::convolution::Convolution;
use adp_embedded::model::integer::{BLOCK, GROUP, SUM_SHIFT, WEIGHT_ZERO};
use adp_embedded::model::kernel::{Kernel, Layer};
use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::Row;
#[cfg(target_arch = "x86_64")]
use crate::simd::within;

/// The outputs of a panel, whose sums are in registers together, each as [`VECTORS`] vectors. A wide panel's sums and
/// operands just fill sixteen registers. A narrow one's are still enough to hide the latency of an addition.
const WIDE: usize = 6;
pub(super) const NARROW: usize = 4;
const VECTORS: usize = 2;

/// What an input and a weight add to a sum.
#[derive(Clone, Copy)]
pub(super) enum Term {
    Product {
        is_rectified: bool,
    },
    SquaredDifference,
    /// Each is two 16-bit integers, and it adds both products.
    Pairs,
}

/// A layer's outputs, a few at a time. A panel has what their sums start from, and then their weights for each input.
#[derive(Debug, Default)]
pub(super) struct Panels {
    inputs: usize,
    wide: Vec<[u32; WIDE]>,
    /// Up to two, for the last outputs. They are filled up with zeros.
    narrow: Vec<[u32; NARROW]>,
}

impl Panels {
    /// Empty for a layer of another kind.
    pub fn new(layer: &Layer) -> Self {
        let Layer { inputs, outputs, data, .. } = *layer;
        match (layer.kernel, Convolution::new(data)) {
            (Kernel::Dense, _) => Self::of(inputs, outputs, |row, output| data[row * outputs + output]),
            (Kernel::Convolution, Some(it)) => {
                let (filters, data) = (it.filters as usize, &data[Convolution::WORDS..]);
                Self::of((it.taps * it.channels) as usize, filters, |row, filter| data[row * filters + filter])
            }
            (Kernel::Distances, _) => Self::of(inputs, outputs, |row, output| {
                row.checked_sub(1).map_or(0, |input| data[input * outputs + output])
            }),
            (Kernel::Int8 | Kernel::Int8Relu, _) => {
                let bytes: &[u8] = cast_slice(&data[2 + outputs..]);
                let weight = |input: usize, output: usize| {
                    let size = if input < inputs - inputs % BLOCK { BLOCK } else { GROUP };
                    let byte = bytes[(input - input % size) * outputs + output * size + input % size];
                    i16::from(byte) - WEIGHT_ZERO as i16
                };
                Self::of(inputs.div_ceil(2), outputs, |row, output| match row {
                    0 => 1 << (SUM_SHIFT - 1),
                    _ => cast([weight(2 * row - 2, output), weight(2 * row - 1, output)]),
                })
            }
            _ => Self::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.inputs == 0
    }

    /// `word` gives an output's start in row 0, and its weights in those after.
    fn of(inputs: usize, outputs: usize, word: impl Fn(usize, usize) -> u32) -> Self {
        fn cut<const N: usize>(
            outputs: Range<usize>,
            inputs: usize,
            word: impl Fn(usize, usize) -> u32,
        ) -> Vec<[u32; N]> {
            let rows = outputs.step_by(N).flat_map(|first| (0..=inputs).map(move |row| (row, first)));
            rows.map(|(row, first)| std::array::from_fn(|place| word(row, first + place))).collect()
        }
        // Two narrow panels serve a wide one's outputs and one or two more.
        let wide = match outputs % WIDE {
            1 | 2 => (outputs / WIDE).saturating_sub(1),
            _ => (outputs + 1) / WIDE,
        };
        let word = |row, output| if output < outputs { word(row, output) } else { 0 };
        Self { inputs, wide: cut(0..wide * WIDE, inputs, word), narrow: cut(wide * WIDE..outputs, inputs, word) }
    }

    /// Gives each output the sum of its terms for some inputs, from number `first` on.
    #[inline(never)]
    #[rustfmt::skip]
    pub fn add_up(&self, arch: Arch, term: Term, first: usize, from: &[Row], to: &mut [Row]) {
        let mut sums = Sums { panels: self, term, first, from, to };
        match (term, arch) {
            // One instruction gives both products, but pulp has no portable name for it.
            #[cfg(target_arch = "x86_64")]
            (Term::Pairs, Arch::V3(simd)) => within(arch, #[inline(always)] || sums.run(
                #[inline(always)] |word| simd.splat_i32x8(word as i32),
                #[inline(always)] |sum, x, by| {
                    simd.wrapping_add_i32x8(sum, simd.multiply_wrapping_add_adjacent_i16x16(cast(x), cast(by)))
                },
                |sum| sum,
            )),
            #[cfg(target_arch = "x86_64")]
            (Term::Pairs, Arch::V4(simd)) => within(arch, #[inline(always)] || sums.run(
                #[inline(always)] |word| simd.splat_i32x16(word as i32),
                #[inline(always)] |sum, x, by| {
                    simd.wrapping_add_i32x16(sum, simd.multiply_wrapping_add_adjacent_i16x32(cast(x), cast(by)))
                },
                |sum| sum,
            )),
            _ => arch.dispatch(&mut sums),
        }
    }

    /// The same at each position of a convolution. The taps that fall on its padding are left out.
    pub fn convolve(&self, arch: Arch, term: Term, layer: &Layer, from: &[Row], spare: &mut [Row], to: &mut [Row]) {
        let Some(it) = Convolution::new(layer.data) else { return };
        let channels = it.channels as usize;
        for position in 0..it.positions {
            let step = |tap: u32| (position * it.stride + tap * it.dilation).wrapping_sub(it.padding) as usize;
            let mut taps = (0..it.taps).filter(|&tap| step(tap) < it.steps as usize).peekable();
            let first = taps.peek().copied();
            let own = match first {
                Some(first) if it.dilation == 1 => &from[step(first) * channels..][..taps.count() * channels],
                _ => {
                    let rows = taps.flat_map(|tap| &from[step(tap) * channels..][..channels]);
                    let mut count = 0;
                    for row in rows {
                        (spare[count], count) = (*row, count + 1);
                    }
                    &spare[..count]
                }
            };
            let to = &mut to[(position * it.filters) as usize..];
            self.add_up(arch, term, first.unwrap_or(0) as usize * channels, own, to);
        }
    }
}

struct Sums<'a> {
    panels: &'a Panels,
    term: Term,
    first: usize,
    from: &'a [Row],
    to: &'a mut [Row],
}

impl Sums<'_> {
    /// `add` takes a sum, an input and a weight, as vectors.
    #[inline(always)]
    fn run<V: Pod>(&mut self, splat: impl Fn(u32) -> V, add: impl Fn(V, V, V) -> V, finish: impl Fn(V) -> V) {
        let Panels { wide, narrow, .. } = self.panels;
        let done = self.through(wide, 0, &splat, &add, &finish);
        self.through(narrow, done, &splat, &add, &finish);
    }

    /// Takes some panels, whose outputs start at `done`. Gives where they end.
    #[inline(always)]
    fn through<V: Pod, const OUTPUTS: usize>(
        &mut self,
        mut words: &[[u32; OUTPUTS]],
        mut done: usize,
        splat: &impl Fn(u32) -> V,
        add: &impl Fn(V, V, V) -> V,
        finish: &impl Fn(V) -> V,
    ) -> usize {
        let (first, from) = (self.first, self.from);
        while let Some(panel) = words.split_off(..1 + self.panels.inputs) {
            let to = &mut self.to[done..][..OUTPUTS];
            done += OUTPUTS;
            let weights = &panel[1 + first..][..from.len()];
            for part in 0..size_of::<Row>() / size_of::<[V; VECTORS]>() {
                let mut sums = [[V::zeroed(); VECTORS]; OUTPUTS];
                for (sums, start) in sums.iter_mut().zip(&panel[0]) {
                    *sums = [splat(*start); VECTORS];
                }
                for (row, weights) in from.iter().zip(weights) {
                    let inputs: [V; VECTORS] = cast_slice(&row.0)[part];
                    for (sums, weight) in sums.iter_mut().zip(weights) {
                        let weight = splat(*weight);
                        for (sum, input) in sums.iter_mut().zip(&inputs) {
                            *sum = add(*sum, *input, weight);
                        }
                    }
                }
                for (row, sums) in to.iter_mut().zip(&sums) {
                    let own: &mut [V; VECTORS] = &mut cast_slice_mut(&mut row.0)[part];
                    for (own, sum) in own.iter_mut().zip(sums) {
                        *own = finish(*sum);
                    }
                }
            }
        }
        done
    }
}

impl WithSimd for &mut Sums<'_> {
    type Output = ();

    #[inline(always)]
    #[rustfmt::skip]
    fn with_simd<S: Simd>(self, simd: S) {
        let zero = simd.splat_f32s(0.0);
        match self.term {
            Term::Product { is_rectified } => self.run(
                #[inline(always)] |word| simd.splat_f32s(f32::from_bits(word)),
                #[inline(always)] |sum, x, weight| simd.add_f32s(sum, simd.mul_f32s(x, weight)),
                #[inline(always)] |sum| match is_rectified {
                    true => simd.select_f32s(simd.less_than_or_equal_f32s(sum, zero), zero, sum),
                    false => sum,
                },
            ),
            Term::SquaredDifference => self.run(
                #[inline(always)] |word| simd.splat_f32s(f32::from_bits(word)),
                #[inline(always)] |sum, x, point| {
                    let apart = simd.sub_f32s(x, point);
                    simd.add_f32s(sum, simd.mul_f32s(apart, apart))
                },
                |sum| sum,
            ),
            Term::Pairs => self.run(
                |word| [word as i32; 4],
                |sums, x, by| {
                    let both = |x: i32, by: i32| i32::from(x as i16) * i32::from(by as i16) + (x >> 16) * (by >> 16);
                    std::array::from_fn(|lane| sums[lane] + both(x[lane], by[lane]))
                },
                |sums| sums,
            ),
        }
    }
}
