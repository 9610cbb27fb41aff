//! Whole rows out of a file's bytes.

use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr2, memchr3};

use crate::divide::append_lines;

/// As in a replay, a quote that is not closed within so many bytes was not meant to open a cell.
const LONGEST_QUOTED: usize = 1 << 16;
/// Nor are more lines than this held back for one that is still open.
const MOST_HELD: usize = 100;

/// How a file's text is stored.
#[derive(Clone, Copy)]
pub struct Text(&'static Encoding);

impl Text {
    /// By a file's first bytes, and the length of its byte-order mark.
    pub fn of(start: &[u8]) -> (Self, usize) {
        let (encoding, mark) = Encoding::for_bom(start).unwrap_or((UTF_8, 0));
        (Self(encoding), mark)
    }

    fn width(self) -> usize {
        if self.0 == UTF_8 { 1 } else { 2 }
    }

    /// The length of the whole code units in some bytes.
    pub fn whole(self, bytes: &[u8]) -> usize {
        bytes.len() - bytes.len() % self.width()
    }

    /// A byte for each code unit, which is the same as the unit if that is ASCII.
    fn narrowed(self, bytes: &[u8]) -> std::borrow::Cow<'_, [u8]> {
        if self.0 == UTF_8 {
            return bytes.into();
        }
        let low = usize::from(self.0 == encoding_rs::UTF_16BE);
        bytes.chunks_exact(2).map(|unit| if unit[1 - low] == 0 { unit[low] } else { 0xff }).collect()
    }

    /// The length of the first line with its end, if it has one.
    pub fn first_line(self, bytes: &[u8]) -> Option<usize> {
        memchr2(b'\n', b'\r', &self.narrowed(bytes)).map(|end| (end + 1) * self.width())
    }

    /// The length of the whole rows at the start.
    pub fn whole_rows(self, bytes: &[u8]) -> usize {
        whole_rows(&self.narrowed(bytes)) * self.width()
    }

    /// Rows as UTF-8 with line feeds. The bytes `before` them tell whether they start within a CRLF.
    pub fn decode(self, before: &[u8], rows: &[u8]) -> Vec<u8> {
        let is_split = *self.narrowed(&before[before.len().saturating_sub(self.width())..]) == *b"\r";
        let (text, mut out) = (self.0.decode_without_bom_handling(rows).0, Vec::new());
        append_lines(text.strip_prefix('\n').filter(|_| is_split).unwrap_or(&text), &mut out);
        out
    }
}

fn whole_rows(text: &[u8]) -> usize {
    let (mut at, mut end) = (0, 0);
    loop {
        // The quotes of JSON and of comments hold no line breaks.
        let is_plain = at == end && matches!(text[at..].iter().find(|it| !b" \t".contains(it)), Some(b'{' | b'#'));
        let next = if is_plain { memchr2(b'\n', b'\r', &text[at..]) } else { memchr3(b'\n', b'\r', b'"', &text[at..]) };
        let Some(next) = next.map(|offset| at + offset) else { return end };
        if text[next] != b'"' {
            (at, end) = (next + 1, next + 1);
        } else if let Some(after) = after_quote(text, next) {
            at = after;
        } else {
            return end;
        }
    }
}

/// Where to go on after a quote: past its cell, or just past it if it opens none. Nothing, if that is still to be seen.
fn after_quote(text: &[u8], open: usize) -> Option<usize> {
    let is_edge = |byte: &u8| b",;\t|\n\r".contains(byte);
    if !text[..open].iter().rfind(|&&byte| byte != b' ').is_none_or(is_edge) {
        return Some(open + 1);
    }
    let (mut from, limit) = (open + 1, text.len().min(open + LONGEST_QUOTED));
    while let Some(quote) = text.get(from..limit).and_then(|rest| memchr(b'"', rest)).map(|offset| from + offset) {
        if text.get(quote + 1) != Some(&b'"') {
            let next = text[quote + 1..].iter().find(|&&byte| byte != b' ')?;
            return Some(if is_edge(next) { quote + 1 } else { open + 1 });
        }
        from = quote + 2;
    }
    let lines = |end| memchr::memchr_iter(end, &text[open..limit]).count();
    (limit < text.len() || lines(b'\n').max(lines(b'\r')) > MOST_HELD).then_some(open + 1)
}
