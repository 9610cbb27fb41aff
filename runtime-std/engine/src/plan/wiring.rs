//! What each task reads, as the pairs from which the plan's lists are made.

use adp_embedded::monitor::{self, Test};
use adp_embedded::value::{key_real, real_key};
use adp_embedded::{Node, NodeId};
use adp_program::Monitor;

use super::{Cut, Reader, TaskId, fuse};
use crate::formula::Formula;

#[derive(Default)]
pub(super) struct Wiring {
    pub readers: Vec<(NodeId, Reader)>,
    pub cuts: Vec<(NodeId, Cut)>,
    /// A task, and an operand whose staleness matters to it.
    pub watches: Vec<(TaskId, NodeId)>,
    /// A task, and an operand whose samples it may ask for.
    pub counts: Vec<(TaskId, NodeId)>,
}

impl Wiring {
    pub fn read(&mut self, task: TaskId, node: NodeId, any_change: bool) {
        self.readers.push((node, Reader { task, any_change }));
    }

    /// A real's key or an integer, from which on an answer differs. Those that no value reaches are dropped.
    fn cut(&mut self, node: NodeId, key: i64, int: bool, block: Option<(u32, u8)>) {
        let real = if int { key as f64 } else { key_real(key) };
        self.cuts.extend((key != i64::MIN && !real.is_nan()).then_some((node, Cut { at: real, block })));
    }

    pub fn formula(&mut self, task: TaskId, formula: &Formula) {
        for (node, against) in fuse::uses(formula) {
            self.read(task, node, against.is_none());
            for key in against.map(real_key).into_iter().flat_map(|key| [key, key + 1]) {
                self.cut(node, key, false, None);
            }
        }
    }

    pub fn past(&mut self, task: TaskId, node: &Node) {
        for &operand in node.operands() {
            self.read(task, operand, true);
            self.watches.push((task, operand));
        }
        self.counts.extend(node.clocks().first().map(|&clock| (task, clock)));
    }

    /// A column changes only at its samples, which a trace asks for anyway, so it need not be scanned for changes.
    pub fn trace(&mut self, task: TaskId, node: NodeId) {
        self.read(task, node, false);
        self.watches.push((task, node));
        self.counts.push((task, node));
    }

    pub fn monitor(&mut self, task: TaskId, index: u32, monitor: &Monitor) {
        for node in monitor::operands(monitor) {
            self.read(task, node, false);
            self.watches.push((task, node));
        }
        self.counts.extend(monitor::counted(monitor).map(|node| (task, node)));
        monitor.guards.iter().chain(&monitor.controls.inhibit).for_each(|&guard| self.read(task, guard, true));
        for line in &monitor.lines {
            match (line.test, monitor.subject) {
                (Test::Holds(nodes), _) => nodes.into_iter().for_each(|node| self.read(task, node, true)),
                (Test::Bound { normal, raised, .. }, Some(subject)) => {
                    for key in [normal, raised].into_iter().flat_map(|range| [range.low, range.high.saturating_add(1)])
                    {
                        self.cut(subject.node, key, subject.int, (line.block != 0).then_some((index, line.block)));
                    }
                }
                (Test::Bound { .. }, None) => {}
            }
        }
    }
}
