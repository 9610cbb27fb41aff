//! Random well-typed policies.

mod monitors;

use std::fmt::Write;

use fastrand::Rng;

use super::evaluate::real;
use super::{Action, Expr, Kind, MODES, Policy, SEVERITIES, Type, Value};

const COMPARISONS: [&str; 8] = ["<", "<=", ">", ">=", ">", "<", "==", "!="];
const VOLTS: Type = Type::Real("V");
const NUMBER: Type = Type::Real("");

/// The policy for a seed.
pub fn policy(random: &mut Rng) -> Policy {
    let ground_only = random.u8(..8) == 0;
    let mut generator =
        Generator { random, policy: Policy::default(), may_be_ground_only: ground_only, readings: Vec::new() };
    generator.policy.text = "enum Mode { OFF, IDLE, ON }\naction act(n: int) id 1\n".into();
    generator.channels();
    generator.policy.actions = vec![Action::default(); 3];
    for _ in 0..generator.random.usize(1..=5) {
        generator.monitor();
    }
    generator.actions();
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
    /// What the channels' names stand for.
    readings: Vec<usize>,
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
        let mut made = Vec::new();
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
            let (is_raw, is_gated) =
                (index > 5 && ty == Type::Int, matches!(ty, Type::Real(_) | Type::Int) && self.random.u8(..5) == 0);
            let (name, mut options) = if is_raw {
                ("V", " raw i64 calibrate polynomial [0 V, 500 mV]".to_owned())
            } else {
                (name, String::new())
            };
            let (reading, valid) = (if is_raw { VOLTS } else { ty }, self.random.bool().then_some(4));
            let range = if reading == Type::Real("mV") { (-1000.0, 3500.0) } else { (-1.0, self.pick(&[3.0, 1e9])) };
            if is_gated {
                options += &format!(
                    " range {} .. {}{}",
                    self.literal(range.0, reading),
                    self.literal(range.1, reading),
                    valid.map_or("", |_| " valid when c4")
                );
            }
            _ = writeln!(self.policy.text, "channel c{index}: {name} {clause}{options}");
            self.policy.timeouts.push(timeout);
            let wire = Expr {
                kind: Kind::Channel,
                ty,
                text: format!("c{index}"),
                channels: 1 << index,
                stalers: 1 << index,
                is_hidden: is_raw || is_gated,
            };
            made.push((index, is_raw, is_gated.then_some((range, valid))));
            self.policy.exprs.push(wire);
        }
        for (channel, is_raw, gate) in made {
            let mut value = channel;
            if is_raw {
                value = self.policy.exprs.len();
                self.policy.exprs.push(Expr {
                    kind: Kind::Calibrated(channel),
                    ty: VOLTS,
                    is_hidden: gate.is_some(),
                    ..self.policy.exprs[channel].clone()
                });
            }
            if let Some((range, valid)) = gate {
                let kind = Kind::Gate { value, channel, range, valid };
                self.policy.exprs.push(Expr {
                    kind,
                    stalers: 1 << (16 + channel),
                    is_hidden: false,
                    ..self.policy.exprs[value].clone()
                });
            }
        }
        self.readings = (0..self.policy.exprs.len()).filter(|&id| !self.policy.exprs[id].is_hidden).collect();
    }

    fn add(&mut self, kind: Kind, ty: Type, mut text: String, operands: &[usize]) -> usize {
        let (id, exprs) = (self.policy.exprs.len(), &self.policy.exprs);
        let clocks = if matches!(kind, Kind::Binary("at", ..)) { &operands[1..] } else { operands };
        let (channels, stalers) = (
            clocks.iter().fold(0, |all, &it| all | exprs[it].channels),
            operands.iter().fold(0, |all, &it| all | exprs[it].stalers),
        );
        if channels != 0 && (self.random.u8(..5) == 0 || text.len() > 100) {
            let is_function = self.random.u8(..4) == 0;
            _ = if is_function {
                writeln!(self.policy.text, "fn s{id}() = {text}")
            } else {
                writeln!(self.policy.text, "signal s{id} = {text}")
            };
            text = format!("s{id}{}", if is_function { "()" } else { "" });
        }
        self.policy.exprs.push(Expr { kind, ty, text, channels, stalers, is_hidden: false });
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
            let known: Vec<_> =
                if self.random.u8(..4) == 0 { (0..self.policy.exprs.len()).collect() } else { self.readings.clone() };
            let fits = |expr: &Expr| expr.ty == ty && expr.channels != 0 && !expr.is_hidden;
            let fitting: Vec<_> = known.into_iter().filter(|&id| fits(&self.policy.exprs[id])).collect();
            return self.pick(&fitting);
        }
        match ty {
            _ if self.random.u8(..12) == 0 => {
                let (condition, a, b) =
                    (self.expr(Type::Bool, depth - 1), self.expr(ty, depth - 1), self.expr(ty, depth - 1));
                let text = format!("(if {} then {} else {})", self.text(condition), self.text(a), self.text(b));
                self.add(Kind::If(condition, a, b), ty, text, &[condition, a, b])
            }
            _ if self.random.u8(..15) == 0 => {
                let (value, clock_type) = (self.expr(ty, depth - 1), self.any_type());
                let clock = self.expr(clock_type, 0);
                self.call("at", value, clock, ty)
            }
            Type::Real(_) | Type::Int if self.random.u8(..4) == 0 => self.rarer_number(ty, depth - 1),
            Type::Bool if self.random.u8(..5) == 0 => self.rarer_truth(depth - 1),
            Type::Bool => self.truth(depth - 1),
            Type::Mode => {
                let operand = self.expr(ty, depth - 1);
                self.unary("prev", operand, ty)
            }
            _ => self.number(ty, depth - 1),
        }
    }

    fn call(&mut self, name: &'static str, a: usize, b: usize, ty: Type) -> usize {
        self.add(Kind::Binary(name, a, b), ty, format!("{name}({}, {})", self.text(a), self.text(b)), &[a, b])
    }

    fn timed(&mut self, name: &'static str, operand: usize, ticks: i64, ty: Type) -> usize {
        let (duration, inner) = (self.duration(ticks), self.text(operand));
        let text = if name == "since" {
            format!("(since({inner}) >= {duration})")
        } else {
            format!("{name}({inner}, {duration})")
        };
        self.add(Kind::Timed(name, operand, ticks), ty, text, &[operand])
    }

    fn rarer_number(&mut self, ty: Type, depth: u32) -> usize {
        let (operand, ticks) = (self.expr(ty, depth), self.pick(&[1, 4, 12]));
        match (self.random.u8(..7), ty) {
            (0 | 1, _) => {
                let (name, other) = (self.pick(&["min", "max", "mod"]), self.expr(ty, depth));
                self.call(name, operand, other, ty)
            }
            (2, _) => self.unary("before_change", operand, ty),
            (3 | 4, Type::Int) => {
                let (condition, most, duration) =
                    (self.expr(Type::Bool, depth), self.pick(&[1, 2, 30]), self.duration(3 * ticks));
                let text = format!("count({}, {duration}, at most {most})", self.text(condition));
                self.add(Kind::Count(condition, 3 * ticks, most), ty, text, &[condition])
            }
            (_, Type::Int) => {
                let real = self.expr(NUMBER, depth);
                self.unary("int", real, ty)
            }
            (3, _) => self.timed("ewma", operand, ticks, ty),
            (4, _) => self.unary("cusum", operand, ty),
            (5, NUMBER) => {
                let name = self.pick(&["sqrt", "floor", "ceil", "round", "exp", "ln"]);
                self.unary(name, operand, ty)
            }
            (choice, _) => {
                // In a second, a slope or an integral is of its operand's type again.
                let (inner, sign) = if choice == 5 {
                    (self.window("slope", operand, ty), "*")
                } else {
                    let reset = self.expr(Type::Bool, depth);
                    (self.call("integral", operand, reset, ty), "/")
                };
                self.policy.exprs[inner].is_hidden = true;
                self.add(Kind::Unary("same", inner), ty, format!("({} {sign} 1 s)", self.text(inner)), &[inner])
            }
        }
    }

    fn rarer_truth(&mut self, depth: u32) -> usize {
        let (a, b, ticks) = (self.expr(Type::Bool, depth), self.expr(Type::Bool, depth), self.pick(&[1, 3, 8]));
        match (self.random.u8(..5), self.monitor_truth()) {
            (0, _) => self.timed("since", a, ticks, Type::Bool),
            (1 | 2, Some(other)) => {
                let sign = self.pick(&["and", "or"]);
                self.binary(sign, a, other, Type::Bool)
            }
            (1 | 3, _) => self.binary("since", a, b, Type::Bool),
            _ => {
                let duration = self.duration(ticks);
                self.add(
                    Kind::Followed(a, b, ticks),
                    Type::Bool,
                    format!("({} followed by {} within {duration})", self.text(a), self.text(b)),
                    &[a, b],
                )
            }
        }
    }

    /// Something about an earlier monitor, if one can be read.
    fn monitor_truth(&mut self) -> Option<usize> {
        let index =
            self.random.choice(0..self.policy.monitors.len()).filter(|&index| !self.policy.monitors[index].shadow)?;
        let (severity, name) = (self.pick(&[None, Some(0), Some(0), Some(3)]), &self.policy.monitors[index].name);
        let text = severity
            .map_or(format!("blind({name})"), |severity| format!("(state({name}) >= {})", SEVERITIES[severity]));
        Some(self.add(Kind::Monitor(index, severity), Type::Bool, text, &[]))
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
            self.pick(&[1, 2, 3, 3, 4, 5, 8, 20]).max(1 + usize::from(matches!(function, "std" | "slope"))),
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
                self.timed(name, operand, ticks, Type::Bool)
            }
            16 => {
                let channel = self.readings[self.random.usize(..self.readings.len())];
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
}
