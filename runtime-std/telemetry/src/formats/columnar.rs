//! What the formats that store typed columns share.

use adp_engine::Sample;
use adp_program::Type;
use bytes::Bytes;

use super::rows_ahead;
use crate::ReadError;
use crate::quality::Quality;
use crate::source::Take;
use crate::table::time_column::Numbers;
use crate::table::{Body, Cell, Column, Head, Layout, Rows, Search, Shape};

/// About how many cells are read at a time.
const BATCH_CELLS: usize = 1 << 18;

/// A file that gives some of its columns, some rows at a time.
pub(super) trait Columns {
    /// Starts again from the first row, with these columns.
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError>;

    /// Moves on to at most so many rows, and tells how many there are; none at the end.
    fn advance(&mut self, rows: usize) -> Result<usize, ReadError>;

    fn cell(&self, column: usize, row: usize) -> Cell<'_>;

    /// All the cells of a column, if none is empty and they are stored so.
    fn numbers(&self, _column: usize) -> Option<Numbers<'_>> {
        None
    }

    /// The same for reals, if their memory can be kept.
    fn lend(&self, _column: usize) -> Option<Bytes> {
        None
    }

    /// How many rows of the selected columns to read at a time.
    fn batch_rows(&self, columns: usize) -> usize {
        batch_rows(columns)
    }

    /// What a user should know, once it has been read.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// As many rows as the cache holds of so many columns.
pub(super) fn batch_rows(columns: usize) -> usize {
    (BATCH_CELLS / columns.max(4)).max(256)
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
    while let wanted @ 1.. = rows_ahead(search, head.names.len()) - head.rows.len()
        && let count @ 1.. = file.advance(wanted)?
    {
        for row in 0..count {
            let mut cells = vec![String::new(); head.names.len()];
            columns.iter().for_each(|&column| cells[column] = file.cell(column, row).text());
            head.rows.push(cells);
        }
    }
    Ok(())
}

impl<C: Columns> Body for C {
    fn read(mut self: Box<Self>, layout: &Layout, take: Take) -> Result<Quality, ReadError> {
        let (used, mut out) = (layout.used(), Rows::new(layout));
        let mut quality = Quality { place: Some("row"), ..Quality::default() };
        self.select(&used)?;
        while let count @ 1.. = self.advance(self.batch_rows(used.len()))? {
            let kept = start_rows(&*self, layout, quality.rows + 1, count, &mut out);
            let row_of = |own: usize| kept.as_ref().map_or(own, |kept| kept[own]);
            match &layout.shape {
                Shape::Wide(columns) => {
                    for column in columns {
                        if kept.is_some() || !put_whole(&*self, layout, column, &mut out) {
                            put_each(layout, column, &mut out, |own| self.cell(column.index, row_of(own)));
                        }
                    }
                }
                _ => (0..out.block.times.len())
                    .for_each(|own| out.put_long(layout, own, |column| self.cell(column, row_of(own)))),
            }
            out.hand_over(layout, 0, &mut quality, take)?;
        }
        Ok(Quality { notes: self.notes(), ..quality })
    }
}

/// Starts the rows that have a time, numbered from `first`. Unless that is all of them, gives the place of each.
fn start_rows(file: &impl Columns, layout: &Layout, first: u64, count: usize, out: &mut Rows) -> Option<Vec<usize>> {
    let is_alone = layout.time.dates.is_none() && !layout.naming.is_any();
    let numbers = layout.time.column.filter(|_| is_alone).and_then(|column| file.numbers(column));
    if numbers.is_some_and(|numbers| layout.time.form.column(numbers, &mut out.block.times)) {
        out.block.lines.extend((0..count).map(|row| first + row as u64));
        out.quality.rows += count as u64;
        return None;
    }
    let kept = (0..count).filter(|&row| {
        out.quality.rows += 1;
        out.start(layout, first + row as u64, |column| file.cell(column, row)).is_some()
    });
    Some(kept.collect::<Vec<_>>()).filter(|kept| kept.len() < count)
}

/// Gives a channel a sample in every row, if no cell needs to be looked at.
fn put_whole(file: &impl Columns, layout: &Layout, column: &Column, out: &mut Rows) -> bool {
    let channel = &layout.wanted.program.channels[column.channel as usize];
    let is_real = matches!(channel.ty, Type::Real(_)) && channel.raw.is_none();
    match file.numbers(column.index).filter(|_| is_real) {
        Some(Numbers::Reals(reals)) => match file.lend(column.index).filter(|_| column.conversion.is_none()) {
            Some(lent) => out.block.series[column.channel as usize].borrow(lent),
            None => column.extend(&mut out.block, 0, reals.iter().copied()),
        },
        Some(Numbers::Ints(ints)) => column.extend(&mut out.block, 0, ints.iter().map(|&int| int as f64)),
        _ => return false,
    }
    true
}

fn put_each<'a>(layout: &Layout, column: &Column, out: &mut Rows, cell: impl Fn(usize) -> Cell<'a>) {
    // A mode's name is mostly that of the row before.
    let mut last = None::<(&[u8], Sample)>;
    for own in 0..out.block.times.len() {
        match (cell(own), last) {
            (Cell::Text(text), Some((before, sample))) if text == before => {
                out.block.series[column.channel as usize].push(own, sample);
            }
            (Cell::Text(text), _) if let Ok(Some(sample)) = column.sample(Cell::Text(text), &layout.wanted) => {
                out.block.series[column.channel as usize].push(own, sample);
                last = Some((text, sample));
            }
            (cell, _) => out.put(layout, column, own, cell),
        }
    }
}
