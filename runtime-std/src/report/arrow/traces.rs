//! Traces as a table.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use adp_program::{Enum, Program, Type};
use arrow_array::builder::GenericStringBuilder;
use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, OffsetSizeTrait, RecordBatch};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer};
use arrow_schema::{Field, Schema};

use super::{time_column, time_field};
use crate::report::traces::name;
use crate::telemetry::Clock;
use crate::{Trace, Traces, Value};

/// `time`, and a column for each traced term, whose field has its `unit` as metadata.
///
/// A real is null where it has no point, and NaN where it is unknown. Other types have no NaN, so each row has the value
/// that stands, and null always means unknown. An enum's column is large utf8 if its names could pass 2 GiB.
pub fn traces_arrow(program: &Program, clock: Clock, traces: &Traces) -> RecordBatch {
    let (rows, none) = (traces.times.len(), Trace::default());
    let (mut fields, mut columns) = (vec![time_field(clock)], vec![time_column(clock, traces.times.clone().into())]);
    for (index, term) in program.traces.iter().enumerate() {
        let trace = traces.columns.get(index).unwrap_or(&none);
        let column: ArrayRef = match &term.ty {
            Type::Real(_) => Arc::new(reals(trace, rows)),
            Type::Int => Arc::new(standing(trace, rows).map(Value::as_int).collect::<Int64Array>()),
            Type::Bool => Arc::new(standing(trace, rows).map(Value::as_truth).collect::<BooleanArray>()),
            Type::Enum(index) => {
                let own = &program.enums[*index as usize];
                let bytes: usize = standing(trace, rows).filter_map(|it| Some(variant(own, it)?.len())).sum();
                (if i32::try_from(bytes).is_ok() { names::<i32> } else { names::<i64> })(own, trace, rows)
            }
        };
        let unit = match &term.ty {
            Type::Real(unit) if !unit.is_empty() => HashMap::from([("unit".to_owned(), unit.clone())]),
            _ => HashMap::new(),
        };
        fields.push(Field::new(name(term), column.data_type().clone(), true).with_metadata(unit));
        columns.push(column);
    }
    RecordBatch::try_new(Arc::new(Schema::new(fields)), columns).expect("the columns fit the schema")
}

fn reals(trace: &Trace, rows: usize) -> Float64Array {
    // The engine leaves a NaN's payload as it comes, and nothing may see that.
    let plain = |real: &f64| if real.is_nan() { f64::NAN } else { *real };
    if trace.rows.len() == rows {
        return Float64Array::from_iter_values(trace.reals.iter().map(plain));
    }
    let (mut reals, mut has_point) = (vec![f64::NAN; rows], BooleanBufferBuilder::new(rows));
    has_point.append_n(rows, false);
    for (&row, real) in trace.rows.iter().zip(&trace.reals) {
        reals[row as usize] = plain(real);
        has_point.set_bit(row as usize, true);
    }
    Float64Array::new(reals.into(), Some(NullBuffer::new(has_point.finish())))
}

/// For each row, the value of the term's latest point.
fn standing(trace: &Trace, rows: usize) -> impl Iterator<Item = Value> {
    let (mut value, mut point) = (trace.before(), 0);
    (0..rows).map(move |row| {
        if trace.rows.get(point) == Some(&(row as u32)) {
            (value, point) = (trace.value(point), point + 1);
        }
        value
    })
}

/// A known value's name, or else its number.
fn variant(own: &Enum, value: Value) -> Option<Cow<'_, str>> {
    let number = value.is_known().then(|| value.as_real())?;
    Some(own.variant(number).map_or_else(|| number.to_string().into(), Cow::from))
}

fn names<Offset: OffsetSizeTrait>(own: &Enum, trace: &Trace, rows: usize) -> ArrayRef {
    let mut names = GenericStringBuilder::<Offset>::with_capacity(rows, 0);
    standing(trace, rows).for_each(|value| names.append_option(variant(own, value)));
    Arc::new(names.finish())
}
