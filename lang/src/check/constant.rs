//! Constants leave exact arithmetic here: each is rounded once, or taken as a duration or a count.

use std::ops::RangeInclusive;

use adp_embedded::{Node, NodeId, Op, Time, Value};
use adp_units::{Ratio, Unit};
use num_traits::{Signed, ToPrimitive};

use super::value::{Form, Val};
use super::{Checked, Checker};
use crate::policy::{Term, Type};
use crate::syntax::ast::Expr;
use crate::{Code, Diagnostic, Span, limits};

/// Rounds to the nearest binary64, ties to even.
pub(super) fn nearest_real(value: &Ratio) -> f64 {
    let small = |part: &num_bigint::BigInt| part.to_i32().map(f64::from);
    match (small(value.numer()), small(value.denom())) {
        (Some(numerator), Some(denominator)) => numerator / denominator,
        _ => value.to_f64().unwrap_or(f64::NAN),
    }
}

impl<'s> Checker<'s> {
    /// The result of constant arithmetic, unless it has grown too long to keep exactly.
    pub(super) fn folded(&mut self, value: Ratio, span: Span) -> Checked<Form> {
        if value.numer().bits().max(value.denom().bits()) > limits::CONSTANT_BITS {
            return self.fail(Code::TooLarge, span, "this constant has too many digits to be kept exactly");
        }
        Ok(Form::Exact(value))
    }

    pub(super) fn constant(&mut self, val: &Val, what: &str) -> Checked<Ratio> {
        match val.exact() {
            Some(value) => Ok(value.clone()),
            None => self.fail(Code::NotConstant, val.span, format!("{what} must be a constant")),
        }
    }

    /// A constant as the engines hold it.
    pub(super) fn rounded(&mut self, value: &Ratio, int: bool, span: Span) -> Checked<Value> {
        let rounded = match int {
            true => value.is_integer().then(|| value.to_i64()).flatten().map(Value::int),
            false => Some(nearest_real(value)).filter(|x| x.is_finite()).map(Value::real),
        };
        let holder =
            if int { "an int: a whole number that fits in 64 bits" } else { "a number: those end near 1.8e308" };
        rounded.ok_or_else(|| self.report(Diagnostic::new(Code::BadValue, span, format!("this is not {holder}"))))
    }

    /// The node of a value; for a constant, a new one.
    pub(super) fn node(&mut self, val: &Val) -> Checked<NodeId> {
        match &val.form {
            Form::Node(node) => Ok(*node),
            Form::Exact(value) => self.constant_node(value, &val.ty, val.span),
        }
    }

    pub(super) fn constant_node(&mut self, value: &Ratio, ty: &Type, span: Span) -> Checked<NodeId> {
        let op = match ty {
            Type::Int => Op::IntConst,
            Type::Bool => Op::TruthConst,
            Type::Enum(_) | Type::Real(_) => Op::Const,
        };
        let bits = self.rounded(value, op == Op::IntConst, span)?.as_int().unwrap_or_default();
        Ok(self.graph.add(Node { imm: bits, ..Node::new(op, &[]) }, span))
    }

    pub(super) fn term(&mut self, val: &Val) -> Checked<Term> {
        Ok(Term { node: self.node(val)?, ty: val.ty.clone(), span: val.span, text: self.text_of(val.span) })
    }

    /// A constant duration, to the nearest nanosecond.
    pub(super) fn duration(&mut self, expr: &'s Expr<'s>, may_be_zero: bool) -> Checked<Time> {
        let val = self.expr(expr)?;
        self.as_duration(&val, may_be_zero, "s")
    }

    /// `likely` is the word to offer for a bare number.
    pub(super) fn as_duration(&mut self, val: &Val, may_be_zero: bool, likely: &str) -> Checked<Time> {
        if val.is_numeric() && val.unit().is_one() && val.exact().is_some() {
            return Err(self.missing_unit(val, likely, "a duration needs a unit"));
        }
        if !val.unit().converts_to(&Unit::second()) {
            return self.mismatch(val, "a duration");
        }
        let (value, size) = (self.constant(val, "a duration")?, val.unit().size_in(&Unit::second()));
        // Rounded half up in whole numbers: every channel has a duration, and reducing fractions is slow.
        let (numerator, denominator) = (value.numer() * size.numer(), value.denom() * size.denom());
        match ((&numerator * 2_000_000_000u32 + &denominator) / (denominator * 2u32)).to_i64() {
            _ if numerator.is_negative() => self.fail(Code::BadValue, val.span, "a duration cannot be negative"),
            Some(0) if !may_be_zero => self.fail(Code::BadValue, val.span, "this duration must be at least 1 ns"),
            Some(nanoseconds) if nanoseconds <= Time::MAX / 3 => Ok(nanoseconds),
            _ => self.fail(Code::TooLarge, val.span, "a duration may be 97 years at most"),
        }
    }

    /// A constant whole number.
    pub(super) fn whole(&mut self, expr: &'s Expr<'s>, what: &str, range: RangeInclusive<i64>) -> Checked<i64> {
        let val = self.expr(expr)?;
        if !val.is_numeric() || !val.unit().is_one() {
            return self.mismatch(&val, "a whole number");
        }
        let value = self.constant(&val, what)?;
        match value.is_integer().then(|| value.to_i64()).flatten().filter(|it| range.contains(it)) {
            Some(whole) => Ok(whole),
            None => {
                let code =
                    if value > Ratio::from_integer((*range.end()).into()) { Code::TooLarge } else { Code::BadValue };
                self.fail(
                    code,
                    val.span,
                    format!("{what} must be a whole number from {} to {}", range.start(), range.end()),
                )
            }
        }
    }
}
