//! Frames: a zero, the COBS encoding of a payload and its CRC-32, and a zero.

use serde::Serialize;

use crate::keys::{Credentials, TAG_BYTES};

/// The longest payload with its checksum.
const MAX_BODY: usize = 272;
/// The length of the longest frame.
pub const MAX_FRAME: usize = cobs::max_encoding_length(MAX_BODY) + 2;

/// The bytes to send.
pub type Frame = heapless::Vec<u8, MAX_FRAME>;

pub(super) fn encode(payload: &impl Serialize, credentials: Option<&Credentials>) -> Option<Frame> {
    let mut body = [0; MAX_BODY];
    let length = postcard::to_slice(payload, &mut body).ok()?.len();
    finish(&mut body, length, credentials)
}

fn finish(body: &mut [u8], mut length: usize, credentials: Option<&Credentials>) -> Option<Frame> {
    if let Some(credentials) = credentials {
        let (payload, rest) = body.split_at_mut_checked(length)?;
        *rest.first_chunk_mut()? = credentials.mac(payload).finalize();
        length += TAG_BYTES;
    }
    let (payload, rest) = body.split_at_mut_checked(length)?;
    *rest.first_chunk_mut()? = crate::CRC.checksum(payload).to_le_bytes();
    // The first zero ends whatever noise came before.
    let mut frame = Frame::from_array([0; MAX_FRAME]);
    let length = cobs::try_encode(body.get(..length + 4)?, frame.get_mut(1..)?).ok()?;
    frame.truncate(length + 2);
    *frame.last_mut()? = 0;
    Some(frame)
}

/// A frame that was too long, or whose encoding or checksum was wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged;

/// Finds the payloads in a stream of bytes.
#[derive(Clone, Debug)]
pub struct Deframer {
    bytes: [u8; MAX_FRAME],
    length: usize,
}

impl Default for Deframer {
    fn default() -> Self {
        Self { bytes: [0; MAX_FRAME], length: 0 }
    }
}

impl Deframer {
    /// Takes a byte, and gives the payload of the frame that it ends. Zeros between frames mean nothing.
    pub fn push(&mut self, byte: u8) -> Option<Result<&[u8], Damaged>> {
        if byte != 0 {
            self.bytes.get_mut(self.length).into_iter().for_each(|place| *place = byte);
            self.length = self.length.saturating_add(1);
            return None;
        }
        let length = core::mem::take(&mut self.length);
        (length != 0).then(|| self.payload(length).ok_or(Damaged))
    }

    fn payload(&mut self, length: usize) -> Option<&[u8]> {
        let length = cobs::decode_in_place(self.bytes.get_mut(..length)?).ok()?;
        crate::checked(self.bytes.get(..length)?)
    }
}
