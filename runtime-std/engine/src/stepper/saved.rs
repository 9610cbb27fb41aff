//! An engine's state, saved and restored.

use adp_embedded::{NEVER, Time, Value};
use serde::{Deserialize, Serialize};

use super::{Stepper, rings};
use crate::formula::Slot;
use crate::plan::{Plan, Task};

/// All that an engine remembers. Timers and the values of other nodes follow from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    pub(super) program: u64,
    pub(super) now: Option<Time>,
    pub(super) started: bool,
    /// Each channel's value, and the time of its last valid sample.
    pub(super) channels: Vec<(Value, Time)>,
    /// By node.
    pub(super) stale: Vec<bool>,
    pub(super) commands: Vec<u64>,
    pub(super) pasts: Vec<Vec<u64>>,
    pub(super) monitors: Vec<u64>,
    pub(super) traced: Vec<Value>,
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
            started: self.started,
            channels: channels.map(|((channel, slot), &int)| (slot.value(int), channel.last_valid)).collect(),
            stale: self.ages.iter().map(|age| age.stale).collect(),
            commands: self.commands.clone(),
            pasts: self.pasts.clone(),
            monitors: self.monitors.clone(),
            traced: self.traced.clone(),
        }
    }

    pub fn restore(plan: &Plan, saved: State) -> Result<Self, StateError> {
        if saved.program != plan.program.hash() {
            return Err(StateError::OtherProgram);
        }
        let fresh = Self::new(plan);
        let sizes =
            [saved.channels.len(), saved.stale.len(), saved.pasts.len(), saved.monitors.len(), saved.commands.len()];
        let fits = |task: &Task| match *task {
            Task::Past { node, state } => {
                rings::fits(&plan.program.nodes[node as usize], saved.pasts[state as usize].len())
            }
            _ => true,
        };
        if sizes
            != [fresh.channels.len(), fresh.ages.len(), fresh.pasts.len(), fresh.monitors.len(), fresh.commands.len()]
            || saved.traced.len() != fresh.traced.len()
            || saved.now == Some(NEVER)
            || !plan.tasks.iter().all(fits)
        {
            return Err(StateError::Damaged);
        }

        let State { now, started, pasts, monitors, commands, traced, .. } = saved;
        let mut stepper = Self { now, started, pasts, monitors, commands, traced, ..fresh };
        for (id, (value, last_valid)) in saved.channels.into_iter().enumerate() {
            (stepper.slots[id], stepper.channels[id].last_valid) = (Slot::new(value, plan.is_int[id]), last_valid);
        }
        stepper.traces.columns.iter_mut().zip(&stepper.traced).for_each(|(column, value)| column.before = value.0);
        stepper.ages.iter_mut().zip(saved.stale).for_each(|(age, stale)| age.stale = stale);
        // Repeating the last step changes nothing, but it computes every slot and arms every timer again.
        now.filter(|_| started).into_iter().for_each(|now| stepper.wake_all(plan, now));
        Ok(stepper)
    }
}
