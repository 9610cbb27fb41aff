//! A limit's bounds, as ranges of keys.

use adp_embedded::Value;
use adp_embedded::monitor::{Range, Test};
use adp_embedded::value::real_key;
use adp_units::{Ratio, Unit};
use num_traits::{Signed, ToPrimitive, Zero};

use super::value::{Points, Val};
use super::{Checked, Checker};
use crate::policy::{Bound, Comparison, Type};
use crate::syntax::ast::{self, Expr};
use crate::{Code, Span};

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
        test: &'s ast::Test<'s>,
        hysteresis: &Ratio,
        span: Span,
    ) -> Checked<(Test, Bound)> {
        let int = subject.is_int();
        let (inside, [normal, raised], shown) = match test {
            ast::Test::When(_) => {
                let error = crate::Diagnostic::new(Code::MonitorShape, span, "a limit has bounds, not conditions");
                return Err(self.report(error.help("write a bound such as `critical > 5 V`, or use a `rule`")));
            }
            ast::Test::Compare(comparison, expr) => {
                self.unordered(*comparison, &Val { span, ..subject.clone() })?;
                let (edge, shown) = self.edge(subject, expr)?;
                let wider = match comparison {
                    _ if hysteresis.is_zero() => None,
                    Comparison::Greater | Comparison::AtLeast => Some(&edge - hysteresis),
                    Comparison::Less | Comparison::AtMost => Some(&edge + hysteresis),
                    Comparison::Equal | Comparison::Unequal => None,
                };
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
                let normal = range(&edge);
                (
                    *comparison != Comparison::Unequal,
                    [normal, wider.as_ref().map_or(normal, range)],
                    Bound::Compare(*comparison, shown),
                )
            }
            ast::Test::Range { inside, low, high } => {
                self.unordered(Comparison::Less, &Val { span, ..subject.clone() })?;
                let (low, high) = (self.edge(subject, low), self.edge(subject, high));
                let ((low, from), (high, to)) = (low?, high?);
                let range = |low: &Ratio, high: &Ratio| (keys(low, int).1, keys(high, int).0);
                let normal = range(&low, &high);
                let raised = match inside {
                    _ if hysteresis.is_zero() => normal,
                    true => range(&(low - hysteresis), &(high + hysteresis)),
                    false => range(&(low + hysteresis), &(high - hysteresis)),
                };
                (*inside, [normal, raised], if *inside { Bound::Inside(from, to) } else { Bound::Outside(from, to) })
            }
        };
        Ok((Test::Bound { inside, normal: narrow(normal), raised: narrow(raised) }, shown))
    }

    /// An edge in the subject's unit: exactly, and as a real to show.
    fn edge(&mut self, subject: &Val, expr: &'s Expr<'s>) -> Checked<(Ratio, Value)> {
        let val = self.expr_like(expr, Some(&subject.ty))?;
        let edge = self.constant_for(subject, val, "a bound")?;
        let shown = self.rounded(&edge, false, expr.span)?;
        Ok((edge, shown))
    }
}

/// The keys of the nearest value at or below `edge`, and at or above it. A real edge is rounded, so they are one.
fn keys(edge: &Ratio, int: bool) -> (Key, Key) {
    if int {
        let beyond = if edge.is_negative() { Key::from(i64::MIN) - 1 } else { Key::from(i64::MAX) + 1 };
        let key = |whole: Ratio| whole.to_i64().map_or(beyond, Key::from);
        return (key(edge.floor()), key(edge.ceil()));
    }
    let key = real_key(super::constant::nearest_real(edge)).into();
    (key, key)
}

fn narrow((low, high): (Key, Key)) -> Range {
    match (i64::try_from(low.max(i64::MIN.into())), i64::try_from(high.min(i64::MAX.into()))) {
        (Ok(low), Ok(high)) => Range { low, high },
        _ => Range { low: i64::MAX, high: i64::MIN },
    }
}
