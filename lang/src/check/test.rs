//! `test` blocks: their frames, orders and expectations.

use std::collections::BTreeMap;

use adp_embedded::monitor::{Order, Reason, Severity};
use adp_embedded::{Raw, Time, Value};
use adp_units::{Ratio, Unit};
use num_traits::ToPrimitive;
use rustc_hash::FxHashMap;

use super::channel::counts;
use super::define::deeper;
use super::scope::{Space, State, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, Failed, all};
use crate::policy::{Expectation, Pattern, Test, Type};
use crate::syntax::ast::{Declaration, DeclarationKind, Expect, Expr, ExprKind, Input, Step, Token};
use crate::{Code, Diagnostic, Span, limits};

/// By time and then by channel. A later line replaces an earlier one's sample.
type Frames = BTreeMap<Time, BTreeMap<u32, Value>>;

/// From when to when, and how often, a line gives its inputs.
struct Stretch {
    from: Time,
    to: Option<Time>,
    every: Option<Time>,
}

fn reads_time(expr: &Expr) -> bool {
    let mut found = matches!(expr.kind, ExprKind::Name("time"));
    expr.kind.for_each_child(|child| found = found || deeper(|| reads_time(child)));
    found
}

impl<'s> Checker<'s> {
    pub(super) fn check_tests(&mut self, declarations: &'s [Declaration<'s>]) {
        let (mut titles, mut samples) = (FxHashMap::default(), 0);
        for Declaration { name, kind, .. } in declarations {
            let DeclarationKind::Test { title, spacecraft, steps } = kind else { continue };
            if let Some(first) = titles.insert((title, spacecraft.map(|it| it.text)), name.span) {
                self.duplicate(name.span, first, "a test with this title");
            }
            if let Some(own) = spacecraft.filter(|own| !self.spacecraft.contains(&own.text)) {
                let error = Diagnostic::new(
                    Code::UnknownName,
                    own.span,
                    format!("there is no spacecraft named `{}`", own.text),
                );
                self.report(error.suggest(own.span, own.text, self.spacecraft.clone()));
            }
            if spacecraft.is_none_or(|own| Some(own.text) == self.options.spacecraft) {
                let test = self.test(title, name.span, steps, &mut samples);
                self.policy.tests.extend(test);
            }
        }
    }

    fn test(&mut self, title: &str, span: Span, steps: &'s [(Span, Step<'s>)], samples: &mut usize) -> Checked<Test> {
        let mut test = Test {
            name: title.into(),
            span,
            replay: None,
            frames: Vec::new(),
            orders: Vec::new(),
            expectations: Vec::new(),
        };
        let mut frames = Frames::new();
        all(steps.iter().map(|(span, step)| {
            match step {
                Step::Until(end) => _ = frames.entry(self.duration(end, true)?).or_default(),
                Step::Replay(path) if let Some((_, first)) = test.replay.replace((path.clone(), *span)) => {
                    return Err(self.duplicate(*span, first, "a recording in this test"));
                }
                Step::Replay(_) => {}
                Step::Expect(expect) => test.expectations.push(self.expectation(expect, *span)?),
                Step::Inputs { from, to, every, inputs } => {
                    let from = self.duration(from, true)?;
                    let to = to
                        .as_ref()
                        .map(|to| self.duration(to, true).and_then(|end| self.not_before(from, end, to.span)))
                        .transpose()?;
                    let stretch = Stretch {
                        from,
                        to,
                        every: every.as_ref().map(|every| self.duration(every, false)).transpose()?,
                    };
                    all(inputs.iter().map(|input| match input {
                        Input::Sample(channel, value) => {
                            self.samples(channel, value.as_ref(), &stretch, &mut frames, samples)
                        }
                        Input::Order(order, _) if to.is_some() => {
                            self.fail(Code::TestShape, order.span, "an order is given `at` one time")
                        }
                        Input::Order(order, monitor) => {
                            test.orders.push((
                                from,
                                self.named_monitor(monitor)? as u32,
                                Order::named(order.text).ok_or(Failed)?,
                            ));
                            Ok(())
                        }
                    }))?;
                }
            }
            Ok(())
        }))?;
        if test.replay.is_some() != frames.is_empty() {
            let error =
                Diagnostic::new(Code::TestShape, span, "a test takes its telemetry from samples or from one recording");
            return Err(
                self.report(error.help("write lines such as `at 0 s: bus = 3 V`, or else `replay \"file.csv\"`"))
            );
        }
        if test.replay.is_none() {
            test.orders.iter().for_each(|(time, ..)| _ = frames.entry(*time).or_default());
        }
        Ok(Test {
            frames: frames.into_iter().map(|(time, samples)| (time, samples.into_iter().collect())).collect(),
            ..test
        })
    }

    fn not_before(&mut self, start: Time, end: Time, span: Span) -> Checked<Time> {
        if end < start { self.fail(Code::BadValue, span, "this is before the start") } else { Ok(end) }
    }

    /// The channels that a name stands for: one, or all of an array.
    fn channels_of(&mut self, thing: Thing<'s>, span: Span, found: &mut Vec<Val>) -> Checked<()> {
        match thing {
            Thing::Value(val) if val.channel.is_some() => found.push(Val { span, ..val }),
            Thing::List(elements) => {
                for (_, element) in elements.iter() {
                    self.force(*element, Some(span)).and_then(|thing| self.channels_of(thing, span, found))?;
                }
            }
            _ => return self.fail(Code::TypeMismatch, span, "only a channel can be given samples"),
        }
        Ok(())
    }

    /// Over a stretch, a channel is sampled at its own `every`; one without gets a single sample at the start.
    fn samples(
        &mut self,
        name: &'s Expr<'s>,
        value: Option<&'s Expr<'s>>,
        stretch: &Stretch,
        frames: &mut Frames,
        total: &mut usize,
    ) -> Checked<()> {
        let (mut channels, varies) = (Vec::new(), value.is_some_and(reads_time));
        self.resolve(name, Space::Value, None).and_then(|thing| self.channels_of(thing, name.span, &mut channels))?;
        for reading in channels {
            let index = reading.channel.ok_or(Failed)?;
            let own = &self.policy.channels[index];
            let period = match (stretch.to, stretch.every.or(own.every)) {
                (Some(_), None) if own.staleness != crate::policy::Staleness::Never => {
                    let error = Diagnostic::new(
                        Code::TestShape,
                        name.span,
                        format!("`{}` does not say how often it is sampled", own.name),
                    );
                    return Err(self.report(error.help("write `from ... to ... every 1 s:`")));
                }
                (_, period) => period.unwrap_or(Time::MAX),
            };
            let end = stretch.to.unwrap_or(stretch.from);
            let count = usize::try_from((end - stretch.from) / period).unwrap_or(usize::MAX).saturating_add(1);
            *total = total.saturating_add(count);
            if *total > limits::TEST_SAMPLES {
                return self.fail(
                    Code::TooLarge,
                    name.span,
                    format!("the tests up to here have more than {} samples", limits::TEST_SAMPLES),
                );
            }
            frames.entry(end).or_default();
            let mut sample = None;
            // An editor checks at every keystroke and runs no test, so the ends and some samples between them will do.
            let stride = if self.options.index { count.div_ceil(32) } else { 1 };
            let steps = (0..count - 1).step_by(stride).chain([count - 1]);
            for time in steps.map(|step| stretch.from + step as Time * period) {
                if varies || sample.is_none() {
                    sample = Some(value.map_or(Ok(Value::UNKNOWN), |value| self.sample(&reading, index, value, time))?);
                }
                frames.entry(time).or_default().extend(sample.map(|sample| (index as u32, sample)));
            }
        }
        Ok(())
    }

    /// A sample as it is on the wire. In its expression, `time` is the sample's.
    fn sample(&mut self, reading: &Val, index: usize, value: &'s Expr<'s>, time: Time) -> Checked<Value> {
        let (span, scope) = (value.span, self.new_scope(self.scope, value.span, None)?);
        let now = Val::quantity(Unit::second(), Form::Exact(Ratio::new(time.into(), 1_000_000_000.into())), span);
        let entity = self.entity(String::new(), span, State::Done(Ok(Thing::Value(now))));
        self.bind(scope, Space::Value, Token { text: "time", span }, entity)?;
        let val = self.within(scope, |checker| checker.expr_like(value, Some(&reading.ty)))?;

        let channel = &self.policy.channels[index];
        let (raw, is_int) = (channel.raw, matches!(channel.ty, Type::Int));
        let is_calibrated = matches!((&channel.ty, &reading.ty), (Type::Int, Type::Real(_)))
            || matches!(&channel.ty, Type::Real(unit) if !unit.agrees_with(&reading.unit()));
        if is_calibrated && !val.unit().converts_to(&counts()) {
            let error =
                Diagnostic::new(Code::RawOrCalibrated, span, format!("the samples of `{}` are raw", channel.name));
            return Err(self.report(error.help("give them as they are on the wire, such as `2048 counts`")));
        }
        let wire =
            if is_calibrated { Val::new(Type::Real(counts()), Form::Node(0), reading.span) } else { reading.clone() };
        let exact = self.constant_for(&wire, val, "a sample")?;
        match raw {
            Some(Raw::Single) => {
                self.rounded(&exact, false, span).map(|value| Value::real(f64::from(value.as_real() as f32)))
            }
            Some(raw) if is_int => {
                match exact.to_i128().filter(|_| exact.is_integer()).and_then(|whole| raw.int(whole)) {
                    Some(whole) => Ok(Value::int(whole)),
                    None => self.fail(Code::BadValue, span, format!("this is not a raw {raw}")),
                }
            }
            _ => self.rounded(&exact, is_int, span),
        }
    }

    fn expectation(&mut self, expect: &'s Expect<'s>, span: Span) -> Checked<Expectation> {
        let pattern = match (expect.outcome, expect.withheld) {
            (Some(outcome), _) => match (self.named_monitor(&expect.subject)?, Severity::named(outcome.text)) {
                (monitor, None) if outcome.text != "nominal" => Pattern::Kind(monitor, outcome.text.into()),
                (monitor, state) => Pattern::State(monitor, state),
            },
            (None, None) => self.action_call(&expect.subject).map(|(action, args)| Pattern::Taken(action, args))?,
            (None, Some(reason)) => {
                let (action, args) = self.action_call(&expect.subject)?;
                let named =
                    |word: Token| Reason::ALL.into_iter().find(|reason| reason.name() == word.text).ok_or(word.span);
                match reason.map(named).transpose() {
                    Ok(reason) => Pattern::Withheld(action, args, reason),
                    Err(span) => {
                        return self.fail(
                            Code::UnknownName,
                            span,
                            format!("the reasons are {}", Reason::ALL.map(Reason::name).join(", ")),
                        );
                    }
                }
            }
        };
        let times = match &expect.times[..] {
            [at] => self.duration(at, true).map(|at| at..=at)?,
            [from, to] => {
                let (from, end) = (self.duration(from, true)?, self.duration(to, true)?);
                from..=self.not_before(from, end, to.span)?
            }
            _ => Time::MIN..=Time::MAX,
        };
        let count = match &expect.count {
            Some(count) if expect.never => {
                return self.fail(Code::TestShape, count.span, "`no` and a number of times do not go together");
            }
            Some(count) => Some(self.whole(count, "the number of times", 0..=u32::MAX.into())? as usize),
            None => expect.never.then_some(0),
        };
        Ok(Expectation { pattern, times, count, span })
    }
}
