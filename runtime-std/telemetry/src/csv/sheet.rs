//! A whole CSV file in memory, so that some cells can be changed and all else kept.

use std::io::Read;
use std::ops::Range;

use adp_embedded::Time;

use super::chunks::{Chunks, bare, rows};
use super::{MAX_ROW_BYTES, Options, header};
use crate::{Clock, ReadError, cell, quality};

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
}

/// A file's text, and the numbers in some of its columns.
#[derive(Debug)]
pub struct Sheet {
    /// The file, as UTF-8 if it was UTF-16, and without a byte-order mark.
    pub text: Vec<u8>,
    /// What its times count from.
    pub clock: Clock,
    /// The numbers of each column that was asked for, in the rows that a replay would use.
    pub columns: Vec<Vec<Number>>,
}

impl Sheet {
    /// Reads a file, whose columns are found as a channel's are.
    pub fn read(input: impl Read, names: &[String], options: &Options) -> Result<Self, ReadError> {
        let mut text = Vec::new();
        super::decoded(input).take(MAX_BYTES + 1).read_to_end(&mut text)?;
        if text.len() as u64 > MAX_BYTES {
            return Err(std::io::Error::other(format!("the file is larger than {} GiB", MAX_BYTES >> 30)).into());
        }
        // Chunks mend stray quotes and line ends, but byte for byte, so places in them are places in the text.
        let mut chunks = Chunks::new(&text[..])?;
        let layout = header::find_named(&chunks.ahead, names, options)?;
        chunks.ahead.drain(..layout.bytes);
        chunks.separator = layout.separator;

        let (binding, mut columns) = (&layout.binding, vec![Vec::new(); names.len()]);
        let (mut chunk, mut offset, mut timed, mut count) = (Vec::new(), layout.bytes, Vec::new(), 0);
        while !chunks.ended || !chunks.ahead.is_empty() {
            if !chunks.next(&mut chunk)? {
                let line = memchr::memchr_iter(b'\n', &text[..offset]).count() as u64 + 1;
                return Err(ReadError::Line {
                    line,
                    what: format!("this row is longer than {} MiB", MAX_ROW_BYTES >> 20),
                });
            }
            let (mut reader, mut at) = (rows(&chunk, layout.separator), 0);
            while let Ok(Some(row)) = reader.read_byte_record() {
                at += chunk[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
                let start = offset + at;
                at += row.as_slice().len();
                count += u64::from(row.iter().any(|cell| !bare(cell).is_empty()));
                if row.len() < layout.width || row.iter().skip(layout.width).any(|extra| !bare(extra).is_empty()) {
                    continue;
                }
                let Ok(time) = layout.clock.parse(bare(&row[binding.time]), binding.time_unit) else { continue };
                timed.push((start, time));
                for (numbers, &column) in columns.iter_mut().zip(&binding.channels) {
                    let cell = bare(&row[column]);
                    if let Some(value) = cell::real(cell).filter(|value| value.is_finite()) {
                        let from = start + (cell.as_ptr().addr() - row.as_slice().as_ptr().addr());
                        numbers.push(Number { time, value, place: from..from + cell.len() });
                    }
                }
            }
            offset += chunk.len();
        }

        let used = in_order(&timed);
        let lost = count - used.iter().filter(|&&used| used).count() as u64;
        quality::verdict(lost, count)?;
        for numbers in &mut columns {
            numbers.retain(|number| used[timed.partition_point(|(start, _)| *start <= number.place.start) - 1]);
        }
        Ok(Self { text, clock: layout.clock, columns })
    }
}

/// For each row, whether its time neither goes back nor leaps ahead of the two after it.
fn in_order(rows: &[(usize, Time)]) -> Vec<bool> {
    let mut latest = Time::MIN;
    let is_used = |(index, &(_, time)): (usize, &(usize, Time))| {
        let next = rows.get(index + 1..index + 3);
        let leaps = next.is_some_and(|next| next.iter().all(|(_, next)| (latest..time).contains(next)));
        let is_used = time >= latest && !leaps;
        latest = if is_used { time } else { latest };
        is_used
    };
    rows.iter().enumerate().map(is_used).collect()
}
