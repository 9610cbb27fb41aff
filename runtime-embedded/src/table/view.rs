//! The nodes' values and flags.

use crate::monitor::Signals;
use crate::op::NodeId;
use crate::value::Value;

// A node's flags. All but KNOWN pass from operands to their users, so they speak of the channels under a node.
pub(super) const KNOWN: u8 = 1;
pub(super) const SAMPLED: u8 = 2;
pub(super) const STALE: u8 = 4;
pub(super) const LAPSED: u8 = 8;
/// The value may have changed in this step, so its users must be computed again.
pub(super) const TOUCHED: u8 = 16;

/// The value of every node in the present step.
pub struct View<'a> {
    pub(super) values: &'a mut [u64],
    pub(super) flags: &'a mut [u8],
}

impl View<'_> {
    #[inline(always)]
    pub(super) fn flags(&self, node: NodeId) -> u8 {
        self.flags.get(node as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn set_flags(&mut self, node: NodeId, flags: u8) {
        if let Some(own) = self.flags.get_mut(node as usize) {
            *own = flags;
        }
    }

    #[inline(always)]
    pub(super) fn set(&mut self, node: NodeId, value: Value, flags: u8) {
        if let Some(word) = self.values.get_mut(node as usize) {
            *word = value.0.unwrap_or(0);
        }
        self.set_flags(node, flags & !KNOWN | u8::from(value.is_known()));
    }
}

impl Signals for View<'_> {
    #[inline(always)]
    fn value(&self, node: NodeId) -> Value {
        Value(self.values.get(node as usize).copied().filter(|_| self.flags(node) & KNOWN != 0))
    }

    #[inline(always)]
    fn sampled(&self, node: NodeId) -> bool {
        self.flags(node) & SAMPLED != 0
    }

    #[inline(always)]
    fn stale(&self, node: NodeId) -> bool {
        self.flags(node) & STALE != 0
    }
}
