//! Checks a table before anything runs it.

use core::fmt;

use super::record::Reader;
use super::{Header, VERSION, checksum};
use crate::op::{Class, Op};
use crate::{model, monitor, past};

/// The most memory that a table may ask for, in words. It keeps all sums of sizes within 32 bits.
const MAX_MEMORY_WORDS: usize = 1 << 27;

/// Why a table was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableError {
    /// It does not start as a table does.
    NotATable,
    /// It is in this other version of the format.
    Version(u32),
    /// It is not as long as it says.
    WrongLength,
    /// Its checksum is wrong.
    Checksum,
    /// This node makes no sense.
    Node(u16),
    /// This monitor makes no sense.
    Monitor(u16),
    /// The safeguards of some action make no sense.
    Claim,
    /// It needs more memory than there is.
    Memory,
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotATable => f.write_str("it is not a board table"),
            Self::Version(found) => {
                write!(f, "its table is in format {found}, and this version reads format {VERSION}")
            }
            Self::WrongLength => f.write_str("its table is cut short, or its length is damaged"),
            Self::Checksum => f.write_str("its table is damaged: the checksum does not match"),
            Self::Node(index) => write!(f, "node {index} of its table is malformed"),
            Self::Monitor(index) => write!(f, "monitor {index} of its table is malformed"),
            Self::Claim => f.write_str("the safeguards in its table are malformed"),
            Self::Memory => f.write_str("its table needs more memory than there is"),
        }
    }
}

impl core::error::Error for TableError {}

/// A verified table. `W` is whatever holds its words: a slice of flash on a board, a vector on the ground.
#[derive(Clone, Copy, Debug)]
pub struct Table<W> {
    words: W,
    pub(super) layout: Layout,
}

/// What verification learnt.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub header: Header,
    pub channels: usize,
    /// Where the monitors and the claims start in the table.
    pub monitors_at: usize,
    pub claims_at: usize,
    pub node_state_words: usize,
    pub monitor_state_words: usize,
}

impl<W: AsRef<[u32]>> Table<W> {
    /// Checks length, version, checksum and every record, in time linear in the length.
    pub fn verify(words: W) -> Result<Self, TableError> {
        Ok(Self { layout: Layout::of(words.as_ref())?, words })
    }

    /// Its header.
    pub fn header(&self) -> Header {
        self.layout.header
    }

    /// All of its words.
    pub fn words(&self) -> &[u32] {
        self.words.as_ref()
    }

    /// How many channels it reads.
    pub fn channels(&self) -> usize {
        self.layout.channels
    }

    /// How many 64-bit words of memory an interpreter needs for it.
    pub fn memory_words(&self) -> usize {
        self.layout.memory_words()
    }
}

impl Layout {
    fn of(words: &[u32]) -> Result<Self, TableError> {
        let header = Header::decode(words)?;
        let (&sum, body) = words.split_last().ok_or(TableError::WrongLength)?;
        if words.len() != header.words as usize {
            return Err(TableError::WrongLength);
        }
        if sum != checksum(body) {
            return Err(TableError::Checksum);
        }

        let mut reader = Reader(body.get(Header::WORDS..).ok_or(TableError::WrongLength)?);
        let mut layout =
            Self { header, channels: 0, monitors_at: 0, claims_at: 0, node_state_words: 0, monitor_state_words: 0 };
        if header.command_words as usize > MAX_MEMORY_WORDS {
            return Err(TableError::Memory);
        }
        let mut before = None;
        for id in 0..header.nodes {
            let is_last = id + 1 == header.nodes;
            let node = reader.node().filter(|node| node.is_well_formed(id.into(), before));
            let node = node.filter(|node| !is_last || node.op.info().outputs == 1).ok_or(TableError::Node(id))?;
            let network = reader.network(&node).ok_or(TableError::Node(id))?;
            if node.op == Op::State && node.imm >= header.monitors.into()
                || node.op == Op::Model && !model::is_well_formed(&node, id.into(), network)
            {
                return Err(TableError::Node(id));
            }
            layout.channels += usize::from(node.op.info().class == Class::Input);
            layout.node_state_words += past::state_words(&node, node.count as usize);
            layout.check_memory()?;
            before = Some(node.op);
        }
        layout.monitors_at = body.len() - reader.0.len();
        for index in 0..header.monitors {
            let record = reader.monitor().filter(|record| {
                record.is_whole()
                    && monitor::is_well_formed(record, header.nodes.into())
                    && record.state_words == monitor::state_words(record)
            });
            layout.monitor_state_words += record.ok_or(TableError::Monitor(index))?.state_words;
            layout.check_memory()?;
        }
        layout.claims_at = body.len() - reader.0.len();
        while !reader.0.is_empty() {
            let fits = |place: u32, words: usize| u64::from(place) + words as u64 <= header.command_words.into();
            let claim = reader.claim().filter(|claim| {
                claim.safeguards.is_well_formed(header.nodes.into())
                    && (claim.monitor as usize) < layout.monitor_state_words
                    && fits(claim.command, claim.safeguards.state_words())
                    && claim.conflicts.iter().all(|&place| fits(place, 1))
            });
            claim.ok_or(TableError::Claim)?;
        }
        layout.check_memory().map(|()| layout)
    }

    fn check_memory(&self) -> Result<(), TableError> {
        if self.memory_words() <= MAX_MEMORY_WORDS { Ok(()) } else { Err(TableError::Memory) }
    }

    /// A value and a byte of flags for each node, a deadline for each channel, and all the state.
    fn memory_words(&self) -> usize {
        let nodes = usize::from(self.header.nodes);
        let state = self.node_state_words + self.header.command_words as usize + self.monitor_state_words;
        nodes + nodes.div_ceil(8) + self.channels + state
    }
}
