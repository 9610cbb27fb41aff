//! NumPy's arrays. Their columns are named `0`, `1` and so on, unless they are fields or are given names.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};

use super::columnar::{Columns, look_ahead};
use super::{MAX_COLUMNS, MAX_ROW_BYTES, Opened};
use crate::table::{Cell, Head, Search};
use crate::{ReadError, TimeUnit, input};

const MAX_HEADER_BYTES: u64 = 1 << 20;
/// Enough for the fields of a record's field. The parser's time is exponential in this.
const MAX_NESTING: usize = 5;

fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Other(format!("it cannot be read as npy: {cause}"))
}

/// A column's type, and its place in a row.
struct Field {
    kind: TypeChar,
    size: usize,
    is_big_endian: bool,
    /// The nanoseconds in one unit of a date or a duration.
    unit: i128,
    offset: usize,
}

impl Field {
    fn new(ty: &TypeStr, offset: usize) -> Result<Self, ReadError> {
        let (kind, size) = (ty.type_char(), ty.num_bytes().unwrap_or(0));
        let unit = ty.time_units().map_or(Ok(TimeUnit(1)), |unit| {
            unit.to_str().replace('D', "d").replace("m", "min").replace("mins", "ms").parse()
        });
        match (kind, size, unit) {
            (TypeChar::Float, 4 | 8, Ok(unit))
            | (
                TypeChar::Bool | TypeChar::Int | TypeChar::Uint | TypeChar::DateTime | TypeChar::TimeDelta,
                1..=8,
                Ok(unit),
            ) => {
                Ok(Self { kind, size, is_big_endian: ty.endianness() == Endianness::Big, unit: unit.0.into(), offset })
            }
            _ => Err(damaged(format!("its type `{ty}` is not a number of up to 64 bits, a truth or a time"))),
        }
    }

    #[inline]
    fn cell(&self, bytes: &[u8]) -> Cell<'static> {
        let bytes = bytes[..self.size].iter();
        let add = |word: u64, &byte: &u8| word << 8 | u64::from(byte);
        let word = if self.is_big_endian { bytes.fold(0, add) } else { bytes.rfold(0, add) };
        let signed = (word << (64 - 8 * self.size)) as i64 >> (64 - 8 * self.size);
        match self.kind {
            TypeChar::Float if self.size == 4 => Cell::Real(f32::from_bits(word as u32).into()),
            TypeChar::Float => Cell::Real(f64::from_bits(word)),
            TypeChar::DateTime | TypeChar::TimeDelta if signed == i64::MIN => Cell::Empty,
            TypeChar::DateTime => Cell::Time(i128::from(signed) * self.unit),
            TypeChar::TimeDelta => Cell::Real((i128::from(signed) * self.unit) as f64 / 1e9),
            TypeChar::Int => Cell::Int(signed.into()),
            _ => Cell::Int(word.into()),
        }
    }
}

struct Npy {
    file: File,
    /// Where the data starts.
    start: u64,
    fields: Vec<Field>,
    row_bytes: usize,
    rows: u64,
    /// Each column is stored whole, after the one before.
    is_by_column: bool,
    selected: Vec<usize>,
    done: u64,
    /// The present rows, in the file's order, and how many they are.
    bytes: Vec<u8>,
    count: usize,
}

/// Reads the header, whose stated length and nesting the parser would trust.
fn header(file: &mut File) -> Result<NpyHeader, ReadError> {
    let mut bytes = input::start(&mut *file, 12)?;
    let (start, length) = match bytes[..] {
        [_, _, _, _, _, _, 1, _, low, high, ..] => (10, u16::from_le_bytes([low, high]).into()),
        [.., a, b, c, d] => (12, u32::from_le_bytes([a, b, c, d]).into()),
        _ => (0, 0),
    };
    if length > MAX_HEADER_BYTES {
        return Err(damaged(format!("its header is longer than {} MiB", MAX_HEADER_BYTES >> 20)));
    }
    bytes = file.rewind().and_then(|()| input::start(&mut *file, start + length))?;
    let (mut text, mut quote, mut depth) = (bytes.iter().skip(start as usize), None, 0_usize);
    while let Some(&byte) = text.next() {
        match (quote, byte) {
            (Some(_), b'\\') => _ = text.next(),
            (Some(open), _) if open == byte => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(damaged(format!("its header nests more than {MAX_NESTING} deep")));
        }
    }
    NpyHeader::from_reader(&bytes[..]).map_err(damaged)
}

pub(super) fn open(mut file: File, search: &Search) -> Opened {
    let header = header(&mut file)?;
    let (names, types): (Vec<String>, Vec<DType>) = match (header.dtype(), header.shape()) {
        (DType::Record(fields), [_]) => fields.into_iter().map(|field| (field.name, field.dtype)).unzip(),
        (plain @ DType::Plain(_), [_] | [_, 1]) => (vec!["value".into()], vec![plain]),
        (plain @ DType::Plain(_), &[_, width]) if width as usize <= MAX_COLUMNS => {
            (0..width).map(|it| (it.to_string(), plain.clone())).unzip()
        }
        (_, shape) => {
            return Err(damaged(format!("its shape is {shape:?}, and not rows of up to {MAX_COLUMNS} columns")));
        }
    };
    let (mut fields, mut row_bytes) = (Vec::new(), 0);
    for ty in &types {
        let DType::Plain(ty) = ty else { return Err(damaged("a field has fields or elements of its own")) };
        fields.push(Field::new(ty, row_bytes)?);
        row_bytes += ty.num_bytes().unwrap_or(0);
    }
    let (start, rows) = (file.stream_position()?, header.shape()[0]);
    if row_bytes == 0 || rows.saturating_mul(row_bytes as u64) > file.metadata()?.len() - start {
        return Err(damaged(format!("it is cut short of its {rows} rows")));
    }
    let given = &search.options.columns;
    let names = names.into_iter().enumerate().map(|(column, own)| given.get(column).cloned().unwrap_or(own));
    let (mut head, all) =
        (Head { names: names.collect(), is_series: true, ..Head::default() }, Vec::from_iter(0..fields.len()));
    let is_by_column = header.order() == Order::Fortran && header.shape().len() == 2;
    let mut npy = Npy {
        file,
        start,
        fields,
        row_bytes,
        rows,
        is_by_column,
        selected: Vec::new(),
        done: 0,
        bytes: Vec::new(),
        count: 0,
    };
    look_ahead(&mut npy, &mut head, &all, search)?;
    Ok((head, Box::new(npy)))
}

impl Columns for Npy {
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError> {
        (self.selected, self.done) = (columns.into(), 0);
        Ok(())
    }

    fn advance(&mut self, rows: usize) -> Result<usize, ReadError> {
        self.count = (self.rows - self.done).min(rows.min(MAX_ROW_BYTES / self.row_bytes) as u64) as usize;
        self.bytes.resize(self.count * self.row_bytes, 0);
        let whole = [(0, self.row_bytes)];
        let own: Vec<_> =
            self.selected.iter().map(|&column| (self.fields[column].offset, self.fields[column].size)).collect();
        for &(offset, size) in if self.is_by_column { &own[..] } else { &whole } {
            self.file.seek(SeekFrom::Start(self.start + offset as u64 * self.rows + self.done * size as u64))?;
            self.file.read_exact(&mut self.bytes[offset * self.count..][..size * self.count])?;
        }
        self.done += self.count as u64;
        Ok(self.count)
    }

    #[inline]
    fn cell(&self, column: usize, row: usize) -> Cell<'_> {
        let field = &self.fields[column];
        field.cell(
            &self.bytes[if self.is_by_column {
                field.offset * self.count + row * field.size
            } else {
                row * self.row_bytes + field.offset
            }..],
        )
    }
}
