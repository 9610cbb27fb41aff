//! Random monitors, and the actions that they call.

use std::fmt::Write;

use super::{COMPARISONS, Generator, NUMBER, usual};
use crate::model::evaluate::real;
use crate::model::{Action, Line, Monitor, Policy, Response, SEVERITIES, Test, Type, Wait};

impl Generator<'_> {
    fn one_in(&mut self, chances: u8) -> bool {
        self.random.u8(..chances) == 0
    }

    pub(super) fn monitor(&mut self) {
        let depth = self.random.u32(..4);
        let subject = self.random.bool().then(|| {
            let ty = self.any_type();
            self.expr(ty, depth.saturating_sub(1))
        });
        let is_silent = |policy: &Policy, id: usize| {
            (0..).zip(&policy.timeouts).all(|(bit, it)| it.is_none() || policy.exprs[id].channels >> bit & 1 == 0)
        };
        let may_wait = subject.is_none_or(|subject| !is_silent(&self.policy, subject));
        let blocks = if subject.is_some() && may_wait { self.pick(&[0, 0, 1, 2]) } else { 0 };
        let guards: Vec<_> = (0..blocks).map(|_| self.expr(Type::Bool, 2)).collect();
        let mut monitor = Monitor { subject, guards, ..Monitor::default() };

        let mut body = String::new();
        for block in (0..blocks + usize::from(blocks > 0 && self.random.bool())).map(Some).chain([None]) {
            let least = usize::from(block.is_none() && monitor.lines.is_empty());
            let lines: String =
                (0..self.random.usize(least..=2)).map(|_| self.line(&mut monitor, block, depth)).collect();
            body += &match block.map(|block| monitor.guards.get(block)) {
                Some(Some(guard)) => format!("  when {} {{\n{lines}  }}\n", self.text(*guard)),
                Some(None) => format!("  otherwise {{\n{lines}  }}\n"),
                None => lines,
            };
        }
        self.settings(&mut monitor, may_wait, None, &mut body);
        if self.one_in(3) {
            let severity = monitor.lines[0].severity;
            self.settings(&mut monitor, may_wait, Some(severity), &mut body);
        }
        (0..self.random.usize(..4)).for_each(|_| self.response(&mut monitor, &mut body));
        if self.one_in(5) {
            let cause = self.monitor_truth().filter(|_| self.random.bool()).unwrap_or_else(|| self.expr(Type::Bool, 1));
            (monitor.inhibit, _) = (Some(cause), writeln!(body, "  inhibited when {}", self.text(cause)));
        }
        (monitor.shadow, monitor.disabled) = (self.one_in(12), self.one_in(15));
        body.extend(
            [("  shadow\n", monitor.shadow), ("  disabled\n", monitor.disabled)]
                .iter()
                .filter(|(_, on)| *on)
                .map(|(word, _)| *word),
        );

        let index = self.policy.monitors.len();
        let own = subject.map_or(format!("rule m{index} {{\n{body}}}"), |subject| {
            format!("limit m{index} on {} {{\n{body}}}", self.text(subject))
        });
        let (name, text) = match self.random.u8(..8) {
            0 => (format!("m{index}[7]"), format!("for i in 7 .. 7 {{\n{own}\n}}")),
            1 => {
                (format!("u{index}.m{index}"), format!("template t{index}() {{\n{own}\n}}\nuse u{index} = t{index}()"))
            }
            _ => (format!("m{index}"), own),
        };
        _ = writeln!(self.policy.text, "{text}");
        self.policy.monitors.push(Monitor { name, after: self.policy.exprs.len(), ..monitor });
    }

    /// For all severities, or for one.
    fn settings(&mut self, monitor: &mut Monitor, may_wait: bool, only: Option<usize>, body: &mut String) {
        let (which, tail) = (
            only.map_or(0..5, |own| own..own + 1),
            only.map_or(String::new(), |own| format!(" for {}", SEVERITIES[own])),
        );
        if let Some(ty @ (Type::Real(_) | Type::Int)) =
            monitor.subject.map(|id| self.policy.exprs[id].ty).filter(|_| self.random.bool())
        {
            let width = self.pick(&[0.5, 1.0, 2.0]) * if ty == Type::Real("mV") { 1000.0 } else { 1.0 };
            monitor.hysteresis[which.clone()].fill(width);
            _ = writeln!(body, "  hysteresis {}{tail}", self.literal(width, ty));
        }
        if let Some((wait, text)) = self.wait(monitor, may_wait) {
            monitor.persist[which.clone()].fill(wait);
            _ = writeln!(body, "  persist {text}{tail}");
        }
        if let Some((wait, text)) = self.wait(monitor, may_wait) {
            monitor.clear[which.clone()].fill(wait);
            _ = writeln!(body, "  clear after {text}{tail}");
        }
        if self.one_in(8) {
            monitor.latch[which].fill(true);
            _ = writeln!(body, "  latch{tail}");
        }
    }

    fn response(&mut self, monitor: &mut Monitor, body: &mut String) {
        let (on, severity) = (
            self.pick(&["raised", "raised", "raised", "released", "nominal", "blind"]),
            monitor.lines[self.random.usize(..monitor.lines.len())].severity,
        );
        let delay = self.pick(&[0, 0, 1, 3, 8]).max((on == "blind").into());
        let (action, argument) = (self.pick(&[None, Some(0), Some(1), Some(2)]), self.random.usize(..2));
        let trigger = match on {
            "raised" => SEVERITIES[severity].to_owned(),
            "released" => format!("{} released", SEVERITIES[severity]),
            _ => on.to_owned(),
        };
        let after = if delay > 0 { format!(" after {}", self.duration(delay)) } else { String::new() };
        _ = writeln!(
            body,
            "  on {trigger}{after} do {}({argument})",
            action.map_or("act".into(), |index| format!("safe{index}"))
        );
        monitor.responses.push(Response { on, severity, delay, action, argument });
    }

    pub(super) fn actions(&mut self) {
        for index in 0..self.policy.actions.len() {
            let action = Action {
                requires: self.random.bool().then(|| self.expr(Type::Bool, 2)),
                cooldown: self.pick(&[0, 0, 2, 20]),
                budget: self.one_in(3).then(|| (self.random.usize(1..4), self.pick(&[4, 40]))),
                irreversible: self.one_in(8),
                priority: self.random.i64(-1..2),
                conflict: self.random.bool().then(|| (self.random.usize(..3), self.random.bool())),
            };
            let parts = [
                action.requires.map(|guard| format!("requires {}", self.text(guard))),
                (action.cooldown > 0).then(|| format!("cooldown {}", self.duration(action.cooldown))),
                action.irreversible.then(|| "irreversible".into()),
                action.budget.map(|(count, ticks)| format!("at most {count} in {}", self.duration(ticks))),
                action
                    .conflict
                    .map(|(other, same)| format!("conflicts with safe{other}{}", if same { "(n)" } else { "" })),
                Some(format!("priority {}", action.priority)),
            ];
            _ = writeln!(
                self.policy.text,
                "action safe{index}(n: int) id {} {{ {} }}",
                index + 2,
                parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
            );
            self.policy.actions[index] = action;
        }
    }

    fn line(&mut self, monitor: &mut Monitor, block: Option<usize>, depth: u32) -> String {
        let (test, text) = match monitor.subject.map(|id| self.policy.exprs[id].ty) {
            None => {
                let condition = self.expr(Type::Bool, depth + 1);
                (Test::When(condition), format!("when {}", self.text(condition)))
            }
            Some(ty @ Type::Real(_)) if self.one_in(5) => {
                let (sign, edge) = (self.pick(&COMPARISONS), self.expr(ty, 1));
                (Test::Follows(sign, edge), format!("{sign} {}", self.text(edge)))
            }
            Some(ty) => {
                let edge_type = if ty == Type::Int && self.random.u8(..4) == 0 { NUMBER } else { ty };
                let [a, b] = [(); 2].map(|()| real(usual(self.random, edge_type)));
                let (low, high) = (a.min(b), a.max(b));
                let sign = match ty {
                    Type::Mode | Type::Bool => self.pick(&["==", "!="]),
                    _ if self.random.bool() => self.pick(&["outside", "outside", "inside"]),
                    _ => self.pick(&COMPARISONS),
                };
                match sign {
                    "outside" | "inside" => (
                        Test::Bound(sign, low, high),
                        format!("{sign} {} .. {}", self.literal(low, ty), self.literal(high, ty)),
                    ),
                    _ => (Test::Bound(sign, a, a), format!("{sign} {}", self.literal(a, ty))),
                }
            }
        };
        let severity = self.random.usize(..5);
        monitor.lines.push(Line { severity, block, test });
        format!("    {} {text}\n", SEVERITIES[severity])
    }

    fn wait(&mut self, monitor: &Monitor, may_be_timed: bool) -> Option<(Wait, String)> {
        let (ticks, count) = (self.pick(&[0, 1, 2, 3, 4, 8]), self.random.u32(1..=4));
        match (self.random.u8(..4), monitor.subject, &monitor.lines[0].test) {
            (0, ..) if may_be_timed => Some((Wait::Ticks(ticks), self.duration(ticks))),
            (1, Some(subject), _) => Some((Wait::Samples(count, subject), format!("{count} samples"))),
            (1, _, Test::When(condition)) => {
                let read = monitor.lines.iter().fold(0, |all, line| {
                    all | if let Test::When(id) = line.test { self.policy.exprs[id].channels } else { 0 }
                });
                let mut choices: Vec<_> =
                    self.readings.iter().copied().filter(|&id| self.policy.exprs[id].channels & read != 0).collect();
                choices.extend((choices.len() > 1).then_some(*condition));
                let of = self.pick(&choices);
                Some((
                    Wait::Samples(count, of),
                    format!(
                        "{count} samples{}",
                        if choices.len() > 1 { format!(" of {}", self.text(of)) } else { String::new() }
                    ),
                ))
            }
            _ => None,
        }
    }
}
