//! Leads the stepper through a segment, from one frame that matters to the next.

use std::ops::Range;

use adp_embedded::{NodeId, Time};

use super::columns::Columns;
use super::pending::Pending;
use super::queue::Queue;
use super::{Scratch, exits, solo, traces};
use crate::event::Events;
use crate::input::Batch;
use crate::plan::{Plan, TaskId};
use crate::stepper::{Feed, Stepper};

/// The queue's entries are the nodes (a column leaves its band), then the tasks (the sample that one asked for), then
/// the lanes (a row of ragged channels).
struct Segment<'a> {
    plan: &'a Plan,
    columns: Columns<'a>,
    times: &'a [Time],
    queue: &'a mut Queue,
    /// By task: whether it has been taken through the segment already.
    done: Vec<bool>,
    /// The events of those tasks.
    pending: &'a mut Pending,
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
    let columns = Columns::new(plan, stepper, &mut scratch.columns, batch, frames);
    scratch.queue.reset(times.len(), plan.program.nodes.len() + plan.tasks.len() + batch.groups.len());
    let (queue, pending) = (&mut scratch.queue, &mut scratch.pending);
    let mut done: Vec<_> = columns.covered.iter().map(Option::is_some).collect();
    traces::copy(plan, stepper, &columns, times, &mut done);
    pending.clear();
    solo::run(plan, stepper, &columns, times, &mut done, pending);
    pending.sort(times.len());
    let mut segment = Segment { plan, columns, times, queue, done, pending, passed: 0, in_frame: false };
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
    segment.report_before(0, events);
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
        for node in 0..self.task_entries() {
            if self.plan.readers[node].iter().any(|reader| !self.covers(reader.task)) {
                self.watch(stepper, node, 0);
            }
        }
        for task in 0..self.plan.tasks.len() as TaskId {
            if stepper.hungry.contains(task) && !self.covers(task) {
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
            let any_change = self.plan.readers[node].iter().any(|it| it.any_change && !self.done[it.task as usize]);
            let value = stepper.slots[node as usize].real;
            row + exits::search(self.plan, node, any_change, value, &source.column.real[row..])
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
                    stepper.samples(self.plan, &[(*channel, samples.get(lane.rows.start + rows - 1))], time);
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
    const HAS_COLUMNS: bool = true;

    #[inline]
    fn covers(&self, task: TaskId) -> bool {
        self.done[task as usize]
    }

    #[inline]
    fn report_before(&mut self, monitor: u32, events: &mut Events) {
        let turn = if self.in_frame { (self.passed - 1, monitor) } else { (self.passed, 0) };
        self.pending.give(turn, self.times, events);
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
