//! What a monitor read around an event.

use serde::Serialize;
use serde_json::Value;

/// What a monitor read around an event.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Plot {
    /// The event.
    pub event: Value,
    /// A limit's subject, or the sides of a rule's clauses.
    pub series: Vec<Series>,
}

/// One value over time.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Series {
    /// Its text in the policy.
    pub label: String,
    /// Its unit, if it has one.
    pub unit: String,
    /// For an enum or a `bool`: the name of each value.
    pub names: Vec<(f64, String)>,
    /// Seconds from the event, never falling. There are at most 2,000, which keep every extreme.
    pub times: Vec<f64>,
    /// The value from each of those times on, or `None` where it is unknown.
    pub values: Vec<Option<f64>>,
    /// The constants that it is compared with.
    pub bounds: Vec<Bound>,
}

/// A constant that a value is compared with.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Bound {
    /// The severity of its line.
    pub severity: String,
    /// The constant.
    pub value: f64,
}
