//! A cell to a time.

use std::ops::Range;

use adp_embedded::{NEVER, Time};

use super::{Cell, Style, date, number};
use crate::clock::SECOND;
use crate::{Clock, DateOrder};

/// The years 2001 to 2103. No clock that counts from a start of its own comes as far by chance.
pub const UNIX_SECONDS: Range<f64> = 1e9..4.2e9;

/// Why a cell is not a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BadTime {
    Unreadable,
    OutOfRange,
    NeedsOrder,
}

#[derive(Clone, Copy, Debug)]
pub enum TimeForm {
    /// A count of `unit` nanoseconds, from a date if it has an `origin`, and rounded to a `grain`.
    Number {
        unit: u64,
        origin: Option<i128>,
        grain: u64,
        style: Style,
    },
    Date(Option<DateOrder>),
    OfDay,
}

impl TimeForm {
    pub const SECONDS: Self = Self::Number { unit: SECOND, origin: None, grain: 1, style: Style::MACHINE };

    pub fn clock(&self) -> Clock {
        if let Self::Number { origin: None, .. } | Self::OfDay = self { Clock::Relative } else { Clock::Dates }
    }

    pub fn text(&self, text: &[u8]) -> Result<Time, BadTime> {
        match *self {
            Self::Number { unit, style, .. } => self.counted(match number::short_decimal(text) {
                Some((false, digits, 0)) => i128::from(digits) * i128::from(unit),

                _ => {
                    style
                        .plain(text)
                        .ok()
                        .flatten()
                        .and_then(|text| number::scaled(&text, unit))
                        .ok_or(BadTime::Unreadable)?
                        .0
                }
            }),
            Self::Date(order) => held(date::parse(text, order)?),
            Self::OfDay => held(date::of_day(text).ok_or(BadTime::Unreadable)?),
        }
    }

    /// Plain seconds with up to nine decimals, which most files have. Anything else is left to [`Self::text`].
    #[inline(always)]
    fn seconds(&self, text: &[u8]) -> Option<Time> {
        const NANOSECONDS: [u32; 10] =
            [1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1];
        let Self::Number { unit: SECOND, origin: None | Some(0), grain: 1, style } = self else { return None };
        let (false, digits, decimals) = number::short_decimal(text).filter(|_| style.takes(b'.'))? else { return None };
        digits
            .checked_mul((*NANOSECONDS.get(decimals)?).into())
            .filter(|&time| time < NEVER as u64)
            .map(|time| time as Time)
    }

    #[inline(always)]
    pub fn cell(&self, cell: Cell) -> Result<Time, BadTime> {
        match (cell, self) {
            (Cell::Text(text) | Cell::Number(text), _) => self.seconds(text).map_or_else(|| self.text(text), Ok),
            (Cell::Time(time), Self::Date(_)) => held(time),
            (Cell::Span(span), Self::Number { .. }) => self.counted(span),
            (Cell::Int(count), &Self::Number { unit, .. }) => self.counted(count.saturating_mul(unit.into())),
            // By way of its shortest decimal, 0.1 is the 100 ms that it is in a CSV file.
            (Cell::Real(count), Self::Number { .. }) => self.text(zmij::Buffer::new().format(count).as_bytes()),
            _ => Err(BadTime::Unreadable),
        }
    }

    #[inline]
    fn counted(&self, nanoseconds: i128) -> Result<Time, BadTime> {
        match *self {
            Self::Number { origin, grain: 1, .. } => held(nanoseconds.saturating_add(origin.unwrap_or(0))),
            Self::Number { origin, grain, .. } => {
                let (time, grain) =
                    (nanoseconds.saturating_add(origin.unwrap_or(0) + i128::from(grain / 2)), i128::from(grain));
                held(time.saturating_sub(time.rem_euclid(grain)))
            }
            _ => Err(BadTime::Unreadable),
        }
    }
}

#[inline]
fn held(nanoseconds: i128) -> Result<Time, BadTime> {
    Time::try_from(nanoseconds).ok().filter(|&time| time != NEVER).ok_or(BadTime::OutOfRange)
}

/// Where a table's times are.
#[derive(Clone, Copy, Debug)]
pub struct Times {
    /// `None` if the rows are numbered.
    pub column: Option<usize>,
    /// The column of dates that goes with one of times of day.
    pub dates: Option<usize>,
    pub form: TimeForm,
}

impl Times {
    /// A row's time, unless the rows are numbered.
    #[inline(always)]
    pub fn read<'a>(&self, cell: impl Fn(usize) -> Cell<'a>) -> Option<Result<Time, BadTime>> {
        let own = cell(self.column?);
        let Some(dates) = self.dates else { return Some(self.form.cell(own)) };
        // A spreadsheet's date has a time of its own, at midnight.
        let date = cell(dates).text();
        Some(
            self.form.text(
                format!("{} {}", date.trim_end_matches('Z').trim_end_matches("T00:00:00"), own.text()).as_bytes(),
            ),
        )
    }
}
