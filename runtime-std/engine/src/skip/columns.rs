//! The columns of a segment, and how each kind of task is computed as one.
//!
//! A channel is a column unless it goes stale or comes back in the segment. `cover` says which tasks follow.
//! Everything else is left to the stepper.

use std::collections::BTreeMap;
use std::ops::Range;

use adp_embedded::op::Class;
use adp_embedded::value::Kind;
use adp_embedded::{NodeId, Op, Time};

use super::cover::{self, outputs};
use super::lane::{Clock, Lane};
use super::models::{self, Scored};
use super::{past, rows};
use crate::formula::{Column, ColumnMut};
use crate::input::{Batch, Samples};
use crate::plan::{Plan, Task, TaskId};
use crate::stepper::Stepper;

/// A node that is held as a column.
#[derive(Clone, Copy, Default)]
pub(super) struct Source<'a> {
    pub column: Column<'a>,
    pub lane: usize,
    /// Where in [`Columns::exits`] its next exit is, if they have been listed.
    pub exits: Option<usize>,
    /// Whether every row has been found to be known.
    pub is_known: bool,
}

pub(super) struct Columns<'a> {
    pub lanes: Vec<Lane<'a>>,
    /// The lanes that have the frames of several others.
    pub merged: BTreeMap<Vec<usize>, usize>,
    pub clock: Clock<'a>,
    /// By node.
    pub sources: Vec<Option<Source<'a>>>,
    /// By node: whether it is sure to have no sample in the segment, and to keep its value and its staleness.
    pub still: Vec<bool>,
    /// By task: its output, if that is computed ahead.
    pub covered: Vec<Option<NodeId>>,
    /// For some nodes, each row that is outside the band of the row before, and then the number of rows.
    pub exits: Vec<u32>,
    /// The timers of covered tasks, to be armed after the segment.
    pub timers: Vec<(TaskId, Time)>,
    /// The covered models, by rising node.
    pub models: Vec<Scored>,
    /// As [`Memory::waste`].
    pub waste: &'a mut usize,
}

/// What is kept from one segment to the next.
#[derive(Debug, Default)]
pub(super) struct Memory {
    /// By group: its rows in the segment that is to be run.
    pub rows: Vec<Range<usize>>,
    /// Samples that were left to the stepper, and of which a shorter segment would have left fewer.
    pub waste: usize,
    /// The reals of the channels of integers.
    reals: Vec<f64>,
    computed: Vec<f64>,
    /// All false and all true, which most conditions are in most segments.
    uniform: [Vec<f64>; 2],
    work: Work,
}

/// What one task needs only while it is computed.
#[derive(Debug, Default)]
struct Work {
    /// Inputs that are of another lane, or still.
    held: Vec<f64>,
    past: past::Buffers,
}

/// Hands out columns from some memory.
struct Arena<'a>(&'a mut [f64]);

impl<'a> Arena<'a> {
    fn new(words: &'a mut Vec<f64>, needed: usize) -> Self {
        if words.len() < needed {
            // Fresh zeros cost nothing until they are touched, which many never are.
            *words = vec![0.0; needed + needed / 4];
        }
        Self(words)
    }

    fn column(&mut self, rows: usize, int: bool) -> ColumnMut<'a> {
        let mut take = |rows: usize| self.0.split_off_mut(..rows).expect("the arena has room for every column");
        ColumnMut { real: take(rows), int: bytemuck::cast_slice_mut(take(if int { rows } else { 0 })) }
    }
}

/// What became of a task.
enum Outcome<'a> {
    /// Its columns are the next in the arena.
    Written,
    /// It has the values of a column that was there, all known. The arena's next words, which are in the cache, stay free.
    Repeats(Column<'a>),
    Left,
}

impl<'a> Columns<'a> {
    /// There must be a frame.
    pub fn new(
        plan: &Plan,
        stepper: &mut Stepper,
        memory: &'a mut Memory,
        batch: &'a Batch<'a>,
        frames: Range<usize>,
    ) -> Self {
        let Memory { rows, waste, reals, computed, uniform, work } = memory;
        let clock = Clock::new(&batch.times[frames.clone()]);
        let mut this = Self {
            lanes: batch
                .groups
                .iter()
                .zip(&*rows)
                .map(|(group, rows)| Lane::new(group, rows.clone(), &frames))
                .collect(),
            merged: BTreeMap::new(),
            clock,
            sources: vec![None; plan.program.nodes.len()],
            still: cover::lasting(plan, stepper, clock.end()),
            covered: vec![None; plan.tasks.len()],
            exits: Vec::new(),
            timers: Vec::new(),
            models: Vec::new(),
            waste,
        };
        let ints = batch.groups.iter().zip(&this.lanes).map(|(group, lane)| {
            lane.rows.len() * group.columns.iter().filter(|(_, samples)| matches!(samples, Samples::Int { .. })).count()
        });
        let ints = ints.sum();
        this.admit(plan, stepper, &batch.groups, Arena::new(reals, ints).0);

        let mut arena = Arena::new(computed, this.cover(plan, stepper));
        (0..)
            .zip(&mut *uniform)
            .for_each(|(truth, column)| column.resize(column.len().max(frames.len()), f64::from(truth)));
        for task in 0..plan.tasks.len() as TaskId {
            let Some(output) = this.covered[task as usize] else { continue };
            let (lane, listed) = (this.lane_of(plan, task), this.exits.len());
            let outcome = lane
                .map_or(Outcome::Left, |lane| this.compute(plan, stepper, (task, lane), Arena(arena.0), uniform, work));
            for output in outputs(plan, output) {
                let (lane, int) = (lane.unwrap_or(0), plan.is_int[output as usize]);
                let (column, is_known) = match outcome {
                    Outcome::Written => (arena.column(this.lanes[lane].rows.len(), int).finish(), false),
                    Outcome::Repeats(column) => (column, true),
                    Outcome::Left => {
                        (this.covered[task as usize], this.sources[output as usize]) = (None, None);
                        continue;
                    }
                };
                let exits = (this.exits.len() > listed).then_some(listed);
                this.sources[output as usize] = Some(Source { column, lane, exits, is_known });
            }
            outputs(plan, output).for_each(|output| this.list_exits(plan, stepper, output));
        }
        this.check_guards(plan, stepper);
        this
    }

    fn compute(
        &mut self,
        plan: &Plan,
        stepper: &mut Stepper,
        (id, lane): (TaskId, usize),
        mut arena: Arena,
        uniform: &'a [Vec<f64>; 2],
        work: &mut Work,
    ) -> Outcome<'a> {
        let (task, rows) = (plan.tasks[id as usize], self.lanes[lane].rows.len());
        let Some((inputs, output)) = plan.flow(task) else { return Outcome::Left };
        let node = &plan.program.nodes[output as usize];
        let uniform = |value: f64| {
            let column = uniform.iter().find(|column| column[0].to_bits() == value.to_bits());
            column.filter(|_| !plan.is_int[output as usize]).map(|column| Column { real: &column[..rows], int: &[] })
        };
        if let Some(column) = uniform(stepper.slots[output as usize].real)
            && self.crosses_no_cut(plan, stepper, id)
        {
            self.exits.push(rows as u32);
            return Outcome::Repeats(column);
        }
        let mut columns = [ColumnMut::default(), ColumnMut::default()];
        for (column, output) in columns.iter_mut().zip(outputs(plan, output)) {
            *column = arena.column(rows, plan.is_int[output as usize]);
        }
        if let (Task::Past { state, .. }, Op::Model) = (task, node.op) {
            let is_done = models::advance(self, plan, stepper, (output, state), lane, columns[0].real);
            return if is_done { Outcome::Written } else { Outcome::Left };
        }
        let own = self.inputs(plan, stepper, inputs, lane, &mut work.held);
        let times = || self.lanes[lane].times(self.clock.times);
        match task {
            Task::Formula { index, .. } => plan.kernels.map(index as usize, &own, &mut columns[0]),
            Task::Past { state, .. } if node.op.class() == Class::Sampled => {
                let (state, is_known) = (&mut stepper.pasts[state as usize], self.is_known(inputs[0], lane));
                past::advance(node, state, (own[0], is_known), times(), &mut columns, &mut work.past);
                return Outcome::Written;
            }
            Task::Past { state, .. } if node.op == Op::Integral => {
                let is_stale = |&staler: &NodeId| stepper.ages[staler as usize].stale;
                if plan.stalers[inputs[0]].iter().any(is_stale) {
                    return Outcome::Left;
                }
                rows::integrate(&mut stepper.pasts[state as usize], [own[0], own[1]], times(), columns[0].real);
            }
            Task::Past { state, .. } => {
                let is_whole = self.is_whole(node, lane, &own);
                let repeated = self.sources[inputs[0] as usize].filter(|source| is_whole && source.lane == lane);
                if repeated.is_none() {
                    rows::resample(&own, &mut columns[0]);
                }
                let values = repeated.map_or(&*columns[0].real, |source| source.column.real);
                if !self.resampled(plan, stepper, (id, output, state), lane, (values, is_whole), &own) {
                    return Outcome::Left;
                }
                return repeated.map_or(Outcome::Written, |source| Outcome::Repeats(source.column));
            }
            _ => rows::call(node.op, &own, &mut columns[0]),
        }
        let is_truth = node.op.info().result == Kind::Truth;
        let is_uniform = is_truth && self.list_changes(columns[0].real, stepper.slots[output as usize].real);
        uniform(columns[0].real[0]).filter(|_| is_uniform).map_or(Outcome::Written, Outcome::Repeats)
    }

    /// Each node's value in each row of a lane.
    fn inputs<'b>(
        &self,
        plan: &Plan,
        stepper: &Stepper,
        nodes: &[NodeId],
        lane: usize,
        held: &'b mut Vec<f64>,
    ) -> Vec<Column<'b>>
    where
        'a: 'b,
    {
        let rows = self.lanes[lane].rows.len();
        let own = |node: NodeId| self.sources[node as usize].filter(|source| source.lane == lane);
        let mut arena = Arena::new(held, 2 * rows * nodes.iter().filter(|&&node| own(node).is_none()).count());
        let held = |&node: &NodeId| {
            own(node).map(|source| source.column).unwrap_or_else(|| {
                let (mut column, slot) = (arena.column(rows, plan.is_int[node as usize]), stepper.slots[node as usize]);
                if let Some(source) = self.sources[node as usize] {
                    let frames = self.clock.times.len();
                    self.lanes[source.lane].hold((source.column, slot), &self.lanes[lane], frames, &mut column);
                } else {
                    column.real.fill(slot.real);
                    column.int.fill(slot.int);
                }
                column.finish()
            })
        };
        nodes.iter().map(held).collect()
    }

    /// Whether a node is a column of a lane that has been found to be known in every row.
    pub(super) fn is_known(&self, node: NodeId, lane: usize) -> bool {
        self.sources[node as usize].is_some_and(|source| source.is_known && source.lane == lane)
    }
}
