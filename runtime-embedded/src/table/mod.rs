//! The board's format: aligned 32-bit words, which [`Table::verify`] checks and an [`Interpreter`] runs in place.
//!
//! A table is a [`Header`], its [`Sections`] and a CRC-32 of all that. `docs/artefacts.md` has the layout.

pub mod channel;
mod interpreter;
mod machine;
pub mod monitor;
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
    /// How many nodes there are, channels included.
    pub nodes: u16,
    /// How many monitors there are.
    pub monitors: u16,
    /// The words of state of the commands that the claims refer to.
    pub command_words: u32,
}

/// The parts of a table after its header, in their order. Each starts with its length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sections<T> {
    /// A [`channel::Band`] for each channel.
    pub bands: T,
    /// A [`channel::Kind`] for each, two to a word.
    pub kinds: T,
    /// The different times in which channels go stale, shortest first.
    pub timeouts: T,
    /// The nodes after the channels.
    pub nodes: T,
    /// A [`monitor::Entry`] for each monitor.
    pub entries: T,
    /// Where each shape of monitor starts in this section, and then the shapes and the bounds.
    pub pool: T,
    /// The claims, in order of priority.
    pub claims: T,
}

impl<T: AsRef<[u32]>> Sections<T> {
    /// Appends them.
    pub fn put(&self, out: &mut impl Extend<u32>) {
        for section in [&self.bands, &self.kinds, &self.timeouts, &self.nodes, &self.entries, &self.pool, &self.claims]
        {
            record::put_counted(out, section.as_ref());
        }
    }
}

impl<'a> Sections<&'a [u32]> {
    /// Those of a whole table.
    fn of(words: &'a [u32]) -> Option<Self> {
        let (mut rest, mut all) = (record::Reader(words.get(Header::WORDS..)?), [&[][..]; 7]);
        for section in &mut all {
            *section = rest.counted()?;
        }
        let [bands, kinds, timeouts, nodes, entries, pool, claims] = all;
        (rest.0.len() == 1).then_some(Self { bands, kinds, timeouts, nodes, entries, pool, claims })
    }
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
    // Four bits at a time, since a table for whole bytes would take a kilobyte of flash.
    #[allow(clippy::indexing_slicing, reason = "it is evaluated when compiling")]
    const NIBBLES: [u32; 16] = {
        let (bytes, mut nibbles, mut index) = (crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC), [0; 16], 0);
        while index < 16 {
            (nibbles[index], index) = (bytes.table()[0][16 * index], index + 1);
        }
        nibbles
    };
    let shift = |crc: u32, _| crc >> 4 ^ NIBBLES.get(crc as usize & 15).unwrap_or(&0);
    !words.iter().fold(!0, |crc, word| (0..8).fold(crc ^ word, shift))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_checksum_is_zlib_s() {
        let words = [u32::from_le_bytes(*b"1234"), u32::from_le_bytes(*b"5678")];
        assert_eq!(super::checksum(&words), crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(b"12345678"));
    }
}
