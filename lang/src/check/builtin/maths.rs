//! Functions of single values. Those of constants are constants.

use adp_embedded::{Op, Raw, Value};
use adp_units::{MAX_POWER, Ratio, Unit};
use num_traits::{ToPrimitive, Zero};

use super::is_plain;
use crate::check::constant::nearest_real;
use crate::check::value::{Form, Val};
use crate::check::{Checked, Checker, all};
use crate::policy::{Comparison, Type};
use crate::syntax::ast::Argument;
use crate::{Code, Diagnostic, Span};

impl<'s> Checker<'s> {
    pub(super) fn maths(&mut self, name: &str, x: Val, rest: &'s [Argument<'s>], span: Span) -> Checked<Option<Val>> {
        match (name, rest) {
            ("raw", []) => return self.raw(&x, span).map(Some),
            ("bit", [low]) if is_plain(low) => return self.bits(x, low, true, span).map(Some),
            ("bits", [range]) if range.last.is_some() => return self.bits(x, range, false, span).map(Some),
            ("lookup", [curve]) if is_plain(curve) => return self.lookup_in(x, &curve.value, span).map(Some),
            _ if !rest.iter().all(is_plain) => return Ok(None),
            _ => {}
        }
        let rest = all(rest.iter().map(|arg| self.expr(&arg.value).and_then(|val| self.numeric(val))))?;
        let (x, one, radian) =
            (self.numeric(x)?, Unit::one(), Unit::parse("rad").expect("the catalogue has the radian"));
        let mut simple = |op: Op, from: &Unit, to: &Unit| {
            let x = self.in_given_unit(x.clone(), from)?;
            self.computed(op, &[x], Type::Real(to.clone()), span)
        };
        Ok(Some(match (name, &rest[..]) {
            ("exp", []) => simple(Op::Exp, &one, &one)?,
            ("ln", []) => simple(Op::Ln, &one, &one)?,
            ("log10", []) => simple(Op::Log10, &one, &one)?,
            ("sin", []) => simple(Op::Sin, &radian, &one)?,
            ("cos", []) => simple(Op::Cos, &radian, &one)?,
            ("tan", []) => simple(Op::Tan, &radian, &one)?,
            ("asin", []) => simple(Op::Asin, &one, &radian)?,
            ("acos", []) => simple(Op::Acos, &one, &radian)?,
            ("floor" | "ceil" | "round" | "int", []) if x.is_int() => x,
            ("floor", []) => simple(Op::Floor, &one, &one)?,
            ("ceil", []) => simple(Op::Ceil, &one, &one)?,
            ("round", []) => simple(Op::Round, &one, &one)?,
            ("int", []) => self.in_given_unit(x, &one).and_then(|x| self.computed(Op::ToInt, &[x], Type::Int, span))?,
            ("abs", []) => self.sign(Op::Abs, x, span)?,
            ("min" | "max", [_, ..]) => {
                rest.into_iter().try_fold(x, |so_far, next| self.extreme(name == "max", so_far, next, span))?
            }
            ("clamp", [low, high]) => {
                self.extreme(true, x, low.clone(), span).and_then(|x| self.extreme(false, x, high.clone(), span))?
            }
            ("sqrt", []) => self.square_root(x, span)?,
            ("pow", [power]) => self.power(x, power.clone(), span)?,
            ("mod", [divisor]) if x.is_int() && divisor.is_int() => {
                self.computed(Op::IntMod, &[x, divisor.clone()], Type::Int, span)?
            }
            ("mod" | "atan2", [other]) => {
                self.same_dimension(&x, other, "combine")?;
                let [a, b] = [x, other.clone()].map(|val| val.read_as(&Ratio::zero()));
                self.ratio_scale(&a, "divided").and(self.ratio_scale(&b, "divided"))?;
                let (a, b) = self.in_common_unit(a, b)?;
                let (op, unit) = if name == "mod" { (Op::Mod, a.unit()) } else { (Op::Atan2, radian) };
                self.computed(op, &[a, b], Type::Real(unit), span)?
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn in_given_unit(&mut self, val: Val, unit: &Unit) -> Checked<Val> {
        self.same_dimension(&Val::new(Type::Real(unit.clone()), Form::Node(0), val.span), &val, "match")
            .and_then(|()| self.in_unit(val, unit))
    }

    /// A node for a pure operator; or, of constants, what the engines would compute.
    fn computed(&mut self, op: Op, operands: &[Val], ty: Type, span: Span) -> Checked<Val> {
        let nodes = all(operands.iter().map(|operand| self.node(operand)))?;
        if operands.iter().any(|operand| operand.exact().is_none()) {
            return Ok(Val::new(ty, Form::Node(self.graph.op(op, &nodes, span)), span));
        }
        let value = op.apply(std::array::from_fn(|index| {
            nodes.get(index).map_or(Value::UNKNOWN, |&node| Value::int(self.graph.nodes[node as usize].imm))
        }));
        match if matches!(ty, Type::Int) {
            value.as_int().map(|whole| Ratio::from_integer(whole.into()))
        } else {
            Ratio::from_float(value.as_real())
        } {
            Some(exact) => Ok(Val::new(ty, Form::Exact(exact), span)),
            None => self.fail(Code::BadValue, span, "this has no finite value"),
        }
    }

    fn square_root(&mut self, x: Val, span: Span) -> Checked<Val> {
        let x = if x.unit().converts_to(&Unit::one()) { self.in_unit(x, &Unit::one())? } else { x };
        match x.unit().square_root() {
            Some(unit) => self.computed(Op::Sqrt, &[x], Type::Real(unit), span),
            None => self.fail(Code::UnitMismatch, x.span, format!("{} is not the square of a unit", x.unit())),
        }
    }

    /// A small whole power is repeated multiplication, which any unit allows.
    fn power(&mut self, x: Val, power: Val, span: Span) -> Checked<Val> {
        let whole = power
            .exact()
            .filter(|_| power.is_int())
            .and_then(ToPrimitive::to_i32)
            .filter(|whole| (1..=MAX_POWER).contains(whole));
        if let Some(whole) = whole {
            return (1..whole).try_fold(x.clone(), |product, _| self.multiply(Op::Mul, product, x.clone(), span));
        }
        let operands = [self.in_given_unit(x, &Unit::one())?, self.in_given_unit(power, &Unit::one())?];
        self.computed(Op::Pow, &operands, Type::Real(Unit::one()), span)
    }

    fn raw(&mut self, channel: &Val, span: Span) -> Checked<Val> {
        match channel.channel.map(|index| (index, &self.policy.channels[index])) {
            Some((index, own))
                if own.raw.is_some()
                    && (matches!(own.ty, Type::Int)
                        || !channel.unit().agrees_with(&Val::new(own.ty.clone(), Form::Node(0), span).unit())) =>
            {
                Ok(self.raw_value(index, span))
            }
            _ => self.fail(
                Code::RawOrCalibrated,
                channel.span,
                "only a channel whose samples are raw counts has a raw value",
            ),
        }
    }

    /// Bit 0 is the least significant. A raw `u64` gives all its bits, although an int cannot hold the highest.
    fn bits(&mut self, word: Val, range: &'s Argument<'s>, is_flag: bool, span: Span) -> Checked<Val> {
        if !word.is_int() {
            let error = Diagnostic::new(
                Code::TypeMismatch,
                word.span,
                format!("expected an int, found {}", self.describe(&word)),
            );
            return Err(self.report(error.help("declare the word as `channel NAME: int raw u16`")));
        }
        let channel = word.channel.map(|index| &self.policy.channels[index]);
        let width = match channel.and_then(|channel| channel.raw) {
            Some(Raw::Unsigned(bits) | Raw::Signed(bits)) => bits.into(),
            _ => 64,
        };
        let word = match (channel.filter(|it| it.raw == Some(Raw::Unsigned(64))).map(|it| it.node), &word.form) {
            (Some(wire), Form::Node(gate))
                if self.graph.nodes[self.graph.nodes[*gate as usize].args[2] as usize].op == Op::IntLe =>
            {
                Val { form: Form::Node(wire), ..word }
            }
            _ => word,
        };
        let low = self.whole(&range.value, "a bit's number", 0..=width - 1)?;
        let high =
            range.last.as_ref().map_or(Ok(low), |last| self.whole(last, "the last bit's number", low..=width - 1))?;
        let int = |number: i64| Val::new(Type::Int, Form::Exact(Ratio::from_integer(number.into())), span);
        let field = self.computed(Op::Bits, &[word, int(low), int(high - low + 1)], Type::Int, span)?;
        if !is_flag {
            return Ok(field);
        }
        let is_set = self.compare(Comparison::Equal, field, int(1), span)?;
        Ok(if let Form::Node(node) = is_set.form { self.simple_truth(node, span) } else { is_set })
    }

    /// The weight of `ewma(x, 0.1)` or `ewma(x, 19 samples)`.
    pub(super) fn weight(&mut self, arg: &'s Argument<'s>, val: &Val) -> Checked<f64> {
        if arg.samples {
            return self
                .whole(&arg.value, "the number of samples", 1..=u32::MAX.into())
                .map(|count| 2.0 / (count as f64 + 1.0));
        }
        let weight = self.in_given_unit(val.clone(), &Unit::one()).and_then(|val| self.constant(&val, "a weight"))?;
        match nearest_real(&weight) {
            weight if weight > 0.0 && weight <= 1.0 => Ok(weight),
            _ => self.fail(
                Code::BadValue,
                val.span,
                "a weight is above 0 and at most 1; write `samples` or a unit of time for the other forms",
            ),
        }
    }
}
