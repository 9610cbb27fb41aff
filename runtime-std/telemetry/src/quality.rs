//! The account of what was read: nothing is dropped without being counted here.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

use crate::ReadError;

/// The most stretches of lines that are kept for each kind of fault.
const MAX_STRETCHES: usize = 12;

/// Something wrong with a row or a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    /// The row has no time.
    NoTime,
    /// The row's time cannot be read.
    BadTime,
    /// The row's time cannot be held in 64-bit nanoseconds.
    TimeOutOfRange,
    /// The row does not name its spacecraft, and rows are told apart by that.
    NoSpacecraft,
    /// The row goes against the order of the file. It is put in its place.
    OutOfOrder,
    /// The line is not a JSON object.
    NotJson,
    /// The row has too few or too many cells, so which is which cannot be told.
    CellCount,
    /// A quoted cell runs over lines that look like rows. It is taken as one cell, as CSV has it.
    QuotedRows,
    /// A cell is no value of this channel. It counts as an invalid sample, and the rest of the row is used.
    BadCell(u32),
}

impl Fault {
    /// Whether the whole row is left out.
    pub fn loses_row(self) -> bool {
        !matches!(self, Self::BadCell(_) | Self::QuotedRows | Self::OutOfOrder)
    }
}

/// How often a fault occurred, and where.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    /// How many rows have it.
    pub count: u64,
    /// The first lines that have it.
    pub lines: Vec<RangeInclusive<u64>>,
    /// What the first of them holds.
    pub example: String,
}

impl Tally {
    fn add(&mut self, lines: RangeInclusive<u64>) {
        let is_full = self.lines.len() == MAX_STRETCHES;
        match self.lines.last_mut() {
            Some(last) if last.end() + 1 == *lines.start() => *last = *last.start()..=*lines.end(),
            _ if is_full => {}
            _ => self.lines.push(lines),
        }
    }

    /// Its lines in words, such as "lines 7, 12-19".
    pub fn places(&self, noun: &str) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            write!(f, "{noun}{}", if self.count == 1 { "" } else { "s" })?;
            for (index, lines) in self.lines.iter().enumerate() {
                write!(f, "{} {}", if index > 0 { "," } else { "" }, lines.start())?;
                if lines.end() != lines.start() {
                    write!(f, "-{}", lines.end())?;
                }
            }
            match self.count - self.lines.iter().map(|lines| lines.end() - lines.start() + 1).sum::<u64>() {
                0 => Ok(()),
                more => write!(f, " and {more} more"),
            }
        })
    }
}

/// What became of the rows of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Quality {
    /// What a place in the file is called, if not a line.
    pub place: Option<&'static str>,
    /// Whatever else a user should know of how it was read.
    pub notes: Vec<String>,
    /// For a file that names parameters row by row: the channels that it never names, and the nearest that it does.
    pub unnamed: Vec<(u32, String)>,
    /// The channels that it is known not to have.
    pub lacks: Vec<u32>,
    /// It has none of the channels, so its rows were not read.
    pub is_unused: bool,
    /// How many rows there are, blank ones aside.
    pub rows: u64,
    /// What was wrong with them.
    pub faults: BTreeMap<Fault, Tally>,
}

impl Quality {
    /// How many rows were left out.
    pub fn lost_rows(&self) -> u64 {
        self.faults.iter().filter(|(fault, _)| fault.loses_row()).map(|(_, tally)| tally.count).sum()
    }

    /// An error if so little could be used that the events say nothing about the file.
    pub fn verdict(&self) -> Result<(), ReadError> {
        Self::judge(self.lost_rows(), self.rows)
    }

    pub fn judge(lost: u64, rows: u64) -> Result<(), ReadError> {
        if 2 * lost > rows { Err(ReadError::MostlyLost { lost, rows }) } else { Ok(()) }
    }

    #[cold]
    pub fn note(&mut self, fault: Fault, line: u64, example: impl FnOnce() -> String) {
        let tally = self.faults.entry(fault).or_insert_with(|| Tally { example: example(), ..Tally::default() });
        tally.count += 1;
        tally.add(line..=line);
    }

    /// Takes in the account of later rows, whose lines were counted from `lines_before`.
    pub fn append(&mut self, later: Self, lines_before: u64) {
        self.rows += later.rows;
        for (fault, Tally { count, lines, example }) in later.faults {
            let tally = self.faults.entry(fault).or_insert_with(|| Tally { example, ..Tally::default() });
            tally.count += count;
            lines.into_iter().for_each(|lines| tally.add(lines.start() + lines_before..=lines.end() + lines_before));
        }
    }
}
