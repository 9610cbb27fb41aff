//! Thresholds that a signal learns from its own past. Each has a state of a fixed size.

mod dspot;
mod dynamic;
mod record;

pub use dspot::{PEAK_SHARE, dspot_word};

use super::{view, words};
use crate::op::{Features, Node, Op};
use crate::value::Value;

/// `None` if the node is no threshold.
#[inline]
pub(super) fn state_words(node: &Node) -> Option<usize> {
    match node.op {
        _ if !Features::BUILT.models => None,
        Op::RecordHigh => Some(words::<record::Blocks>()),
        Op::Dspot => Some(dspot::state_words(node)),
        Op::DynamicThreshold => Some(dynamic::state_words(node)),
        _ => None,
    }
}

pub(super) fn push(node: &Node, state: &mut [u64], sample: u64) -> Option<Value> {
    let x = f64::from_bits(sample);
    let threshold = match node.op {
        Op::RecordHigh => view::<record::Blocks>(state)?.0.push(x, node.imm as u64),
        Op::Dspot if Features::BUILT.transcendental => dspot::push(node, state, x)?,
        Op::Dspot => return None,
        _ => dynamic::push(node, state, x)?,
    };
    Some(Value::real(threshold))
}

/// The mean, taken about the first value so that equal values have exactly their own.
pub fn mean(values: &[f64]) -> f64 {
    values.first().map_or(0.0, |first| first + values.iter().map(|x| x - first).sum::<f64>() / values.len() as f64)
}

/// Not `f64::max`, which may give either zero.
fn greater(a: f64, b: f64) -> f64 {
    if b > a { b } else { a }
}

/// Drops the first value and adds `x` as the last.
fn slide(values: &mut [f64], x: f64) {
    values.iter_mut().rev().fold(x, |newer, value| core::mem::replace(value, newer));
}
