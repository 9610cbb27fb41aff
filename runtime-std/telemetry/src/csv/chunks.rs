//! Cuts a stream into pieces of whole rows, which can be parsed apart from each other.

use std::io::{self, Read};

use memchr::{memchr, memrchr};

use super::MAX_ROW_BYTES;

/// Large enough to make the hand-over cheap, and small enough for text and columns to stay in the cache.
const CHUNK_BYTES: usize = 1 << 19;
/// A quote that is not closed within this many bytes was not meant to open a cell.
const LONGEST_QUOTED: usize = 1 << 16;

pub(super) struct Chunks<R> {
    input: R,
    /// What has been read and not yet given out. It starts at a row.
    pub ahead: Vec<u8>,
    pub ended: bool,
    pub separator: u8,
    /// Lines end in a carriage return alone.
    bare_returns: bool,
}

impl<R: Read> Chunks<R> {
    /// Reads ahead by at least a line, if there is one.
    pub fn new(input: R) -> io::Result<Self> {
        let (mut chunks, mut ahead) =
            (Self { input, ahead: Vec::new(), ended: false, separator: b',', bare_returns: false }, Vec::new());
        while !chunks.ended
            && ahead.len() < MAX_ROW_BYTES
            && memchr::memchr2(b'\n', b'\r', &ahead[..ahead.len() / 2]).is_none()
        {
            chunks.read_more(&mut ahead)?;
        }
        chunks.bare_returns = memchr(b'\n', &ahead).is_none();
        chunks.mend_line_ends(&mut ahead);
        Ok(Self { ahead, ..chunks })
    }

    fn read_more(&mut self, text: &mut Vec<u8>) -> io::Result<()> {
        let start = text.len();
        text.reserve(CHUNK_BYTES);
        self.ended = self.input.by_ref().take(CHUNK_BYTES as u64).read_to_end(text)? < CHUNK_BYTES;
        self.mend_line_ends(&mut text[start..]);
        Ok(())
    }

    fn mend_line_ends(&self, text: &mut [u8]) {
        if self.bare_returns {
            text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }

    /// Replaces `text` with the next rows, or with nothing at the end. Gives `false` if a row is too long.
    pub fn next(&mut self, text: &mut Vec<u8>) -> io::Result<bool> {
        text.clear();
        text.append(&mut self.ahead);
        let mut must_read = text.len() < CHUNK_BYTES;
        loop {
            if must_read && !self.ended {
                self.read_more(text)?;
            }
            let end = whole_rows(text, self.separator, self.ended);
            if end > 0 || self.ended {
                self.ahead.extend(text.drain(end..));
                return Ok(true);
            }
            if text.len() > MAX_ROW_BYTES {
                return Ok(false);
            }
            must_read = true;
        }
    }
}

/// The length of the whole rows at the start of `text`.
///
/// A quote that does not enclose a cell, as in `5" bolt`, becomes an apostrophe, so that it cannot swallow rows.
pub(super) fn whole_rows(text: &mut [u8], separator: u8, ended: bool) -> usize {
    let (mut at, mut end) = (0, 0);
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|&byte| byte == separator || byte == b'\n' || byte == b'\r');
    loop {
        let open = memchr(b'"', &text[at..]).map(|offset| at + offset);
        end = memrchr(b'\n', &text[at..open.unwrap_or(text.len())]).map_or(end, |offset| at + offset + 1);
        let Some(open) = open else { return if ended { text.len() } else { end } };
        let mut close = None;
        if is_edge(text[..open].iter().rfind(|&&byte| byte != b' ')) {
            let (mut from, limit) = (open + 1, text.len().min(open + LONGEST_QUOTED));
            while let Some(quote) =
                text.get(from..limit).and_then(|rest| memchr(b'"', rest)).map(|offset| from + offset)
            {
                if text.get(quote + 1) != Some(&b'"') {
                    close = Some(quote);
                    break;
                }
                from = quote + 2;
            }
            if !ended && close.map_or(limit, |close| close + 1) == text.len() {
                return end;
            }
        }
        at = match close.filter(|close| is_edge(text[close + 1..].iter().find(|&&byte| byte != b' '))) {
            Some(close) => close + 1,
            None => {
                text[open] = b'\'';
                open + 1
            }
        };
    }
}

/// A cell without its padding and its quotes.
#[inline]
pub(super) fn bare(cell: &[u8]) -> &[u8] {
    let cell = match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] => inner.trim_ascii(),
        cell => cell,
    };
    match cell {
        [0x80..=0xff, ..] | [.., 0x80..=0xff] => std::str::from_utf8(cell).map_or(cell, |text| text.trim().as_bytes()),
        _ => cell,
    }
}

/// A reader of the rows in some text, whatever their lengths.
pub(super) fn rows(text: &[u8], separator: u8) -> simd_csv::ZeroCopyReader<&[u8]> {
    simd_csv::ZeroCopyReaderBuilder::with_capacity(1 << 15)
        .delimiter(separator)
        .flexible(true)
        .has_headers(false)
        .from_reader(text)
}
