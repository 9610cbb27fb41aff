//! What the formats that store typed columns share.

use std::borrow::Cow;

use adp_embedded::Time;
use adp_engine::Sample;
use bytes::Bytes;

use super::rows_ahead;
use crate::ReadError;
use crate::quality::Quality;
use crate::source::Take;
use crate::table::bulk::UNSURE;
use crate::table::time_column::Numbers;
use crate::table::{Body, Cell, Column, Head, Layout, Rows, Search, Shape};

/// About how many cells are read at a time.
const BATCH_CELLS: usize = 1 << 18;
/// How many texts of a dictionary are remembered.
const KNOWN_KEYS: usize = 256;

/// A file that gives some of its columns, some rows at a time.
pub(super) trait Columns {
    /// Starts again from the first row, with these columns.
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError>;

    /// From now on it will be asked for so many rows each time, to its end.
    fn read_ahead(&mut self, _rows: usize) -> Result<(), ReadError> {
        Ok(())
    }

    /// Moves on to at most so many rows, and tells how many there are; none at the end.
    fn advance(&mut self, rows: usize) -> Result<usize, ReadError>;

    fn cell(&self, column: usize, row: usize) -> Cell<'_>;

    /// The cells of a column, if they are stored so: one for each row, or one for each that is [`Self::filled`].
    fn numbers(&self, _column: usize) -> Option<Numbers<'_>> {
        None
    }

    /// The rows whose cells are not empty, unless that is all of them.
    fn filled(&self, _column: usize) -> Option<Cow<'_, [u32]>> {
        None
    }

    /// Its numbers, if they are reals and their memory can be kept.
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
        let mut words = Vec::new();
        self.select(&used)?;
        self.read_ahead(self.batch_rows(used.len()))?;
        while let count @ 1.. = self.advance(self.batch_rows(used.len()))? {
            let kept = start_rows(&*self, layout, quality.rows + 1, count, &mut out);
            let row_of = |own: usize| kept.as_ref().map_or(own, |kept| kept[own]);
            match &layout.shape {
                Shape::Wide(columns) => {
                    for column in columns {
                        if kept.is_some() || !put_whole(&*self, layout, column, &mut words, &mut out) {
                            put_each(layout, column, &mut out, |own| self.cell(column.index, row_of(own)));
                        }
                    }
                }
                Shape::Long { columns, .. } => put_long(&*self, layout, (columns.value, count), row_of, &mut out),
                Shape::Open => {}
            }
            out.hand_over(layout, 0, &mut quality, take)?;
        }
        Ok(Quality { notes: self.notes(), ..quality })
    }
}

/// Starts the rows that have a time, numbered from `first`. Unless that is all of them, gives the place of each.
fn start_rows(file: &impl Columns, layout: &Layout, first: u64, count: usize, out: &mut Rows) -> Option<Vec<usize>> {
    let column = layout.time.column.filter(|&column| layout.time.dates.is_none() && file.filled(column).is_none());
    let numbers = column.and_then(|column| file.numbers(column));
    let has_times = numbers.is_some_and(|numbers| layout.time.form.column(numbers, &mut out.block.times));
    if has_times && !layout.naming.is_any() {
        out.block.lines.extend((0..count).map(|row| first + row as u64));
        out.quality.rows += count as u64;
        return None;
    }
    let times: Vec<Time> = out.block.times.drain(..).collect();
    let kept = (0..count).filter(|&row| {
        out.quality.rows += 1;
        out.start(layout, first + row as u64, times.get(row).copied(), |column| file.cell(column, row)).is_some()
    });
    Some(kept.collect::<Vec<_>>()).filter(|kept| kept.len() < count)
}

/// Gives a channel its samples in all rows at once, if its cells are stored as numbers.
fn put_whole(file: &impl Columns, layout: &Layout, column: &Column, words: &mut Vec<u64>, out: &mut Rows) -> bool {
    fn pick<T: Copy>(cells: &[T], filled: Option<&[u32]>, words: &mut Vec<u64>, bits: impl Fn(T) -> u64) {
        words.clear();
        match filled.filter(|filled| filled.len() < cells.len()) {
            Some(filled) => words.extend(filled.iter().map(|&row| bits(cells[row as usize]))),
            None => words.extend(cells.iter().map(|&cell| bits(cell))),
        }
    }
    let Some(numbers) = file.numbers(column.index) else { return false };
    let (all, filled) = (&layout.wanted, file.filled(column.index));
    let filled = filled.as_deref();
    match numbers {
        Numbers::Reals(_)
            if filled.is_none()
                && column.is_real(all)
                && column.conversion.is_none()
                && let Some(lent) = file.lend(column.index) =>
        {
            out.block.series[column.channel as usize].borrow(lent);
            return true;
        }
        Numbers::Reals(reals) => {
            pick(reals, filled, words, f64::to_bits);
            column.take_reals(words, all);
        }
        Numbers::Ints(ints) => {
            pick(ints, filled, words, |int| int as u64);
            column.take_ints(words, all);
        }
        Numbers::Keys(keys) => {
            // A dictionary may be far longer than these rows, and then its later texts are read each time.
            let mut known = [UNSURE; KNOWN_KEYS];
            pick(keys, filled, words, |key| key as u64);
            let (words, mut at) = (&mut words[..], 0);
            while at < words.len() {
                // The keys that are known have a loop to themselves.
                while let Some(word) = words.get_mut(at)
                    && let Some(&sample) = known.get(*word as usize).filter(|&&sample| sample != UNSURE)
                {
                    (*word, at) = (sample, at + 1);
                }
                if let Some(word) = words.get_mut(at) {
                    let sample = column.word(file.cell(column.index, filled.map_or(at, |rows| rows[at] as usize)), all);
                    known.get_mut(*word as usize).into_iter().for_each(|known| *known = sample);
                    (*word, at) = (sample, at + 1);
                }
            }
        }
        Numbers::Times(..) | Numbers::Spans(..) => return false,
    }
    out.put_words(column, (0, filled), words, |out, row| out.put(layout, column, row, file.cell(column.index, row)));
    true
}

/// Gives the rows of a long table their samples. `row_of` gives each one's place among the `count` in the file.
fn put_long(
    file: &impl Columns,
    layout: &Layout,
    (value, count): (usize, usize),
    row_of: impl Fn(usize) -> usize,
    out: &mut Rows,
) {
    /// A cell for each row, whichever way they are stored.
    fn spread<'a, T: Copy>(cells: &'a [T], filled: Option<Cow<[u32]>>, count: usize, empty: T) -> Cow<'a, [T]> {
        let Some(filled) = filled else { return cells.into() };
        let mut all = vec![empty; count];
        for (nth, &row) in filled.iter().enumerate() {
            all[row as usize] = cells[if cells.len() == count { row as usize } else { nth }];
        }
        all.into()
    }
    let reals = match file.numbers(value) {
        Some(Numbers::Reals(reals)) => spread(bytemuck::cast_slice(reals), file.filled(value), count, UNSURE),
        _ => vec![UNSURE; count].into(),
    };
    let [names, units] = layout.shape.naming().map(|column| match column.map(|it| (it, file.numbers(it))) {
        None | Some((_, Some(Numbers::Reals([])))) => Some(vec![-1; count].into()),
        Some((column, Some(Numbers::Keys(keys)))) => Some(spread(keys, file.filled(column), count, -1)),
        Some(_) => None,
    });
    let keys = names.as_deref().zip(units.as_deref());
    let rows = (0..out.block.times.len()).map(&row_of);
    let keys = rows.clone().map(|row| keys.map(|(names, units)| (names[row], units[row])));
    let cell = |own, column| file.cell(column, row_of(own));
    out.put_all_long(layout, (0, rows.map(|row| reals[row])), (keys, &mut Default::default()), cell);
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
