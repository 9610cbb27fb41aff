//! Random well-typed policies.

use std::fmt::Write;

use fastrand::Rng;

use super::evaluate::real;
use super::{Expr, Kind, Line, MODES, Monitor, Policy, SEVERITIES, Test, Type, Value, Wait};

const COMPARISONS: [&str; 8] = ["<", "<=", ">", ">=", ">", "<", "==", "!="];
const VOLTS: Type = Type::Real("V");
const NUMBER: Type = Type::Real("");

/// The policy for a seed.
pub fn policy(random: &mut Rng) -> Policy {
    let ground_only = random.u8(..8) == 0;
    let mut generator = Generator { random, policy: Policy::default(), may_be_ground_only: ground_only };
    generator.policy.text = "enum Mode { OFF, IDLE, ON }\naction act(n: int) id 1\n".into();
    generator.channels();
    for _ in 0..generator.random.usize(1..=5) {
        generator.monitor();
    }
    generator.policy
}

/// A usual value of a type. Bounds and samples come from the same few, so that they often meet.
pub(super) fn usual(random: &mut Rng, ty: Type) -> Value {
    match ty {
        Type::Real(unit) => {
            Value::Real(f64::from(random.i32(-2..=8)) * if unit.starts_with('m') { 500.0 } else { 0.5 })
        }
        Type::Int => Value::Int(random.i64(-1..=4)),
        Type::Bool => Value::Bool(random.bool()),
        Type::Mode => Value::Int(random.i64(0..3)),
    }
}

struct Generator<'a> {
    random: &'a mut Rng,
    policy: Policy,
    may_be_ground_only: bool,
}

impl Generator<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn duration(&mut self, ticks: i64) -> String {
        if self.random.bool() { format!("{} ms", ticks * 250) } else { format!("{} s", ticks as f64 / 4.0) }
    }

    /// A literal for `value`, sometimes in another unit.
    fn literal(&mut self, value: f64, ty: Type) -> String {
        match ty {
            Type::Real("V") if self.random.bool() => format!("{} mV", value * 1000.0),
            Type::Real("mV") if self.random.bool() => format!("{} V", value / 1000.0),
            Type::Real(unit) => format!("{value:?} {unit}"),
            Type::Int => value.to_string(),
            Type::Bool => (value != 0.0).to_string(),
            Type::Mode => MODES[value as usize].into(),
        }
    }

    fn channels(&mut self) {
        let mut types = vec![VOLTS, Type::Real("mV"), NUMBER, Type::Int, Type::Bool, Type::Mode];
        (0..self.random.usize(..3)).for_each(|_| types.push(types[self.random.usize(..4)]));
        for (index, ty) in types.into_iter().enumerate() {
            let ticks = self.pick(&[1, 2, 4, 4, 6, 8, 12, 40]);
            let (timeout, clause) = match self.random.u8(..6) {
                0 => (None, "stale never".into()),
                1 | 2 => (Some(3 * ticks), format!("every {}", self.duration(ticks))),
                _ => (Some(ticks), format!("stale after {}", self.duration(ticks))),
            };
            let name = match ty {
                Type::Real("") => "number",
                Type::Real(unit) => unit,
                Type::Int => "int",
                Type::Bool => "bool",
                Type::Mode => "Mode",
            };
            _ = writeln!(self.policy.text, "channel c{index}: {name} {clause}");
            self.policy.timeouts.push(timeout);
            self.policy.exprs.push(Expr { kind: Kind::Channel, ty, text: format!("c{index}"), channels: 1 << index });
        }
    }

    fn add(&mut self, kind: Kind, ty: Type, mut text: String, operands: &[usize]) -> usize {
        let (id, channels) =
            (self.policy.exprs.len(), operands.iter().fold(0, |all, &it| all | self.policy.exprs[it].channels));
        if channels != 0 && (self.random.u8(..5) == 0 || text.len() > 100) {
            _ = writeln!(self.policy.text, "signal s{id} = {text}");
            text = format!("s{id}");
        }
        self.policy.exprs.push(Expr { kind, ty, text, channels });
        id
    }

    fn text(&self, id: usize) -> &str {
        &self.policy.exprs[id].text
    }

    fn constant(&mut self, value: Value, ty: Type, exact_unit: bool) -> usize {
        let text = match (ty, value) {
            (Type::Real(unit), _) if exact_unit => format!("{:?} {unit}", real(value)),
            (Type::Int, Value::Int(n)) => n.to_string(),
            _ => self.literal(real(value), ty),
        };
        self.add(Kind::Constant(value), ty, text, &[])
    }

    fn unary(&mut self, name: &'static str, operand: usize, ty: Type) -> usize {
        let text = format!("({name}({}))", self.text(operand));
        self.add(Kind::Unary(name, operand), ty, text, &[operand])
    }

    /// With its sides in either order.
    fn binary(&mut self, sign: &'static str, a: usize, b: usize, ty: Type) -> usize {
        let (a, b) = if sign != "/" && self.random.bool() { (b, a) } else { (a, b) };
        let text = format!("({} {sign} {})", self.text(a), self.text(b));
        self.add(Kind::Binary(sign, a, b), ty, text, &[a, b])
    }

    /// An expression that reads a channel.
    fn expr(&mut self, ty: Type, depth: u32) -> usize {
        let reuse = depth == 0 || self.random.u8(..5) == 0;
        if reuse {
            let known = if self.random.u8(..4) == 0 { self.policy.exprs.len() } else { self.policy.timeouts.len() };
            let fitting: Vec<_> = (0..known)
                .filter(|&id| self.policy.exprs[id].ty == ty && self.policy.exprs[id].channels != 0)
                .collect();
            return self.pick(&fitting);
        }
        match ty {
            Type::Bool => self.truth(depth - 1),
            Type::Mode => {
                let operand = self.expr(ty, depth - 1);
                self.unary("prev", operand, ty)
            }
            _ => self.number(ty, depth - 1),
        }
    }

    /// The other side of an operator whose first side is of type `ty`.
    fn partner(&mut self, ty: Type, depth: u32) -> usize {
        match self.random.u8(..40) {
            0 if ty == Type::Int => {
                let huge = self.pick(&[i64::MAX, i64::MIN, 1 << 53, (1 << 53) + 1]);
                self.constant(Value::Int(huge), ty, false)
            }
            0..24 => {
                let value = usual(self.random, ty);
                self.constant(value, ty, false)
            }
            24..30 if ty == VOLTS => self.expr(Type::Real("mV"), depth),
            24..27 if ty == NUMBER => self.expr(Type::Int, depth),
            _ => self.expr(ty, depth),
        }
    }

    fn number(&mut self, ty: Type, depth: u32) -> usize {
        let choice = self.random.u8(..12);
        // Means and quotients of ints are numbers.
        let from_int = ty == NUMBER && matches!(choice, 4 | 10 | 11) && self.random.bool();
        let operand = self.expr(if from_int { Type::Int } else { ty }, depth);
        match choice {
            0..3 => {
                let (sign, other) = (self.pick(&["+", "-"]), self.partner(ty, depth));
                self.binary(sign, operand, other, ty)
            }
            3 | 4 => {
                let factor = if ty == Type::Int || from_int { Type::Int } else { NUMBER };
                let other = match self.pick(&[2, 3, -1, 0, 0]) {
                    0 => self.expr(factor, depth),
                    whole => self.constant(Value::Int(whole), Type::Int, true),
                };
                self.binary(if choice == 3 || ty == Type::Int { "*" } else { "/" }, operand, other, ty)
            }
            5..8 => {
                let name = self.pick(&["-", "abs", "prev", "delta", "delta"]);
                self.unary(name, operand, ty)
            }
            _ => {
                let function = self.pick(if choice < 10 || ty == Type::Int {
                    &["sum", "min", "max"]
                } else {
                    &["mean", "std", "median"]
                });
                self.window(function, operand, ty)
            }
        }
    }

    fn window(&mut self, function: &'static str, operand: usize, ty: Type) -> usize {
        let (count, ticks) = (
            self.pick(&[1, 2, 3, 3, 4, 5, 8, 20]).max(1 + usize::from(function == "std")),
            self.pick(&[1, 3, 4, 8, 30]),
        );
        let (ticks, most, extent) = match self.random.u8(..4) {
            0 if self.may_be_ground_only => (Some(ticks), None, self.duration(ticks)),
            0 => (Some(ticks), Some(3 * count), format!("{}, at most {} samples", self.duration(ticks), 3 * count)),
            _ => (None, Some(count), format!("{count} samples")),
        };
        self.policy.ground_only |= most.is_none();
        let text = format!("{function}({}, {extent})", self.text(operand));
        self.add(Kind::Window { function, operand, ticks, most }, ty, text, &[operand])
    }

    fn any_type(&mut self) -> Type {
        self.pick(&[VOLTS, VOLTS, Type::Real("mV"), NUMBER, NUMBER, Type::Int, Type::Int, Type::Mode, Type::Bool])
    }

    fn truth(&mut self, depth: u32) -> usize {
        match self.random.u8(..20) {
            0..9 => self.comparison(depth),
            9..13 => {
                let (sign, a, b) =
                    (self.pick(&["and", "or"]), self.expr(Type::Bool, depth.max(1)), self.expr(Type::Bool, depth));
                self.binary(sign, a, b, Type::Bool)
            }
            13..16 => {
                let (name, operand, ticks) =
                    (self.pick(&["held", "once"]), self.expr(Type::Bool, depth.max(1)), self.pick(&[0, 1, 2, 4, 9]));
                let duration = self.duration(ticks);
                self.add(
                    Kind::Timed(name, operand, ticks),
                    Type::Bool,
                    format!("{name}({}, {duration})", self.text(operand)),
                    &[operand],
                )
            }
            16 => {
                let channel = self.random.usize(..self.policy.timeouts.len());
                self.unary("stale", channel, Type::Bool)
            }
            _ => {
                let name = self.pick(&["not", "prev", "known", "changed", "changed"]);
                let ty = if matches!(name, "not" | "prev") { Type::Bool } else { self.any_type() };
                let operand = self.expr(ty, depth);
                self.unary(name, operand, Type::Bool)
            }
        }
    }

    fn comparison(&mut self, depth: u32) -> usize {
        let ty = self.any_type();
        let (mut left, sign) = (
            self.expr(ty, depth),
            self.pick(if matches!(ty, Type::Mode | Type::Bool) { &["==", "!="] } else { &COMPARISONS }),
        );
        let rate = match ty {
            Type::Real("V") => Some(Type::Real("V/s")),
            Type::Real("mV") => Some(Type::Real("mV/s")),
            Type::Real(_) | Type::Int => Some(Type::Real("Hz")),
            _ => None,
        };
        let right = match (self.random.u8(..8), rate) {
            (0, Some(rate)) if self.policy.exprs[left].channels.count_ones() == 1 => {
                left = self.unary("rate", left, rate);
                let value = usual(self.random, rate);
                self.constant(value, rate, true)
            }
            (1, _) if ty == Type::Int => {
                let value = usual(self.random, NUMBER);
                self.constant(value, NUMBER, true)
            }
            _ => self.partner(ty, depth),
        };
        self.binary(sign, left, right, Type::Bool)
    }

    fn monitor(&mut self) {
        let depth = self.random.u32(..4);
        let subject = self.random.bool().then(|| {
            let ty = self.any_type();
            self.expr(ty, depth.saturating_sub(1))
        });
        let is_silent = |policy: &Policy, id: usize| {
            (0..).zip(&policy.timeouts).all(|(bit, it)| it.is_none() || policy.exprs[id].channels >> bit & 1 == 0)
        };
        let may_wait = subject.is_none_or(|subject| !is_silent(&self.policy, subject));
        let blocks = if subject.is_some() && may_wait { self.pick(&[0, 0, 1, 2]) } else { 0 };
        let guards: Vec<_> = (0..blocks).map(|_| self.expr(Type::Bool, 2)).collect();
        let mut monitor = Monitor {
            subject,
            guards,
            lines: Vec::new(),
            hysteresis: 0.0,
            persist: Wait::Ticks(0),
            clear: Wait::Ticks(0),
            responses: Vec::new(),
        };

        let mut body = String::new();
        for block in (0..blocks + usize::from(blocks > 0 && self.random.bool())).map(Some).chain([None]) {
            let least = usize::from(block.is_none() && monitor.lines.is_empty());
            let lines: String =
                (0..self.random.usize(least..=2)).map(|_| self.line(&mut monitor, block, depth)).collect();
            body += &match block.map(|block| monitor.guards.get(block)) {
                Some(Some(guard)) => format!("  when {} {{\n{lines}  }}\n", self.text(*guard)),
                Some(None) => format!("  otherwise {{\n{lines}  }}\n"),
                None => lines,
            };
        }
        if let Some(ty @ (Type::Real(_) | Type::Int)) =
            subject.map(|id| self.policy.exprs[id].ty).filter(|_| self.random.bool())
        {
            monitor.hysteresis = self.pick(&[0.5, 1.0, 2.0]) * if ty == Type::Real("mV") { 1000.0 } else { 1.0 };
            body += &format!("  hysteresis {}\n", self.literal(monitor.hysteresis, ty));
        }
        monitor.persist = self.wait(&monitor, may_wait, "persist", &mut body);
        monitor.clear = self.wait(&monitor, may_wait, "clear after", &mut body);
        for index in 0..self.random.usize(..4) {
            let severity = monitor.lines[self.random.usize(..monitor.lines.len())].severity;
            let (on, delay) = (self.pick(&[Some(severity), Some(severity), None]), self.pick(&[0, 0, 1, 3, 8]));
            let after = if delay > 0 { format!(" after {}", self.duration(delay)) } else { String::new() };
            body += &format!("  on {}{after} do act({index})\n", on.map_or("nominal", |it| SEVERITIES[it]));
            monitor.responses.push((on, delay));
        }
        let name = self.policy.monitors.len();
        let head =
            subject.map_or(format!("rule m{name}"), |subject| format!("limit m{name} on {}", self.text(subject)));
        _ = writeln!(self.policy.text, "{head} {{\n{body}}}");
        self.policy.monitors.push(monitor);
    }

    fn line(&mut self, monitor: &mut Monitor, block: Option<usize>, depth: u32) -> String {
        let (test, text) = match monitor.subject.map(|id| self.policy.exprs[id].ty) {
            None => {
                let condition = self.expr(Type::Bool, depth + 1);
                (Test::When(condition), format!("when {}", self.text(condition)))
            }
            Some(ty) => {
                let edge_type = if ty == Type::Int && self.random.u8(..4) == 0 { NUMBER } else { ty };
                let [a, b] = [(); 2].map(|()| real(usual(self.random, edge_type)));
                let (low, high) = (a.min(b), a.max(b));
                let sign = match ty {
                    Type::Mode | Type::Bool => self.pick(&["==", "!="]),
                    _ if self.random.bool() => self.pick(&["outside", "outside", "inside"]),
                    _ => self.pick(&COMPARISONS),
                };
                match sign {
                    "outside" | "inside" => (
                        Test::Bound(sign, low, high),
                        format!("{sign} {} .. {}", self.literal(low, ty), self.literal(high, ty)),
                    ),
                    _ => (Test::Bound(sign, a, a), format!("{sign} {}", self.literal(a, ty))),
                }
            }
        };
        let severity = self.random.usize(..5);
        monitor.lines.push(Line { severity, block, test });
        format!("    {} {text}\n", SEVERITIES[severity])
    }

    fn wait(&mut self, monitor: &Monitor, may_be_timed: bool, word: &str, body: &mut String) -> Wait {
        let (wait, text) = match self.random.u8(..4) {
            0 if may_be_timed => {
                let ticks = self.pick(&[0, 1, 2, 3, 4, 8]);
                (Wait::Ticks(ticks), self.duration(ticks))
            }
            1 => {
                let (count, first) = (self.random.u32(1..=4), &monitor.lines[0].test);
                let (of, named) = match (monitor.subject, first) {
                    (None, Test::When(condition)) => {
                        let read = monitor.lines.iter().fold(0, |all, line| {
                            all | if let Test::When(id) = line.test { self.policy.exprs[id].channels } else { 0 }
                        });
                        let mut choices: Vec<_> = (0..32).filter(|bit| read >> bit & 1 != 0).collect();
                        choices.extend((choices.len() > 1).then_some(*condition));
                        (self.pick(&choices), choices.len() > 1)
                    }
                    (subject, _) => (subject.unwrap(), false),
                };
                (
                    Wait::Samples(count, of),
                    format!("{count} samples{}", if named { format!(" of {}", self.text(of)) } else { String::new() }),
                )
            }
            _ => return Wait::Ticks(0),
        };
        *body += &format!("  {word} {text}\n");
        wait
    }
}
