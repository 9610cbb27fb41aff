//! Text with a separator between its cells.

mod cells;
mod columns;
mod header;
mod index;
mod masks;
mod parse;
mod sheet;
mod spelling;

pub(crate) use self::cells::cells_of;
pub(super) use self::header::{Dialect, find};
pub(super) use self::masks::well_quoted;
pub(super) use self::parse::{Parser, Tile};
pub use self::sheet::{Number, Sheet};
use super::chunks::Chunks;
use super::{Opened, parallel};
use crate::ReadError;
use crate::quality::Quality;
use crate::source::Take;
use crate::table::{Body, Layout, Search};

pub(super) struct Csv {
    pub chunks: Chunks,
    pub dialect: Dialect,
    /// What a line is called, if the text stands for something else.
    pub place: Option<&'static str>,
}

pub(super) fn open(mut chunks: Chunks, search: &Search) -> Opened {
    let (head, dialect) = find(&mut chunks, search)?;
    Ok((head, Box::new(Csv { chunks, dialect, place: None })))
}

impl Body for Csv {
    fn read(self: Box<Self>, layout: &Layout, take: Take) -> Result<Quality, ReadError> {
        let Self { chunks, dialect, place } = *self;
        let parser = Parser::new(&dialect, layout);
        let quality = Quality { place, ..Quality::default() };
        parallel::read(chunks, dialect.lines, quality, layout, |text, rows, tile| parser.fill(text, rows, tile), take)
    }
}
