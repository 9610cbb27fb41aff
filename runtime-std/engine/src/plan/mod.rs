//! A program cut into tasks, with the lists that say what wakes what.

mod band;
mod flow;
mod fuse;
mod lists;
mod solo;
mod wakes;
mod wiring;

use std::sync::Arc;

use adp_embedded::op::Class;
use adp_embedded::value::Kind;
use adp_embedded::{Node, NodeId, Time};
use adp_program::{Program, Walker};

pub(crate) use self::band::{Band, Cut};
use self::lists::Lists;
use self::solo::{Read, Solo};
use self::wakes::Wakes;
pub(crate) use self::wakes::Word;
use self::wiring::Wiring;
use crate::formula::{Formula, Kernels};
use crate::lanes::Weights;

/// A task's place in [`Plan::tasks`]. A task reads only what earlier ones write.
pub(crate) type TaskId = u32;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    Formula {
        index: u32,
        output: NodeId,
    },
    /// A pure operator that is not compiled.
    Call {
        node: NodeId,
    },
    /// A function of the past, and which of the stepper's states is its own.
    Past {
        node: NodeId,
        state: u32,
    },
    /// A monitor, and the node that has its state, if one does.
    Monitor {
        index: u32,
        output: Option<NodeId>,
    },
    /// Records one of the traces.
    Trace {
        index: u32,
    },
    /// The last task.
    Arbiter,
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

/// A model that runs a graph.
#[derive(Debug)]
pub(crate) struct GraphRunner {
    pub node: NodeId,
    /// Which of the stepper's states is its own.
    pub state: usize,
    pub graph: Arc<dyn crate::Graph>,
    /// Whether a row is known before the one before it has been run, as it is unless it carries state.
    pub is_foreseeable: bool,
}

/// The most channels in a cohort, all of which are looked at when its timer is due.
const COHORT_SIZE: usize = 64;

/// A program ready to run. It never changes, so many engines on many threads can share it.
#[derive(Debug)]
pub struct Plan {
    pub(crate) program: Arc<Program>,
    pub(crate) kernels: Box<dyn Kernels>,
    pub(crate) runners: Vec<GraphRunner>,
    /// By network: its weights, as batches read them.
    pub(crate) weights: Vec<Weights>,
    pub(crate) formulas: Vec<Formula>,
    pub(crate) tasks: Vec<Task>,
    /// By monitor: its task.
    pub(crate) monitor_tasks: Vec<TaskId>,
    /// Where the state of each monitor starts, and where the last one's ends.
    pub(crate) monitor_places: Vec<usize>,
    /// The same for commands.
    pub(crate) command_places: Vec<usize>,
    /// By monitor: the places of its claims in the program's list.
    pub(crate) claims: Lists<u32>,
    pub(crate) is_int: Vec<bool>,
    /// By node: the tasks that read it.
    pub(crate) readers: Lists<Reader>,
    /// The same, and the tasks that may ask for a channel's samples, as they are woken.
    pub(crate) wakes: Wakes,
    /// The monitors that a batch may take down its columns on their own, in order.
    pub(crate) solos: Vec<Solo>,
    /// By monitor, for those: what it reads.
    pub(crate) solo_reads: Lists<Read>,
    /// By node: the reals at which some comparison with it changes its answer. A cut belongs to the side above it.
    pub(crate) cuts: Lists<f64>,
    /// The same, with where each comes from.
    pub(crate) owned_cuts: Lists<Cut>,
    /// The nodes that have a cut from a limit's block.
    pub(crate) guarded: Vec<NodeId>,
    /// By node: whether a monitor reads it, and only its cuts matter to any reader.
    pub(crate) is_limited: Vec<bool>,
    /// By formula: whether only the cuts of its inputs matter to it.
    pub(crate) only_compares: Vec<bool>,
    /// By task: whether the stepper would run it, or a task that it feeds, at nearly every sample.
    pub(crate) is_busy: Vec<bool>,
    /// The most samples in a window of a fixed count.
    pub(crate) longest_window: usize,
    /// By node, for the operands of monitors, traces and functions of the past: the channels whose samples it has.
    pub(crate) clocks: Lists<NodeId>,
    /// For the same nodes: the channels and gates whose staleness it has.
    pub(crate) stalers: Lists<NodeId>,
    /// By task: the channels whose samples it may ask for.
    pub(crate) counted: Lists<NodeId>,
    /// By task: the inputs that may be behind, and its counted channels.
    pub(crate) pulls: Lists<NodeId>,
    /// By channel or gate: the tasks to which its staleness matters.
    pub(crate) watchers: Lists<TaskId>,
    pub(crate) cohorts: Vec<Cohort>,
    /// By channel.
    pub(crate) cohort_of: Vec<Option<u32>>,
}

impl Plan {
    /// Plans a program, and has `compile` turn its formulas into kernels. `graphs` has one for each of its
    /// [runners](adp_program::Parts::runners).
    pub fn new<E>(
        program: Arc<Program>,
        graphs: Vec<Arc<dyn crate::Graph>>,
        compile: impl FnOnce(&[Formula]) -> Result<Box<dyn Kernels>, E>,
    ) -> Result<Self, E> {
        let (nodes, channels, kept) = (&program.nodes, program.channels.len(), fuse::kept(&program));
        let (mut tasks, mut formulas, mut wiring) = (Vec::new(), Vec::new(), Wiring::default());
        let (mut pasts, mut monitor_tasks, mut runners) = (0, Vec::new(), Vec::new());
        let mut add_monitors = |tasks: &mut Vec<Task>, wiring: &mut Wiring, end: usize, output: Option<NodeId>| {
            for index in monitor_tasks.len()..end {
                monitor_tasks.push(tasks.len() as TaskId);
                wiring.monitor(tasks.len() as TaskId, index as u32, &program.monitors[index]);
                tasks.push(Task::Monitor { index: index as u32, output: output.filter(|_| index + 1 == end) });
            }
        };
        for (id, node) in (0..).zip(nodes) {
            let task = tasks.len() as TaskId;
            match node.op.info().class {
                Class::Pure if !fuse::is_compiled(node.op) => {
                    tasks.push(Task::Call { node: id });
                    node.operands().iter().for_each(|&operand| wiring.read(task, operand, true));
                }
                Class::Pure if kept[id as usize] => {
                    tasks.push(Task::Formula { index: formulas.len() as u32, output: id });
                    let formula = fuse::formula(nodes, &kept, id);
                    wiring.formula(task, &formula);
                    formulas.push(formula);
                }
                Class::Monitor => add_monitors(&mut tasks, &mut wiring, node.imm as usize + 1, Some(id)),
                class if class.has_state() => {
                    tasks.push(Task::Past { node: id, state: pasts });
                    if let Some(stored) = program.graph(node) {
                        let (graph, is_foreseeable) = (graphs[runners.len()].clone(), stored.carried == 0);
                        runners.push(GraphRunner { node: id, state: pasts as usize, graph, is_foreseeable });
                    }
                    pasts += 1;
                    wiring.past(task, node);
                    program.model_inputs(node).iter().for_each(|&input| wiring.read(task, input, true));
                }
                _ => {}
            }
        }
        add_monitors(&mut tasks, &mut wiring, program.monitors.len(), None);
        for (index, term) in (0..).zip(&program.traces) {
            wiring.trace(tasks.len() as TaskId, term.node);
            tasks.push(Task::Trace { index });
        }
        let guards = program.commands.iter().filter_map(|command| command.safeguards.requires);
        guards.for_each(|guard| wiring.read(tasks.len() as TaskId, guard, true));
        tasks.push(Task::Arbiter);

        let (mut walker, mut walked) = (Walker::new(nodes), vec![false; nodes.len()]);
        let (mut clocks, mut stalers) = (Vec::new(), Vec::new());
        for &(_, node) in
            wiring.watches.iter().filter(|(_, node)| !std::mem::replace(&mut walked[*node as usize], true))
        {
            let is_channel = |id: &&NodeId| (**id as usize) < channels;
            clocks.extend(walker.along([node], Node::clocks).iter().filter(is_channel).map(|&channel| (node, channel)));
            let under = walker.along([node], Node::stale_with).iter();
            stalers.extend(
                under.filter(|id| is_channel(id) || nodes[**id as usize].op.is_gate()).map(|&staler| (node, staler)),
            );
        }
        let (clocks, stalers) = (Lists::new(nodes.len(), clocks), Lists::new(nodes.len(), stalers));
        let through = |pairs: &[(TaskId, NodeId)], lists: &Lists<NodeId>| -> Vec<(TaskId, NodeId)> {
            pairs.iter().flat_map(|&(task, node)| lists[node].iter().map(move |&under| (task, under))).collect()
        };
        let reversed = |pairs: &[(u32, u32)]| pairs.iter().map(|&(a, b)| (b, a)).collect();
        let counted = through(&wiring.counts, &clocks);
        // The slot of what is read at any change is never behind.
        let inputs =
            wiring.readers.iter().filter(|(_, reader)| !reader.any_change).map(|(node, reader)| (reader.task, *node));
        let pulls = inputs.chain(counted.iter().copied()).collect();
        let (cohorts, cohort_of) = cohorts(&program);
        let readers = Lists::new(nodes.len(), wiring.readers);
        let (solos, solo_reads) = solo::find(&program, &tasks, &readers);
        let mut plan = Self {
            kernels: compile(&formulas)?,
            weights: Weights::all(program.networks.iter().map(|network| &network.words[..])),
            is_int: nodes.iter().map(|node| node.op.info().result == Kind::Int).collect(),
            wakes: Wakes::new(nodes.len(), &tasks, &readers, &counted),
            readers,
            solos,
            solo_reads,
            cuts: Lists::new(nodes.len(), wiring.cuts.iter().map(|(node, cut)| (*node, cut.at)).collect()),
            owned_cuts: Lists::new(nodes.len(), wiring.cuts),
            guarded: Vec::new(),
            is_limited: Vec::new(),
            only_compares: Vec::new(),
            is_busy: Vec::new(),
            longest_window: 0,
            pulls: Lists::new(tasks.len(), pulls),
            watchers: Lists::new(nodes.len(), reversed(&through(&wiring.watches, &stalers))),
            counted: Lists::new(tasks.len(), counted),
            clocks,
            stalers,
            monitor_tasks,
            monitor_places: program.monitor_places(),
            command_places: program.command_places(),
            claims: Lists::new(
                program.monitors.len(),
                program.claims.iter().map(|(monitor, _)| *monitor).zip(0..).collect(),
            ),
            cohorts,
            cohort_of,
            formulas,
            runners,
            tasks,
            program,
        };
        plan.survey();
        Ok(plan)
    }

    #[inline]
    pub(crate) fn arbiter(&self) -> TaskId {
        self.tasks.len() as TaskId - 1
    }

    /// The program that it runs.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The reals around a node's `value` that no comparison with a constant tells from it.
    #[inline]
    pub(crate) fn band(&self, node: NodeId, value: f64) -> Band {
        Band::around(&self.cuts[node], self.is_int[node as usize], value)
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
