//! The small files that go with telemetry, such as commands and labels: a row a line, under named columns.

mod labels;
mod orders;

use std::io::Read;

use adp_embedded::Time;

pub use self::labels::{Label, Labels};
pub use self::orders::Orders;
use crate::error::quoted;
use crate::formats::csv::cells_of;
use crate::formats::decoded;
use crate::table::time::{BadTime, TimeForm};
use crate::{Clock, DateOrder, Input, ReadError};

const MAX_BYTES: u64 = 64 << 20;
/// Lines that may stand above the names.
const MAX_TITLES: usize = 100;

/// What `parse` makes of each row's line number and cells. Only the first `required` of the columns must be there.
fn read<T, const N: usize>(
    input: &Input,
    names: [&str; N],
    required: usize,
    mut parse: impl FnMut(u64, [&str; N]) -> Result<T, String>,
) -> Result<Vec<T>, ReadError> {
    let mut text = Vec::new();
    decoded(input.stream()?).take(MAX_BYTES + 1).read_to_end(&mut text)?;
    if text.len() as u64 > MAX_BYTES {
        return Err(ReadError::Other(format!("the file is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    // Among the rows, `#N/A` is a spreadsheet's error and no comment.
    let is_row = |row: &[u8]| {
        !row.starts_with(b"# ") && row.iter().any(|byte| !byte.is_ascii_whitespace() && !b",;#\"".contains(byte))
    };
    let mut rows = (1..).zip(text.split(|&byte| byte == line_end)).filter(|(_, row)| is_row(row)).peekable();
    let (first, _) = *rows.peek().ok_or(ReadError::Empty)?;
    let named = |row: &[u8], separator: u8| {
        let cells = cells_of(row, separator);
        let columns = names.map(|name| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name)));
        (!columns[..required].contains(&None)).then_some((separator, columns, cells.len()))
    };
    let found = rows
        .by_ref()
        .take(MAX_TITLES)
        .find_map(|(_, row)| b",;\t|".iter().find_map(|&separator| named(row, separator)));
    let (separator, columns, width) = found.ok_or_else(|| {
        let (most, last) = (names[..required - 1].join("`, `"), names[required - 1]);
        ReadError::Line { line: first, what: format!("the columns must be named `{most}` and `{last}`") }
    })?;
    let mut items = Vec::new();
    while let Some((line, first)) = rows.next() {
        let (mut row, mut is_open) = (first.to_vec(), ends_in_quotes(first, separator, false));
        let refused = |what: String| ReadError::Line { line, what };
        while is_open {
            let (_, next) = rows.next().ok_or_else(|| refused("a quote is never closed".into()))?;
            row.truncate(row.trim_ascii_end().len());
            row.extend(b" ".iter().chain(next));
            is_open = ends_in_quotes(next, separator, true);
        }
        let cells = cells_of(&row, separator);
        // The rest of a sentence would be lost, or be read as another column.
        if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            let separator = char::from(separator);
            return Err(refused(format!(
                "it has more cells than there are columns; put text with {separator:?} in quotes"
            )));
        }
        let cell = |column: Option<usize>| column.and_then(|column| cells.get(column)).map_or("", String::as_str);
        items.push(parse(line, columns.map(cell)).map_err(refused)?);
    }
    Ok(items)
}

/// The time in a cell, and its kind, if it has one. It is an error if only the order of its date is missing.
fn time(cell: &str, order: Option<DateOrder>) -> Result<Option<(Clock, Time)>, String> {
    if let Ok(seconds) = TimeForm::SECONDS.text(cell.as_bytes()) {
        return Ok(Some((Clock::Relative, seconds)));
    }
    match TimeForm::Date(order).text(cell.as_bytes()) {
        Err(BadTime::NeedsOrder) => {
            Err(format!("say how {} is written, with --date-order dmy, mdy or ymd", quoted(cell)))
        }
        date => Ok(date.ok().map(|date| (Clock::Dates, date))),
    }
}

/// Whether a cell goes on in the next line, as one does in which a spreadsheet's user has started a new line.
fn ends_in_quotes(line: &[u8], separator: u8, mut is_open: bool) -> bool {
    for piece in line.split(|&byte| byte == separator) {
        if is_open || piece.trim_ascii_start().starts_with(b"\"") {
            is_open ^= piece.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        }
    }
    is_open
}
