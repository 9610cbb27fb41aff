//! What a policy means, and the interpreter that runs it on a monitor board.
//!
//! - [`op`] is the one table of operators; [`past`], [`model`], [`monitor`] and [`arbiter`] hold everything that has state.
//!   The ground engine calls the same code, which is why both give the same events.
//! - [`table`] is the board's format, its verifier and its interpreter.
//!
//! Nothing here allocates, and no input or memory content makes it panic.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic))]

const _: () = assert!(cfg!(target_endian = "little"), "tables are read in place");

pub mod arbiter;
pub mod model;
pub mod monitor;
pub mod op;
pub mod past;
mod raw;
pub mod table;
pub mod time;
pub mod value;

pub use op::{Node, NodeId, Op};
pub use raw::Raw;
pub use time::{NEVER, Time, Wake};
pub use value::Value;
