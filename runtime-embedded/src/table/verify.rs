//! Checks a table before anything runs it.

use core::fmt;

use super::channel::{Band, Kind};
use super::machine::Head;
use super::monitor::{Entry, Monitor};
use super::record::{Reader, long};
use super::view::NARROW;
use super::{Header, Sections, VERSION, checksum};
use crate::monitor::Spec;
use crate::op::{Class, Features, NodeId, Op};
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
    /// This node needs a feature that this build lacks.
    Feature(u16),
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
            Self::Feature(index) => write!(f, "node {index} of its table needs a feature that this build lacks"),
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
    channels: usize,
    /// How many channels keep the time of their last sample.
    pub timed: usize,
    /// How many nodes after the channels are constants. No later one is.
    pub constants: usize,
    /// How many monitors are watched, and the first and the end of those that are not.
    pub watched: usize,
    pub unwatched: [usize; 2],
    /// Where the monitors' entries start in the table.
    entries_at: usize,
    /// The words of the values, the flags, those times, and the states of the nodes, the commands and the monitors.
    pub memory: [usize; 6],
    memory_words: usize,
}

impl<W: AsRef<[u32]>> Table<W> {
    /// Checks length, version, checksum and every record.
    pub fn verify(words: W) -> Result<Self, TableError> {
        Ok(Self { layout: Layout::of(words.as_ref())?, words })
    }

    /// The same table, without its being verified again.
    pub fn borrowed(&self) -> Table<&[u32]> {
        Table { words: self.words(), layout: self.layout }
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
        self.layout.memory_words
    }

    /// Its numbers for the nodes that are neither pure nor constant. It has all of its program's, in the same order.
    pub fn kept_nodes(&self) -> impl Iterator<Item = NodeId> {
        let (mut nodes, channels) =
            (Reader(Sections::of(self.words()).unwrap_or_default().nodes), self.channels() as NodeId);
        let others = (channels..).zip(core::iter::from_fn(move || nodes.node()));
        (0..channels).chain(others.filter(|(_, (node, _))| node.op.class().is_kept()).map(|(id, _)| id))
    }
}

impl Layout {
    #[inline]
    pub fn entries<'a>(&self, words: &'a [u32]) -> &'a [Entry] {
        let own = words.get(self.entries_at..).and_then(|rest| rest.get(..3 * usize::from(self.header.monitors)));
        bytemuck::try_cast_slice(own.unwrap_or_default()).unwrap_or_default()
    }

    fn of(words: &[u32]) -> Result<Self, TableError> {
        let header = Header::decode(words)?;
        let (&sum, body) =
            words.split_last().filter(|_| words.len() == header.words as usize).ok_or(TableError::WrongLength)?;
        if sum != checksum(body) {
            return Err(TableError::Checksum);
        }
        let sections = Sections::of(words).filter(|it| it.entries.len() == 3 * usize::from(header.monitors));
        let sections = sections.ok_or(TableError::WrongLength)?;
        let (nodes, entries_at) =
            (usize::from(header.nodes), (sections.entries.as_ptr().addr() - words.as_ptr().addr()) / 4);
        let memory = [nodes, nodes.div_ceil(8), 0, 0, header.command_words as usize, 0];
        let mut layout = Self {
            header,
            channels: sections.bands.len(),
            timed: 0,
            constants: 0,
            watched: 0,
            unwatched: [0; 2],
            entries_at,
            memory,
            memory_words: 0,
        };
        layout.check_channels(&sections).ok_or(TableError::Node(0))?;
        layout.check_nodes(sections.nodes)?;
        for (index, entry) in layout.entries(words).iter().enumerate() {
            layout.check_monitor(entry, sections.pool).ok_or(TableError::Monitor(index as u16))?;
            if entry.state & Entry::WATCHED == 0 {
                layout.unwatched = [if layout.watched == index { index } else { layout.unwatched[0] }, index + 1];
            } else {
                layout.watched += 1;
            }
        }
        layout.check_claims(sections.claims).ok_or(TableError::Claim)?;
        layout.memory_words =
            layout.memory.iter().fold(size_of::<Head>() / 8, |total, &part| total.saturating_add(part));
        if layout.memory_words <= MAX_MEMORY_WORDS { Ok(layout) } else { Err(TableError::Memory) }
    }

    fn check_channels(&mut self, sections: &Sections<&[u32]>) -> Option<()> {
        let (bands, kinds): (&[Band], &[Kind]) =
            (bytemuck::try_cast_slice(sections.bands).ok()?, bytemuck::try_cast_slice(sections.kinds).ok()?);
        let timeouts = sections.timeouts.as_chunks().0;
        timeouts.iter().try_fold(0, |shorter, &timeout| Some(long(timeout)).filter(|&own| own > shorter))?;
        for (index, kind) in kinds.iter().enumerate() {
            let (band, is_timed) = (bands.get(index), kind.timeout() < timeouts.len());
            let is_wide = kind.flags() & NARROW == 0;
            let slot = if is_timed { self.memory[2] } else { Band::UNTIMED.low.into() };
            (!is_wide || band.map_or(!is_timed, |band| usize::from(band.low) == slot)).then_some(())?;
            self.memory[2] += usize::from(is_wide && is_timed);
            self.timed += usize::from(!is_wide || is_timed);
        }
        (sections.kinds.len() == bands.len().div_ceil(2)).then_some(())
    }

    fn check_nodes(&mut self, words: &[u32]) -> Result<(), TableError> {
        let (mut reader, mut id, mut before) = (Reader(words), self.channels as NodeId, Op::Const);
        while !reader.0.is_empty() {
            let malformed = TableError::Node(id as u16);
            let (node, network) = reader.node().ok_or(malformed)?;
            let is_model = Features::BUILT.models && node.op == Op::Model;
            let is_constant = node.op.class() == Class::Constant;
            self.constants += usize::from(is_constant);
            let needs_more =
                is_model && model::Network::new(network).and_then(|it| it.lacks(Features::BUILT)).is_some();
            if !node.is_well_formed(id, Some(before))
                || is_constant && before.class() != Class::Constant
                || node.op == Op::State && node.imm >= self.header.monitors.into()
                || is_model && !needs_more && !model::is_well_formed(&node, id, network)
            {
                return Err(malformed);
            }
            if !Features::BUILT.allow(node.op) || needs_more {
                return Err(TableError::Feature(id as u16));
            }
            self.memory[3] = self.memory[3].saturating_add(past::state_words(&node, node.count as usize));
            (id, before) = (id + 1, node.op);
        }
        if id == self.header.nodes.into() && !before.has_second_output() {
            Ok(())
        } else {
            Err(TableError::Node(id as u16))
        }
    }

    fn check_monitor(&mut self, entry: &Entry, pool: &[u32]) -> Option<()> {
        let (spec, is_packed) = (Monitor::new(entry, pool)?, entry.state & Entry::PACKED != 0);
        let is_sound = spec.is_whole()
            && monitor::is_well_formed(&spec, self.header.nodes.into())
            && spec.state_words == monitor::state_words(&spec)
            && entry.place() == self.memory[5]
            && (entry.state & (Entry::WATCHED | Entry::PACKED) == 0 || usize::from(entry.subject) < self.channels)
            && (!is_packed || spec.state_words + spec.response_count().saturating_sub(1) <= 1 + Entry::PACKED_PARTS);
        self.memory[5] += if is_packed { 1 } else { spec.state_words };
        is_sound.then_some(())
    }

    fn check_claims(&self, words: &[u32]) -> Option<()> {
        let (mut reader, [.., commands, monitors]) = (Reader(words), self.memory);
        while !reader.0.is_empty() {
            let claim = reader.claim()?;
            let is_sound = claim.safeguards.is_well_formed(self.header.nodes.into())
                && (claim.monitor as usize) < monitors
                && claim.safeguards.state_words() <= commands.checked_sub(claim.command as usize)?
                && claim.conflicts.iter().all(|&place| (place as usize) < commands);
            is_sound.then_some(())?;
        }
        Some(())
    }
}
