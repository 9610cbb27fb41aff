//! A second, slow statement of the language, which shares no code with the product.
//!
//! [`generate`] makes a random well-typed policy, as a model and as text; [`telemetry`] makes rows for it; and
//! [`evaluate`] says what events the two must give.

#![allow(missing_docs)]

pub mod evaluate;
pub mod generate;
pub mod telemetry;
mod windows;

/// Every time and duration is a whole number of these, in nanoseconds.
pub const TICK: i64 = 250_000_000;

pub const SEVERITIES: [&str; 5] = ["watch", "warning", "distress", "critical", "severe"];
pub const MODES: [&str; 3] = ["OFF", "IDLE", "ON"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    /// With its unit. One that starts with `m` is a thousandth of the same without.
    Real(&'static str),
    Int,
    Bool,
    Mode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    Real(f64),
    /// Also a mode.
    Int(i64),
    Bool(bool),
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// Each channel's ticks to go stale. A channel's index is also its expression's.
    pub timeouts: Vec<Option<i64>>,
    /// Operands come first.
    pub exprs: Vec<Expr>,
    pub monitors: Vec<Monitor>,
    pub text: String,
    /// Whether it has a window that a table cannot hold.
    pub ground_only: bool,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    pub text: String,
    /// The channels under it, as bits.
    pub channels: u32,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Channel,
    Constant(Value),
    /// `-`, `not`, `abs`, `known`, `stale`, `prev`, `delta`, `rate` or `changed`.
    Unary(&'static str, usize),
    Binary(&'static str, usize, usize),
    /// `held` or `once`, and its ticks.
    Timed(&'static str, usize, i64),
    Window {
        function: &'static str,
        operand: usize,
        ticks: Option<i64>,
        most: Option<usize>,
    },
}

#[derive(Clone, Debug)]
pub struct Monitor {
    pub subject: Option<usize>,
    pub guards: Vec<usize>,
    pub lines: Vec<Line>,
    pub hysteresis: f64,
    pub persist: Wait,
    pub clear: Wait,
    /// The severity or nominal, and the delay in ticks. The n-th calls `act(n)`.
    pub responses: Vec<(Option<usize>, i64)>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub severity: usize,
    /// The index of its `when`; one more than the last is `otherwise`.
    pub block: Option<usize>,
    pub test: Test,
}

#[derive(Clone, Debug)]
pub enum Test {
    When(usize),
    /// A comparison, `inside` or `outside`. Only the last two use the second edge.
    Bound(&'static str, f64, f64),
}

#[derive(Clone, Copy, Debug)]
pub enum Wait {
    Ticks(i64),
    /// How many, of which expression.
    Samples(u32, usize),
}

/// A tick, and samples by channel. `None` is an invalid sample.
pub type Row = (i64, Vec<(usize, Option<Value>)>);
