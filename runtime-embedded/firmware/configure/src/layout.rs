//! Where things lie in flash and RAM.

use adp_board::Region;
use adp_board_file::BoardFile;

use crate::Part;

/// The firmware's budget of flash.
const CODE_BYTES: usize = 144 << 10;
const JOURNAL_BYTES: usize = 8 << 10;
const MIN_LOG_BYTES: usize = 8 << 10;
/// A multiple of every port's sector.
const SECTOR_BYTES: usize = 1 << 10;
/// The stack, which also holds the board itself. The board suite measures it, in a poll during a signature check.
const STACK_BYTES: usize = 11_520;

/// The flash after the firmware, and the regions within that.
pub struct Layout {
    pub storage: Region,
    pub slots: [Region; 2],
    pub journal: Region,
    pub log: Region,
}

impl Layout {
    pub fn new(part: &Part, board: &BoardFile) -> Result<Self, String> {
        let (needed, room) = (board.flash_bytes + board.ram_bytes, part.ram_bytes.saturating_sub(STACK_BYTES));
        if needed > room {
            return Err(format!(
                "a table runs from a copy in RAM, so the board's `flash` and `ram` need {needed} bytes of RAM, and \
                 the stack leaves {room}"
            ));
        }
        let (slot, storage) = (board.flash_bytes.next_multiple_of(SECTOR_BYTES), part.flash_bytes - CODE_BYTES);
        let log = storage.checked_sub(2 * slot + JOURNAL_BYTES).filter(|&log| log >= MIN_LOG_BYTES);
        let log = log.ok_or("two tables as large as the board's `flash` leave no room for the log")?;
        let region = |start: usize, length: usize| Region { start: start as u32, length: length as u32 };
        Ok(Self {
            storage: region(CODE_BYTES, storage),
            slots: [region(0, slot), region(slot, slot)],
            journal: region(2 * slot, JOURNAL_BYTES),
            log: region(storage - log, log),
        })
    }

    /// For cortex-m-rt. The stack lies lowest, so that an overflow faults and corrupts nothing.
    pub fn script(&self, part: &Part) -> String {
        format!(
            "MEMORY {{\n    FLASH : ORIGIN = 0, LENGTH = {}\n    STACK : ORIGIN = 0x20000000, LENGTH = {STACK_BYTES}\n    \
             RAM : ORIGIN = 0x20000000 + {STACK_BYTES}, LENGTH = {}\n}}\n\
             _stack_end = ORIGIN(STACK);\n_stack_start = ORIGIN(STACK) + LENGTH(STACK);\n",
            self.storage.start,
            part.ram_bytes - STACK_BYTES
        )
    }
}
