//! Where the cells of some rows are, found 64 bytes at a time.

use adp_engine::simd::wide;

use super::masks::{Quotes, block, mask};
use crate::table::decimals::Span;

/// So much text at a time stays in the nearest cache, but a column needs so many rows to be worth converting.
const BYTES: usize = 1 << 13;
const ROWS: usize = 128;
/// The bytes between two looks at whether that is enough.
const STRETCH: usize = 1 << 10;

#[derive(Default)]
pub struct Index {
    /// The place before the first row, and then the separator or the line end after each cell.
    ends: Vec<u32>,
    /// Which of those is before the first row, and then which ends each.
    rows: Vec<u32>,
    count: usize,
    /// Whether some quoted cell has a line end in it.
    pub has_breaks: bool,
}

/// Writes what `value` makes of each set bit from `at` on, and gives the new end. Writing a few too many saves branches.
#[inline(always)]
fn spread<const STEP: usize>(mut bits: u64, out: &mut [u32], at: usize, value: impl Fn(u64) -> u32) -> usize {
    let end = at + bits.count_ones() as usize;
    for group in out[at..at + 64].as_chunks_mut::<STEP>().0 {
        for slot in group {
            (*slot, bits) = (value(bits), bits & bits.wrapping_sub(1));
        }
        if bits == 0 {
            break;
        }
    }
    end
}

impl Index {
    /// Finds some whole rows from `start` on, and gives the start of the next. All quotes must enclose cells.
    pub fn scan(&mut self, text: &[u8], start: usize, separator: u8) -> usize {
        let Self { ends, rows, .. } = self;
        let (cells, mut lines, at, breaks) = wide(
            #[inline(always)]
            || {
                let (mut cells, mut lines, mut at, mut breaks) = (1, 1, start, 0);
                let (text, separator, mut quotes, mut spare) = (text, separator, Quotes::default(), [0; 64]);
                while at < text.len() && (at - start < BYTES || lines <= ROWS) {
                    // There must be room for a stretch that has nothing but line ends.
                    ends.resize(ends.len().max(cells + STRETCH + 1), 0);
                    rows.resize(rows.len().max(lines + STRETCH + 1), 0);
                    let (ends, rows) = (&mut ends[..], &mut rows[..]);
                    for part in text[at..text.len().min(at + STRETCH)].chunks(64) {
                        let bytes = block(part, &mut spare);
                        let (inside, line_ends) = (quotes.inside(mask(bytes, b'"')), mask(bytes, b'\n'));
                        let all = (mask(bytes, separator) | line_ends) & !inside;
                        breaks |= line_ends & inside;
                        let nth = |bits: u64| cells as u32 + (all & !bits & bits.wrapping_sub(1)).count_ones();
                        lines = spread::<2>(line_ends & !inside, rows, lines, nth);
                        cells = spread::<4>(all, ends, cells, |bits| at as u32 + bits.trailing_zeros());
                        at += 64;
                    }
                }
                (cells, lines, at, breaks)
            },
        );
        (ends[0], rows[0]) = ((start as u32).wrapping_sub(1), 0);
        let mut next = ends[rows[lines - 1] as usize].wrapping_add(1) as usize;
        if at >= text.len() && next < text.len() {
            (ends[cells], rows[lines], lines, next) = (text.len() as u32, cells as u32, lines + 1, text.len());
        }
        (self.count, self.has_breaks) = (lines - 1, breaks != 0);
        next
    }

    /// Each row's handle, and its number of cells.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (u32, usize)> {
        self.rows[..=self.count].windows(2).map(|pair| (pair[0], (pair[1] - pair[0]) as usize))
    }

    /// The last cell of a row may end in a carriage return.
    #[inline(always)]
    pub fn span(&self, row: u32, column: usize) -> Span {
        let pair = &self.ends[row as usize + column..][..2];
        [pair[0].wrapping_add(1), pair[1]]
    }

    /// Replaces `out` with the same for each of some rows.
    pub fn spans(&self, rows: &[u32], column: usize, out: &mut Vec<Span>) {
        out.resize(rows.len(), [0; 2]);
        let Some(ends) = self.ends.get(column..).filter(|ends| ends.len() > 1) else { return };
        let (befores, ends) = (&ends[..ends.len() - 1], &ends[1..]);
        for (span, &row) in out.iter_mut().zip(rows) {
            *span = [befores[row as usize].wrapping_add(1), ends[row as usize]];
        }
    }

    /// The text from one cell to another, without a line end.
    #[inline]
    pub fn text<'t>(&self, text: &'t [u8], row: u32, first: usize, last: usize) -> &'t [u8] {
        let (start, end) = (self.span(row, first)[0] as usize, self.span(row, last)[1] as usize);
        match &text[start..end] {
            [cells @ .., b'\r'] if text.get(end) == Some(&b'\n') => cells,
            cells => cells,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::chunks::whole_rows;

    #[test]
    fn cells_are_those_that_the_library_finds() {
        let (mut random, mut index) = (fastrand::Rng::with_seed(1), Index::default());
        let parts = ["1.5", "text", ",", ",", ",", "\n1", "\r\n2", "\"", ",\"a,b\",", ",\"\"\"\n\",", " "];
        for length in (1..400).chain([30_000]) {
            let text: String = (0..length).map(|_| parts[random.usize(..parts.len())]).collect();
            let mut text = format!("0{text}").into_bytes();
            whole_rows(&mut text, b',', true);
            let (mut reader, mut at) = (super::super::cells::rows(&text, b','), 0);
            while at < text.len() {
                at = index.scan(&text, at, b',');
                for (row, count) in index.rows() {
                    let cells: Vec<_> = (0..count).map(|cell| index.text(&text, row, cell, cell)).collect();
                    assert_eq!(cells, Vec::from_iter(reader.read_byte_record().unwrap().unwrap().iter()));
                }
            }
            assert!(reader.read_byte_record().unwrap().is_none());
        }
    }
}
