//! A stream of bytes to whole packets.

use std::io::Read;
use std::ops::Range;

use crate::{Account, Error};

/// It holds the longest packet with the longest prefix, and the columns of so many bytes still fit in the cache.
pub const CHUNK: usize = 160 << 10;
pub const HEADER: usize = 6;

/// Packets, one after another.
pub struct Capture<R> {
    source: R,
    prefix: usize,
    /// The size of a record, if they are not space packets.
    record: Option<usize>,
    buffer: Vec<u8>,
    /// The bytes of the buffer that have been given out, and the offset of the buffer in the stream.
    taken: usize,
    offset: u64,
    packets: Vec<Range<usize>>,
}

/// Some whole packets.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    /// The bytes that they are in.
    pub bytes: &'a [u8],
    /// The offset of those in the stream.
    pub offset: u64,
    /// Where in the bytes each packet is.
    pub packets: &'a [Range<usize>],
}

impl<R: Read> Capture<R> {
    pub(crate) fn new(source: R, prefix: u16, record: Option<usize>) -> Self {
        let buffer = Vec::new();
        Self { source, prefix: prefix.into(), record, buffer, taken: 0, offset: 0, packets: Vec::new() }
    }

    /// The next packets, or none at the end. Bytes that are no packet are an error once all before them are given.
    pub fn chunk(&mut self, account: &mut Account) -> Result<Option<Chunk<'_>>, Error> {
        self.buffer.drain(..self.taken);
        self.offset += std::mem::take(&mut self.taken) as u64;
        (&mut self.source).take((CHUNK - self.buffer.len()) as u64).read_to_end(&mut self.buffer)?;
        // Zeros would pass for packets, and a device or a sparse file has no end of them.
        if self.offset == 0
            && self.record.is_none()
            && self.buffer.len() == CHUNK
            && self.buffer.iter().all(|&it| it == 0)
        {
            return Err(Error::Usage(format!("its first {} KiB are zeros, and not space packets", CHUNK >> 10)));
        }
        self.packets.clear();
        loop {
            let start = self.taken + self.prefix;
            let length = match (self.record, self.buffer.get(start..).and_then(<[u8]>::first_chunk::<HEADER>)) {
                (Some(length), _) => length,
                (None, Some(&[0..0x20, _, _, _, high, low])) => {
                    HEADER + 1 + usize::from(u16::from_be_bytes([high, low]))
                }
                (None, Some(_)) if self.packets.is_empty() => return Err(Error::Framing(self.offset + start as u64)),
                (None, _) => break,
            };
            if start + length > self.buffer.len() {
                break;
            }
            self.taken = start + length;
            self.packets.push(start..self.taken);
        }
        if self.packets.is_empty() {
            account.cut_off = (!self.buffer.is_empty()).then_some((self.offset, self.buffer.len()));
            return Ok(None);
        }
        Ok(Some(Chunk { bytes: &self.buffer, offset: self.offset, packets: &self.packets }))
    }
}
