//! The part's own flash beyond the firmware, which is read as memory.

use adp_board::Region;
use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// What is written at once.
pub const PAGE_BYTES: usize = 64;

/// What erases and writes a part's flash. Each call returns when it is done, and gives whether it succeeded.
pub trait Controller {
    /// What is erased at once.
    const SECTOR_BYTES: usize;

    /// # Safety
    /// The address is that of a sector in which nothing of the program lies.
    unsafe fn erase(&mut self, address: u32) -> bool;

    /// # Safety
    /// The address is that of a page in such a sector.
    unsafe fn write(&mut self, address: u32, words: impl Iterator<Item = u32>) -> bool;
}

/// A region of it, with offsets from the region's start.
pub struct MappedFlash<C>(C, Region);

impl<C> MappedFlash<C> {
    /// # Safety
    /// The region is whole sectors of flash that nothing else uses.
    pub unsafe fn new(controller: C, region: Region) -> Self {
        Self(controller, region)
    }
}

impl<C> ErrorType for MappedFlash<C> {
    type Error = NorFlashErrorKind;
}

impl<C> ReadNorFlash for MappedFlash<C> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        nor_flash::check_read(self, offset, bytes.len())?;
        for (byte, address) in bytes.iter_mut().zip(self.1.start + offset..) {
            // SAFETY: it is in the region. The read is volatile, as the controller changes it.
            *byte = unsafe { (address as *const u8).read_volatile() };
        }
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.1.length as usize
    }
}

impl<C: Controller> NorFlash for MappedFlash<C> {
    const WRITE_SIZE: usize = PAGE_BYTES;
    const ERASE_SIZE: usize = C::SECTOR_BYTES;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to)?;
        // SAFETY: they are sectors of the region.
        let done = (from..to).step_by(C::SECTOR_BYTES).all(|offset| unsafe { self.0.erase(self.1.start + offset) });
        done.then_some(()).ok_or(NorFlashErrorKind::Other)
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len())?;
        let mut pages = bytes.as_chunks::<PAGE_BYTES>().0.iter().zip((self.1.start + offset..).step_by(PAGE_BYTES));
        let done = pages.all(|(page, address)| {
            let words = page.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
            // SAFETY: it is a page of the region.
            unsafe { self.0.write(address, words) }
        });
        done.then_some(()).ok_or(NorFlashErrorKind::Other)
    }
}
