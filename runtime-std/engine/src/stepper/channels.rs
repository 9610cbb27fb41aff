//! Samples coming in, and channels going stale.

use adp_embedded::{NEVER, NodeId, Time};

use super::Stepper;
use crate::formula::Slot;
use crate::input::Sample;
use crate::plan::{Band, Plan};

#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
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

    /// Notes a sample if it wakes nothing, and tells whether that is so.
    #[inline(always)]
    fn takes_quietly(&mut self, real: f64, now: Time, step: u64) -> bool {
        let is_quiet = self.quiet.contains(real);
        if is_quiet {
            (self.last_valid, self.sampled_in) = (now, step);
        }
        is_quiet
    }
}

impl Stepper {
    /// Applies samples to the step that is being prepared.
    #[inline]
    pub fn samples(&mut self, plan: &Plan, mut samples: &[(NodeId, Sample)], now: Time) {
        loop {
            // Cut out here, these stay in registers for as long as the samples are quiet.
            let (channels, step) = (&mut self.channels[..], self.step);
            let slots = &mut self.slots[..channels.len()];
            let loud = samples.iter().position(|&(id, sample)| {
                let (slot, channel) = (sample.slot(), &mut channels[id as usize]);
                channel.takes_quietly(slot.real, now, step).then(|| slots[id as usize] = slot).is_none()
            });
            let Some(loud) = loud else { return };
            self.disturb(plan, samples[loud].0, samples[loud].1.slot(), now);
            samples = &samples[loud + 1..];
        }
    }

    /// The same, for a frame that is a [run of reals](crate::input::is_run).
    #[inline]
    pub fn run_of_samples(&mut self, plan: &Plan, mut samples: &[(NodeId, Sample)], now: Time) {
        while let Some(&(first, _)) = samples.first() {
            let (run, step) = (first as usize..first as usize + samples.len(), self.step);
            let mut places = self.channels[run.clone()].iter_mut().zip(&mut self.slots[run]).zip(samples);
            let loud = places.position(|((channel, slot), (_, sample))| {
                let real = f64::from_bits(sample.bits());
                channel.takes_quietly(real, now, step).then(|| slot.real = real).is_none()
            });
            let Some(loud) = loud else { return };
            self.disturb(plan, samples[loud].0, samples[loud].1.slot(), now);
            samples = &samples[loud + 1..];
        }
    }

    #[inline(never)]
    fn disturb(&mut self, plan: &Plan, id: NodeId, slot: Slot, now: Time) {
        let before = std::mem::replace(&mut self.slots[id as usize], slot);
        let (is_same, mut is_restless) = (before.is_same(slot), false);
        plan.wakes.each(
            id,
            #[inline(always)]
            |word| {
                let hungry = word.on_sample & self.hungry.word(word.index);
                let noticing = if is_same { 0 } else { self.noticing(plan, id, word, before.real, slot.real) };
                self.woken.insert_word(word.index, hungry | noticing);
                is_restless |= (hungry | word.on_change) != 0;
            },
        );
        let channel = &mut self.channels[id as usize];
        channel.quiet = if is_restless { Band::EMPTY } else { plan.band(id, slot.real) };
        channel.sampled_in = self.step;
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
        self.lapsed_in = if stale { self.step } else { self.lapsed_in };
        self.ages[id as usize] = Age { stale, lapsed_in: if stale { self.step } else { 0 } };
        plan.watchers[id].iter().for_each(|&task| self.woken.insert(task));
    }

    /// A cohort's timer has rung: lets its overdue channels go stale, and sets it for the next.
    pub(super) fn age(&mut self, plan: &Plan, index: usize, now: Time) {
        let (cohort, mut next) = (&plan.cohorts[index], NEVER);
        let (timer, channels) = ((plan.tasks.len() + index) as u32, &self.channels[..]);
        // Mostly all have been renewed since it was set.
        let oldest = cohort.channels.iter().fold(NEVER, |oldest, &id| oldest.min(channels[id as usize].last_valid));
        if oldest.saturating_add(cohort.timeout) > now {
            return self.timers.arm(timer, oldest.saturating_add(cohort.timeout));
        }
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
        self.timers.arm(timer, next);
    }
}
