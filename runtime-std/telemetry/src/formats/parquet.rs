//! Parquet: only the columns that are used are unpacked, side by side on all cores.

use std::fs::File;
use std::panic::{AssertUnwindSafe, catch_unwind};

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::columnar::{Columns, look_ahead};
use super::{MAX_COLUMNS, Opened, parallel};
use crate::ReadError;
use crate::error::quoted;
use crate::table::time_column::Numbers;
use crate::table::{Cell, Head, Search};

fn damaged(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Other(format!("it cannot be read as Parquet: {cause}"))
}

/// The library asserts some things about a file.
fn guarded<T>(work: impl FnOnce() -> Result<T, ParquetError>) -> Result<T, ReadError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| damaged("it is damaged"))?.map_err(damaged)
}

/// What a column's integers stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Signed,
    Unsigned,
    /// So many nanoseconds each, from 1970.
    Time(i128),
    /// So many digits are after the point.
    Decimal(i32),
}

fn meaning(column: &ColumnDescriptor) -> Meaning {
    match (column.logical_type_ref(), column.converted_type()) {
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
fn is_readable(column: &ColumnDescriptor) -> bool {
    let is_opaque = column.physical_type() == parquet::basic::Type::FIXED_LEN_BYTE_ARRAY
        && column.converted_type() != ConvertedType::DECIMAL;
    column.max_rep_level() == 0 && !is_opaque
}

/// One column: its reader in the present row group, and the values of the present rows.
struct Column {
    index: usize,
    meaning: Meaning,
    /// The definition level of a value that is there.
    level: i16,
    reader: Option<ColumnReader>,
    levels: Vec<i16>,
    /// Which value each row has. It stays empty while all have one.
    places: Vec<Option<u32>>,
    reals: Vec<f64>,
    ints: Vec<i128>,
    texts: Vec<ByteArray>,
}

impl Column {
    fn read(&mut self, rows: usize) -> Result<(), ParquetError> {
        fn fill<T: DataType>(
            reader: &mut ColumnReaderImpl<T>,
            rows: usize,
            levels: &mut Vec<i16>,
            mut values: Vec<T::T>,
        ) -> Result<Vec<T::T>, ParquetError> {
            values.clear();
            match reader.read_records(rows, Some(levels), None, &mut values)? {
                (read, ..) if read == rows => Ok(values),
                _ => Err(ParquetError::General("a column has fewer rows than its group".into())),
            }
        }
        let Self { meaning, levels, reals, ints, texts, .. } = self;
        let is_unsigned = matches!(meaning, Meaning::Unsigned);
        let big_endian = |bytes: &[u8]| {
            bytes.iter().fold(bytes.first().map_or(0, |&top| i128::from(top as i8 >> 7)), |all, &byte| {
                all << 8 | i128::from(byte)
            })
        };
        levels.clear();
        match self.reader.as_mut().ok_or(ParquetError::General("no row group is open".into()))? {
            ColumnReader::DoubleColumnReader(it) => *reals = fill(it, rows, levels, std::mem::take(reals))?,
            ColumnReader::FloatColumnReader(it) => {
                *reals = fill(it, rows, levels, Vec::new())?.into_iter().map(f64::from).collect()
            }
            ColumnReader::BoolColumnReader(it) => {
                *ints = fill(it, rows, levels, Vec::new())?.into_iter().map(i128::from).collect()
            }
            ColumnReader::Int32ColumnReader(it) => {
                *ints = fill(it, rows, levels, Vec::new())?
                    .into_iter()
                    .map(|n| if is_unsigned { (n as u32).into() } else { n.into() })
                    .collect()
            }
            ColumnReader::Int64ColumnReader(it) => {
                *ints = fill(it, rows, levels, Vec::new())?
                    .into_iter()
                    .map(|n| if is_unsigned { (n as u64).into() } else { n.into() })
                    .collect()
            }
            ColumnReader::Int96ColumnReader(it) => {
                (*meaning, *ints) = (
                    Meaning::Time(1),
                    fill(it, rows, levels, Vec::new())?.iter().map(|it| it.to_nanos().into()).collect(),
                )
            }
            ColumnReader::FixedLenByteArrayColumnReader(it) => {
                *ints = fill(it, rows, levels, Vec::new())?.iter().map(|it| big_endian(it.data())).collect()
            }
            ColumnReader::ByteArrayColumnReader(it) if matches!(meaning, Meaning::Decimal(_)) => {
                *ints = fill(it, rows, levels, Vec::new())?.iter().map(|it| big_endian(it.data())).collect()
            }
            ColumnReader::ByteArrayColumnReader(it) => *texts = fill(it, rows, levels, std::mem::take(texts))?,
        }
        if let Meaning::Decimal(scale) = *meaning {
            let scale = scale.clamp(0, 38) as usize;
            *texts = ints.drain(..).map(|digits| format!("{digits}e-{scale}").into_bytes().into()).collect();
        }
        self.places.clear();
        if reals.len() + ints.len() + texts.len() < rows {
            let mut next = 0..;
            self.places.extend(levels.iter().map(|&level| (level == self.level).then(|| next.next()).flatten()));
        }
        Ok(())
    }

    #[inline]
    fn cell(&self, row: usize) -> Option<Cell<'_>> {
        let at = self.places.get(row).map_or(Some(row), |place| place.map(|at| at as usize))?;
        Some(match (self.reals.get(at), self.ints.get(at), self.meaning) {
            (Some(&x), ..) => Cell::Real(x),
            (_, Some(&n), Meaning::Time(unit)) => Cell::Time(n * unit),
            (_, Some(&n), _) => Cell::Int(n),
            (.., Meaning::Decimal(_)) => Cell::Number(self.texts.get(at)?.data()),
            _ => Cell::Text(self.texts.get(at)?.data().trim_ascii()),
        })
    }
}

/// A file that several threads read, each at its own place.
struct Shared(std::sync::Mutex<File>, u64);

impl Length for Shared {
    fn len(&self) -> u64 {
        self.1
    }
}

impl ChunkReader for Shared {
    type T = std::io::Cursor<bytes::Bytes>;

    /// Only headers are read so, and the library asks for the rest by its length.
    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.get_bytes(start, self.1.saturating_sub(start).min(1 << 14) as usize).map(std::io::Cursor::new)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.1 {
            return Err(ParquetError::General("a part of it lies past its end".into()));
        }
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner).get_bytes(start, length)
    }
}

struct Parquet {
    file: SerializedFileReader<Shared>,
    /// The next row group, and the rows left in the present one.
    group: usize,
    left: usize,
    columns: Vec<Column>,
    /// Where each column of the file is among those.
    places: Vec<usize>,
    workers: usize,
}

pub(super) fn open(file: File, search: &Search) -> Opened {
    let length = file.metadata()?.len();
    let file = guarded(|| SerializedFileReader::new(Shared(file.into(), length)))?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    if schema.num_columns() > MAX_COLUMNS {
        return Err(damaged(format!("there are more than {MAX_COLUMNS} columns")));
    }
    let mut head =
        Head { names: schema.columns().iter().map(|column| column.path().string()).collect(), ..Head::default() };
    let readable: Vec<_> = (0..head.names.len()).filter(|&column| is_readable(&schema.column(column))).collect();
    let workers = parallel::workers(search.options.threads);
    let mut file = Parquet { file, group: 0, left: 0, columns: Vec::new(), places: vec![0; head.names.len()], workers };
    look_ahead(&mut file, &mut head, &readable, search)?;
    Ok((head, Box::new(file)))
}

impl Columns for Parquet {
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError> {
        let schema = self.file.metadata().file_metadata().schema_descr();
        (self.group, self.left, self.columns) = (0, 0, Vec::new());
        for &index in columns {
            let own = schema.column(index);
            if !is_readable(&own) {
                return Err(ReadError::Other(format!(
                    "the column {} holds lists or bytes, which are not read",
                    quoted(own.path().string())
                )));
            }
            self.places[index] = self.columns.len();
            let (levels, places, reals, ints, texts) = Default::default();
            self.columns.push(Column {
                index,
                meaning: meaning(&own),
                level: own.max_def_level(),
                reader: None,
                levels,
                places,
                reals,
                ints,
                texts,
            });
        }
        Ok(())
    }

    fn advance(&mut self, rows: usize) -> Result<usize, ReadError> {
        while self.left == 0 && self.group < self.file.num_row_groups() {
            let group = guarded(|| self.file.get_row_group(self.group))?;
            for column in &mut self.columns {
                column.reader = Some(guarded(|| group.get_column_reader(column.index))?);
            }
            (self.group, self.left) = (self.group + 1, group.metadata().num_rows().try_into().map_err(damaged)?);
        }
        let rows = rows.min(self.left);
        self.left -= rows;
        let read = |columns: &mut [Column]| {
            columns.iter_mut().filter(|_| rows > 0).try_for_each(|column| guarded(|| column.read(rows)))
        };
        let share = self.columns.len().div_ceil(self.workers).max(1);
        std::thread::scope(|scope| {
            let mut shares = self.columns.chunks_mut(share);
            let own = shares.next();
            let others: Vec<_> = shares.map(|share| scope.spawn(move || read(share))).collect();
            own.map_or(Ok(()), read)?;
            others.into_iter().try_for_each(|other| other.join().unwrap_or_else(|_| Err(damaged("it is damaged"))))
        })?;
        Ok(rows)
    }

    #[inline]
    fn cell(&self, column: usize, row: usize) -> Cell<'_> {
        self.columns[self.places[column]].cell(row).unwrap_or_default()
    }

    fn numbers(&self, column: usize) -> Option<Numbers<'_>> {
        let column = &self.columns[self.places[column]];
        Some(&column.reals[..]).filter(|reals| !reals.is_empty() && column.places.is_empty()).map(Numbers::Reals)
    }
}
