//! The ground's own clock.

use std::time::Duration;

use adp_runtime::Time;
use adp_runtime::telemetry::Clock;
pub use adp_runtime::telemetry::now;

pub const SECOND: Time = 1_000_000_000;
const MILLISECOND: Time = SECOND / 1000;

pub fn nanoseconds(span: Duration) -> Time {
    span.as_nanos().try_into().unwrap_or(Time::MAX)
}

pub fn duration(span: Time) -> Duration {
    Duration::from_nanos(span.max(0) as u64)
}

pub fn show(wall: Time) -> String {
    Clock::Dates.show(wall - wall % MILLISECOND).to_string()
}

/// A length of time, roughly, for people.
pub fn span(span: Time) -> String {
    let seconds = span as f64 / SECOND as f64;
    let units = [(86_400.0, "days"), (3600.0, "h"), (60.0, "min")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2.0 * size).unwrap_or((1.0, "s"));
    format!("{} {unit}", (seconds / size * 10.0).round() / 10.0)
}
