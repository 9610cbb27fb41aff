//! Leads the stepper through a segment, from one frame that matters to the next.

use std::ops::Range;

use adp_embedded::{NodeId, Time};

use super::Scratch;
use super::columns::Columns;
use super::queue::Queue;
use super::scan::{self, Until};
use crate::event::Events;
use crate::formula::EXACT;
use crate::input::Batch;
use crate::plan::{Band, Plan, TaskId};
use crate::stepper::{Feed, Stepper};

/// The queue's entries are the nodes (a column leaves its band), then the tasks (the sample that one asked for), then
/// the lanes (a row of ragged channels).
struct Segment<'a> {
    plan: &'a Plan,
    columns: Columns<'a>,
    queue: &'a mut Queue,
    /// How many frames have been taken or skipped.
    passed: usize,
    /// Whether the present step is that of the last of them, and not a deadline after it.
    in_frame: bool,
}

pub(super) fn run(
    plan: &Plan,
    stepper: &mut Stepper,
    scratch: &mut Scratch,
    batch: &Batch,
    frames: Range<usize>,
    events: &mut Events,
) {
    let times = &batch.times[frames.clone()];
    let Some(&end) = times.last() else { return };
    let columns = Columns::new(plan, stepper, &mut scratch.words, batch, frames);
    scratch.queue.reset(times.len(), plan.program.nodes.len() + plan.tasks.len() + batch.groups.len());
    let mut segment = Segment { plan, columns, queue: &mut scratch.queue, passed: 0, in_frame: false };
    segment.start(stepper);
    loop {
        let (mut frame, deadline) = (segment.queue.next(), stepper.timers.next());
        if deadline <= times.get(frame).copied().unwrap_or(end) {
            let follows = segment.passed > 0 && times[segment.passed - 1] == deadline;
            frame = segment.passed + times[segment.passed..].partition_point(|&time| time < deadline);
            if follows || times[frame] > deadline {
                (segment.passed, segment.in_frame) = (frame, false);
                stepper.take_step(plan, deadline, &mut segment, events);
                continue;
            }
        } else if frame == times.len() {
            break;
        }
        segment.enter(stepper, frame, times[frame]);
        stepper.take_step(plan, times[frame], &mut segment, events);
    }
    (segment.passed, segment.in_frame, stepper.now) = (times.len(), false, Some(end));
    (0..plan.program.nodes.len()).for_each(|node| segment.pull(stepper, node as NodeId));
    segment.columns.timers.iter().for_each(|&(task, time)| stepper.timers.arm(task, time));
}

impl Segment<'_> {
    fn task_entries(&self) -> u32 {
        self.plan.program.nodes.len() as u32
    }

    fn lane_entries(&self) -> u32 {
        self.task_entries() + self.plan.tasks.len() as u32
    }

    fn start(&mut self, stepper: &Stepper) {
        (0..self.task_entries()).for_each(|node| self.watch(stepper, node, 0));
        for task in 0..self.plan.tasks.len() as TaskId {
            if stepper.hungry[task as usize] && !self.covers(task) {
                self.wake_on_sample(task, &self.plan.counted[task]);
            }
        }
        for (entry, lane) in (self.lane_entries()..).zip(&self.columns.lanes) {
            if let Some(frame) = lane.frame(0).filter(|_| !lane.ragged.is_empty()) {
                self.queue.push(frame, entry);
            }
        }
    }

    /// Queues the first row, from `row` on, whose value the node's stepped readers could tell from its slot's.
    #[inline]
    fn watch(&mut self, stepper: &Stepper, node: NodeId, row: usize) {
        let Some(source) = &mut self.columns.sources[node as usize] else { return };
        let exit = if let Some(next) = &mut source.exits {
            *next += 1;
            self.columns.exits[*next - 1] as usize
        } else {
            let stepped =
                self.plan.readers[node].iter().filter(|reader| self.columns.covered[reader.task as usize].is_none());
            let Some(any_change) = stepped.map(|reader| reader.any_change).max() else { return };
            let value = stepper.slots[node as usize].real;
            let until = match any_change {
                _ if value.is_nan() => Until::Known,
                false => Until::Outside(self.plan.band(node, value)),
                true if value.abs() > EXACT && self.plan.is_int[node as usize] => Until::Outside(Band::EMPTY),
                true => Until::OtherBits(value.to_bits()),
            };
            row + scan::find(&source.column.real[row..], until)
        };
        if let Some(frame) = self.columns.lanes[source.lane].frame(exit) {
            self.queue.push(frame, node);
        }
    }

    /// Prepares the step of a frame.
    #[inline]
    fn enter(&mut self, stepper: &mut Stepper, frame: usize, time: Time) {
        (self.passed, self.in_frame) = (frame + 1, true);
        while let Some(entry) = self.queue.pop(frame) {
            if let Some(lane) = entry.checked_sub(self.lane_entries()) {
                let lane = &mut self.columns.lanes[lane as usize];
                let rows = lane.rows_in(frame + 1);
                for (channel, samples) in &lane.ragged {
                    stepper.sample(self.plan, *channel, samples.get(lane.rows.start + rows - 1), time);
                }
                if let Some(next) = lane.frame(rows) {
                    self.queue.push(next, entry);
                }
            } else if let Some(task) = entry.checked_sub(self.task_entries()) {
                stepper.woken.insert(task);
            } else if let Some(source) = &self.columns.sources[entry as usize] {
                let rows = self.columns.lanes[source.lane].rows_in(frame + 1);
                stepper.slots[entry as usize] = source.column.slot(rows - 1);
                stepper.wake_readers(self.plan, entry);
                self.watch(stepper, entry, rows);
            }
        }
    }
}

impl Feed for Segment<'_> {
    #[inline]
    fn covers(&self, task: TaskId) -> bool {
        self.columns.covered[task as usize].is_some()
    }

    #[inline]
    fn pull(&mut self, stepper: &mut Stepper, node: NodeId) {
        let Some(source) = &self.columns.sources[node as usize] else {
            return super::models::pull_blame(&mut self.columns, self.plan, stepper, node, self.passed);
        };
        let lane = &mut self.columns.lanes[source.lane];
        let Some(row) = lane.rows_in(self.passed).checked_sub(1) else { return };
        stepper.slots[node as usize] = source.column.slot(row);
        if let Some(channel) = stepper.channels.get_mut(node as usize)
            && self.in_frame
            && lane.frame(row) == Some(self.passed - 1)
        {
            channel.sampled_in = stepper.step;
        }
    }

    #[inline]
    fn wake_on_sample(&mut self, task: TaskId, channels: &[NodeId]) {
        let Columns { sources, lanes, .. } = &mut self.columns;
        let next = channels.iter().filter_map(|&channel| {
            let lane = &mut lanes[sources[channel as usize].as_ref()?.lane];
            let rows = lane.rows_in(self.passed);
            lane.frame(rows)
        });
        if let Some(frame) = next.min() {
            self.queue.push(frame, self.task_entries() + task);
        }
    }
}
