//! The values of a model's inputs and operands in the rows of one lane.

use std::borrow::Cow;

use adp_embedded::op::Class;
use adp_embedded::{NodeId, Op};

use crate::formula::ColumnMut;
use crate::plan::Plan;
use crate::skip::columns::Columns;
use crate::skip::scan::{self, Until};
use crate::stepper::Stepper;

/// The most nodes that are looked at to learn that one stays as it is. That all of 64 inputs are known takes 127.
const MAX_VISITS: usize = 512;

pub(super) struct Reader<'a, 'c> {
    pub columns: &'a Columns<'c>,
    pub plan: &'a Plan,
    pub stepper: &'a Stepper,
    pub lane: usize,
}

impl<'c> Reader<'_, 'c> {
    /// Of a node that changes in no other frames.
    pub fn own(&self, node: NodeId) -> Option<Cow<'c, [f64]>> {
        match self.columns.sources[node as usize] {
            Some(source) if source.lane == self.lane => Some(source.column.real.into()),
            _ => self
                .stays(node, &mut { MAX_VISITS })
                .then(|| vec![self.stepper.slots[node as usize].real; self.columns.lanes[self.lane].rows.len()].into()),
        }
    }

    /// Of such a node, or of any source.
    pub fn latest(&self, node: NodeId) -> Option<Cow<'c, [f64]>> {
        let Some(source) = self.columns.sources[node as usize].filter(|source| source.lane != self.lane) else {
            return self.own(node);
        };
        let Columns { lanes, clock, .. } = self.columns;
        let (mut values, before) = (vec![0.0; lanes[self.lane].rows.len()], self.stepper.slots[node as usize]);
        let mut output = ColumnMut { real: &mut values, int: &mut [] };
        lanes[source.lane].hold((source.column, before), &lanes[self.lane], clock.times.len(), &mut output);
        Some(values.into())
    }

    /// Whether a node is sure to keep its value throughout the segment.
    fn stays(&self, id: NodeId, visits: &mut usize) -> bool {
        let Some(left) = visits.checked_sub(1) else { return false };
        *visits = left;
        let (node, slot) = (&self.plan.program.nodes[id as usize], self.stepper.slots[id as usize]);
        if let Some(source) = self.columns.sources[id as usize] {
            return scan::find(source.column.real, Until::other_than(slot.real)) == source.column.real.len()
                && source.column.int.iter().all(|&int| int == slot.int);
        }
        match node.op.class() {
            _ if self.columns.still[id as usize] => true,
            Class::Pure if node.op == Op::Known && self.stays_known(node.args[0]) => true,
            Class::Pure => node.operands().iter().all(|&operand| self.stays(operand, visits)),
            _ => false,
        }
    }

    fn stays_known(&self, node: NodeId) -> bool {
        let is_known = |values: &[f64]| scan::find(values, Until::UNKNOWN) == values.len();
        self.columns.sources[node as usize].is_some_and(|source| is_known(source.column.real))
            && !self.stepper.slots[node as usize].real.is_nan()
    }
}
