//! Decides what can be held as a column over a segment, and computes those columns.
//!
//! A channel can, unless it is stale at some time in the segment. A formula or a sampled function can if all its
//! inputs are columns of one group. Everything else is left to the stepper.

use std::ops::Range;

use adp_embedded::op::Class;
use adp_embedded::{NodeId, Time};

use super::past;
use super::scan::{self, Until};
use crate::formula::{Column, ColumnMut};
use crate::input::{Batch, Samples};
use crate::plan::{Band, Plan, Task};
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

    fn time(&self, times: &[Time], row: usize) -> Time {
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
    /// By task.
    pub covered: Vec<bool>,
    /// For some channels, each row that is outside the band of the row before, and then the number of rows.
    pub exits: Vec<u32>,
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
            covered: vec![false; plan.tasks.len()],
            exits: Vec::new(),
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
                        readers.last().is_some_and(|it| matches!(plan.tasks[it.task as usize], Task::Monitor { .. }));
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
            let Some(last_valid) = last_valid.filter(|last| !channel.stale && end.abs_diff(*last) < timeout) else {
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

    /// Finds the tasks that can be computed ahead. Gives the words that their columns need.
    fn cover_tasks(&mut self, plan: &Plan) -> usize {
        let mut words = 0;
        for (task, covered) in plan.tasks.iter().zip(&mut self.covered) {
            let (inputs, output) = match *task {
                Task::Formula { index, output } => (plan.formulas[index as usize].inputs.as_slice(), output as usize),
                Task::Past { node, .. } => (plan.program.nodes[node as usize].operands(), node as usize),
                Task::Monitor { .. } => break,
            };
            let info = plan.program.nodes[output].op.info();
            let mut lanes = inputs.iter().map(|&input| self.sources[input as usize].map(|source| source.lane));
            if let Some(Some(lane)) = lanes.next()
                && lanes.all(|other| other == Some(lane))
                && info.class != Class::Clocked
            {
                *covered = true;
                for output in output..output + usize::from(info.outputs) {
                    self.sources[output] = Some(Source { column: Column::default(), lane, exits: None });
                    words += self.lanes[lane].rows.len() * (1 + usize::from(plan.is_int[output]));
                }
            }
        }
        words
    }

    fn compute(&mut self, plan: &Plan, stepper: &mut Stepper, times: &[Time], mut arena: Arena<'a>) {
        let mut inputs = Vec::new();
        for (index, task) in plan.tasks.iter().enumerate() {
            match *task {
                _ if !self.covered[index] => {}
                Task::Formula { index, output } => {
                    inputs.clear();
                    inputs.extend(plan.formulas[index as usize].inputs.iter().map(|&input| self.source(input).column));
                    let mut column = arena.column(inputs[0].real.len(), plan.is_int[output as usize]);
                    plan.kernels.map(index as usize, &inputs, &mut column);
                    self.fill(output, column.finish());
                }
                Task::Past { node: id, state } => {
                    let node = &plan.program.nodes[id as usize];
                    let (input, ids) = (self.source(node.args[0]), id..id + u32::from(node.op.info().outputs));
                    let mut outputs = [ColumnMut::default(), ColumnMut::default()];
                    for (output, id) in outputs.iter_mut().zip(ids.clone()) {
                        *output = arena.column(input.column.real.len(), plan.is_int[id as usize]);
                    }
                    let lane = &self.lanes[input.lane];
                    past::advance(
                        node,
                        &mut stepper.pasts[state as usize],
                        input.column,
                        |row| lane.time(times, row),
                        &mut outputs,
                    );
                    ids.zip(outputs).for_each(|(id, output)| self.fill(id, output.finish()));
                }
                Task::Monitor { .. } => {}
            }
        }
    }

    fn source(&self, node: NodeId) -> Source<'a> {
        self.sources[node as usize].expect("the inputs of a covered task are sources")
    }

    fn fill(&mut self, node: NodeId, column: Column<'a>) {
        self.sources[node as usize] = Some(Source { column, ..self.source(node) });
    }
}
