//! The one stepper. It owns time, staleness and all state, and runs the tasks that a step wakes, in order.

mod agenda;
pub(crate) mod carry;
mod channels;
pub(crate) mod graphs;
mod monitors;
pub(crate) mod rings;
pub(crate) mod saved;
mod traces;
mod waking;

use std::collections::BTreeSet;

use adp_embedded::monitor::Signals;
use adp_embedded::op::Class;
use adp_embedded::past::{self, Operand};
use adp_embedded::{NEVER, NodeId, Time, Value, Wake, model};

use self::agenda::{Bits, Timers, Woken};
pub(crate) use self::channels::{Age, Channel};
use crate::event::Events;
use crate::formula::Slot;
use crate::input::Sample;
use crate::plan::{Band, Plan, Task, TaskId};
use crate::rows::Rows;
use crate::simd::wide;
use crate::trace::Traces;

/// What knows the frames ahead, if anything does. The slots of nodes that it holds as columns are behind until pulled.
pub(crate) trait Feed {
    /// Whether there is anything to pull, or any sample that the stepper is not given.
    const HAS_COLUMNS: bool;

    /// Whether a task's results have been computed ahead, so that it must not run.
    fn covers(&self, task: TaskId) -> bool;
    /// Appends the events of such tasks that come before a monitor's in the present step.
    fn report_before(&mut self, monitor: u32, events: &mut Events);
    /// Brings a node's slot up to the present step.
    fn pull(&mut self, stepper: &mut Stepper, node: NodeId);
    /// Undertakes to wake a task at the next sample of any of these channels that it holds.
    fn wake_on_sample(&mut self, task: TaskId, channels: &[NodeId]);
}

/// No feed: every sample is given to the stepper.
pub(crate) struct Live;

impl Feed for Live {
    const HAS_COLUMNS: bool = false;

    #[inline]
    fn covers(&self, _: TaskId) -> bool {
        false
    }

    #[inline]
    fn report_before(&mut self, _: u32, _: &mut Events) {}

    #[inline]
    fn pull(&mut self, _: &mut Stepper, _: NodeId) {}

    #[inline]
    fn wake_on_sample(&mut self, _: TaskId, _: &[NodeId]) {}
}

#[derive(Clone, Debug)]
pub(crate) struct Stepper {
    /// The time of the last frame or order.
    pub now: Option<Time>,
    /// Whether there has been a frame.
    pub started: bool,
    /// Whether the slots are up to date, as they are after any frame.
    pub is_settled: bool,
    /// Whether it has been given an invalid sample since it was started or restored.
    pub has_had_invalid: bool,
    /// The number of the step that is being prepared or taken.
    pub step: u64,
    /// The last step in which anything went stale.
    lapsed_in: u64,
    pub slots: Vec<Slot>,
    pub channels: Vec<Channel>,
    /// By node; only those of channels and gates are used.
    pub ages: Vec<Age>,
    /// The state of each function of the past. They are separate because windows of a duration grow.
    pub pasts: Vec<Vec<u64>>,
    monitors: Vec<u64>,
    commands: Vec<u64>,
    /// By node: the last of its bands that was looked up. This is no state: it changes no result.
    bands: Vec<Band>,
    /// The tasks that have asked for the next sample.
    pub hungry: Bits,
    pub woken: Woken,
    /// One for each task, then one for each cohort.
    pub timers: Timers,
    /// By network: the samples that it has taken. Empty unless they are wanted.
    pub rows: Vec<Rows>,
    /// For each of the plan's runners.
    pub ahead: Vec<graphs::Ahead>,
    pub traces: Traces,
    /// By trace: the value of its last point.
    traced: Vec<Value>,
    /// The monitors that have something to report in this step.
    news: Vec<u32>,
    /// The claims that may have a request, by their places in the program's list.
    claims: BTreeSet<u32>,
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
            started: false,
            is_settled: false,
            has_had_invalid: false,
            ages: vec![Age::default(); nodes.len()],
            step: 1,
            lapsed_in: 0,
            slots: slots.collect(),
            channels: vec![Channel::NEW; plan.program.channels.len()],
            pasts: pasts.collect(),
            monitors: vec![0; plan.monitor_places[plan.program.monitors.len()]],
            commands: vec![0; plan.command_places[plan.program.commands.len()]],
            bands: vec![Band::EMPTY; nodes.len()],
            hungry: Bits::new(plan.tasks.len()),
            woken: Woken::new(plan.tasks.len()),
            timers: Timers::new(plan.tasks.len() + plan.cohorts.len()),
            rows: Vec::new(),
            ahead: vec![graphs::Ahead::default(); plan.runners.len()],
            traces: Traces::new(plan.program.traces.len()),
            traced: vec![Value::UNKNOWN; plan.program.traces.len()],
            news: Vec::new(),
            claims: BTreeSet::new(),
        }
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
        self.frame_of(plan, time, feed, events, |this| this.samples(plan, samples, time));
    }

    /// The same, where `apply` gives the frame's samples.
    #[inline]
    pub fn frame_of(
        &mut self,
        plan: &Plan,
        time: Time,
        feed: &mut impl Feed,
        events: &mut Events,
        apply: impl FnOnce(&mut Self),
    ) {
        if !std::mem::replace(&mut self.started, true) {
            self.channels.iter_mut().for_each(|channel| channel.last_valid = time);
            self.wake_all(plan, time);
        }
        self.advance(plan, time, feed, events);
        self.is_settled = true;
        apply(self);
        self.take_step(plan, time, feed, events);
        while self.timers.next() == time {
            self.take_step(plan, time, feed, events);
        }
    }

    /// Takes the deadlines before `time`.
    #[inline]
    fn advance(&mut self, plan: &Plan, time: Time, feed: &mut impl Feed, events: &mut Events) {
        self.now = Some(time);
        while self.timers.next() < time {
            self.take_step(plan, self.timers.next(), feed, events);
        }
    }

    /// Has the step at `time` look at every channel and run every task.
    fn wake_all(&mut self, plan: &Plan, time: Time) {
        (0..plan.tasks.len()).for_each(|task| self.woken.insert(task as TaskId));
        (0..=plan.cohorts.len()).for_each(|timer| self.timers.arm(plan.arbiter() + timer as u32, time));
    }

    /// One step, whose samples have been applied.
    #[inline(never)]
    pub fn take_step(&mut self, plan: &Plan, now: Time, feed: &mut impl Feed, events: &mut Events) {
        while let Some(timer) = self.timers.pop(now) {
            match (timer as usize).checked_sub(plan.tasks.len()) {
                Some(cohort) => self.age(plan, cohort, now),
                None => self.woken.insert(timer),
            }
        }
        // A task wakes only later ones.
        while let Some(word) = self.woken.next_word() {
            while let Some(task) = self.woken.pop(word) {
                if !feed.covers(task) {
                    self.run(plan, task, now, feed);
                }
            }
        }
        if !self.news.is_empty() {
            self.report(plan, now, feed, events);
        }
        self.step += 1;
    }

    #[inline(always)]
    fn run<F: Feed>(&mut self, plan: &Plan, task: TaskId, now: Time, feed: &mut F) {
        if F::HAS_COLUMNS {
            plan.pulls[task].iter().for_each(|&node| feed.pull(self, node));
        }
        let wake = match plan.tasks[task as usize] {
            Task::Formula { index, output } => {
                let before = self.slots[output as usize];
                plan.kernels.point(index as usize, &mut self.slots);
                return self.wake_changed(plan, output, before, self.slots[output as usize]);
            }
            Task::Past { node, state } if plan.program.nodes[node as usize].op.class() == Class::Sampled => {
                self.run_sampled(plan, node, state as usize, now)
            }
            Task::Past { node, state } => self.run_past(plan, node, state as usize, now),
            Task::Call { node: id } => {
                let (node, view) = (&plan.program.nodes[id as usize], self.parts(plan).0);
                let value = node.op.apply(node.args.map(|operand| view.value(operand)));
                return self.publish(plan, id, [value, Value::UNKNOWN]);
            }
            Task::Monitor { index, output } => self.run_monitor(plan, index, output, now),
            Task::Trace { index } => self.run_trace(plan, index as usize, now),
            Task::Arbiter => self.arbitrate(plan, now),
        };
        if wake.at != NEVER {
            self.timers.arm(task, wake.at);
        }
        // The channels of a task that was hungry already have no quiet band.
        if self.hungry.contains(task) != wake.on_sample {
            self.hungry.set(task, wake.on_sample);
            if wake.on_sample {
                plan.counted[task].iter().for_each(|&channel| self.channels[channel as usize].quiet = Band::EMPTY);
            }
        }
        if F::HAS_COLUMNS && wake.on_sample {
            feed.wake_on_sample(task, &plan.counted[task]);
        }
    }

    /// Most functions of the past are of this class, which has one operand and cares only when that goes stale.
    #[inline(always)]
    fn run_sampled(&mut self, plan: &Plan, id: NodeId, state: usize, now: Time) -> Wake {
        let (node, any_lapsed) = (&plan.program.nodes[id as usize], self.lapsed_in == self.step);
        let ((view, memory), input) = (self.parts(plan), node.args[0]);
        let lapsed = any_lapsed && view.lapsed(input);
        let operand = Operand { value: view.value(input), sampled: view.sampled(input), stale: false, lapsed };
        let state = &mut memory.pasts[state];
        rings::make_room(node, state);
        let outputs = past::step_sampled(node, state, &operand, now);
        self.publish(plan, id, outputs);
        Wake::ON_SAMPLE
    }

    #[inline(never)]
    fn run_past(&mut self, plan: &Plan, id: NodeId, state: usize, now: Time) -> Wake {
        let (node, (view, memory)) = (&plan.program.nodes[id as usize], self.parts(plan));
        let mut operands = [Operand::NONE; 3];
        for (operand, &input) in operands.iter_mut().zip(node.operands()) {
            let lapsed = view.lapsed(input);
            *operand =
                Operand { value: view.value(input), sampled: view.sampled(input), stale: view.stale(input), lapsed };
        }
        if plan.program.network(node).is_some_and(|network| network.tap.is_some()) {
            let outputs = graphs::step(plan, (node, state), (memory.pasts, memory.ahead), &operands, &view);
            self.publish(plan, id, outputs.unwrap_or([Value::UNKNOWN; 2]));
            return Wake::ON_SAMPLE;
        }
        let state = &mut memory.pasts[state];
        if let Some(network) = plan.program.network(node) {
            let stepped = wide(
                #[inline(always)]
                || model::step(&network.words, state, &operands, &view),
            );
            if let Some((is_first, rows)) = stepped.took.zip(self.rows.get_mut(node.imm as usize)) {
                rows.push(
                    now,
                    is_first,
                    plan.program.model_inputs(node).iter().map(|&input| self.slots[input as usize].real),
                );
            }
            self.publish(plan, id, stepped.outputs);
            return Wake::ON_SAMPLE;
        }
        rings::make_room(node, state);
        let stepped = past::step(node, state, &operands, now);
        self.publish(plan, id, stepped.outputs);
        if stepped.stale != self.ages[id as usize].stale {
            self.set_stale(plan, id, stepped.stale);
        }
        stepped.wake
    }

    /// What the shared logic reads, and what it writes.
    #[inline]
    fn parts<'a>(&'a mut self, plan: &'a Plan) -> (View<'a>, Memory<'a>) {
        let view = View { plan, slots: &self.slots, channels: &self.channels, ages: &self.ages, step: self.step };
        let Self { pasts, monitors, commands, ahead, .. } = self;
        (view, Memory { pasts, monitors, commands, ahead })
    }
}

struct Memory<'a> {
    pasts: &'a mut [Vec<u64>],
    monitors: &'a mut [u64],
    commands: &'a mut [u64],
    ahead: &'a mut [graphs::Ahead],
}

/// The graph as the shared logic asks about it.
pub(crate) struct View<'a> {
    plan: &'a Plan,
    slots: &'a [Slot],
    channels: &'a [Channel],
    ages: &'a [Age],
    step: u64,
}

impl View<'_> {
    /// Whether the node is a channel or a gate, and stale.
    #[inline]
    pub fn is_stale_itself(&self, node: NodeId) -> bool {
        self.ages[node as usize].stale
    }

    #[inline]
    fn lapsed(&self, node: NodeId) -> bool {
        self.any_age(node, |age| age.lapsed_in == self.step)
    }

    #[inline]
    fn any_age(&self, node: NodeId, test: impl Fn(&Age) -> bool) -> bool {
        self.plan.stalers[node].iter().any(|&staler| test(&self.ages[staler as usize]))
    }
}

impl Signals for View<'_> {
    #[inline]
    fn value(&self, node: NodeId) -> Value {
        self.slots[node as usize].value(self.plan.is_int[node as usize])
    }

    #[inline]
    fn sampled(&self, node: NodeId) -> bool {
        match self.channels.get(node as usize) {
            Some(channel) => channel.sampled_in == self.step,
            None => {
                self.plan.clocks[node].iter().any(|&channel| self.channels[channel as usize].sampled_in == self.step)
            }
        }
    }

    #[inline]
    fn stale(&self, node: NodeId) -> bool {
        self.any_age(node, |age| age.stale)
    }
}
