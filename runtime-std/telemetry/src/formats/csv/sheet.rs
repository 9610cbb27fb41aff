//! A whole CSV file in memory, so that some cells can be changed and all else kept.

use std::io::{Cursor, Read};
use std::ops::Range;

use adp_embedded::Time;

use super::cells::{bare, rows};
use super::header;
use crate::error::quoted;
use crate::formats::chunks::Chunks;
use crate::formats::{decoded, jsonl, parallel};
use crate::quality::Quality;
use crate::table::{Cell, Clues, Headers, Search, Style, number};
use crate::{Clock, Input, Options, ReadError};

const MAX_BYTES: u64 = 1 << 30;

/// A cell that holds a finite number.
#[derive(Clone, Debug)]
pub struct Number {
    /// Its row's time.
    pub time: Time,
    /// The number.
    pub value: f64,
    /// Its bytes in [`Sheet::text`], without padding or quotes.
    pub place: Range<usize>,
    /// Whether a number in its place needs a decimal comma.
    pub has_comma: bool,
}

/// A file's text, and the numbers in some of its columns.
#[derive(Debug)]
pub struct Sheet {
    /// The file, unpacked, as UTF-8 if it was UTF-16, and without a byte-order mark.
    pub text: Vec<u8>,
    /// What its times count from.
    pub clock: Clock,
    /// The numbers of each column that was asked for, in time order, from the rows that a replay would use.
    pub columns: Vec<Vec<Number>>,
    /// How many rows a replay would not use.
    pub unusable: u64,
}

impl Sheet {
    /// Reads a file, whose columns are found as a channel's are.
    pub fn read(input: &Input, names: &[String], options: &Options) -> Result<Self, ReadError> {
        let mut text = Vec::new();
        decoded(input.stream()?).take(MAX_BYTES + 1).read_to_end(&mut text)?;
        if text.len() as u64 > MAX_BYTES {
            return Err(ReadError::Other(format!("the file is larger than {} GiB", MAX_BYTES >> 30)));
        }
        // Chunks mend stray quotes and line ends, but byte for byte, so places in them are places in the text.
        let mut chunks = Chunks::new(Box::new(Cursor::new(text.clone())), 0)?;
        let (head, dialect) =
            header::find(&mut chunks, &Search::new(&Vec::from_iter(names.iter().map(String::as_str)), options))?;
        if dialect.separator == b' ' || text.iter().take(1024).any(|&byte| byte == 0) || jsonl::is_meant(&text) {
            return Err(ReadError::Other("cells can be changed only in a CSV file; `adpc trace` writes one".into()));
        }
        let (headers, refused) =
            (Headers::new(&head.names), |problem| ReadError::Columns(vec![head.at_names(problem)]));
        let places: Vec<_> =
            names.iter().map(|name| headers.column(name)).collect::<Result<_, _>>().map_err(refused)?;
        let (times, _) =
            Clues { head: &head, headers: &headers, options, taken: &[], periods: &[] }.times().map_err(refused)?;
        for (nth, &column) in places.iter().enumerate() {
            let problem = if times.column == Some(column) { "the time" } else { "chosen twice" };
            if times.column == Some(column) || places[..nth].contains(&column) {
                return Err(refused(format!("the column {} is {problem}", quoted(&head.names[column]))));
            }
        }

        let (styles, width) = (Style::of(&head, &places, options), dialect.width());
        let (mut chunk, mut offset, mut columns) = (Vec::new(), dialect.bytes, vec![Vec::new(); names.len()]);
        let (mut count, mut used) = (0, 0);
        let line_at = |offset: usize| memchr::memchr_iter(b'\n', &text[..offset]).count() as u64 + 1;
        while chunks.has_more() {
            if !chunks.next(&mut chunk)? {
                return Err(parallel::too_long(line_at(offset)));
            }
            let (mut reader, mut at) = (rows(&chunk, dialect.separator), 0);
            while let Ok(Some(row)) = reader.read_byte_record() {
                at += chunk[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
                let start = offset + at;
                at += row.as_slice().len();
                let is_blank = row.iter().all(|cell| bare(cell).is_empty());
                count += u64::from(!is_blank);
                if is_blank || row.len() < width || row.iter().skip(width).any(|extra| !bare(extra).is_empty()) {
                    continue;
                }
                let time = times.read(|column| Cell::Text(bare(&row[column])));
                let Ok(time) = time.unwrap_or_else(|| times.form.cell(Cell::Int((count - 1).into()))) else { continue };
                used += 1;
                for ((numbers, &column), style) in columns.iter_mut().zip(&places).zip(&styles) {
                    let cell = bare(&row[column]);
                    let plain = style.plain(cell).map_err(|what| ReadError::Line { line: line_at(start), what })?;
                    if let Some(value) = plain.and_then(|text| number::real(&text)).filter(|value| value.is_finite()) {
                        let from = start + (cell.as_ptr().addr() - row.as_slice().as_ptr().addr());
                        let has_comma =
                            style.prefers_comma() && (dialect.separator != b',' || text[..from].ends_with(b"\""));
                        numbers.push(Number { time, value, place: from..from + cell.len(), has_comma });
                    }
                }
            }
            offset += chunk.len();
        }
        Quality::judge(count - used, count)?;
        columns.iter_mut().for_each(|numbers| numbers.sort_by_key(|number| number.time));
        if count == 0 {
            Err(ReadError::NoRows)
        } else {
            Ok(Self { text, clock: times.form.clock(), columns, unusable: count - used })
        }
    }
}
