//! Monitors, their responses, and the arbiter.

use std::cmp::Reverse;

use super::{World, holds, or, real};
use crate::model::{Monitor, Response, SEVERITIES, TICK, Test, Wait};

#[derive(Clone, Copy, Default, PartialEq)]
enum Request {
    #[default]
    None,
    New,
    Waiting,
    Paused,
}

#[derive(Default)]
pub(super) struct Watch {
    raised: [bool; 5],
    /// When each run started, and the samples that it has counted.
    runs: [Option<(i64, u32)>; 5],
    /// `None` before the first step.
    blind: Option<bool>,
    /// What was last reported; `None` until the first sight.
    said_blind: Option<bool>,
    inhibited: bool,
    disabled: bool,
    /// By response: when it is due, its request, and what becomes of that in this step.
    responses: Vec<(Option<i64>, Request, Option<&'static str>)>,
    news: Vec<String>,
}

/// A tick, an action and its argument.
pub(super) type Taking = (i64, usize, usize);

impl Watch {
    pub fn new(monitor: &Monitor) -> Self {
        Self {
            disabled: monitor.disabled,
            responses: vec![Default::default(); monitor.responses.len()],
            ..Self::default()
        }
    }

    pub fn reads_as(&self, at_least: Option<usize>) -> Option<bool> {
        let Some(severity) = at_least else { return self.blind };
        let is_known = !self.disabled && (self.raised.contains(&true) || self.blind == Some(false) && !self.inhibited);
        is_known.then(|| self.raised[severity..].contains(&true))
    }
}

impl World<'_> {
    /// The value of one severity's own condition.
    fn condition(&self, monitor: &Monitor, severity: usize, raised: bool) -> Option<bool> {
        let first =
            monitor.guards.iter().position(|&guard| self.truth(guard) != Some(false)).unwrap_or(monitor.guards.len());
        let block = monitor.guards.get(first).is_none_or(|&guard| self.truth(guard).is_some()).then_some(first);
        let applying: Vec<_> =
            monitor.lines.iter().filter(|line| line.block.is_none() || line.block == block).collect();
        if monitor.subject.is_some_and(|subject| self.values[subject].is_none()) && !applying.is_empty() {
            return None;
        }
        let own = applying.iter().filter(|line| line.severity == severity).map(|line| {
            let (sign, a, b) = match line.test {
                Test::When(condition) => return self.truth(condition),
                Test::Bound(sign, a, b) => (sign, a, b),
                Test::Follows(sign, edge) => (sign, real(self.values[edge]?), 0.0),
            };
            let (x, h) =
                (real(self.values[monitor.subject?]?), if raised { monitor.hysteresis[severity] } else { 0.0 });
            Some(match sign {
                "outside" => x < a + h || x > b - h,
                "inside" => a - h <= x && x <= b + h,
                ">" | ">=" => holds(sign, x.partial_cmp(&(a - h))?),
                "<" | "<=" => holds(sign, x.partial_cmp(&(a + h))?),
                _ => holds(sign, x.partial_cmp(&a)?),
            })
        });
        own.fold(block.map(|_| false), or)
    }

    pub(super) fn monitor(&mut self, index: usize, monitor: &Monitor, orders: Vec<&str>) {
        let mut watch = std::mem::take(&mut self.watches[index]);
        if let Some(order) =
            orders.iter().rfind(|order| **order != "reset").filter(|order| watch.disabled != (**order == "disable"))
        {
            watch.disabled ^= true;
            watch.news.push(format!("{order}d"));
        }
        watch.news.extend(orders.contains(&"reset").then(|| "reset".into()));
        if watch.inhibited != monitor.inhibit.is_some_and(|cause| self.truth(cause) == Some(true)) {
            watch.inhibited ^= true;
            watch.news.push(if watch.inhibited { "inhibited" } else { "uninhibited" }.into());
        }
        let muted = watch.disabled.then_some("disabled").or(watch.inhibited.then_some("inhibited"));

        let (before, mut blind, mut so_far, mut reached, mut stale) =
            (watch.raised, false, Some(false), [None; 5], false);
        for severity in (0..5).rev().filter(|severity| monitor.lines.iter().any(|line| line.severity == *severity)) {
            so_far = or(so_far, self.condition(monitor, severity, before[severity]));
            let conditions = monitor.lines.iter().filter(|line| line.severity == severity);
            let conditions = conditions
                .filter_map(|line| if let Test::When(id) | Test::Follows(_, id) = line.test { Some(id) } else { None });
            stale |= conditions.chain(monitor.subject).chain(monitor.guards.clone()).any(|id| self.is_stale(id));
            (blind, reached[severity]) = (blind || so_far.is_none(), so_far);

            let (run, raised) = (&mut watch.runs[severity], &mut watch.raised[severity]);
            *raised &= !(monitor.latch[severity] && orders.contains(&"reset") && so_far == Some(false));
            if so_far == Some(*raised)
                || so_far.is_none() && stale
                || muted.is_some()
                || *raised && monitor.latch[severity]
            {
                *run = None;
            } else if so_far.is_some() && monitor.subject.is_none_or(|subject| self.known_sample(subject).is_some()) {
                let (start, samples) = run.get_or_insert((self.now, 0));
                let complete = match if *raised { monitor.clear[severity] } else { monitor.persist[severity] } {
                    Wait::Ticks(ticks) => self.now - *start >= ticks,
                    Wait::Samples(count, of) => {
                        *samples += u32::from(self.known_sample(of).is_some());
                        *samples >= count
                    }
                };
                if complete {
                    (*run, *raised) = (None, !*raised);
                }
            }
        }

        if watch.said_blind == Some(!blind) && muted.is_none() {
            watch.news.push(if blind { "blind" } else { "sighted" }.into());
            watch.said_blind = Some(blind);
        }
        watch.said_blind = watch.said_blind.or((!blind).then_some(false));
        let was_blind = watch.blind.replace(blind) == Some(true);
        let state = |raised: [bool; 5]| raised.iter().rposition(|it| *it).map_or("nominal", |it| SEVERITIES[it]);
        if state(before) != state(watch.raised) {
            watch.news.push(format!("alarm {} -> {}", state(before), state(watch.raised)));
        }
        for (&Response { on, severity, delay, .. }, (due, request, outcome)) in
            monitor.responses.iter().zip(&mut watch.responses)
        {
            let [was, is] = [(before, was_blind), (watch.raised, blind)].map(|(raised, blind)| match on {
                "raised" => raised[severity],
                "released" => !raised[severity],
                "nominal" => raised == [false; 5],
                _ => blind,
            });
            if was != is {
                (*due, *request) = (is.then_some(self.now + delay), Request::None);
            }
            match (due.take_if(|due| *due == self.now).is_some(), *request, muted) {
                (true, ..) if monitor.shadow => *outcome = Some("shadow"),
                (true, _, Some(_)) => (*request, *outcome) = (Request::Paused, muted),
                (true, ..) => *request = Request::New,
                (_, Request::Waiting, Some(_)) => *request = Request::Paused,
                (_, Request::Paused, None) if on != "raised" || reached[severity] == Some(true) => {
                    *request = Request::New
                }
                _ => {}
            }
        }
        self.watches[index] = watch;
    }

    /// Why an action cannot be taken now, if it cannot. `rivals` are those taken in this step.
    fn obstacle(&self, action: usize, argument: usize, rivals: &[Taking]) -> Option<&'static str> {
        let own = &self.policy.actions[action];
        let ages: Vec<_> =
            self.taken.iter().filter(|it| (it.1, it.2) == (action, argument)).map(|it| self.now - it.0).collect();
        let names = |a: usize, b: usize, same: bool| {
            self.policy.actions[a].conflict.is_some_and(|(other, only_same)| other == b && (same || !only_same))
        };
        let conflicts = |&(_, other, its): &Taking| {
            (other, its) != (action, argument)
                && (names(action, other, its == argument) || names(other, action, its == argument))
        };
        [
            ("guard", own.requires.is_some_and(|guard| self.truth(guard) != Some(true))),
            ("cooldown", ages.iter().any(|age| *age < own.cooldown)),
            (
                "budget",
                own.budget.is_some_and(|(count, ticks)| ages.iter().filter(|age| **age < ticks).count() >= count),
            ),
            ("irreversible", own.irreversible && own.budget.is_none() && !ages.is_empty()),
            ("conflict", rivals.iter().any(conflicts)),
        ]
        .into_iter()
        .find_map(|(reason, applies)| applies.then_some(reason))
    }

    /// Decides on every request, and then writes the step's events.
    pub(super) fn arbitrate(&mut self) {
        let mut all: Vec<_> = self
            .policy
            .monitors
            .iter()
            .enumerate()
            .flat_map(|(index, it)| {
                it.responses.iter().enumerate().map(move |(number, response)| (index, number, *response))
            })
            .collect();
        all.sort_by_key(|(.., it)| {
            Reverse((
                it.action.map(|action| self.policy.actions[action].priority),
                (it.on == "raised").then_some(it.severity),
            ))
        });
        let earlier = self.taken.len();
        for (index, number, Response { action, argument, .. }) in all {
            let request = self.watches[index].responses[number].1;
            if matches!(request, Request::New | Request::Waiting) {
                let obstacle = action.and_then(|action| self.obstacle(action, argument, &self.taken[earlier..]));
                self.taken.extend(action.filter(|_| obstacle.is_none()).map(|action| (self.now, action, argument)));
                let (_, next, outcome) = &mut self.watches[index].responses[number];
                *next = if matches!(obstacle, Some("guard" | "cooldown")) { Request::Waiting } else { Request::None };
                *outcome = (*next != request).then_some(obstacle.unwrap_or("taken"));
            }
        }
        for (monitor, watch) in self.policy.monitors.iter().zip(&mut self.watches) {
            let outcomes =
                monitor.responses.iter().zip(&mut watch.responses).filter_map(|(response, (.., outcome))| {
                    let call = format!(
                        "{}({})",
                        response.action.map_or("act".into(), |index| format!("safe{index}")),
                        response.argument
                    );
                    outcome.take().map(|outcome| {
                        if outcome == "taken" { format!("action {call}") } else { format!("withheld {call} {outcome}") }
                    })
                });
            self.events.extend(
                watch.news.drain(..).chain(outcomes).map(|what| format!("{} {} {what}", self.now * TICK, monitor.name)),
            );
        }
    }
}
