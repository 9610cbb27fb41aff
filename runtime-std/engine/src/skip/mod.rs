//! Runs a batch by skipping the frames in which nothing can happen.
//!
//! The batch is cut into segments that fit the cache. In each, `columns` computes ahead whatever depends on one group
//! of channels alone, `solo` takes the monitors that need nothing else down those columns, and `segment` scans them for
//! the frames that the stepper must see.

pub(crate) mod ahead;
mod columns;
mod exits;
mod memo;
mod models;
mod past;
mod pending;
mod queue;
mod scan;
mod segment;
mod solo;
mod still;

use std::ops::Range;

use self::pending::Pending;
use self::queue::Queue;
use crate::event::Events;
use crate::input::Batch;
use crate::plan::Plan;
use crate::stepper::{Live, Stepper};

/// With fewer samples than this for each node and task, preparing a segment costs more than it saves.
const SAMPLES_PER_TASK: usize = 2;
/// Words of computed columns to aim for in a segment.
const SCRATCH_WORDS: usize = 1 << 18;
const SEGMENT_FRAMES: Range<usize> = 256..16_384;

/// Memory that is kept between batches.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    words: Vec<f64>,
    queue: Queue,
    pending: Pending,
}

fn run(
    plan: &Plan,
    stepper: &mut Stepper,
    scratch: &mut Scratch,
    batch: &Batch,
    all: Range<usize>,
    events: &mut Events,
) {
    let times = &batch.times[..all.end];
    let samples = |frames: &Range<usize>| -> usize {
        batch.groups.iter().map(|group| group.rows(frames).len() * group.columns.len()).sum()
    };
    let least_samples = SAMPLES_PER_TASK * (plan.program.nodes.len() + plan.tasks.len());
    let length = {
        let computed = plan.tasks.len() - plan.monitor_tasks.len();
        let sparseness = (all.len() * plan.program.channels.len()).div_ceil(samples(&all).max(1));
        (SCRATCH_WORDS / computed.max(1))
            .max(SEGMENT_FRAMES.start)
            .saturating_mul(sparseness.max(1))
            .min(SEGMENT_FRAMES.end)
    };
    // A gap in which most channels go stale ends a segment, since a channel that does so within one is stepped.
    let long_gap = plan.cohorts.get(plan.cohorts.len() / 2).map_or(u64::MAX, |cohort| cohort.timeout as u64);

    let mut start = all.start;
    // The frames before `start` that are still to be stepped one by one.
    let mut stepped = start;
    while start < times.len() {
        // The first frame, and the one after a long gap, are stepped: they bring the channels to life.
        let last = if start > all.start { Some(times[start - 1]) } else { stepper.now.filter(|_| stepper.is_settled) };
        if last.is_none_or(|last| times[start].abs_diff(last) > long_gap) {
            start += 1;
            continue;
        }
        let ahead = scan::before_gap(&times[start..times.len().min(start + length)], long_gap);
        let frames = start..start + ahead;
        start = frames.end;
        if samples(&frames) >= least_samples {
            step_each(plan, stepper, batch, stepped..frames.start, events);
            stepped = frames.end;
            segment::run(plan, stepper, scratch, batch, frames, events);
        }
    }
    step_each(plan, stepper, batch, stepped..times.len(), events);
}

fn step_each(plan: &Plan, stepper: &mut Stepper, batch: &Batch, frames: Range<usize>, events: &mut Events) {
    if !frames.is_empty() {
        let mut frames = batch.frames(frames);
        while let Some((time, samples)) = frames.take() {
            stepper.frame(plan, time, samples, &mut Live, events);
        }
    }
}
