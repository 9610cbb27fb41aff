//! Functions of the past.

use adp_embedded::op::MAX_WINDOW;
use adp_embedded::{Node, NodeId, Op, Time};
use adp_units::{Ratio, Unit};
use num_traits::Zero;

use super::is_plain;
use crate::check::value::{Form, Points, Val};
use crate::check::{Checked, Checker};
use crate::policy::{Comparison, Staleness, Type};
use crate::syntax::ast::{Argument, Expr};
use crate::{Code, Diagnostic, Span, limits};

/// A duration, and a count.
type Immediates = (Time, u32);

const NONE: Immediates = (0, 0);

impl<'s> Checker<'s> {
    /// `None` if this is no function of the past with arguments of this form.
    pub(super) fn of_the_past(
        &mut self,
        name: &str,
        x: &Val,
        rest: &'s [Argument<'s>],
        span: Span,
    ) -> Checked<Option<Val>> {
        let (x, plain) = (x.clone(), if let [only] = rest { Some(only).filter(|it| is_plain(it)) } else { None });
        let difference = |x: &Val| if x.is_int() { Type::Int } else { Type::Real(x.unit().of_differences()) };
        Ok(Some(match (name, rest, plain) {
            ("known", [], _) => self.node(&x).map(|node| self.graph.op(Op::Known, &[node], span)).map(|node| self.simple_truth(node, span))?,
            ("stale", [], _) => self.stale(&x, span)?,
            ("changed", [], _) => self.sampled(x.pick([Op::Changed, Op::IntChanged, Op::Changed]), &x, NONE, span).map(|node| self.simple_truth(node, span))?,
            ("prev", [], _) => self.same_type(x.pick([Op::Prev, Op::IntPrev, Op::TruthPrev]), x, NONE, span)?,
            ("before_change", [], _) if !matches!(x.ty, Type::Bool) => self.same_type(x.pick([Op::BeforeChange, Op::IntBeforeChange, Op::BeforeChange]), x, NONE, span)?,
            ("delta", [], _) => {
                let x = self.numeric(x)?;
                Val::new(difference(&x), Form::Node(self.sampled(x.pick([Op::Delta, Op::IntDelta, Op::Delta]), &x, NONE, span)?), span)
            }
            ("rate", [], _) => {
                let x = self.numeric(x).and_then(|x| self.unskewed(x))?;
                let node = self.sampled(x.pick([Op::Rate, Op::IntRate, Op::Rate]), &x, NONE, span)?;
                self.per_second(&x, -1, node, span)?
            }
            ("cusum", [], _) => self.summable(x).map(|x| self.real(x)).and_then(|x| self.same_type(Op::Cusum, x, NONE, span))?,
            ("at", _, Some(clock)) => self.expr(&clock.value).and_then(|clock| self.resampled(x, &clock, span))?,
            ("held" | "once", _, Some(duration)) => {
                let (x, duration) = (self.boolean(x), self.duration(&duration.value, true));
                let (x, op) = (x?, if name == "held" { Op::Held } else { Op::Once });
                let node = self.stateful(op, &[&x], (duration?, 0), span)?;
                if op == Op::Held { Val { form: Form::Node(node), span, channel: None, ..x } } else { self.simple_truth(node, span) }
            }
            ("since", [], _) => return self.fail(Code::TypeMismatch, span, "`since(...)` grows between samples, so it can only be compared with a constant duration, by `<` or `>`"),
            ("count", [duration, most @ ..], _) if is_plain(duration) && most.len() <= 1 && most.iter().all(|most| most.at_most) => {
                let (x, duration) = (self.boolean(x)?, self.duration(&duration.value, false)?);
                let most = most.first().map_or(Ok(MAX_WINDOW.into()), |most| self.whole(&most.value, "the number", 1..=limits::WINDOW_SAMPLES.into()))?;
                Val::new(Type::Int, Form::Node(self.stateful(Op::Count, &[&x], (duration, most as u32), span)?), span)
            }
            ("ewma", [arg], _) if !arg.at_most && arg.last.is_none() => {
                let (x, val) = (self.numeric(x).map(|x| self.real(x))?, self.expr(&arg.value)?);
                match val.unit().converts_to(&Unit::second()) {
                    true => self.as_duration(&val, false, "s").and_then(|constant| self.same_type(Op::Ewma, x, (constant, 0), span))?,
                    false => self.weight(arg, &val).and_then(|weight| self.same_type(Op::WeightedEwma, x, (weight.to_bits() as i64, 0), span))?,
                }
            }
            ("integral", ..) => return self.integral(x, rest, span),
            ("sum" | "min" | "max" | "mean" | "median" | "std" | "slope", ..) => return self.window(name, x, rest, span),
            _ => return self.streaming_threshold(name, &x, rest, span),
        }))
    }

    /// A node with state.
    pub(in crate::check) fn stateful(
        &mut self,
        op: Op,
        operands: &[&Val],
        (imm, count): Immediates,
        span: Span,
    ) -> Checked<NodeId> {
        let nodes = operands.iter().map(|operand| self.node(operand)).collect::<Checked<Vec<_>>>()?;
        let node = self.graph.add(Node { imm, count, ..Node::new(op, &nodes) }, span);
        if !self.policy.texts.contains_key(&node) {
            self.policy.texts.insert(node, self.text_of(span));
        }
        Ok(node)
    }

    /// The channels whose samples are a value's, of which there must be one.
    pub(in crate::check) fn clocks(&mut self, val: &Val) -> Checked<Vec<usize>> {
        let node = self.node(val)?;
        match self.reach([node], val.span)?.clocks {
            clocks if clocks.is_empty() => {
                self.fail(Code::NoSamples, val.span, "this reads no channel, so it has no samples")
            }
            clocks => Ok(clocks),
        }
    }

    /// A node that advances on its operand's samples.
    pub(super) fn sampled(&mut self, op: Op, x: &Val, immediates: Immediates, span: Span) -> Checked<NodeId> {
        self.clocks(x)?;
        self.stateful(op, &[x], immediates, span)
    }

    pub(super) fn same_type(&mut self, op: Op, x: Val, immediates: Immediates, span: Span) -> Checked<Val> {
        self.each_reading(x, span, |checker, x| checker.sampled(op, x, immediates, span))
    }

    /// A function whose result is of its operand's type. If that is undecided, it is applied to each reading.
    pub(super) fn each_reading(
        &mut self,
        x: Val,
        span: Span,
        mut apply: impl FnMut(&mut Self, &Val) -> Checked<NodeId>,
    ) -> Checked<Val> {
        let node = apply(self, &x)?;
        let points = match &x.points {
            Points::Either(other) => {
                Points::Either(Form::Node(apply(self, &Val { form: other.clone(), ..x.clone() })?))
            }
            decided => decided.clone(),
        };
        Ok(if matches!(x.ty, Type::Bool) {
            self.simple_truth(node, span)
        } else {
            Val { points, ..Val::new(x.ty, Form::Node(node), span) }
        })
    }

    fn resampled(&mut self, x: Val, clock: &Val, span: Span) -> Checked<Val> {
        self.clocks(clock)?;
        self.each_reading(x, span, |checker, x| {
            checker.stateful(x.pick([Op::At, Op::IntAt, Op::TruthAt]), &[x, clock], NONE, span)
        })
    }

    /// The samples of one packet are taken at its first channel's, in case the data does not keep them together.
    fn unskewed(&mut self, x: Val) -> Checked<Val> {
        let clocks = self.clocks(&x)?;
        let (first, span) = (&self.policy.channels[clocks[0]], x.span);
        match clocks[1..]
            .iter()
            .map(|&index| &self.policy.channels[index])
            .find(|other| other.packet.is_none() || other.packet != first.packet)
        {
            Some(other) => {
                let message = format!(
                    "`{}` and `{}` need not be sampled together, which would inflate the rate",
                    first.name, other.name
                );
                let help = format!("declare them in one `packet`, or resample with `at(..., {})`", first.name);
                Err(self.report(Diagnostic::new(Code::SkewedRate, span, message).help(help)))
            }
            None if clocks.len() == 1 => Ok(x),
            None => self.resampled(x, &Val::new(first.ty.clone(), Form::Node(first.node), span), span),
        }
    }

    fn per_second(&mut self, x: &Val, power: i32, node: NodeId, span: Span) -> Checked<Val> {
        match x.unit().of_differences().times(&Unit::second(), power) {
            Some(unit) => Ok(Val::quantity(unit, Form::Node(node), span).read_as(&Ratio::zero())),
            None => self.fail(Code::TooLarge, span, "the unit of this has too high a power"),
        }
    }

    pub(super) fn summable(&mut self, x: Val) -> Checked<Val> {
        let x = self.numeric(x.read_as(&Ratio::zero()))?;
        self.ratio_scale(&x, "summed").map(|()| x)
    }

    fn stale(&mut self, x: &Val, span: Span) -> Checked<Val> {
        let Some(channel) = x.channel.map(|index| &self.policy.channels[index]) else {
            let error = Diagnostic::new(Code::TypeMismatch, x.span, "only a channel can be stale");
            return Err(self.report(error.help("`not known(...)` asks whether any value is missing")));
        };
        if !matches!(channel.staleness, Staleness::After(_)) {
            let message = format!("`{}` never goes stale, so this is always false", channel.name);
            let warning = Diagnostic::new(Code::NeverStale, x.span, message).label(channel.span, "declared here");
            self.report(warning.help("give the channel `every` or `stale after`"));
        }
        self.stateful(Op::Stale, &[x], NONE, span).map(|node| self.simple_truth(node, span))
    }

    /// How far a window reaches, if the arguments are of that form. `is_rival` leaves other values to `min` and `max`.
    fn extent(&mut self, args: &'s [Argument<'s>], least: i64, is_rival: bool) -> Checked<Option<Immediates>> {
        let counts = least..=limits::WINDOW_SAMPLES.into();
        let (duration, most) = match args {
            [samples] if samples.samples && !samples.at_most => {
                return self.sample_count(samples, counts).map(|count| Some((0, count as u32)));
            }
            [duration] if is_plain(duration) => (self.expr(&duration.value)?, None),
            [duration, most] if is_plain(duration) && most.at_most && most.samples => {
                (self.expr(&duration.value)?, Some(self.sample_count(most, counts)?))
            }
            _ => return Ok(None),
        };
        if is_rival && most.is_none() && !(duration.exact().is_some() && duration.unit().converts_to(&Unit::second())) {
            return Ok(None);
        }
        let likely = if most.is_none() && duration.is_int() { "samples" } else { "s" };
        Ok(Some((self.as_duration(&duration, false, likely)?, most.map_or(MAX_WINDOW, |most| most as u32))))
    }

    fn window(&mut self, name: &str, x: Val, rest: &'s [Argument<'s>], span: Span) -> Checked<Option<Val>> {
        let Some(extent) =
            self.extent(rest, if matches!(name, "std" | "slope") { 2 } else { 1 }, matches!(name, "min" | "max"))?
        else {
            return Ok(None);
        };
        let x = if name == "sum" { self.summable(x)? } else { self.numeric(x)? };
        let real = |checker: &mut Self| checker.real(x.clone());
        Ok(Some(match name {
            "sum" => self.same_type(x.pick([Op::Sum, Op::IntSum, Op::Sum]), x, extent, span)?,
            "min" => self.same_type(x.pick([Op::Min, Op::IntMin, Op::Min]), x, extent, span)?,
            "max" => self.same_type(x.pick([Op::Max, Op::IntMax, Op::Max]), x, extent, span)?,
            "mean" | "median" => {
                let x = real(self);
                self.same_type(if name == "mean" { Op::Mean } else { Op::Median }, x, extent, span)?
            }
            "std" => {
                let x = real(self);
                Val::new(
                    Type::Real(x.unit().of_differences()),
                    Form::Node(self.sampled(Op::Std, &x, extent, span)?),
                    span,
                )
            }
            _ => {
                let x = real(self);
                let node = self.sampled(Op::Slope, &x, extent, span)?;
                self.per_second(&x, -1, node, span)?
            }
        }))
    }

    fn integral(&mut self, x: Val, rest: &'s [Argument<'s>], span: Span) -> Checked<Option<Val>> {
        let x = self.summable(x).map(|x| self.real(x))?;
        let reset = match rest {
            [] => Some(Val::truth(false, span)),
            [arg] if is_plain(arg) => Some(self.expr(&arg.value)?).filter(|val| matches!(val.ty, Type::Bool)),
            _ => None,
        };
        let node = match reset {
            Some(reset) => self.clocks(&x).and_then(|_| self.stateful(Op::Integral, &[&x, &reset], NONE, span))?,
            None => {
                let Some(extent) = self.extent(rest, 1, false)? else { return Ok(None) };
                let areas = Val { form: Form::Node(self.sampled(Op::Area, &x, NONE, span)?), ..x.clone() };
                self.stateful(Op::Sum, &[&areas], extent, span)?
            }
        };
        self.per_second(&x, 1, node, span).map(Some)
    }

    /// `since(condition)` against a duration. At the instant that they are equal, the time counts as up.
    pub(in crate::check) fn time_since(
        &mut self,
        condition: &'s Expr<'s>,
        comparison: Comparison,
        duration: &'s Expr<'s>,
        span: Span,
    ) -> Checked<Val> {
        let (condition, duration) = (self.condition(condition), self.duration(duration, false));
        let node = self.stateful(Op::Quiet, &[&condition?], (duration?, 0), span)?;
        let is_recent = matches!(comparison, Comparison::Less | Comparison::AtMost);
        let node = if is_recent { self.graph.op(Op::Not, &[node], span) } else { node };
        Ok(self.simple_truth(node, span))
    }
}
