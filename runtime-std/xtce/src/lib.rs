//! An XTCE 1.1 to 1.3 mission database as a plain model, with its references resolved.
//!
//! Real databases have broken references and constructs that few tools support. Each is kept in place as a [`Problem`],
//! so that it stops only the work that needs it.

mod model;
mod read;

pub use model::*;
pub use read::{MAX_BYTES, MAX_DEPTH, MAX_PARAMETERS};

/// Something in the database that is wrong or not supported.
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Problem {
    /// The line of the XML file, from 1.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    /// A problem at `line`.
    pub fn new(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

/// A part of the database, or why it could not be read.
pub type Part<T> = Result<T, Problem>;
