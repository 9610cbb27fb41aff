//! Arrow tables in memory. A column of 64-bit floats without nulls goes to the engine where it lies.
//!
//! A field's metadata may give its `unit`. Its `nan` may be `missing`, to take NaN for an empty cell, or `pandas`, to do
//! that and say so.

mod values;

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::io::{Read, Seek};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader, StructArray};
use arrow_schema::{DataType, FieldRef, Fields};
use bytes::Bytes;

use self::values::Values;
use super::columnar::{Columns, batch_rows, look_ahead};
use super::{MAX_COLUMNS, Opened};
use crate::error::quoted;
use crate::table::time_column::Numbers;
use crate::table::{Cell, Head, Search};
use crate::{ReadError, counted};

/// One reading of a table.
pub type Batches = Box<dyn RecordBatchReader + Send>;

/// Rows to take at a time when nothing but their times is copied.
const LENT_ROWS: usize = 1 << 16;
const MAX_NESTING: usize = 16;

fn failed(cause: impl std::fmt::Display) -> ReadError {
    ReadError::Other(format!("its rows cannot be read: {cause}"))
}

/// A column, perhaps within structs.
struct Leaf {
    name: String,
    path: Vec<usize>,
    field: FieldRef,
}

impl Leaf {
    fn find(fields: &Fields, (prefix, path): (&str, &[usize]), out: &mut Vec<Self>) {
        for (index, field) in fields.iter().enumerate() {
            let (name, path) = (format!("{prefix}{}", field.name().trim()), [path, &[index]].concat());
            match field.data_type() {
                DataType::Struct(inner) if path.len() < MAX_NESTING => {
                    Self::find(inner, (&format!("{name}."), &path), out)
                }
                _ => out.push(Self { name, path, field: field.clone() }),
            }
        }
    }

    fn nan(&self) -> Option<&str> {
        self.field.metadata().get("nan").map(String::as_str).filter(|it| ["missing", "pandas"].contains(it))
    }

    fn unit(&self) -> &str {
        let is_span = matches!(self.field.data_type(), DataType::Duration(_));
        self.field.metadata().get("unit").map(String::as_str).or(is_span.then_some("s")).unwrap_or_default()
    }

    fn array(&self, batch: &RecordBatch) -> Option<ArrayRef> {
        // A field of a null struct is null, whatever is stored for it.
        let within = |array: ArrayRef, &index| {
            array.as_any().downcast_ref::<StructArray>().map(|it| it.flatten().1.swap_remove(index))
        };
        self.path[1..].iter().try_fold(batch.columns().get(self.path[0])?.clone(), within)
    }
}

struct Table {
    batches: Batches,
    leaves: Vec<Leaf>,
    /// While the first rows are looked at, the batches that have them, since a stream cannot start again.
    seen: Option<Vec<RecordBatch>>,
    again: VecDeque<RecordBatch>,
    selected: Vec<usize>,
    /// Those columns in the present batch, and its rows that are still to come.
    arrays: Vec<ArrayRef>,
    left: std::ops::Range<usize>,
    /// The present rows, by leaf.
    values: Vec<Values>,
    /// The leaves in which NaN was taken for an empty cell, without that having been asked for.
    assumed: BTreeSet<usize>,
}

impl Table {
    fn new(batches: Batches) -> Result<(Self, Vec<usize>), ReadError> {
        let mut leaves = Vec::new();
        Leaf::find(batches.schema().fields(), ("", &[]), &mut leaves);
        if leaves.len() > MAX_COLUMNS {
            return Err(failed(format!("there are more than {MAX_COLUMNS} columns")));
        }
        let readable = (0..leaves.len()).filter(|&it| values::is_readable(leaves[it].field.data_type())).collect();
        let values = leaves.iter().map(|_| Values::default()).collect();
        let (seen, again, selected, arrays, left, assumed) = Default::default();
        Ok((Self { batches, leaves, seen, again, selected, arrays, left, values, assumed }, readable))
    }
}

pub(super) fn open(batches: Batches, search: &Search) -> Opened {
    let (mut table, readable) = Table::new(batches)?;
    let (names, units) = table.leaves.iter().map(|leaf| (leaf.name.clone(), leaf.unit().to_owned())).unzip();
    let mut head = Head { names, units, ..Head::default() };
    table.seen = Some(Vec::new());
    look_ahead(&mut table, &mut head, &readable, search)?;
    table.again = table.seen.take().unwrap_or_default().into();
    table.assumed.clear();
    Ok((head, Box::new(table)))
}

/// The columns that can be read. The text does not depend on how the rows are divided into batches.
pub(crate) fn as_csv(batches: Batches) -> Result<impl Read + Send, ReadError> {
    let (mut table, readable) = Table::new(batches)?;
    let mut file = tempfile::spooled_tempfile(16 << 20);
    let mut out = simd_csv::Writer::from_writer(&mut file);
    out.write_record(readable.iter().map(|&column| &table.leaves[column].name)).map_err(failed)?;
    table.select(&readable)?;
    while let count @ 1.. = table.advance(batch_rows(readable.len()))? {
        for row in 0..count {
            out.write_record(readable.iter().map(|&column| table.cell(column, row).text())).map_err(failed)?;
        }
    }
    out.flush()?;
    drop(out);
    Ok(file.rewind().map(|()| file)?)
}

impl Columns for Table {
    fn select(&mut self, columns: &[usize]) -> Result<(), ReadError> {
        let mut leaves = columns.iter().map(|&column| &self.leaves[column]);
        if let Some(Leaf { name, field, .. }) = leaves.find(|leaf| !values::is_readable(leaf.field.data_type())) {
            let (name, ty) = (quoted(name), field.data_type());
            return Err(ReadError::Other(format!("the column {name} is of the type {ty}, which is not read")));
        }
        (self.selected, self.left) = (columns.into(), 0..0);
        Ok(())
    }

    fn advance(&mut self, rows: usize) -> Result<usize, ReadError> {
        while self.left.is_empty() {
            let Some(batch) = self.again.pop_front().map(Ok).or_else(|| self.batches.next()) else { return Ok(0) };
            let batch = batch.map_err(failed)?;
            let arrays = self.selected.iter().map(|&column| self.leaves[column].array(&batch));
            self.arrays = arrays.collect::<Option<_>>().ok_or_else(|| failed("a batch lacks a column"))?;
            self.left = 0..batch.num_rows();
            self.seen.iter_mut().for_each(|seen| seen.push(batch.clone()));
        }
        let count = rows.min(self.left.len());
        for (&column, array) in self.selected.iter().zip(&self.arrays) {
            let (leaf, values) = (&self.leaves[column], &mut self.values[column]);
            *values = Values::new(&array.slice(self.left.start, count));
            if leaf.nan().is_some() && values.empty_nans() && leaf.nan() == Some("pandas") {
                self.assumed.insert(column);
            }
        }
        self.left.start += count;
        Ok(count)
    }

    #[inline]
    fn cell(&self, column: usize, row: usize) -> Cell<'_> {
        self.values[column].cell(row)
    }

    fn numbers(&self, column: usize) -> Option<Numbers<'_>> {
        self.values[column].numbers()
    }

    fn filled(&self, column: usize) -> Option<Cow<'_, [u32]>> {
        self.values[column].filled().map(Cow::Owned)
    }

    fn lend(&self, column: usize) -> Option<Bytes> {
        self.values[column].lend()
    }

    fn batch_rows(&self, _: usize) -> usize {
        let is_touched = |leaf: &&Leaf| *leaf.field.data_type() != DataType::Float64 || leaf.nan().is_some();
        let touched = self.selected.iter().map(|&column| &self.leaves[column]).filter(is_touched).count();
        batch_rows(touched.max(self.arrays.iter().filter(|array| array.null_count() > 0).count())).min(LENT_ROWS)
    }

    fn notes(&self) -> Vec<String> {
        let note = self.assumed.first().map(|&first| {
            let (name, others) = (quoted(&self.leaves[first].name), self.assumed.len() as u64 - 1);
            let others = if others > 0 { format!(" and {}", counted(others, "other column")) } else { String::new() };
            format!(
                "NaN in {name}{others} is taken as no sample, as pandas means it; say nan=\"missing\" if that is so, or nan=\"invalid\" for samples that cannot be believed"
            )
        });
        note.into_iter().collect()
    }
}
