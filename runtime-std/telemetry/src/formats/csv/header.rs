//! Finds the separator, the row of names and the row of units.

use adp_units::Unit;

use super::cells::{cells_of, rows, squeezed, unquoted};
use crate::formats::chunks::{Chunks, whole_rows};
use crate::formats::{MAX_COLUMNS, rows_ahead};
use crate::table::{Head, Search, cell, number};
use crate::{ReadError, counted};

/// Lines in which the names are looked for.
const LOOK_AHEAD: usize = 1000;

/// How the rows of one file are written.
#[derive(Debug)]
pub struct Dialect {
    /// A space stands for any run of them.
    pub separator: u8,
    pub names: Vec<String>,
    /// The bytes and the lines before the first row.
    pub bytes: usize,
    pub lines: u64,
    /// How many of the columns that were looked for it has.
    pub likeness: usize,
}

impl Dialect {
    /// The columns up to the last that has a name. The first of a data frame's has none.
    pub fn width(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).unwrap_or(0) + 1
    }
}

/// The cells of the row at the start of `text`, and its length.
fn first_row(text: &[u8], separator: u8) -> (Vec<String>, usize) {
    let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    if separator == b' ' {
        return (cells_of(&squeezed(line.strip_prefix(b"#").unwrap_or(line)), b'\t'), line.len());
    }
    // A name may have a line break in it, but only within quotes.
    let mut text =
        if line.contains(&b'"') { text[..text.len().min(line.len() + (1 << 16))].to_vec() } else { line.to_vec() };
    whole_rows(&mut text, separator, true);
    let mut reader = simd_csv::TotalReaderBuilder::new().delimiter(separator).has_headers(false).from_bytes(&text);
    let cells = cells_of(reader.split_record().unwrap_or_default(), separator);
    (cells, reader.position() as usize)
}

/// The separators that a line may have, the likeliest first.
fn separators(line: &[u8]) -> Vec<u8> {
    let mut separators: Vec<_> = b",;\t|".iter().copied().filter(|separator| line.contains(separator)).collect();
    separators.sort_by_key(|separator| std::cmp::Reverse(line.iter().filter(|byte| *byte == separator).count()));
    if separators.is_empty() { vec![b',', b' '] } else { separators }
}

/// Each line that is not blank, with the place of its start.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines =
        text.split_inclusive(|&byte| byte == b'\n').map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line));
    lines
        .take(LOOK_AHEAD)
        .filter(|(_, line)| line.iter().any(|byte| !byte.is_ascii_whitespace() && !b",;".contains(byte)))
}

/// The names are the row, with the separator, that has the most of what is looked for; and then the most cells.
fn names(text: &[u8], search: &Search) -> Option<(Dialect, usize)> {
    let mut best = None::<((usize, bool, usize), Dialect, usize)>;
    let is_number = |name: &String| name.is_empty() || number::real(name.as_bytes()).is_some();
    for (start, line) in lines(text) {
        let mut is_data = false;
        for separator in separators(line) {
            let (names, length) = first_row(&text[start..], separator);
            let named = names.iter().filter(|name| !name.is_empty()).count();
            is_data |= named > 8 && 2 * names.iter().filter(|name| is_number(name)).count() > names.len();
            let likeness = search.likeness(&names);
            // A title has spaces too.
            let rank = (likeness, separator != b' ' || likeness > 0, named);
            if best.as_ref().is_none_or(|(best, ..)| rank > *best) {
                best = Some((rank, Dialect { separator, names, bytes: start + length, lines: 0, likeness }, start));
            }
        }
        let best = best.as_ref().map_or(0, |((likeness, ..), ..)| *likeness);
        if search.is_met(best) || is_data && best > 1 {
            break;
        }
    }
    best.map(|(_, dialect, start)| (dialect, start))
}

/// The first row of a file without names, which are given instead.
fn unnamed(text: &[u8], given: &[String]) -> Option<(Dialect, usize)> {
    let (start, line) = lines(text).find(|(_, line)| !line.starts_with(b"#"))?;
    let each = separators(line).into_iter().map(|separator| (separator, first_row(line, separator).0.len()));
    let (separator, width) = each.clone().find(|(_, width)| *width >= given.len().max(2)).or(each.clone().next())?;
    let names = (0..width).map(|column| given.get(column).cloned().unwrap_or_else(|| format!("column {}", column + 1)));
    Some((Dialect { separator, names: names.collect(), bytes: start, lines: 0, likeness: given.len() }, start))
}

/// Whether the row under the names has units, and no values.
fn is_units(cells: &[String]) -> bool {
    let cells =
        cells.iter().map(|cell| cell.trim_matches(['(', ')', '[', ']'])).filter(|it| !cell::is_nothing(it.as_bytes()));
    let is_unit = |cell: &str| {
        crate::table::names::stated_unit(cell, &Unit::one()).is_some_and(|unit| !unit.is_one())
            || adp_units::is_word(cell)
    };
    let is_value = |cell: &str| {
        cell.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit()) && !cell.starts_with("1/")
    };
    !cells.clone().any(is_value) && cells.take(200).any(is_unit)
}

/// Takes all that is before the first row from the text.
pub fn find(chunks: &mut Chunks, search: &Search) -> Result<(Head, Dialect), ReadError> {
    let (text, given) = (&chunks.ahead[..], &search.options.columns);
    let (mut dialect, start) =
        if given.is_empty() { names(text, search) } else { unnamed(text, given) }.ok_or(ReadError::Empty)?;
    let lines_in = |bytes: usize| memchr::memchr_iter(b'\n', &text[..bytes]).count() as u64;
    let line = lines_in(start) + 1;
    if dialect.names.len() > MAX_COLUMNS {
        return Err(ReadError::Line { line, what: format!("there are more than {MAX_COLUMNS} columns") });
    }
    let mut head =
        Head { names: dialect.names.clone(), line: Some(line), separator: Some(dialect.separator), ..Head::default() };
    if let Some((blank, _)) = lines(&text[dialect.bytes..]).next()
        && let (cells, length) = first_row(&text[dialect.bytes + blank..], dialect.separator)
        && is_units(&cells)
    {
        (head.units, dialect.bytes) = (cells, dialect.bytes + blank + length);
    }
    let preamble =
        lines(&text[..start]).filter(|(_, line)| !line.starts_with(b"#") && !line.starts_with(b"sep=")).count() as u64;
    head.notes
        .extend((preamble > 0).then(|| format!("passed over {} above the column names", counted(preamble, "line"))));
    dialect.lines = lines_in(dialect.bytes);

    chunks.ahead.drain(..dialect.bytes);
    let wanted = rows_ahead(search, head.names.len());
    let end = memchr::memchr_iter(b'\n', &chunks.ahead).nth(wanted).map_or(chunks.ahead.len(), |end| end + 1);
    let mut text = chunks.ahead[..end].to_vec();
    let end = whole_rows(&mut text, dialect.separator, chunks.ended);
    let (text, separator) = if dialect.separator == b' ' {
        (squeezed(&text[..end]), b'\t')
    } else {
        (text[..end].into(), dialect.separator)
    };
    let mut reader = rows(&text, separator);
    while let Ok(Some(row)) = reader.read_byte_record() {
        head.rows
            .extend((row.len() >= dialect.width()).then(|| row.iter().take(head.names.len()).map(unquoted).collect()));
    }
    chunks.separator = Some(dialect.separator);
    Ok((head, dialect))
}
