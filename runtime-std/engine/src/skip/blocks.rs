//! A window of steady length, several blocks at a time.
//!
//! A *block* is the rows from one flip to the next. Its sums are a chain that must be added in order, but it needs
//! only its own samples and those of the block before. So each lane of a vector takes blocks of its own.

use std::cell::Cell;
use std::ops::Range;

use adp_embedded::Op;
use adp_embedded::past::fold;
use pulp::{Simd, WithSimd};

/// The most lanes that a vector has.
const LANES: usize = 8;

/// Whether [`Blocks`] can compute an operator.
pub(super) fn has(op: Op) -> bool {
    matches!(op, Op::Sum | Op::Mean | Op::Std | Op::Min | Op::Max)
}

/// Some rows to compute, the first of which flips.
pub(super) struct Blocks<'a> {
    pub op: Op,
    /// Those of the first row's window must be there too, and one after the last row.
    pub samples: &'a [f64],
    /// A whole number of blocks.
    pub rows: Range<usize>,
    /// The samples in a window, and so the rows in a block.
    pub length: usize,
    pub outputs: [&'a mut [f64]; 2],
    pub fronts: &'a mut Vec<f64>,
}

impl WithSimd for Blocks<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.op {
            Op::Sum => self.run(Folds(simd, Op::Sum)),
            Op::Mean => self.run(Folds(simd, Op::Mean)),
            Op::Std => self.run(Folds(simd, Op::Std)),
            Op::Min => self.run(Folds(simd, Op::Min)),
            _ => self.run(Folds(simd, Op::Max)),
        }
    }
}

impl Blocks<'_> {
    #[inline(always)]
    fn run<S: Simd>(self, folds: Folds<S>) {
        let Self { samples, rows, length, .. } = self;
        let (lanes, words) = (S::F64_LANES, 1 + usize::from(folds.1 == Op::Std));
        self.fronts.resize(self.fronts.len().max((4 * length + 1) * lanes), 0.0);
        let fronts = bytemuck::pod_align_to_mut::<_, S::f64s>(self.fronts).1.as_chunks_mut().0;
        let (mut fronts, mut next_fronts) = fronts[..2 * length].split_at_mut(length);
        let outputs = self.outputs.map(|output| Cell::from_mut(output).as_slice_of_cells());
        // Each lane has a stretch of blocks. The last ones may overlap.
        let stretch = (rows.len() / length).div_ceil(lanes) * length;
        let starts: [usize; LANES] = std::array::from_fn(|lane| (rows.start + lane * stretch).min(rows.end - stretch));

        let (older, mut suffix) =
            (slices::<S, _>(samples, starts.map(|start| start + 1 - length), length), folds.empty());
        let mut shift = shifts::<S>(&older, length - 1);
        for row in (0..length).rev() {
            suffix = folds.join(folds.lift(gather::<S>(&older, row), shift), suffix);
            fronts[row] = suffix;
        }
        for done in (0..stretch).step_by(length) {
            let pivots = starts.map(|start| start + done);
            let own = slices::<S, _>(samples, pivots, length + 1);
            let results =
                [slices::<S, _>(outputs[0], pivots, length), slices::<S, _>(outputs[words - 1], pivots, length)];
            let (next_shift, mut back, mut suffix) = (shifts::<S>(&own, length), folds.empty(), folds.empty());
            for ((row, front), next_front) in (0..length).zip(&*fronts).zip(next_fronts.iter_mut().rev()) {
                if row > 0 {
                    back = folds.join(back, folds.lift(gather::<S>(&own, row), shift));
                }
                let finished = folds.finish(folds.join(*front, back), shift, length as f64);
                let finished: &[f64] = bytemuck::cast_slice(&finished);
                for word in 0..words {
                    for lane in 0..lanes {
                        results[word][lane][row].set(finished[word * lanes + lane]);
                    }
                }
                // The next flip is done meanwhile, since dividing leaves the adders idle.
                suffix = folds.join(folds.lift(gather::<S>(&own, length - row), next_shift), suffix);
                *next_front = suffix;
            }
            (fronts, next_fronts, shift) = (next_fronts, fronts, next_shift);
        }
    }
}

/// A slice for each lane.
#[inline(always)]
fn slices<S: Simd, T>(all: &[T], starts: [usize; LANES], length: usize) -> [&[T]; LANES] {
    let mut slices = [all; LANES];
    for lane in 0..S::F64_LANES {
        slices[lane] = &all[starts[lane]..][..length];
    }
    slices
}

#[inline(always)]
fn shifts<S: Simd>(columns: &[&[f64]; LANES], pivot: usize) -> S::f64s {
    let mut shifts = [gather::<S>(columns, pivot)];
    bytemuck::cast_slice_mut(&mut shifts).iter_mut().for_each(|x: &mut f64| *x = fold::shift_for(x.to_bits()));
    shifts[0]
}

#[inline(always)]
fn gather<S: Simd>(columns: &[&[f64]; LANES], row: usize) -> S::f64s {
    let mut values = [0.0; LANES];
    for lane in 0..S::F64_LANES {
        values[lane] = columns[lane][row];
    }
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..S::F64_LANES]))
}

/// The arithmetic of [`fold`] on vectors, which the compiler does not find by itself. It must give the same bits.
#[derive(Clone, Copy)]
struct Folds<S>(S, Op);

impl<S: Simd> Folds<S> {
    #[inline(always)]
    fn empty(self) -> [S::f64s; 2] {
        let empty = match self.1 {
            Op::Min => f64::INFINITY,
            Op::Max => f64::NEG_INFINITY,
            _ => 0.0,
        };
        [self.0.splat_f64s(empty); 2]
    }

    #[inline(always)]
    fn lift(self, samples: S::f64s, shift: S::f64s) -> [S::f64s; 2] {
        let Self(simd, op) = self;
        let x = if matches!(op, Op::Mean | Op::Std) { simd.sub_f64s(samples, shift) } else { samples };
        [x, if op == Op::Std { simd.mul_f64s(x, x) } else { x }]
    }

    #[inline(always)]
    fn join(self, [a, a2]: [S::f64s; 2], [b, b2]: [S::f64s; 2]) -> [S::f64s; 2] {
        let Self(simd, op) = self;
        match op {
            Op::Min => [simd.min_f64s(a, b), a2],
            Op::Max => [simd.max_f64s(a, b), a2],
            Op::Std => [simd.add_f64s(a, b), simd.add_f64s(a2, b2)],
            _ => [simd.add_f64s(a, b), a2],
        }
    }

    #[inline(always)]
    fn finish(self, [sum, squares]: [S::f64s; 2], shift: S::f64s, count: f64) -> [S::f64s; 2] {
        let Self(simd, op) = self;
        let (zero, n) = (simd.splat_f64s(0.0), simd.splat_f64s(count));
        let mean = simd.div_f64s(simd.add_f64s(simd.mul_f64s(shift, n), sum), n);
        let mean = simd.select_f64s(simd.equal_f64s(sum, zero), shift, mean);
        match op {
            Op::Sum => [sum, zero],
            Op::Mean => [mean, zero],
            Op::Std => {
                let scaled = simd.mul_f64s(n, squares);
                let overflown = simd.add_f64s(simd.splat_f64s(f64::INFINITY * (count - 1.0)), simd.mul_f64s(sum, zero));
                let spread = simd.select_f64s(
                    simd.equal_f64s(scaled, simd.splat_f64s(f64::INFINITY)),
                    overflown,
                    simd.sub_f64s(scaled, simd.mul_f64s(sum, sum)),
                );
                let spread = simd.select_f64s(simd.less_than_f64s(spread, zero), zero, spread);
                [simd.sqrt_f64s(simd.div_f64s(spread, simd.splat_f64s(count * (count - 1.0)))), mean]
            }
            // Both zeros have one key, which is that of the positive one.
            _ => [simd.add_f64s(sum, zero), zero],
        }
    }
}

#[cfg(test)]
mod tests {
    use adp_embedded::{Node, Value, past};

    use super::*;

    fn has_the_shared_bits(simd: impl Simd) {
        let odd = [f64::INFINITY, -0.0, 0.0, 1e200, f64::NEG_INFINITY, 5e-324, 1e308];
        let sample = |row: usize| match row {
            100..130 => -0.0,
            200..230 => 0.1,
            _ if row.is_multiple_of(37) => odd[row / 37 % odd.len()],
            _ => (row as f64).sin() + 20.0,
        };
        let samples: Vec<f64> = (0..400).map(sample).collect();
        for (op, length) in
            [Op::Sum, Op::Mean, Op::Std, Op::Min, Op::Max].into_iter().flat_map(|op| [1, 3, 10, 130].map(|n| (op, n)))
        {
            let (rows, [mut first, mut second]) = (length..399 / length * length, [[f64::NAN; 400]; 2]);
            let (outputs, fronts) = ([&mut first[..], &mut second[..]], &mut Vec::new());
            simd.vectorize(Blocks { op, samples: &samples, rows: rows.clone(), length, outputs, fronts });
            let node = Node { count: length as u32, ..Node::new(op, &[0]) };
            let mut state = vec![0; past::state_words(&node, length)];
            for (row, sample) in samples.iter().enumerate() {
                let (expected, found) = (past::push(&node, &mut state, sample.to_bits(), 0), [first[row], second[row]]);
                assert!(!rows.contains(&row) || found.map(Value::real) == expected, "{op:?} of {length}, row {row}");
            }
        }
    }

    #[test]
    fn every_instruction_set_of_this_processor_has_the_shared_bits() {
        has_the_shared_bits(pulp::Scalar);
        #[cfg(target_arch = "x86_64")]
        {
            pulp::x86::V3::try_new().into_iter().for_each(has_the_shared_bits);
            pulp::x86::V4::try_new().into_iter().for_each(has_the_shared_bits);
        }
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().into_iter().for_each(has_the_shared_bits);
    }
}
