//! Parquet: only the columns that are used are unpacked, side by side on all cores and ahead of the engine.

mod column;
mod file;
mod pages;
mod runs;
mod texts;

use std::borrow::Cow;
use std::fs::File;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use self::column::{Column, Values, is_readable};
use self::file::Shared;
use self::pages::too_short;
use super::columnar::{Columns, batch_rows, look_ahead};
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
    adp_unwind::caught(work).map_err(|_| damaged("it is damaged"))?.map_err(damaged)
}

/// How many batches a worker may be ahead.
const AHEAD: usize = 3;
/// A longer batch of a few columns would leave the cache between its unpacking and the engine.
const MOST_ROWS: usize = 1 << 14;

/// A number of rows, and their values in each column of a share.
type Batch = Result<(usize, Vec<Values>), ReadError>;

/// Some of the selected columns, read from row group to row group.
struct Share {
    file: Arc<SerializedFileReader<Shared>>,
    indices: Vec<usize>,
    columns: Vec<Option<Column>>,
    levels: Vec<i16>,
    /// The next row group, and the rows left in the present one.
    group: usize,
    left: usize,
}

impl Share {
    fn read(&mut self, rows: usize, mut values: Vec<Values>) -> Batch {
        let schema = self.file.metadata().file_metadata().schema_descr();
        let mut fresh = None;
        while self.left == 0 && self.group < self.file.num_row_groups() {
            let group = fresh.insert(guarded(|| self.file.get_row_group(self.group))?);
            (self.group, self.left) = (self.group + 1, group.metadata().num_rows().try_into().map_err(damaged)?);
        }
        let rows = rows.min(self.left);
        self.left -= rows;
        values.resize_with(self.indices.len(), Values::default);
        self.columns.resize_with(self.indices.len(), || None);
        // A column is replaced just before it is read, so that the new one's pages take the old one's memory.
        for ((column, &index), values) in
            self.columns.iter_mut().zip(&self.indices).zip(&mut values).filter(|_| rows > 0)
        {
            if let Some(group) = &fresh {
                *column = Some(guarded(|| Column::new(&**group, index, schema.column(index)))?);
            }
            guarded(|| column.as_mut().ok_or_else(too_short)?.read(rows, &mut self.levels, values))?;
        }
        Ok((rows, values))
    }
}

/// A thread that fills whatever values it is sent with the next rows of its share.
struct Worker {
    spent: mpsc::Sender<Vec<Values>>,
    batches: mpsc::Receiver<Batch>,
    thread: JoinHandle<()>,
}

impl Worker {
    fn start(mut share: Share, rows: usize) -> std::io::Result<Self> {
        let ((spent, empty), (done, batches)) = (mpsc::channel(), mpsc::channel());
        (1..AHEAD).for_each(|_| _ = spent.send(Vec::new()));
        let work = move || {
            for values in empty {
                let batch = share.read(rows, values);
                let is_last = !matches!(batch, Ok((1.., _)));
                if done.send(batch).is_err() || is_last {
                    break;
                }
            }
        };
        Ok(Self { spent, batches, thread: std::thread::Builder::new().spawn(work)? })
    }
}

struct Parquet {
    file: Arc<SerializedFileReader<Shared>>,
    threads: usize,
    /// The shares are read here until workers take them over.
    shares: Vec<Share>,
    workers: Vec<Worker>,
    /// The present rows by share, and where each column of the file is among them.
    values: Vec<Vec<Values>>,
    places: Vec<(usize, usize)>,
}

pub(super) fn open(file: File, search: &Search) -> Opened {
    let file = Shared::new(file)?;
    let file = Arc::new(guarded(|| SerializedFileReader::new(file))?);
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    if schema.num_columns() > MAX_COLUMNS {
        return Err(damaged(format!("there are more than {MAX_COLUMNS} columns")));
    }
    let mut head =
        Head { names: schema.columns().iter().map(|column| column.path().string()).collect(), ..Head::default() };
    let readable: Vec<_> = (0..head.names.len()).filter(|&column| is_readable(&schema.column(column))).collect();
    let (threads, places) = (parallel::workers(search.options.threads), vec![(0, 0); head.names.len()]);
    let mut file = Parquet { file, threads, shares: Vec::new(), workers: Vec::new(), values: Vec::new(), places };
    look_ahead(&mut file, &mut head, &readable, search)?;
    Ok((head, Box::new(file)))
}

impl Parquet {
    #[inline]
    fn values(&self, column: usize) -> &Values {
        let (share, own) = self.places[column];
        &self.values[share][own]
    }

    fn stop(&mut self) {
        for Worker { spent, batches, thread } in self.workers.drain(..) {
            drop((spent, batches));
            _ = thread.join();
        }
    }
}

impl Drop for Parquet {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Columns for Parquet {
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError> {
        self.stop();
        let schema = self.file.metadata().file_metadata().schema_descr();
        if let Some(own) = columns.iter().map(|&index| schema.column(index)).find(|own| !is_readable(own)) {
            let name = quoted(own.path().string());
            return Err(ReadError::Other(format!("the column {name} holds lists or bytes, which are not read")));
        }
        // Even without columns, one share counts the rows.
        let size = columns.len().div_ceil(self.threads).max(1);
        let shares = columns.chunks(size).chain(columns.is_empty().then_some(columns));
        let share = |indices: &[usize]| Share {
            file: self.file.clone(),
            indices: indices.into(),
            columns: Vec::new(),
            levels: Vec::new(),
            group: 0,
            left: 0,
        };
        self.shares = shares.map(share).collect();
        self.values = self.shares.iter().map(|_| Vec::new()).collect();
        columns.iter().enumerate().for_each(|(nth, &index)| self.places[index] = (nth / size, nth % size));
        Ok(())
    }

    fn read_ahead(&mut self, rows: usize) -> Result<(), ReadError> {
        if self.threads > 1 && self.file.metadata().file_metadata().num_rows() > rows as i64 {
            self.workers = self.shares.drain(..).map(|share| Worker::start(share, rows)).collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    fn advance(&mut self, rows: usize) -> Result<usize, ReadError> {
        let mut count = 0;
        for (nth, values) in self.values.iter_mut().enumerate() {
            (count, *values) = match self.workers.get(nth) {
                Some(worker) => {
                    _ = worker.spent.send(std::mem::take(values));
                    worker.batches.recv().map_err(|_| damaged("it is damaged"))??
                }
                None => self.shares[nth].read(rows, std::mem::take(values))?,
            };
        }
        Ok(count)
    }

    #[inline]
    fn cell(&self, column: usize, row: usize) -> Cell<'_> {
        self.values(column).cell(row).unwrap_or_default()
    }

    fn numbers(&self, column: usize) -> Option<Numbers<'_>> {
        self.values(column).numbers()
    }

    fn filled(&self, column: usize) -> Option<Cow<'_, [u32]>> {
        self.values(column).filled().map(Cow::Borrowed)
    }

    fn batch_rows(&self, columns: usize) -> usize {
        batch_rows(columns).min(MOST_ROWS)
    }

    fn lend(&self, column: usize) -> Option<Bytes> {
        self.values(column).lend()
    }
}
