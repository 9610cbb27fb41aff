//! The application of a monitor board, written once against embedded-hal, embedded-io and embedded-storage.
//!
//! - A firmware implements [`Port`], and gives it to a [`Board`] with a [`Description`].
//! - The ground builds an [`image`], signs it with [`keys`], speaks the [`link`] protocol and decodes the [`log`].
//!
//! `docs/link.md` specifies the formats, and `docs/board-safety.md` the behaviour. Nothing here allocates or panics.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic))]

#[cfg(feature = "sim")]
extern crate std;

mod board;
mod description;
mod flash;
pub mod image;
pub mod ina260;
pub mod keys;
pub mod link;
pub mod log;
mod news;
mod port;
mod sample;
mod saved;
mod seal;
#[cfg(feature = "sensor-model")]
pub mod sensor_model;
mod signature;
#[cfg(feature = "sim")]
pub mod sim;

pub use board::{Board, Memory};
pub use description::{Access, Description, LogSettings, MAX_OUTPUTS, MAX_SENSORS, Output, Region, Sensor};
pub use news::{Event, Notice, ResetCause};
pub use port::Port;
pub use sample::{Packer, Reading, Sample, Samples};

/// Whether this build has the feature `lab`. A flight firmware can assert that it has not.
pub const IS_LAB: bool = cfg!(feature = "lab");

/// CRC-32 as in zlib.
static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// What stands before a CRC-32, if that is right.
fn checked(bytes: &[u8]) -> Option<&[u8]> {
    let (body, sum) = bytes.split_last_chunk()?;
    (CRC.checksum(body) == u32::from_le_bytes(*sum)).then_some(body)
}
