//! Functions of the past over a whole column. Only the loops are this file's: state and arithmetic are shared.

use adp_embedded::past::fold::{self, Extreme, Fold, Moments, Sum};
use adp_embedded::past::{self, window};
use adp_embedded::value::key_real;
use adp_embedded::{Node, Op, Time, Value};

use super::scan::{self, Until};
use crate::formula::{Column, ColumnMut};
use crate::plan::Band;
use crate::simd::wide;
use crate::stepper::rings;

/// Rows that are folded before they are finished, so that both loops work in the first-level cache.
const CHUNK: usize = 512;

/// Gives a sampled node every row of `input`. No channel under it may go stale meanwhile.
pub(super) fn advance(
    node: &Node,
    state: &mut Vec<u64>,
    input: Column,
    time: impl Fn(usize) -> Time,
    outputs: &mut [ColumnMut; 2],
) {
    let (rows, int) = (input.real.len(), !input.int.is_empty());
    let (mut row, mut known_until) = (0, 0);
    while row < rows {
        let sample = input.slot(row).value(int).0;
        rings::make_room(node, state);
        let values = sample.map_or([Value::UNKNOWN; 2], |sample| past::push(node, state, sample, time(row)));
        outputs.iter_mut().zip(values).for_each(|(output, value)| output.set(row, value));
        row += 1;
        if sample.is_none() {
            continue;
        }
        past::hold(state, values);
        if row > known_until {
            known_until = row + scan::find(&input.real[row..], Until::Outside(Band::KNOWN));
        }
        // The last row of a known stretch goes the ordinary way, which leaves the state as that way would.
        if known_until > row + 4 && in_bulk(node, state, input.real, row..known_until - 1, outputs).is_some() {
            row = known_until - 1;
        }
    }
}

/// Takes known rows that follow a known row, if there is a fast loop for the node in its present state.
fn in_bulk(
    node: &Node,
    state: &mut [u64],
    input: &[f64],
    rows: std::ops::Range<usize>,
    outputs: &mut [ColumnMut; 2],
) -> Option<()> {
    let [first, second] = outputs;
    let (samples, before) = (&input[rows.clone()], &input[rows.start - 1..rows.end - 1]);
    let (first, second) = (&mut first.real[rows.clone()], second.real.get_mut(rows).unwrap_or_default());
    match node.op {
        Op::Prev | Op::TruthPrev => first.copy_from_slice(before),
        Op::Delta => wide(
            #[inline(always)]
            || first.iter_mut().zip(samples.iter().zip(before)).for_each(|(delta, (x, before))| *delta = x - before),
        ),
        _ if node.imm != 0 => return None,
        Op::Sum => return slide::<Sum<false>>(node, state, samples, first, second, |sum, _, _| [sum, 0.0]),
        Op::Mean => {
            return slide::<Sum<true>>(node, state, samples, first, second, |sum, shift, count| {
                [fold::mean(sum, shift, count), 0.0]
            });
        }
        Op::Min => {
            return slide::<Extreme<false, false>>(node, state, samples, first, second, |key, _, _| {
                [key_real(key), 0.0]
            });
        }
        Op::Max => {
            return slide::<Extreme<true, false>>(node, state, samples, first, second, |key, _, _| {
                [key_real(key), 0.0]
            });
        }
        // Every IEEE 754 square root is correctly rounded, so this one has the bits of the board's.
        Op::Std => {
            return slide::<Moments>(node, state, samples, first, second, |[sum, squares], shift, count| {
                [fold::variance(sum, squares, count).sqrt(), fold::mean(sum, shift, count)]
            });
        }
        _ => return None,
    }
    past::push(node, state, samples.last()?.to_bits(), 0);
    Some(())
}

/// A full window of a fixed count: folds a chunk of rows, and then finishes it with vectors.
#[inline(always)]
fn slide<F: Fold>(
    node: &Node,
    state: &mut [u64],
    samples: &[f64],
    first: &mut [f64],
    second: &mut [f64],
    finish: impl Fn(F::Part, f64, f64) -> [f64; 2],
) -> Option<()> {
    let (header, ring) =
        window::parts(node, state).filter(|(header, _)| header.len == node.count && header.head < node.count)?;
    let words = size_of::<F::Part>() / 8;
    let back = bytemuck::cast_slice(&header.back[..words])[0];
    let (next, samples) = (header.head as usize, bytemuck::cast_slice(samples));
    let mut ring = Ring::<F> { slots: bytemuck::cast_slice_mut(ring), next, shift: header.shift, back };
    let (mut parts, mut shifts, mut unused) = ([F::EMPTY; CHUNK], [0.0; CHUNK], [0.0; CHUNK]);
    let count = f64::from(node.count);
    wide(
        #[inline(always)]
        || {
            for (start, first) in (0..).step_by(CHUNK).zip(first.chunks_mut(CHUNK)) {
                ring.fold(&samples[..start + first.len()], &mut parts[..first.len()], &mut shifts);
                let second = second.get_mut(start..).filter(|it| !it.is_empty()).unwrap_or(&mut unused);
                for ((first, second), (part, shift)) in first.iter_mut().zip(second).zip(parts.iter().zip(&shifts)) {
                    [*first, *second] = finish(*part, *shift, count);
                }
            }
        },
    );
    ring.store_back(samples);
    (header.head, header.shift) = (ring.next as u32, ring.shift);
    header.front = if ring.next == 0 { 1 } else { node.count + 1 - ring.next as u32 };
    header.back[..words].copy_from_slice(bytemuck::cast_slice(&[ring.back]));
    Some(())
}

/// Sample number n is in slot n modulo the count, so the ring flips at slot 0. Raw samples are read from the column,
/// and stored only when they are needed after it.
struct Ring<'a, F: Fold> {
    slots: &'a mut [F::Part],
    next: usize,
    shift: f64,
    back: F::Part,
}

impl<F: Fold> Ring<'_, F> {
    /// Gives each of the last `parts.len()` samples its window and its shift. The others have been folded.
    #[inline(always)]
    fn fold(&mut self, samples: &[u64], parts: &mut [F::Part], shifts: &mut [f64]) {
        let (count, origin, mut done) = (self.slots.len(), samples.len() - parts.len(), 0);
        while done < parts.len() {
            let (start, end) = (done, parts.len().min(done + count - self.next));
            if self.next == 0 {
                self.flip(&samples[..=origin + done]);
                parts[done] = F::join(self.slots[usize::from(count > 1)], self.back);
                (done, self.next) = (done + 1, 1);
            }
            let (mut back, shift) = (self.back, self.shift);
            let mut fold = |part: &mut F::Part, sample: u64, front: F::Part| {
                back = F::join(back, F::lift(sample, shift));
                *part = F::join(front, back);
            };
            let (own, fronts) =
                (&samples[origin + done..origin + end], self.slots.get(self.next + 1..).unwrap_or_default());
            for ((part, sample), front) in parts[done..end].iter_mut().zip(own).zip(fronts) {
                fold(part, *sample, *front);
            }
            if own.len() > fronts.len() {
                fold(&mut parts[end - 1], own[own.len() - 1], self.slots[0]);
            }
            shifts[start..end].fill(shift);
            (self.back, self.next, done) = (back, self.next + own.len(), end);
            self.next = if self.next == count { 0 } else { self.next };
        }
    }

    /// Flips at the last of the samples.
    #[inline(always)]
    fn flip(&mut self, samples: &[u64]) {
        let (Some((&newest, before)), Some((first, rest))) = (samples.split_last(), self.slots.split_first_mut())
        else {
            return;
        };
        (self.shift, self.back) = (fold::shift_for(newest), F::EMPTY);
        let (stored, fresh) = rest.split_at_mut(rest.len().saturating_sub(before.len()));
        let before = before[before.len() - fresh.len()..].iter().copied();
        let older = before.zip(fresh).rev().chain(stored.iter_mut().rev().map(window::with_raw));
        window::flip::<F>([(newest, first)].into_iter().chain(older), self.shift);
    }

    fn store_back(&mut self, samples: &[u64]) {
        let end = if self.next == 0 { self.slots.len() } else { self.next };
        for (slot, sample) in self.slots[1..end].iter_mut().rev().zip(samples.iter().rev()) {
            window::raw(slot).into_iter().for_each(|raw| *raw = *sample);
        }
    }
}
