//! One column of a Parquet file, some rows at a time.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::data_type::{self as stored, DataType};
use parquet::errors::Result;
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::pages::Pages;
use super::texts::Texts;
use crate::table::Cell;
use crate::table::time_column::Numbers;

/// What a column's integers stand for.
#[derive(Clone, Copy, Default)]
enum Meaning {
    #[default]
    Signed,
    Unsigned,
    /// So many nanoseconds each, from 1970.
    Time(i64),
    /// So many digits are after the point.
    Decimal(i32),
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    match (column.logical_type_ref(), column.converted_type()) {
        _ if column.physical_type() == Type::INT96 => Meaning::Time(1),
        (Some(LogicalType::Timestamp(time)), _) if time.unit == TimeUnit::NANOS => Meaning::Time(1),
        (Some(LogicalType::Timestamp(time)), _) if time.unit == TimeUnit::MICROS => Meaning::Time(1000),
        (Some(LogicalType::Timestamp(_)), _) | (_, ConvertedType::TIMESTAMP_MILLIS) => Meaning::Time(1_000_000),
        (_, ConvertedType::TIMESTAMP_MICROS) => Meaning::Time(1000),
        (Some(LogicalType::Time(time)), _) if time.unit == TimeUnit::NANOS => Meaning::Decimal(9),
        (_, ConvertedType::TIME_MICROS) => Meaning::Decimal(6),
        (Some(LogicalType::Time(time)), _) => Meaning::Decimal(if time.unit == TimeUnit::MICROS { 6 } else { 3 }),
        (_, ConvertedType::TIME_MILLIS) => Meaning::Decimal(3),
        (_, ConvertedType::DATE) => Meaning::Time(86_400_000_000_000),
        (_, ConvertedType::DECIMAL) => Meaning::Decimal(column.type_scale()),
        (_, ConvertedType::UINT_32 | ConvertedType::UINT_64) => Meaning::Unsigned,
        _ => Meaning::Signed,
    }
}

/// Lists, and bytes of a fixed length that are no decimal, are not read.
pub fn is_readable(column: &ColumnDescriptor) -> bool {
    let is_opaque =
        column.physical_type() == Type::FIXED_LEN_BYTE_ARRAY && column.converted_type() != ConvertedType::DECIMAL;
    column.max_rep_level() == 0 && !is_opaque
}

enum Reader {
    Bool(Pages<stored::BoolType>),
    Int32(Pages<stored::Int32Type>),
    Int64(Pages<stored::Int64Type>),
    Int96(Pages<stored::Int96Type>),
    Float(Pages<stored::FloatType>),
    Double(Pages<stored::DoubleType>),
    Bytes(Pages<stored::ByteArrayType>),
    Fixed(Pages<stored::FixedLenByteArrayType>),
}

/// A column within one row group.
pub struct Column {
    own: ColumnDescPtr,
    reader: Reader,
}

impl Column {
    pub fn new(group: &dyn RowGroupReader, index: usize, own: ColumnDescPtr) -> Result<Self> {
        let pages = group.get_column_page_reader(index)?;
        let reader = match own.physical_type() {
            Type::BOOLEAN => Reader::Bool(Pages::new(pages, &own)),
            Type::INT32 => Reader::Int32(Pages::new(pages, &own)),
            Type::INT64 => Reader::Int64(Pages::new(pages, &own)),
            Type::INT96 => Reader::Int96(Pages::new(pages, &own)),
            Type::FLOAT => Reader::Float(Pages::new(pages, &own)),
            Type::DOUBLE => Reader::Double(Pages::new(pages, &own)),
            Type::BYTE_ARRAY => Reader::Bytes(Pages::new(pages, &own)),
            Type::FIXED_LEN_BYTE_ARRAY => Reader::Fixed(Pages::new(pages, &own)),
        };
        Ok(Self { own, reader })
    }

    /// Replaces some values with those of the next rows.
    pub fn read(&mut self, rows: usize, levels: &mut Vec<i16>, out: &mut Values) -> Result<()> {
        levels.clear();
        out.clear(meaning(&self.own));
        out.read(&mut self.reader, rows, levels)?;
        out.is_sparse = out.reals.0.len() + out.ints.len() + out.texts.keys.len() < rows;
        if out.is_sparse {
            let (level, mut count) = (self.own.max_def_level(), 0);
            out.filled.resize(rows, 0);
            let filled = &mut out.filled[..];
            for (row, &own) in (0..).zip(levels.iter()) {
                filled[count] = row;
                count += usize::from(own == level);
            }
            out.filled.truncate(count);
        }
        Ok(())
    }
}

#[derive(Clone, Default)]
struct Reals(Vec<f64>);

/// Reals that a block holds on to.
struct Lent(Arc<Reals>);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0.0)
    }
}

/// The cells of some rows that are not empty, of one of three kinds.
#[derive(Default)]
pub struct Values {
    meaning: Meaning,
    reals: Arc<Reals>,
    ints: Vec<i64>,
    texts: Texts,
    /// Unless each row has a value: the row of each, and the other way round once that is asked for.
    is_sparse: bool,
    filled: Vec<u32>,
    places: OnceLock<Vec<Option<u32>>>,
}

impl Values {
    fn clear(&mut self, meaning: Meaning) {
        (self.meaning, self.places) = (meaning, OnceLock::new());
        Arc::make_mut(&mut self.reals).0.clear();
        self.ints.clear();
        self.texts.clear();
    }

    fn read(&mut self, reader: &mut Reader, rows: usize, levels: &mut Vec<i16>) -> Result<()> {
        fn each<T: DataType>(pages: &mut Pages<T>, rows: usize, levels: &mut Vec<i16>) -> Result<Vec<T::T>> {
            let mut values = Vec::with_capacity(rows);
            pages.values(rows, levels, &mut values).map(|()| values)
        }
        let Self { meaning, ints, texts, .. } = self;
        let (Reals(reals), mut long) = (Arc::make_mut(&mut self.reals), Vec::new());
        let big_endian = |bytes: &[u8]| {
            bytes.iter().fold(bytes.first().map_or(0, |&top| i128::from(top as i8 >> 7)), |all, &byte| {
                all << 8 | i128::from(byte)
            })
        };
        match reader {
            Reader::Double(it) => it.values(rows, levels, reals)?,
            Reader::Float(it) => reals.extend(each(it, rows, levels)?.into_iter().map(f64::from)),
            Reader::Bool(it) => ints.extend(each(it, rows, levels)?.into_iter().map(i64::from)),
            Reader::Int32(it) if matches!(meaning, Meaning::Unsigned) => {
                ints.extend(each(it, rows, levels)?.into_iter().map(|n| i64::from(n as u32)))
            }
            Reader::Int32(it) => ints.extend(each(it, rows, levels)?.into_iter().map(i64::from)),
            Reader::Int64(it) => it.values(rows, levels, ints)?,
            Reader::Int96(it) => ints.extend(each(it, rows, levels)?.iter().map(|it| it.to_nanos())),
            Reader::Fixed(it) => long.extend(each(it, rows, levels)?.iter().map(|it| big_endian(it.data()))),
            Reader::Bytes(it) if !matches!(meaning, Meaning::Decimal(_)) => texts.read(it, rows, levels)?,
            Reader::Bytes(it) => long.extend(each(it, rows, levels)?.iter().map(|it| big_endian(it.data()))),
        }
        if let Meaning::Decimal(scale) = *meaning {
            let (scale, all) = (scale.clamp(0, 38), ints.drain(..).map(i128::from).chain(long));
            texts.extend(all.map(|digits| format!("{digits}e-{scale}").into_bytes().into()));
        }
        Ok(())
    }

    #[inline]
    pub fn cell(&self, row: usize) -> Option<Cell<'_>> {
        let places = || {
            let mut places = vec![None; self.filled.last().map_or(0, |&last| last as usize + 1)];
            (0..).zip(&self.filled).for_each(|(at, &row)| places[row as usize] = Some(at));
            places
        };
        let at = if self.is_sparse { (*self.places.get_or_init(places).get(row)?)? as usize } else { row };
        Some(match (self.reals.0.get(at), self.ints.get(at), self.meaning) {
            (Some(&x), ..) => Cell::Real(x),
            (_, Some(&n), Meaning::Time(unit)) => Cell::Time(i128::from(n) * i128::from(unit)),
            (_, Some(&n), Meaning::Unsigned) => Cell::Int((n as u64).into()),
            (_, Some(&n), _) => Cell::Int(n.into()),
            (.., Meaning::Decimal(_)) => Cell::Number(self.texts.get(at)?),
            _ => Cell::Text(self.texts.get(at)?.trim_ascii()),
        })
    }

    pub fn filled(&self) -> Option<&[u32]> {
        self.is_sparse.then_some(&self.filled)
    }

    pub fn numbers(&self) -> Option<Numbers<'_>> {
        match self.meaning {
            _ if !self.texts.keys.is_empty() => self.texts.are_shared().then_some(Numbers::Keys(&self.texts.keys)),
            _ if self.ints.is_empty() => Some(Numbers::Reals(&self.reals.0)),
            Meaning::Time(unit) => Some(Numbers::Times(&self.ints, unit)),
            Meaning::Unsigned if self.ints.iter().any(|&n| n < 0) => None,
            _ => Some(Numbers::Ints(&self.ints)),
        }
    }

    pub fn lend(&self) -> Option<Bytes> {
        (!self.reals.0.is_empty()).then(|| Bytes::from_owner(Lent(self.reals.clone())))
    }
}
