//! The events of a policy, by the letter of the language.
//!
//! It knows nothing of deadlines: it computes everything at every tick, and keeps whole histories.

use std::cmp::Ordering;

use super::{Kind, Monitor, Policy, Row, SEVERITIES, TICK, Test, Type, Value, Wait, windows};

/// Events as `nanoseconds monitor kind detail`.
pub fn events(policy: &Policy, frames: &[Row]) -> Vec<String> {
    let Some(&(first, _)) = frames.first() else { return Vec::new() };
    let mut world = World {
        policy,
        now: first,
        last_valid: vec![first; policy.timeouts.len()],
        sampled: 0,
        stale: 0,
        values: vec![None; policy.exprs.len()],
        memories: vec![Memory::default(); policy.exprs.len()],
        watches: policy
            .monitors
            .iter()
            .map(|it| Watch { due: vec![None; it.responses.len()], ..Watch::default() })
            .collect(),
        events: Vec::new(),
    };
    for (tick, samples) in frames {
        (world.now + 1..*tick).for_each(|between| world.step(between, &[]));
        world.step(*tick, samples);
        world.step(*tick, &[]);
    }
    world.events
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

#[derive(Clone, Default)]
struct Memory {
    /// The operand's known samples.
    history: Vec<(i64, Value)>,
    /// The result at the latest of them.
    result: Option<Value>,
    /// The operand's truth in the step before.
    before: Option<bool>,
    /// For `held`, when the run started and what came before it; for `once`, when the operand stopped being true.
    since: Option<(i64, Option<bool>)>,
}

#[derive(Default)]
struct Watch {
    raised: [bool; 5],
    /// When each run started, and the samples that it has counted.
    runs: [Option<(i64, u32)>; 5],
    /// `None` until the first sight.
    blind: Option<bool>,
    due: Vec<Option<i64>>,
}

struct World<'a> {
    policy: &'a Policy,
    now: i64,
    last_valid: Vec<i64>,
    /// Channels, as bits.
    sampled: u32,
    stale: u32,
    values: Vec<Option<Value>>,
    memories: Vec<Memory>,
    watches: Vec<Watch>,
    events: Vec<String>,
}

impl World<'_> {
    fn step(&mut self, now: i64, samples: &[(usize, Option<Value>)]) {
        let was_stale = self.stale;
        (self.now, self.sampled, self.stale) = (now, 0, 0);
        for &(channel, value) in samples {
            self.sampled |= 1 << channel;
            self.values[channel] = value;
            self.last_valid[channel] = value.map_or(self.last_valid[channel], |_| now);
        }
        for (channel, timeout) in self.policy.timeouts.iter().enumerate() {
            if timeout.is_some_and(|timeout| now >= self.last_valid[channel] + timeout) {
                self.stale |= 1 << channel;
                self.values[channel] = None;
            }
        }
        for id in self.policy.timeouts.len()..self.policy.exprs.len() {
            self.values[id] = self.expr(id, self.stale & !was_stale);
        }
        for (index, monitor) in self.policy.monitors.iter().enumerate() {
            self.monitor(index, monitor);
        }
    }

    fn truth(&self, id: usize) -> Option<bool> {
        self.values[id].map(|value| value == Value::Bool(true))
    }

    fn under(&self, id: usize, channels: u32) -> bool {
        self.policy.exprs[id].channels & channels != 0
    }

    fn known_sample(&self, id: usize) -> Option<Value> {
        self.values[id].filter(|_| self.under(id, self.sampled))
    }

    fn expr(&mut self, id: usize, went_stale: u32) -> Option<Value> {
        match self.policy.exprs[id].kind {
            Kind::Channel => unreachable!(),
            Kind::Constant(value) => Some(value),
            Kind::Unary("not", a) => self.truth(a).map(|holds| Value::Bool(!holds)),
            Kind::Unary("known", a) => Some(Value::Bool(self.values[a].is_some())),
            Kind::Unary("stale", a) => Some(Value::Bool(self.under(a, self.stale))),
            Kind::Unary(name @ ("-" | "abs"), a) => match self.values[a]? {
                Value::Int(n) => if name == "-" { n.checked_neg() } else { n.checked_abs() }.map(Value::Int),
                value => known(if name == "-" { -real(value) } else { real(value).abs() }),
            },
            Kind::Unary("changed", a) => {
                let sample = self.values[a].map(|_| self.known_sample(a))?;
                let last = sample.and_then(|sample| self.memories[id].result.replace(sample));
                Some(Value::Bool(last.is_some() && last != sample))
            }
            Kind::Unary(_, operand) | Kind::Window { operand, .. } => self.past(id, operand, went_stale),
            Kind::Binary("or", a, b) => or(self.truth(a), self.truth(b)).map(Value::Bool),
            Kind::Binary("and", a, b) => {
                or(self.truth(a).map(|it| !it), self.truth(b).map(|it| !it)).map(|it| Value::Bool(!it))
            }
            Kind::Binary(sign, a, b) => {
                let side = |own: usize, other: usize| match (self.policy.exprs[own].ty, self.policy.exprs[other].ty) {
                    (Type::Real("mV"), Type::Real("V")) => known(real(self.values[own]?) / 1000.0),
                    _ => self.values[own],
                };
                arithmetic(sign, side(a, b)?, side(b, a)?)
            }
            Kind::Timed(name, operand, ticks) => self.timed(id, name, operand, ticks).map(Value::Bool),
        }
    }

    fn past(&mut self, id: usize, operand: usize, went_stale: u32) -> Option<Value> {
        if self.under(operand, went_stale) {
            self.memories[id] = Memory::default();
        }
        if let Some(sample) = self.known_sample(operand) {
            let (now, Memory { history, result, .. }) = (self.now, &mut self.memories[id]);
            let (previous, earlier) = (history.last().copied(), history.iter().rfind(|(tick, _)| *tick < now).copied());
            history.push((now, sample));
            *result = match self.policy.exprs[id].kind {
                Kind::Unary("prev", _) => previous.map(|(_, value)| value),
                Kind::Unary("delta", _) => previous.and_then(|(_, value)| arithmetic("-", sample, value)),
                Kind::Window { function, ticks, most, .. } => windows::statistic(function, history, ticks, most),
                _ => earlier.and_then(|(tick, value)| {
                    known(real(arithmetic("-", sample, value)?) / ((now - tick) as f64 / 4.0))
                }),
            };
        }
        self.values[operand].and(self.memories[id].result)
    }

    fn timed(&mut self, id: usize, name: &str, operand: usize, ticks: i64) -> Option<bool> {
        let (now, truth, stale) = (self.now, self.truth(operand), self.under(operand, self.stale));
        let Memory { before, since, .. } = &mut self.memories[id];
        let before = std::mem::replace(before, truth);
        if name == "once" {
            if before == Some(true) && truth != Some(true) {
                *since = Some((now, None));
            }
            return if since.is_some_and(|(stopped, _)| now - stopped < ticks) { Some(true) } else { truth };
        }
        if truth == Some(false) || truth.is_none() && stale {
            *since = None;
        }
        if truth == Some(true) {
            let (start, earlier) = *since.get_or_insert((now, before));
            return if now - start < ticks { earlier } else { truth };
        }
        truth
    }

    /// The value of one severity's own condition.
    fn condition(&self, monitor: &Monitor, severity: usize, raised: bool) -> Option<bool> {
        let first =
            monitor.guards.iter().position(|&guard| self.truth(guard) != Some(false)).unwrap_or(monitor.guards.len());
        let block = monitor.guards.get(first).is_none_or(|&guard| self.truth(guard).is_some()).then_some(first);
        let applying: Vec<_> =
            monitor.lines.iter().filter(|line| line.block.is_none() || line.block == block).collect();
        if monitor.subject.is_some_and(|subject| self.values[subject].is_none()) && !applying.is_empty() {
            return None;
        }
        let own = applying.iter().filter(|line| line.severity == severity).map(|line| match line.test {
            Test::When(condition) => self.truth(condition),
            Test::Bound(sign, a, b) => {
                let (x, h) = (real(self.values[monitor.subject?]?), if raised { monitor.hysteresis } else { 0.0 });
                Some(match sign {
                    "outside" => x < a + h || x > b - h,
                    "inside" => a - h <= x && x <= b + h,
                    ">" | ">=" => holds(sign, x.partial_cmp(&(a - h))?),
                    "<" | "<=" => holds(sign, x.partial_cmp(&(a + h))?),
                    _ => holds(sign, x.partial_cmp(&a)?),
                })
            }
        });
        own.fold(block.map(|_| false), or)
    }

    fn monitor(&mut self, index: usize, monitor: &Monitor) {
        let mut watch = std::mem::take(&mut self.watches[index]);
        let (before, mut blind, mut reached, mut stale) = (watch.raised, false, Some(false), false);
        for severity in (0..5).rev().filter(|severity| monitor.lines.iter().any(|line| line.severity == *severity)) {
            reached = or(reached, self.condition(monitor, severity, before[severity]));
            let conditions = monitor.lines.iter().filter(|line| line.severity == severity);
            let conditions = conditions.filter_map(|line| if let Test::When(id) = line.test { Some(id) } else { None });
            stale |=
                conditions.chain(monitor.subject).chain(monitor.guards.clone()).any(|id| self.under(id, self.stale));
            blind |= reached.is_none();

            let run = &mut watch.runs[severity];
            if reached == Some(before[severity]) || reached.is_none() && stale {
                *run = None;
            } else if reached.is_some() && monitor.subject.is_none_or(|subject| self.known_sample(subject).is_some()) {
                let (start, samples) = run.get_or_insert((self.now, 0));
                let complete = match if before[severity] { monitor.clear } else { monitor.persist } {
                    Wait::Ticks(ticks) => self.now - *start >= ticks,
                    Wait::Samples(count, of) => {
                        *samples += u32::from(self.known_sample(of).is_some());
                        *samples >= count
                    }
                };
                if complete {
                    (*run, watch.raised[severity]) = (None, !before[severity]);
                }
            }
        }

        let mut say = |what: String| self.events.push(format!("{} m{index} {what}", self.now * TICK));
        if watch.blind == Some(!blind) {
            say(if blind { "blind" } else { "sighted" }.into());
        }
        watch.blind = if blind { watch.blind.map(|_| true) } else { Some(false) };
        let state = |raised: [bool; 5]| raised.iter().rposition(|it| *it).map_or("nominal", |it| SEVERITIES[it]);
        if state(before) != state(watch.raised) {
            say(format!("alarm {} -> {}", state(before), state(watch.raised)));
        }
        for (number, ((on, delay), due)) in monitor.responses.iter().zip(&mut watch.due).enumerate() {
            let [was, is] =
                [before, watch.raised].map(|raised| on.map_or(raised == [false; 5], |severity| raised[severity]));
            if was != is {
                *due = is.then_some(self.now + delay);
            }
            if due.take_if(|due| *due == self.now).is_some() {
                say(format!("action act({number})"));
            }
        }
        self.watches[index] = watch;
    }
}
