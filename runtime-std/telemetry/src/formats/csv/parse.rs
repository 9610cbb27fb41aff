//! A chunk of text to rows. Lines are counted from the chunk's start, which is all that a worker knows.

use adp_embedded::Time;

use super::cells::{bare, squeezed, unquoted};
use super::columns::{Cells, Converter};
use super::header::Dialect;
use super::index::Index;
use crate::quality::Fault;
use crate::table::bulk::{UNSURE, has_unsure};
use crate::table::{Cell, Layout, Rows, Shape};

pub struct Parser<'a> {
    dialect: &'a Dialect,
    layout: &'a Layout<'a>,
    /// The cells in a row, and the one that starts with a digit unless the row is something else.
    width: usize,
    key: usize,
    /// The decimal mark of most columns.
    mark: u8,
}

/// Some whole rows, which are converted together, column by column.
#[derive(Default)]
pub struct Tile {
    index: Index,
    /// The handle and the line of each row that is of use, and its number if rows have no times.
    rows: Vec<u32>,
    lines: Vec<u64>,
    numbers: Vec<Time>,
    converter: Converter,
}

fn line_ends(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

impl<'a> Parser<'a> {
    pub fn new(dialect: &'a Dialect, layout: &'a Layout<'a>) -> Self {
        let columns = if let Shape::Wide(columns) = &layout.shape { &columns[..] } else { &[] };
        let mark = if columns.iter().any(|column| column.style.prefers_comma()) { b',' } else { b'.' };
        let width = dialect.width().max(layout.time.column.map_or(0, |column| column + 1));
        Self { dialect, layout, width, key: layout.time.column.unwrap_or(0), mark }
    }

    /// Adds the rows of `text`.
    pub fn fill(&self, text: &[u8], out: &mut Rows, tile: &mut Tile) {
        let spaced = (self.dialect.separator == b' ').then(|| squeezed(text));
        let (text, separator) = spaced.as_deref().map_or((text, self.dialect.separator), |text| (text, b'\t'));
        let (mut at, mut line) = (if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }, 1);
        while at < text.len() {
            at = tile.index.scan(text, at, separator);
            line = self.choose((text, separator), line, out, tile);
            let first = out.block.times.len();
            self.start(text, out, tile);
            let Tile { index, rows, converter, .. } = tile;
            let cells = Cells { text, index, rows };
            match &self.layout.shape {
                Shape::Wide(columns) => {
                    columns.iter().for_each(|column| converter.put(self.layout, column, (cells, first), self.mark, out))
                }
                Shape::Long { columns, style, .. } => {
                    converter.put_long(self.layout, columns.value, (cells, first), style.mark(), out)
                }
                Shape::Open => {}
            }
        }
    }

    /// Lists the rows that have their cells, accounts for the others, and gives the line after them.
    fn choose(&self, (text, separator): (&[u8], u8), mut line: u64, out: &mut Rows, tile: &mut Tile) -> u64 {
        let (Tile { index, rows, lines, numbers, .. }, &Self { width, key, .. }) = (tile, self);
        let is_numbered = self.layout.time.column.is_none();
        let is_usual = |row: u32, count: usize| {
            count > key
                && match text[index.span(row, key)[0] as usize..] {
                    [b'0'..=b'9', ..] => true,
                    [b'"' | b'-' | b' ', b'0'..=b'9', ..] => key == 0 && !is_numbered,
                    _ => false,
                }
        };
        rows.clear();
        lines.clear();
        numbers.clear();
        if !index.has_breaks && !is_numbered && index.rows().all(|(row, count)| count == width && is_usual(row, count))
        {
            rows.extend(index.rows().map(|(row, _)| row));
            lines.extend(line..line + rows.len() as u64);
            out.quality.rows += rows.len() as u64;
            return line + rows.len() as u64;
        }
        for (row, count) in index.rows() {
            let (whole, own_line) = (index.text(text, row, 0, count - 1), line);
            line += 1 + if index.has_breaks { line_ends(whole) } else { 0 };
            let cells = (0..count).map(|column| index.text(text, row, column, column));
            if !is_usual(row, count) && !self.is_row(whole, cells.clone(), own_line, out) {
                continue;
            }
            out.quality.rows += 1;
            if line > own_line + 1 && memchr::memchr_iter(separator, whole).count() >= 2 * (width - 1) {
                out.quality.note(Fault::QuotedRows, own_line, String::new);
            }
            if count < width || (width..count).any(|extra| !bare(index.text(text, row, extra, extra)).is_empty()) {
                out.quality.note(Fault::CellCount, own_line, || format!("{count} cells under {width} names"));
                continue;
            }
            rows.push(row);
            lines.push(own_line);
            numbers.extend(is_numbered.then_some(out.quality.rows as Time - 1));
        }
        line
    }

    /// Whether some cells are not blank, a comment or names.
    fn is_row<'t>(
        &self,
        whole: &[u8],
        cells: impl Iterator<Item = &'t [u8]> + Clone,
        line: u64,
        out: &mut Rows,
    ) -> bool {
        let (own, cells_named) = (&self.dialect.names, cells.clone().take(self.width));
        let is_called = |cell: &[u8], name: &String| {
            // Most cells differ in their first byte, which saves making a text of them.
            bare(cell).first().is_none_or(|first| !first.is_ascii() || name.as_bytes().first() == Some(first))
                && unquoted(cell) == *name
        };
        let is_comment = whole[whole.iter().take_while(|&&byte| byte == b'\r').count()..].starts_with(b"# ");
        // Files that were joined repeat their names.
        let is_repeat = cells_named.clone().zip(own).all(|(cell, name)| is_called(cell, name))
            && cells_named.clone().count() == self.width.min(own.len());
        if is_comment || is_repeat || cells.clone().all(|cell| bare(cell).is_empty()) {
            return false;
        }
        if self.layout.time.column.is_some()
            && !own[self.key].is_empty()
            && cells_named.clone().any(|cell| is_called(cell, &own[self.key]))
        {
            out.refuse(line, "another table starts here, with other columns; give each as a file of its own".into());
        }
        true
    }

    /// Starts the rows of a tile, and leaves out those without a time or an owner.
    fn start(&self, text: &[u8], out: &mut Rows, tile: &mut Tile) {
        let (Tile { index, rows, lines, numbers, converter }, layout) = (tile, self.layout);
        let times = converter.times(Cells { text, index, rows }, &layout.time);
        if !has_unsure(times) && !layout.naming.is_any() {
            out.block.times.extend_from_slice(bytemuck::cast_slice(times));
            return out.block.lines.extend_from_slice(lines);
        }
        let mut each = 0..;
        rows.retain(|&row| {
            let own = each.next().unwrap_or_default();
            let time = numbers.get(own).copied().or((times[own] != UNSURE).then_some(times[own] as Time));
            let cell = |column| Cell::Text(bare(index.text(text, row, column, column)));
            out.start(layout, lines[own], time, cell).is_some()
        });
    }
}
