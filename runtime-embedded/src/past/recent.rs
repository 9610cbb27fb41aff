//! `prev`, `delta` and `rate`: functions of the last two samples.

use bytemuck::{Pod, Zeroable};

use super::{view, words};
use crate::op::Op;
use crate::time::Time;
use crate::value::Value;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Previous {
    seen: u64,
    sample: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slope {
    /// How many different times have had a sample, up to 2.
    times: u64,
    latest: Point,
    earlier: Point,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Point {
    time: Time,
    sample: u64,
}

pub(super) fn state_words(op: Op) -> usize {
    if matches!(op, Op::Rate | Op::IntRate) { words::<Slope>() } else { words::<Previous>() }
}

#[inline]
pub(super) fn push(op: Op, state: &mut [u64], sample: u64, now: Time) -> Option<Value> {
    if matches!(op, Op::Rate | Op::IntRate) {
        return rate(op, view(state)?.0, sample, now);
    }
    let before = core::mem::replace(view::<Previous>(state)?.0, Previous { seen: 1, sample });
    (before.seen != 0).then(|| match op {
        Op::Delta => difference(Op::Sub, sample, before.sample),
        Op::IntDelta => difference(Op::IntSub, sample, before.sample),
        _ => Value(Some(before.sample)),
    })
}

#[inline]
fn rate(op: Op, slope: &mut Slope, sample: u64, now: Time) -> Option<Value> {
    if slope.times == 0 || slope.latest.time != now {
        slope.earlier = slope.latest;
        slope.times = slope.times.min(1) + 1;
    }
    slope.latest = Point { time: now, sample };
    if slope.times < 2 {
        return None;
    }
    let change = match op {
        Op::IntRate => difference(Op::IntSub, sample, slope.earlier.sample).as_int()? as f64,
        _ => difference(Op::Sub, sample, slope.earlier.sample).as_real(),
    };
    Some(Value::real(change / (now.abs_diff(slope.earlier.time) as f64 / 1e9)))
}

#[inline]
fn difference(subtract: Op, a: u64, b: u64) -> Value {
    subtract.apply([Value(Some(a)), Value(Some(b)), Value::UNKNOWN])
}
