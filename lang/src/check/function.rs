//! The built-in functions.

use adp_embedded::op::MAX_WINDOW;
use adp_embedded::{Node, NodeId, Op, Time};
use adp_units::{Ratio, Unit};
use num_traits::Zero;

use super::expr::simple_truth;
use super::value::{Form, Points, Val};
use super::{Checked, Checker};
use crate::policy::Type;
use crate::syntax::ast::{Argument, Token};
use crate::{Code, Diagnostic, Span, limits};

/// What follows a function's first argument.
#[derive(Clone, Copy, PartialEq)]
enum Rest {
    Nothing,
    Duration,
    Extent,
}

/// Each function, with its operators for reals and for ints. Without the second, an int is made a real first.
const FUNCTIONS: &[(&str, Rest, Op, Option<Op>)] = &[
    ("abs", Rest::Nothing, Op::Abs, None),
    ("known", Rest::Nothing, Op::Known, Some(Op::Known)),
    ("stale", Rest::Nothing, Op::Stale, Some(Op::Stale)),
    ("changed", Rest::Nothing, Op::Changed, Some(Op::IntChanged)),
    ("prev", Rest::Nothing, Op::Prev, Some(Op::IntPrev)),
    ("delta", Rest::Nothing, Op::Delta, Some(Op::IntDelta)),
    ("rate", Rest::Nothing, Op::Rate, Some(Op::IntRate)),
    ("held", Rest::Duration, Op::Held, None),
    ("once", Rest::Duration, Op::Once, None),
    ("sum", Rest::Extent, Op::Sum, Some(Op::IntSum)),
    ("min", Rest::Extent, Op::Min, Some(Op::IntMin)),
    ("max", Rest::Extent, Op::Max, Some(Op::IntMax)),
    ("mean", Rest::Extent, Op::Mean, None),
    ("std", Rest::Extent, Op::Std, None),
    ("median", Rest::Extent, Op::Median, None),
];

impl<'s> Checker<'s> {
    pub(super) fn call(&mut self, name: Token<'s>, args: &'s [Argument<'s>], span: Span) -> Checked<Val> {
        let Some(&(_, rest, op, int_op)) = FUNCTIONS.iter().find(|function| function.0 == name.text) else {
            return Err(
                self.unknown(name, "there is no function", |_| FUNCTIONS.iter().map(|function| function.0).collect())
            );
        };
        let plain = |arg: &Argument| !arg.at_most && !arg.samples;
        let Some((operand, others)) = args.split_first().filter(|(operand, others)| {
            plain(operand)
                && match (rest, *others) {
                    (Rest::Nothing, []) => true,
                    (Rest::Duration, [duration]) => plain(duration),
                    (Rest::Extent, [extent]) => !extent.at_most,
                    (Rest::Extent, [duration, most]) => plain(duration) && most.at_most && most.samples,
                    _ => false,
                }
        }) else {
            return Err(self.report(usage(name.text, rest, span)));
        };
        let (operand, extent) = (self.expr(&operand.value), self.extent(op, rest, others));
        self.function(op, int_op, operand?, extent?, span)
    }

    /// The duration and the count that follow the first argument.
    fn extent(&mut self, op: Op, rest: Rest, args: &'s [Argument<'s>]) -> Checked<(Time, u32)> {
        let (mut duration, mut count) = (0, if rest == Rest::Extent { MAX_WINDOW } else { 0 });
        for arg in args {
            if arg.samples {
                let least = if op == Op::Std { 2 } else { 1 };
                count = self.whole(&arg.value, "the number of samples", least..=limits::WINDOW_SAMPLES.into())? as u32;
            } else {
                let val = self.expr(&arg.value)?;
                let likely = if rest == Rest::Extent && args.len() == 1 && val.is_int() { "samples" } else { "s" };
                duration = self.as_duration(&val, rest == Rest::Duration, likely)?;
            }
        }
        Ok((duration, count))
    }

    #[inline(never)]
    fn function(
        &mut self,
        op: Op,
        int_op: Option<Op>,
        operand: Val,
        (imm, count): (Time, u32),
        span: Span,
    ) -> Checked<Val> {
        let operand = match op {
            Op::Abs => return self.sign(op, operand, span),
            Op::Held | Op::Once => self.boolean(operand)?,
            Op::Known | Op::Stale | Op::Changed | Op::Prev => operand,
            Op::Sum => self
                .numeric(operand.read_as(&Ratio::zero()))
                .and_then(|val| self.ratio_scale(&val, "summed").map(|()| val))?,
            _ => self.numeric(operand)?,
        };
        let (operand, actual) = match (&operand.ty, int_op) {
            (Type::Int, Some(int_op)) => (operand, int_op),
            (Type::Int, None) => (self.real(operand), op),
            (Type::Bool, _) if op == Op::Prev => (operand, Op::TruthPrev),
            _ => (operand, op),
        };
        let input = self.node(&operand)?;
        self.check_operand(op, input, operand.span)?;
        let node = self.graph.add(Node { imm, count, ..Node::new(actual, &[input]) }, span);

        let form = Form::Node(node);
        Ok(match op {
            Op::Held => Val { form, span, ..operand },
            Op::Known | Op::Stale | Op::Changed | Op::Once => simple_truth(node, span),
            Op::Prev if actual == Op::TruthPrev => simple_truth(node, span),
            Op::Delta if operand.is_int() => Val::new(Type::Int, form, span),
            Op::Delta | Op::Std => Val::new(Type::Real(operand.unit().of_differences()), form, span),
            Op::Rate => match operand.unit().of_differences().times(&Unit::second(), -1) {
                Some(unit) => Val::quantity(unit, form, span),
                None => return self.fail(Code::TooLarge, span, "the unit of this has too high a power"),
            },
            _ => {
                // An undecided operand leaves the result undecided, with the function applied to each reading.
                let points = match &operand.points {
                    Points::Either(other) => {
                        let other = self.node(&Val::new(operand.ty.clone(), other.clone(), span))?;
                        Points::Either(Form::Node(
                            self.graph.add(Node { imm, count, ..Node::new(actual, &[other]) }, span),
                        ))
                    }
                    decided => decided.clone(),
                };
                Val { points, ..Val::new(operand.ty, form, span) }
            }
        })
    }

    /// What a function asks of the channels under its operand.
    fn check_operand(&mut self, op: Op, operand: NodeId, span: Span) -> Checked<()> {
        match op {
            Op::Known => return Ok(()),
            Op::Stale if self.graph.is_channel(operand) => self.stale_calls.push((operand, span)),
            Op::Stale => {
                let error = Diagnostic::new(Code::TypeMismatch, span, "only a channel can be stale");
                return Err(self.report(error.help("`not known(...)` asks whether any value is missing")));
            }
            _ => {}
        }
        let channels = self.reach([operand], span)?.channels;
        match channels[..] {
            [] if !matches!(op, Op::Held | Op::Once) => {
                self.fail(Code::NoSamples, span, "this reads no channel, so it has no samples")
            }
            [first, second, ..] if op == Op::Rate => {
                let [first, second] = [first, second].map(|node| &self.policy.channels[node as usize].name);
                let message =
                    format!("`{first}` and `{second}` need not be sampled together, which would inflate the rate");
                Err(self.report(
                    Diagnostic::new(Code::SkewedRate, span, message)
                        .help("take the rate of each channel, and combine those"),
                ))
            }
            _ => Ok(()),
        }
    }
}

fn usage(name: &str, rest: Rest, span: Span) -> Diagnostic {
    let help = match rest {
        Rest::Nothing => format!("write `{name}(x)`"),
        Rest::Duration => format!("write `{name}(condition, 5 s)`"),
        Rest::Extent => {
            format!("write `{name}(x, 10 samples)`, `{name}(x, 5 s)` or `{name}(x, 5 s, at most 10 samples)`")
        }
    };
    Diagnostic::new(Code::Arguments, span, format!("these are not the arguments of `{name}`")).help(help)
}
