//! Functions of arrays and of curves.

use std::rc::Rc;

use adp_embedded::{NodeId, Op};
use adp_units::{Ratio, Unit};
use num_traits::{One, Zero};

use crate::check::scope::{Elements, Space, Thing};
use crate::check::value::{Form, Points, Val};
use crate::check::{Checked, Checker, all};
use crate::policy::{Comparison, Type};
use crate::syntax::ast::Expr;
use crate::{Code, Span, limits};

/// The most elements of a `median`, which sorts them with comparisons of every pair.
const MAX_SORTED: usize = 32;

impl<'s> Checker<'s> {
    /// The values of an array.
    pub(in crate::check) fn values(&mut self, array: &'s Expr<'s>) -> Checked<Vec<Val>> {
        let elements = self.array(array, Space::Value)?;
        self.values_of(&elements, array.span)
    }

    pub(in crate::check) fn values_of(&mut self, elements: &Elements, span: Span) -> Checked<Vec<Val>> {
        self.spend(elements.len(), span)?;
        all(elements.iter().map(|(_, element)| match self.force(*element, Some(span))? {
            Thing::Value(val) if val.span.file == span.file && span.range().contains(&(val.span.start as usize)) => {
                Ok(val)
            }
            Thing::Value(val) => Ok(Val { span, ..val }),
            other => self.wrong_thing(&other, span, "an array of single values"),
        }))
    }

    pub(super) fn over_list(&mut self, name: &str, elements: &Elements, span: Span) -> Checked<Option<Val>> {
        let int = |number: usize| Val::new(Type::Int, Form::Exact(Ratio::from_integer(number.into())), span);
        if name == "len" {
            return Ok(Some(int(elements.len())));
        }
        let values = self.values_of(elements, span)?;
        let (require, count): (fn(&mut Self, Val) -> Checked<Val>, _) =
            (if matches!(name, "any" | "all" | "count") { Self::boolean } else { Self::numeric }, values.len());
        let mut values = all(values.into_iter().map(|val| require(self, val)))?.into_iter();
        let first = match name {
            "any" | "all" | "count" | "sum" | "mean" | "min" | "max" | "median" if count == 0 => {
                return self.fail(Code::BadValue, span, "the array is empty");
            }
            _ => values.next().unwrap_or_else(|| int(0)),
        };
        Ok(Some(match name {
            "any" | "all" => values.try_fold(first, |so_far, next| {
                self.logic(if name == "any" { Op::Or } else { Op::And }, so_far, next, span)
            })?,
            "count" => [first].into_iter().chain(values).try_fold(int(0), |so_far, next| {
                let one = self.select(next, int(1), int(0), span)?;
                self.add(Op::Add, so_far, one, span)
            })?,
            "sum" => values.try_fold(first, |so_far, next| self.add(Op::Add, so_far, next, span))?,
            "mean" => values
                .try_fold(first, |so_far, next| self.add(Op::Add, so_far, next, span))
                .and_then(|sum| self.multiply(Op::Div, sum, int(count), span))?,
            "min" | "max" => values.try_fold(first, |so_far, next| self.extreme(name == "max", so_far, next, span))?,
            "median" if count > MAX_SORTED => {
                return self.fail(Code::TooLarge, span, format!("a median may be of {MAX_SORTED} values"));
            }
            "median" => {
                let mut sorted: Vec<_> = [first].into_iter().chain(values).collect();
                for low in (1..count).flat_map(|end| (0..end).rev()) {
                    let [a, b] = [low, low + 1].map(|index| sorted[index].clone());
                    (sorted[low], sorted[low + 1]) =
                        (self.extreme(false, a.clone(), b.clone(), span)?, self.extreme(true, a, b, span)?);
                }
                match count % 2 {
                    1 => sorted.swap_remove(count / 2),
                    _ => self
                        .add(Op::Add, sorted[count / 2 - 1].clone(), sorted[count / 2].clone(), span)
                        .and_then(|sum| self.multiply(Op::Div, sum, int(2), span))?,
                }
            }
            _ => return Ok(None),
        }))
    }

    /// The greater or the lesser of two numbers; unknown if either is.
    pub(super) fn extreme(&mut self, greater: bool, a: Val, b: Val, span: Span) -> Checked<Val> {
        let takes_b =
            self.compare(if greater { Comparison::Less } else { Comparison::Greater }, a.clone(), b.clone(), span)?;
        self.select(takes_b, b, a, span)
    }

    pub(in crate::check) fn curve(&mut self, expr: &'s Expr<'s>) -> Checked<Rc<Vec<[Val; 2]>>> {
        match self.resolve(expr, Space::Value, None)? {
            Thing::Curve(points) if (2..=limits::POINTS).contains(&points.len()) => Ok(points),
            other => self.wrong_thing(
                &other,
                expr.span,
                &format!("a curve of 2 to {} points, such as `[0 degC: 4 V, 20 degC: 4.2 V]`", limits::POINTS),
            ),
        }
    }

    /// A curve's points in the units of `x` and of `y`.
    pub(in crate::check) fn curve_points(&mut self, points: &[[Val; 2]], x: &Val, y: &Val) -> Checked<Vec<[Ratio; 2]>> {
        self.spend(8 * points.len(), x.span)?;
        let exact = all(points.iter().map(|[a, b]| {
            Ok([self.constant_for(x, a.clone(), "a point")?, self.constant_for(y, b.clone(), "a point")?])
        }))?;
        match exact.windows(2).position(|pair| pair[0][0] >= pair[1][0]) {
            Some(index) => self.fail(Code::BadValue, points[index + 1][0].span, "the points of a curve must rise"),
            None => Ok(exact),
        }
    }

    /// Straight lines between the points, and level beyond the ends.
    pub(in crate::check) fn interpolate(&mut self, x: NodeId, points: &[[Ratio; 2]], span: Span) -> Checked<NodeId> {
        let real = Type::Real(Unit::one());
        let mut result = self.constant_node(&points[0][1], &real, span)?;
        for (index, [start, value]) in points.iter().enumerate() {
            let edge = self.constant_node(start, &real, span)?;
            let from_here = match points.get(index + 1) {
                Some([end, next]) => {
                    let past = self.graph.op(Op::Sub, &[x, edge], span);
                    self.polynomial(past, &[value.clone(), (next - value) / (end - start)], span)?
                }
                None => self.constant_node(value, &real, span)?,
            };
            let is_before = self.graph.op(Op::Lt, &[x, edge], span);
            result = self.graph.op(Op::Select, &[is_before, result, from_here], span);
        }
        Ok(result)
    }

    pub(super) fn lookup_in(&mut self, x: Val, curve: &'s Expr<'s>, span: Span) -> Checked<Val> {
        let (x, points) = (self.numeric(x)?, self.curve(curve)?);
        let (x, y) = (self.real(x).read_as(&Ratio::one()), self.numeric(points[0][1].clone())?);
        let (input, y) = (self.node(&x)?, self.real(y));
        let mut reading = |points_in_y: Ratio| {
            let exact = self.curve_points(&points, &x, &y.clone().read_as(&points_in_y))?;
            match x.exact() {
                Some(at) => Ok(Form::Exact(on_curve(at, &exact))),
                None => self.interpolate(input, &exact, span).map(Form::Node),
            }
        };
        let form = reading(Ratio::one())?;
        let points = if y.decided().is_some() { y.points.clone() } else { Points::Either(reading(Ratio::zero())?) };
        Ok(Val { points, ..Val::new(y.ty, form, span) })
    }
}

/// What [`Checker::interpolate`] gives for a constant, without rounding.
fn on_curve(x: &Ratio, points: &[[Ratio; 2]]) -> Ratio {
    let passed = points.partition_point(|[own, _]| own <= x);
    match &points[passed.saturating_sub(1)..points.len().min(passed + 1)] {
        [[start, value], [end, next]] => value + (next - value) * (x - start) / (end - start),
        level => level[0][1].clone(),
    }
}
