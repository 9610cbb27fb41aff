//! What the formats that store typed columns share.

use adp_program::Type;

use super::rows_ahead;
use crate::ReadError;
use crate::quality::Quality;
use crate::source::Take;
use crate::table::{Body, Cell, Head, Layout, Rows, Search, Shape};

/// About how many cells are read at a time.
const BATCH_CELLS: usize = 1 << 18;

/// A file that gives some of its columns, some rows at a time.
pub(super) trait Columns {
    /// Starts again from the first row, with these columns.
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError>;

    /// Moves on to at most so many rows, and tells how many there are; none at the end.
    fn advance(&mut self, rows: usize) -> Result<usize, ReadError>;

    fn cell(&self, column: usize, row: usize) -> Cell<'_>;

    /// All the cells of a column, if each is a real.
    fn reals(&self, column: usize) -> Option<&[f64]>;
}

/// Adds the first rows of the columns that can be read to a head.
pub(super) fn look_ahead(
    file: &mut impl Columns,
    head: &mut Head,
    readable: &[usize],
    search: &Search,
) -> Result<(), ReadError> {
    // The names of the columns are all that channels need, and a column is unpacked a whole page at a time.
    let columns: Vec<_> = readable.iter().copied().filter(|&column| search.needs_cells(&head.names[column])).collect();
    file.select(&columns)?;
    for row in 0..file.advance(rows_ahead(search, head.names.len()))? {
        let mut cells = vec![String::new(); head.names.len()];
        columns.iter().for_each(|&column| cells[column] = file.cell(column, row).text());
        head.rows.push(cells);
    }
    Ok(())
}

impl<C: Columns> Body for C {
    fn read(mut self: Box<Self>, layout: &Layout, take: Take) -> Result<Quality, ReadError> {
        let (used, mut out) = (layout.used(), Rows::new(layout));
        let mut quality = Quality { place: Some("row"), ..Quality::default() };
        self.select(&used)?;
        while let count @ 1.. = self.advance((BATCH_CELLS / used.len().max(4)).max(256))? {
            // The row in the file of each that has a time.
            let mut kept = Vec::with_capacity(count);
            for row in 0..count {
                out.quality.rows += 1;
                if let Some(own) = out.start(layout, row as u64 + 1, |column| self.cell(column, row)) {
                    out.put_long(layout, own, |column| self.cell(column, row));
                    kept.push(row);
                }
            }
            for column in if let Shape::Wide(columns) = &layout.shape { &columns[..] } else { &[] } {
                let channel = &layout.wanted.program.channels[column.channel as usize];
                let is_real = matches!(channel.ty, Type::Real(_)) && channel.raw.is_none() && kept.len() == count;
                match self.reals(column.index).filter(|_| is_real) {
                    Some(reals) => column.extend(&mut out.block, 0, reals.iter().copied()),
                    None => (0..)
                        .zip(&kept)
                        .for_each(|(own, &row)| out.put(layout, column, own, self.cell(column.index, row))),
                }
            }
            out.hand_over(layout, quality.rows, &mut quality, take)?;
        }
        Ok(quality)
    }
}
