//! The events of a policy, by the letter of the language.
//!
//! It knows nothing of deadlines: it computes everything at every tick, and keeps whole histories.

mod expressions;
mod monitors;
mod windows;

use std::cmp::Ordering;

use self::expressions::Memory;
use self::monitors::{Taking, Watch};
use super::{Order, Policy, Row, Value};

/// A step's tick, and each traced expression that has a sample or changes in it: its place, its value, and whether
/// that is a sample.
pub type TraceRow = (i64, Vec<(usize, Option<Value>, bool)>);

/// Events as `nanoseconds monitor kind detail`.
pub fn events(policy: &Policy, frames: &[Row], orders: &[Order]) -> Vec<String> {
    with_traces(policy, frames, orders, &[]).0
}

/// The events, and the traces of some of the policy's expressions.
pub fn with_traces(
    policy: &Policy,
    frames: &[Row],
    orders: &[Order],
    traced: &[usize],
) -> (Vec<String>, Vec<TraceRow>) {
    let Some(&(first, _)) = frames.first() else { return Default::default() };
    let mut world = World {
        policy,
        orders,
        now: first,
        last_valid: [first; 32],
        sampled: 0,
        stale: 0,
        was_stale: 0,
        values: vec![None; policy.exprs.len()],
        memories: vec![Memory::default(); policy.exprs.len()],
        watches: policy.monitors.iter().map(Watch::new).collect(),
        taken: Vec::new(),
        events: Vec::new(),
        traced: traced.iter().map(|&id| (id, None)).collect(),
        rows: Vec::new(),
    };
    for (tick, samples) in frames {
        (world.now + 1..*tick).for_each(|between| world.step(between, &[]));
        world.step(*tick, samples);
        world.step(*tick, &[]);
    }
    (world.events, world.rows)
}

pub(super) fn real(value: Value) -> f64 {
    match value {
        Value::Real(x) => x,
        Value::Int(n) => n as f64,
        Value::Bool(holds) => holds.into(),
    }
}

fn known(x: f64) -> Option<Value> {
    (!x.is_nan()).then_some(Value::Real(x))
}

fn or(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    match (a, b) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (Some(false), Some(false)) => Some(false),
        _ => None,
    }
}

fn holds(sign: &str, order: Ordering) -> bool {
    match sign {
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "==" => order.is_eq(),
        _ => order.is_ne(),
    }
}

fn arithmetic(sign: &str, a: Value, b: Value) -> Option<Value> {
    match (sign, a, b) {
        ("+", Value::Int(a), Value::Int(b)) => a.checked_add(b).map(Value::Int),
        ("-", Value::Int(a), Value::Int(b)) => a.checked_sub(b).map(Value::Int),
        ("*", Value::Int(a), Value::Int(b)) => a.checked_mul(b).map(Value::Int),
        ("+", ..) => known(real(a) + real(b)),
        ("-", ..) => known(real(a) - real(b)),
        ("*", ..) => known(real(a) * real(b)),
        ("/", ..) => known(real(a) / real(b)),
        (_, Value::Int(a), Value::Int(b)) => Some(Value::Bool(holds(sign, a.cmp(&b)))),
        _ => Some(Value::Bool(holds(sign, real(a).partial_cmp(&real(b))?))),
    }
}

struct World<'a> {
    policy: &'a Policy,
    /// Those that have not been given yet.
    orders: &'a [Order],
    now: i64,
    /// These are by channel, and from 16 on by gate.
    last_valid: [i64; 32],
    sampled: u32,
    stale: u32,
    was_stale: u32,
    values: Vec<Option<Value>>,
    memories: Vec<Memory>,
    watches: Vec<Watch>,
    taken: Vec<Taking>,
    events: Vec<String>,
    /// Each with its value in the step before.
    traced: Vec<(usize, Option<Value>)>,
    rows: Vec<TraceRow>,
}

impl World<'_> {
    fn step(&mut self, now: i64, samples: &[(usize, Option<Value>)]) {
        (self.now, self.sampled, self.was_stale, self.stale) = (now, 0, self.stale, 0);
        for &(channel, value) in samples {
            self.sampled |= 1 << channel;
            self.values[channel] = value;
        }
        let orders = self.orders.split_off(..self.orders.partition_point(|(tick, ..)| *tick <= now)).unwrap();
        for id in 0..=self.policy.exprs.len() {
            for (index, monitor) in self.policy.monitors.iter().enumerate().filter(|(_, monitor)| monitor.after == id) {
                self.monitor(
                    index,
                    monitor,
                    orders.iter().filter(|order| order.1 == index).map(|order| order.2).collect(),
                );
            }
            if id < self.policy.exprs.len() {
                self.values[id] = self.expr(id);
            }
        }
        self.arbitrate();
        self.trace();
    }

    fn trace(&mut self) {
        let bits = |value: Option<Value>| value.map(|value| (value, real(value).to_bits()));
        let mut points = Vec::new();
        for place in 0..self.traced.len() {
            let (id, before) = self.traced[place];
            self.traced[place].1 = self.values[id];
            if self.has_sample(id) || bits(before) != bits(self.values[id]) {
                points.push((place, self.values[id], self.has_sample(id)));
            }
        }
        self.rows.extend((!points.is_empty()).then_some((self.now, points)));
    }

    /// The value of a channel or of its gate, given its latest sample.
    fn aged(&mut self, channel: usize, bit: usize, latest: Option<Value>) -> Option<Value> {
        if self.sampled >> channel & 1 != 0 && latest.is_some() {
            self.last_valid[bit] = self.now;
        }
        let is_stale = self.policy.timeouts[channel].is_some_and(|timeout| self.now >= self.last_valid[bit] + timeout);
        self.stale |= u32::from(is_stale) << bit;
        latest.filter(|_| !is_stale)
    }

    fn truth(&self, id: usize) -> Option<bool> {
        self.values[id].map(|value| value == Value::Bool(true))
    }

    fn is_stale(&self, id: usize) -> bool {
        self.policy.exprs[id].stalers & self.stale != 0
    }

    fn went_stale(&self, id: usize) -> bool {
        self.policy.exprs[id].stalers & self.stale & !self.was_stale != 0
    }

    fn has_sample(&self, id: usize) -> bool {
        self.policy.exprs[id].channels & self.sampled != 0
    }

    fn known_sample(&self, id: usize) -> Option<Value> {
        self.values[id].filter(|_| self.has_sample(id))
    }
}
