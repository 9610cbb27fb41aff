//! Expressions: the walk over the tree, and logic.

use adp_embedded::{NodeId, Op};
use num_traits::{One, Zero};

use super::define::deeper;
use super::scope::{EntityId, Key, Space, State, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, all};
use crate::policy::{Clause, Comparison, Term, Type};
use crate::syntax::ast::{Expr, ExprKind, Operator};
use crate::{Code, Span};

/// The most clauses kept to explain one condition.
const MAX_CLAUSES: usize = 16;

impl<'s> Checker<'s> {
    pub(super) fn expr(&mut self, expr: &'s Expr<'s>) -> Checked<Val> {
        self.expr_like(expr, None)
    }

    /// One value, which will stand against another of type `other`, whose variants it may name.
    pub(super) fn expr_like(&mut self, expr: &'s Expr<'s>, other: Option<&Type>) -> Checked<Val> {
        match self.resolve(expr, Space::Value, if let Some(Type::Enum(index)) = other { Some(*index) } else { None })? {
            Thing::Value(val) => Ok(val),
            other => self.wrong_thing(&other, expr.span, "one value"),
        }
    }

    /// Any expression that is not a name, a member or an element.
    pub(super) fn compute(&mut self, expr: &'s Expr<'s>, space: Space, expected: Option<usize>) -> Checked<Thing<'s>> {
        let span = expr.span;
        self.spend(1, span)?;
        deeper(|| {
            Ok(Thing::Value(match &expr.kind {
                ExprKind::Number { digits, unit } => self.literal(digits, *unit, span)?,
                ExprKind::Truth(holds) => Val::truth(*holds, span),
                ExprKind::Text(_) => {
                    return self.fail(Code::TypeMismatch, span, "expected a value, found text in quotes");
                }
                ExprKind::Group(inner) => match self.resolve(inner, space, expected)? {
                    Thing::Value(val) => Val { span, ..val },
                    other => return Ok(other),
                },
                ExprKind::Negate(inner) => self.expr(inner).and_then(|val| self.sign(Op::Neg, val, span))?,
                ExprKind::Not(inner) => self.condition(inner).and_then(|val| self.not(val, span))?,
                ExprKind::Binary(Operator::Compare(comparison), sides) => self.comparison(*comparison, sides, span)?,
                ExprKind::Binary(..) => self.operators(expr)?,
                ExprKind::If(parts) => return self.conditional(parts, space, expected, span),
                ExprKind::Among(parts) => self.among(parts, span)?,
                ExprKind::Since(parts) => self.temporal(Op::Since, &parts[..], None, span)?,
                ExprKind::Followed(parts) => self.temporal(Op::Followed, &parts[..2], Some(&parts[2]), span)?,
                ExprKind::Call(name, args) => return self.call(*name, args, span),
                ExprKind::List(items) => {
                    let items = all((0..)
                        .zip(items)
                        .map(|(position, item)| self.item(Key::Position(position), item, space, expected)))?;
                    return Ok(Thing::List(items.into()));
                }
                ExprKind::Comprehension(parts) => {
                    return self
                        .for_each(&parts.1, span, |checker, key| checker.item(key, &parts.0, space, expected))
                        .map(|items| Thing::List(items.into()));
                }
                ExprKind::Curve(entries) if let Type::Enum(owner) = self.expr(&entries[0])?.ty => {
                    return self.table(owner, entries, space, expected);
                }
                ExprKind::Curve(numbers) => {
                    let numbers = all(numbers
                        .iter()
                        .map(|number| self.expr(number).and_then(|val| self.constant(&val, "a point").map(|_| val))))?;
                    return Ok(Thing::Curve(numbers.as_chunks().0.to_vec().into()));
                }
                ExprKind::Name(_) | ExprKind::Member(..) | ExprKind::Index(_) => {
                    return self.resolve(expr, space, expected);
                }
            }))
        })
    }

    /// `[left: 1 A, right: 2 A]`: an array with an element for each of some variants.
    fn table(
        &mut self,
        owner: usize,
        entries: &'s [Expr<'s>],
        space: Space,
        expected: Option<usize>,
    ) -> Checked<Thing<'s>> {
        let mut firsts = rustc_hash::FxHashMap::default();
        let items = all(entries.as_chunks().0.iter().map(|[index, value]| {
            let key = self.key(Some(owner), index)?;
            match firsts.insert(self.key_text(&key), index.span) {
                Some(first) => Err(self.duplicate(index.span, first, &format!("an element {}", self.key_text(&key)))),
                None => self.item(key, value, space, expected),
            }
        }))?;
        Ok(Thing::List(items.into()))
    }

    fn item(
        &mut self,
        key: Key,
        expr: &'s Expr<'s>,
        space: Space,
        expected: Option<usize>,
    ) -> Checked<(Key, EntityId)> {
        let thing = self.resolve(expr, space, expected)?;
        Ok((key, self.entity(self.text_of(expr.span), expr.span, State::Done(Ok(thing)))))
    }

    /// A constant condition picks its branch, and the other is not looked at: `if i == 0 then a else b[i - 1]`.
    fn conditional(
        &mut self,
        parts: &'s [Expr<'s>],
        space: Space,
        mut expected: Option<usize>,
        span: Span,
    ) -> Checked<Thing<'s>> {
        let (arms, mut last, mut open) = (parts.as_chunks::<2>().0, &parts[parts.len() - 1], Vec::new());
        parts.iter().for_each(|part| self.uses.mention(part));
        for [condition, value] in arms {
            let condition = self.condition(condition)?;
            match condition.exact() {
                Some(holds) if holds.is_one() => {
                    last = value;
                    break;
                }
                Some(_) => {}
                None => {
                    let value = self.expr_like(value, expected.map(Type::Enum).as_ref())?;
                    expected = if let Type::Enum(owner) = value.ty { Some(owner) } else { expected };
                    open.push((condition, value));
                }
            }
        }
        match self.resolve(last, space, expected)? {
            Thing::Value(last) => open
                .into_iter()
                .rev()
                .try_fold(last, |rest, (condition, value)| self.select(condition, value, rest, span))
                .map(|val| Thing::Value(Val { span, ..val })),
            other if open.is_empty() => Ok(other),
            other => self.wrong_thing(&other, last.span, "one value"),
        }
    }

    fn among(&mut self, [value, list]: &'s [Expr<'s>; 2], span: Span) -> Checked<Val> {
        let value = self.expr(value)?;
        let items = match &list.kind {
            ExprKind::List(items) => all(items.iter().map(|item| self.expr_like(item, Some(&value.ty))))?,
            _ => self.values(list)?,
        };
        let mut tests =
            all(items.into_iter().map(|item| self.compare(Comparison::Equal, value.clone(), item, span)))?.into_iter();
        let Some(first) = tests.next() else { return self.fail(Code::BadValue, list.span, "the list is empty") };
        tests.try_fold(first, |any, next| self.logic(Op::Or, any, next, span))
    }

    fn temporal(
        &mut self,
        op: Op,
        conditions: &'s [Expr<'s>],
        duration: Option<&'s Expr<'s>>,
        span: Span,
    ) -> Checked<Val> {
        let (conditions, duration) = (
            all(conditions.iter().map(|it| self.condition(it))),
            duration.map_or(Ok(0), |it| self.duration(it, false)),
        );
        let node = self.stateful(op, &conditions?.iter().collect::<Vec<_>>(), (duration?, 0), span)?;
        Ok(self.simple_truth(node, span))
    }

    /// A truth that is its own explanation.
    pub(super) fn simple_truth(&self, node: NodeId, span: Span) -> Val {
        let left = Term { node, ty: Type::Bool, span, text: self.text_of(span) };
        Val {
            clauses: vec![Clause { truth: node, supports_when: true, left, right: None }],
            ..Val::new(Type::Bool, Form::Node(node), span)
        }
    }

    pub(super) fn condition(&mut self, expr: &'s Expr<'s>) -> Checked<Val> {
        self.expr(expr).and_then(|val| self.boolean(val))
    }

    /// `a + b + c ...` leans left and may be long, so it is folded in a loop.
    fn operators(&mut self, mut first: &'s Expr<'s>) -> Checked<Val> {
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
    pub(super) fn logic(&mut self, op: Op, left: Val, right: Val, span: Span) -> Checked<Val> {
        if let Some((a, b)) = left.exact().zip(right.exact()) {
            return Ok(Val::truth(if op == Op::And { a.min(b) } else { a.max(b) }.is_one(), span));
        }
        let operands = [self.node(&left)?, self.node(&right)?];
        let clauses = left.clauses.into_iter().chain(right.clauses).take(MAX_CLAUSES).collect();
        Ok(Val { clauses, ..Val::new(Type::Bool, Form::Node(self.graph.op(op, &operands, span)), span) })
    }

    pub(super) fn not(&mut self, mut val: Val, span: Span) -> Checked<Val> {
        val.clauses.iter_mut().for_each(|clause| clause.supports_when ^= true);
        let form = match val.form {
            Form::Exact(value) => return Ok(Val::truth(value.is_zero(), span)),
            Form::Node(node) => Form::Node(self.graph.op(Op::Not, &[node], span)),
        };
        Ok(Val { form, span, channel: None, ..val })
    }
}
