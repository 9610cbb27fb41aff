//! The blocks in flash. A block's number gives its place, and a sector is erased when its first block is written.

use adp_embedded::Time;
use embedded_storage::nor_flash::NorFlash;

use super::{BLOCK_BYTES, Block, Draft};
use crate::{Region, flash};

#[derive(Default)]
pub struct Ring {
    start: u32,
    blocks: u32,
    blocks_in_sector: u32,
    boot: u32,
    next: u32,
    draft: Draft,
    /// The draft holds something that must not wait for it to fill.
    pub is_urgent: bool,
    pub faults: u32,
}

impl Ring {
    /// Finds where the log ends.
    pub fn open(flash: &mut impl NorFlash, region: Region, boot: u32) -> Self {
        let blocks_in_sector = flash::sector_bytes(flash) / BLOCK_BYTES as u32;
        let blocks = region.length / flash::sector_bytes(flash) * blocks_in_sector;
        let mut ring = Self { start: region.start, blocks, blocks_in_sector, boot, ..Self::default() };
        let firsts = (0..blocks).step_by(blocks_in_sector as usize);
        if let Some(first) = firsts.filter_map(|index| Some(ring.at(flash, index, &mut [0; _])?.number)).max() {
            // A torn block is passed over, since it cannot be written again.
            let last = (0..blocks_in_sector).rfind(|&index| {
                ring.place(first.wrapping_add(index)).is_some_and(|at| !flash::is_blank(flash, at, BLOCK_BYTES))
            });
            ring.next = first.wrapping_add(last.unwrap_or(0) + 1);
        }
        ring
    }

    fn place(&self, number: u32) -> Option<u32> {
        Some(self.start + number.checked_rem(self.blocks)? * BLOCK_BYTES as u32)
    }

    /// Whatever good block is in the place of this one.
    fn at<'a>(&self, flash: &mut impl NorFlash, number: u32, bytes: &'a mut [u8; BLOCK_BYTES]) -> Option<Block<'a>> {
        flash.read(self.place(number)?, bytes).ok()?;
        Block::decode(bytes).filter(|block| self.place(block.number) == self.place(number))
    }

    pub fn read<'a>(
        &self,
        flash: &mut impl NorFlash,
        number: u32,
        bytes: &'a mut [u8; BLOCK_BYTES],
    ) -> Option<&'a [u8]> {
        self.at(flash, number, bytes).filter(|block| block.number == number).map(|block| block.bytes)
    }

    /// The number of the oldest block that it may hold, and of the next.
    pub fn range(&self) -> (u32, u32) {
        let end = self.next.checked_next_multiple_of(self.blocks_in_sector).unwrap_or(self.next);
        (end.saturating_sub(self.blocks), self.next)
    }

    /// Adds an encoded record. Gives whether that wrote a block.
    pub fn append(&mut self, flash: &mut impl NorFlash, time: Time, record: &[u8]) -> bool {
        !self.draft.push_encoded(time, record) && self.flush(flash) && self.draft.push_encoded(time, record)
    }

    /// Writes the draft, and gives whether there was one.
    pub fn flush(&mut self, flash: &mut impl NorFlash) -> bool {
        if self.draft.is_empty() {
            return false;
        }
        let block = self.draft.finish(self.next, self.boot);
        let written = self.place(self.next).and_then(|at| {
            if self.next.is_multiple_of(self.blocks_in_sector) {
                flash::erase(flash, at)?;
            }
            flash::write(flash, at, &block)
        });
        self.faults = self.faults.saturating_add(written.is_none().into());
        self.next = self.next.wrapping_add(1);
        true
    }
}
