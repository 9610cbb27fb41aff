//! Cells to rows, with an account of those that cannot be used.

use adp_embedded::Time;
use adp_engine::Sample;
use rustc_hash::FxHashMap;

use super::cell::Bad;
use super::time::BadTime;
use super::{Cell, Column, Layout, Shape};
use crate::block::Block;
use crate::error::quoted;
use crate::quality::{Fault, Quality};
use crate::source::Take;
use crate::{MAX_COLUMNS, ReadError};

/// Some rows of a table as they are read, by one thread.
pub struct Rows {
    pub block: Block,
    pub quality: Quality,
    /// The first cell that shows that the file cannot be read, by its line.
    pub refusal: Option<(u64, String)>,
    /// The columns for each name, with its unit, that has been looked up.
    known: FxHashMap<Box<[u8]>, u32>,
    pub(super) columns: Vec<Vec<Column>>,
    name_bytes: usize,
    pub(super) text: Vec<u8>,
}

impl Rows {
    pub fn new(layout: &Layout) -> Self {
        let block = Block::new(layout.wanted.program);
        Self {
            block,
            quality: Quality::default(),
            refusal: None,
            known: FxHashMap::default(),
            columns: Vec::new(),
            name_bytes: 0,
            text: Vec::new(),
        }
    }

    /// Whether it has looked up so many names that an endless stream needs new rows.
    pub fn is_crowded(&self) -> bool {
        self.columns.len() > MAX_COLUMNS / 4 * 3 || self.name_bytes > 8 << 20
    }

    pub fn refuse(&mut self, line: u64, what: String) {
        self.refusal = self.refusal.take().filter(|(first, _)| *first <= line).or(Some((line, what)));
    }

    /// Adds a row, unless its time cannot be used. That is read from its cells, unless it is `known`.
    /// Where rows are numbered, it counts from the first of these until [`Self::hand_over`].
    #[inline(always)]
    pub fn start<'a>(
        &mut self,
        layout: &Layout,
        line: u64,
        known: Option<Time>,
        cell: impl Fn(usize) -> Cell<'a>,
    ) -> Option<usize> {
        let time = known.map(Ok).or_else(|| layout.time.read(&cell)).unwrap_or(Ok(self.quality.rows as Time - 1));
        let own = || layout.time.column.map(&cell).unwrap_or_default();
        let time = time.map_err(|why| self.bad_time(why, own(), line)).ok()?;
        if layout.naming.is_any() && !self.block.owners.push(layout.naming, &cell) {
            self.quality.note(Fault::NoSpacecraft, line, String::new);
            return None;
        }
        Some(self.block.start_row(time, line))
    }

    #[cold]
    fn bad_time(&mut self, why: BadTime, cell: Cell, line: u64) {
        let text = cell.text();
        match why {
            _ if text.is_empty() => self.quality.note(Fault::NoTime, line, String::new),
            BadTime::OutOfRange => self.quality.note(Fault::TimeOutOfRange, line, || quoted(text)),
            BadTime::Unreadable | BadTime::NeedsOrder => self.quality.note(Fault::BadTime, line, || quoted(text)),
        }
    }

    /// Gives a row a column's sample, if the cell has one.
    #[inline]
    pub fn put(&mut self, layout: &Layout, column: &Column, row: usize, cell: Cell) {
        let sample = match column.sample(cell, &layout.wanted) {
            Ok(None) => return,
            Ok(Some(sample)) => sample,
            Err(Bad::Refused(what)) => return self.refuse(self.block.lines[row], what),
            Err(Bad::Invalid) => {
                self.quality.note(Fault::BadCell(column.channel), self.block.lines[row], || quoted(cell.text()));
                Sample::INVALID
            }
        };
        self.block.series[column.channel as usize].push(row, sample);
    }

    /// A handle for the channels of a name, which may have a zero byte and a unit after it.
    #[inline]
    pub fn look_up(
        &mut self,
        layout: &Layout,
        key: &[u8],
        line: u64,
        model: &dyn Fn(usize) -> (Column, bool),
    ) -> Option<u32> {
        self.known.get(key).copied().or_else(|| self.learn(layout, key, line, model))
    }

    #[cold]
    fn learn(
        &mut self,
        layout: &Layout,
        key: &[u8],
        line: u64,
        model: &dyn Fn(usize) -> (Column, bool),
    ) -> Option<u32> {
        let text = String::from_utf8_lossy(key);
        let common = if let Shape::Long { unit, .. } = &layout.shape { unit } else { "" };
        let mut parts = text.split('\0');
        let found = match self.columns.len() < MAX_COLUMNS {
            true => layout.lookup.as_ref()?.find(
                &layout.wanted,
                parts.next()?.trim(),
                parts.next().filter(|own| !own.is_empty()).unwrap_or(common),
                model,
            ),
            false => Err(format!("the rows name more than {MAX_COLUMNS} parameters")),
        };
        let found = match found.map_err(|what| self.refuse(line, what)) {
            Err(()) if self.columns.len() >= MAX_COLUMNS => return None,
            found => found.unwrap_or_default(),
        };
        self.name_bytes += key.len();
        self.known.insert(key.into(), self.columns.len() as u32);
        self.columns.push(found);
        Some(self.columns.len() as u32 - 1)
    }

    /// Gives a row the samples of the channels that were looked up.
    #[inline]
    pub fn put_found<'a>(&mut self, layout: &Layout, found: u32, row: usize, cell: impl Fn(usize) -> Cell<'a>) {
        for index in 0..self.columns[found as usize].len() {
            let column = self.columns[found as usize][index];
            if self.block.series[column.channel as usize].has_row(row) {
                let name = &layout.wanted.program.channels[column.channel as usize].name;
                return self.refuse(self.block.lines[row], format!("the row has two values for `{name}`"));
            }
            self.put(layout, &column, row, cell(column.index));
        }
    }

    /// Gives the rows away, and adds their account to the file's. Their lines were counted from `lines_before`.
    pub fn hand_over(
        &mut self,
        layout: &Layout,
        lines_before: u64,
        file: &mut Quality,
        take: Take,
    ) -> Result<(), ReadError> {
        let refuse = |line: u64, what: String| match file.place {
            Some(noun) => ReadError::Other(format!("{noun} {line}: {what}")),
            None => ReadError::Line { line, what },
        };
        if let Some((line, what)) = self.refusal.take() {
            return Err(refuse(lines_before + line, what));
        }
        if lines_before > 0 {
            self.block.lines.iter_mut().for_each(|line| *line += lines_before);
        }
        if layout.time.column.is_none() {
            for (time, line) in self.block.times.iter_mut().zip(&self.block.lines) {
                let numbered = layout.time.form.cell(Cell::Int(i128::from(file.rows) + i128::from(*time)));
                *time = numbered.map_err(|_| refuse(*line, "the time is more than 292 years from zero".into()))?;
            }
        }
        file.append(std::mem::take(&mut self.quality), lines_before);
        take(&mut self.block)?;
        self.block.clear();
        Ok(())
    }
}
