//! Finds the nodes whose value and staleness stay as they are throughout a segment.

use adp_embedded::NodeId;

use super::columns::Columns;
use super::exits;
use crate::plan::Plan;
use crate::stepper::Stepper;

/// By node. A column is searched only once it is asked about.
pub(super) struct Stillness(Vec<Option<bool>>);

impl Stillness {
    pub fn new(columns: &Columns) -> Self {
        Self(columns.still.iter().map(|&still| still.then_some(true)).collect())
    }

    /// The stepper must not have begun the segment.
    pub fn holds(&mut self, plan: &Plan, stepper: &Stepper, columns: &Columns, node: NodeId) -> bool {
        *self.0[node as usize].get_or_insert_with(|| {
            columns.sources[node as usize].as_ref().is_some_and(|source| {
                let (value, values) = (stepper.slots[node as usize].real, source.column.real);
                exits::search(plan, node, true, value, values) == values.len()
            })
        })
    }
}
