//! The tasks that are neither compiled nor sampled, over whole columns: calls, integrals, `at` and gates.

use adp_embedded::past::{self, Operand};
use adp_embedded::{NEVER, Node, NodeId, Op, Time, Value};

use super::columns::Columns;
use super::past::for_each_op;
use super::scan::{self, Until};
use crate::formula::{Column, ColumnMut};
use crate::plan::{Plan, TaskId};
use crate::simd::wide;
use crate::stepper::Stepper;

#[inline(always)]
fn value(column: &Column, row: usize) -> Value {
    column.slot(row).value(!column.int.is_empty())
}

#[inline(always)]
fn sampled(value: Value) -> Operand {
    Operand { value, sampled: true, ..Operand::NONE }
}

/// Applies a pure operator to each row.
pub(super) fn call(op: Op, operands: &[Column], output: &mut ColumnMut) {
    // An operand that the operator does not have is not read.
    let [a, b, c] = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
    let mut output = ColumnMut { real: output.real, int: output.int };
    for_each_op!(op in [Only, Bits, ToInt, UnsignedToReal, Floor, Ceil, Round] {
        for row in 0..output.real.len() {
            output.set(row, op.apply([value(&a, row), value(&b, row), value(&c, row)]));
        }
    });
}

/// Takes an integral through rows that are all samples of its operand, which is not stale.
pub(super) fn integrate(state: &mut [u64], [operand, reset]: [Column; 2], times: &[Time], output: &mut [f64]) {
    for (((output, &x), &reset), &time) in output.iter_mut().zip(operand.real).zip(reset.real).zip(times) {
        *output = past::integrate(state, sampled(Value::real(x)), sampled(Value::real(reset)), time).as_real();
    }
}

/// The values of `at` or of a gate, at its clock's rows.
pub(super) fn resample(operands: &[Column], output: &mut ColumnMut) {
    let (source, clock) = (operands[0], operands[1].real);
    output.int.copy_from_slice(&source.int[..output.int.len()]);
    wide(
        #[inline(always)]
        || {
            for ((output, &x), clock) in output.real.iter_mut().zip(source.real).zip(clock) {
                *output = if clock.is_nan() { f64::NAN } else { x };
            }
            for (output, valid) in output.real.iter_mut().zip(operands.get(2).map_or(&[][..], |valid| valid.real)) {
                *output = if valid.abs() > 0.0 { *output } else { f64::NAN };
            }
        },
    );
}

impl Columns<'_> {
    /// Whether a resampling node takes a known value in every row of its `operands`.
    pub(super) fn is_whole(&self, node: &Node, lane: usize, operands: &[Column]) -> bool {
        let is_all = |column: &Column, until| scan::find(column.real, until) == column.real.len();
        operands.get(2).is_none_or(|valid| is_all(valid, Until::other_than(1.0)))
            && (0..2).all(|index| self.is_known(node.args[index], lane) || is_all(&operands[index], Until::UNKNOWN))
    }

    /// When a resampling node goes stale without a sample, unless it already is.
    pub(super) fn expiry(&self, plan: &Plan, stepper: &mut Stepper, id: NodeId, state: u32) -> Option<Time> {
        let (node, state) = (&plan.program.nodes[id as usize], &mut stepper.pasts[state as usize]);
        // A step without samples, before any deadline, changes nothing.
        (!stepper.ages[id as usize].stale).then(|| past::step(node, state, &[Operand::NONE; 3], Time::MIN).wake.at)
    }

    /// Takes a resampling node's state past its `values`, which may be known to be all known. If it is a gate that goes
    /// stale or comes back meanwhile, nothing changes, and this gives false.
    pub(super) fn resampled(
        &mut self,
        plan: &Plan,
        stepper: &mut Stepper,
        (task, id, state): (TaskId, NodeId, u32),
        lane: usize,
        (values, is_known): (&[f64], bool),
        operands: &[Column],
    ) -> bool {
        let (node, lane) = (&plan.program.nodes[id as usize], &self.lanes[lane]);
        let mut valid = scan::known(values, is_known);
        let lasts = match self.expiry(plan, stepper, id, state) {
            None => valid.next().is_none(),
            Some(NEVER) => true,
            Some(expiry) => {
                self.clock.last_valid((lane, lane.longest_stride()), valid, expiry - node.imm, node.imm).is_some()
            }
        };
        if !lasts {
            *self.waste += values.len();
            return false;
        }
        let mut wake = NEVER;
        for row in values.iter().rposition(|value| !value.is_nan()).into_iter().chain([values.len() - 1]) {
            let operands =
                [0, 1, 2].map(|index| operands.get(index).map_or(Operand::NONE, |it| sampled(value(it, row))));
            let (state, time) = (&mut stepper.pasts[state as usize], lane.time(self.clock.times, row));
            wake = past::step(node, state, &operands, time).wake.at;
        }
        self.timers.push((task, wake));
        true
    }
}
