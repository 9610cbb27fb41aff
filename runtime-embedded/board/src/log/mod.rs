//! The log: numbered blocks of records in a ring of flash. Each block can be read without the others.

mod format;

pub use format::{BLOCK_BYTES, Block, Draft, Record};
