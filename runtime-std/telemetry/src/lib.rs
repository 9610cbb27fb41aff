//! Recorded telemetry to batches for an engine, with an account of everything that could not be used.
//!
//! An [`Input`] is opened as a `source` of rows by one of the `formats`. Those that are a `table` share the rules for
//! names, times and cells. [`Telemetry::replay`] puts rows in order, by `sort` if it must, and makes `frames` of them.
//! A `live` stream is read by the same rules, a piece at a time.

pub mod archive;
mod block;
mod cadence;
mod clock;
mod error;
mod fleet;
mod formats;
mod frames;
mod input;
mod lists;
mod live;
mod options;
mod packets;
mod playback;
mod quality;
mod replay;
mod sort;
mod source;
mod table;
mod warnings;

pub use clock::{Clock, Seconds, date_of, now};
pub use error::ReadError;
pub use fleet::{Files, Fleet, MAX_SPACECRAFT, Seen};
#[cfg(feature = "arrow")]
pub use formats::arrow::Batches;
pub use formats::csv::{Number, Sheet};
pub use formats::{MAX_COLUMNS, MAX_ROW_BYTES};
pub use frames::{MAX_SAMPLES_AT_ONE_TIME, Recording};
pub use input::Input;
pub use lists::{Label, Labels, Orders};
pub use live::{Decoder, Faults, Row};
pub use options::{DateOrder, Decimal, Epoch, Options, TimeUnit};
pub use packets::Packets;
pub use playback::{Moment, Part, Period, Playback};
pub use replay::Telemetry;
pub use table::Wanted;
pub use table::cell::{Given, variant};
pub use table::survey::{Holds, Surveyed, survey};
pub use warnings::counted;
