//! Functions of the past: every operator with state. State is plain words, and all zeros is the start.

mod clocked;
pub mod fold;
pub mod recent;
mod resampled;
pub mod threshold;
pub mod window;

use bytemuck::Pod;

pub use self::clocked::integrate;
use crate::op::{Class, Node, Op};
use crate::time::{Time, Wake};
use crate::value::Value;

/// A node's operand in one step.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    /// Its value.
    pub value: Value,
    /// A channel under it has a sample in this step.
    pub sampled: bool,
    /// A channel under it is stale.
    pub stale: bool,
    /// A channel under it went stale in this step.
    pub lapsed: bool,
}

impl Operand {
    /// Stands for an operand that the node does not have.
    pub const NONE: Self = Self { value: Value::UNKNOWN, sampled: false, stale: false, lapsed: false };

    /// The bits of its known sample in this step, if it has one.
    #[inline]
    fn sample(&self) -> Option<u64> {
        self.value.0.filter(|_| self.sampled)
    }
}

/// A node's value, and that of the [`crate::Op::Output`] after it.
pub type Outputs = [Value; 2];

const UNKNOWN: Outputs = [Value::UNKNOWN; 2];

/// Words at the start of a [`Class::Sampled`] node's state that hold its outputs between samples.
pub const HOLD_WORDS: usize = 3;

/// The words of state that `node` needs if its window, should it have one, has room for `capacity` samples.
pub fn state_words(node: &Node, capacity: usize) -> usize {
    match node.op.class() {
        _ if window::planes(node) > 0 => HOLD_WORDS + window::fixed_words(node) + capacity * window::planes(node),
        Class::Sampled => HOLD_WORDS + threshold::state_words(node).unwrap_or_else(|| recent::state_words(node.op)),
        Class::Clocked => clocked::state_words(node.op),
        Class::Resampled if node.op == Op::Model => node.count as usize,
        Class::Resampled => resampled::STATE_WORDS,
        _ => 0,
    }
}

/// What a node with state gives in one step.
#[derive(Clone, Copy, Debug)]
pub struct Stepped {
    /// Its values.
    pub outputs: Outputs,
    /// When it must be stepped again.
    pub wake: Wake,
    /// Whether it is a gate, and stale.
    pub stale: bool,
}

/// Takes a node with state, other than a model, through one step. State of the wrong size gives unknown.
#[inline]
pub fn step(node: &Node, state: &mut [u64], operands: &[Operand; 3], now: Time) -> Stepped {
    let (value, wake, stale) = match node.op.class() {
        Class::Sampled => {
            let outputs = step_sampled(node, state, &operands[0], now);
            return Stepped { outputs, wake: Wake::ON_SAMPLE, stale: false };
        }
        Class::Resampled => resampled::step(node, state, operands, now),
        _ => clocked::step(node, state, operands, now).map(|(value, wake)| (value, wake, false)),
    }
    .unwrap_or((Value::UNKNOWN, Wake::IDLE, false));
    Stepped { outputs: [value, Value::UNKNOWN], wake, stale }
}

/// The same for a [`Class::Sampled`] node, which always asks for its next sample. [`Operand::stale`] is not read.
#[inline(always)]
pub fn step_sampled(node: &Node, state: &mut [u64], operand: &Operand, now: Time) -> Outputs {
    if operand.lapsed {
        state.iter_mut().take(state_words(node, 0)).for_each(|word| *word = 0);
    }
    if let Some(sample) = operand.sample() {
        let outputs = push(node, state, sample, now);
        hold(state, outputs);
    }
    if operand.value.is_known() { held(state) } else { UNKNOWN }
}

/// Gives a [`Class::Sampled`] node a known sample. The caller must [`hold`] the outputs of the last one.
#[inline]
pub fn push(node: &Node, state: &mut [u64], sample: u64, now: Time) -> Outputs {
    let state = state.get_mut(HOLD_WORDS..).unwrap_or_default();
    let outputs = match window::planes(node) {
        0 if threshold::state_words(node).is_some() => {
            threshold::push(node, state, sample).map(|value| [value, Value::UNKNOWN])
        }
        0 => recent::push(node, state, sample, now).map(|value| [value, Value::UNKNOWN]),
        _ => window::push(node, state, sample, now),
    };
    outputs.unwrap_or(UNKNOWN)
}

/// Keeps a [`Class::Sampled`] node's outputs for the steps until its next sample.
#[inline]
pub fn hold(state: &mut [u64], [first, second]: Outputs) {
    if let Some(words) = state.first_chunk_mut::<HOLD_WORDS>() {
        let known = u64::from(first.is_known()) | u64::from(second.is_known()) << 1;
        *words = [known, first.0.unwrap_or(0), second.0.unwrap_or(0)];
    }
}

#[inline]
fn held(state: &[u64]) -> Outputs {
    let [known, first, second] = state.first_chunk().copied().unwrap_or_default();
    [Value((known & 1 != 0).then_some(first)), Value((known & 2 != 0).then_some(second))]
}

const fn words<T>() -> usize {
    size_of::<T>() / size_of::<u64>()
}

/// The first words of `state` as a `T`, and the rest.
#[inline]
pub(crate) fn view<T: Pod>(state: &mut [u64]) -> Option<(&mut T, &mut [u64])> {
    let (head, rest) = state.split_at_mut_checked(words::<T>())?;
    Some((bytemuck::try_from_bytes_mut(bytemuck::try_cast_slice_mut(head).ok()?).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::op::Immediates;

    /// A board takes every step, and the ground only those that are asked for.
    #[test]
    fn a_step_that_nothing_asked_for_changes_nothing() {
        let mut random = fastrand::Rng::with_seed(1);
        for &(op, _) in Op::ALL.iter().filter(|(op, _)| op.class().has_state() && *op != Op::Model) {
            let imm = if op.immediates() == Immediates::None { 0 } else { 7 };
            let node = Node { imm, count: 3, ..Node::new(op, &[]) };
            if threshold::state_words(&node).is_some() {
                continue;
            }
            let (mut memory, mut now) = ([0; 32], 0);
            let state = &mut memory[..state_words(&node, 3)];
            for _ in 0..2000 {
                // Through `if` or `or`, an operand can be known although a channel under it is stale.
                let operands = [(); 3].map(|()| {
                    let value = [Value::UNKNOWN, Value::truth(false), Value::truth(true)][random.usize(..3)];
                    let stale = random.u8(..4) == 0;
                    Operand { value, sampled: random.bool(), stale, lapsed: stale && random.bool() }
                });
                now += random.i64(1..4);
                let asked = step(&node, state, &operands, now);
                if asked.wake.at > now + 1 {
                    let mut copy = [0; 32];
                    let copy = &mut copy[..state.len()];
                    copy.copy_from_slice(state);
                    let idle = operands.map(|it| Operand { sampled: false, lapsed: false, ..it });
                    assert_eq!(step(&node, copy, &idle, now + 1).outputs, asked.outputs, "{op:?}: {operands:?}");
                    assert_eq!(copy, state, "{op:?}: {operands:?}");
                }
            }
        }
    }
}
