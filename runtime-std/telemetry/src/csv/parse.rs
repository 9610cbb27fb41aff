//! A chunk of text to rows. Lines are counted from the chunk's start, which is all that a worker knows.

use adp_engine::Sample;
use adp_engine::simd::wide;
use adp_program::{Program, Type};

use super::chunks::{bare, rows};
use super::header::Layout;
use crate::block::Block;
use crate::cell;
use crate::clock::BadTime;
use crate::error::quoted;
use crate::quality::{Fault, Quality};

/// A tile is converted once it has this many cells and this many rows.
const TILE_CELLS: usize = 1024;
const TILE_ROWS: usize = 16;

pub(super) struct Parsed {
    pub block: Block,
    /// The line of each row.
    pub lines: Vec<u32>,
    /// The line ends in the chunk.
    pub line_ends: u64,
    pub quality: Quality,
    tile: Tile,
}

impl Parsed {
    pub fn new(program: &Program) -> Self {
        Self {
            block: Block::new(program),
            lines: Vec::new(),
            line_ends: 0,
            quality: Quality::default(),
            tile: Tile::default(),
        }
    }

    /// Replaces its rows with those of `text`.
    pub fn fill(&mut self, text: &[u8], layout: &Layout, program: &Program) {
        let Self { block, lines, quality, tile, .. } = self;
        block.clear();
        lines.clear();
        *quality = Quality::default();
        let binding = &layout.binding;
        let line_ends = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u64;
        self.line_ends = line_ends(text);

        let (mut reader, mut at, mut line) = (rows(text, layout.separator), 0, 1);
        let has_quotes = memchr::memchr(b'"', text).is_some();
        // Reading from memory, with rows of any length, cannot fail.
        while let Ok(Some(row)) = reader.read_byte_record() {
            // The reader passes over empty lines, and gives a row without its line end.
            let skipped = text[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r'));
            skipped.for_each(|&byte| (at, line) = (at + 1, line + u64::from(byte == b'\n')));
            let (own_line, start) = (line, at);
            at += row.as_slice().len();
            line += if has_quotes { line_ends(row.as_slice()) } else { 0 };

            let time = row.get(binding.time).map(bare).unwrap_or_default();
            if time.is_empty() && row.iter().all(|cell| bare(cell).is_empty()) {
                continue;
            }
            quality.rows += 1;
            let separators = || memchr::memchr_iter(layout.separator, row.as_slice()).count();
            if line > own_line && separators() >= 2 * (layout.width - 1) {
                quality.note(Fault::QuotedRows, own_line, String::new);
            }
            if row.len() < layout.width || (layout.width..row.len()).any(|extra| !bare(&row[extra]).is_empty()) {
                quality
                    .note(Fault::CellCount, own_line, || format!("{} cells under {} names", row.len(), layout.width));
                continue;
            }
            match layout.clock.parse(time, binding.time_unit) {
                Ok(time) => block.times.push(time),
                Err(why) => {
                    let fault = match why {
                        _ if time.is_empty() => Fault::NoTime,
                        BadTime::Unreadable => Fault::BadTime,
                        BadTime::OutOfRange => Fault::TimeOutOfRange,
                    };
                    quality.note(fault, own_line, || if time.is_empty() { String::new() } else { quoted(time) });
                    continue;
                }
            }
            lines.push(own_line as u32);

            let origin = row.as_slice().as_ptr().addr() - start;
            tile.cells.extend(binding.channels.iter().map(|&column| {
                let cell = &row[column];
                ((cell.as_ptr_range().end.addr() - origin) as u32, cell.len() as u32)
            }));
            if tile.cells.len() >= TILE_CELLS.max(TILE_ROWS * binding.channels.len()) {
                tile.empty_into(block, text, program, lines, quality);
            }
        }
        tile.empty_into(block, text, program, lines, quality);
    }
}

/// Cells of whole rows, which are converted together: first with vectors, then column by column.
#[derive(Default)]
struct Tile {
    /// Where each cell ends in the text, and its length.
    cells: Vec<(u32, u32)>,
    endings: Vec<u64>,
    reals: Vec<f64>,
}

impl Tile {
    /// The cells are those of the last rows of `block`.
    fn empty_into(&mut self, block: &mut Block, text: &[u8], program: &Program, lines: &[u32], quality: &mut Quality) {
        let (Self { cells, endings, reals }, width) = (self, block.series.len());
        if cells.is_empty() {
            return;
        }
        endings.clear();
        // Zero bytes are no number, so a cell in the first eight bytes takes the slow way.
        endings.extend(
            cells.iter().map(|&(end, _)| text[..end as usize].last_chunk().map_or(0, |last| u64::from_le_bytes(*last))),
        );
        reals.resize(cells.len(), 0.0);
        wide(
            #[inline(always)]
            || {
                for (real, (ending, (_, length))) in reals.iter_mut().zip(endings.iter().zip(cells.iter())) {
                    *real = cell::short_real(*ending, *length);
                }
            },
        );

        let first_row = block.times.len() - cells.len() / width;
        for (index, (series, channel)) in block.series.iter_mut().zip(&program.channels).enumerate() {
            let (is_real, column) = (
                matches!(channel.ty, Type::Real(_)) && channel.raw.is_none(),
                reals.chunks_exact(width).map(|row| row[index]),
            );
            if is_real && !column.clone().any(f64::is_nan) {
                series.extend(first_row, column);
                continue;
            }
            for (row, (real, cells)) in (first_row..).zip(column.zip(cells.chunks_exact(width))) {
                let (end, length) = cells[index];
                if is_real && !real.is_nan() {
                    series.push(row, Sample::Real(real));
                } else if let cell @ [_, ..] = bare(&text[(end - length) as usize..end as usize]) {
                    let sample = cell::sample(cell, &channel.ty, channel.raw, &program.enums).unwrap_or_else(|| {
                        quality.note(Fault::BadCell(index as u32), lines[row].into(), || quoted(cell));
                        Sample::INVALID
                    });
                    series.push(row, sample);
                }
            }
        }
        cells.clear();
    }
}
