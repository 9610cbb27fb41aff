//! Some rows of one Arrow column, as cells.

use adp_engine::simd::wide;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, LargeStringArray, StringArray, StringViewArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, TimeUnit};
use bytes::Bytes;

use crate::clock::SECOND;
use crate::table::Cell;
use crate::table::time_column::Numbers;

const DAY: i64 = 86_400 * SECOND as i64;

#[derive(Default)]
pub struct Values {
    nulls: Option<NullBuffer>,
    kind: Kind,
}

#[derive(Default)]
enum Kind {
    #[default]
    Nothing,
    Reals(ScalarBuffer<f64>),
    Ints(ScalarBuffer<i64>),
    Unsigned(ScalarBuffer<u64>),
    /// With the nanoseconds that each counts.
    Times(ScalarBuffer<i64>, i64),
    Spans(ScalarBuffer<i64>, i64),
    Texts(StringArray),
    LongTexts(LargeStringArray),
    TextViews(StringViewArray),
    Decimals(Vec<String>),
    TimesOfDay(Vec<String>),
    /// Places in a dictionary, which may be far longer than these rows.
    Keys(Vec<i32>, Box<Values>),
}

pub fn is_readable(ty: &DataType) -> bool {
    match ty {
        DataType::Dictionary(_, values) => is_readable(values),
        DataType::Null | DataType::Boolean | DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => true,
        DataType::Interval(_) => false,
        _ => ty.is_primitive(),
    }
}

fn nanoseconds(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

/// The integers that a type of 32 or 64 bits is stored as.
fn counts(array: &ArrayRef) -> ScalarBuffer<i64> {
    let data = array.to_data();
    match array.data_type().primitive_width() {
        Some(4) => data.buffer::<i32>(0)[..data.len()].iter().map(|&it| it.into()).collect(),
        _ => ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len()),
    }
}

fn each<T: ArrowPrimitiveType, U, C: FromIterator<U>>(array: &ArrayRef, convert: impl Fn(T::Native) -> U) -> C {
    array.as_primitive::<T>().values().iter().map(|&value| convert(value)).collect()
}

fn decimals<T: DecimalType<Native: std::fmt::Display>>(array: &ArrayRef, scale: i8) -> Kind {
    Kind::Decimals(each::<T, _, _>(array, |digits| format!("{digits}e{}", -i32::from(scale))))
}

impl Values {
    pub fn new(array: &ArrayRef) -> Self {
        let kind = match array.data_type() {
            DataType::Float64 => Kind::Reals(array.as_primitive::<Float64Type>().values().clone()),
            DataType::Float32 => Kind::Reals(each::<Float32Type, _, _>(array, f64::from)),
            DataType::Float16 => Kind::Reals(each::<Float16Type, _, _>(array, f64::from)),
            DataType::Int64 | DataType::Int32 => Kind::Ints(counts(array)),
            DataType::Int16 => Kind::Ints(each::<Int16Type, _, _>(array, i64::from)),
            DataType::Int8 => Kind::Ints(each::<Int8Type, _, _>(array, i64::from)),
            DataType::UInt64 => Kind::Unsigned(array.as_primitive::<UInt64Type>().values().clone()),
            DataType::UInt32 => Kind::Ints(each::<UInt32Type, _, _>(array, i64::from)),
            DataType::UInt16 => Kind::Ints(each::<UInt16Type, _, _>(array, i64::from)),
            DataType::UInt8 => Kind::Ints(each::<UInt8Type, _, _>(array, i64::from)),
            DataType::Timestamp(unit, _) => Kind::Times(counts(array), nanoseconds(unit)),
            DataType::Date32 => Kind::Times(counts(array), DAY),
            DataType::Date64 => Kind::Times(counts(array), 1_000_000),
            DataType::Duration(unit) => Kind::Spans(counts(array), nanoseconds(unit)),
            DataType::Time32(unit) | DataType::Time64(unit) => {
                let text = |count: &i64| {
                    let (time, second) = (count.saturating_mul(nanoseconds(unit)), SECOND as i64);
                    let (seconds, fraction) = (time / second, time % second);
                    format!("{:02}:{:02}:{:02}.{fraction:09}", seconds / 3600, seconds / 60 % 60, seconds % 60)
                };
                Kind::TimesOfDay(counts(array).iter().map(text).collect())
            }
            &DataType::Decimal32(_, scale) => decimals::<Decimal32Type>(array, scale),
            &DataType::Decimal64(_, scale) => decimals::<Decimal64Type>(array, scale),
            &DataType::Decimal128(_, scale) => decimals::<Decimal128Type>(array, scale),
            &DataType::Decimal256(_, scale) => decimals::<Decimal256Type>(array, scale),
            DataType::Boolean => Kind::Ints(array.as_boolean().values().iter().map(i64::from).collect()),
            DataType::Utf8 => Kind::Texts(array.as_string().clone()),
            DataType::LargeUtf8 => Kind::LongTexts(array.as_string().clone()),
            DataType::Utf8View => Kind::TextViews(array.as_string_view().clone()),
            _ => match array.as_any_dictionary_opt().filter(|it| !it.values().is_empty()) {
                Some(dictionary) => {
                    let keys = dictionary.normalized_keys().into_iter().map(|key| key as i32);
                    Kind::Keys(keys.collect(), Self::new(dictionary.values()).into())
                }
                None => Kind::Nothing,
            },
        };
        Self { nulls: array.nulls().filter(|nulls| nulls.null_count() > 0).cloned(), kind }
    }

    /// Makes each NaN an empty cell, and tells whether there was one.
    pub fn empty_nans(&mut self) -> bool {
        let Kind::Reals(reals) = &self.kind else { return false };
        let has_nan = wide(
            #[inline(always)]
            || reals.iter().fold(0, |any, real| any | u64::from(real.is_nan())) != 0,
        );
        if has_nan {
            let numbers = NullBuffer::new(BooleanBuffer::collect_bool(reals.len(), |row| !reals[row].is_nan()));
            self.nulls = NullBuffer::union(self.nulls.as_ref(), Some(&numbers));
        }
        has_nan
    }

    #[inline]
    pub fn cell(&self, row: usize) -> Cell<'_> {
        fn text(text: &str) -> Cell<'_> {
            Cell::Text(text.as_bytes().trim_ascii())
        }
        match &self.kind {
            _ if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => Cell::Empty,
            Kind::Nothing => Cell::Empty,
            Kind::Reals(reals) => Cell::Real(reals[row]),
            Kind::Ints(ints) => Cell::Int(ints[row].into()),
            Kind::Unsigned(ints) => Cell::Int(ints[row].into()),
            Kind::Times(counts, unit) => Cell::Time(i128::from(counts[row]) * i128::from(*unit)),
            Kind::Spans(counts, unit) => Cell::Span(i128::from(counts[row]) * i128::from(*unit)),
            Kind::Texts(texts) => text(texts.value(row)),
            Kind::LongTexts(texts) => text(texts.value(row)),
            Kind::TextViews(texts) => text(texts.value(row)),
            Kind::Decimals(texts) => Cell::Number(texts[row].as_bytes()),
            Kind::TimesOfDay(texts) => text(&texts[row]),
            Kind::Keys(keys, values) => values.cell(keys[row] as usize),
        }
    }

    pub fn numbers(&self) -> Option<Numbers<'_>> {
        match &self.kind {
            Kind::Reals(reals) => Some(Numbers::Reals(reals)),
            Kind::Ints(ints) => Some(Numbers::Ints(ints)),
            Kind::Times(counts, unit) => Some(Numbers::Times(counts, *unit)),
            Kind::Spans(counts, unit) => Some(Numbers::Spans(counts, *unit)),
            Kind::Keys(keys, _) => Some(Numbers::Keys(keys)),
            _ => None,
        }
    }

    pub fn filled(&self) -> Option<Vec<u32>> {
        self.nulls.as_ref().map(|nulls| nulls.valid_indices().map(|row| row as u32).collect())
    }

    pub fn lend(&self) -> Option<Bytes> {
        if let (Kind::Reals(reals), None) = (&self.kind, &self.nulls) {
            Some(reals.inner().clone().into())
        } else {
            None
        }
    }
}
