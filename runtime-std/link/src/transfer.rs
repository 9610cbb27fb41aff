//! What takes many requests: an upload, a rollback and the log.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::ops::Range;

use adp_board::image::{self, Image, ImageError};
use adp_board::keys::SIGNATURE_BYTES;
use adp_board::link::{CHUNK_BYTES, Refusal, Report, Request, Stored};
use adp_board::log::Block;
use adp_embedded::table::Table;

use crate::{Client, LinkError};

/// The blocks of the log that one request asks for.
const BLOCKS_AT_ONCE: usize = 32;

/// An image whose format, checksum and table are right.
#[derive(Clone, Debug)]
pub struct Upload {
    /// All of it.
    pub bytes: Vec<u8>,
    /// The identity of the board that it is for.
    pub board: u64,
    /// How a status names it.
    pub stored: Stored,
}

impl Upload {
    /// Checks an encoded image.
    pub fn new(bytes: Vec<u8>) -> Result<Self, ImageError> {
        let (words, []) = bytes.as_chunks() else { return Err(ImageError::Format) };
        if bytes.len() > image::MAX_BYTES {
            return Err(ImageError::Memory);
        }
        let words: Vec<_> = words.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let image = Image::decode(&words)?;
        let policy = Table::verify(image.table).map_err(|_| ImageError::Table)?.header().policy;
        Ok(Self { bytes, board: image.board, stored: Stored { image: image.id, policy } })
    }

    /// Whether it has a signature, right or wrong.
    pub fn has_signature(&self) -> bool {
        self.bytes.last_chunk().is_some_and(|signature| *signature != [0; SIGNATURE_BYTES])
    }

    /// The request that starts or resumes it.
    pub fn begin(&self) -> Request<'_> {
        Request::Begin { image: self.stored.image, length: self.bytes.len() as u32 }
    }

    /// The request for each chunk, in order.
    pub fn chunks(&self) -> Vec<Request<'_>> {
        let chunks = (0..).zip(self.bytes.chunks(CHUNK_BYTES));
        chunks.map(|(index, bytes)| Request::Chunk { image: self.stored.image, index, bytes }).collect()
    }

    /// The request that switches to it.
    pub fn commit(&self) -> Request<'_> {
        Request::Commit { image: self.stored.image }
    }
}

/// What an upload took.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uploaded {
    /// Nothing: the image was running.
    Already,
    /// So many chunks, and the board had the rest from an earlier try.
    Sent(usize),
}

impl<S: Read + Write> Client<S> {
    /// Sends what the board lacks of an image, and switches to it. `progress` is told how many chunks are left.
    pub fn upload(&mut self, upload: &Upload, mut progress: impl FnMut(usize)) -> Result<Uploaded, LinkError> {
        // An upload erases the table that a rollback would run, so one that cannot succeed is not begun.
        let status = self.status()?;
        if status.board != upload.board {
            return Err(LinkError::Unfit(ImageError::Board));
        } else if status.active == Some(upload.stored) {
            return Ok(Uploaded::Already);
        } else if status.keyed && !upload.has_signature() {
            return Err(LinkError::Unfit(ImageError::Signature));
        }
        let (mut sent, mut left) = (0, self.patience.attempts);
        loop {
            left = left.saturating_sub(1);
            match self.try_upload(upload, &mut |missing| (sent += 1, progress(missing)).1) {
                // The board was reset meanwhile.
                Err(LinkError::Refused(Refusal::Mismatch | Refusal::Incomplete)) if left > 0 => {}
                outcome => break outcome?,
            }
        }
        self.confirm(upload.stored).map(|()| Uploaded::Sent(sent))
    }

    fn try_upload(&mut self, upload: &Upload, sent: &mut dyn FnMut(usize)) -> Result<(), LinkError> {
        self.call(&upload.begin())?;
        let missing: Vec<_> = self.query(&Request::Progress, |report| match report {
            Report::Progress(progress) => Some(progress.missing().map(usize::from).collect()),
            _ => None,
        })?;
        let chunks = upload.chunks();
        for (left, &index) in (0..missing.len()).rev().zip(&missing) {
            self.call(chunks.get(index).ok_or(LinkError::Refused(Refusal::Mismatch))?)?;
            sent(left);
        }
        self.call(&upload.commit())
    }

    /// Switches to the table in the other slot, and gives it.
    pub fn rollback(&mut self) -> Result<Stored, LinkError> {
        let spare = self.status()?.spare.ok_or(LinkError::NoSpare)?;
        match self.call(&Request::Rollback { image: spare.image }) {
            // If the first answer was lost, the second attempt finds the slots swapped.
            Ok(()) | Err(LinkError::Refused(Refusal::Mismatch)) => self.confirm(spare).map(|()| spare),
            Err(error) => Err(error),
        }
    }

    fn confirm(&mut self, stored: Stored) -> Result<(), LinkError> {
        if self.status()?.active == Some(stored) { Ok(()) } else { Err(LinkError::NotRunning) }
    }

    /// Gives `take` those of some blocks of the log that the board can read, in order.
    pub fn read_log(&mut self, numbers: Range<u32>, mut take: impl FnMut(&[u8])) -> Result<(), LinkError> {
        for first in numbers.clone().step_by(BLOCKS_AT_ONCE) {
            let (end, mut blocks) = (numbers.end.min(first.saturating_add(BLOCKS_AT_ONCE as u32)), BTreeMap::new());
            for _ in 0..self.patience.attempts {
                let Some(first) = (first..end).find(|number| !blocks.contains_key(number)) else { break };
                let losses = self.lost;
                self.call_for(&Request::ReadLog { first, count: end - first }, |report| {
                    let Report::Log(bytes) = report else { return false };
                    blocks.extend(Block::decode(bytes).map(|block| (block.number, block.bytes.to_vec())));
                    true
                })?;
                // If the link lost nothing, the board does not have the rest.
                if self.lost == losses {
                    break;
                }
            }
            blocks.values().for_each(|block| take(block));
        }
        Ok(())
    }
}
