//! A sheet of a workbook, by way of the CSV file that it would be saved as, so that both give the same result.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, Write};

use calamine::{DataRef, Reader, Xlsx};
use tempfile::SpooledTempFile;

use super::Opened;
use super::chunks::Chunks;
use super::csv::{self, Csv};
use crate::ReadError;
use crate::error::quoted;
use crate::table::Search;

/// The most that the parts of a workbook may unpack to, and that the text of a sheet may come to.
const MAX_BYTES: u64 = 4 << 30;
/// The same for its table of strings, which is held in memory.
const MAX_STRING_BYTES: u64 = 256 << 20;
/// The size of a sheet.
const MAX_ROWS: u32 = 1 << 20;
const MAX_WIDTH: u32 = 1 << 14;
/// The rows by which a sheet is told from the others.
const GLANCE: u32 = 200;

type Workbook = Xlsx<BufReader<File>>;

fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Other(format!("it cannot be read as an xlsx workbook: {cause}"))
}

pub(super) fn open(mut file: File, search: &Search) -> Opened {
    check_size(&mut file)?;
    let mut workbook = Workbook::new(BufReader::new(file)).map_err(damaged)?;
    let name = sheet(&mut workbook, search)?;
    let mut chunks = text(&mut workbook, &name, MAX_ROWS, search)?;
    let (mut head, dialect) = csv::find(&mut chunks, search)?;
    // Only numbers that are stored as text have the marks of someone's choice, and nothing says whose.
    head.separator = Some(b'\t');
    Ok((head, Box::new(Csv { chunks, dialect, place: Some("row") })))
}

fn check_size(file: &mut File) -> Result<(), ReadError> {
    let (mut archive, mut total) = (zip::ZipArchive::new(&mut *file).map_err(damaged)?, 0u64);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(damaged)?;
        total = total.saturating_add(part.size());
        if total > MAX_BYTES
            || part.size() > MAX_STRING_BYTES && !String::from_utf8_lossy(part.name_raw()).contains("worksheets/")
        {
            return Err(damaged(format!(
                "it unpacks to more than {} GiB, or its strings to {} MiB",
                MAX_BYTES >> 30,
                MAX_STRING_BYTES >> 20
            )));
        }
    }
    Ok(file.rewind()?)
}

/// The sheet that was chosen, or else the only one that has the most of what is looked for.
fn sheet(workbook: &mut Workbook, search: &Search) -> Result<String, ReadError> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
    let names: Vec<_> = sheets.map(|sheet| sheet.name.clone()).collect();
    let listed = |names: &[String]| names.iter().map(quoted).collect::<Vec<_>>().join(", ");
    if let Some(chosen) = &search.options.sheet {
        let named = names.iter().find(|name| name.trim().to_lowercase() == chosen.trim().to_lowercase());
        let found = named.or_else(|| names.get(chosen.parse::<usize>().ok()?.checked_sub(1)?));
        return found.cloned().ok_or_else(|| {
            ReadError::Other(format!("there is no sheet {}; it has {}", quoted(chosen), listed(&names)))
        });
    }
    if let [only] = &names[..] {
        return Ok(only.clone());
    }
    let mut ranked = Vec::new();
    for name in names {
        let found = csv::find(&mut text(workbook, &name, GLANCE, search)?, search);
        ranked.extend(found.ok().map(|(head, dialect)| ((dialect.likeness, !head.rows.is_empty()), name)));
    }
    let best = ranked.iter().map(|(rank, _)| *rank).max().ok_or(ReadError::Empty)?;
    let names: Vec<_> = ranked.into_iter().filter(|(rank, _)| *rank == best).map(|(_, name)| name).collect();
    match &names[..] {
        [only] => Ok(only.clone()),
        _ => Err(ReadError::Other(format!("the sheets {} fit equally well; choose one with --sheet", listed(&names)))),
    }
}

/// The first rows of a sheet, a line each.
fn text(workbook: &mut Workbook, name: &str, rows: u32, search: &Search) -> Result<Chunks, ReadError> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let is_percentage = |style: &calamine::Style| {
        let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
        code.split('"').step_by(2).any(|part| part.replace("\\%", "").contains('%'))
    };
    let percentages: Vec<_> = cells.styles().iter().map(is_percentage).collect();
    let (mut out, mut line, mut written) = (BufWriter::new(SpooledTempFile::new(16 << 20)), String::new(), 0);
    // A sheet has no cells where it has no values, so each row is filled out to the widest before it.
    let (mut row, mut column, mut width) = (0, 0, 0);
    loop {
        let cell = cells.next_cell_with_style_id().map_err(damaged)?;
        if cell.as_ref().is_some_and(|(cell, _)| *cell.get_value() == DataRef::Empty) {
            continue;
        }
        let (own_row, own_column) = cell.as_ref().map_or((row + 1, 0), |(cell, _)| cell.get_position());
        if (own_row, own_column) < (row, column) || own_row > MAX_ROWS || own_column >= MAX_WIDTH || written > MAX_BYTES
        {
            return Err(damaged(format!("the cells of the sheet {} are out of order, or too many", quoted(name))));
        }
        if own_row > row {
            line.extend(
                std::iter::repeat_n(',', (width - column) as usize)
                    .chain(std::iter::repeat_n('\n', (own_row - row) as usize)),
            );
            out.write_all(line.as_bytes())?;
            (row, column, written) = (own_row, 0, written + line.len() as u64);
            line.clear();
        }
        let Some((cell, style)) = cell.filter(|_| row < rows) else { break };
        line.extend(std::iter::repeat_n(',', (own_column - column) as usize));
        (column, width) = (own_column, width.max(own_column));
        write(&mut line, cell.get_value(), percentages.get(style) == Some(&true));
    }
    let mut file = out.into_inner().map_err(std::io::IntoInnerError::into_error)?;
    file.rewind()?;
    Ok(Chunks::new(Box::new(file), search.cells * 8)?)
}

fn write(out: &mut String, value: &DataRef, is_percentage: bool) {
    let mut text = |text: &str| write!(out, "\"{}\"", text.replace('"', "\"\"").replace(['\n', '\r', '\0'], " "));
    _ = match value {
        DataRef::SharedString(own) => text(own),
        DataRef::String(own) | DataRef::DateTimeIso(own) | DataRef::DurationIso(own) => text(own),
        DataRef::Float(x) if is_percentage => {
            let shortest = format!("{x:e}");
            let (digits, power) = shortest.split_once('e').unwrap_or((&shortest, "0"));
            write!(out, "{digits}e{}%", power.parse::<i32>().unwrap_or(0) + 2)
        }
        DataRef::Float(x) => {
            let start = out.len();
            _ = write!(out, "{x}");
            // Three decimals could be taken for thousands.
            write!(out, "{}", if out[start..].bytes().rev().nth(3) == Some(b'.') { "0" } else { "" })
        }
        DataRef::Int(n) => write!(out, "{n}"),
        DataRef::Bool(holds) => write!(out, "{holds}"),
        DataRef::DateTime(time) if time.is_duration() || (0.0..1.0).contains(&time.as_f64()) => {
            let ms = (time.as_f64().abs() * 86_400_000.0).round() as u64;
            let sign = if time.as_f64() < 0.0 { "-" } else { "" };
            write!(out, "{sign}{:02}:{:02}:{:02}.{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000)
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, ms) = time.to_ymd_hms_milli();
            let fraction = if ms == 0 { String::new() } else { format!(".{ms:03}") };
            write!(out, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}")
        }
        DataRef::Error(error) => write!(out, "{error}"),
        DataRef::Empty => Ok(()),
    };
}
