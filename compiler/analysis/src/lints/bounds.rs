//! A limit's bounds and blocks that do not do what they seem to.

use adp_embedded::monitor::{Range, Test, Trigger, Wait};
use adp_embedded::value::{key_real, real_key};
use adp_embedded::{NodeId, Op, Value};
use adp_lang::policy::Bound;
use adp_lang::{Code, Diagnostic};
use adp_program::Type;

use super::Case;
use crate::logic::{Logic, Term};

impl Case<'_> {
    pub(super) fn inverted_ranges(&mut self) {
        let Some((own, term)) = self.monitor.subject.zip(self.monitor.story.subject.as_ref()) else { return };
        for condition in &self.source.conditions {
            let (low, high, effect) = match condition.bound {
                Some(Bound::Outside(low, high)) => (low, high, "every value is outside it"),
                Some(Bound::Inside(low, high)) => (low, high, "no value is inside it"),
                _ => continue,
            };
            if low.key(false) > high.key(false) {
                let ty = if own.int { Type::Real(String::new()) } else { term.ty.clone() };
                let [low, high] = [low, high].map(|end| ty.show(end, &self.subject.program.enums).to_string());
                let finding = Diagnostic::new(
                    Code::InvertedRange,
                    condition.span,
                    format!("this range runs backwards, so {effect}"),
                );
                self.report(finding.help(format!("write the lower end first: `{high} .. {low}`")));
            }
        }
    }

    pub(super) fn blocks(&mut self) {
        let (judged, name) = (self.judged.clone(), &self.source.name);
        for (index, (&guard, source)) in self.monitor.guards.iter().zip(&self.source.guards).enumerate() {
            let (guard, applies) = (self.logic.value(guard), judged.blocks[index + 1]);
            if self.logic.as_constant(applies).is_none() && self.is_impossible([applies]) {
                let why = if self.is_impossible([guard]) {
                    "its condition is never true"
                } else {
                    "an earlier `when` always comes first"
                };
                let finding =
                    Diagnostic::new(Code::ShadowedWhen, source.span, format!("this block never applies: {why}"));
                self.report(finding.help("the first `when` that is true applies, so put the narrower condition first"));
            }
        }
        let Some(first) = self.source.guards.first() else { return };
        let has_lines = |block: usize| self.monitor.lines.iter().any(|line| usize::from(line.block) == block);
        let recovery = self
            .monitor
            .calls
            .iter()
            .position(|call| matches!(call.response.on, Trigger::Nominal | Trigger::Released(_)));
        let others = judged.blocks[self.monitor.guards.len() + 1];
        if !self.source.has_otherwise
            && !has_lines(0)
            && self.logic.as_constant(others).is_none()
            && let Some(values) = self.logic.solve([others]).values()
        {
            let example = Some(self.example(&values)).filter(|it| !it.is_empty()).unwrap_or("no `when` is true".into());
            let mut finding = Diagnostic::new(
                Code::ModeWithoutLimits,
                self.source.span,
                format!("`{name}` has no limits when {example}"),
            );
            if let Some(nth) = recovery {
                finding.message +=
                    &format!(", so going there from an alarm counts as a recovery and takes {}", self.command(nth));
                finding = finding.label(self.source.calls[nth].span, "this fires though the fault may still be there");
            }
            self.report(
                finding.help("add `otherwise { ... }`, or an empty `otherwise {}` if nothing is to be watched then"),
            );
        }

        let is_covered = |severity| self.monitor.lines.iter().any(|line| line.block == 0 && line.severity >= severity);
        let acts_blind = self.monitor.calls.iter().any(|call| call.response.on == Trigger::Blind);
        let (is_decided, bare) = (
            self.logic.any(judged.blocks[1..].iter().copied()),
            self.acting().find(|(_, severity)| !is_covered(*severity)),
        );
        let goals =
            [self.logic.not(is_decided), judged.tests.first().map_or(Logic::TRUE, |[test, _]| self.logic.known(*test))];
        if let Some((nth, severity)) = bare.filter(|_| !acts_blind)
            && self.logic.solve(goals).values().is_some()
        {
            let message = format!("while this is unknown, `{name}` is blind and never takes {}", self.command(nth));
            let help = format!("add a `{}` bound outside any `when`, or a response `on blind`", severity.name());
            self.report(Diagnostic::new(Code::UnknownGuard, first.span, message).help(help));
        }
    }

    pub(super) fn hidden_severities(&mut self) {
        let judged = self.judged.clone();
        for (index, &(severity, [line, _])) in judged.lines.iter().enumerate() {
            let own = self.monitor.levels.iter().find(|level| level.severity == severity);
            let is_quicker = |own: Wait, higher: Wait| match (own, higher) {
                (Wait::Time(0), higher) => !matches!(higher, Wait::Time(0) | Wait::Samples { count: 1, .. }),
                (Wait::Time(own), Wait::Time(higher)) => own < higher,
                (Wait::Samples { count: own, .. }, Wait::Samples { count: higher, .. }) => own < higher,
                (_, higher) => higher != Wait::Time(0),
            };
            // One that is raised sooner, or released later, is seen.
            let hides = |higher: &&adp_embedded::monitor::Level| {
                higher.severity > severity
                    && own.is_some_and(|own| {
                        !is_quicker(own.persist, higher.persist) && !is_quicker(higher.clear, own.clear) && !own.latch
                    })
            };
            let Some(higher) = self.monitor.levels.iter().find(hides).map(|level| level.severity) else { continue };
            let is_higher = self.logic.reached(&judged, higher, |_| false);
            let goals = [line, self.logic.is_not(is_higher, true)];
            if self.is_impossible(goals) && !self.is_impossible([line]) {
                let message = format!(
                    "this `{}` is never seen: whenever it holds, `{}` is {} too",
                    severity.name(),
                    self.source.name,
                    higher.name()
                );
                let finding = Diagnostic::new(Code::HiddenSeverity, self.source.conditions[index].span, message);
                self.report(finding.help("the lower severity needs the nearer bound; are the two swapped?"));
            }
        }
    }

    /// A channel's reading for one of its raw samples, if the policy reads it and that is valid.
    fn reading(&mut self, channel: NodeId, count: i64) -> Option<Value> {
        let mut reading = self.logic.value(self.subject.program.channels[channel as usize].reading.as_ref()?.node);
        let wire = self.logic.value(channel);
        while let Term::Op(Op::Only, [inner, ..]) = self.logic.terms[reading] {
            reading = inner;
        }
        let sample = self.channels(&[wire])[0].1;
        let value = |index| {
            Some(if self.logic.terms[sample] == Term::Free(index) { Value::int(count) } else { Value::truth(false) })
        };
        let is_plain = self.logic.variables_under(&[reading], false).iter().all(|(_, own)| own.inputs.is_empty());
        self.logic
            .value_with(reading, &(0..self.logic.variables.len()).map(value).collect())
            .filter(|value| is_plain && value.is_known())
    }

    /// The least and the greatest that a channel with a range or a raw type can read.
    pub(super) fn ends(&mut self, channel: NodeId) -> Option<[Value; 2]> {
        let reading = self.subject.program.channels[channel as usize]
            .reading
            .as_ref()
            .filter(|it| matches!(it.ty, Type::Real(_) | Type::Int))?;
        self.subject.policy.channels[channel as usize].range.map(|(ends, _)| ends).or_else(|| {
            let [a, b] = self.logic.rails(channel)?.map(|count| self.reading(channel, count));
            let mut ends = [a?, b?];
            ends.sort_by_key(|end| end.key(reading.ty == Type::Int));
            Some(ends)
        })
    }

    /// What one count of a calibrated channel is worth.
    pub(super) fn step(&mut self, channel: NodeId) -> Option<Value> {
        matches!(self.subject.program.channels[channel as usize].reading.as_ref()?.ty, Type::Real(_)).then_some(())?;
        self.logic.rails(channel)?;
        Some(Value::real((self.reading(channel, 1)?.as_real() - self.reading(channel, 0)?.as_real()).abs()))
    }

    pub(super) fn resolution(&mut self) {
        let (program, roots) = (self.subject.program, Vec::from_iter(self.judged.tests.iter().map(|[test, _]| *test)));
        for (channel, _) in self.channels(&roots) {
            let Some((step, reading)) = self.step(channel).zip(program.channels[channel as usize].reading.as_ref())
            else {
                continue;
            };
            let is_finer = |size: f64| size.abs() > 1e-290 && size.abs() < step.as_real() * 0.999;
            // The reading itself, or a difference between two of its samples.
            let is_measure = |mut node: NodeId| loop {
                match program.nodes[node as usize] {
                    _ if node == reading.node => return true,
                    adp_embedded::Node { op: Op::Abs | Op::Delta, args: [operand, ..], .. } => node = operand,
                    _ => return false,
                }
            };
            let is_subject = self.monitor.subject.is_some_and(|own| !own.int && is_measure(own.node));
            let edges = |range: Range| {
                [range.low, range.high]
                    .map(|key| if key.abs_diff(0) < real_key(f64::MAX) as u64 { key_real(key) } else { f64::NAN })
            };
            let mut earlier = Vec::new();
            for (index, line) in self.monitor.lines.iter().enumerate() {
                let mut sizes = Vec::new();
                match line.test {
                    Test::Bound { normal, raised, .. } if is_subject => {
                        let own = edges(normal);
                        let gaps = earlier
                            .iter()
                            .filter(|(block, _)| *block == line.block)
                            .flat_map(|(_, other): &(u8, [f64; 2])| [own[0] - other[0], own[1] - other[1]]);
                        sizes.extend(
                            gaps.filter(|gap| gap.abs() > 1e-9 * step.as_real())
                                .map(|gap| ("its distance from an earlier bound", gap)),
                        );
                        sizes.extend(
                            own.into_iter().zip(edges(raised)).map(|(edge, wider)| ("its hysteresis", wider - edge)),
                        );
                        sizes.extend(own.map(|edge| ("this threshold", edge)));
                        earlier.push((line.block, own));
                    }
                    _ => {
                        for clause in
                            self.monitor.story.lines[index].clauses.iter().filter(|clause| is_measure(clause.left.node))
                        {
                            let right = clause.right.iter().map(|(_, term)| program.nodes[term.node as usize]);
                            sizes.extend(
                                right
                                    .filter(|node| node.op == Op::Const)
                                    .map(|node| ("this threshold", f64::from_bits(node.imm as u64))),
                            );
                        }
                    }
                }
                if let Some((what, size)) = sizes.into_iter().find(|(_, size)| is_finer(*size)) {
                    let [size, step] =
                        [Value::real(size.abs()), step].map(|it| format!("{:.6}", reading.ty.show(it, &program.enums)));
                    let message = format!(
                        "{what}, {size}, is finer than `{}` can tell: one count is {step}",
                        program.channels[channel as usize].name
                    );
                    self.report(Diagnostic::new(
                        Code::FinerThanResolution,
                        self.source.conditions[index].span,
                        message,
                    ));
                }
            }
        }
    }
}
