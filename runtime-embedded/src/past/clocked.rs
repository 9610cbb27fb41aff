//! Functions that can change between samples, and that staleness does not empty.

use bytemuck::{Pod, Zeroable};

use super::recent::Point;
use super::{Operand, view, window, words};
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

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Integral {
    /// 0 before the first sample, 1 while `last` is the sample before, and 2 after a gap.
    phase: u32,
    /// A gap has left the total unknown.
    lost: u32,
    total: f64,
    last: Point,
}

pub(super) fn state_words(op: Op) -> usize {
    match op {
        Op::Stale => 0,
        Op::BeforeChange | Op::IntBeforeChange => words::<[u64; 3]>(),
        Op::Integral => words::<Integral>(),
        _ => words::<State>(),
    }
}

#[inline]
pub(super) fn step(node: &Node, state: &mut [u64], &[a, b, _]: &[Operand; 3], now: Time) -> Option<(Value, Wake)> {
    Some(match node.op {
        Op::Held => held(view(state)?.0, a, node.imm, now),
        Op::Once => once(view(state)?.0, a, node.imm, now),
        Op::Changed | Op::IntChanged => changed(view(state)?.0, a, node.op == Op::IntChanged, now),
        Op::BeforeChange | Op::IntBeforeChange => before_change(view(state)?.0, a, node.op == Op::IntBeforeChange),
        Op::Quiet => quiet(view(state)?.0, a, node.imm, now),
        Op::Since => since(view(state)?.0, a, b),
        Op::Followed => followed(view(state)?.0, a, b, node.imm, now),
        Op::Integral => (integral(view(state)?.0, a, b, now), Wake::ON_SAMPLE),
        Op::Count => {
            let (hold, ring) = state.split_at_mut_checked(super::HOLD_WORDS)?;
            let occurs = begins(&mut view::<State>(hold)?.0.flags[0], a);
            let (count, due) = window::count(node, ring, occurs, now)?;
            (count.filter(|_| a.value.is_known()).into(), Wake::at(due))
        }
        _ => (Value::truth(a.stale), Wake::IDLE),
    })
}

/// Whether a condition is true, and was not when it was last known.
fn begins(was_true: &mut u32, operand: Operand) -> bool {
    operand.value.as_truth().is_some_and(|holds| core::mem::replace(was_true, holds.into()) == 0 && holds)
}

fn before_change([seen, last, before]: &mut [u64; 3], operand: Operand, int: bool) -> (Value, Wake) {
    let Some(bits) = operand.value.0 else { return (Value::UNKNOWN, Wake::IDLE) };
    let differs = *seen == 0 || operand.value.key(int) != Value(Some(*last)).key(int);
    if differs && operand.sampled {
        (*seen, *before, *last) = (1, if *seen == 0 { bits } else { *last }, bits);
    }
    (Value((*seen != 0).then_some(*before)), Wake { at: NEVER, on_sample: differs && !operand.sampled })
}

fn quiet(state: &mut State, operand: Operand, duration: Time, now: Time) -> (Value, Wake) {
    let (State { flags: [counting, _], word: due }, holds) = (state, operand.value.as_truth());
    if holds == Some(true) {
        *counting = 0;
        return (Value::truth(false), Wake::IDLE);
    }
    if core::mem::replace(counting, 1) == 0 {
        *due = now.saturating_add(duration);
    }
    (holds.map(|_| now >= *due).into(), Wake::at(if now < *due { *due } else { NEVER }))
}

fn since(state: &mut State, kept: Operand, start: Operand) -> (Value, Wake) {
    let [unknown, holds] = &mut state.flags;
    let before = (*unknown == 0).then_some(*holds != 0).into();
    let still = Op::And.apply([before, kept.value, Value::UNKNOWN]);
    let value = Op::Or.apply([start.value, still, Value::UNKNOWN]);
    (*unknown, *holds) = (u32::from(!value.is_known()), u32::from(value.as_truth() == Some(true)));
    (value, Wake::IDLE)
}

fn followed(state: &mut State, trigger: Operand, answer: Operand, duration: Time, now: Time) -> (Value, Wake) {
    let State { flags: [was_true, waiting], word: due } = state;
    if begins(was_true, trigger) && *waiting == 0 {
        (*waiting, *due) = (1, now.saturating_add(duration));
    }
    if answer.value.as_truth() == Some(true) {
        *waiting = 0;
    }
    match *waiting != 0 {
        true if now >= *due => (answer.value, Wake::IDLE),
        waiting => (trigger.value.0.map(|_| true).into(), Wake::at(if waiting { *due } else { NEVER })),
    }
}

/// Takes an [`Op::Integral`] through one step, as [`super::step`] would.
#[inline(always)]
pub fn integrate(state: &mut [u64], operand: Operand, reset: Operand, now: Time) -> Value {
    view(state).map_or(Value::UNKNOWN, |(state, _)| integral(state, operand, reset, now))
}

#[cfg_attr(not(target_os = "none"), inline(always))]
fn integral(state: &mut Integral, operand: Operand, reset: Operand, now: Time) -> Value {
    if let Some(sample) = operand.sample() {
        let point = Point { time: now, sample };
        state.total += if state.phase == 1 { point.area_since(state.last) } else { 0.0 };
        (state.phase, state.last) = (1, point);
    }
    // This comes after the sample, since an operand with an `if` can have samples while it is stale.
    if operand.stale && state.phase != 0 {
        (state.phase, state.lost) = (2, 1);
    }
    if reset.value.as_truth() == Some(true) {
        (state.total, state.lost) = (0.0, 0);
    }
    if operand.value.is_known() && reset.value.is_known() && state.lost == 0 {
        Value::real(state.total)
    } else {
        Value::UNKNOWN
    }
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
