//! Recording the traced terms.

use adp_embedded::monitor::Signals;
use adp_embedded::{Time, Wake};

use super::Stepper;
use crate::formula::Column;
use crate::plan::Plan;

impl Stepper {
    pub(super) fn run_trace(&mut self, plan: &Plan, index: usize, now: Time) -> Wake {
        let (node, view) = (plan.program.traces[index].node, self.parts(plan).0);
        let (value, is_sample) = (view.value(node), view.sampled(node));
        if std::mem::replace(&mut self.traced[index], value) != value || is_sample {
            let row = self.traces.row(self.step, now);
            self.traces.columns[index].push(row, self.slots[node as usize], plan.is_int[node as usize], is_sample);
        }
        Wake::ON_SAMPLE
    }

    /// Records a sample of every term at each of some times.
    pub fn trace_columns(&mut self, plan: &Plan, times: impl Iterator<Item = Time>, columns: &[Column]) {
        let first = self.traces.times.len() as u32;
        self.traces.times.extend(times);
        for (index, (term, column)) in plan.program.traces.iter().zip(columns).enumerate() {
            let (trace, rows) = (&mut self.traces.columns[index], column.real.len());
            trace.rows.extend(first..first + rows as u32);
            trace.reals.extend(column.real);
            trace.ints.extend(if plan.is_int[term.node as usize] { &column.int[..rows] } else { &[] });
            trace.is_sample.resize(trace.rows.len(), true);
            if rows > 0 {
                self.traced[index] = trace.value(trace.rows.len() - 1);
            }
        }
    }
}
