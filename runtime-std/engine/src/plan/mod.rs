//! A program cut into tasks, with the lists that say what wakes what.

mod fuse;
mod lists;

use std::sync::Arc;

use adp_embedded::monitor::{self, Test};
use adp_embedded::op::Class;
use adp_embedded::value::{Kind, key_real, real_key};
use adp_embedded::{NodeId, Time};
use adp_program::{Monitor, Program, Walker};

use self::lists::Lists;
use crate::formula::{EXACT, Formula, Kernels};

/// A task's place in [`Plan::tasks`]. A task reads only what earlier ones write.
pub(crate) type TaskId = u32;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    Formula {
        index: u32,
        output: NodeId,
    },
    /// A function of the past, and which of the stepper's states is its own.
    Past {
        node: NodeId,
        state: u32,
    },
    /// A monitor, and where its words start.
    Monitor {
        index: u32,
        state: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Reader {
    pub task: TaskId,
    /// Whether any change of value matters to it, and not only the crossing of a cut.
    pub any_change: bool,
}

/// Channels with the same time to go stale share a timer, so that renewing one costs a store.
#[derive(Debug)]
pub(crate) struct Cohort {
    pub timeout: Time,
    pub channels: Vec<NodeId>,
}

/// The most channels in a cohort, all of which are looked at when its timer is due.
const COHORT_SIZE: usize = 64;

/// A program ready to run. It never changes, so many engines on many threads can share it.
#[derive(Debug)]
pub struct Plan {
    pub(crate) program: Arc<Program>,
    pub(crate) kernels: Box<dyn Kernels>,
    pub(crate) formulas: Vec<Formula>,
    pub(crate) tasks: Vec<Task>,
    pub(crate) monitor_words: usize,
    pub(crate) is_int: Vec<bool>,
    /// By node: the tasks that read it.
    pub(crate) readers: Lists<Reader>,
    /// By node: the reals at which some comparison with it changes its answer. A cut belongs to the side above it.
    cuts: Lists<f64>,
    /// By node, for the operands of monitors and of functions of the past: the channels under it.
    pub(crate) under: Lists<NodeId>,
    /// By task: the channels whose samples it may ask for.
    pub(crate) counted: Lists<NodeId>,
    /// By task: its inputs and its counted channels.
    pub(crate) pulls: Lists<NodeId>,
    /// By channel: the reverse of `counted`.
    pub(crate) counters: Lists<TaskId>,
    /// By channel: the tasks to which its staleness matters.
    pub(crate) watchers: Lists<TaskId>,
    pub(crate) cohorts: Vec<Cohort>,
    /// By channel.
    pub(crate) cohort_of: Vec<Option<u32>>,
}

/// The pairs from which the plan's lists are made.
#[derive(Default)]
struct Wiring {
    readers: Vec<(NodeId, Reader)>,
    cuts: Vec<(NodeId, f64)>,
    /// A task, and an operand whose staleness matters to it.
    watches: Vec<(TaskId, NodeId)>,
    /// A task, and an operand whose samples it may ask for.
    counts: Vec<(TaskId, NodeId)>,
}

impl Wiring {
    fn read(&mut self, task: TaskId, node: NodeId, any_change: bool) {
        self.readers.push((node, Reader { task, any_change }));
    }

    /// A real's key or an integer, from which on an answer differs. Those that no value reaches are dropped.
    fn cut(&mut self, node: NodeId, key: i64, int: bool) {
        let real = if int { key as f64 } else { key_real(key) };
        self.cuts.extend((key != i64::MIN && !real.is_nan()).then_some((node, real)));
    }

    fn formula(&mut self, task: TaskId, formula: &Formula) {
        for (node, against) in fuse::uses(formula) {
            self.read(task, node, against.is_none());
            for key in against.map(real_key).into_iter().flat_map(|key| [key, key + 1]) {
                self.cut(node, key, false);
            }
        }
    }

    fn monitor(&mut self, task: TaskId, monitor: &Monitor) {
        for node in monitor::operands(monitor) {
            self.read(task, node, false);
            self.watches.push((task, node));
        }
        self.counts.extend(monitor::counted(monitor).map(|node| (task, node)));
        monitor.guards.iter().for_each(|&guard| self.read(task, guard, true));
        for line in &monitor.lines {
            match (line.test, monitor.subject) {
                (Test::Holds(node), _) => self.read(task, node, true),
                (Test::Bound { normal, raised, .. }, Some(subject)) => {
                    for key in [normal, raised].into_iter().flat_map(|range| [range.low, range.high.saturating_add(1)])
                    {
                        self.cut(subject.node, key, subject.int);
                    }
                }
                (Test::Bound { .. }, None) => {}
            }
        }
    }
}

impl Plan {
    /// Plans a program, and has `compile` turn its formulas into kernels.
    pub fn new<E>(
        program: Arc<Program>,
        compile: impl FnOnce(&[Formula]) -> Result<Box<dyn Kernels>, E>,
    ) -> Result<Self, E> {
        let (nodes, channels, kept) = (&program.nodes, program.channels.len(), fuse::kept(&program));
        let (mut tasks, mut formulas, mut wiring) = (Vec::new(), Vec::new(), Wiring::default());
        let (mut pasts, mut monitor_words) = (0, 0);
        for (id, node) in (0..).zip(nodes) {
            let task = tasks.len() as TaskId;
            match node.op.info().class {
                Class::Pure if kept[id as usize] => {
                    tasks.push(Task::Formula { index: formulas.len() as u32, output: id });
                    let formula = fuse::formula(nodes, &kept, id);
                    wiring.formula(task, &formula);
                    formulas.push(formula);
                }
                Class::Sampled | Class::Clocked => {
                    tasks.push(Task::Past { node: id, state: pasts });
                    pasts += 1;
                    wiring.read(task, node.args[0], true);
                    wiring.watches.push((task, node.args[0]));
                    wiring.counts.push((task, node.args[0]));
                }
                _ => {}
            }
        }
        for (index, monitor) in (0..).zip(&program.monitors) {
            wiring.monitor(tasks.len() as TaskId, monitor);
            tasks.push(Task::Monitor { index, state: monitor_words as u32 });
            monitor_words += monitor::state_words(monitor);
        }

        let (mut walker, mut walked, mut under) = (Walker::new(nodes), vec![false; nodes.len()], Vec::new());
        for &(_, node) in
            wiring.watches.iter().filter(|(_, node)| !std::mem::replace(&mut walked[*node as usize], true))
        {
            under.extend(
                walker.under([node]).iter().filter(|&&it| (it as usize) < channels).map(|&channel| (node, channel)),
            );
        }
        let under = Lists::new(nodes.len(), under);
        let to_channels = |pairs: &[(TaskId, NodeId)]| -> Vec<(TaskId, NodeId)> {
            pairs.iter().flat_map(|&(task, node)| under[node].iter().map(move |&channel| (task, channel))).collect()
        };
        let reversed = |pairs: &[(u32, u32)]| pairs.iter().map(|&(a, b)| (b, a)).collect();
        let counted = to_channels(&wiring.counts);
        let pulls =
            wiring.readers.iter().map(|(node, reader)| (reader.task, *node)).chain(counted.iter().copied()).collect();
        let (cohorts, cohort_of) = cohorts(&program);
        Ok(Self {
            kernels: compile(&formulas)?,
            is_int: nodes.iter().map(|node| node.op.info().result == Kind::Int).collect(),
            readers: Lists::new(nodes.len(), wiring.readers),
            cuts: Lists::new(nodes.len(), wiring.cuts),
            pulls: Lists::new(tasks.len(), pulls),
            counters: Lists::new(channels, reversed(&counted)),
            watchers: Lists::new(channels, reversed(&to_channels(&wiring.watches))),
            counted: Lists::new(tasks.len(), counted),
            under,
            cohorts,
            cohort_of,
            formulas,
            tasks,
            monitor_words,
            program,
        })
    }

    /// The program that it runs.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The reals around a node's `value` that no comparison with a constant tells from it.
    #[inline]
    pub(crate) fn band(&self, node: NodeId, value: f64) -> Band {
        let cuts = &self.cuts[node];
        let above = cuts.partition_point(|&cut| cut <= value);
        let low = above.checked_sub(1).map_or(f64::NEG_INFINITY, |below| cuts[below]);
        let high = cuts.get(above).map_or(f64::INFINITY, |cut| cut.next_down());
        let band = if self.is_int[node as usize] {
            Band { low: low.max(-EXACT), high: high.min(EXACT) }
        } else {
            Band { low, high }
        };
        if band.contains(value) { band } else { Band::EMPTY }
    }
}

/// Reals from `low` to `high`, both included. NaN is in no band.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band {
    pub low: f64,
    pub high: f64,
}

impl Band {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };
    pub const KNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    #[inline(always)]
    pub fn contains(self, value: f64) -> bool {
        (self.low <= value) & (value <= self.high)
    }
}

/// The cohorts, by rising timeout, and each channel's.
fn cohorts(program: &Program) -> (Vec<Cohort>, Vec<Option<u32>>) {
    let timeouts = program.nodes.iter().take(program.channels.len()).map(|node| node.imm);
    let mut timed: Vec<(Time, NodeId)> = timeouts.zip(0..).filter(|(timeout, _)| *timeout != 0).collect();
    timed.sort_unstable();
    let (mut cohorts, mut cohort_of) = (Vec::new(), vec![None; program.channels.len()]);
    for members in timed.chunk_by(|a, b| a.0 == b.0).flat_map(|same| same.chunks(COHORT_SIZE)) {
        members.iter().for_each(|(_, channel)| cohort_of[*channel as usize] = Some(cohorts.len() as u32));
        cohorts.push(Cohort { timeout: members[0].0, channels: members.iter().map(|(_, channel)| *channel).collect() });
    }
    (cohorts, cohort_of)
}
