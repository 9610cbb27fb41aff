//! Decides what can be held as a column over a segment, and computes those columns.
//!
//! A channel can, unless it is stale at some time in the segment. A formula or a sampled function can if all its
//! inputs are columns of one group. Everything else is left to the stepper.

use std::ops::Range;

use adp_embedded::op::Class;
use adp_embedded::past::Operand;
use adp_embedded::{NodeId, Op, Time, Value};

use super::models::{self, Scored};
use super::past;
use super::scan::{self, Until};
use crate::formula::{Column, ColumnMut};
use crate::input::{Batch, Samples};
use crate::plan::{Band, Plan, Task, TaskId};
use crate::stepper::Stepper;

/// A group's share of a segment.
pub(super) struct Lane<'a> {
    /// The batch's frame of each row; `None` if every frame has one.
    frames: Option<&'a [u32]>,
    /// The batch's frame at which the segment starts.
    origin: usize,
    /// The rows in the group's columns.
    pub rows: Range<usize>,
    /// The channels that go or are stale, whose every sample is given to the stepper.
    pub ragged: Vec<(NodeId, Samples<'a>)>,
    passed: usize,
}

impl Lane<'_> {
    /// The segment's frame of one of the lane's rows, if there is such a row.
    #[inline]
    pub fn frame(&self, row: usize) -> Option<usize> {
        match self.frames {
            None => (row < self.rows.len()).then_some(row),
            Some(frames) => frames.get(row).map(|&frame| frame as usize - self.origin),
        }
    }

    /// How many rows the first `frames` frames have. `frames` must never fall.
    #[inline]
    pub fn rows_in(&mut self, frames: usize) -> usize {
        let Some(own) = self.frames else { return frames };
        self.passed += own[self.passed..].iter().take_while(|&&frame| (frame as usize) < self.origin + frames).count();
        self.passed
    }

    pub fn time(&self, times: &[Time], row: usize) -> Time {
        times[self.frames.map_or(row, |frames| frames[row] as usize - self.origin)]
    }
}

/// A node that is held as a column.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub column: Column<'a>,
    pub lane: usize,
    /// Where in [`Columns::exits`] its next exit is, if they have been listed.
    pub exits: Option<usize>,
}

pub(super) struct Columns<'a> {
    pub lanes: Vec<Lane<'a>>,
    /// By node.
    pub sources: Vec<Option<Source<'a>>>,
    /// By task: its output, if that is computed ahead.
    pub covered: Vec<Option<NodeId>>,
    /// For some channels, each row that is outside the band of the row before, and then the number of rows.
    pub exits: Vec<u32>,
    /// The timers of covered tasks, to be armed after the segment.
    pub timers: Vec<(TaskId, Time)>,
    /// The covered models, by rising node.
    pub models: Vec<Scored>,
}

/// Lists a column's exits, starting from the band of `value`. Tells whether every value is known.
fn list_exits(plan: &Plan, node: NodeId, values: &[f64], mut value: f64, exits: &mut Vec<u32>) -> bool {
    let (mut row, mut all_known) = (0, values.first().is_none_or(|first| !first.is_nan()));
    loop {
        row += scan::find(
            &values[row..],
            if value.is_nan() { Until::Known } else { Until::Outside(plan.band(node, value)) },
        );
        exits.push(row as u32);
        let Some(&next) = values.get(row) else { return all_known };
        (row, value, all_known) = (row + 1, next, all_known && !next.is_nan());
    }
}

fn outputs(plan: &Plan, node: NodeId) -> Range<NodeId> {
    node..node + NodeId::from(plan.program.nodes[node as usize].op.info().outputs)
}

/// A channel of integers, its samples, and which are valid.
type Ints<'a> = (NodeId, &'a [i64], Option<&'a [bool]>);

/// Hands out columns from the scratch memory.
struct Arena<'a>(&'a mut [f64]);

impl<'a> Arena<'a> {
    fn column(&mut self, rows: usize, int: bool) -> ColumnMut<'a> {
        let mut take = |rows: usize| self.0.split_off_mut(..rows).expect("the arena has room for every column");
        ColumnMut { real: take(rows), int: bytemuck::cast_slice_mut(take(if int { rows } else { 0 })) }
    }
}

impl<'a> Columns<'a> {
    pub fn new(
        plan: &Plan,
        stepper: &mut Stepper,
        words: &'a mut Vec<f64>,
        batch: &'a Batch<'a>,
        frames: Range<usize>,
    ) -> Self {
        let lanes = batch.groups.iter().map(|group| {
            let rows = group.rows(&frames);
            Lane {
                frames: group.frames.map(|own| &own[rows.clone()]),
                origin: frames.start,
                rows,
                ragged: Vec::new(),
                passed: 0,
            }
        });
        let mut this = Self {
            lanes: lanes.collect(),
            sources: vec![None; plan.program.nodes.len()],
            covered: vec![None; plan.tasks.len()],
            exits: Vec::new(),
            timers: Vec::new(),
            models: Vec::new(),
        };
        let times = &batch.times[frames];

        let mut ints = Vec::new();
        for (lane, group) in batch.groups.iter().enumerate() {
            this.admit_channels(plan, stepper, times, lane, &group.columns, &mut ints);
        }
        let needed = this.cover_tasks(plan) + ints.iter().map(|(_, values, _)| values.len()).sum::<usize>();
        if words.len() < needed {
            words.resize(needed, 0.0);
        }
        let mut arena = Arena(words);
        for (id, values, valid) in ints {
            let real = arena.column(values.len(), false).real;
            real.iter_mut().zip(values).for_each(|(real, &int)| *real = int as f64);
            real.iter_mut()
                .zip(valid.unwrap_or_default())
                .filter(|(_, valid)| !**valid)
                .for_each(|(real, _)| *real = f64::NAN);
            this.fill(id, Column { real, int: values });
        }
        this.compute(plan, stepper, times, arena);
        this
    }

    /// Makes each channel of a group a source or ragged. Integers still need their reals.
    fn admit_channels(
        &mut self,
        plan: &Plan,
        stepper: &mut Stepper,
        times: &[Time],
        index: usize,
        columns: &[(NodeId, Samples<'a>)],
        ints: &mut Vec<Ints<'a>>,
    ) {
        let lane = &mut self.lanes[index];
        let (rows, count) = (lane.rows.clone(), lane.rows.len());
        let Some(&end) = times.last().filter(|_| count > 0) else { return };
        let (shortest, longest) = scan::gaps(times);
        let longest = match lane.frames {
            None => longest,
            Some(_) => {
                (1..count).map(|row| lane.time(times, row).abs_diff(lane.time(times, row - 1))).max().unwrap_or(0)
            }
        };
        for &(id, samples) in columns {
            let channel = &mut stepper.channels[id as usize];
            let (mut column, mut exits) = (Column::default(), None);
            let all_valid = match samples {
                Samples::Real(values) => {
                    column.real = &values[rows.clone()];
                    let (readers, value) = (&plan.readers[id], stepper.slots[id as usize].real);
                    let is_limited =
                        readers.iter().any(|it| matches!(plan.tasks[it.task as usize], Task::Monitor { .. }));
                    if is_limited && !readers.iter().any(|reader| reader.any_change) {
                        // One pass over memory serves both questions, since NaN is outside every band.
                        exits = Some(self.exits.len());
                        list_exits(plan, id, column.real, value, &mut self.exits)
                    } else {
                        scan::find(column.real, Until::Outside(Band::KNOWN)) == count
                    }
                }
                Samples::Int { valid, .. } => valid.is_none_or(|valid| !valid[rows.clone()].contains(&false)),
            };
            stepper.has_had_invalid |= !all_valid;

            // A sample that comes exactly at the deadline is in time, unless an earlier frame has that time too.
            let timeout =
                Some(plan.program.nodes[id as usize].imm as u64).filter(|&timeout| timeout != 0).unwrap_or(u64::MAX);
            let allowed = timeout - u64::from(shortest == 0);
            let last_valid = if all_valid {
                (longest <= allowed && lane.time(times, 0).abs_diff(channel.last_valid) <= allowed)
                    .then(|| lane.time(times, count - 1))
            } else {
                let mut valid = (0..count)
                    .filter(|row| samples.get(rows.start + row).value().is_known())
                    .map(|row| lane.time(times, row));
                valid.try_fold(channel.last_valid, |last, time| (time.abs_diff(last) <= allowed).then_some(time))
            };
            let Some(last_valid) =
                last_valid.filter(|last| !stepper.ages[id as usize].stale && end.abs_diff(*last) < timeout)
            else {
                lane.ragged.push((id, samples));
                continue;
            };
            (channel.last_valid, channel.quiet) = (last_valid, Band::EMPTY);
            self.sources[id as usize] = Some(Source { column, lane: index, exits });
            if let Samples::Int { values, valid } = samples {
                ints.push((id, &values[rows.clone()], valid.map(|valid| &valid[rows.clone()])));
            }
        }
    }

    /// The lane of a task that could be computed ahead, with its output.
    fn lane_of(&self, plan: &Plan, task: Task) -> Option<(usize, NodeId)> {
        let (inputs, output) = match task {
            Task::Formula { index, output } => (plan.formulas[index as usize].inputs.as_slice(), output),
            Task::Past { node, .. } if plan.program.nodes[node as usize].op == Op::Model => {
                (plan.program.nodes[node as usize].clocks(), node)
            }
            Task::Call { node } | Task::Past { node, .. } => (plan.program.nodes[node as usize].operands(), node),
            Task::Monitor { .. } | Task::Trace { .. } | Task::Arbiter => return None,
        };
        let is_constant = |input: &&NodeId| plan.program.nodes[**input as usize].op.info().class == Class::Constant;
        let inputs = inputs.iter().filter(|input| !(matches!(task, Task::Call { .. }) && is_constant(input)));
        let mut lanes = inputs.map(|&input| self.sources[input as usize].map(|source| source.lane));
        let op = plan.program.nodes[output as usize].op;
        let lane = lanes.next()?.filter(|_| op.info().class != Class::Clocked)?;
        lanes.all(|other| other == Some(lane)).then_some((lane, output))
    }

    /// Finds the tasks that may be computed ahead. Gives the words that their columns need.
    fn cover_tasks(&mut self, plan: &Plan) -> usize {
        let mut words = 0;
        for (index, &task) in plan.tasks.iter().enumerate() {
            let Some((lane, output)) = self.lane_of(plan, task) else { continue };
            self.covered[index] = Some(output);
            for output in outputs(plan, output) {
                self.sources[output as usize] = Some(Source { column: Column::default(), lane, exits: None });
                words += self.lanes[lane].rows.len() * (1 + usize::from(plan.is_int[output as usize]));
            }
        }
        words
    }

    fn compute(&mut self, plan: &Plan, stepper: &mut Stepper, times: &[Time], mut arena: Arena<'a>) {
        let mut inputs = Vec::new();
        for (id, &task) in (0..).zip(&plan.tasks) {
            let Some(output) = self.covered[id as usize] else { continue };
            let (node, lane) = (&plan.program.nodes[output as usize], self.lane_of(plan, task).map(|(lane, _)| lane));
            let mut columns = [ColumnMut::default(), ColumnMut::default()];
            for (column, output) in columns.iter_mut().zip(outputs(plan, output)) {
                *column =
                    arena.column(lane.map_or(0, |lane| self.lanes[lane].rows.len()), plan.is_int[output as usize]);
            }
            match (task, lane) {
                (Task::Formula { index, .. }, Some(_)) => {
                    inputs.clear();
                    inputs.extend(plan.formulas[index as usize].inputs.iter().map(|&input| self.source(input).column));
                    plan.kernels.map(index as usize, &inputs, &mut columns[0]);
                }
                (Task::Call { .. }, Some(_)) => {
                    for row in 0..columns[0].real.len() {
                        columns[0].set(row, node.op.apply(node.args.map(|arg| self.value(plan, stepper, arg, row))));
                    }
                }
                (Task::Past { state, .. }, Some(lane)) if node.op.info().class == Class::Sampled => {
                    let (state, time) = (&mut stepper.pasts[state as usize], |row| self.lanes[lane].time(times, row));
                    past::advance(node, state, self.source(node.args[0]).column, time, &mut columns);
                }
                (Task::Past { state, .. }, Some(lane))
                    if node.op == Op::Model
                        && models::advance(self, plan, stepper, (output, state), (lane, times), columns[0].real) =>
                {
                    let [scores, _] = columns;
                    self.fill(output, scores.finish());
                    continue;
                }
                (Task::Past { state, .. }, Some(lane))
                    if node.op != Op::Model && self.passes_through(plan, stepper, output) =>
                {
                    let last = self.lanes[lane].rows.len() - 1;
                    let operands = node.args.map(|arg| Operand {
                        value: self.value(plan, stepper, arg, last),
                        sampled: true,
                        ..Operand::NONE
                    });
                    let (state, time) = (&mut stepper.pasts[state as usize], self.lanes[lane].time(times, last));
                    self.timers.push((id, adp_embedded::past::step(node, state, &operands, time).wake.at));
                    self.fill(output, self.source(node.args[0]).column);
                    continue;
                }
                _ => {
                    self.covered[id as usize] = None;
                    outputs(plan, output).for_each(|output| self.sources[output as usize] = None);
                    continue;
                }
            }
            outputs(plan, output).zip(columns).for_each(|(output, column)| self.fill(output, column.finish()));
        }
    }

    /// Whether a resampling node only repeats its first operand: every row is valid, and a gate ages as its clock does.
    fn passes_through(&self, plan: &Plan, stepper: &Stepper, id: NodeId) -> bool {
        let node = &plan.program.nodes[id as usize];
        let is_all = |operand: NodeId, band| {
            let values = self.source(operand).column.real;
            scan::find(values, Until::Outside(band)) == values.len()
        };
        let ([source, clock, valid], clock_node) = (node.args, &plan.program.nodes[node.args[1] as usize]);
        let ages_alike = || {
            clock_node.op.info().class == Class::Input
                && clock_node.imm == node.imm
                && !stepper.slots[id as usize].real.is_nan()
        };
        is_all(source, Band::KNOWN)
            && is_all(clock, Band::KNOWN)
            && (!node.op.is_gate() || ages_alike() && is_all(valid, Band { low: 1.0, high: 1.0 }))
    }

    /// A node's value in a row, if it is a source, and otherwise in its slot.
    #[inline]
    fn value(&self, plan: &Plan, stepper: &Stepper, node: NodeId, row: usize) -> Value {
        let column = self.sources[node as usize].map(|source| source.column).filter(|column| row < column.real.len());
        column.map_or(stepper.slots[node as usize], |column| column.slot(row)).value(plan.is_int[node as usize])
    }

    fn source(&self, node: NodeId) -> Source<'a> {
        self.sources[node as usize].expect("the inputs of a covered task are sources")
    }

    fn fill(&mut self, node: NodeId, column: Column<'a>) {
        self.sources[node as usize] = Some(Source { column, ..self.source(node) });
    }
}
