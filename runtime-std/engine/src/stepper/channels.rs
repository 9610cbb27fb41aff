//! Samples coming in, and channels going stale.

use adp_embedded::{NEVER, NodeId, Time};

use super::Stepper;
use crate::formula::Slot;
use crate::input::Sample;
use crate::plan::{Band, Plan};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Channel {
    /// A sample in this band wakes nothing. It is empty while the channel is unknown or its samples are wanted.
    pub quiet: Band,
    /// The time of its last valid sample, or of the first frame.
    pub last_valid: Time,
    /// The last step in which it had a sample.
    pub sampled_in: u64,
}

/// The staleness of a channel or a gate.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Age {
    pub stale: bool,
    /// The last step in which it went stale.
    pub lapsed_in: u64,
}

impl Channel {
    pub const NEW: Self = Self { quiet: Band::EMPTY, last_valid: 0, sampled_in: 0 };
}

impl Stepper {
    /// Applies a sample to the step that is being prepared.
    #[inline(always)]
    pub fn sample(&mut self, plan: &Plan, id: NodeId, sample: Sample, now: Time) {
        let slot = match sample {
            Sample::Real(real) => Slot { real, int: 0 },
            Sample::Int(int) => Slot { real: int as f64, int },
        };
        let channel = &mut self.channels[id as usize];
        channel.sampled_in = self.step;
        if channel.quiet.contains(slot.real) {
            channel.last_valid = now;
            self.slots[id as usize] = slot;
        } else {
            self.disturb(plan, id, slot, now);
        }
    }

    #[inline(never)]
    fn disturb(&mut self, plan: &Plan, id: NodeId, slot: Slot, now: Time) {
        let mut wanted = false;
        for &task in plan.counters[id].iter().filter(|&&task| self.hungry[task as usize]) {
            self.woken.insert(task);
            wanted = true;
        }
        if !slot.is_same(std::mem::replace(&mut self.slots[id as usize], slot)) {
            self.wake_readers(plan, id);
        }
        let channel = &mut self.channels[id as usize];
        let is_quiet = !wanted && !plan.readers[id].iter().any(|reader| reader.any_change);
        channel.quiet = if is_quiet { plan.band(id, slot.real) } else { Band::EMPTY };
        if slot.real.is_nan() {
            self.has_had_invalid = true;
            return;
        }
        channel.last_valid = now;
        if self.ages[id as usize].stale
            && let Some(cohort) = plan.cohort_of[id as usize]
        {
            self.timers
                .arm(plan.tasks.len() as u32 + cohort, now.saturating_add(plan.cohorts[cohort as usize].timeout));
            self.set_stale(plan, id, false);
        }
    }

    pub(super) fn set_stale(&mut self, plan: &Plan, id: NodeId, stale: bool) {
        self.ages[id as usize] = Age { stale, lapsed_in: if stale { self.step } else { 0 } };
        plan.watchers[id].iter().for_each(|&task| self.woken.insert(task));
    }

    /// A cohort's timer has rung: lets its overdue channels go stale, and sets it for the next.
    pub(super) fn age(&mut self, plan: &Plan, index: usize, now: Time) {
        let (cohort, mut next) = (&plan.cohorts[index], NEVER);
        for &id in &cohort.channels {
            let channel = &mut self.channels[id as usize];
            let expiry = channel.last_valid.saturating_add(cohort.timeout);
            if expiry > now {
                next = next.min(expiry);
            } else if !self.ages[id as usize].stale {
                channel.quiet = Band::EMPTY;
                self.slots[id as usize] = Slot::UNKNOWN;
                self.wake_readers(plan, id);
                self.set_stale(plan, id, true);
            }
        }
        self.timers.arm((plan.tasks.len() + index) as u32, next);
    }
}
