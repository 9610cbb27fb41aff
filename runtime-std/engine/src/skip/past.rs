//! Sampled functions over a whole column. Only the loops are this file's: state and arithmetic are shared.

use adp_embedded::past::{self, HOLD_WORDS, Outputs, recent};
use adp_embedded::{Node, Op, Time, Value};

use super::{blocks, scan, slide};
use crate::formula::{Column, ColumnMut, Slot};
use crate::simd::wide;
use crate::stepper::rings;

/// Compiles a loop once for each of some operators, so that it does not choose among them in every row.
macro_rules! for_each_op {
    ($op:ident in [$($name:ident),*] $body:block) => {
        match $op {
            $(Op::$name => { let $op = Op::$name; $body })*
            _ => $body,
        }
    };
}
pub(super) use for_each_op;

#[derive(Debug, Default)]
pub(super) struct Buffers {
    /// The known rows of a column that has others.
    samples: Vec<u64>,
    times: Vec<Time>,
    slide: slide::Buffers,
}

/// Known samples, and room for their results.
pub(super) struct Run<'a> {
    pub samples: &'a [u64],
    pub times: &'a [Time],
    /// The reals; then nothing, the second output's reals, or the bits of the integers.
    pub outputs: [&'a mut [f64]; 2],
    is_int: bool,
}

impl Run<'_> {
    #[inline(always)]
    fn set(&mut self, row: usize, [first, second]: Outputs) {
        let slot = Slot::new(first, self.is_int);
        self.outputs[0][row] = slot.real;
        if let Some(word) = self.outputs[1].get_mut(row) {
            *word = if self.is_int { f64::from_bits(slot.int as u64) } else { second.as_real() };
        }
    }

    fn get(&self, row: usize) -> Outputs {
        let (real, word) = (self.outputs[0][row], self.outputs[1].get(row).map_or(f64::NAN, |word| *word));
        let first = Slot { real, int: word.to_bits() as i64 }.value(self.is_int);
        [first, if self.is_int { Value::UNKNOWN } else { Value::real(word) }]
    }

    /// Takes a row as the stepper would.
    fn push(&mut self, node: &Node, state: &mut Vec<u64>, row: usize) {
        rings::make_room(node, state);
        self.set(row, past::push(node, state, self.samples[row], self.times[row]));
    }
}

/// Gives a sampled node every row of `input`, which may be known to be all known. No channel under it may go stale
/// meanwhile.
pub(super) fn advance(
    node: &Node,
    state: &mut Vec<u64>,
    (input, is_known): (Column, bool),
    times: &[Time],
    [first, second]: &mut [ColumnMut; 2],
    buffers: &mut Buffers,
) {
    let words = if input.int.is_empty() { bytemuck::cast_slice(input.real) } else { bytemuck::cast_slice(input.int) };
    let is_int = !first.int.is_empty();
    let outputs = [&mut *first.real, if is_int { bytemuck::cast_slice_mut(first.int) } else { &mut *second.real }];
    let stretches: Vec<_> = scan::known(input.real, is_known).collect();
    if stretches.first() == Some(&(0..words.len())) {
        return take(node, state, &mut Run { samples: words, times, outputs, is_int }, &mut buffers.slide);
    }

    // An unknown row is no sample. So the known ones are taken as one run, whose results are then spread out.
    let is_timeless = node.imm == 0 && (blocks::has(node.op) || matches!(node.op, Op::Delta | Op::Prev));
    buffers.samples.clear();
    buffers.times.clear();
    for rows in &stretches {
        buffers.samples.extend(&words[rows.clone()]);
        buffers.times.extend(if is_timeless { &[] } else { &times[rows.clone()] });
    }
    let times = if is_timeless { &times[..buffers.samples.len()] } else { &buffers.times };
    let mut run = Run { samples: &buffers.samples, times, outputs, is_int };
    take(node, state, &mut run, &mut buffers.slide);
    for output in run.outputs.into_iter().filter(|output| !output.is_empty()) {
        let (mut known, mut end) = (run.samples.len(), output.len());
        for rows in stretches.iter().rev() {
            output.copy_within(known - rows.len()..known, rows.start);
            output[rows.end..end].fill(f64::NAN);
            (known, end) = (known - rows.len(), rows.start);
        }
        output[..end].fill(f64::NAN);
    }
}

fn take(node: &Node, state: &mut Vec<u64>, run: &mut Run, buffers: &mut slide::Buffers) {
    let Some(last) = run.samples.len().checked_sub(1) else { return };
    let mut row = 0;
    while row <= last {
        run.push(node, state, row);
        row = in_bulk(node, state, run, row + 1, buffers).unwrap_or(row + 1);
    }
    past::hold(state, run.get(last));
}

/// Takes rows from `start` on, as far as there is a fast loop for the node in its present state. Gives the next row.
fn in_bulk(node: &Node, state: &mut [u64], run: &mut Run, start: usize, buffers: &mut slide::Buffers) -> Option<usize> {
    let (op, end) = (node.op, run.samples.len());
    match op {
        Op::Prev | Op::TruthPrev | Op::Delta => {
            let reals: &[f64] = bytemuck::cast_slice(run.samples);
            let (output, own, before) = (&mut run.outputs[0][start..end], &reals[start..], &reals[start - 1..end - 1]);
            match op {
                Op::Delta => wide(
                    #[inline(always)]
                    || {
                        output
                            .iter_mut()
                            .zip(own.iter().zip(before))
                            .for_each(|(delta, (x, before))| *delta = x - before)
                    },
                ),
                _ => output.copy_from_slice(before),
            }
            past::push(node, state, run.samples[end - 1], 0);
        }
        Op::Ewma => {
            // The weight depends only on the time since the sample before, which is mostly the same.
            let (mut known, times) = (None, run.times);
            each_recent(state, run, start, |row| {
                let elapsed = times[row].abs_diff(times[row - 1]);
                let same = known.filter(|(own, _)| *own == elapsed);
                let (_, weight) = *known.insert(same.unwrap_or_else(|| (elapsed, recent::weight(elapsed, node.imm))));
                Node { op: Op::WeightedEwma, imm: weight.to_bits() as i64, ..*node }
            });
        }
        Op::IntPrev | Op::IntDelta | Op::Rate | Op::IntRate | Op::WeightedEwma | Op::Cusum | Op::Area => {
            for_each_op!(op in [IntDelta, Rate, IntRate, WeightedEwma, Cusum, Area] {
                each_recent(state, run, start, |_| Node { op, ..*node });
            });
        }
        _ => return slide::run(node, state, run, start, buffers),
    }
    Some(end)
}

/// Takes the rows from `start` on through a function whose state is small enough for registers.
#[inline(always)]
fn each_recent(state: &mut [u64], run: &mut Run, start: usize, mut node: impl FnMut(usize) -> Node) {
    let (state, mut padded) = (&mut state[HOLD_WORDS..], [0; recent::MAX_WORDS]);
    padded[..state.len()].copy_from_slice(state);
    // What is copied with a length that varies stays in memory.
    let mut words = padded;
    let [first, second] = &mut run.outputs;
    let mut own = Run { samples: run.samples, times: run.times, outputs: [first, second], is_int: run.is_int };
    for row in start..own.samples.len() {
        let value = recent::push(&node(row), &mut words, own.samples[row], own.times[row]);
        own.set(row, [value.unwrap_or(Value::UNKNOWN), Value::UNKNOWN]);
    }
    padded = words;
    state.copy_from_slice(&padded[..state.len()]);
}
