//! What a user can say about files, where they do not say it themselves.

use std::str::FromStr;

use adp_embedded::Time;
use adp_units::Unit;

use crate::table::{date, names, number};

/// How to read files. The default is right for any file that is not ambiguous.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name of the time column, if it is not one of the usual ones.
    pub time_column: Option<String>,
    /// The rows have no times, and are numbered from 0.
    pub row_index: bool,
    /// What a time that is a number counts.
    pub time_unit: Option<TimeUnit>,
    /// What it counts from.
    pub epoch: Option<Epoch>,
    /// How to read a date such as 03/04/2027.
    pub date_order: Option<DateOrder>,
    /// How to read a number such as 1,234.
    pub decimal: Option<Decimal>,
    /// The name of a workbook's sheet, or its number from 1.
    pub sheet: Option<String>,
    /// The names of the first columns, for a file that has none.
    pub columns: Vec<String>,
    /// A channel that no file has is one without data, and no error.
    pub allow_missing: bool,
    /// The files are captures of packets, and not tables.
    pub packets: Option<crate::Packets>,
    /// Whose rows to read, where a column or a partition names spacecraft. Without it, they must name only one.
    pub spacecraft: Option<String>,
    /// The name of that column or partition key, if it is not `spacecraft`.
    pub by: Option<String>,
    /// It is an error if a spacecraft is chosen and the data names none, since the policy does not either.
    pub must_name_spacecraft: bool,
    /// The most threads that read a file, if that is not one for each core.
    pub threads: Option<usize>,
    /// Is told of each number of rows that is read, to show progress. The reading fails if it gives `false`.
    pub tick: Option<fn(u64) -> bool>,
}

impl Options {
    pub(crate) fn count(&self, rows: usize) -> Result<(), crate::ReadError> {
        if self.tick.is_none_or(|tick| tick(rows as u64)) { Ok(()) } else { Err(crate::ReadError::Interrupted) }
    }
}

/// A unit of time, in nanoseconds. It is written as `ms` or as `100ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeUnit(pub u64);

impl TimeUnit {
    pub(crate) fn of(unit: &Unit) -> Option<Self> {
        let nanosecond = Unit::parse("ns").ok().filter(|it| it.converts_to(unit))?;
        unit.size_in(&nanosecond).to_string().parse().ok().map(Self)
    }
}

impl FromStr for TimeUnit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let count = Some(count.trim()).filter(|count| !count.is_empty()).unwrap_or("1");
        let unit = names::stated_unit(unit, &Unit::second()).and_then(|unit| Self::of(&unit));
        let size =
            unit.and_then(|unit| number::scaled(count.as_bytes(), unit.0)).filter(|(size, exact)| *exact && *size > 0);
        size.and_then(|(size, _)| size.try_into().ok())
            .map(Self)
            .ok_or("give a unit of time, such as ms, or a period, such as 100ms")
    }
}

/// The moment from which times count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Epoch {
    /// None in particular: they stay numbers.
    None,
    /// The start of 1970, in the unit that their size shows.
    Unix,
    /// They are a spreadsheet's serial numbers: days, to the millisecond.
    Excel,
    /// This one, in nanoseconds from the start of 1970.
    At(Time),
}

impl FromStr for Epoch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "none" => Ok(Self::None),
            "unix" => Ok(Self::Unix),
            "excel" => Ok(Self::Excel),
            _ => date::parse(text.as_bytes(), None)
                .ok()
                .and_then(|time| time.try_into().ok())
                .map(Self::At)
                .ok_or("give unix, excel, none, or a date such as 2000-01-01T12:00:00"),
        }
    }
}

/// The order of day, month and year in a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

impl FromStr for DateOrder {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "dmy" => Ok(Self::Dmy),
            "mdy" => Ok(Self::Mdy),
            "ymd" => Ok(Self::Ymd),
            _ => Err("give dmy, mdy or ymd"),
        }
    }
}

/// The mark before a number's fraction. The other one may group its thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Decimal {
    Point,
    Comma,
}

impl FromStr for Decimal {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "point" | "." => Ok(Self::Point),
            "comma" | "," => Ok(Self::Comma),
            _ => Err("give point or comma"),
        }
    }
}
