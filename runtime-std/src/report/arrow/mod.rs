//! Events, traces and times as Arrow tables.

mod events;
mod texts;
mod traces;

use std::sync::Arc;

use arrow_array::types::{Float64Type, TimestampNanosecondType};
use arrow_array::{ArrayRef, Int64Array};
use arrow_schema::{DataType, Field, TimeUnit};
pub use events::EventsArrow;
pub use traces::traces_arrow;

use crate::Time;
use crate::telemetry::{Clock, Seconds};

/// Timestamps in nanoseconds and UTC for dates, and otherwise the doubles that are nearest to the seconds.
pub fn times_arrow(clock: Clock, times: &[Option<Time>]) -> ArrayRef {
    time_column(clock, times.iter().collect())
}

fn time_column(clock: Clock, times: Int64Array) -> ArrayRef {
    match clock {
        Clock::Dates => Arc::new(times.reinterpret_cast::<TimestampNanosecondType>().with_timezone("UTC")),
        Clock::Relative => Arc::new(times.unary::<_, Float64Type>(|time| Seconds(time).nearest())),
    }
}

fn time_field(clock: Clock) -> Field {
    let ty = match clock {
        Clock::Dates => DataType::Timestamp(TimeUnit::Nanosecond, Some("UTC".into())),
        Clock::Relative => DataType::Float64,
    };
    Field::new("time", ty, false)
}
