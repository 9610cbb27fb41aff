//! What survives a reset.

mod journal;
mod kept;

use bytemuck::{Pod, Zeroable};
pub use journal::Journal;
pub use kept::Kept;

use crate::link::{CHUNK_BYTES, Stored};
use crate::{flash, image};

/// An image that has passed every check, or none if its length is 0.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Slot {
    pub policy: u64,
    pub image: u32,
    pub length: u32,
}

impl Slot {
    pub fn stored(self) -> Option<Stored> {
        (self.length != 0).then_some(Stored { image: self.image, policy: self.policy })
    }
}

/// An upload into the spare slot, or none if its length is 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Upload {
    pub image: u32,
    pub length: u32,
    pub arrived: [u8; image::MAX_BYTES / CHUNK_BYTES / 8],
}

/// A record of the journal. Only the part of `kept` that is in use is written.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Saved {
    magic: u32,
    checksum: u32,
    sequence: u32,
    pub boot: u32,
    pub time: i64,
    pub board: u64,
    /// Of the last authenticated command.
    pub counter: u64,
    slots: [Slot; 2],
    /// The outputs' resting levels.
    pub levels: u32,
    /// The outputs that a pulse holds at the other level. They are here to be sealed: a boot ends every pulse.
    pub pulsed: u32,
    active: u32,
    /// Resets by the watchdog since the board last ran for a minute.
    pub strikes: u32,
    pub upload: Upload,
    pub kept: Kept,
}

const _: () = assert!(size_of::<Saved>().is_multiple_of(flash::UNIT));

impl Saved {
    /// The number of the active slot, or of the spare one.
    pub fn side(&self, spare: bool) -> u8 {
        (self.active & 1) as u8 ^ u8::from(spare)
    }

    pub fn slot(&self, side: u8) -> Slot {
        let [first, second] = self.slots;
        if side == 0 { first } else { second }
    }

    pub fn set_slot(&mut self, side: u8, slot: Slot) {
        self.slots.get_mut(usize::from(side)).into_iter().for_each(|place| *place = slot);
    }

    pub fn activate(&mut self, side: u8) {
        (self.active, self.strikes) = (side.into(), 0);
    }

    /// The whole units that are in use.
    fn bytes(&self) -> &[u8] {
        let (all, unused) = (bytemuck::bytes_of(self), 8 * self.kept.room());
        all.get(..(all.len() - unused).next_multiple_of(flash::UNIT)).unwrap_or(all)
    }

    fn sum(&self) -> u32 {
        crate::CRC.checksum(self.bytes().get(8..).unwrap_or_default())
    }
}
