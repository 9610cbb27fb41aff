//! A column's exits: the rows whose value a reader can tell from that of the row before.

use adp_embedded::NodeId;

use super::columns::Columns;
use super::scan::{self, Until};
use crate::formula::EXACT;
use crate::plan::{Band, Plan};

/// The index of the first of a node's `values` that a reader can tell from `value`, or their number.
#[inline]
pub(super) fn search(plan: &Plan, node: NodeId, any_change: bool, value: f64, values: &[f64]) -> usize {
    let until = match any_change {
        _ if value.is_nan() => Until::Known,
        false => Until::Outside(plan.band(node, value)),
        true if value.abs() > EXACT && plan.is_int[node as usize] => Until::Outside(Band::EMPTY),
        true => Until::OtherBits(value.to_bits()),
    };
    scan::find(values, until)
}

/// One reader's way through the exits of a column.
pub(super) struct Exits<'a> {
    node: NodeId,
    pub any_change: bool,
    pub values: &'a [f64],
    /// The exits after `next`, if they have been listed, and otherwise nothing.
    listed: &'a [u32],
    /// The number of rows, after the last.
    next: usize,
}

impl<'a> Exits<'a> {
    /// Those of a node that is held as a column, and that had `value` before the first row.
    pub fn new(plan: &Plan, columns: &'a Columns, node: NodeId, any_change: bool, value: f64) -> Option<Self> {
        let source = columns.sources[node as usize].as_ref()?;
        let values = source.column.real;
        let (next, listed) = match source.exits {
            Some(start) => (columns.exits[start] as usize, &columns.exits[start + 1..]),
            None => (search(plan, node, any_change, value, values), &[][..]),
        };
        Some(Self { node, any_change, values, listed, next })
    }

    /// The first exit from `row` on, or the number of rows. `row` must never fall.
    #[inline(always)]
    pub fn at_or_after(&mut self, plan: &Plan, row: usize) -> usize {
        while self.next < row {
            self.next = match self.listed.split_off_first() {
                Some(&next) => next as usize,
                None => row + search(plan, self.node, self.any_change, self.values[row - 1], &self.values[row..]),
            };
        }
        self.next
    }
}
