//! The one stepper. It owns time, staleness and all state, and runs the tasks that a step wakes, in order.

mod agenda;
mod channels;
pub(crate) mod rings;
pub(crate) mod saved;

use adp_embedded::monitor::{self, Change, Signals, Status};
use adp_embedded::op::Class;
use adp_embedded::past::{self, Operand};
use adp_embedded::{NodeId, Time, Value, Wake};

use self::agenda::{Timers, Woken};
pub(crate) use self::channels::Channel;
use crate::event::{Cause, Events};
use crate::formula::Slot;
use crate::input::Sample;
use crate::plan::{Band, Plan, Task, TaskId};

/// What knows the frames ahead, if anything does. The slots of nodes that it holds as columns are behind until pulled.
pub(crate) trait Feed {
    /// Whether a task's results have been computed ahead, so that it must not run.
    fn covers(&self, task: TaskId) -> bool;
    /// Brings a node's slot up to the present step.
    fn pull(&mut self, stepper: &mut Stepper, node: NodeId);
    /// Undertakes to wake a task at the next sample of any of these channels that it holds.
    fn wake_on_sample(&mut self, task: TaskId, channels: &[NodeId]);
}

/// No feed: every sample is given to the stepper.
pub(crate) struct Live;

impl Feed for Live {
    #[inline]
    fn covers(&self, _: TaskId) -> bool {
        false
    }

    #[inline]
    fn pull(&mut self, _: &mut Stepper, _: NodeId) {}

    #[inline]
    fn wake_on_sample(&mut self, _: TaskId, _: &[NodeId]) {}
}

#[derive(Debug)]
pub(crate) struct Stepper {
    /// The time of the last frame.
    pub now: Option<Time>,
    /// The number of the step that is being prepared or taken.
    pub step: u64,
    pub slots: Vec<Slot>,
    pub channels: Vec<Channel>,
    /// The state of each function of the past. They are separate because windows of a duration grow.
    pub pasts: Vec<Vec<u64>>,
    monitors: Vec<u64>,
    /// By task: whether it has asked for the next sample.
    pub hungry: Vec<bool>,
    pub woken: Woken,
    /// One for each task, then one for each cohort.
    pub timers: Timers,
    changes: Vec<Change>,
}

impl Stepper {
    pub fn new(plan: &Plan) -> Self {
        let nodes = &plan.program.nodes;
        let slots = nodes.iter().zip(&plan.is_int).map(|(node, &int)| match node.op.info().class {
            Class::Constant => Slot::new(Value::int(node.imm), int),
            _ => Slot::UNKNOWN,
        });
        let pasts = plan.tasks.iter().filter_map(|task| match task {
            Task::Past { node, .. } => Some(rings::start(&nodes[*node as usize])),
            _ => None,
        });
        Self {
            now: None,
            step: 1,
            slots: slots.collect(),
            channels: vec![Channel::NEW; plan.program.channels.len()],
            pasts: pasts.collect(),
            monitors: vec![0; plan.monitor_words],
            hungry: vec![false; plan.tasks.len()],
            woken: Woken::new(plan.tasks.len()),
            timers: Timers::new(plan.tasks.len() + plan.cohorts.len()),
            changes: Vec::new(),
        }
    }

    pub fn statuses(&self, plan: &Plan) -> Vec<Status> {
        let status = |task: &Task| match task {
            Task::Monitor { state, .. } => Some(monitor::status(&self.monitors[*state as usize..])),
            _ => None,
        };
        plan.tasks.iter().filter_map(status).collect()
    }

    /// Takes the deadlines before a frame, the frame, and the steps that follow it at the same time.
    #[inline]
    pub fn frame(
        &mut self,
        plan: &Plan,
        time: Time,
        samples: &[(u32, Sample)],
        feed: &mut impl Feed,
        events: &mut Events,
    ) {
        if self.now.replace(time).is_none() {
            self.channels.iter_mut().for_each(|channel| channel.last_valid = time);
            self.wake_all(plan, time);
        }
        while self.timers.next() < time {
            self.take_step(plan, self.timers.next(), feed, events);
        }
        samples.iter().for_each(|&(channel, sample)| self.sample(plan, channel, sample, time));
        self.take_step(plan, time, feed, events);
        while self.timers.next() == time {
            self.take_step(plan, time, feed, events);
        }
    }

    /// Has the step at `time` look at every channel and run every task.
    fn wake_all(&mut self, plan: &Plan, time: Time) {
        (0..plan.tasks.len()).for_each(|task| self.woken.insert(task as TaskId));
        (0..plan.cohorts.len()).for_each(|cohort| self.timers.arm((plan.tasks.len() + cohort) as u32, time));
    }

    /// One step, whose samples have been applied.
    #[inline]
    pub fn take_step(&mut self, plan: &Plan, now: Time, feed: &mut impl Feed, events: &mut Events) {
        while let Some(timer) = self.timers.pop(now) {
            match (timer as usize).checked_sub(plan.tasks.len()) {
                Some(cohort) => self.age(plan, cohort, now),
                None => self.woken.insert(timer),
            }
        }
        while let Some(task) = self.woken.pop() {
            if !feed.covers(task) {
                self.run(plan, task, now, feed, events);
            }
        }
        self.step += 1;
    }

    #[inline]
    pub fn wake_readers(&mut self, plan: &Plan, node: NodeId) {
        plan.readers[node].iter().for_each(|reader| self.woken.insert(reader.task));
    }

    fn run(&mut self, plan: &Plan, task: TaskId, now: Time, feed: &mut impl Feed, events: &mut Events) {
        plan.pulls[task].iter().for_each(|&node| feed.pull(self, node));
        let wake = match plan.tasks[task as usize] {
            Task::Formula { index, output } => {
                let before = self.slots[output as usize];
                plan.kernels.point(index as usize, &mut self.slots);
                if !before.is_same(self.slots[output as usize]) {
                    self.wake_readers(plan, output);
                }
                return;
            }
            Task::Past { node, state } => self.run_past(plan, node, state as usize, now),
            Task::Monitor { index, state } => self.run_monitor(plan, index, state as usize, now, feed, events),
        };
        self.timers.arm(task, wake.at);
        self.hungry[task as usize] = wake.on_sample;
        if wake.on_sample {
            let counted = &plan.counted[task];
            counted.iter().for_each(|&channel| self.channels[channel as usize].quiet = Band::EMPTY);
            feed.wake_on_sample(task, counted);
        }
    }

    #[inline]
    fn run_past(&mut self, plan: &Plan, id: NodeId, state: usize, now: Time) -> Wake {
        let node = &plan.program.nodes[id as usize];
        let (view, [input, ..]) =
            (View { plan, slots: &self.slots, channels: &self.channels, step: self.step }, node.args);
        let lapsed = view.any_channel(input, |channel| channel.lapsed_in == self.step);
        let operand =
            Operand { value: view.value(input), sampled: view.sampled(input), stale: view.stale(input), lapsed };
        let state = &mut self.pasts[state];
        rings::make_room(node, state);
        let (outputs, wake) = past::step(node, state, operand, now);
        for (id, value) in (id..).zip(outputs).take(node.op.info().outputs.into()) {
            let slot = Slot::new(value, plan.is_int[id as usize]);
            if !slot.is_same(std::mem::replace(&mut self.slots[id as usize], slot)) {
                self.wake_readers(plan, id);
            }
        }
        wake
    }

    #[inline]
    fn run_monitor(
        &mut self,
        plan: &Plan,
        index: u32,
        state: usize,
        now: Time,
        feed: &mut impl Feed,
        events: &mut Events,
    ) -> Wake {
        let spec = &plan.program.monitors[index as usize];
        let view = View { plan, slots: &self.slots, channels: &self.channels, step: self.step };
        let wake = monitor::step(spec, &mut self.monitors[state..], &view, now, |change| self.changes.push(change));
        if !self.changes.is_empty() {
            spec.causes.iter().for_each(|&node| feed.pull(self, node));
            for change in self.changes.drain(..) {
                let causes = spec.causes.iter().map(|&node| Cause {
                    value: self.slots[node as usize].value(plan.is_int[node as usize]),
                    stale: self.channels.get(node as usize).is_some_and(|channel| channel.stale),
                });
                events.push(now, index, change, causes);
            }
        }
        wake
    }
}

/// The graph as the shared logic asks about it.
struct View<'a> {
    plan: &'a Plan,
    slots: &'a [Slot],
    channels: &'a [Channel],
    step: u64,
}

impl View<'_> {
    #[inline]
    fn any_channel(&self, node: NodeId, test: impl Fn(&Channel) -> bool) -> bool {
        match self.channels.get(node as usize) {
            Some(channel) => test(channel),
            None => self.plan.under[node].iter().any(|&channel| test(&self.channels[channel as usize])),
        }
    }
}

impl Signals for View<'_> {
    #[inline]
    fn value(&self, node: NodeId) -> Value {
        self.slots[node as usize].value(self.plan.is_int[node as usize])
    }

    #[inline]
    fn sampled(&self, node: NodeId) -> bool {
        self.any_channel(node, |channel| channel.sampled_in == self.step)
    }

    #[inline]
    fn stale(&self, node: NodeId) -> bool {
        self.any_channel(node, |channel| channel.stale)
    }
}
