//! What the columns of a file seem to hold, for someone who has no policy yet.

use adp_embedded::Time;
use rustc_hash::FxHashMap;

use super::style::{self, Digits};
use super::{Cell, Clues, Head, Headers, Search, Style, cell, names, number};
use crate::{Input, Options, ReadError, formats};

/// About how many cells are looked at.
const CELLS: usize = 2_000_000;
/// More different words than this are text, and no enum.
const MAX_WORDS: usize = 64;

/// The kind of value in a column.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Holds {
    Nothing,
    Reals,
    Integers,
    /// Integers in base 16, without a prefix.
    Hexadecimal,
    Truths,
    /// A few different words, in the order in which they first come.
    Words(Vec<String>),
    Text,
}

/// A column of a wide table, or a parameter of a long one.
#[derive(Clone, Debug)]
pub struct Surveyed {
    /// Its whole name in the file.
    pub header: String,
    /// That without its unit.
    pub name: String,
    /// What may be its unit, as it is written.
    pub unit: Option<String>,
    /// What its cells are.
    pub holds: Holds,
    /// The median time between its samples.
    pub every: Option<Time>,
}

/// Every column but the time, as the first rows of a file show it.
pub fn survey(input: &Input, options: &Options) -> Result<Vec<Surveyed>, ReadError> {
    let (head, _) = formats::open(input, &Search { cells: CELLS, ..Search::new(&[], options) })?;
    let headers = Headers::new(&head.names);
    let clues = Clues { head: &head, headers: &headers, options, taken: &[], periods: &[] };
    let (times, _) = clues.times().map_err(|problem| ReadError::Columns(vec![head.at_names(problem)]))?;
    fn text(row: &[String], column: usize) -> &str {
        row.get(column).map_or("", String::as_str)
    }
    let time = |(index, row): (usize, &Vec<String>)| {
        times
            .read(|column| Cell::Text(text(row, column).as_bytes()))
            .unwrap_or_else(|| times.form.cell(Cell::Int(index as i128)))
            .ok()
    };
    let rows: Vec<_> = head.rows.iter().enumerate().filter_map(|row| Some((time(row)?, &row.1[..]))).collect();
    if rows.is_empty() {
        return Err(ReadError::NoRows);
    }

    let describe = |header: &str, note: &str, rows: &[(Time, &[String])], column: usize| {
        let sampled = rows.iter().filter(|(_, row)| !cell::is_nothing(text(row, column).as_bytes()));
        let cells = sampled.clone().map(|(_, row)| vec![text(row, column).to_owned()]).collect();
        let own = Head {
            names: vec![header.into()],
            rows: cells,
            separator: head.separator,
            is_open: head.is_open,
            ..Head::default()
        };
        let in_cells = own.cells(0).next().and_then(|cell| number::with_unit(cell.as_bytes())).map(|(_, unit)| unit);
        let (name, in_name) = names::split(header).map_or((header, None), |(name, unit)| (name, Some(unit)));
        let (holds, note) = (holds(&own, options), note.trim_matches(['(', ')', '[', ']']));
        let unit = [Some(note), in_name, in_cells.filter(|_| holds == Holds::Reals)]
            .into_iter()
            .flatten()
            .find(|unit| !names::is_no_unit(unit));
        let name = names::before_dash(name).unwrap_or(name).into();
        Surveyed {
            header: header.into(),
            name,
            unit: unit.map(Into::into),
            holds,
            every: median_step(sampled.map(|(time, _)| *time).collect()),
        }
    };
    let Some(long) = headers.long() else {
        let columns = (0..head.names.len())
            .filter(|&column| ![times.column, times.dates].contains(&Some(column)) && !head.names[column].is_empty());
        return Ok(columns
            .map(|column| describe(&head.names[column], text(&head.units, column), &rows, column))
            .collect());
    };
    let (mut parameters, mut index) = (Vec::new(), FxHashMap::default());
    for row in rows.into_iter().filter(|(_, row)| !text(row, long.parameter).is_empty()) {
        let own = *index.entry(text(row.1, long.parameter)).or_insert(parameters.len());
        parameters.resize_with(parameters.len().max(own + 1), Vec::new);
        parameters[own].push(row);
    }
    let common = names::split(&head.names[long.value]).map_or("", |(_, unit)| unit);
    let parameter = |rows: &Vec<(Time, &[String])>| {
        describe(
            text(rows[0].1, long.parameter),
            long.unit.map_or(common, |unit| text(rows[0].1, unit)),
            rows,
            long.value,
        )
    };
    Ok(parameters.iter().map(parameter).collect())
}

/// What the only column of a table holds.
fn holds(head: &Head, options: &Options) -> Holds {
    let cells =
        head.cells(0).map(str::as_bytes).filter(|cell| !cell.eq_ignore_ascii_case(b"nan") && !cell.starts_with(b"#"));
    let (count, style) = (cells.clone().count(), Style::of(head, &[0], options)[0]);
    let is_number =
        |cell: &[u8]| style.plain(cell).map_or(true, |text| number::real(text.as_deref().unwrap_or(cell)).is_some());
    let is_whole =
        |cell: &[u8]| cell.starts_with(b"0x") || number::short_decimal(cell).is_some() && !cell.contains(&b'.');
    let numbers = cells.clone().filter(|cell| {
        is_whole(cell)
            || is_number(cell)
            || number::with_unit(cell).is_some_and(|(_, unit)| adp_units::Unit::parse(unit).is_ok())
    });
    match numbers.clone().count() {
        _ if count == 0 => Holds::Nothing,
        _ if matches!(style::digits(head, 0), Digits::Hex(_)) => Holds::Hexadecimal,
        most if 2 * most > count => {
            if numbers.clone().all(is_whole) {
                Holds::Integers
            } else {
                Holds::Reals
            }
        }
        _ if cells.clone().all(|cell| cell::truth(cell).is_some()) => Holds::Truths,
        _ => {
            let mut words = Vec::new();
            for cell in cells {
                if !words.iter().any(|word: &String| word.as_bytes().eq_ignore_ascii_case(cell)) {
                    words.push(String::from_utf8_lossy(cell).into());
                }
                if words.len() > MAX_WORDS || !cell[0].is_ascii_alphabetic() {
                    return Holds::Text;
                }
            }
            Holds::Words(words)
        }
    }
}

fn median_step(mut times: Vec<Time>) -> Option<Time> {
    times.sort_unstable();
    times.dedup();
    let mut steps: Vec<_> = times.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    steps.sort_unstable();
    steps.get(steps.len() / 2).copied()
}
