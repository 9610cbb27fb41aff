//! How values flow between tasks, as far as that decides what is worth a column.

use adp_embedded::op::Class;
use adp_embedded::past::window;
use adp_embedded::value::Kind;
use adp_embedded::{NodeId, Op};

use super::{Plan, Task, fuse};

impl Plan {
    /// What a task reads, and the first node that it computes, if it is a function of other nodes.
    #[inline]
    pub(crate) fn flow(&self, task: Task) -> Option<(&[NodeId], NodeId)> {
        match task {
            Task::Formula { index, output } => Some((&self.formulas[index as usize].inputs, output)),
            Task::Call { node } | Task::Past { node, .. } => Some((self.program.nodes[node as usize].operands(), node)),
            Task::Monitor { .. } | Task::Trace { .. } | Task::Arbiter => None,
        }
    }

    /// Fills in what follows from the rest of the plan.
    pub(super) fn survey(&mut self) {
        let (nodes, ids) = (&self.program.nodes, 0..self.program.nodes.len() as NodeId);
        self.guarded = ids.clone().filter(|&id| self.owned_cuts[id].iter().any(|cut| cut.block.is_some())).collect();
        let windows = nodes.iter().filter(|node| node.imm == 0 && window::planes(node) > 0);
        self.longest_window = windows.map(|node| node.count as usize).max().unwrap_or(0);
        let is_limited = |id: NodeId| {
            self.readers[id].iter().any(|reader| matches!(self.tasks[reader.task as usize], Task::Monitor { .. }))
                && !self.readers[id].iter().any(|reader| reader.any_change)
        };
        self.is_limited = ids.map(is_limited).collect();
        let uses: Vec<_> = self.formulas.iter().map(fuse::uses).collect();
        self.only_compares = uses.iter().map(|uses| uses.iter().all(|(_, against)| against.is_some())).collect();

        let mut is_busy = vec![false; self.tasks.len()];
        for (id, &task) in self.tasks.iter().enumerate().rev() {
            let Some((_, output)) = self.flow(task) else { continue };
            let op = nodes[output as usize].op;
            let follows_a_number = |(input, against): &(NodeId, Option<f64>)| {
                against.is_none() && nodes[*input as usize].op.info().result != Kind::Truth
            };
            is_busy[id] = match task {
                Task::Formula { index, .. } => {
                    uses[index as usize].iter().any(follows_a_number)
                        || self.readers[output].iter().any(|reader| is_busy[reader.task as usize])
                }
                _ => op.class() != Class::Clocked || op == Op::Integral,
            };
        }
        self.is_busy = is_busy;
    }
}
