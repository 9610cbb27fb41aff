//! Keeps [`Saved`] in flash. Records are appended to one half of a region, and the half with the newest good record is
//! never erased, so a power cut leaves the record before or the one after.

use bytemuck::Zeroable;
use embedded_storage::nor_flash::NorFlash;

use super::Saved;
use crate::Region;
use crate::flash::{self, UNIT};
use crate::seal::Seal;

const MAGIC: u32 = u32::from_le_bytes(*b"ADJ1");

pub struct Journal {
    saved: Saved,
    seal: Seal,
    /// The half with the newest good record.
    newest: u32,
    /// The half that is being filled, and how much of it is.
    half: u32,
    used: u32,
    /// How much of the half without the newest record is known to be erased.
    erased: u32,
}

impl Journal {
    pub fn empty() -> Self {
        Self { saved: Saved::zeroed(), seal: Seal::default(), newest: 1, half: 1, used: u32::MAX, erased: 0 }
    }

    pub fn saved(&self) -> &Saved {
        &self.saved
    }

    /// Changes the copy in RAM.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Saved) -> T) -> T {
        let outcome = change(&mut self.saved);
        self.seal = self.present_seal();
        outcome
    }

    fn present_seal(&self) -> Seal {
        Seal::of(bytemuck::try_cast_slice(self.saved.bytes()).unwrap_or_default())
    }

    #[cfg(feature = "sim")]
    pub fn upset(&mut self, bit: usize) -> Option<()> {
        let length = self.saved.bytes().len();
        crate::sim::flip(bytemuck::bytes_of_mut(&mut self.saved).get_mut(..length)?, bit)
    }

    pub fn is_intact(&self) -> bool {
        self.seal == self.present_seal()
    }

    /// Finds the newest good record, or else leaves zeros. It looks at every unit, so damage hides no later record.
    pub fn recover(&mut self, flash: &mut impl NorFlash, region: Region) {
        let length = region.length / 2;
        let mut best = None;
        for at in (0..region.length).step_by(UNIT) {
            if self.read(flash, region, at) {
                best = best.max(Some((self.saved.sequence, at)));
            }
        }
        (self.newest, self.used, self.erased) = (1, u32::MAX, 0);
        match best {
            Some((_, at)) if self.read(flash, region, at) => {
                self.newest = u32::from(at >= length);
                let start = region.start + self.newest * length;
                let last = (0..length / UNIT as u32).rfind(|i| !flash::is_blank(flash, start + i * UNIT as u32, UNIT));
                let end = at - self.newest * length + self.saved.bytes().len() as u32;
                self.used = last.map_or(0, |last| (last + 1) * UNIT as u32).max(end);
            }
            _ => bytemuck::bytes_of_mut(&mut self.saved).fill(0),
        }
        self.half = self.newest;
        self.edit(|_| ());
    }

    fn read(&mut self, flash: &mut impl NorFlash, region: Region, at: u32) -> bool {
        let mut magic = [0; 4];
        if flash.read(region.start + at, &mut magic).is_err() || u32::from_ne_bytes(magic) != MAGIC {
            return false;
        }
        let bytes = bytemuck::bytes_of_mut(&mut self.saved);
        let length = bytes.len().min((region.length - at) as usize);
        flash.read(region.start + at, bytes.get_mut(..length).unwrap_or_default()).is_ok()
            && self.saved.checksum == self.saved.sum()
    }

    /// Appends the record. A place that fails is passed over once.
    pub fn save(&mut self, flash: &mut impl NorFlash, region: Region) -> Option<()> {
        self.append(flash, region).or_else(|| self.append(flash, region))
    }

    fn append(&mut self, flash: &mut impl NorFlash, region: Region) -> Option<()> {
        self.edit(|saved| {
            (saved.magic, saved.sequence) = (MAGIC, saved.sequence.wrapping_add(1));
            saved.checksum = saved.sum();
        });
        let (length, room) = (self.saved.bytes().len() as u32, region.length / 2);
        if self.used.saturating_add(length) > room {
            (length <= room).then_some(())?;
            while self.erased < room {
                self.erase_next(flash, region)?;
            }
            (self.half, self.used, self.erased) = (self.newest ^ 1, 0, 0);
        }
        let at = region.start + self.half * room + self.used;
        self.used += length;
        flash::write(flash, at, self.saved.bytes())?;
        self.newest = self.half;
        Some(())
    }

    /// Erases a sector ahead of need, so that a save is only a write. Gives whether it did.
    pub fn prepare(&mut self, flash: &mut impl NorFlash, region: Region) -> bool {
        let room = region.length / 2;
        let is_due = self.half == self.newest && self.used >= room / 4 && self.erased < room;
        is_due && self.erase_next(flash, region).is_some()
    }

    fn erase_next(&mut self, flash: &mut impl NorFlash, region: Region) -> Option<()> {
        flash::erase(flash, region.start + (self.newest ^ 1) * (region.length / 2) + self.erased)?;
        self.erased += flash::sector_bytes(flash);
        Some(())
    }
}
