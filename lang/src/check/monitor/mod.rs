//! Limits and rules.

mod advice;
mod body;
mod bound;
mod reads;

use adp_embedded::NodeId;
use adp_embedded::monitor::{Controls, Level, Line, Response, Severity, Test, Trigger, Wait};
use adp_units::Ratio;
use num_traits::Zero;

use self::body::Body;
use super::scope::{Space, Thing};
use super::value::{Form, Val};
use super::{Checked, Checker, Failed, all};
use crate::policy::{Call, Comparison, Condition, Monitor, Staleness, Term};
use crate::syntax::ast::{self, Declaration, DeclarationKind, Item, Setting};
use crate::{Code, Diagnostic, Span};

impl<'s> Checker<'s> {
    pub(super) fn check_monitors(&mut self) {
        for index in 0..self.monitors.len() {
            let (declaration, scope, _) = self.monitors[index];
            let monitor = self.within(scope, |checker| checker.monitor(index, declaration));
            // A failure that nobody reported must not pass for a policy with one monitor fewer.
            if monitor.is_err() && !self.diagnostics.iter().any(|it| it.code.is_error()) {
                self.report(Diagnostic::new(
                    Code::TooLarge,
                    declaration.name.span,
                    "this monitor could not be checked",
                ));
            }
            self.policy.monitors.extend(monitor);
        }
    }

    fn monitor(&mut self, index: usize, declaration: &'s Declaration<'s>) -> Checked<Monitor> {
        let (name, DeclarationKind::Monitor { subject, items }) = (declaration.name, &declaration.kind) else {
            return Err(Failed);
        };
        self.spend(items.len(), name.span)?;
        let body = self.body(subject.is_some(), items, name.span)?;
        let guards = all(body.guards.iter().map(|guard| self.condition(guard).and_then(|val| self.term(&val))));
        let (subject, conditions) = match subject {
            Some(subject) => {
                let subject = self.expr(subject);
                (
                    Some(subject.clone().and_then(|val| self.term(&val))),
                    subject.and_then(|val| self.bounds(&val, &body)),
                )
            }
            None => (None, all(body.lines.iter().map(|(_, line)| self.rule_line(line)))),
        };
        let calls = all(body.responses.iter().map(|(span, response)| self.response(response, *span, &body.named)));
        let (inhibit, triage) = (self.inhibition(&body), self.triage(items, &body.named));

        let subject = subject.transpose();
        let tested = conditions
            .iter()
            .flatten()
            .flat_map(|it| if let Test::Holds([node, _]) = it.line.test { Some(node) } else { None });
        let mut roots: Vec<_> =
            subject.iter().flatten().chain(guards.iter().flatten()).map(|term| term.node).chain(tested).collect();
        let clocks = self.reach(roots.clone(), name.span)?.clocks;
        let counted = match (&subject, &conditions) {
            (Ok(subject), Ok(_)) => Ok((subject.as_ref(), clocks.as_slice())),
            _ => Err(Failed),
        };
        let levels = all(body.named.iter().map(|&severity| {
            let persist = body.setting(severity, |it| if let Setting::Persist(wait) = it { Some(wait) } else { None });
            let clear = body.setting(severity, |it| if let Setting::Clear(wait) = it { Some(wait) } else { None });
            let [persist, clear] = [persist, clear]
                .map(|wait| wait.map_or(Ok(Wait::Time(0)), |(span, wait)| self.wait(wait, span, counted)));
            let latch = body.setting(severity, |it| matches!(it, Setting::Latch).then_some(())).is_some();
            Ok(Level { severity, persist: persist?, clear: clear?, latch })
        }));

        let (subject, guards, conditions, calls, levels, inhibit) =
            (subject?, guards?, conditions?, calls?, levels?, inhibit?);
        let waits = levels.iter().flat_map(|level| [level.persist, level.clear]);
        roots.extend(
            waits
                .filter_map(|wait| if let Wait::Samples { of, .. } = wait { Some(of) } else { None })
                .chain(inhibit.as_ref().map(|it| it.0)),
        );
        self.check_reads(index, &body, subject.as_ref(), roots, name.span)?;
        Ok(Monitor {
            name: self.monitors[index].2.clone(),
            span: name.span,
            doc: self.sources.doc_comment(declaration.span),
            controls: Controls {
                inhibit: inhibit.as_ref().map(|it| it.0),
                shadow: body.shadow,
                starts_disabled: body.disabled,
            },
            inhibit: inhibit.map(|it| it.1).unwrap_or_default(),
            subject,
            guards,
            has_otherwise: body.has_otherwise,
            conditions,
            levels,
            calls,
            triage: triage?,
        })
    }

    fn bounds(&mut self, subject: &Val, body: &Body<'s>) -> Checked<Vec<Condition>> {
        all(body.lines.iter().map(|&(block, line)| {
            let width =
                body.setting(line.severity, |it| if let Setting::Hysteresis(width) = it { Some(width) } else { None });
            let width = width.map_or(Ok(Ratio::zero()), |(_, width)| self.hysteresis(subject, width));
            let condition = self.bound(subject, line, block, &width.clone().unwrap_or_default());
            width.and(condition)
        }))
    }

    fn rule_line(&mut self, line: &'s ast::Line<'s>) -> Checked<Condition> {
        let ast::Test::When(expr) = &line.test else {
            let error = Diagnostic::new(Code::MonitorShape, line.span, "a rule has conditions, not bounds");
            return Err(self.report(error.help(format!("write `{} when ...`, or use a `limit`", line.severity.name()))));
        };
        let val = self.condition(expr)?;
        let test = Test::Holds([self.node(&val)?; 2]);
        Ok(Condition {
            line: Line { severity: line.severity, block: 0, test },
            span: line.span,
            bound: None,
            clauses: val.clauses,
        })
    }

    /// What inhibits a monitor, and the text of that.
    fn inhibition(&mut self, body: &Body<'s>) -> Checked<Option<(NodeId, String)>> {
        let mut causes = Vec::new();
        for (_, item) in &body.inhibitors {
            match item {
                Item::InhibitedWhen(condition) => causes.push(self.condition(condition)),
                Item::InhibitedBy(monitors) => causes.extend(monitors.iter().map(|monitor| {
                    let state = self.monitor_state(monitor, false, monitor.span)?;
                    let nominal = Val { form: Form::Exact(Ratio::zero()), ..state.clone() };
                    self.compare(Comparison::Greater, state, nominal, monitor.span)
                })),
                _ => {}
            }
        }
        let causes = all(causes.into_iter())?;
        let texts: Vec<_> = causes.iter().map(|cause| self.text_of(cause.span)).collect();
        let nodes = all(causes.iter().map(|cause| self.node(cause).map(|node| (node, cause.span))))?;
        let any = nodes
            .into_iter()
            .reduce(|(any, _), (next, span)| (self.graph.op(adp_embedded::Op::Or, &[any, next], span), span));
        Ok(any.map(|(node, _)| (node, texts.join(" or "))))
    }

    /// `counted` is the subject, if there is one, and the channels whose samples the monitor has.
    fn wait(
        &mut self,
        wait: &'s ast::Wait<'s>,
        span: Span,
        counted: Checked<(Option<&Term>, &[usize])>,
    ) -> Checked<Wait> {
        let (count, of) = match wait {
            ast::Wait::Time(expr) => {
                let val = self.expr(expr)?;
                return self.as_duration(&val, true, if val.is_int() { "samples" } else { "s" }).map(Wait::Time);
            }
            ast::Wait::Samples { count, of } => (count, of),
        };
        let last = of.as_ref().map_or(count.span, |of| of.span);
        let count = self.whole(count, "the number of samples", 1..=u32::MAX.into());
        let named = of
            .as_ref()
            .map(|of| self.expr(of).and_then(|val| self.clocks(&val).and_then(|_| self.term(&val))))
            .transpose()?;
        let (subject, clocks) = counted?;
        let channels: Vec<_> = clocks.iter().map(|&index| &self.policy.channels[index]).collect();
        let of = match (named, subject, &channels[..]) {
            (Some(named), Some(subject), _) if named.node != subject.node => {
                let error =
                    Diagnostic::new(Code::SamplesOfWhat, named.span, "a limit counts the samples of its subject");
                return Err(
                    self.report(error.label(subject.span, "the subject").help("leave out `of`, or use a `rule`"))
                );
            }
            (Some(named), ..) => named.node,
            (None, Some(subject), _) => subject.node,
            (None, None, []) => {
                return self.fail(Code::NoSamples, span, "this rule reads no channel, so it has no samples to count");
            }
            (None, None, [first, others @ ..])
                if others.iter().all(|other| other.packet.is_some() && other.packet == first.packet) =>
            {
                first.reading.as_ref().map_or(first.node, |reading| reading.node)
            }
            (None, None, [first, others @ ..]) => {
                let likely = channels.iter().find(|channel| channel.staleness != Staleness::Never).unwrap_or(first);
                let message =
                    format!("this rule reads `{}` and `{}`: whose samples count?", first.name, others[0].name);
                let after = self.sources.snippet(Span { start: last.end, ..span });
                let end = last.end
                    + after
                        .find("sample")
                        .map_or(0, |at| at + after[at..].find(|c: char| !c.is_alphabetic()).unwrap_or(after.len() - at))
                        as u32;
                let error = Diagnostic::new(Code::SamplesOfWhat, span, message);
                return Err(self.report(error.fix(
                    "name the channel",
                    Span { start: end, end, ..span },
                    format!(" of {}", likely.name),
                )));
            }
        };
        Ok(Wait::Samples { count: count? as u32, of })
    }

    fn response(&mut self, response: &'s ast::Response<'s>, span: Span, named: &[Severity]) -> Checked<Call> {
        let on = match Severity::named(response.on.text) {
            Some(severity) if !named.contains(&severity) => {
                let nearest = named.iter().find(|other| **other > severity).or(named.last()).map_or("", |it| it.name());
                let error = Diagnostic::new(
                    Code::ResponseNeverFires,
                    response.on.span,
                    format!("this monitor has no `{}` line", severity.name()),
                );
                Err(self.report(error.fix(format!("add one, or respond to `{nearest}`"), response.on.span, nearest)))
            }
            Some(severity) if response.released => Ok(Trigger::Released(severity)),
            Some(severity) => Ok(Trigger::Raised(severity)),
            None if response.on.text == "nominal" => Ok(Trigger::Nominal),
            None if response.after.is_some() => Ok(Trigger::Blind),
            None => {
                let error = Diagnostic::new(
                    Code::MonitorShape,
                    response.on.span,
                    "every monitor starts blind, so this needs a delay",
                );
                Err(self.report(error.fix("say for how long", response.on.span.after(), " after 10 s")))
            }
        };
        let delay = response.after.as_ref().map_or(Ok(0), |delay| self.duration(delay, response.on.text != "blind"));
        let (action, args) = self.action_call(&response.call)?;
        Ok(Call {
            response: Response { on: on?, delay: delay? },
            command: Some(self.command(action, &args)),
            action,
            args,
            span,
        })
    }

    /// The index of the monitor that an expression names.
    pub(super) fn named_monitor(&mut self, expr: &'s ast::Expr<'s>) -> Checked<usize> {
        match self.resolve(expr, Space::Monitor, None)? {
            Thing::Monitor(index) => Ok(index),
            other => self.wrong_thing(&other, expr.span, "a monitor"),
        }
    }
}
