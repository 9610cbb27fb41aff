//! Runs imported graphs on many windows at once.
//!
//! A copy of the stepper scouts some frames and collects the windows, which are then run together. The real stepper
//! takes a result only if its own window has the same bits, so a wrong guess costs time and nothing else.

use std::ops::Range;

use super::Scratch;
use crate::event::Events;
use crate::input::Batch;
use crate::plan::Plan;
use crate::stepper::Stepper;
use crate::stepper::graphs::Ahead;
use crate::trace::Traces;

/// The words of windows and results to hold at once.
const WORDS: usize = 1 << 22;

pub(crate) fn run(
    plan: &Plan,
    stepper: &mut Stepper,
    scratch: &mut Scratch,
    batch: &Batch,
    all: Range<usize>,
    events: &mut Events,
) {
    let words: usize = plan.runners.iter().map(|runner| plan.program.nodes[runner.node as usize].count as usize).sum();
    let length = WORDS / words.max(1);
    if all.len().min(length) < 2 || !plan.runners.iter().any(|runner| runner.is_foreseeable) {
        return super::run(plan, stepper, scratch, batch, all, events);
    }
    for start in all.clone().step_by(length) {
        let frames = start..all.end.min(start + length);
        let traces = std::mem::replace(&mut stepper.traces, Traces::new(plan.program.traces.len()));
        let mut scout = stepper.clone();
        (stepper.traces, scout.ahead) = (traces, vec![Ahead::scouting(); plan.runners.len()]);
        super::run(plan, &mut scout, scratch, batch, frames.clone(), &mut Events::default());
        for ((own, mut scouted), runner) in stepper.ahead.iter_mut().zip(scout.ahead).zip(&plan.runners) {
            if runner.is_foreseeable {
                scouted.run(&*runner.graph);
                *own = scouted;
            }
        }
        super::run(plan, stepper, scratch, batch, frames, events);
        stepper.ahead.fill(Ahead::default());
    }
}
