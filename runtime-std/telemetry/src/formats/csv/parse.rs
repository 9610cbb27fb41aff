//! A chunk of text to rows. Lines are counted from the chunk's start, which is all that a worker knows.

use adp_engine::Sample;
use adp_engine::simd::wide;
use adp_program::Type;

use super::cells::{bare, rows, squeezed, unquoted};
use super::header::Dialect;
use crate::quality::Fault;
use crate::table::{Cell, Column, Layout, Rows, Shape, number};

/// A tile is converted once it has this many cells and this many rows.
const TILE_CELLS: usize = 1024;
const TILE_ROWS: usize = 16;

pub struct Parser<'a> {
    dialect: &'a Dialect,
    layout: &'a Layout<'a>,
    /// A wide table's columns, and the place of each in a row.
    columns: &'a [Column],
    places: Vec<usize>,
    /// The decimal mark that vector code looks for.
    mark: u8,
}

/// Cells of whole rows, which are converted together: first with vectors, then column by column.
#[derive(Default)]
pub struct Tile {
    /// Where each cell ends in the text, and its length.
    cells: Vec<(u32, u32)>,
    endings: Vec<u64>,
    reals: Vec<f64>,
}

impl<'a> Parser<'a> {
    pub fn new(dialect: &'a Dialect, layout: &'a Layout<'a>) -> Self {
        let columns = if let Shape::Wide(columns) = &layout.shape { &columns[..] } else { &[] };
        let mark = if columns.iter().any(|column| column.style.prefers_comma()) { b',' } else { b'.' };
        Self { dialect, layout, columns, places: columns.iter().map(|column| column.index).collect(), mark }
    }

    /// Adds the rows of `text`.
    pub fn fill(&self, text: &[u8], out: &mut Rows, tile: &mut Tile) {
        let Self { dialect, layout, places, .. } = self;
        let spaced = (dialect.separator == b' ').then(|| squeezed(text));
        let (text, separator) = spaced.as_deref().map_or((text, dialect.separator), |text| (text, b'\t'));
        let line_ends = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u64;
        let width = dialect.width().max(layout.time.column.map_or(0, |column| column + 1));
        let (key, is_long) = (layout.time.column.unwrap_or(0), !matches!(layout.shape, Shape::Wide(_)));

        let (mut reader, mut at, mut line) = (rows(text, separator), 0, 1);
        let has_quotes = memchr::memchr(b'"', text).is_some();
        // Reading from memory, with rows of any length, cannot fail.
        while let Ok(Some(row)) = reader.read_byte_record() {
            // The reader passes over empty lines, and gives a row without its line end.
            let skipped = text[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r'));
            skipped.for_each(|&byte| (at, line) = (at + 1, line + u64::from(byte == b'\n')));
            let (own_line, start) = (line, at);
            at += row.as_slice().len();
            line += if has_quotes { line_ends(row.as_slice()) } else { 0 };

            if !row.get(key).and_then(<[u8]>::first).is_some_and(u8::is_ascii_digit) {
                let names = || row.iter().take(width).map(unquoted);
                let is_blank = row.iter().all(|cell| bare(cell).is_empty());
                // Files that were joined repeat their names.
                if is_blank
                    || row.as_slice().starts_with(b"# ")
                    || names().eq(dialect.names.iter().take(width).map(String::as_str))
                {
                    continue;
                }
                if layout.time.column.is_some()
                    && !dialect.names[key].is_empty()
                    && names().any(|name| name == dialect.names[key])
                {
                    out.refuse(
                        own_line,
                        "another table starts here, with other columns; give each as a file of its own".into(),
                    );
                }
            }
            out.quality.rows += 1;
            let separators = || memchr::memchr_iter(separator, row.as_slice()).count();
            if line > own_line && separators() >= 2 * (width - 1) {
                out.quality.note(Fault::QuotedRows, own_line, String::new);
            }
            if row.len() < width || (width..row.len()).any(|extra| !bare(&row[extra]).is_empty()) {
                out.quality.note(Fault::CellCount, own_line, || format!("{} cells under {width} names", row.len()));
                continue;
            }
            let cell = |column: usize| Cell::Text(bare(&row[column]));
            let Some(index) = out.start(layout, own_line, cell) else { continue };
            if is_long {
                out.put_long(layout, index, cell);
                continue;
            }

            let origin = row.as_slice().as_ptr().addr() - start;
            tile.cells.extend(places.iter().map(|&column| {
                let cell = &row[column];
                ((cell.as_ptr_range().end.addr() - origin) as u32, cell.len() as u32)
            }));
            if tile.cells.len() >= TILE_CELLS.max(TILE_ROWS * places.len()) {
                self.empty(tile, text, out);
            }
        }
        self.empty(tile, text, out);
    }

    /// The cells of the tile are those of the last rows.
    fn empty(&self, tile: &mut Tile, text: &[u8], out: &mut Rows) {
        let (Tile { cells, endings, reals }, width, mark) = (tile, self.columns.len(), self.mark);
        if cells.is_empty() {
            return;
        }
        endings.clear();
        // Zero bytes are no number, so a cell in the first eight bytes takes the slow way.
        endings.extend(
            cells.iter().map(|&(end, _)| text[..end as usize].last_chunk().map_or(0, |last| u64::from_le_bytes(*last))),
        );
        reals.resize(cells.len(), 0.0);
        let are_all_short = wide(
            #[inline(always)]
            || {
                for (real, (ending, (_, length))) in reals.iter_mut().zip(endings.iter().zip(cells.iter())) {
                    *real = number::short_real(*ending, *length, mark);
                }
                reals.iter().fold(true, |all, real| all & !real.is_nan())
            },
        );

        let first_row = out.block.times.len() - cells.len() / width;
        for (index, column) in self.columns.iter().enumerate() {
            let (channel, reals) = (column.channel as usize, reals.chunks_exact(width).map(|row| row[index]));
            let own = &self.layout.wanted.program.channels[channel];
            let is_decimal = own.radix.is_none_or(|radix| radix == 10) && column.style.takes(mark);
            let is_real = matches!(own.ty, Type::Real(_)) && own.raw.is_none() && is_decimal;
            if is_real && (are_all_short || !reals.clone().any(f64::is_nan)) {
                column.extend(&mut out.block, first_row, reals);
                continue;
            }
            for (row, (real, cells)) in (first_row..).zip(reals.zip(cells.chunks_exact(width))) {
                let (end, length) = cells[index];
                let text = &text[(end - length) as usize..end as usize];
                match real.is_nan() {
                    false if is_real => out.block.series[channel].push(row, Sample::Real(column.converted(real))),
                    false if is_decimal && own.raw.is_none() => out.put(self.layout, column, row, Cell::Real(real)),
                    _ if length == 0 => {}
                    _ => match number::real(text).filter(|_| is_real && mark == b'.' && length > 8) {
                        Some(real) => out.block.series[channel].push(row, Sample::Real(column.converted(real))),
                        None => out.put(self.layout, column, row, Cell::Text(bare(text))),
                    },
                }
            }
        }
        cells.clear();
    }
}
