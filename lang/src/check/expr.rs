//! Expressions: the walk over the tree, comparisons, and logic.

use adp_embedded::{NodeId, Op};
use adp_units::Ratio;
use num_traits::{One, Zero};

use super::value::{Form, Val};
use super::{Checked, Checker};
use crate::policy::{Clause, Comparison, Term, Type};
use crate::syntax::ast::{Expr, ExprKind, Operator, Token};
use crate::{Code, Span};

/// The most clauses kept to explain one condition.
const MAX_CLAUSES: usize = 16;

impl<'s> Checker<'s> {
    pub(super) fn expr(&mut self, expr: &'s Expr<'s>) -> Checked<Val> {
        self.expr_like(expr, None)
    }

    /// An expression that will stand against a value of type `other`, whose variants it may name.
    pub(super) fn expr_like(&mut self, expr: &'s Expr<'s>, other: Option<&Type>) -> Checked<Val> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Number { digits, unit } => self.literal(digits, *unit, span),
            ExprKind::Truth(holds) => Ok(Val::truth(*holds, span)),
            ExprKind::Name(text) => {
                self.lookup(Token { text, span }, if let Some(Type::Enum(index)) = other { Some(*index) } else { None })
            }
            ExprKind::Member(owner, name) => self.member(*owner, *name),
            ExprKind::Call(name, args) => self.call(*name, args, span),
            ExprKind::Group(inner) => self.expr_like(inner, other).map(|val| Val { span, ..val }),
            ExprKind::Negate(inner) => self.expr(inner).and_then(|val| self.sign(Op::Neg, val, span)),
            ExprKind::Not(inner) => self.condition(inner).and_then(|val| self.not(val, span)),
            ExprKind::Binary(Operator::Compare(comparison), sides) => self.comparison(*comparison, sides, span),
            ExprKind::Binary(..) => self.chain(expr),
        }
    }

    pub(super) fn condition(&mut self, expr: &'s Expr<'s>) -> Checked<Val> {
        self.expr(expr).and_then(|val| self.boolean(val))
    }

    /// `a + b + c ...` leans left and may be long, so it is folded in a loop.
    fn chain(&mut self, mut first: &'s Expr<'s>) -> Checked<Val> {
        let mut links = Vec::new();
        while let ExprKind::Binary(operator, sides) = &first.kind
            && !matches!(operator, Operator::Compare(_))
        {
            links.push((*operator, &sides[1], first.span));
            first = &sides[0];
        }
        let mut left = self.expr(first);
        for (operator, right, span) in links.into_iter().rev() {
            let right = self.expr(right);
            left = self.binary(operator, left, right, span);
        }
        left
    }

    #[inline(never)]
    fn binary(&mut self, operator: Operator, left: Checked<Val>, right: Checked<Val>, span: Span) -> Checked<Val> {
        let require = if matches!(operator, Operator::And | Operator::Or) { Self::boolean } else { Self::numeric };
        let [left, right] = [left, right].map(|val| require(self, val?));
        let (left, right) = (left?, right?);
        match operator {
            Operator::Add => self.add(Op::Add, left, right, span),
            Operator::Subtract => self.add(Op::Sub, left, right, span),
            Operator::Multiply => self.multiply(Op::Mul, left, right, span),
            Operator::Divide => self.multiply(Op::Div, left, right, span),
            Operator::And => self.logic(Op::And, left, right, span),
            _ => self.logic(Op::Or, left, right, span),
        }
    }

    /// `false and x` is not folded: the channels under a condition decide what breaks its runs.
    fn logic(&mut self, op: Op, left: Val, right: Val, span: Span) -> Checked<Val> {
        if let Some((a, b)) = left.exact().zip(right.exact()) {
            return Ok(Val::truth(if op == Op::And { a.min(b) } else { a.max(b) }.is_one(), span));
        }
        let operands = [self.node(&left)?, self.node(&right)?];
        let clauses = left.clauses.into_iter().chain(right.clauses).take(MAX_CLAUSES).collect();
        Ok(Val { clauses, ..Val::new(Type::Bool, Form::Node(self.graph.op(op, &operands, span)), span) })
    }

    fn not(&mut self, mut val: Val, span: Span) -> Checked<Val> {
        val.clauses.iter_mut().for_each(|clause| clause.supports_when ^= true);
        let form = match val.form {
            Form::Exact(value) => return Ok(Val::truth(value.is_zero(), span)),
            Form::Node(node) => Form::Node(self.graph.op(Op::Not, &[node], span)),
        };
        Ok(Val { form, span, ..val })
    }

    fn comparison(&mut self, comparison: Comparison, [left, right]: &'s [Expr<'s>; 2], span: Span) -> Checked<Val> {
        // A variant takes its enum from the other side, so that side is checked first.
        let swap = matches!(left.kind, ExprKind::Name(name) if self.names.variants.contains_key(name));
        let (first, second) = if swap { (right, left) } else { (left, right) };
        let first = self.expr(first);
        if first.is_err() && matches!(second.kind, ExprKind::Name(name) if self.names.variants.contains_key(name)) {
            return first;
        }
        let second = self.expr_like(second, first.as_ref().ok().map(|val| &val.ty));
        let (left, right) = if swap { (second?, first?) } else { (first?, second?) };
        self.compare(comparison, left, right, span)
    }

    #[inline(never)]
    fn compare(&mut self, comparison: Comparison, left: Val, right: Val, span: Span) -> Checked<Val> {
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
        if comparison.is_ordering() && !val.is_numeric() {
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

/// A truth that is its own explanation.
pub(super) fn simple_truth(node: NodeId, span: Span) -> Val {
    let clause = Clause { truth: node, supports_when: true, left: Term { node, ty: Type::Bool, span }, right: None };
    Val { clauses: vec![clause], ..Val::new(Type::Bool, Form::Node(node), span) }
}
