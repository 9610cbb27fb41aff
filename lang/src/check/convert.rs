//! Brings two values to one type and one unit, so that they can be added or compared.

use adp_embedded::Op;
use adp_units::{Ratio, Reading, Unit};
use num_traits::{One, Zero};

use super::value::{Form, Points, Val};
use super::{Checked, Checker, Failed};
use crate::policy::Type;
use crate::{Code, Diagnostic, Span};

impl Checker<'_> {
    pub(super) fn missing_unit(&mut self, bare: &Val, unit: &str, message: &str) -> Failed {
        let (error, text) = (Diagnostic::new(Code::MissingUnit, bare.span, message), self.sources.snippet(bare.span));
        let is_literal =
            text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) && !text.contains([' ', '(']);
        self.report(if (text, unit) == ("1", "%") {
            // As in `1 + margin`, it may as well be the whole.
            error.help("write `100 %` for the whole, or `1 %` for a hundredth")
        } else if is_literal {
            error.fix(format!("if you mean {text} {unit}, say so"), bare.span, format!("{text} {unit}"))
        } else {
            error.help(format!("write a unit, such as `{unit}`, where the number is defined"))
        })
    }

    /// Checks that two numbers measure the same thing. `verb` says what is done with them, as in "compare".
    pub(super) fn same_dimension(&mut self, left: &Val, right: &Val, verb: &str) -> Checked<()> {
        for (bare, other) in [(right, left), (left, right)] {
            if bare.exact().is_some() && bare.unit().is_one() && !other.unit().takes_bare_numbers() {
                let message = format!("this number needs a unit: it stands against {}", self.describe(other));
                return Err(self.missing_unit(bare, &other.unit().to_string(), &message));
            }
        }
        let counts = |val: &Val, other: &Val| val.is_int() && !other.unit().takes_bare_numbers();
        if left.unit().converts_to(&right.unit()) && !counts(left, right) && !counts(right, left) {
            return Ok(());
        }
        let is_raw = |val: &Val| val.unit().converts_to(&super::channel::counts());
        let code = if is_raw(left) != is_raw(right) { Code::RawOrCalibrated } else { Code::UnitMismatch };
        let message = format!("cannot {verb} {} and {}", self.describe(left), self.describe(right));
        Err(self.report(self.clash(code, left, right, message)))
    }

    /// A number as a real, in its own unit.
    pub(super) fn real(&mut self, val: Val) -> Val {
        let form = match val.form {
            Form::Node(node) if val.is_int() => Form::Node(self.graph.op(Op::ToReal, &[node], val.span)),
            ref form => form.clone(),
        };
        Val { ty: Type::Real(val.unit()), form, channel: val.channel.filter(|_| !val.is_int()), ..val }
    }

    /// A decided number as a real in `unit`. A constant stays exact; a channel is divided by the exact ratio.
    pub(super) fn in_unit(&mut self, val: Val, unit: &Unit) -> Checked<Val> {
        let (span, val) = (val.span, self.real(val));
        let (own, ty) = (val.unit(), Type::Real(unit.clone()));
        let offset = val.decided().filter(|it| !it.is_zero()).map_or_else(Ratio::zero, |it| it * own.offset_to(unit));
        let size = own.size_in(unit);
        let form = match val.form {
            form if offset.is_zero() && size.is_one() => form,
            Form::Exact(value) => self.folded((value + offset) * size, span)?,
            Form::Node(mut node) => {
                let scale = if size < Ratio::one() { (Op::Div, size.recip()) } else { (Op::Mul, size) };
                for (op, by) in [(!offset.is_zero()).then_some((Op::Add, offset)), (!scale.1.is_one()).then_some(scale)]
                    .into_iter()
                    .flatten()
                {
                    let by = self.constant_node(&by, &ty, span)?;
                    node = self.graph.op(op, &[node, by], span);
                }
                Form::Node(node)
            }
        };
        Ok(Val { ty, form, ..val })
    }

    /// Two decided numbers as reals in one unit: that of the channel against a constant, and otherwise the larger.
    pub(super) fn in_common_unit(&mut self, left: Val, right: Val) -> Checked<(Val, Val)> {
        let has_point = [&left, &right].iter().any(|val| val.decided().is_some_and(|it| !it.is_zero()));
        let fits = |val: &Val| !has_point || val.unit().reading() != Reading::Difference;
        let take_right = match (left.exact(), right.exact()) {
            _ if fits(&left) != fits(&right) => fits(&right),
            (None, None) => right.unit().size_in(&left.unit()) > Ratio::one(),
            (left, right) => left.is_some() && right.is_none(),
        };
        let unit = if take_right { right.unit() } else { left.unit() };
        Ok((self.in_unit(left, &unit)?, self.in_unit(right, &unit)?))
    }

    /// Decides two numbers so that both are points or both are differences.
    pub(super) fn alike(&mut self, left: Val, right: Val) -> Checked<(Val, Val)> {
        // Any multiple of a value with a true zero is as good as a point.
        let settle = |val: Val| match val.decided() {
            Some(points)
                if !points.is_zero() && val.unit().has_true_zero() && val.unit().reading() == Reading::Either =>
            {
                Val { points: Points::Exactly(Ratio::one()), ..val }
            }
            _ => val,
        };
        let (left, right) = (settle(left), settle(right));
        let points = match left.decided().or(right.decided()) {
            Some(points) => points.clone(),
            None if left.exact().is_some() && right.exact().is_some() => Ratio::one(),
            None if left.is_two_faced() || !left.unit().offset_to(&right.unit()).is_zero() => {
                return Err(self.ambiguous(&left, &right));
            }
            None if right.is_two_faced() => return Err(self.ambiguous(&right, &left)),
            None => Ratio::one(),
        };
        let (left, right) = (left.read_as(&points), right.read_as(&points));
        if left.decided() != right.decided() {
            let message = format!("cannot compare {} and {}", self.describe(&left), self.describe(&right));
            return Err(self.report(self.clash(Code::PointOrDifference, &left, &right, message)));
        }
        Ok((left, right))
    }

    /// Reports whichever of two undecided values comes from telemetry.
    pub(super) fn ambiguous(&mut self, val: &Val, other: &Val) -> Failed {
        let span = if val.exact().is_some() { other.span } else { val.span };
        let error =
            Diagnostic::new(Code::PointOrDifference, span, "this could be a temperature or a temperature difference");
        self.report(error.help("write all its numbers in one unit, or a difference in `delta_degC`"))
    }

    /// Checks that `val` is of the type of `model`, or is a number that measures the same thing.
    pub(super) fn same_kind(&mut self, model: &Val, val: &Val) -> Checked<()> {
        match (&model.ty, &val.ty) {
            (Type::Bool, Type::Bool) => Ok(()),
            (Type::Enum(wanted), Type::Enum(found)) if wanted == found => Ok(()),
            (Type::Int | Type::Real(_), Type::Int | Type::Real(_)) => self.same_dimension(model, val, "match"),
            _ => self.mismatch(val, &self.describe(model)),
        }
    }

    /// A constant in the type and unit of `target`, still exact.
    pub(super) fn constant_for(&mut self, target: &Val, val: Val, what: &str) -> Checked<Ratio> {
        let exact = self.constant(&val, what)?;
        self.same_kind(target, &val)?;
        // Most bounds are written in their subject's unit, and have nothing to convert or to decide.
        let is_plain = |it: &Val| it.decided().is_some_and(Ratio::is_zero);
        if !val.is_numeric() || is_plain(target) && is_plain(&val) && target.unit().agrees_with(&val.unit()) {
            return Ok(exact);
        }
        let (_, val) = self.alike(target.clone(), val)?;
        self.in_unit(val, &target.unit()).and_then(|val| self.constant(&val, what))
    }

    /// `if condition then a else b`. Both must be of one kind.
    pub(super) fn select(&mut self, condition: Val, a: Val, b: Val, span: Span) -> Checked<Val> {
        self.same_kind(&a, &b)?;
        let choose = |checker: &mut Self, a: Val, b: Val| {
            let (a, b) =
                if a.is_numeric() && !(a.is_int() && b.is_int()) { checker.in_common_unit(a, b)? } else { (a, b) };
            let form = match condition.exact() {
                Some(holds) => {
                    if holds.is_one() {
                        a.form.clone()
                    } else {
                        b.form
                    }
                }
                None => {
                    let operands = [checker.node(&condition)?, checker.node(&a)?, checker.node(&b)?];
                    Form::Node(checker.graph.op(a.pick([Op::Select, Op::IntSelect, Op::TruthSelect]), &operands, span))
                }
            };
            Ok(match (&a.ty, &form) {
                (Type::Bool, Form::Node(node)) => checker.simple_truth(*node, span),
                _ => Val { points: a.points, ..Val::new(a.ty, form, span) },
            })
        };
        if a.decided().is_some() || b.decided().is_some() {
            let (a, b) = self.alike(a, b)?;
            return choose(self, a, b);
        }
        let [point, difference] = [Ratio::one(), Ratio::zero()]
            .map(|points| choose(self, a.clone().read_as(&points), b.clone().read_as(&points)));
        let (point, difference) = (point?, difference?);
        Ok(Val { points: Points::Either(self.in_unit(difference, &point.unit())?.form), ..point })
    }
}
