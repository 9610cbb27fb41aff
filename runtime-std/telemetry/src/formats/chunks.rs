//! Cuts a stream into pieces of whole rows, which can be parsed apart from each other.

use std::io::{self, Read};

use memchr::{memchr, memrchr};

use super::MAX_ROW_BYTES;
use crate::input::Stream;

/// Large enough to make the hand-over cheap, and small enough for text and columns to stay in the cache.
const CHUNK_BYTES: usize = 1 << 18;
/// A quote that is not closed within this many bytes was not meant to open a cell.
const LONGEST_QUOTED: usize = 1 << 16;

pub struct Chunks {
    input: Stream,
    /// What has been read and not yet given out. It starts at a row.
    pub ahead: Vec<u8>,
    pub ended: bool,
    /// What is between cells, if they can be quoted.
    pub separator: Option<u8>,
    /// Lines end in a carriage return alone.
    bare_returns: bool,
}

impl Chunks {
    /// Reads ahead by at least a line, and so many bytes.
    pub fn new(input: Stream, bytes: usize) -> io::Result<Self> {
        let (mut chunks, mut ahead) =
            (Self { input, ahead: Vec::new(), ended: false, separator: None, bare_returns: false }, Vec::new());
        let is_enough =
            |ahead: &[u8]| ahead.len() >= bytes && memchr::memchr2(b'\n', b'\r', &ahead[..ahead.len() / 2]).is_some();
        while !chunks.ended && ahead.len() < MAX_ROW_BYTES && !is_enough(&ahead) {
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

    pub fn has_more(&self) -> bool {
        !self.ended || !self.ahead.is_empty()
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
            let end = match self.separator {
                Some(separator) => whole_rows(text, separator, self.ended),
                None if self.ended => text.len(),
                None => memrchr(b'\n', text).map_or(0, |end| end + 1),
            };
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
    let sound = match memchr(b'"', text) {
        Some(_) => super::csv::well_quoted(text, separator, LONGEST_QUOTED),
        None => memrchr(b'\n', text).map_or(0, |end| end + 1),
    };
    sound + mend_rows(&mut text[sound..], separator, ended)
}

/// The same, quote by quote.
fn mend_rows(text: &mut [u8], separator: u8, ended: bool) -> usize {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passing_over_sound_rows_changes_nothing() {
        let (mut random, mut passed) = (fastrand::Rng::with_seed(1), 0);
        let (sound, odd) = (["1,", "\"a,b\",", "\"\",", "\"c\"\r\n", "\n"], ["\"", "\"\"", " ", "\"\n", "5"]);
        for _ in 0..5000 {
            let mut part = |_| if random.u8(..60) == 0 { odd } else { sound }[random.usize(..5)];
            let mut text = (0..200).map(&mut part).collect::<String>().into_bytes();
            text.truncate(random.usize(..text.len()));
            let (mut slow, ended) = (text.clone(), random.bool());
            passed += usize::from(crate::formats::csv::well_quoted(&text, b',', LONGEST_QUOTED) > 0);
            assert_eq!(whole_rows(&mut text, b',', ended), mend_rows(&mut slow, b',', ended));
            assert_eq!(text, slow);
        }
        assert!(passed > 2000, "{passed}");
    }
}
