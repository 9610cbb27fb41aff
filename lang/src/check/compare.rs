//! Comparisons.

use adp_embedded::{NodeId, Op};
use adp_units::Ratio;

use super::names::state_names;
use super::value::{Form, Val};
use super::{Checked, Checker};
use crate::policy::{Clause, Comparison, Type};
use crate::syntax::ast::{Expr, ExprKind};
use crate::{Code, Span};

impl<'s> Checker<'s> {
    pub(super) fn comparison(
        &mut self,
        comparison: Comparison,
        [left, right]: &'s [Expr<'s>; 2],
        span: Span,
    ) -> Checked<Val> {
        let since = |expr: &'s Expr<'s>| match &expr.kind {
            ExprKind::Call(name, args) if name.text == "since" && comparison.is_ordering() && args.len() == 1 => {
                Some(&args[0].value)
            }
            _ => None,
        };
        match (since(left), since(right)) {
            (Some(condition), _) => return self.time_since(condition, comparison, right, span),
            (_, Some(condition)) => return self.time_since(condition, comparison.mirrored(), left, span),
            _ => {}
        }
        // A variant takes its enum from the other side, so that side is checked first.
        let is_variant = |checker: &Self, expr: &Expr| matches!(expr.kind, ExprKind::Name(name) if checker.variants.contains_key(name) || state_names().any(|own| own == name));
        let swap = is_variant(self, left);
        let (first, second) = if swap { (right, left) } else { (left, right) };
        let first = self.expr(first);
        if first.is_err() && is_variant(self, second) {
            return first;
        }
        let second = self.expr_like(second, first.as_ref().ok().map(|val| &val.ty));
        let (left, right) = if swap { (second?, first?) } else { (first?, second?) };
        self.compare(comparison, left, right, span)
    }

    #[inline(never)]
    pub(super) fn compare(&mut self, comparison: Comparison, left: Val, right: Val, span: Span) -> Checked<Val> {
        let (left, right) = self.comparable(comparison, left, right)?;
        let (node, sides) = match (&left.form, &right.form) {
            (Form::Exact(a), Form::Exact(b)) => {
                let holds = [a < b, a <= b, a > b, a >= b, a == b, a != b][comparison as usize];
                return Ok(Val::truth(holds, span));
            }
            (Form::Exact(_), _) => return self.compare(comparison.mirrored(), right, left, span),
            (Form::Node(int), Form::Exact(fraction)) if left.is_int() && !right.is_int() => (
                self.against_fraction(comparison, *int, fraction, right.span, span)?,
                [self.term(&left)?, self.term(&right)?],
            ),
            _ => {
                let sides = [self.term(&left)?, self.term(&right)?];
                (self.comparison_node(comparison, left.is_int(), sides[0].node, sides[1].node, span), sides)
            }
        };
        let [left, right] = sides;
        let clauses = vec![Clause { truth: node, supports_when: true, left, right: Some((comparison, right)) }];
        Ok(Val { clauses, ..Val::new(Type::Bool, Form::Node(node), span) })
    }

    /// Both sides in one type and unit, except that an int stays an int against any constant, to stay exact.
    fn comparable(&mut self, comparison: Comparison, left: Val, right: Val) -> Checked<(Val, Val)> {
        match (&left.ty, &right.ty) {
            (Type::Int, Type::Int) => Ok((left, right)),
            (Type::Int | Type::Real(_), Type::Int | Type::Real(_)) => {
                self.same_dimension(&left, &right, "compare")?;
                let stays = |int: &Val, other: &Val| int.is_int() && other.exact().is_some() && other.unit().is_one();
                if stays(&left, &right) || stays(&right, &left) {
                    return Ok((left, right));
                }
                let (left, right) = self.alike(left, right)?;
                self.in_common_unit(left, right)
            }
            (Type::Bool, Type::Bool) => self.unordered(comparison, &left).map(|()| (left, right)),
            (Type::Enum(a), Type::Enum(b)) if a == b => self.unordered(comparison, &left).map(|()| (left, right)),
            _ => {
                let message = format!("cannot compare {} and {}", self.describe(&left), self.describe(&right));
                Err(self.report(self.clash(Code::TypeMismatch, &left, &right, message)))
            }
        }
    }

    /// Bools and enums have no order.
    pub(super) fn unordered(&mut self, comparison: Comparison, val: &Val) -> Checked<()> {
        if comparison.is_ordering()
            && !val.is_numeric()
            && !matches!(val.ty, Type::Enum(owner) if Some(owner) == self.states)
        {
            let message = format!("{} has no order: it can only be compared with `==` or `!=`", self.describe(val));
            return self.fail(Code::TypeMismatch, val.span, message);
        }
        Ok(())
    }

    fn comparison_node(
        &mut self,
        comparison: Comparison,
        int: bool,
        left: NodeId,
        right: NodeId,
        span: Span,
    ) -> NodeId {
        let [less, at_most, equal] = if int { [Op::IntLt, Op::IntLe, Op::IntEq] } else { [Op::Lt, Op::Le, Op::Eq] };
        match comparison {
            Comparison::Less => self.graph.op(less, &[left, right], span),
            Comparison::AtMost => self.graph.op(at_most, &[left, right], span),
            Comparison::Equal => self.graph.op(equal, &[left, right], span),
            Comparison::Greater | Comparison::AtLeast => {
                self.comparison_node(comparison.mirrored(), int, right, left, span)
            }
            Comparison::Unequal => {
                let equal = self.graph.op(equal, &[left, right], span);
                self.graph.op(Op::Not, &[equal], span)
            }
        }
    }

    /// An int against a constant that need not be whole: `n > 2.5` is `n > 2`, and `n == 2.5` is `n < i64::MIN`.
    fn against_fraction(
        &mut self,
        comparison: Comparison,
        int: NodeId,
        value: &Ratio,
        at: Span,
        span: Span,
    ) -> Checked<NodeId> {
        let least = Ratio::from_integer(i64::MIN.into());
        let (comparison, whole) = match comparison {
            Comparison::Less | Comparison::AtLeast => (comparison, value.ceil()),
            Comparison::Equal if !value.is_integer() => (Comparison::Less, least),
            Comparison::Unequal if !value.is_integer() => (Comparison::AtLeast, least),
            _ => (comparison, value.floor()),
        };
        let whole = self.constant_node(&whole, &Type::Int, at)?;
        Ok(self.comparison_node(comparison, true, int, whole, span))
    }
}
