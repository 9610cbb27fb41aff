//! `+ - * /`, the minus sign and `abs`. Constants are folded exactly.

use adp_embedded::Op;
use adp_units::{MAX_POWER, Ratio, Reading, Unit};
use num_traits::{One, Signed, Zero};

use super::value::{Form, Points, Val};
use super::{Checked, Checker};
use crate::policy::Type;
use crate::{Code, Diagnostic, Span};

impl Checker<'_> {
    /// Applies a real operator, or its twin for two ints.
    fn apply(&mut self, op: Op, left: &Val, right: &Val, span: Span) -> Checked<Form> {
        if op == Op::Div && right.exact().is_some_and(Zero::is_zero) {
            return self.fail(Code::BadValue, right.span, "division by zero");
        }
        let (int_op, exact): (Op, fn(&Ratio, &Ratio) -> Ratio) = match op {
            Op::Add => (Op::IntAdd, |a, b| a + b),
            Op::Sub => (Op::IntSub, |a, b| a - b),
            Op::Mul => (Op::IntMul, |a, b| a * b),
            _ => (op, |a, b| a / b),
        };
        if let Some((a, b)) = left.exact().zip(right.exact()) {
            return self.folded(exact(a, b), span);
        }
        let operands = [self.node(left)?, self.node(right)?];
        Ok(Form::Node(self.graph.op(if left.is_int() { int_op } else { op }, &operands, span)))
    }

    /// `Op::Add` or `Op::Sub`.
    pub(super) fn add(&mut self, op: Op, left: Val, right: Val, span: Span) -> Checked<Val> {
        if left.is_int() && right.is_int() {
            return Ok(Val::new(Type::Int, self.apply(op, &left, &right, span)?, span));
        }
        self.same_dimension(&left, &right, if op == Op::Add { "add" } else { "subtract" })?;
        let (zero, one) = (Ratio::zero(), Ratio::one());
        let sign = if op == Op::Add { Ratio::one() } else { -Ratio::one() };
        // The readings of the two sides that make the result a point, and a difference.
        let (point, difference) = match (left.decided(), right.decided()) {
            (Some(_), Some(_)) => return self.add_decided(op, left, right, span),
            (Some(fixed), None) => ((zero.clone(), (&one - fixed) * &sign), (zero.clone(), -fixed * &sign)),
            (None, Some(fixed)) => ((&one - fixed * &sign, zero.clone()), (-fixed * &sign, zero.clone())),
            // In `300 K + 5 degC` either side could be the temperature.
            (None, None) if op == Op::Add && !left.unit().offset_to(&right.unit()).is_zero() => {
                return Err(self.ambiguous(&Val { span, form: Form::Node(0), ..left }, &right));
            }
            (None, None) => ((one, zero.clone()), (zero.clone(), zero.clone())),
        };
        let two_zeros = op == Op::Sub
            && left.decided().is_none()
            && right.decided().is_none()
            && !left.unit().offset_to(&right.unit()).is_zero();
        let mut read = |(a, b): &(Ratio, Ratio)| {
            let possible = [a, b].iter().all(|points| points.is_zero() || points.is_one());
            possible.then(|| self.add_decided(op, left.clone().read_as(a), right.clone().read_as(b), span)).transpose()
        };
        match (read(&point)?, if two_zeros { None } else { read(&difference)? }) {
            (Some(point), Some(difference)) => {
                let difference = self.in_unit(difference, &point.unit())?;
                Ok(Val { points: Points::Either(difference.form), ..point })
            }
            (Some(only), None) | (None, Some(only)) => Ok(only),
            (None, None) => self.add_decided(op, left.read_as(&zero), right.read_as(&zero), span),
        }
    }

    fn add_decided(&mut self, op: Op, left: Val, right: Val, span: Span) -> Checked<Val> {
        let (left, right) = self.in_common_unit(left, right)?;
        let [a, b] = [&left, &right].map(|val| val.decided().cloned().unwrap_or_default());
        let points = if op == Op::Add { a + b } else { a - b };
        let unit = if points.is_zero() { left.unit().of_differences() } else { left.unit() };
        Ok(Val {
            points: Points::Exactly(points),
            ..Val::new(Type::Real(unit), self.apply(op, &left, &right, span)?, span)
        })
    }

    /// `Op::Mul` or `Op::Div`.
    pub(super) fn multiply(&mut self, op: Op, left: Val, right: Val, span: Span) -> Checked<Val> {
        if op == Op::Mul && left.is_int() && right.is_int() {
            return Ok(Val::new(Type::Int, self.apply(op, &left, &right, span)?, span));
        }
        let decide = |val: Val| if val.is_two_faced() { val.read_as(&Ratio::zero()) } else { val };
        let (mut left, mut right) = (self.real(decide(left)), self.real(decide(right)));
        // `90 % * 80 degC` is in degC, as `0.9 * 80 degC` is.
        if left.unit().reading() != Reading::Difference && right.unit().converts_to(&Unit::one()) {
            right = self.in_unit(right, &Unit::one())?;
        } else if right.unit().reading() != Reading::Difference && left.unit().converts_to(&Unit::one()) {
            left = self.in_unit(left, &Unit::one())?;
        }
        let Some(unit) = left.unit().times(&right.unit(), if op == Op::Mul { 1 } else { -1 }) else {
            return self.fail(Code::TooLarge, span, format!("the unit of this has a power above {MAX_POWER}"));
        };
        let form = self.apply(op, &left, &right, span)?;

        // A plain constant only scales the other side, which is how `(a + b) / 2` is a temperature again.
        let factor = |val: &Val| val.exact().filter(|_| val.unit().is_one()).cloned();
        let scaled = match (factor(&left), factor(&right)) {
            (_, Some(factor)) => Some((&left, if op == Op::Mul { factor } else { factor.recip() })),
            (Some(factor), None) if op == Op::Mul => Some((&right, factor)),
            _ => None,
        };
        if let Some((val, factor)) = scaled {
            let points = val.decided().map_or_else(|| Points::Either(form.clone()), |it| Points::Exactly(it * factor));
            self.folded(val.decided().cloned().unwrap_or_default(), span)?;
            return Ok(Val { points, ..Val::new(Type::Real(unit), form, span) });
        }
        self.ratio_scale(&left, "multiplied or divided")?;
        self.ratio_scale(&right, "multiplied or divided")?;
        let is_difference = |val: &Val, other: &Val| other.unit().is_one() && val.decided().is_some_and(Zero::is_zero);
        let product = Val::quantity(unit, form, span);
        Ok(if is_difference(&left, &right) || is_difference(&right, &left) {
            product.read_as(&Ratio::zero())
        } else {
            product
        })
    }

    /// Refuses a point whose number depends on where its unit happens to put zero.
    pub(super) fn ratio_scale(&mut self, val: &Val, done: &str) -> Checked<()> {
        if val.decided().is_none_or(Zero::is_zero) || val.unit().has_true_zero() {
            return Ok(());
        }
        let message = format!("{} cannot be {done}: the result would depend on where its zero is", self.describe(val));
        let help = format!("subtract a reference first, such as `0 {}`", val.unit());
        Err(self.report(Diagnostic::new(Code::PointOrDifference, val.span, message).help(help)))
    }

    /// `Op::Neg` or `Op::Abs`.
    pub(super) fn sign(&mut self, op: Op, val: Val, span: Span) -> Checked<Val> {
        let val = self.numeric(val)?;
        // `abs(t - 20 degC)` is a distance from a set point.
        let is_distance = val.is_two_faced() || op == Op::Abs && val.exact().is_none();
        let val = if is_distance { val.read_as(&Ratio::zero()) } else { val };
        let form = match (&val.form, op) {
            (Form::Exact(value), Op::Neg) => Form::Exact(-value),
            (Form::Exact(value), _) => Form::Exact(value.abs()),
            (Form::Node(node), _) if !val.is_int() => Form::Node(self.graph.op(op, &[*node], span)),
            (Form::Node(node), Op::Neg) => Form::Node(self.graph.op(Op::IntNeg, &[*node], span)),
            (Form::Node(node), _) => Form::Node(self.graph.op(Op::IntAbs, &[*node], span)),
        };
        let points = match val.points {
            Points::Either(_) => Points::Either(form.clone()),
            // The sign of `-90 dBm` is part of the literal.
            Points::Exactly(points) if op == Op::Neg && matches!(form, Form::Node(_)) => Points::Exactly(-points),
            points => points,
        };
        Ok(Val { points, ..Val::new(val.ty, form, span) })
    }
}
