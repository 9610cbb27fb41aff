//! NOR flash, with each write read back.

use embedded_storage::nor_flash::NorFlash;

/// Every write is a multiple of this, and is aligned to it.
pub const UNIT: usize = 64;

pub fn sector_bytes<F: NorFlash>(_: &F) -> u32 {
    const {
        assert!(4usize.is_multiple_of(F::READ_SIZE) && UNIT.is_multiple_of(F::WRITE_SIZE));
        assert!(F::ERASE_SIZE > 0 && F::ERASE_SIZE.is_multiple_of(crate::log::BLOCK_BYTES));
    }
    F::ERASE_SIZE as u32
}

pub fn erase(flash: &mut impl NorFlash, sector: u32) -> Option<()> {
    flash.erase(sector, sector.checked_add(sector_bytes(flash))?).ok()
}

/// Writes whole units.
pub fn write(flash: &mut impl NorFlash, at: u32, bytes: &[u8]) -> Option<()> {
    flash.write(at, bytes).ok()?;
    let mut units = bytes.as_chunks().0.iter().zip((at..).step_by(UNIT));
    units.all(|(unit, at)| read_unit(flash, at).as_ref() == Some(unit)).then_some(())
}

pub fn read_unit(flash: &mut impl NorFlash, at: u32) -> Option<[u8; UNIT]> {
    let mut unit = [0; UNIT];
    flash.read(at, &mut unit).ok().map(|()| unit)
}

/// Whether these whole units are erased.
pub fn is_blank(flash: &mut impl NorFlash, at: u32, length: usize) -> bool {
    (at..).step_by(UNIT).take(length / UNIT).all(|at| read_unit(flash, at) == Some([0xff; UNIT]))
}
