//! 64 bytes of text as a bit for each.

use wide::u8x16;

/// The start of a text, filled up with zeros in `spare` if it is too short.
#[inline(always)]
pub fn block<'a>(text: &'a [u8], spare: &'a mut [u8; 64]) -> &'a [u8; 64] {
    text.first_chunk().unwrap_or_else(|| {
        spare[..text.len()].copy_from_slice(text);
        spare
    })
}

/// Where a byte is.
#[inline(always)]
pub fn mask(block: &[u8; 64], byte: u8) -> u64 {
    let mut bits = 0;
    for (nth, part) in block.as_chunks().0.iter().enumerate() {
        bits |= u64::from(u8x16::new(*part).cmp_eq(u8x16::splat(byte)).move_mask() as u16) << (16 * nth);
    }
    bits
}

/// Whether a quote is open, from block to block: all ones if so.
#[derive(Default)]
pub struct Quotes(u64);

impl Quotes {
    /// The bytes from each opening quote up to its closing one.
    #[inline(always)]
    pub fn inside(&mut self, quotes: u64) -> u64 {
        if quotes == 0 {
            return self.0;
        }
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |bits, by| bits ^ bits << by) ^ self.0;
        self.0 = (inside as i64 >> 63) as u64;
        inside
    }
}

/// The length of the first rows in which each quote is at the edge of a cell of one line and up to `longest` bytes.
pub fn well_quoted(text: &[u8], separator: u8, longest: usize) -> usize {
    let (mut quotes, mut end, mut was_edge, mut was_closed, mut last_outside) = (Quotes::default(), 0, 1, 0, 0);
    for (at, bytes) in (0..).step_by(64).zip(text.as_chunks().0) {
        let (own, line_ends) = (mask(bytes, b'"'), mask(bytes, b'\n'));
        let (inside, edges) = (quotes.inside(own), line_ends | mask(bytes, separator) | mask(bytes, b'\r'));
        let (opens, closes) = (own & inside, own & !inside);
        let stray = opens & !(edges << 1 | was_edge) | (closes << 1 | was_closed) & !edges | line_ends & inside;
        if stray != 0 || at + 64 - last_outside > longest {
            break;
        }
        (was_edge, was_closed) = (edges >> 63, closes >> 63);
        last_outside = if inside == u64::MAX { last_outside } else { at };
        end = if line_ends == 0 { end } else { at + 64 - line_ends.leading_zeros() as usize };
    }
    end
}
