//! Recorded telemetry to batches for an engine, with an account of everything that could not be used.

mod binding;
mod block;
mod cadence;
mod cell;
mod clock;
mod csv;
mod error;
mod frames;
mod quality;

pub use cadence::Cadence;
pub use clock::{Clock, Seconds};
pub use csv::{Csv, Label, Labels, MAX_COLUMNS, MAX_ROW_BYTES, Number, Options, Orders, Sheet};
pub use error::ReadError;
pub use frames::{MAX_SAMPLES_AT_ONE_TIME, Recording};
pub use quality::{Fault, Quality, Tally};
