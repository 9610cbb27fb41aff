//! CSV or JSON Lines that comes a few lines at a time.

use std::io::Cursor;

use adp_program::Program;

use super::chunks::{Chunks, whole_rows};
use super::{csv, jsonl};
use crate::table::{Layout, Rows, Search, names};
use crate::{Options, ReadError};

enum Syntax {
    Csv(csv::Dialect, Box<csv::Tile>),
    Json(jsonl::Parser, jsonl::Record),
}

pub struct Text<'p> {
    pub layout: Layout<'p>,
    pub rows: Rows,
    syntax: Syntax,
}

impl<'p> Text<'p> {
    /// Learns how to read a text from its first lines. Also gives the length of what is before its first row.
    pub fn new(
        start: &[u8],
        stem: Option<&str>,
        program: &'p Program,
        options: &Options,
    ) -> Result<(Self, usize), ReadError> {
        let wanted: Vec<_> = program.channels.iter().map(names::wanted).collect();
        let search = Search::new(&wanted, options);
        let (head, header, syntax) = if stem.is_none() || jsonl::is_meant(start) {
            let (head, parser) = jsonl::find(start, &search)?;
            (head, 0, Syntax::Json(parser, Default::default()))
        } else {
            let (head, dialect) =
                csv::find(&mut Chunks::new(Box::new(Cursor::new(start.to_vec())), start.len())?, &search)?;
            (head, dialect.bytes, Syntax::Csv(dialect, Default::default()))
        };
        if head.rows.is_empty() {
            return Err(ReadError::NoRows);
        }
        let layout = Layout::new(&head, stem.unwrap_or_default(), program, options)?;
        if layout.time.column.is_none() {
            return Err(ReadError::Other("live rows need a time, and cannot be numbered".into()));
        }
        Ok((Self { rows: Rows::new(&layout), layout, syntax }, header))
    }

    /// Adds some whole lines to its rows.
    pub fn fill(&mut self, text: &[u8]) {
        match &mut self.syntax {
            Syntax::Csv(dialect, tile) => {
                let mut text = text.to_vec();
                whole_rows(&mut text, dialect.separator, true);
                csv::Parser::new(dialect, &self.layout).fill(&text, &mut self.rows, tile);
            }
            Syntax::Json(parser, record) => {
                if self.rows.is_crowded() {
                    (self.rows, *record) = (Rows::new(&self.layout), Default::default());
                }
                parser.fill(&self.layout, text, &mut self.rows, record);
            }
        }
    }
}
