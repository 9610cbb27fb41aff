//! A limit's bounds: constant ones as ranges of keys, and those that follow a signal as conditions.

use adp_embedded::monitor::{Line, Range, Test};
use adp_embedded::value::real_key;
use adp_embedded::{Op, Value};
use adp_units::{Ratio, Unit};
use num_traits::{Signed, ToPrimitive, Zero};

use crate::Code;
use crate::check::value::{Form, Points, Val};
use crate::check::{Checked, Checker, all};
use crate::policy::{Bound, Comparison, Condition, Type};
use crate::syntax::ast::{self, Expr};

/// Keys, with room past both ends of `i64` for bounds that nothing or everything passes.
type Key = i128;

const EVERYTHING: (Key, Key) = (Key::MIN, Key::MAX);

impl<'s> Checker<'s> {
    /// The width of `hysteresis`, in the subject's unit.
    pub(super) fn hysteresis(&mut self, subject: &Val, expr: &'s Expr<'s>) -> Checked<Ratio> {
        if !subject.is_numeric() {
            return self.fail(
                Code::MonitorShape,
                expr.span,
                format!("{} has no edges for hysteresis to move", self.describe(subject)),
            );
        }
        let unit: Unit = subject.unit().of_differences();
        let ty = if subject.is_int() { Type::Int } else { Type::Real(unit) };
        let difference = Val { ty, points: Points::Exactly(Ratio::zero()), ..subject.clone() };
        let val = self.expr(expr)?;
        let width = self.constant_for(&difference, val, "hysteresis")?;
        if width.is_negative() {
            self.fail(Code::BadValue, expr.span, "hysteresis cannot be negative")
        } else {
            Ok(width)
        }
    }

    /// A bound, and the same with its alarm region grown by `hysteresis` at each edge.
    pub(super) fn bound(
        &mut self,
        subject: &Val,
        line: &'s ast::Line<'s>,
        block: u8,
        hysteresis: &Ratio,
    ) -> Checked<Condition> {
        let (span, severity) = (line.span, line.severity);
        let (comparisons, edges) = match &line.test {
            ast::Test::When(_) => {
                let error = crate::Diagnostic::new(Code::MonitorShape, span, "a limit has bounds, not conditions");
                return Err(self.report(error.help("write a bound such as `critical > 5 V`, or use a `rule`")));
            }
            ast::Test::Compare(comparison, edge) => (vec![*comparison], vec![edge]),
            ast::Test::Range { inside: true, low, high } => {
                (vec![Comparison::AtLeast, Comparison::AtMost], vec![low, high])
            }
            ast::Test::Range { inside: false, low, high } => {
                (vec![Comparison::Less, Comparison::Greater], vec![low, high])
            }
        };
        self.unordered(comparisons[0], &Val { span, ..subject.clone() })?;
        let edges = all(edges.into_iter().map(|edge| self.expr_like(edge, Some(&subject.ty))))?;
        if edges.iter().all(|edge| edge.exact().is_some()) {
            let edges = all(edges.into_iter().map(|edge| self.edge(subject, edge)))?;
            let (test, bound) = constant_bound(&line.test, &edges, subject.is_int(), hysteresis);
            return Ok(Condition {
                line: Line { severity, block, test },
                span,
                bound: Some(bound),
                clauses: Vec::new(),
            });
        }

        let join = if comparisons[0] == Comparison::AtLeast { Op::And } else { Op::Or };
        let mut holds = |width: &Ratio| {
            let mut sides = all(comparisons.iter().zip(&edges).map(|(&comparison, edge)| {
                let ty = if subject.is_int() && width.is_integer() {
                    Type::Int
                } else {
                    Type::Real(subject.unit().of_differences())
                };
                let (by, edge) = (Val::new(ty, Form::Exact(width.clone()), edge.span), edge.clone());
                let edge = match comparison {
                    _ if width.is_zero() || !comparison.is_ordering() => edge,
                    Comparison::Greater | Comparison::AtLeast => {
                        self.numeric(edge).and_then(|edge| self.add(Op::Sub, edge, by, span))?
                    }
                    _ => self.numeric(edge).and_then(|edge| self.add(Op::Add, edge, by, span))?,
                };
                self.compare(comparison, subject.clone(), edge, span)
            }))?;
            let first = sides.remove(0);
            let val = sides.into_iter().try_fold(first, |first, second| self.logic(join, first, second, span))?;
            Ok((self.node(&val)?, val.clauses))
        };
        let ((normal, clauses), (raised, _)) = (holds(&Ratio::zero())?, holds(hysteresis)?);
        Ok(Condition {
            line: Line { severity, block, test: Test::Holds([normal, raised]) },
            span,
            bound: None,
            clauses,
        })
    }

    /// An edge in the subject's unit: exactly, and as a real to show.
    fn edge(&mut self, subject: &Val, val: Val) -> Checked<(Ratio, Value)> {
        let (span, edge) = (val.span, self.constant_for(subject, val, "a bound")?);
        let shown = self.rounded(&edge, false, span)?;
        Ok((edge, shown))
    }
}

fn constant_bound(test: &ast::Test, edges: &[(Ratio, Value)], int: bool, hysteresis: &Ratio) -> (Test, Bound) {
    let ((low, from), (high, to)) = (&edges[0], &edges[edges.len() - 1]);
    let (inside, [normal, raised], shown) = match *test {
        ast::Test::Compare(comparison, _) => {
            let range = |edge: &Ratio| {
                let (below, above) = keys(edge, int);
                match comparison {
                    Comparison::Less => (EVERYTHING.0, above - 1),
                    Comparison::AtMost => (EVERYTHING.0, below),
                    Comparison::Greater => (below + 1, EVERYTHING.1),
                    Comparison::AtLeast => (above, EVERYTHING.1),
                    Comparison::Equal | Comparison::Unequal => (above, below),
                }
            };
            let normal = range(low);
            let raised = match comparison {
                _ if hysteresis.is_zero() || !comparison.is_ordering() => normal,
                Comparison::Greater | Comparison::AtLeast => range(&(low - hysteresis)),
                _ => range(&(low + hysteresis)),
            };
            (comparison != Comparison::Unequal, [normal, raised], Bound::Compare(comparison, *from))
        }
        _ => {
            let (inside, range) =
                (matches!(test, ast::Test::Range { inside: true, .. }), |low: &Ratio, high: &Ratio| {
                    (keys(low, int).1, keys(high, int).0)
                });
            let normal = range(low, high);
            let raised = match inside {
                _ if hysteresis.is_zero() => normal,
                true => range(&(low - hysteresis), &(high + hysteresis)),
                false => range(&(low + hysteresis), &(high - hysteresis)),
            };
            (inside, [normal, raised], if inside { Bound::Inside(*from, *to) } else { Bound::Outside(*from, *to) })
        }
    };
    (Test::Bound { inside, normal: narrow(normal), raised: narrow(raised) }, shown)
}

/// The keys of the nearest value at or below `edge`, and at or above it. A real edge is rounded, so they are one.
fn keys(edge: &Ratio, int: bool) -> (Key, Key) {
    if int {
        let beyond = if edge.is_negative() { Key::from(i64::MIN) - 1 } else { Key::from(i64::MAX) + 1 };
        let key = |whole: Ratio| whole.to_i64().map_or(beyond, Key::from);
        return (key(edge.floor()), key(edge.ceil()));
    }
    let key = real_key(crate::check::constant::nearest_real(edge)).into();
    (key, key)
}

fn narrow((low, high): (Key, Key)) -> Range {
    match (i64::try_from(low.max(i64::MIN.into())), i64::try_from(high.min(i64::MAX.into()))) {
        (Ok(low), Ok(high)) => Range { low, high },
        _ => Range { low: i64::MAX, high: i64::MIN },
    }
}
