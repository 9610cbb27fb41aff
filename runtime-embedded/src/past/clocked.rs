//! `stale`, `held`, `once` and `changed`: truths that can change between samples.

use bytemuck::{Pod, Zeroable};

use super::{Operand, view, words};
use crate::op::{Node, Op};
use crate::time::{NEVER, Time, Wake};
use crate::value::Value;

/// Two flags and a word, which each operator names for itself.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    flags: [u32; 2],
    word: i64,
}

pub(super) fn state_words(op: Op) -> usize {
    if op == Op::Stale { 0 } else { words::<State>() }
}

#[inline]
pub(super) fn step(node: &Node, state: &mut [u64], operand: Operand, now: Time) -> Option<(Value, Wake)> {
    Some(match node.op {
        Op::Held => held(view(state)?.0, operand, node.imm, now),
        Op::Once => once(view(state)?.0, operand, node.imm, now),
        Op::Changed | Op::IntChanged => changed(view(state)?.0, operand, node.op == Op::IntChanged, now),
        _ => (Value::truth(operand.stale), Wake::IDLE),
    })
}

fn held(state: &mut State, operand: Operand, duration: Time, now: Time) -> (Value, Wake) {
    let State { flags: [running, false_before], word: due } = state;
    match operand.value.as_truth() {
        Some(true) => {
            if *running == 0 {
                (*running, *due) = (1, now.saturating_add(duration));
            }
            if now >= *due {
                (Value::truth(true), Wake::IDLE)
            } else {
                ((*false_before != 0).then_some(false).into(), Wake::at(*due))
            }
        }
        Some(false) => {
            (*running, *false_before) = (0, 1);
            (Value::truth(false), Wake::IDLE)
        }
        None => {
            if operand.stale || *running == 0 {
                (*running, *false_before) = (0, 0);
            }
            (Value::UNKNOWN, Wake::IDLE)
        }
    }
}

fn once(state: &mut State, operand: Operand, duration: Time, now: Time) -> (Value, Wake) {
    let State { flags: [was_true, ever_true], word: until } = state;
    if operand.value.as_truth() == Some(true) {
        (*was_true, *ever_true) = (1, 1);
        return (Value::truth(true), Wake::IDLE);
    }
    if *was_true != 0 {
        (*was_true, *until) = (0, now.saturating_add(duration));
    }
    if *ever_true != 0 && now < *until { (Value::truth(true), Wake::at(*until)) } else { (operand.value, Wake::IDLE) }
}

fn changed(state: &mut State, operand: Operand, int: bool, now: Time) -> (Value, Wake) {
    let State { flags: [seen, _], word: last } = state;
    let Some(key) = operand.value.key(int) else { return (Value::UNKNOWN, Wake::IDLE) };
    if !operand.sampled {
        return (Value::truth(false), Wake { at: NEVER, on_sample: *seen == 0 || key != *last });
    }
    let differs = *seen != 0 && key != *last;
    (*seen, *last) = (1, key);
    (Value::truth(differs), if differs { Wake::at(now) } else { Wake::IDLE })
}
