//! Functions that need only the last samples, or one running value.

use bytemuck::{Pod, Zeroable};

use super::{view, words};
use crate::op::{Features, Node, Op};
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
pub(super) struct Point {
    pub time: Time,
    pub sample: u64,
}

impl Point {
    #[cfg_attr(not(target_os = "none"), inline)]
    fn seconds_since(self, earlier: Self) -> f64 {
        self.time.abs_diff(earlier.time) as f64 / 1e9
    }

    /// The trapezium between two samples.
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn area_since(self, earlier: Self) -> f64 {
        (f64::from_bits(self.sample) + f64::from_bits(earlier.sample)) / 2.0 * self.seconds_since(earlier)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Running {
    seen: u64,
    /// The last result; for an area, the last sample.
    last: Point,
}

/// The most words of state that one of these has.
pub const MAX_WORDS: usize = words::<Slope>();

pub(super) fn state_words(op: Op) -> usize {
    match op {
        Op::Rate | Op::IntRate => words::<Slope>(),
        Op::Ewma | Op::WeightedEwma | Op::Cusum | Op::Area => words::<Running>(),
        _ => words::<Previous>(),
    }
}

/// Takes a known sample. `state` is what follows the words that hold the outputs.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline)]
pub fn push(node: &Node, state: &mut [u64], sample: u64, now: Time) -> Option<Value> {
    let op = node.op;
    match op {
        Op::Rate | Op::IntRate => return rate(op, view(state)?.0, sample, now),
        Op::Ewma | Op::WeightedEwma | Op::Cusum | Op::Area => {
            return running(node, view(state)?.0, Point { time: now, sample });
        }
        _ => {}
    }
    let before = core::mem::replace(view::<Previous>(state)?.0, Previous { seen: 1, sample });
    (before.seen != 0).then(|| match op {
        Op::Delta => difference(Op::Sub, sample, before.sample),
        Op::IntDelta => difference(Op::IntSub, sample, before.sample),
        _ => Value(Some(before.sample)),
    })
}

#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline)]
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
    Some(Value::real(change / slope.latest.seconds_since(slope.earlier)))
}

/// How far an `ewma` with a time constant moves towards a sample that comes `elapsed` after the one before.
#[inline(always)]
pub fn weight(elapsed: u64, time_constant: Time) -> f64 {
    1.0 - libm::exp(-(elapsed as f64) / time_constant as f64)
}

#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline)]
fn running(node: &Node, state: &mut Running, point: Point) -> Option<Value> {
    let (x, before) = (f64::from_bits(point.sample), (state.seen != 0).then_some(state.last));
    if node.op == Op::Area {
        *state = Running { seen: 1, last: point };
        return Some(Value::real(point.area_since(before?)));
    }
    let result = match (node.op, before.map(|before| (before, f64::from_bits(before.sample)))) {
        (Op::Cusum, before) => (before.map_or(0.0, |(_, sum)| sum) + x).max(0.0),
        (_, None) => x,
        (Op::Ewma, _) if !Features::BUILT.transcendental => return None,
        (Op::Ewma, Some((before, average))) => {
            average + weight(point.time.abs_diff(before.time), node.imm) * (x - average)
        }
        (_, Some((_, average))) => average + f64::from_bits(node.imm as u64) * (x - average),
    };
    // An infinity would stay for ever, so the next sample starts afresh.
    *state = Running { seen: result.is_finite().into(), last: Point { sample: result.to_bits(), ..point } };
    Some(Value::real(result))
}

#[inline]
fn difference(subtract: Op, a: u64, b: u64) -> Value {
    subtract.apply([Value(Some(a)), Value(Some(b)), Value::UNKNOWN])
}
