//! The nodes' values and flags.

use super::channel::widened;
use crate::monitor::Signals;
use crate::op::NodeId;
use crate::value::Value;

pub(super) const KNOWN: u8 = 1;
pub(super) const SAMPLED: u8 = 2;
pub(super) const STALE: u8 = 4;
pub(super) const LAPSED: u8 = 8;
/// The value may have changed in this step, so its users must be computed again.
pub(super) const TOUCHED: u8 = 16;
/// These pass from operands to their users, so they speak of the channels under a node.
pub(super) const PASSING: u8 = SAMPLED | STALE | LAPSED | TOUCHED;
// Only channels have these.
pub(super) const NARROW: u8 = 32;
pub(super) const SIGNED: u8 = 64;
pub(super) const CALM: u8 = 128;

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

    /// The bits of a known node with these flags.
    #[inline(always)]
    pub(super) fn word(&self, node: NodeId, flags: u8) -> u64 {
        let word = self.values.get(node as usize).copied().unwrap_or(0);
        if flags & NARROW == 0 { word } else { widened(word as u16, flags & SIGNED != 0) as u64 }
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
    #[cfg_attr(not(target_os = "none"), inline(always))]
    #[cfg_attr(target_os = "none", inline(never))]
    fn value(&self, node: NodeId) -> Value {
        let flags = self.flags(node);
        Value((flags & KNOWN != 0).then(|| self.word(node, flags)))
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
