//! Runs a batch by skipping the frames in which nothing can happen.
//!
//! The batch is cut into segments that fit the cache. In each, `columns` computes ahead whatever moves with the
//! samples alone, `solo` takes the monitors that need nothing else down those columns, and `segment` scans them for
//! the frames that the stepper must see.

mod admit;
pub(crate) mod ahead;
mod bands;
mod blocks;
mod columns;
mod cover;
mod exits;
mod lane;
mod median;
mod memo;
mod models;
mod past;
mod pending;
mod queue;
mod rows;
mod scan;
mod segment;
mod slide;
mod solo;
mod still;
mod traces;

use std::ops::Range;

use self::pending::Pending;
use self::queue::Queue;
use crate::event::Events;
use crate::input::{Batch, Group};
use crate::plan::Plan;
use crate::stepper::{Live, Stepper};

/// With fewer samples than this for each node and task, preparing a segment costs more than it saves.
const SAMPLES_PER_TASK: usize = 2;
/// Words of computed columns to allow in a segment.
const SCRATCH_WORDS: usize = 1 << 21;
const SEGMENT_FRAMES: Range<usize> = 256..8192;
/// A segment is longer for long windows, since `blocks` takes several at a time.
const WINDOWS_PER_SEGMENT: usize = 12;
const LONGEST_SEGMENT: usize = 1 << 16;

/// Memory that is kept between batches.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    columns: columns::Memory,
    /// How often the length of segments is halved at present.
    halvings: u32,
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
    let least_samples = SAMPLES_PER_TASK * (plan.program.nodes.len() + plan.tasks.len() + batch.groups.len());
    let length = {
        let ints = plan.is_int[..plan.program.channels.len()].iter().filter(|&&int| int).count();
        let computed = plan.tasks.len() - plan.monitor_tasks.len() + ints;
        let samples: usize = batch.groups.iter().map(|group| group.rows(&all).len() * group.columns.len()).sum();
        let sparseness = (all.len() * plan.program.channels.len()).div_ceil(samples.max(1));
        let most = (WINDOWS_PER_SEGMENT * plan.longest_window).clamp(SEGMENT_FRAMES.end, LONGEST_SEGMENT);
        (SCRATCH_WORDS / computed.max(1)).max(SEGMENT_FRAMES.start).saturating_mul(sparseness.max(1)).min(most)
    };
    // A gap in which most channels go stale ends a segment, since a channel that does so within one is stepped.
    let long_gap = plan.cohorts.get(plan.cohorts.len() / 2).map_or(u64::MAX, |cohort| cohort.timeout as u64);

    scratch.columns.rows.clear();
    scratch.columns.rows.extend(batch.groups.iter().map(|group| group.rows(&(all.start..all.start))));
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
        let length = (length >> scratch.halvings).max(1);
        let ahead = scan::before_gap(&times[start..times.len().min(start + length)], long_gap);
        let frames = start..start + ahead;
        start = frames.end;
        let groups = batch.groups.iter().zip(&mut scratch.columns.rows);
        let samples: usize = groups.map(|(group, rows)| move_on(group, rows, &frames) * group.columns.len()).sum();
        if samples >= least_samples {
            step_each(plan, stepper, batch, stepped..frames.start, events);
            stepped = frames.end;
            let can_halve = samples >= 8 * least_samples && frames.len() >= 64;
            segment::run(plan, stepper, scratch, batch, frames, events);
            // A channel that goes stale is stepped throughout its segment. That is weighed against preparing more.
            match std::mem::take(&mut scratch.columns.waste) {
                waste if waste > least_samples / 2 => scratch.halvings += u32::from(can_halve),
                _ => scratch.halvings = scratch.halvings.saturating_sub(1),
            }
        } else {
            scratch.halvings = 0;
        }
    }
    step_each(plan, stepper, batch, stepped..times.len(), events);
}

/// Moves a group's `rows` on to those of some later frames, without searching all the others. Gives their number.
fn move_on(group: &Group, rows: &mut Range<usize>, frames: &Range<usize>) -> usize {
    *rows = group.frames.map_or(frames.clone(), |own| {
        let start = rows.end + own[rows.end..].iter().take_while(|&&frame| (frame as usize) < frames.start).count();
        let near = &own[start..own.len().min(start + frames.len())];
        start..start + near.partition_point(|&frame| (frame as usize) < frames.end)
    });
    rows.len()
}

fn step_each(plan: &Plan, stepper: &mut Stepper, batch: &Batch, frames: Range<usize>, events: &mut Events) {
    if !frames.is_empty() {
        let mut frames = batch.frames(frames);
        while let Some((time, samples)) = frames.take() {
            stepper.frame(plan, time, samples, &mut Live, events);
        }
    }
}
