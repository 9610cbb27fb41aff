//! CCSDS space packets, decoded by an XTCE database.
//!
//! A [`Catalogue`] says which fields the packets have, and compiles a [`Decoder`] for the wanted ones. That takes one
//! packet at a time. A [`Capture`] cuts a stream into packets, and [`Columns`] reads many packets a field at a time.

mod account;
mod bits;
mod calibrate;
mod capture;
mod catalogue;
mod codec;
mod columns;
mod compile;
mod condition;
mod decoded;
mod decoder;
mod layout;
mod memory;
mod names;
mod shortcut;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod tick;
mod time;
mod value;
mod walk;

pub use account::Account;
pub use adp_xtce as xtce;
pub use capture::{Capture, Chunk};
pub use catalogue::{Catalogue, Options};
pub use columns::{Cells, Columns, Request};
pub use compile::MAX_STEPS;
pub use decoded::Decoded;
pub use decoder::Decoder;
pub use names::Field;
pub use time::{Origin, Timing};
pub use value::Value;
pub use walk::Skip;

/// Why packets cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The capture cannot be read.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// Something in use is wrong in the database, or is not supported.
    #[error("the database, {0}")]
    Database(#[from] adp_xtce::Problem),
    /// What was asked for does not fit the database or the capture.
    #[error("{0}")]
    Usage(String),
    /// No packet starts at this offset, where one should.
    #[error(
        "byte {0}: no space packet starts here; if each packet has bytes before it, say how many with --packet-prefix"
    )]
    Framing(u64),
}
