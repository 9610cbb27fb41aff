//! Limits and rules.

use adp_embedded::NodeId;
use adp_embedded::monitor::{Level, Line, Response, Severity, Test, Wait};
use adp_units::Ratio;
use num_traits::Zero;

use super::graph::Reach;
use super::value::{Form, Val};
use super::{Checked, Checker, Failed};
use crate::policy::{Call, Condition, Monitor, Staleness, Term};
use crate::syntax::ast::{self, Declaration, Expr, Item};
use crate::{Code, Diagnostic, Span, limits};

/// A monitor's body, sorted by kind.
#[derive(Default)]
struct Body<'s> {
    /// Each line, with its block.
    lines: Vec<(u8, &'s ast::Line<'s>)>,
    guards: Vec<&'s Expr<'s>>,
    persist: Option<(Span, &'s ast::Wait<'s>)>,
    clear: Option<(Span, &'s ast::Wait<'s>)>,
    hysteresis: Option<(Span, &'s Expr<'s>)>,
    responses: Vec<(Span, &'s ast::Response<'s>)>,
}

/// Checks every item before it gives up on any.
fn all<T>(items: impl Iterator<Item = Checked<T>>) -> Checked<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

impl<'s> Checker<'s> {
    pub(super) fn monitor(
        &mut self,
        declaration: &Declaration,
        subject: Option<&'s Expr<'s>>,
        items: &'s [(Span, Item<'s>)],
    ) -> Checked<Monitor> {
        let name = declaration.name;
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
        let mut named: Vec<_> = body.lines.iter().map(|(_, line)| line.severity).collect();
        named.sort_unstable();
        named.dedup();
        let calls = all(body.responses.iter().map(|(_, response)| self.response(response, &named)));

        let subject = subject.transpose();
        let tested = conditions
            .iter()
            .flatten()
            .filter_map(|it| if let Test::Holds(node) = it.line.test { Some(node) } else { None });
        let roots: Vec<_> =
            subject.iter().flatten().chain(guards.iter().flatten()).map(|term| term.node).chain(tested).collect();
        let reach = self.reach(roots, name.span)?;
        let counted = match (&subject, &conditions) {
            (Ok(subject), Ok(_)) => Ok((subject.as_ref(), reach.channels.as_slice())),
            _ => Err(Failed),
        };
        let [persist, clear] = [body.persist, body.clear]
            .map(|wait| wait.map_or(Ok(Wait::Time(0)), |(span, wait)| self.wait(wait, span, counted)));

        let (subject, guards, conditions, calls, persist, clear) =
            (subject?, guards?, conditions?, calls?, persist?, clear?);
        self.check_channels(&body, subject.as_ref(), reach, [persist, clear], name.span)?;
        let levels = named.into_iter().map(|severity| Level { severity, persist, clear }).collect();
        let doc = doc_comment(&self.sources.text(declaration.span.file)[..declaration.span.start as usize]);
        Ok(Monitor { name: name.text.into(), span: name.span, doc, subject, guards, conditions, levels, calls })
    }

    fn body(&mut self, is_limit: bool, items: &'s [(Span, Item<'s>)], name: Span) -> Checked<Body<'s>> {
        let (mut body, mut otherwise, mut sound) = (Body::default(), None, true);
        for (span, item) in items {
            let head = |word: &str| Span { end: span.start + word.len() as u32, ..*span };
            let mut misplaced = |checker: &mut Self, span, message: &str, help: &str| {
                checker.report(Diagnostic::new(Code::MonitorShape, span, message).help(help));
                sound = false;
            };
            let repeated = match item {
                Item::Line(line) => {
                    body.lines.push((0, line));
                    None
                }
                Item::Block { guard, lines } => {
                    let head = head(if guard.is_some() { "when" } else { "otherwise" });
                    if !is_limit {
                        misplaced(self, head, "a rule has no blocks", "join the guard to the condition with `and`");
                    } else if otherwise.is_some() {
                        misplaced(
                            self,
                            head,
                            "this block comes after `otherwise`, so it would never apply",
                            "put one `otherwise` last",
                        );
                    } else if guard.is_none() && body.guards.is_empty() {
                        misplaced(
                            self,
                            head,
                            "`otherwise` needs a `when` before it",
                            "bounds that always apply need no block",
                        );
                    }
                    if body.guards.len() >= limits::BLOCKS {
                        return self.fail(Code::TooLarge, head, format!("a limit may have {} blocks", limits::BLOCKS));
                    }
                    body.lines.extend(lines.iter().map(|line| (body.guards.len() as u8 + 1, line)));
                    body.guards.extend(guard);
                    otherwise = otherwise.or(guard.is_none().then_some(head));
                    None
                }
                Item::Persist(wait) => body.persist.replace((*span, wait)).map(|(first, _)| (first, "`persist`")),
                Item::Clear(wait) => body.clear.replace((*span, wait)).map(|(first, _)| (first, "`clear after`")),
                Item::Hysteresis(_) if !is_limit => {
                    misplaced(
                        self,
                        *span,
                        "a rule has no bounds for hysteresis to move",
                        "use `clear after`, or a `limit`",
                    );
                    None
                }
                Item::Hysteresis(width) => {
                    body.hysteresis.replace((*span, width)).map(|(first, _)| (first, "`hysteresis`"))
                }
                Item::Response(response) => {
                    body.responses.push((*span, response));
                    None
                }
            };
            if let Some((first, word)) = repeated {
                self.duplicate(*span, first, &format!("a {word} in this monitor"));
            }
        }
        if body.lines.is_empty() {
            let example = if is_limit { "`critical > 5 V`" } else { "`critical when ...`" };
            let error =
                Diagnostic::new(Code::MonitorShape, name, "this monitor names no severity, so it can never alarm");
            return Err(self.report(error.help(format!("add a line such as {example}"))));
        }
        if body.lines.len().max(body.responses.len()) > limits::MONITOR_ITEMS {
            return self.fail(
                Code::TooLarge,
                name,
                format!("a monitor may have {0} lines and {0} responses", limits::MONITOR_ITEMS),
            );
        }
        if sound { Ok(body) } else { Err(Failed) }
    }

    fn bounds(&mut self, subject: &Val, body: &Body<'s>) -> Checked<Vec<Condition>> {
        let hysteresis = body.hysteresis.map_or(Ok(Ratio::zero()), |(_, width)| self.hysteresis(subject, width));
        let width = hysteresis.clone().unwrap_or_default();
        let conditions = all(body.lines.iter().map(|&(block, line)| {
            let (test, bound) = self.bound(subject, &line.test, &width, line.span)?;
            let (span, line) = (line.span, Line { severity: line.severity, block, test });
            Ok(Condition { line, span, bound: Some(bound), clauses: Vec::new() })
        }));
        hysteresis.and(conditions)
    }

    fn rule_line(&mut self, line: &'s ast::Line<'s>) -> Checked<Condition> {
        let ast::Test::When(expr) = &line.test else {
            let error = Diagnostic::new(Code::MonitorShape, line.span, "a rule has conditions, not bounds");
            return Err(self.report(error.help(format!("write `{} when ...`, or use a `limit`", line.severity.name()))));
        };
        let val = self.condition(expr)?;
        let test = Test::Holds(self.node(&val)?);
        Ok(Condition {
            line: Line { severity: line.severity, block: 0, test },
            span: line.span,
            bound: None,
            clauses: val.clauses,
        })
    }

    /// `counted` is the subject, if there is one, and the channels that the monitor reads.
    fn wait(
        &mut self,
        wait: &'s ast::Wait<'s>,
        span: Span,
        counted: Checked<(Option<&Term>, &[NodeId])>,
    ) -> Checked<Wait> {
        let (count, of) = match wait {
            ast::Wait::Time(expr) => {
                let val = self.expr(expr)?;
                return self.as_duration(&val, true, if val.is_int() { "samples" } else { "s" }).map(Wait::Time);
            }
            ast::Wait::Samples { count, of } => (count, of),
        };
        let count = self.whole(count, "the number of samples", 1..=u32::MAX.into());
        let named = of.as_ref().map(|of| self.expr(of).and_then(|val| self.term(&val))).transpose()?;
        let of = match (named, counted?) {
            (Some(named), (Some(subject), _)) if named.node != subject.node => {
                let error =
                    Diagnostic::new(Code::SamplesOfWhat, named.span, "a limit counts the samples of its subject");
                return Err(
                    self.report(error.label(subject.span, "the subject").help("leave out `of`, or use a `rule`"))
                );
            }
            (Some(named), _) if self.reach([named.node], named.span)?.channels.is_empty() => {
                return self.fail(Code::NoSamples, named.span, "this reads no channel, so it has no samples");
            }
            (Some(named), _) => named.node,
            (None, (Some(subject), _)) => subject.node,
            (None, (None, &[channel])) => channel,
            (None, (None, [])) => {
                return self.fail(Code::NoSamples, span, "this rule reads no channel, so it has no samples to count");
            }
            (None, (None, channels)) => {
                let names: Vec<_> =
                    channels.iter().map(|&node| self.policy.channels[node as usize].name.as_str()).collect();
                let likely =
                    channels.iter().position(|&node| self.policy.channels[node as usize].staleness != Staleness::Never);
                let message = format!("this rule reads `{}` and `{}`: whose samples count?", names[0], names[1]);
                let of = format!(" of {}", names[likely.unwrap_or(0)]);
                return Err(self.report(Diagnostic::new(Code::SamplesOfWhat, span, message).fix(
                    "name the channel",
                    span.after(),
                    of,
                )));
            }
        };
        Ok(Wait::Samples { count: count? as u32, of })
    }

    fn response(&mut self, response: &'s ast::Response<'s>, named: &[Severity]) -> Checked<Call> {
        let (on, name) = (Severity::named(response.on.text), response.action);
        let fires = match on {
            Some(severity) if !named.contains(&severity) => {
                let nearest = named.iter().find(|other| **other > severity).or(named.last()).map_or("", |it| it.name());
                let message = format!("this monitor has no `{}` line", severity.name());
                let error = Diagnostic::new(Code::ResponseNeverFires, response.on.span, message);
                Err(self.report(error.fix(format!("add one, or respond to `{nearest}`"), response.on.span, nearest)))
            }
            _ => Ok(()),
        };
        let delay = response.after.as_ref().map_or(Ok(0), |delay| self.duration(delay, true));
        let action = match self.names.actions.get(name.text) {
            Some((_, index)) => (*index)?,
            None => {
                return Err(
                    self.unknown(name, "there is no action", |checker| checker.names.actions.keys().copied().collect())
                );
            }
        };
        let parameters = self.policy.actions[action].parameters.clone();
        if parameters.len() != response.args.len() {
            let names: Vec<_> = parameters.iter().map(|(name, _)| name.as_str()).collect();
            let message = format!("this does not match `{}({})`", name.text, names.join(", "));
            let declared = self.names.actions[name.text].0;
            return Err(
                self.report(Diagnostic::new(Code::Arguments, name.span, message).label(declared, "declared here"))
            );
        }
        let args = all(parameters.into_iter().zip(&response.args).map(|((_, ty), arg)| {
            let val = self.expr_like(arg, Some(&ty))?;
            let parameter = Val::declared(ty, Form::Node(0), name.span);
            let value = self.constant_for(&parameter, val, "an argument")?;
            self.rounded(&value, parameter.is_int(), arg.span)
        }));
        fires.and(Ok(Call { response: Response { on, delay: delay? }, action, args: args? }))
    }

    /// What a monitor asks of the channels that it reads, so that silence cannot pass for a reading.
    fn check_channels(
        &mut self,
        body: &Body,
        subject: Option<&Term>,
        mut reach: Reach,
        waits: [Wait; 2],
        name: Span,
    ) -> Checked<()> {
        let timed =
            [body.persist, body.clear].into_iter().flatten().find(|(_, wait)| matches!(wait, ast::Wait::Time(_)));
        let timed = timed.map(|(span, _)| (span, "a duration"));
        if let Some(subject) = subject {
            let channels = self.reach([subject.node], name)?.channels;
            let Some(&first) = channels.first() else {
                return self.fail(
                    Code::NoSamples,
                    subject.span,
                    "this reads no channel, so it has no samples to judge",
                );
            };
            let silent = channels.iter().all(|&node| self.policy.channels[node as usize].staleness == Staleness::Never);
            if let Some((span, what)) =
                body.guards.first().map(|guard| (guard.span, "a `when`")).or(timed).filter(|_| silent)
            {
                let channel = &self.policy.channels[first as usize];
                let message = format!(
                    "a limit with {what} waits for the next sample of `{}`, which may never come",
                    channel.name
                );
                let error = Diagnostic::new(Code::LimitOnSilentSubject, span, message)
                    .label(channel.span, "this is `stale never`");
                return Err(self.report(error.help("use a `rule`, which follows its condition between samples")));
            }
        }

        let reason = body.responses.first().map(|(span, _)| (*span, "acts"));
        let Some((because, does)) =
            reason.or(timed.map(|it| it.0).or(reach.duration).map(|span| (span, "uses a duration")))
        else {
            return Ok(());
        };
        let counted =
            waits.into_iter().filter_map(|wait| if let Wait::Samples { of, .. } = wait { Some(of) } else { None });
        reach.channels.extend(self.reach(counted, name)?.channels);
        let mut result = Ok(());
        for node in reach.channels {
            let channel = &mut self.policy.channels[node as usize];
            if channel.staleness == Staleness::Unsaid {
                // One message for each channel is enough.
                channel.staleness = Staleness::After(1);
                let message = format!(
                    "`{}` must say when it is stale, because `{}` {does}",
                    channel.name,
                    self.sources.snippet(name)
                );
                let error = Diagnostic::new(Code::StalenessUnsaid, channel.span, message).label(because, "here");
                result = Err(self.report(error.help(
                    "add `every PERIOD`, `stale after DURATION`, or `stale never` if it is sent only when it changes",
                )));
            }
        }
        result
    }
}

/// The `///` lines at the end of `before`.
fn doc_comment(before: &str) -> String {
    let mut lines: Vec<_> = before
        .trim_end_matches([' ', '\t'])
        .lines()
        .rev()
        .map_while(|line| line.trim().strip_prefix("///"))
        .map(str::trim)
        .collect();
    lines.reverse();
    lines.join("\n")
}
