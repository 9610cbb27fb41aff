//! The value of each kind of expression in one step.

use super::{World, arithmetic, known, or, real, windows};
use crate::model::{Kind, Type, Value};

#[derive(Clone, Default)]
pub(super) struct Memory {
    /// The operand's known samples.
    history: Vec<(i64, Value)>,
    /// The result at the latest of them.
    result: Option<Value>,
    /// The operand's truth in the step before; for `count` and `followed by`, when it was last known.
    before: Option<bool>,
    /// When something started or stopped, and for `held` what came before that.
    since: Option<(i64, Option<bool>)>,
    /// An integral has a hole in it.
    is_lost: bool,
}

fn and(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    or(a.map(|it| !it), b.map(|it| !it)).map(|it| !it)
}

impl World<'_> {
    pub(super) fn expr(&mut self, id: usize) -> Option<Value> {
        let now = self.now;
        match self.policy.exprs[id].kind {
            Kind::Channel => self.aged(id, id, self.values[id]),
            Kind::Constant(value) => Some(value),
            Kind::Calibrated(raw) => known(real(self.values[raw]?) / 2.0),
            Kind::Gate { value, channel, range: (low, high), valid } => {
                let is_valid = |value: &Value| {
                    (low..=high).contains(&real(*value)) && valid.is_none_or(|valid| self.truth(valid) == Some(true))
                };
                self.aged(
                    channel,
                    16 + channel,
                    if self.has_sample(channel) { self.values[value].filter(is_valid) } else { self.values[id] },
                )
            }
            Kind::Monitor(index, severity) => self.watches[index].reads_as(severity).map(Value::Bool),
            Kind::If(condition, a, b) => self.values[if self.truth(condition)? { a } else { b }],
            Kind::Unary("same", a) => self.values[a],
            Kind::Unary("not", a) => self.truth(a).map(|holds| Value::Bool(!holds)),
            Kind::Unary("known", a) => Some(Value::Bool(self.values[a].is_some())),
            Kind::Unary("stale", a) => Some(Value::Bool(self.is_stale(a))),
            Kind::Unary("int", a) => {
                Some(real(self.values[a]?).trunc() as i128).and_then(|whole| whole.try_into().ok()).map(Value::Int)
            }
            Kind::Unary(name @ ("-" | "abs"), a) => match self.values[a]? {
                Value::Int(n) => if name == "-" { n.checked_neg() } else { n.checked_abs() }.map(Value::Int),
                value => known(if name == "-" { -real(value) } else { real(value).abs() }),
            },
            Kind::Unary(name @ ("sqrt" | "floor" | "ceil" | "round" | "exp" | "ln"), a) => {
                type Function = fn(f64) -> f64;
                let functions: [(_, Function); 6] = [
                    ("sqrt", f64::sqrt),
                    ("floor", f64::floor),
                    ("ceil", f64::ceil),
                    ("round", f64::round),
                    ("exp", libm::exp),
                    ("ln", libm::log),
                ];
                known(functions.iter().find(|(own, _)| *own == name)?.1(real(self.values[a]?)))
            }
            Kind::Unary("changed", a) => {
                let sample = self.values[a].map(|_| self.known_sample(a))?;
                let last = sample.and_then(|sample| self.memories[id].result.replace(sample));
                Some(Value::Bool(last.is_some() && last != sample))
            }
            Kind::Unary("before_change", a) => {
                let (sample, history) = (self.known_sample(a), &mut self.memories[id].history);
                history.extend(
                    sample
                        .filter(|sample| history.last().is_none_or(|(_, last)| last != sample))
                        .map(|sample| (now, sample)),
                );
                self.values[a].and(history.get(history.len().saturating_sub(2)).map(|(_, value)| *value))
            }
            Kind::Unary(_, operand) | Kind::Window { operand, .. } | Kind::Timed("ewma", operand, _) => {
                self.past(id, operand)
            }
            Kind::Binary("or", a, b) => or(self.truth(a), self.truth(b)).map(Value::Bool),
            Kind::Binary("and", a, b) => and(self.truth(a), self.truth(b)).map(Value::Bool),
            Kind::Binary("since", a, b) => {
                let before =
                    if self.memories[id].since.replace((now, None)).is_some() { self.truth(id) } else { Some(false) };
                or(self.truth(b), and(before, self.truth(a))).map(Value::Bool)
            }
            Kind::Binary("at", value, clock) if self.has_sample(clock) => self.values[clock].and(self.values[value]),
            Kind::Binary("at", ..) => self.values[id].filter(|_| !self.went_stale(id)),
            Kind::Binary("integral", x, reset) => self.integral(id, x, reset),
            Kind::Binary(name @ ("min" | "max"), a, b) => {
                let (a, b) = self.values[a].zip(self.values[b])?;
                Some(if arithmetic(if name == "min" { ">" } else { "<" }, a, b)? == Value::Bool(true) { b } else { a })
            }
            Kind::Binary("mod", a, b) => match (self.values[a]?, self.values[b]?) {
                (Value::Int(a), Value::Int(b)) => a.checked_rem_euclid(b).map(Value::Int),
                (a, b) => known(real(a).rem_euclid(real(b))),
            },
            Kind::Binary(sign, a, b) => {
                let side = |own: usize, other: usize| match (self.policy.exprs[own].ty, self.policy.exprs[other].ty) {
                    (Type::Real("mV"), Type::Real("V")) => known(real(self.values[own]?) / 1000.0),
                    _ => self.values[own],
                };
                arithmetic(sign, side(a, b)?, side(b, a)?)
            }
            Kind::Timed(name, operand, ticks) => self.timed(id, name, operand, ticks).map(Value::Bool),
            Kind::Count(operand, ticks, most) => {
                if self.begins(id, operand) {
                    self.memories[id].history.push((now, Value::Bool(true)));
                }
                let count = self.memories[id].history.iter().filter(|(tick, _)| *tick > now - ticks).count();
                self.values[operand].filter(|_| count <= most).map(|_| Value::Int(count as i64))
            }
            Kind::Followed(trigger, answer, ticks) => {
                if self.begins(id, trigger) {
                    self.memories[id].since.get_or_insert((now, None));
                }
                let (answered, waiting) = (self.truth(answer), &mut self.memories[id].since);
                waiting.take_if(|_| answered == Some(true));
                if waiting.is_some_and(|(start, _)| now >= start + ticks) {
                    self.values[answer]
                } else {
                    self.values[trigger].map(|_| Value::Bool(true))
                }
            }
        }
    }

    fn begins(&mut self, id: usize, operand: usize) -> bool {
        self.truth(operand).is_some_and(|holds| self.memories[id].before.replace(holds) != Some(true) && holds)
    }

    fn past(&mut self, id: usize, operand: usize) -> Option<Value> {
        if self.went_stale(operand) {
            self.memories[id] = Memory::default();
        }
        if let Some(sample) = self.known_sample(operand) {
            let (now, Memory { history, result, .. }) = (self.now, &mut self.memories[id]);
            let (previous, earlier) = (history.last().copied(), history.iter().rfind(|(tick, _)| *tick < now).copied());
            let (x, running) = (real(sample), result.map(real).filter(|it| it.is_finite()));
            history.push((now, sample));
            *result = match self.policy.exprs[id].kind {
                Kind::Unary("prev", _) => previous.map(|(_, value)| value),
                Kind::Unary("delta", _) => previous.and_then(|(_, value)| arithmetic("-", sample, value)),
                Kind::Unary("cusum", _) => known((running.unwrap_or(0.0) + x).max(0.0)),
                Kind::Timed(_, _, ticks) => known(running.zip(previous).map_or(x, |(average, (tick, _))| {
                    average + (1.0 - libm::exp(-((now - tick) as f64) / ticks as f64)) * (x - average)
                })),
                Kind::Window { function, ticks, most, .. } => windows::statistic(function, history, ticks, most),
                _ => earlier.and_then(|(tick, value)| {
                    known(real(arithmetic("-", sample, value)?) / ((now - tick) as f64 / 4.0))
                }),
            };
        }
        self.values[operand].and(self.memories[id].result)
    }

    /// `history` holds the samples since the last reset or gap, and the one before a reset.
    fn integral(&mut self, id: usize, x: usize, reset: usize) -> Option<Value> {
        let (now, sample, is_stale, resets) = (self.now, self.known_sample(x), self.is_stale(x), self.truth(reset));
        let Memory { history, is_lost, since: first, .. } = &mut self.memories[id];
        history.extend(sample.map(|sample| (now, sample)));
        *first = first.or(sample.map(|_| (now, None)));
        if is_stale && first.is_some() {
            history.clear();
            *is_lost = true;
        }
        if resets == Some(true) {
            history.drain(..history.len().saturating_sub(1));
            *is_lost = false;
        }
        let areas = history
            .windows(2)
            .map(|pair| (real(pair[1].1) + real(pair[0].1)) / 2.0 * ((pair[1].0 - pair[0].0) as f64 / 4.0));
        self.values[x].and(resets).filter(|_| !*is_lost).and_then(|_| known(areas.fold(0.0, |sum, area| sum + area)))
    }

    fn timed(&mut self, id: usize, name: &str, operand: usize, ticks: i64) -> Option<bool> {
        let (now, truth, stale) = (self.now, self.truth(operand), self.is_stale(operand));
        let Memory { before, since, .. } = &mut self.memories[id];
        let before = std::mem::replace(before, truth);
        if name != "held" && truth != Some(true) && (before == Some(true) || name == "since" && since.is_none()) {
            *since = Some((now, None));
        }
        match name {
            "once" if since.is_some_and(|(stopped, _)| now - stopped < ticks) => Some(true),
            "once" => truth,
            "since" => truth.map(|holds| !holds && since.is_some_and(|(stopped, _)| now - stopped >= ticks)),
            _ if truth == Some(true) => {
                let (start, earlier) = *since.get_or_insert((now, before));
                if now - start < ticks { earlier } else { truth }
            }
            _ => {
                since.take_if(|_| truth == Some(false) || stale);
                truth
            }
        }
    }
}
