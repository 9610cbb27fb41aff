//! NOR flash that can lose its power.

use core::ops::Range;
use std::vec::Vec;

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// When the power fails.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    /// The erase or write, by [`Flash::operations`], that is not completed. None after it is begun.
    pub at: usize,
    /// The seed of what that one leaves behind, or `None` if it changes nothing.
    pub tear: Option<u64>,
}

/// Flash with pages of 64 bytes and sectors of 1 KiB.
#[derive(Clone, Debug, Default)]
pub struct Flash {
    /// What it holds.
    pub bytes: Vec<u8>,
    /// How many erases and writes have been asked for.
    pub operations: usize,
    /// How many writes were to a place that had not been erased, which NOR flash forbids.
    pub overwrites: usize,
    /// When it stops working.
    pub cut: Option<Cut>,
}

impl Flash {
    /// Whether the cut has come.
    pub fn is_cut(&self) -> bool {
        self.cut.is_some_and(|cut| self.operations > cut.at)
    }

    fn change(&mut self, range: Range<usize>, new: impl Fn(usize, u8) -> u8) -> Result<(), NorFlashErrorKind> {
        let was_cut = self.is_cut();
        self.operations += 1;
        let is_cut = self.is_cut();
        let bytes = self.bytes.get_mut(range).unwrap_or_default();
        if !is_cut {
            bytes.iter_mut().enumerate().for_each(|(index, byte)| *byte = new(index, *byte));
            return Ok(());
        }
        if let Some(seed) = self.cut.and_then(|cut| cut.tear).filter(|_| !was_cut) {
            // Some bytes are done, and of the next ones some bits.
            let mut random = fastrand::Rng::with_seed(seed);
            let (done, begun) = (random.usize(..=bytes.len()), random.usize(..=bytes.len()));
            for (index, byte) in bytes.iter_mut().enumerate().take(done + begun) {
                *byte ^= (*byte ^ new(index, *byte)) & if index < done { 0xff } else { random.u8(..) };
            }
        }
        Err(NorFlashErrorKind::Other)
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind> {
        nor_flash::check_read(self, offset, bytes.len())?;
        let stored = self.bytes.get(offset as usize..offset as usize + bytes.len());
        bytes.copy_from_slice(stored.ok_or(NorFlashErrorKind::OutOfBounds)?);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 64;
    const ERASE_SIZE: usize = 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), NorFlashErrorKind> {
        nor_flash::check_erase(self, from, to)?;
        self.change(from as usize..to as usize, |_, _| 0xff)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), NorFlashErrorKind> {
        nor_flash::check_write(self, offset, bytes.len())?;
        let range = offset as usize..offset as usize + bytes.len();
        let is_erased = self.bytes.get(range.clone()).is_some_and(|old| old.iter().all(|&byte| byte == 0xff));
        self.overwrites += usize::from(!is_erased && !self.is_cut());
        self.change(range, |index, old| old & bytes.get(index).unwrap_or(&0xff))
    }
}
