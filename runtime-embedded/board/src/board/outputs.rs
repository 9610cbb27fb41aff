//! The action pins. What they should be is in the sealed copy of the journal, and the pins follow it.

use embedded_hal::digital::OutputPin;

use super::base::Base;
use crate::{MAX_OUTPUTS, Notice, Output, Port};

#[derive(Default)]
pub struct Outputs {
    /// The levels that the pins were last given.
    pub driven: u32,
    /// The pins whose change has yet to be reported.
    unreported: u32,
    /// The pulses that have yet to start.
    fresh: u32,
    /// The length of each of those, and the end of each other, in wrapping microseconds.
    ends: [u32; MAX_OUTPUTS],
    pub is_healthy: bool,
}

/// The numbers of the bits that are set.
pub fn bits(mut mask: u32) -> impl Iterator<Item = u8> {
    core::iter::from_fn(move || {
        let index = (mask != 0).then(|| mask.trailing_zeros() as u8);
        mask &= mask.wrapping_sub(1);
        index
    })
}

pub fn bit(index: u8) -> u32 {
    1u32.unbounded_shl(index.into())
}

impl<P: Port> Base<'_, P> {
    fn outputs_where(&self, test: impl Fn(&Output) -> bool) -> u32 {
        (0..=u8::MAX).zip(self.description.outputs).fold(0, |mask, (at, it)| mask | if test(it) { bit(at) } else { 0 })
    }

    pub fn boot_levels(&self) -> u32 {
        self.outputs_where(|output| output.boot)
    }

    fn wanted(&self) -> u32 {
        let (levels, healthy) = (self.saved().levels ^ self.saved().pulsed, self.description.healthy.map_or(0, bit));
        levels & !healthy | if self.outputs.is_healthy { healthy } else { 0 }
    }

    fn drive(&mut self, mask: u32) {
        let wanted = self.wanted();
        for index in bits(mask) {
            if self.port.output(index).is_some_and(|pin| pin.set_state((wanted & bit(index) != 0).into()).is_ok()) {
                self.outputs.driven = self.outputs.driven & !bit(index) | wanted & bit(index);
            }
        }
    }

    /// Sets every pin again, since a pin's register can be upset too.
    pub fn drive_all(&mut self) {
        self.drive(self.outputs_where(|_| true));
    }

    /// Sets a resting level or asks for a pulse. Only a safe resting level takes effect before [`Self::commit`].
    pub fn ask(&mut self, output: u8, level: bool, pulse_us: u32) {
        let (mask, before) = (bit(output), self.wanted());
        self.journal.edit(|saved| {
            let differs = if (saved.levels & mask != 0) == level { 0 } else { mask };
            saved.pulsed &= !mask;
            *if pulse_us == 0 { &mut saved.levels } else { &mut saved.pulsed } ^= differs;
        });
        self.outputs.unreported |= before ^ self.wanted();
        self.outputs.fresh |= mask;
        self.outputs.ends.get_mut(usize::from(output)).into_iter().for_each(|end| *end = pulse_us);
        if pulse_us == 0 && self.description.outputs.get(usize::from(output)).is_some_and(|it| it.safe == level) {
            self.drive(mask);
        }
    }

    /// Saves, and only then does what was asked: what it does may reset the board, which must not forget that it did.
    /// If the flash fails, protecting comes first.
    pub fn commit(&mut self) -> super::Outcome {
        let outcome = self.save();
        let (fresh, now) = (core::mem::take(&mut self.outputs.fresh), self.port.micros() as u32);
        for index in bits(fresh) {
            self.outputs.ends.get_mut(usize::from(index)).into_iter().for_each(|end| *end = end.wrapping_add(now));
        }
        self.follow(fresh);
        outcome
    }

    pub fn end_pulses(&mut self) {
        if self.saved().pulsed == 0 {
            return;
        }
        let now = self.port.micros() as u32;
        let is_over =
            |&at: &u8| self.outputs.ends.get(usize::from(at)).is_none_or(|&end| now.wrapping_sub(end) as i32 >= 0);
        let over = bits(self.saved().pulsed).filter(is_over).fold(0, |mask, index| mask | bit(index));
        if over != 0 {
            self.journal.edit(|saved| saved.pulsed &= !over);
            self.outputs.unreported |= over;
            self.follow(over);
        }
    }

    fn follow(&mut self, mask: u32) {
        self.drive(mask);
        for output in bits(core::mem::take(&mut self.outputs.unreported)) {
            self.notify(Notice::Output { output, level: self.outputs.driven & bit(output) != 0 });
        }
    }

    pub fn set_healthy(&mut self, is_healthy: bool) {
        self.outputs.is_healthy = is_healthy;
        self.drive(self.description.healthy.map_or(0, bit));
    }
}
