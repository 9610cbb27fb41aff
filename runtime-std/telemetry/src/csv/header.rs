//! Finds the row of names, the separator, and the kind of time.

use adp_program::Program;

use super::chunks::{bare, rows, whole_rows};
use super::{MAX_COLUMNS, Options};
use crate::binding::{Binding, Headers, wanted};
use crate::clock::{BadTime, Clock};
use crate::error::ReadError;

/// Lines in which the names are looked for, and rows from which the kind of time is told.
const LOOK_AHEAD: usize = 100;

/// How to read the rows of one file.
#[derive(Debug)]
pub(super) struct Layout {
    pub separator: u8,
    /// The columns up to the last that has a name.
    pub width: usize,
    pub binding: Binding,
    pub clock: Clock,
    /// The bytes and the lines up to the end of the names, and how many lines above them are not comments.
    pub bytes: usize,
    pub lines: u64,
    pub preamble: u64,
}

/// The cells of the row at the start of `text`, and its length.
fn first_row(text: &[u8], separator: u8) -> (Vec<String>, usize) {
    let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    // A name may have a line break in it, but only within quotes.
    let mut text =
        if line.contains(&b'"') { text[..text.len().min(line.len() + (1 << 16))].to_vec() } else { line.to_vec() };
    whole_rows(&mut text, separator, true);
    let mut reader = simd_csv::TotalReaderBuilder::new().delimiter(separator).has_headers(false).from_bytes(&text);
    let row = reader.split_record().unwrap_or_default();
    let cell = |cell: &[u8]| String::from_utf8_lossy(bare(cell)).replace("\"\"", "\"");
    let cells = rows(row, separator)
        .read_byte_record()
        .ok()
        .flatten()
        .map(|row| row.iter().take(MAX_COLUMNS + 1).map(cell).collect());
    (cells.unwrap_or_default(), reader.position() as usize)
}

/// The layout for a program's channels.
pub(super) fn find(text: &[u8], program: &Program, options: &Options) -> Result<Layout, ReadError> {
    let names: Vec<_> = program.channels.iter().map(wanted).collect();
    search(text, &names, |headers| headers.bind(program, options.time_column.as_deref()))
}

/// The layout for some columns, whatever their units.
pub(super) fn find_named(text: &[u8], names: &[String], options: &Options) -> Result<Layout, ReadError> {
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    search(text, &names, |headers| headers.bind_named(&names, options.time_column.as_deref()))
}

/// The names are the row, with the separator, that names the most of what is needed.
fn search(
    text: &[u8],
    needed: &[&str],
    bind: impl FnOnce(&Headers) -> Result<Binding, Vec<String>>,
) -> Result<Layout, ReadError> {
    if memchr::memchr(0, &text[..text.len().min(1024)]).is_some() {
        return Err(ReadError::NotText);
    }
    let (mut best, mut start, mut preamble) = (None::<(usize, _, _, _, _)>, 0, 0);
    'search: for line in text.split_inclusive(|&byte| byte == b'\n').take(LOOK_AHEAD) {
        if line.iter().any(|byte| !byte.is_ascii_whitespace() && !b",;".contains(byte)) {
            let mut separators = *b",;\t|";
            separators
                .sort_by_key(|separator| std::cmp::Reverse(line.iter().filter(|byte| *byte == separator).count()));
            for (index, separator) in separators.into_iter().enumerate() {
                if index > 0 && !line.contains(&separator) {
                    break;
                }
                let (names, length) = first_row(&text[start..], separator);
                let likeness = Headers::new(&names).likeness(needed);
                if best.as_ref().is_none_or(|(best, ..)| likeness > *best) {
                    best = Some((likeness, names, separator, start..start + length, preamble));
                }
                if likeness > needed.len() {
                    break 'search;
                }
            }
            preamble += u64::from(!line.starts_with(b"#"));
        }
        start += line.len();
    }

    let (_, names, separator, place, preamble) = best.ok_or(ReadError::Empty)?;
    let lines_in = |bytes: usize| memchr::memchr_iter(b'\n', &text[..bytes]).count() as u64;
    let line = lines_in(place.start) + 1;
    if names.len() > MAX_COLUMNS {
        return Err(ReadError::Line { line, what: format!("there are more than {MAX_COLUMNS} columns") });
    }
    let binding = bind(&Headers::new(&names)).map_err(|problems| ReadError::Columns { line, problems })?;
    let width = names.iter().rposition(|name| !name.is_empty()).unwrap_or(0).max(binding.time) + 1;
    let clock = clock(&text[place.end..], separator, &binding);
    Ok(Layout { separator, width, binding, clock, bytes: place.end, lines: lines_in(place.end), preamble })
}

/// Dates, if more of the first times are dates than numbers.
fn clock(text: &[u8], separator: u8, binding: &Binding) -> Clock {
    let (mut reader, mut lead, mut left) = (rows(text, separator), 0, LOOK_AHEAD);
    while left > 0
        && let Ok(Some(row)) = reader.read_byte_record()
    {
        let is = |clock: Clock| {
            row.get(binding.time)
                .is_some_and(|cell| clock.parse(bare(cell), binding.time_unit) != Err(BadTime::Unreadable))
        };
        let vote = i32::from(is(Clock::Dates)) - i32::from(is(Clock::Relative));
        (lead, left) = (lead + vote, left - vote.unsigned_abs() as usize);
    }
    if lead > 0 { Clock::Dates } else { Clock::Relative }
}
