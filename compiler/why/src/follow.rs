//! Takes one monitor through the steps that an engine traced, and remembers how it came to stand as it does.

use std::collections::{BTreeMap, VecDeque};

use adp_embedded::monitor::{self, Change, Order, Signals, Test};
use adp_embedded::{NEVER, Node, NodeId, Op, Time, Value};
use adp_runtime::program::{Monitor, Term};
use adp_runtime::report::Kept;
use adp_runtime::{Artefact, Events, Program, Traces};

use crate::runs::Runs;
use crate::{Error, Probe, channels_under, reading};

/// Where the nodes that bear on a monitor are among the traces.
pub(crate) struct Slots {
    values: BTreeMap<NodeId, usize>,
    /// The column that tells whether a node is stale.
    stale: BTreeMap<NodeId, usize>,
    /// The channels under the monitor, each with its reading.
    pub channels: Vec<(NodeId, Term)>,
}

impl Slots {
    /// Also gives the program with those traces.
    pub fn new(program: &Program, index: usize) -> Result<(Self, Artefact), Error> {
        let (monitor, mut probe) = (&program.monitors[index], Probe::new(program));
        let channels: Vec<_> =
            channels_under(program, monitor).into_iter().map(|it| (it, reading(program, it))).collect();
        let read = || channels.iter().map(|(_, term)| term.node).chain(monitor.causes.iter().copied());
        let clauses = monitor.story.lines.iter().flat_map(|line| &line.clauses);
        let shown =
            clauses.flat_map(|it| [it.truth, it.left.node].into_iter().chain(it.right.iter().map(|it| it.1.node)));
        let guards =
            monitor.calls.iter().filter_map(|call| program.commands[call.command? as usize].safeguards.requires);
        let all = monitor::operands(monitor).chain(shown).chain(guards).chain(read());
        let values =
            all.chain(monitor.story.subject.iter().map(|it| it.node)).map(|node| (node, probe.trace(node))).collect();

        let tests =
            monitor.lines.iter().filter_map(|it| if let Test::Holds([node, _]) = it.test { Some(node) } else { None });
        let judged = monitor.subject.map(|it| it.node).into_iter().chain(monitor.guards.iter().copied()).chain(tests);
        let stale = judged.chain(read()).map(|node| {
            let stale = probe.add(Node::new(Op::Stale, &[node]));
            (node, probe.trace(stale))
        });
        let stale = stale.collect();
        Ok((Self { values, stale, channels }, probe.finish()?))
    }
}

/// The traced values in one step.
#[derive(Clone)]
pub(crate) struct Scene<'a> {
    slots: &'a Slots,
    values: Vec<Value>,
    sampled: Vec<bool>,
    /// The severities that were raised when the step began.
    pub raised: [bool; 5],
}

impl Signals for Scene<'_> {
    fn value(&self, node: NodeId) -> Value {
        self.slots.values.get(&node).map_or(Value::UNKNOWN, |&column| self.values[column])
    }

    fn sampled(&self, node: NodeId) -> bool {
        self.slots.values.get(&node).is_some_and(|&column| self.sampled[column])
    }

    fn stale(&self, node: NodeId) -> bool {
        self.slots.stale.get(&node).is_some_and(|&column| self.values[column].as_truth() == Some(true))
    }
}

/// When a channel last had a sample, and a valid one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Age {
    pub sample: Option<Time>,
    pub valid: Option<Time>,
}

/// What the engine said of a response.
#[derive(Clone, Default)]
pub(crate) struct Outcomes {
    pub last: Option<Kept>,
    pub taken: u64,
}

pub(crate) struct Follower<'a> {
    pub program: &'a Program,
    pub monitor: &'a Monitor,
    pub index: usize,
    pub slots: &'a Slots,
    pub scene: Scene<'a>,
    /// The step in which the state last rose, if it was at the present time.
    pub risen: Option<Scene<'a>>,
    pub runs: Runs<'a>,
    pub now: Time,
    pub ages: Vec<Age>,
    pub outcomes: Vec<Outcomes>,
    /// The last alarm that rose, and the last that fell if that came later.
    pub alarms: [Option<Kept>; 2],
    pub last_reset: Option<Time>,
    state: Vec<u64>,
    deadline: Time,
    orders: VecDeque<(Time, Order)>,
}

impl<'a> Follower<'a> {
    pub fn new(program: &'a Program, index: usize, slots: &'a Slots) -> Self {
        let (monitor, columns) = (&program.monitors[index], program.traces.len());
        let mut state = vec![0; monitor::state_words(monitor)];
        Self {
            program,
            monitor,
            index,
            slots,
            scene: Scene {
                slots,
                values: vec![Value::UNKNOWN; columns],
                sampled: vec![false; columns],
                raised: [false; 5],
            },
            risen: None,
            runs: Runs::new(monitor, &mut state),
            now: Time::MIN,
            ages: vec![Age::default(); slots.channels.len()],
            outcomes: vec![Outcomes::default(); monitor.calls.len()],
            alarms: [None, None],
            last_reset: None,
            state,
            deadline: NEVER,
            orders: VecDeque::new(),
        }
    }

    /// Takes the traces and the events of the same frames.
    pub fn take(&mut self, traces: &Traces, events: &Events) {
        for event in events.iter().filter(|event| event.monitor == self.index) {
            match event.change {
                Change::Enabled => self.orders.push_back((event.time, Order::Enable)),
                Change::Disabled => self.orders.push_back((event.time, Order::Disable)),
                Change::Reset => {
                    self.orders.push_back((event.time, Order::Reset));
                    self.last_reset = Some(event.time);
                }
                Change::Alarm { from, to, .. } if to > from => self.alarms = [Some(Kept::new(&event)), None],
                Change::Alarm { .. } => self.alarms[1] = Some(Kept::new(&event)),
                Change::Action { response } | Change::Withheld { response, .. } => {
                    let outcomes = &mut self.outcomes[usize::from(response)];
                    outcomes.last = Some(Kept::new(&event));
                    outcomes.taken += u64::from(matches!(event.change, Change::Action { .. }));
                }
                _ => {}
            }
        }
        let mut points = vec![0; traces.columns.len()];
        for (row, &time) in (0..).zip(&traces.times) {
            self.wait(time);
            for (at, (column, point)) in traces.columns.iter().zip(&mut points).enumerate() {
                if column.rows.get(*point) == Some(&row) {
                    (self.scene.values[at], self.scene.sampled[at]) = (column.value(*point), column.is_sample[*point]);
                    *point += 1;
                }
            }
            for ((_, term), age) in self.slots.channels.iter().zip(&mut self.ages) {
                if self.scene.sampled(term.node) {
                    let is_valid = self.scene.value(term.node).is_known();
                    *age = Age { sample: Some(time), valid: if is_valid { Some(time) } else { age.valid } };
                }
            }
            self.step(time);
        }
    }

    /// Brings it to a time after the last trace.
    pub fn end(&mut self, time: Time) {
        self.wait(time);
        if self.now < time || !self.orders.is_empty() {
            self.step(time);
        }
    }

    /// Takes the deadlines and the orders before a time.
    fn wait(&mut self, until: Time) {
        loop {
            let next = self.orders.front().map_or(NEVER, |(time, _)| *time).min(self.deadline);
            if next >= until {
                return;
            }
            self.step(next);
        }
    }

    fn step(&mut self, now: Time) {
        while let Some((_, order)) = self.orders.pop_front_if(|(time, _)| *time <= now) {
            monitor::order(&mut self.state, order);
        }
        if std::mem::replace(&mut self.now, now) != now {
            self.risen = None;
        }
        let before = self.runs.status.state;
        self.scene.raised = self.runs.raised();
        self.deadline = monitor::step(self.monitor, &mut self.state, &self.scene, now).at;
        // What became of the actions is known from the engine, which has the arbiter.
        monitor::report(&mut self.state, self.monitor.calls.len(), |_| {});
        self.runs.note(self.monitor, &mut self.state, &self.scene, now);
        if self.runs.status.state > before {
            self.risen = Some(self.scene.clone());
        }
        self.scene.sampled.fill(false);
    }
}
