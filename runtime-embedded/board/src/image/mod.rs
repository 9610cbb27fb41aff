//! What is uploaded: a table, its bindings, a checksum and a signature, in little-endian words.

mod bindings;
mod fit;

use bindings::Words;
pub use bindings::{Alert, Drive, Feed, KeptCommand, KeptMonitor, Source, digest, identity};
pub use fit::{KEPT_WORDS, MAX_PERIODS, MIN_PERIOD_US};
use serde::{Deserialize, Serialize};

use crate::keys::SIGNATURE_BYTES;

/// The first word: `ADPI`.
pub const MAGIC: u32 = u32::from_le_bytes(*b"ADPI");
/// The version of the format.
pub const VERSION: u32 = 1;
/// The length of the longest image.
pub const MAX_BYTES: usize = 64 << 10;

const HEADER_WORDS: usize = 10;
/// The checksum and the signature.
pub(crate) const TRAILER_WORDS: usize = 1 + SIGNATURE_BYTES / 4;

/// Why an image is refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageError {
    /// It is no image, of another version, or not as long as it says.
    Format,
    /// It is damaged.
    Checksum,
    /// It was built for another board.
    Board,
    /// Its table is malformed, or has operators that the firmware lacks.
    Table,
    /// It needs more flash or RAM than the board has.
    Memory,
    /// A binding is malformed or repeated, or names what the board or the table lacks.
    Binding,
    /// It has more than [`MAX_PERIODS`] periods, or one below [`MIN_PERIOD_US`].
    Periods,
    /// Its latches and budgets need more than [`KEPT_WORDS`].
    Kept,
    /// It is not signed with the board's key.
    Signature,
}

/// What an image is made from.
#[derive(Clone, Copy, Debug, Default)]
#[allow(missing_docs)]
pub struct Parts<'a> {
    /// The [`crate::Description::identity`] of the board.
    pub board: u64,
    pub table: &'a [u32],
    pub feeds: &'a [Feed],
    pub drives: &'a [Drive],
    pub alerts: &'a [Alert],
    pub monitors: &'a [KeptMonitor],
    pub commands: &'a [KeptCommand],
}

impl Parts<'_> {
    /// The words of the image, with zeros for [`crate::keys::sign`] to replace.
    pub fn encode(&self) -> impl Iterator<Item = u32> {
        let Self { board, table, feeds, drives, alerts, monitors, commands } = *self;
        let rest = (feeds.iter().flat_map(Words::to_words))
            .chain(drives.iter().flat_map(Words::to_words))
            .chain(alerts.iter().flat_map(Words::to_words))
            .chain(monitors.iter().flat_map(Words::to_words))
            .chain(commands.iter().flat_map(Words::to_words))
            .chain(table.iter().copied());
        let length = HEADER_WORDS + rest.clone().count() + TRAILER_WORDS;
        let counts = [feeds.len(), drives.len(), alerts.len(), monitors.len(), commands.len()].map(|it| it as u32);
        let body = [MAGIC, VERSION, length as u32, board as u32, (board >> 32) as u32].into_iter().chain(counts);
        let body = body.chain(rest);
        body.clone().chain([checksum(body)]).chain([0; SIGNATURE_BYTES / 4])
    }
}

fn checksum(words: impl Iterator<Item = u32>) -> u32 {
    let mut digest = crate::CRC.digest();
    words.for_each(|word| digest.update(&word.to_le_bytes()));
    digest.finalize()
}

/// An image, read in place.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    /// The identity of the board that it was built for.
    pub board: u64,
    /// Its checksum, by which uploads and the status name it.
    pub id: u32,
    /// Its table, not yet verified.
    pub table: &'a [u32],
    feeds: &'a [[u32; 4]],
    drives: &'a [[u32; 5]],
    alerts: &'a [[u32; 2]],
    monitors: &'a [[u32; 2]],
    commands: &'a [[u32; 2]],
}

fn take<'a, const N: usize>(words: &mut &'a [u32], count: u32) -> Option<&'a [[u32; N]]> {
    Some(words.split_off(..(count as usize).checked_mul(N)?)?.as_chunks().0)
}

fn each<T: Words<N>, const N: usize>(records: &[[u32; N]]) -> impl Iterator<Item = T> + Clone {
    records.iter().filter_map(|&words| T::from_words(words))
}

impl<'a> Image<'a> {
    /// Checks the format and the checksum. [`Self::fit`] and [`crate::keys::Check`] do the rest.
    pub fn decode(words: &'a [u32]) -> Result<Self, ImageError> {
        let image = Self::split(words).ok_or(ImageError::Format)?;
        if image.id != checksum(words.iter().copied().take(words.len() - TRAILER_WORDS)) {
            return Err(ImageError::Checksum);
        }
        let is_whole = image.feeds().count() == image.feeds.len() && image.alerts().count() == image.alerts.len();
        if is_whole { Ok(image) } else { Err(ImageError::Binding) }
    }

    /// Finds the parts, in constant time.
    pub(crate) fn split(words: &'a [u32]) -> Option<Self> {
        let (&[magic, version, length, low, high, feeds, drives, alerts, monitors, commands], rest) =
            words.split_first_chunk::<HEADER_WORDS>()?;
        let (mut rest, &[id, ..]) = rest.split_last_chunk::<TRAILER_WORDS>()?;
        ((magic, version, length as usize) == (MAGIC, VERSION, words.len())).then_some(Self {
            board: u64::from(low) | u64::from(high) << 32,
            id,
            feeds: take(&mut rest, feeds)?,
            drives: take(&mut rest, drives)?,
            alerts: take(&mut rest, alerts)?,
            monitors: take(&mut rest, monitors)?,
            commands: take(&mut rest, commands)?,
            table: rest,
        })
    }

    /// What feeds the channels.
    pub fn feeds(&self) -> impl Iterator<Item = Feed> + Clone + use<'a> {
        each(self.feeds)
    }

    /// What the actions drive.
    pub fn drives(&self) -> impl Iterator<Item = Drive> + Clone + use<'a> {
        each(self.drives)
    }

    /// The sensors' own limits.
    pub fn alerts(&self) -> impl Iterator<Item = Alert> + Clone + use<'a> {
        each(self.alerts)
    }

    /// The monitors that are carried over.
    pub fn monitors(&self) -> impl Iterator<Item = KeptMonitor> + Clone + use<'a> {
        each(self.monitors)
    }

    /// The commands that are carried over.
    pub fn commands(&self) -> impl Iterator<Item = KeptCommand> + Clone + use<'a> {
        each(self.commands)
    }
}
