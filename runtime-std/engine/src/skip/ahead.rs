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
    // A row that carries state is not known until the one before it has been run.
    let is_foreseeable = |graph: usize| plan.program.graphs[graph].carried == 0;
    let foreseeable = plan.runners.iter().filter(|runner| is_foreseeable(runner.graph));
    let words: usize = foreseeable.map(|runner| plan.program.nodes[runner.node as usize].count as usize).sum();
    let Some(length) = WORDS.checked_div(words).filter(|length| all.len().min(*length) > 1) else {
        return super::run(plan, stepper, scratch, batch, all, events);
    };
    for start in all.clone().step_by(length) {
        let frames = start..all.end.min(start + length);
        let traces = std::mem::replace(&mut stepper.traces, Traces::new(plan.program.traces.len()));
        let mut scout = stepper.clone();
        (stepper.traces, scout.ahead) = (traces, vec![Ahead::scouting(); plan.runners.len()]);
        super::run(plan, &mut scout, scratch, batch, frames.clone(), &mut Events::default());
        for ((own, mut scouted), runner) in stepper.ahead.iter_mut().zip(scout.ahead).zip(&plan.runners) {
            if is_foreseeable(runner.graph) {
                scouted.run(&*plan.graphs[runner.graph]);
                *own = scouted;
            }
        }
        super::run(plan, stepper, scratch, batch, frames, events);
        stepper.ahead.fill(Ahead::default());
    }
}
