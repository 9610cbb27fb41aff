//! One column of some rows of text to samples or times.

use adp_engine::simd::wide;
use adp_program::Type;
use rustc_hash::FxHashMap;

use super::cells::bare;
use super::index::Index;
use super::spelling::Spelling;
use crate::table::bulk::{UNSURE, has_unsure};
use crate::table::day::Day;
use crate::table::decimals::{Decimals, Span};
use crate::table::long::Named;
use crate::table::time::{TimeForm, Times};
use crate::table::{Cell, Column, Layout, Rows, Wanted, number};

/// Fewer rows, as a live source gives them, are quicker cell by cell.
const FEWEST_ROWS: usize = 4;
/// The most spellings that are remembered for a channel.
const MAX_NAMES: usize = 256;

/// Some rows of a text.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    pub text: &'a [u8],
    pub index: &'a Index,
    pub rows: &'a [u32],
}

impl<'a> Cells<'a> {
    #[inline]
    fn raw(self, row: usize, column: usize) -> &'a [u8] {
        self.index.text(self.text, self.rows[row], column, column)
    }

    #[inline]
    pub fn cell(self, row: usize, column: usize) -> Cell<'a> {
        Cell::Text(bare(self.raw(row, column)))
    }
}

/// The memory for that, and what is remembered from rows before.
#[derive(Default)]
pub struct Converter {
    spans: Vec<Span>,
    /// The row of each span, if empty cells were left out.
    filled: Vec<u32>,
    words: Vec<u64>,
    decimals: Decimals,
    day: Day,
    /// By channel, the sample for each spelling of a variant or a truth.
    names: Vec<FxHashMap<Spelling<4>, u64>>,
    /// The spellings of a long table's names and units.
    named: Named<(Spelling<4>, Spelling<1>)>,
}

impl Converter {
    fn gather(&mut self, cells: Cells, column: usize) {
        cells.index.spans(cells.rows, column, &mut self.spans);
    }

    /// Takes quotes and padding off, if the first cell has any. Those left on only make a cell take the slow way.
    fn undress(&mut self, text: &[u8]) {
        let cell = |&[start, end]: &Span| &text[start as usize..end as usize];
        if self.spans.iter().map(cell).find(|cell| !cell.is_empty()).is_some_and(|it| bare(it).len() < it.len()) {
            for span in &mut self.spans {
                let own = match cell(span) {
                    [b'"', own @ .., b'"'] => own,
                    own => bare(own),
                };
                let start = own.as_ptr().addr() - text.as_ptr().addr();
                *span = [start as u32, (start + own.len()) as u32];
            }
        }
    }

    /// Leaves out the empty cells, and tells whether there were any.
    fn compact(&mut self) -> bool {
        let Self { spans, filled, .. } = self;
        let shortest = wide(
            #[inline(always)]
            || spans.iter().fold(1, |least: u32, [start, end]| least.min(end - start)),
        );
        if shortest == 0 {
            filled.resize(spans.len(), 0);
            let (all, filled, mut count) = (&mut spans[..], &mut filled[..], 0);
            for row in 0..all.len() {
                let [start, end] = all[row];
                (all[count], filled[count]) = ([start, end], row as u32);
                count += usize::from(start != end);
            }
            spans.truncate(count);
        }
        shortest == 0
    }

    /// Gives the rows of a long table from `first` on their samples. `out` must always be the same.
    pub fn put_long(
        &mut self,
        layout: &Layout,
        value: usize,
        (cells, first): (Cells, usize),
        mark: u8,
        out: &mut Rows,
    ) {
        self.gather(cells, value);
        self.undress(cells.text);
        self.decimals.reals(cells.text, &self.spans, mark, &mut self.words);
        let [name, unit] = layout.shape.naming();
        let key = |row: u32| {
            let name = name.map_or(Some(Spelling::EMPTY), |name| Spelling::of(cells.text, cells.index.span(row, name)));
            name.zip(unit.map_or(Some(Spelling::EMPTY), |unit| Spelling::of(cells.text, cells.index.span(row, unit))))
        };
        let (reals, keys) = (self.words.iter().copied(), cells.rows.iter().copied().map(key));
        out.put_all_long(layout, (first, reals), (keys, &mut self.named), |own, column| cells.cell(own, column));
    }

    /// The bits of each row's time, or [`UNSURE`].
    pub fn times(&mut self, cells: Cells, times: &Times) -> &[u64] {
        self.words.clear();
        let Some(column) = times.column.filter(|_| times.dates.is_none()) else {
            self.words.resize(cells.rows.len(), UNSURE);
            return &self.words;
        };
        self.gather(cells, column);
        self.undress(cells.text);
        let Self { spans, words, decimals, day, .. } = self;
        match (times.form, times.form.counter()) {
            (TimeForm::Number { style, .. }, Some(counter)) => {
                decimals.times(cells.text, spans, style.mark(), &counter, words)
            }
            (TimeForm::Date(order), _) => words.extend(spans.iter().map(|&[start, end]| {
                day.time(&cells.text[start as usize..end as usize], order).map_or(UNSURE, |time| time as u64)
            })),
            _ => words.resize(spans.len(), UNSURE),
        }
        if has_unsure(words) {
            for (row, word) in words.iter_mut().enumerate().filter(|(_, word)| **word == UNSURE) {
                *word = times.form.cell(cells.cell(row, column)).map_or(UNSURE, |time| time as u64);
            }
        }
        words
    }

    /// Gives a channel its samples in the rows from `first` on. `mark` is that of most columns.
    pub fn put(&mut self, layout: &Layout, column: &Column, (cells, first): (Cells, usize), mark: u8, out: &mut Rows) {
        let (all, channel) = (&layout.wanted, column.own(&layout.wanted));
        let alone = |out: &mut Rows, row: usize| {
            out.put(layout, column, first + row, lone_cell(cells.raw(row, column.index), column, all, mark))
        };
        let is_named = matches!(channel.read_type(), Type::Bool | Type::Enum(_));
        if cells.rows.len() < FEWEST_ROWS || !is_named && !column.is_decimal(all) {
            return (0..cells.rows.len()).for_each(|row| alone(out, row));
        }
        self.gather(cells, column.index);
        if !is_named {
            self.undress(cells.text);
        }
        let is_sparse = self.compact();
        let Self { spans, words, decimals, .. } = self;
        if is_named {
            self.look_up(cells.text, column, all);
        } else if channel.ty == Type::Int {
            decimals.ints(cells.text, spans, column.style.mark(), words);
            column.take_ints(words, all);
        } else {
            decimals.reals(cells.text, spans, column.style.mark(), words);
            column.take_reals(words, all);
        }
        out.put_words(column, (first, is_sparse.then_some(&self.filled)), &self.words, alone);
    }

    fn look_up(&mut self, text: &[u8], column: &Column, all: &Wanted) {
        self.names.resize_with(all.program.channels.len(), Default::default);
        let (names, mut last) = (&mut self.names[column.channel as usize], (Spelling::EMPTY, UNSURE));
        self.words.resize(self.spans.len(), 0);
        for (word, &[start, end]) in self.words.iter_mut().zip(&self.spans) {
            let read = || column.word(Cell::Text(bare(&text[start as usize..end as usize])), all);
            *word = match Spelling::of(text, [start, end]) {
                None => read(),
                Some(key) if key == last.0 => last.1,
                Some(key) => {
                    let known = names.get(&key).copied();
                    last = (key, known.unwrap_or_else(read));
                    if known.is_none() && names.len() < MAX_NAMES {
                        names.insert(key, last.1);
                    }
                    last.1
                }
            };
        }
    }
}

/// A cell by itself, as a real if it is plainly one.
fn lone_cell<'a>(text: &'a [u8], column: &Column, all: &Wanted, mark: u8) -> Cell<'a> {
    let real = match text.len() {
        _ if !column.is_decimal(all) || !column.style.takes(mark) || column.own(all).raw.is_some() => None,
        length @ ..=8 => {
            let mut own = [0; 8];
            // A point is no number where the mark is a comma.
            own.iter_mut().zip(text).for_each(|(own, &byte)| {
                *own = if byte == mark {
                    b'.'
                } else if byte == b'.' {
                    0
                } else {
                    byte
                }
            });
            number::short_decimal(&own[..length]).and_then(|(is_negative, digits, places)| {
                number::Decimal { is_negative, digits, power: -(places as i64) }.short_real()
            })
        }
        _ if column.is_real(all) && mark == b'.' => number::real(text),
        _ => None,
    };
    real.map_or_else(|| Cell::Text(bare(text)), Cell::Real)
}
