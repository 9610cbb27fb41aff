//! The built-in functions.

mod lists;
mod maths;
mod past;
mod thresholds;

use adp_embedded::{Node, Op};

use super::scope::{Space, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker};
use crate::policy::Type;
use crate::syntax::ast::{Argument, Expr, Token};
use crate::{Code, Diagnostic, Span};

/// Each function, and the ways to call it.
const BUILTINS: &[(&str, &str)] = &[
    ("abs", "abs(x)"),
    ("known", "known(x)"),
    ("stale", "stale(channel)"),
    ("raw", "raw(channel)"),
    ("bit", "bit(x, 3)"),
    ("bits", "bits(x, 4 .. 7)"),
    ("state", "state(monitor)"),
    ("blind", "blind(monitor)"),
    ("changed", "changed(x)"),
    ("before_change", "before_change(x)"),
    ("prev", "prev(x)"),
    ("delta", "delta(x)"),
    ("rate", "rate(x)"),
    ("cusum", "cusum(x)"),
    ("at", "at(x, clock)"),
    ("held", "held(condition, 5 s)"),
    ("once", "once(condition, 5 s)"),
    ("since", "since(condition) > 5 s"),
    ("ewma", "ewma(x, 5 s)`, `ewma(x, 10 samples)` or `ewma(x, 0.1)"),
    ("integral", "integral(x)`, `integral(x, reset)`, `integral(x, 5 s)` or `integral(x, 5 s, at most 10 samples)"),
    ("count", "count(condition, 1 h)`, `count(condition, 1 h, at most 10)` or `count(conditions)"),
    ("sum", "sum(x, 10 samples)`, `sum(x, 5 s)`, `sum(x, 5 s, at most 10 samples)` or `sum(array)"),
    ("min", "min(x, 10 samples)`, `min(x, 5 s)`, `min(x, 5 s, at most 10 samples)`, `min(a, b)` or `min(array)"),
    ("max", "max(x, 10 samples)`, `max(x, 5 s)`, `max(x, 5 s, at most 10 samples)`, `max(a, b)` or `max(array)"),
    ("mean", "mean(x, 10 samples)`, `mean(x, 5 s)`, `mean(x, 5 s, at most 10 samples)` or `mean(array)"),
    ("median", "median(x, 10 samples)`, `median(x, 5 s)`, `median(x, 5 s, at most 10 samples)` or `median(array)"),
    ("std", "std(x, 10 samples)`, `std(x, 5 s)` or `std(x, 5 s, at most 10 samples)"),
    ("slope", "slope(x, 10 samples)`, `slope(x, 5 s)` or `slope(x, 5 s, at most 10 samples)"),
    ("record_high", "record_high(x, 32 samples)"),
    ("record_low", "record_low(x, 32 samples)"),
    ("dspot", "dspot(x, 1e-5, 2000 samples)` or `dspot(x, 1e-5, 2000 samples, 50 samples)"),
    ("dynamic_threshold", "dynamic_threshold(x, 500 samples, 13 %)"),
    ("any", "any(conditions)"),
    ("all", "all(conditions)"),
    ("len", "len(array)"),
    ("lookup", "lookup(x, curve)"),
    ("clamp", "clamp(x, low, high)"),
    ("int", "int(x)"),
    ("floor", "floor(x)"),
    ("ceil", "ceil(x)"),
    ("round", "round(x)"),
    ("mod", "mod(x, divisor)"),
    ("sqrt", "sqrt(x)"),
    ("pow", "pow(x, power)"),
    ("exp", "exp(x)"),
    ("ln", "ln(x)"),
    ("log10", "log10(x)"),
    ("sin", "sin(angle)"),
    ("cos", "cos(angle)"),
    ("tan", "tan(angle)"),
    ("asin", "asin(x)"),
    ("acos", "acos(x)"),
    ("atan2", "atan2(y, x)"),
];

/// The name of each built-in function, and the ways to call it in Markdown.
pub fn builtins() -> impl Iterator<Item = (&'static str, String)> {
    BUILTINS.iter().map(|(name, usage)| (*name, format!("`{usage}`")))
}

fn is_plain(arg: &Argument) -> bool {
    !arg.at_most && !arg.samples && arg.last.is_none()
}

impl<'s> Checker<'s> {
    /// A policy's own function comes before a built-in one, so that a new built-in breaks no policy.
    pub(super) fn call(&mut self, name: Token<'s>, args: &'s [Argument<'s>], span: Span) -> Checked<Thing<'s>> {
        let usage = BUILTINS
            .iter()
            .find(|(own, _)| *own == name.text)
            .filter(|_| self.find(Space::Callable, name.text).is_none());
        let Some((_, usage)) = usage else {
            return match (self.find(Space::Type, name.text), args) {
                (Some(_), [number]) if is_plain(number) => {
                    self.variant_numbered(name, &number.value, span).map(Thing::Value)
                }
                _ => self.call_function(name, args, span),
            };
        };
        let val = match args.first().filter(|first| is_plain(first)) {
            Some(first) if args.iter().all(|arg| arg.name.is_none()) => {
                self.builtin(name.text, first, &args[1..], span)?
            }
            _ => None,
        };
        val.map(Thing::Value).ok_or_else(|| {
            let error =
                Diagnostic::new(Code::Arguments, span, format!("these are not the arguments of `{}`", name.text));
            self.report(error.help(format!("write `{usage}`")))
        })
    }

    /// `None` if the arguments have no form that the function takes.
    fn builtin(
        &mut self,
        name: &str,
        first: &'s Argument<'s>,
        rest: &'s [Argument<'s>],
        span: Span,
    ) -> Checked<Option<Val>> {
        if let ("state" | "blind", []) = (name, rest) {
            return self.monitor_state(&first.value, name == "blind", span).map(Some);
        }
        let val = match self.resolve(&first.value, Space::Value, None) {
            Ok(Thing::Value(val)) => val,
            Ok(Thing::List(elements)) if rest.is_empty() => return self.over_list(name, &elements, span),
            Ok(other) => return self.wrong_thing(&other, first.value.span, "one value"),
            Err(failed) => {
                // The other arguments may have mistakes of their own.
                rest.iter().for_each(|arg| _ = self.resolve(&arg.value, Space::Value, None));
                return Err(failed);
            }
        };
        match self.of_the_past(name, &val, rest, span)? {
            Some(result) => Ok(Some(result)),
            None => self.maths(name, val, rest, span),
        }
    }

    pub(super) fn monitor_state(&mut self, monitor: &'s Expr<'s>, blind: bool, span: Span) -> Checked<Val> {
        let index = self.named_monitor(monitor)?;
        let state = self.graph.add(Node { imm: index as i64, ..Node::new(Op::State, &[]) }, monitor.span);
        self.policy.texts.insert(state, format!("the state of {}", self.monitors[index].2));
        if !blind {
            return Ok(Val::new(self.state_type(), Form::Node(state), span));
        }
        let (flag, one) = (self.graph.op(Op::Output, &[state], span), self.node(&Val::truth(true, span))?);
        let node = self.graph.op(Op::Eq, &[flag, one], span);
        Ok(self.simple_truth(node, span))
    }

    /// `Mode(n)`: the variant with that number, or unknown.
    fn variant_numbered(&mut self, name: Token<'s>, number: &'s Expr<'s>, span: Span) -> Checked<Val> {
        let (ty, number) = (self.ty(name)?, self.expr(number)?);
        let (Type::Enum(owner), true) = (&ty, number.is_int()) else {
            return self.mismatch(&number, "an int for an enum to name");
        };
        let real = self.real(number);
        let real = self.node(&real)?;
        let is_variant = self.is_variant(real, *owner, span)?;
        Ok(Val::new(ty, Form::Node(self.graph.op(Op::Only, &[real, is_variant], span)), span))
    }
}
