//! Monitors, the arbiter of their actions, and their events.

use adp_embedded::monitor::{self, Order, Signals, Status};
use adp_embedded::{NEVER, NodeId, Time, Wake, arbiter};

use super::{Feed, Live, Stepper, View};
use crate::event::{Cause, Events};
use crate::plan::Plan;

impl Stepper {
    pub fn status(&self, plan: &Plan, index: usize) -> Status {
        monitor::status(&self.monitors[plan.monitor_places[index]..])
    }

    /// Has the step at `time` carry out an order; or the first step, if that is still to come.
    pub fn order(&mut self, plan: &Plan, time: Time, index: usize, order: Order, events: &mut Events) {
        self.advance(plan, time, &mut Live, events);
        monitor::order(&mut self.monitors[plan.monitor_places[index]..], order);
        if self.started {
            self.timers.arm(plan.monitor_tasks[index], time);
        }
    }

    /// What a monitor reads, and its state.
    #[inline]
    pub fn monitor<'a>(&'a mut self, plan: &'a Plan, index: u32) -> (View<'a>, &'a mut [u64]) {
        let (view, memory) = self.parts(plan);
        (view, &mut memory.monitors[plan.monitor_places[index as usize]..])
    }

    #[inline(never)]
    pub(super) fn run_monitor(&mut self, plan: &Plan, index: u32, output: Option<NodeId>, now: Time) -> Wake {
        let (view, state) = self.monitor(plan, index);
        let wake = monitor::step(&plan.program.monitors[index as usize], state, &view, now);
        let (has_news, is_claiming) = (monitor::has_news(state), monitor::is_claiming(state));
        if let Some(output) = output {
            let outputs = monitor::outputs(state);
            self.publish(plan, output, outputs);
        }
        if has_news {
            self.news.push(index);
        }
        if is_claiming && !plan.claims[index].is_empty() {
            self.claims.extend(&plan.claims[index]);
            self.woken.insert(plan.arbiter());
        }
        wake
    }

    pub(super) fn arbitrate(&mut self, plan: &Plan, now: Time) -> Wake {
        let (mut claims, mut news, mut again) =
            (std::mem::take(&mut self.claims), std::mem::take(&mut self.news), NEVER);
        let ((view, memory), mut taken) = (self.parts(plan), Vec::new());
        claims.retain(|&claim| {
            let (index, response) = plan.program.claims[claim as usize];
            let state = &mut memory.monitors[plan.monitor_places[index as usize]..];
            let call = &plan.program.monitors[index as usize].calls[usize::from(response)];
            let Some(number) = call.command.filter(|_| monitor::is_claiming(state)) else { return false };
            let (command, place) =
                (&plan.program.commands[number as usize], |number: u32| plan.command_places[number as usize]);
            let conflicted = command.conflicts.iter().any(|&other| arbiter::is_taken(&memory.commands[place(other)..]));
            let own = &mut memory.commands[place(number)..place(number + 1)];
            again =
                again.min(arbiter::decide(&command.safeguards, own, (state, response.into()), conflicted, &view, now));
            taken.extend(arbiter::is_taken(own).then(|| place(number)));
            news.extend(monitor::has_news(state).then_some(index));
            true
        });
        taken.into_iter().for_each(|place| arbiter::close(&mut memory.commands[place..]));
        news.sort_unstable();
        (self.claims, self.news) = (claims, news);
        Wake::at(again)
    }

    /// Ends a step with the events of the monitors that have any, in order.
    #[inline]
    pub(super) fn report(&mut self, plan: &Plan, now: Time, feed: &mut impl Feed, events: &mut Events) {
        for next in 0..self.news.len() {
            let index = self.news[next];
            let spec = &plan.program.monitors[index as usize];
            spec.causes.iter().for_each(|&node| feed.pull(self, node));
            feed.report_before(index, events);
            let (view, state) = self.monitor(plan, index);
            monitor::report(state, spec.calls.len(), |change| {
                let causes = spec
                    .causes
                    .iter()
                    .map(|&node| Cause { value: view.value(node), stale: view.is_stale_itself(node) });
                events.push(now, index, change, causes);
            });
        }
        self.news.clear();
    }
}
