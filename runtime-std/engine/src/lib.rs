//! The ground engine: frames in, events out. It has no clock and does no I/O.
//!
//! A [`Plan`] cuts a program into tasks. One `stepper` runs the tasks that are woken, in time order. For a batch,
//! `skip` computes whole columns ahead and scans them, only to learn which frames the stepper can pass over.

mod event;
pub mod formula;
mod graph;
mod input;
mod lanes;
mod plan;
mod rows;
pub mod simd;
mod skip;
mod stepper;
mod trace;

use std::ops::Range;
use std::sync::Arc;

use adp_embedded::monitor::{Order, Status};
use adp_embedded::{Time, Value};
use adp_program::Program;
pub use event::{Cause, Event, Events};
pub use graph::Graph;
pub use input::{Batch, Frames, Group, InputError, Sample, Samples, check_frame, check_order};
pub use plan::Plan;
pub use rows::Rows;
pub use stepper::carry::Carry;
pub use stepper::saved::{State, StateError};
pub use trace::{Trace, Traces};

use self::stepper::{Live, Stepper};

/// Something that runs a policy. However frames are divided between calls, the events are the same.
pub trait Runner {
    /// The policy that it runs.
    fn program(&self) -> &Program;

    /// Takes every deadline before `time`, then one frame of samples by channel index, and appends the events.
    ///
    /// A frame without samples only moves time on. After an error, nothing has changed.
    fn frame(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError>;

    /// Takes many frames. After an error, nothing has changed.
    fn batch(&mut self, batch: &Batch, events: &mut Events) -> Result<(), InputError> {
        self.part_of(batch, 0..batch.times.len(), events)
    }

    /// Takes some of a batch's frames, so that orders can be given between them.
    fn part_of(&mut self, batch: &Batch, frames: Range<usize>, events: &mut Events) -> Result<(), InputError>;

    /// Takes every deadline before `time`, and has the step at `time` carry out an operator's order to a monitor.
    ///
    /// That step is the next frame's if it has this time; to have it taken at once, give an empty one. Before the
    /// first frame, an order waits for it.
    fn order(&mut self, time: Time, monitor: u32, order: Order, events: &mut Events) -> Result<(), InputError>;

    /// Where each monitor stands, in the program's order.
    fn statuses(&self) -> Vec<Status>;

    /// The points of the program's traces, which pile up until they are cleared. The table engine records none.
    fn traces(&mut self) -> Option<&mut Traces> {
        None
    }
}

/// The state of one spacecraft under a [`Plan`], which any number of engines can share.
#[derive(Debug)]
pub struct Engine {
    plan: Arc<Plan>,
    stepper: Stepper,
    scratch: skip::Scratch,
}

impl Engine {
    /// An engine that has seen nothing.
    pub fn new(plan: Arc<Plan>) -> Self {
        Self { stepper: Stepper::new(&plan), scratch: skip::Scratch::default(), plan }
    }

    /// The samples that each network has taken since the last call. None are kept before the first.
    pub fn take_rows(&mut self) -> Vec<Rows> {
        std::mem::replace(&mut self.stepper.rows, vec![Rows::default(); self.plan.program.networks.len()])
    }

    /// The time of its last frame.
    pub fn now(&self) -> Option<Time> {
        self.stepper.now.filter(|_| self.stepper.started)
    }

    /// Whether it has been given an invalid sample since it was started or restored.
    pub fn has_had_invalid(&self) -> bool {
        self.stepper.has_had_invalid
    }

    /// The time until which nothing can happen without a sample. It may be earlier than need be.
    pub fn deadline(&self) -> Time {
        self.stepper.timers.next()
    }

    /// The value of a channel or of a function of the past, after a single frame.
    pub fn value(&self, node: u32) -> Value {
        self.stepper.slots[node as usize].value(self.plan.is_int[node as usize])
    }

    /// What an event of a monitor would carry now, after a single frame.
    pub fn causes(&self, monitor: usize) -> Vec<Cause> {
        let cause = |&node: &u32| Cause { value: self.value(node), stale: self.stepper.ages[node as usize].stale };
        self.plan.program.monitors[monitor].causes.iter().map(cause).collect()
    }

    /// Where one monitor stands.
    pub fn status(&self, monitor: usize) -> Status {
        self.stepper.status(&self.plan, monitor)
    }

    /// All that the engine remembers. It has no pointers, and can be serialised.
    pub fn save(&self) -> State {
        self.stepper.save(&self.plan)
    }

    /// An engine that goes on exactly as the one that was saved would have.
    pub fn restore(plan: Arc<Plan>, state: State) -> Result<Self, StateError> {
        Ok(Self { stepper: Stepper::restore(&plan, state)?, scratch: skip::Scratch::default(), plan })
    }
}

impl Clone for Engine {
    fn clone(&self) -> Self {
        Self { plan: self.plan.clone(), stepper: self.stepper.clone(), scratch: skip::Scratch::default() }
    }
}

impl Runner for Engine {
    fn program(&self) -> &Program {
        &self.plan.program
    }

    fn frame(&mut self, time: Time, samples: &[(u32, Sample)], events: &mut Events) -> Result<(), InputError> {
        let (plan, stepper) = (&*self.plan, &mut self.stepper);
        let is_int = &plan.is_int[..plan.program.channels.len()];
        if input::is_run(is_int, samples) {
            input::check_time(stepper.now, time)?;
            stepper.frame_of(plan, time, &mut Live, events, |stepper| stepper.run_of_samples(plan, samples, time));
        } else {
            check_frame(&plan.program, is_int, stepper.now, time, samples)?;
            stepper.frame(plan, time, samples, &mut Live, events);
        }
        Ok(())
    }

    fn part_of(&mut self, batch: &Batch, frames: Range<usize>, events: &mut Events) -> Result<(), InputError> {
        batch.check(&self.plan.program, frames.clone(), self.stepper.now)?;
        skip::ahead::run(&self.plan, &mut self.stepper, &mut self.scratch, batch, frames, events);
        Ok(())
    }

    fn order(&mut self, time: Time, monitor: u32, order: Order, events: &mut Events) -> Result<(), InputError> {
        check_order(&self.plan.program, self.stepper.now, time, monitor)?;
        self.stepper.order(&self.plan, time, monitor as usize, order, events);
        Ok(())
    }

    fn statuses(&self) -> Vec<Status> {
        (0..self.plan.program.monitors.len()).map(|monitor| self.status(monitor)).collect()
    }

    fn traces(&mut self) -> Option<&mut Traces> {
        Some(&mut self.stepper.traces)
    }
}
