//! What checking an expression gives.

use adp_embedded::{NodeId, Op};
use adp_units::{Ratio, Reading, Unit};
use num_traits::{One, Zero};

use super::{Checked, Checker};
use crate::policy::{Clause, Type};
use crate::{Code, Diagnostic, Span};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Form {
    /// A constant, not yet rounded. Truths are 0 and 1, and variants their numbers.
    Exact(Ratio),
    Node(NodeId),
}

/// Whether a value is a point on a scale with a zero of its own, such as a temperature, or a difference.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Points {
    /// How many points are added up in it: 0 for a difference and for every ordinary value, 1 for a point. Others
    /// occur on the way, as in `(a + b) / 2`.
    Exactly(Ratio),
    /// Its use decides, as for `20 degC`. The value's own form is the point, and this one the difference.
    Either(Form),
}

#[derive(Clone, Debug)]
pub(super) struct Val {
    pub ty: Type,
    pub form: Form,
    pub points: Points,
    /// For a truth, what explains it.
    pub clauses: Vec<Clause>,
    /// The channel that it is the reading of, as it stands.
    pub channel: Option<usize>,
    pub span: Span,
}

impl Val {
    /// An ordinary value: no point, and nothing to explain.
    pub fn new(ty: Type, form: Form, span: Span) -> Self {
        Self { ty, form, points: Points::Exactly(Ratio::zero()), clauses: Vec::new(), channel: None, span }
    }

    pub fn truth(holds: bool, span: Span) -> Self {
        Self::new(Type::Bool, Form::Exact(if holds { Ratio::one() } else { Ratio::zero() }), span)
    }

    /// A quantity about which nothing is known but its unit.
    pub fn quantity(unit: Unit, form: Form, span: Span) -> Self {
        let points = match unit.reading() {
            Reading::Difference => Points::Exactly(Ratio::zero()),
            Reading::Point => Points::Exactly(Ratio::one()),
            Reading::Either => Points::Either(form.clone()),
        };
        Self { points, ..Self::new(Type::Real(unit), form, span) }
    }

    /// A value of a declared type. A temperature is then a point.
    pub fn declared(ty: Type, form: Form, span: Span) -> Self {
        match ty {
            Type::Real(unit) => Self::quantity(unit, form, span).read_as(&Ratio::one()),
            ty => Self::new(ty, form, span),
        }
    }

    pub fn exact(&self) -> Option<&Ratio> {
        if let Form::Exact(value) = &self.form { Some(value) } else { None }
    }

    pub fn node_or(&self, other: NodeId) -> NodeId {
        if let Form::Node(node) = self.form { node } else { other }
    }

    /// Of the operators for a real, an int and a truth, the one for this.
    pub fn pick(&self, [real, int, truth]: [Op; 3]) -> Op {
        match self.ty {
            Type::Int => int,
            Type::Bool => truth,
            Type::Real(_) | Type::Enum(_) => real,
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.ty, Type::Int | Type::Real(_))
    }

    pub fn is_int(&self) -> bool {
        matches!(self.ty, Type::Int)
    }

    pub fn unit(&self) -> Unit {
        if let Type::Real(unit) = &self.ty { unit.clone() } else { Unit::one() }
    }

    /// Its number of points, once that is decided.
    pub fn decided(&self) -> Option<&Ratio> {
        if let Points::Exactly(points) = &self.points { Some(points) } else { None }
    }

    /// Decides an undecided value: a difference for 0, and otherwise a point.
    pub fn read_as(self, points: &Ratio) -> Self {
        match self.points {
            Points::Exactly(_) => self,
            Points::Either(form) if points.is_zero() => Self { form, points: Points::Exactly(Ratio::zero()), ..self },
            Points::Either(_) => Self { points: Points::Exactly(Ratio::one()), ..self },
        }
    }

    /// Whether it is undecided, and the decision changes its number.
    pub fn is_two_faced(&self) -> bool {
        matches!(&self.points, Points::Either(difference) if *difference != self.form)
    }
}

impl Checker<'_> {
    /// The type of a value in words, such as "a voltage in mV".
    pub(super) fn describe(&self, val: &Val) -> String {
        match &val.ty {
            Type::Bool => "a bool".into(),
            Type::Int if val.exact().is_none() => "an int".into(),
            Type::Enum(index) if Some(*index) == self.states => "a monitor's state".into(),
            Type::Enum(index) => format!("a `{}`", self.policy.enums[*index].name),
            Type::Real(unit) if !unit.is_one() => {
                let what = unit.measures().unwrap_or("a quantity");
                match val.decided().filter(|_| unit.reading() != Reading::Difference || what.ends_with("temperature")) {
                    Some(points) if points.is_zero() => format!("{what} difference in {unit}"),
                    Some(points) if !points.is_one() => format!("{points} times {what} in {unit}"),
                    _ => format!("{what} in {unit}"),
                }
            }
            _ => "a plain number".into(),
        }
    }

    /// Reports that `val` is not `wanted`.
    pub(super) fn mismatch<T>(&mut self, val: &Val, wanted: &str) -> Checked<T> {
        let found = self.describe(val);
        self.fail(Code::TypeMismatch, val.span, format!("expected {wanted}, found {found}"))
    }

    /// A diagnostic about two values, each labelled with its type.
    pub(super) fn clash(&self, code: Code, left: &Val, right: &Val, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(code, right.span, message)
            .label(left.span, self.describe(left))
            .label(right.span, self.describe(right))
    }

    pub(super) fn numeric(&mut self, val: Val) -> Checked<Val> {
        if val.is_numeric() { Ok(val) } else { self.mismatch(&val, "a number or a quantity") }
    }

    pub(super) fn boolean(&mut self, val: Val) -> Checked<Val> {
        if matches!(val.ty, Type::Bool) { Ok(val) } else { self.mismatch(&val, "a condition") }
    }
}
