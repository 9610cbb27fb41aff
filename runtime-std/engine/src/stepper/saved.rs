//! An engine's state, saved and restored.

use adp_embedded::{NEVER, Time, Value};
use serde::{Deserialize, Serialize};

use super::{Live, Stepper, rings};
use crate::event::Events;
use crate::formula::Slot;
use crate::plan::{Plan, Task};

/// All that an engine remembers. Timers and the values of other nodes follow from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    program: u64,
    now: Option<Time>,
    /// Each channel's value, the time of its last valid sample, and whether it is stale.
    channels: Vec<(Value, Time, bool)>,
    pasts: Vec<Vec<u64>>,
    monitors: Vec<u64>,
}

/// Why saved state was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum StateError {
    #[error("the state was saved under another policy")]
    OtherProgram,
    #[error("the state is damaged")]
    Damaged,
}

impl Stepper {
    pub fn save(&self, plan: &Plan) -> State {
        let channels = self.channels.iter().zip(&self.slots).zip(&plan.is_int);
        State {
            program: plan.program.hash(),
            now: self.now,
            channels: channels
                .map(|((channel, slot), &int)| (slot.value(int), channel.last_valid, channel.stale))
                .collect(),
            pasts: self.pasts.clone(),
            monitors: self.monitors.clone(),
        }
    }

    pub fn restore(plan: &Plan, saved: State) -> Result<Self, StateError> {
        if saved.program != plan.program.hash() {
            return Err(StateError::OtherProgram);
        }
        let fresh = Self::new(plan);
        let sizes = (saved.channels.len(), saved.pasts.len(), saved.monitors.len());
        let fits = |task: &Task| match *task {
            Task::Past { node, state } => {
                rings::fits(&plan.program.nodes[node as usize], saved.pasts[state as usize].len())
            }
            _ => true,
        };
        if sizes != (fresh.channels.len(), fresh.pasts.len(), fresh.monitors.len())
            || saved.now == Some(NEVER)
            || !plan.tasks.iter().all(fits)
        {
            return Err(StateError::Damaged);
        }

        let mut stepper = Self { now: saved.now, pasts: saved.pasts, monitors: saved.monitors, ..fresh };
        for (id, (value, last_valid, stale)) in saved.channels.into_iter().enumerate() {
            stepper.slots[id] = Slot::new(value, plan.is_int[id]);
            (stepper.channels[id].last_valid, stepper.channels[id].stale) = (last_valid, stale);
        }
        // Repeating the last step changes nothing, but it computes every slot and arms every timer again.
        let mut events = Events::default();
        if let Some(now) = stepper.now {
            stepper.wake_all(plan, now);
            stepper.take_step(plan, now, &mut Live, &mut events);
        }
        if events.is_empty() { Ok(stepper) } else { Err(StateError::Damaged) }
    }
}
