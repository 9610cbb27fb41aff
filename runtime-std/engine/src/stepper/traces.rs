//! Recording the traced terms.

use adp_embedded::monitor::Signals;
use adp_embedded::{Time, Wake};

use super::Stepper;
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
}
