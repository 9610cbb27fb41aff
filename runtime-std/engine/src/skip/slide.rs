//! Windows over a run of samples: the ring of `adp_embedded::past::window`, in loops for one statistic each.
//!
//! They leave every word of the state as that ring would.

use std::ops::Range;

use adp_embedded::past::fold::{self, Extreme, Fold, IntSum, Moments, Sum};
use adp_embedded::past::window;
use adp_embedded::value::key_real;
use adp_embedded::{NEVER, Node, Op, Time};

use super::blocks::{self, Blocks};
use super::median;
use super::past::Run;
use crate::formula::Slot;
use crate::simd::{ARCH, wide};

/// Rows that are folded before they are finished with vectors, so that both loops work in the first-level cache.
const CHUNK: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// For each row of a chunk: the words of its window's part, its shift, and its count.
    parts: Vec<u64>,
    shifts: Vec<f64>,
    counts: Vec<i32>,
    fronts: Vec<f64>,
}

/// Takes rows from `start` on, until the ring must grow or is crowded. Gives the next row.
pub(super) fn run(node: &Node, state: &mut [u64], run: &mut Run, start: usize, buffers: &mut Buffers) -> Option<usize> {
    macro_rules! slide {
        ($fold:ty, $finish:expr) => {
            slide::<$fold>(node, state, run, start, buffers, $finish)
        };
    }
    let int = |slot: Slot| [slot.real, f64::from_bits(slot.int as u64)];
    match node.op {
        Op::Sum => slide!(Sum<false>, |sum, _, _| [sum, 0.0]),
        Op::Mean => slide!(Sum<true>, |sum, shift, count| [fold::mean(sum, shift, count), 0.0]),
        // Every IEEE 754 square root is correctly rounded, so this one has the bits of the board's.
        Op::Std => slide!(Moments, |[sum, squares], shift, count| {
            [fold::variance(sum, squares, count).sqrt(), fold::mean(sum, shift, count)]
        }),
        Op::Min => slide!(Extreme<false, false>, |key, _, _| [key_real(key), 0.0]),
        Op::Max => slide!(Extreme<true, false>, |key, _, _| [key_real(key), 0.0]),
        Op::IntMin => slide!(Extreme<false, true>, |key, _, _| int(Slot { real: key as f64, int: key })),
        Op::IntMax => slide!(Extreme<true, true>, |key, _, _| int(Slot { real: key as f64, int: key })),
        Op::IntSum => slide!(IntSum, |sum, _, _| int(Slot::new(IntSum::finish(sum, 0.0, 0.0)[0], true))),
        Op::Median => median::run(node, state, run, start, &mut buffers.fronts),
        _ => None,
    }
}

/// `finish` is as [`Fold::finish`], and gives a row of [`Run::outputs`].
#[inline(never)]
fn slide<F: Fold>(
    node: &Node,
    state: &mut [u64],
    run: &mut Run,
    start: usize,
    buffers: &mut Buffers,
    finish: impl Fn(F::Part, f64, f64) -> [f64; 2],
) -> Option<usize> {
    let (header, planes) = window::parts(node, state)?;
    let (words, capacity) = (size_of::<F::Part>() / 8, planes.len() / window::planes(node));
    let (leaves, slots) = planes.split_at_mut(if node.imm == 0 { 0 } else { capacity });
    let (head, len, front) = (header.head as usize, header.len as usize, header.front as usize);
    let (back, known_from) = (bytemuck::cast_slice(&header.back[..words])[0], header.known_from());
    if head >= capacity || !(1..=capacity).contains(&len) || node.imm != 0 && known_from == NEVER {
        return None;
    }
    let (slots, leaves) = (bytemuck::cast_slice_mut(slots), bytemuck::cast_slice_mut(leaves));
    let mut ring = Ring::<F> { node, slots, leaves, head, len, front, shift: header.shift, back };

    buffers.parts.resize(2 * CHUNK, 0);
    buffers.shifts.resize(CHUNK, 0.0);
    buffers.counts.resize(CHUNK, 0);
    let (mut row, mut next_try, end) =
        (start, if blocks::has(node.op) { start } else { usize::MAX }, run.samples.len());
    while row < end {
        let length = if node.imm == 0 { capacity } else { ring.len };
        // The last rows go through the ring, until no word of it is from before the blocks.
        let room = (end - row).saturating_sub(if node.imm == 0 { 1 } else { capacity + length });
        let mut rows = CHUNK.min(end - row);
        if row >= next_try && room >= 2 * length {
            let to_flip = (ring.front + length - ring.len).saturating_sub(1);
            // The blocks leave the ring fit only for a flip, so the row after them must be steady too.
            let usable = || steady(node, (length, capacity), run.times, row..row + room + 1).saturating_sub(1);
            if to_flip > 0 || row < length {
                rows = rows.min(if to_flip > 0 { to_flip } else { length });
            } else if let count @ 2.. = usable() / length {
                let (rows, [first, second]) = (row..row + count * length, &mut run.outputs);
                let (samples, fronts) = (bytemuck::cast_slice(run.samples), &mut buffers.fronts);
                row = rows.end;
                ARCH.dispatch(Blocks { op: node.op, samples, rows, length, outputs: [first, second], fronts });
                ring.skip(count * length, &run.samples[row - length..row], &run.times[row - length..row]);
                continue;
            } else {
                next_try = row + CHUNK;
            }
        }
        let (samples, times) = (&run.samples[row..row + rows], &run.times[row..row + rows]);
        let done = match node.imm {
            0 => ring.fold::<false>(samples, times, buffers),
            _ => ring.fold::<true>(samples, times, buffers),
        };
        let ([first, second], parts) = (&mut run.outputs, bytemuck::cast_slice::<_, F::Part>(&buffers.parts));
        wide(
            #[inline(always)]
            || {
                let wholes = parts.iter().zip(&buffers.shifts).zip(&buffers.counts);
                let results = wholes.map(|((part, shift), count)| finish(*part, *shift, (*count).into()));
                let rows = first[row..row + done].iter_mut().zip(results);
                match second.get_mut(row..) {
                    Some(second @ [_, ..]) => rows.zip(second).for_each(|((a, both), b)| [*a, *b] = both),
                    _ => rows.for_each(|(first, [result, _])| *first = result),
                }
            },
        );
        row += done;
        if done < rows {
            break;
        }
    }

    let unknown = match node.imm {
        0 => (capacity - len).saturating_sub(1).min(row - start),
        _ => run.times[start..row].partition_point(|&time| time < known_from),
    };
    run.outputs.iter_mut().filter_map(|it| it.get_mut(start..start + unknown)).for_each(|rows| rows.fill(f64::NAN));
    (header.head, header.len, header.front) = (ring.head as u32, ring.len as u32, ring.front as u32);
    header.shift = ring.shift;
    header.back[..words].copy_from_slice(bytemuck::cast_slice(&[ring.back]));
    Some(row)
}

/// As [`window::Header`] and its planes.
struct Ring<'a, F: Fold> {
    node: &'a Node,
    slots: &'a mut [F::Part],
    /// When each sample leaves. Empty for a window of a fixed count.
    leaves: &'a mut [Time],
    head: usize,
    len: usize,
    front: usize,
    shift: f64,
    back: F::Part,
}

impl<F: Fold> Ring<'_, F> {
    /// Takes samples, and notes the window of each in `buffers`. Gives how many there was room for.
    #[inline(never)]
    fn fold<const TIMED: bool>(&mut self, samples: &[u64], times: &[Time], buffers: &mut Buffers) -> usize {
        let (capacity, can_grow, duration) =
            (self.slots.len(), self.slots.len() < self.node.count as usize, self.node.imm);
        let Self { mut head, mut len, mut front, mut shift, mut back, .. } = *self;
        let (slots, leaves) = (&mut *self.slots, &mut self.leaves[..if TIMED { capacity } else { 0 }]);
        let after = |slot: usize| if slot + 1 == capacity { 0 } else { slot + 1 };
        let (mut slot, mut done) = ((head + len) % capacity, 0);
        let parts: &mut [F::Part] = bytemuck::cast_slice_mut(&mut buffers.parts);
        let wholes = parts.iter_mut().zip(&mut buffers.shifts).zip(&mut buffers.counts);
        for ((&sample, &time), ((part, own_shift), count)) in samples.iter().zip(times).zip(wholes) {
            if TIMED {
                if len == capacity && (can_grow || leaves[head] > time) {
                    break;
                }
                while len > 0 && leaves[head] <= time {
                    (head, len, front) = (after(head), len - 1, front.saturating_sub(1));
                }
                (leaves[slot], len) = (time.saturating_add(duration), len + 1);
            } else if len == capacity {
                (head, front) = (after(head), front.saturating_sub(1));
            } else {
                len += 1;
            }
            window::raw(&mut slots[slot]).into_iter().for_each(|raw| *raw = sample);
            if front == 0 {
                (front, shift, back) = (len, fold::shift_for(sample), F::EMPTY);
                let (newer, older) = slots.split_at_mut(slot + 1);
                let (newer, older) = if head <= slot {
                    (&mut newer[head..], &mut [][..])
                } else {
                    (newer, &mut older[head - slot - 1..])
                };
                window::flip::<F>(newer.iter_mut().rev().chain(older.iter_mut().rev()).map(window::with_raw), shift);
            } else {
                back = F::join(back, F::lift(sample, shift));
            }
            (*part, *own_shift, *count) = (F::join(slots[head], back), shift, len as i32);
            (slot, done) = (after(slot), done + 1);
        }
        (self.head, self.len, self.front, self.shift, self.back) = (head, len, front, shift, back);
        done
    }

    /// Moves on by whole blocks, to just before the flip that follows these samples.
    fn skip(&mut self, rows: usize, samples: &[u64], times: &[Time]) {
        self.head = (self.head + rows) % self.slots.len();
        for (slot, (sample, time)) in (self.head..self.slots.len()).chain(0..).zip(samples.iter().zip(times)) {
            window::raw(&mut self.slots[slot]).into_iter().for_each(|raw| *raw = *sample);
            self.leaves.get_mut(slot).into_iter().for_each(|leaves| *leaves = time.saturating_add(self.node.imm));
        }
    }
}

/// How many of `rows`, from the first, are sure to push exactly one sample out of a full window, and leave its ring as
/// large as it is. The window's samples must be the rows before.
pub(super) fn steady(node: &Node, (len, capacity): (usize, usize), times: &[Time], rows: Range<usize>) -> usize {
    const STEP: usize = 32;
    if node.imm == 0 {
        return rows.len();
    } else if len == capacity && capacity < node.count as usize {
        return 0;
    }
    wide(
        #[inline(always)]
        || {
            let mut start = rows.start;
            while start < rows.end {
                let own = times[start..rows.end.min(start + STEP)].iter();
                let ages = own.zip(times[start - len..].iter().zip(&times[start + 1 - len..]));
                if !ages.fold(true, |all, (time, (left, oldest))| {
                    all & (time.wrapping_sub(*left) >= node.imm) & (time.wrapping_sub(*oldest) < node.imm)
                }) {
                    break;
                }
                start += STEP;
            }
            start.min(rows.end) - rows.start
        },
    )
}
