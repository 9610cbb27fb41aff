//! Finds the nodes whose value and staleness stay as they are throughout a segment.

use adp_embedded::op::Class;
use adp_embedded::{NEVER, NodeId, Time};

use super::columns::Columns;
use super::exits;
use crate::plan::Plan;
use crate::stepper::Stepper;

/// By node. A column is searched only once it is asked about.
pub(super) struct Stillness(Vec<Option<bool>>);

impl Stillness {
    /// For a segment that the stepper has not begun, and whose last frame is at `end`.
    pub fn new(plan: &Plan, stepper: &Stepper, columns: &Columns, end: Time) -> Self {
        let mut still = vec![None; plan.program.nodes.len()];
        columns.lanes.iter().flat_map(|lane| &lane.ragged).for_each(|(id, _)| still[*id as usize] = Some(false));
        for (id, node) in plan.program.nodes.iter().enumerate().filter(|(id, _)| columns.sources[*id].is_none()) {
            let expiry =
                || if node.imm == 0 { NEVER } else { stepper.channels[id].last_valid.saturating_add(node.imm) };
            still[id] = Some(match node.op.class() {
                Class::Constant => true,
                // A channel that is neither a column nor ragged has no sample.
                Class::Input => still[id].is_none() && expiry() > end,
                Class::Pure => node.operands().iter().all(|&operand| still[operand as usize] == Some(true)),
                _ => false,
            });
        }
        Self(still)
    }

    pub fn holds(&mut self, plan: &Plan, stepper: &Stepper, columns: &Columns, node: NodeId) -> bool {
        *self.0[node as usize].get_or_insert_with(|| {
            columns.sources[node as usize].as_ref().is_some_and(|source| {
                let (value, values) = (stepper.slots[node as usize].real, source.column.real);
                exits::search(plan, node, true, value, values) == values.len()
            })
        })
    }
}
