//! The board's format: aligned 32-bit words, which [`Table::verify`] checks and an [`Interpreter`] runs in place.
//!
//! A table is a [`Header`], the nodes, the monitors, the claims and a CRC-32 of all that. `docs/artefacts.md` has the layout.

mod interpreter;
mod machine;
pub mod record;
mod verify;
mod view;

pub use interpreter::{Event, Interpreter, StepError};
pub use verify::{Table, TableError};
pub use view::View;

/// The first word: `ADPT` in little-endian bytes.
pub const MAGIC: u32 = u32::from_le_bytes(*b"ADPT");
/// The version of the format.
pub const VERSION: u32 = 1;
/// The most nodes, and the most monitors, in a table.
pub const MAX_ITEMS: usize = u16::MAX as usize;

/// The start of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The length of the whole table in words.
    pub words: u32,
    /// The hash of the policy, which pairs the table with the names that the ground keeps.
    pub policy: u64,
    /// How many nodes follow.
    pub nodes: u16,
    /// How many monitors follow them.
    pub monitors: u16,
    /// The words of state of the commands that the claims refer to.
    pub command_words: u32,
}

impl Header {
    /// Its length in words.
    pub const WORDS: usize = 7;

    /// Its words.
    pub fn encode(&self) -> [u32; Self::WORDS] {
        let counts = u32::from(self.nodes) | u32::from(self.monitors) << 16;
        [MAGIC, VERSION, self.words, self.policy as u32, (self.policy >> 32) as u32, counts, self.command_words]
    }

    /// Reads the header of a table, whose other words need not have arrived yet.
    pub fn decode(words: &[u32]) -> Result<Self, TableError> {
        if words.first().is_some_and(|&magic| magic != MAGIC) {
            return Err(TableError::NotATable);
        }
        let &[_, version, length, low, high, counts, command_words] =
            words.first_chunk().ok_or(TableError::WrongLength)?;
        if version != VERSION {
            return Err(TableError::Version(version));
        }
        let policy = u64::from(low) | u64::from(high) << 32;
        Ok(Self { words: length, policy, nodes: counts as u16, monitors: (counts >> 16) as u16, command_words })
    }
}

/// The CRC-32 (as in zlib) of words in little-endian order.
pub fn checksum(words: &[u32]) -> u32 {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let mut digest = CRC.digest();
    words.iter().for_each(|word| digest.update(&word.to_le_bytes()));
    digest.finalize()
}
