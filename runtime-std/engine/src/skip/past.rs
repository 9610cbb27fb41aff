//! Functions of the past over a whole column. Only the loops are this file's: state and arithmetic are shared.

use adp_embedded::past::fold::{self, Extreme, Fold, Moments, Sum};
use adp_embedded::past::{self, window};
use adp_embedded::value::key_real;
use adp_embedded::{Node, Op, Time, Value};

use super::scan::{self, ARCH, Until};
use crate::formula::{Column, ColumnMut};
use crate::plan::Band;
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
        Op::Delta => ARCH.dispatch(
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
            return slide::<Extreme<true, false>>(node, state, samples, first, second, |key, _, _| [key_real(key), 0.0]);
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

/// A full window of a fixed count. Sample number n is in slot n modulo the count, and the ring flips at slot 0.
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
        window::parts(state).filter(|(header, _)| header.len == node.count && header.head < node.count)?;
    let ring: &mut [F::Part] = bytemuck::cast_slice_mut(ring);
    let words = size_of::<F::Part>() / 8;
    let (mut next, mut shift) = (header.head as usize, header.shift);
    let mut back: F::Part = bytemuck::cast_slice(&header.back[..words])[0];
    let (mut parts, mut shifts, mut unused) = ([F::EMPTY; CHUNK], [0.0; CHUNK], [0.0; CHUNK]);
    let count = f64::from(node.count);
    ARCH.dispatch(
        #[inline(always)]
        || {
            for (index, (samples, first)) in samples.chunks(CHUNK).zip(first.chunks_mut(CHUNK)).enumerate() {
                let mut done = 0;
                while done < samples.len() {
                    let (start, end) = (done, samples.len().min(done + ring.len() - next));
                    if next == 0 {
                        let sample = samples[done].to_bits();
                        (shift, back) = (fold::shift_for(sample), F::EMPTY);
                        let (newest, older) = ring.split_first_mut()?;
                        *window::raw(newest)? = sample;
                        window::flip::<F>([newest].into_iter().chain(older.iter_mut().rev()), shift);
                        parts[done] = F::join(*ring.get(1).unwrap_or(&ring[0]), back);
                        (done, next) = (done + 1, 1);
                    }
                    let (newest, stretch) = (ring[0], &mut ring[next..]);
                    for (at, (part, sample)) in parts[done..end].iter_mut().zip(&samples[done..end]).enumerate() {
                        back = F::join(back, F::lift(sample.to_bits(), shift));
                        *part = F::join(*stretch.get(at + 1).unwrap_or(&newest), back);
                        *window::raw(stretch.get_mut(at)?)? = sample.to_bits();
                    }
                    shifts[start..end].fill(shift);
                    next += end - done;
                    (done, next) = (end, if next == ring.len() { 0 } else { next });
                }
                let second = second.get_mut(index * CHUNK..).filter(|it| !it.is_empty()).unwrap_or(&mut unused);
                for ((first, second), (part, shift)) in first.iter_mut().zip(second).zip(parts.iter().zip(&shifts)) {
                    [*first, *second] = finish(*part, *shift, count);
                }
            }
            Some(())
        },
    )?;
    (header.head, header.shift) = (next as u32, shift);
    header.front = if next == 0 { 1 } else { node.count + 1 - next as u32 };
    header.back[..words].copy_from_slice(bytemuck::cast_slice(&[back]));
    Some(())
}
