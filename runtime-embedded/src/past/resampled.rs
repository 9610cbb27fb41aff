//! `at`, and the gates that make a channel out of raw samples and a test of their validity.

use bytemuck::{Pod, Zeroable};

use super::{Operand, view, words};
use crate::op::Node;
use crate::time::{NEVER, Time, Wake};
use crate::value::Value;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    started: u32,
    known: u32,
    sample: u64,
    /// When a gate goes stale.
    expiry: Time,
}

pub(super) const STATE_WORDS: usize = words::<State>();

/// The value, the wake, and whether the node is a stale gate.
#[inline]
pub(super) fn step(
    node: &Node,
    state: &mut [u64],
    [source, clock, valid]: &[Operand; 3],
    now: Time,
) -> Option<(Value, Wake, bool)> {
    let (state, is_gate) = (view::<State>(state)?.0, node.op.is_gate());
    if !is_gate && (source.lapsed || clock.lapsed) {
        state.known = 0;
    }
    if clock.sampled {
        let sample =
            source.value.0.filter(|_| clock.value.is_known() && (!is_gate || valid.value.as_truth() == Some(true)));
        (state.known, state.sample) = (sample.is_some().into(), sample.unwrap_or(0));
    }
    if core::mem::replace(&mut state.started, 1) == 0 || clock.sampled && state.known != 0 {
        state.expiry = if is_gate && node.imm != 0 { now.saturating_add(node.imm) } else { NEVER };
    }
    let stale = now >= state.expiry;
    if stale {
        state.known = 0;
    }
    let wake = Wake { at: if stale { NEVER } else { state.expiry }, on_sample: true };
    Some((Value((state.known != 0).then_some(state.sample)), wake, stale))
}
