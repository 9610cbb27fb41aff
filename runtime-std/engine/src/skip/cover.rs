//! Decides which tasks can be computed ahead, and on which rows.
//!
//! A task can if each of its inputs is a column or is still. If they are of several lanes, it gets a lane with the
//! frames of them all, which are its samples.

use std::ops::Range;

use adp_embedded::op::Class;
use adp_embedded::{NEVER, NodeId, Op};

use super::columns::{Columns, Source};
use super::lane::Lane;
use crate::plan::{Plan, Task, TaskId};
use crate::stepper::Stepper;

/// Merging lanes takes time for each frame. With more frames than this for each row, stepping is quicker.
const FRAMES_PER_ROW: usize = 64;

/// The columns that a task computes, from the first.
pub(super) fn outputs(plan: &Plan, node: NodeId) -> Range<NodeId> {
    let op = plan.program.nodes[node as usize].op;
    // A model's blame has no column.
    node..node + if op == Op::Model { 1 } else { NodeId::from(op.info().outputs) }
}

/// By node: whether it is a constant, or a channel that does not go stale by `end`, whatever its samples.
pub(super) fn lasting(plan: &Plan, stepper: &Stepper, end: i64) -> Vec<bool> {
    let lasts = |(id, node): (usize, &adp_embedded::Node)| match node.op.class() {
        Class::Input if node.imm != 0 && !stepper.ages[id].stale => {
            stepper.channels[id].last_valid.saturating_add(node.imm) > end
        }
        class => matches!(class, Class::Input | Class::Constant),
    };
    plan.program.nodes.iter().enumerate().map(lasts).collect()
}

impl Columns<'_> {
    /// Finds the tasks that are still, and those that may be computed ahead. Gives the words that their columns need.
    pub(super) fn cover(&mut self, plan: &Plan, stepper: &mut Stepper) -> usize {
        let mut words = 0;
        for (id, &task) in (0..).zip(&plan.tasks) {
            let Some((inputs, output)) = plan.flow(task) else { continue };
            if inputs.iter().all(|&input| self.still[input as usize]) {
                let is_still = match (task, plan.program.nodes[output as usize].op) {
                    (_, Op::Model) => false,
                    (Task::Past { state, .. }, op) if op.class() == Class::Resampled => {
                        self.expiry(plan, stepper, output, state).unwrap_or(NEVER) > self.clock.end()
                    }
                    (_, op) => op.class() != Class::Clocked,
                };
                outputs(plan, output).for_each(|output| self.still[output as usize] = is_still);
            } else if let Some(lane) = self.lane_of(plan, id) {
                self.covered[id as usize] = Some(output);
                for output in outputs(plan, output) {
                    self.sources[output as usize] = Some(Source { lane, ..Source::default() });
                    words += self.lanes[lane].rows.len() * (1 + usize::from(plan.is_int[output as usize]));
                }
            }
        }
        words
    }

    /// The lane on which a task could be computed ahead.
    pub(super) fn lane_of(&mut self, plan: &Plan, task: TaskId) -> Option<usize> {
        let (inputs, output) = plan.flow(plan.tasks[task as usize])?;
        let node = &plan.program.nodes[output as usize];
        let lane = |input: &NodeId| self.sources[*input as usize].map(|source| source.lane);
        let moving = inputs.iter().filter(|&&input| !self.still[input as usize]);
        let mut lanes = moving.clone().map(lane);
        let first = lanes.next()?;
        let is_one = lanes.all(|other| other == first);
        match node.op.class() {
            _ if node.op == Op::Model => lane(&node.args[1]),
            _ if moving.clone().any(|input| lane(input).is_none()) => None,
            Class::Resampled => lane(&node.args[1]),
            // The others are stepped only when their operands change, and have deadlines.
            Class::Clocked => lane(&node.args[0]).filter(|_| node.op == Op::Integral && is_one),
            _ if is_one => first,
            _ if plan.is_busy[task as usize] => self.merge(moving.filter_map(lane).collect()),
            _ => None,
        }
    }

    /// The lane with the frames of all these.
    fn merge(&mut self, mut lanes: Vec<usize>) -> Option<usize> {
        let (frames, rows) = (self.clock.times.len(), |&lane: &usize| self.lanes[lane].rows.len());
        if let Some(full) = lanes.iter().copied().find(|lane| rows(lane) == frames) {
            return Some(full);
        }
        if FRAMES_PER_ROW * lanes.iter().map(rows).sum::<usize>() < frames {
            return None;
        }
        lanes.sort_unstable();
        lanes.dedup();
        Some(*self.merged.entry(lanes).or_insert_with_key(|lanes| {
            let merged = Lane::merged(lanes.iter().map(|&lane| &self.lanes[lane]), frames);
            let most = lanes.iter().copied().find(|&lane| self.lanes[lane].rows.len() == merged.rows.len());
            most.unwrap_or_else(|| {
                self.lanes.push(merged);
                self.lanes.len() - 1
            })
        }))
    }
}
