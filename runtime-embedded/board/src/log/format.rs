//! Blocks and records.

use adp_embedded::Time;
use adp_embedded::monitor::Order;
use serde::{Deserialize, Serialize};

use crate::news::WireOrder;
use crate::{Event, Notice, Samples};

/// The room of a block in flash. Only the part that is used goes over the link.
pub const BLOCK_BYTES: usize = 256;
/// The block's number, the boot's, and the length of the records.
const HEADER_BYTES: usize = 9;
const RECORDS_BYTES: usize = BLOCK_BYTES - HEADER_BYTES - 4;

/// An entry of the log.
///
/// To replay: at a complete checkpoint, resume an interpreter from its words, and give it each frame and order that
/// follows. Stop at a `Capture`, or where the blocks' numbers skip or their boot changes, until the next checkpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
#[serde(bound(deserialize = "'de: 'a"))]
pub enum Record<'a> {
    /// Frames of this policy follow, and do not go on from those before. `clock` is the date less board time.
    Capture { policy: u64, clock: Option<i64> },
    /// The interpreter's memory after the records before: so many words, zero but for those in the `State` that follow.
    Checkpoint { policy: u64, clock: Option<i64>, words: u32 },
    /// Words of a checkpoint, as values numbered from `first`. It is complete when no `more` follow.
    State { first: u32, words: Samples<'a>, more: bool },
    /// A frame. If there are `more` samples, they follow with the same time.
    Frame { samples: Samples<'a>, more: bool },
    /// An operator's order.
    Order {
        monitor: u16,
        #[serde(with = "WireOrder")]
        order: Order,
    },
    /// An event of the frame before, or of a deadline up to it.
    Event(Event),
    /// Notices do not wait in RAM as frames do, so one can stand before records that are older.
    Notice(Notice),
}

/// A block whose checksum is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block<'a> {
    /// One more than that of the block before.
    pub number: u32,
    /// The boot in which it was written.
    pub boot: u32,
    /// All of it, without padding. Blocks can be stored end to end.
    pub bytes: &'a [u8],
}

impl<'a> Block<'a> {
    /// The block that `bytes` start with.
    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        let (&number, rest) = bytes.split_first_chunk()?;
        let (&boot, rest) = rest.split_first_chunk()?;
        let length = usize::from(*rest.first().filter(|&&length| length != 0)?);
        let bytes = bytes.get(..HEADER_BYTES + length + 4).filter(|_| length <= RECORDS_BYTES)?;
        crate::checked(bytes)?;
        Some(Self { number: u32::from_le_bytes(number), boot: u32::from_le_bytes(boot), bytes })
    }

    /// Its records, with their board times.
    pub fn records(&self) -> impl Iterator<Item = (Time, Record<'a>)> + use<'a> {
        let mut rest = self.bytes.get(HEADER_BYTES..self.bytes.len().saturating_sub(4)).unwrap_or_default();
        let mut time: Time = 0;
        core::iter::from_fn(move || {
            let ((step, record), after) = postcard::take_from_bytes::<(i64, Record)>(rest).ok()?;
            (time, rest) = (time.wrapping_add(step), after);
            Some((time, record))
        })
    }
}

/// A block that is being filled.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    records: heapless::Vec<u8, RECORDS_BYTES>,
    time: Time,
}

impl Draft {
    /// Whether it has no records.
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    /// Adds a record, unless there is no room for it.
    #[must_use]
    pub fn push(&mut self, time: Time, record: &Record) -> bool {
        postcard::to_slice(record, &mut [0; RECORDS_BYTES]).is_ok_and(|encoded| self.push_encoded(time, encoded))
    }

    pub(super) fn push_encoded(&mut self, time: Time, record: &[u8]) -> bool {
        let mut step = [0; 10];
        let step = postcard::to_slice(&time.wrapping_sub(self.time), &mut step).unwrap_or_default();
        let fits = self.records.len() + step.len() + record.len() <= RECORDS_BYTES;
        if fits {
            self.records.extend(step.iter().chain(record).copied());
            self.time = time;
        }
        fits
    }

    /// The block, padded as erased flash is. The draft is left empty.
    pub fn finish(&mut self, number: u32, boot: u32) -> [u8; BLOCK_BYTES] {
        let records = &self.records;
        let mut block = [0xff; BLOCK_BYTES];
        let (header, mut digest) = ([number, boot].map(u32::to_le_bytes), crate::CRC.digest());
        let body = [header.as_flattened(), &[records.len() as u8], records];
        body.iter().for_each(|part| digest.update(part));
        let bytes = body.into_iter().flatten().copied().chain(digest.finalize().to_le_bytes());
        block.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
        self.records.clear();
        self.time = 0;
        block
    }
}
