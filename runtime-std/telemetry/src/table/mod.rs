//! What all formats of rows and columns share: which column is what, and what a cell means.

mod binding;
pub mod bulk;
pub mod cell;
mod clues;
pub mod convert;
pub mod date;
pub mod day;
pub mod decimals;
mod layout;
pub mod long;
mod lookup;
pub mod names;
pub mod number;
mod rows;
mod style;
pub mod survey;
pub mod time;
pub mod time_column;

pub use self::binding::{Headers, Search, Wanted};
pub use self::cell::{Cell, Column};
pub use self::clues::Clues;
pub use self::layout::{Layout, Shape};
pub use self::rows::Rows;
pub use self::style::Style;
use crate::fleet::owners::Naming;
use crate::quality::Quality;
use crate::source::{Source, Take};
use crate::{Clock, ReadError};

/// The start of a table, from which the way to read all of it is told.
#[derive(Debug, Default)]
pub struct Head {
    pub names: Vec<String>,
    /// The row of units under the names, if there is one.
    pub units: Vec<String>,
    /// The first rows, as text.
    pub rows: Vec<Vec<String>>,
    /// The line of the names, in a file that has lines.
    pub line: Option<u64>,
    /// The separator, if the numbers were written for people, with the marks and the radix of someone's choice.
    pub separator: Option<u8>,
    /// Later rows may have other columns.
    pub is_open: bool,
    /// The rows are samples, one after the other, unless a column has times.
    pub is_series: bool,
    pub notes: Vec<String>,
}

impl Head {
    /// The cells of a column that are not empty.
    pub fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows
            .iter()
            .filter_map(move |row| row.get(column))
            .map(String::as_str)
            .filter(|cell| !cell::is_nothing(cell.as_bytes()))
    }

    /// A problem with the names or the first rows, with its place.
    pub fn at_names(&self, problem: String) -> String {
        self.line.map_or_else(String::new, |line| format!("line {line}: ")) + &problem
    }
}

/// The rest of a table.
pub trait Body {
    fn read(self: Box<Self>, layout: &Layout, take: Take) -> Result<Quality, ReadError>;
}

pub struct Table<'p> {
    pub layout: Layout<'p>,
    pub body: Box<dyn Body>,
}

impl Source for Table<'_> {
    fn clock(&self) -> Clock {
        self.layout.time.form.clock()
    }

    fn has_times_of_day(&self) -> bool {
        matches!(self.layout.time.form, time::TimeForm::OfDay)
    }

    fn naming(&self) -> Naming {
        self.layout.naming
    }

    fn is_numbered(&self) -> bool {
        self.layout.time.column.is_none()
    }

    fn missing(&self) -> &[(u32, String)] {
        &self.layout.missing
    }

    fn read(self: Box<Self>, take: Take) -> Result<Quality, ReadError> {
        let Self { layout, body } = *self;
        let quality = body.read(&layout, take)?;
        let lacks = layout.missing.iter().map(|(channel, _)| *channel).collect();
        Ok(Quality {
            lacks,
            unnamed: layout.unnamed(quality.rows)?,
            notes: [layout.notes, quality.notes].concat(),
            ..quality
        })
    }
}
