//! The log: numbered blocks of records in a ring of flash. Each block can be read without the others.

mod format;
mod history;
mod ring;

pub use format::{BLOCK_BYTES, Block, Draft, Record};
pub(crate) use history::{History, Recorder, Sink};
pub(crate) use ring::Ring;

/// The packed samples in one record, and the longest record. Two fit in a block.
const PART_BYTES: usize = 100;
const RECORD_BYTES: usize = PART_BYTES + 12;
