//! A chunk of text to rows. Lines are counted from the chunk's start, which is all that a worker knows.

use adp_engine::Sample;
use adp_program::{Program, Type};

use super::chunks::{bare, rows};
use super::header::Layout;
use crate::block::Block;
use crate::cell;
use crate::clock::BadTime;
use crate::error::quoted;
use crate::quality::{Fault, Quality};

pub(super) struct Parsed {
    pub block: Block,
    /// The line of each row.
    pub lines: Vec<u32>,
    /// The line ends in the chunk.
    pub line_ends: u64,
    pub quality: Quality,
}

impl Parsed {
    pub fn new(program: &Program) -> Self {
        Self { block: Block::new(program), lines: Vec::new(), line_ends: 0, quality: Quality::default() }
    }

    /// Replaces its rows with those of `text`.
    pub fn fill(&mut self, text: &[u8], layout: &Layout, program: &Program) {
        let Self { block, lines, quality, .. } = self;
        block.clear();
        lines.clear();
        *quality = Quality::default();
        let binding = &layout.binding;
        let columns: Vec<_> = binding
            .channels
            .iter()
            .zip(&program.channels)
            .map(|(&column, it)| (column, matches!(it.ty, Type::Real(_))))
            .collect();
        let line_ends = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u64;
        self.line_ends = line_ends(text);

        let (mut reader, mut at, mut line) = (rows(text, layout.separator), 0, 1);
        let has_quotes = memchr::memchr(b'"', text).is_some();
        // Reading from memory, with rows of any length, cannot fail.
        while let Ok(Some(row)) = reader.read_byte_record() {
            // The reader passes over empty lines, and gives a row without its line end.
            let skipped = text[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r'));
            skipped.for_each(|&byte| (at, line) = (at + 1, line + u64::from(byte == b'\n')));
            let own_line = line;
            at += row.as_slice().len();
            line += if has_quotes { line_ends(row.as_slice()) } else { 0 };

            let time = row.get(binding.time).map(bare).unwrap_or_default();
            if time.is_empty() && row.iter().all(|cell| bare(cell).is_empty()) {
                continue;
            }
            quality.rows += 1;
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

            let index = block.times.len() - 1;
            for (channel, (&(column, is_real), series)) in columns.iter().zip(&mut block.series).enumerate() {
                let cell = &row[column];
                if is_real && let Some(real) = cell::real(cell) {
                    series.push_real(index, real);
                } else if let cell @ [_, ..] = bare(cell) {
                    let sample =
                        cell::sample(cell, &program.channels[channel].ty, &program.enums).unwrap_or_else(|| {
                            quality.note(Fault::BadCell(channel as u32), own_line, || quoted(cell));
                            Sample::INVALID
                        });
                    series.push(index, sample);
                }
            }
        }
    }
}
