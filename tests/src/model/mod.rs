//! A second, slow statement of the language, which shares no code with the product.
//!
//! [`generate`] makes a random well-typed policy, as a model and as text; [`telemetry`] makes rows for it; and
//! [`evaluate`] says what events the two must give.

#![allow(missing_docs)]

pub mod evaluate;
pub mod fitted;
pub mod generate;
pub mod telemetry;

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
    /// `act(n)` has no safeguards; these are those of `safe0(n)`, `safe1(n)` and so on.
    pub actions: Vec<Action>,
    pub text: String,
    /// Whether it has a window that a table cannot hold.
    pub ground_only: bool,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    pub text: String,
    /// The channels whose samples it has, as bits.
    pub channels: u32,
    /// The channels whose staleness it has. Bit 16 + n is the gate of channel n.
    pub stalers: u32,
    /// It is the samples of a channel whose name stands for something made of them.
    pub is_hidden: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Channel,
    Constant(Value),
    Unary(&'static str, usize),
    Binary(&'static str, usize, usize),
    If(usize, usize, usize),
    /// Half of a raw integer.
    Calibrated(usize),
    /// A value at each sample of a channel, if it is within a range and a condition holds.
    Gate {
        value: usize,
        channel: usize,
        range: (f64, f64),
        valid: Option<usize>,
    },
    Followed(usize, usize, i64),
    /// Within so many ticks, and at most so many.
    Count(usize, i64, usize),
    /// Whether a monitor's state is at least a severity; or without one, whether it is blind.
    Monitor(usize, Option<usize>),
    /// `held`, `once`, `since` or `ewma`, and its ticks.
    Timed(&'static str, usize, i64),
    Window {
        function: &'static str,
        operand: usize,
        ticks: Option<i64>,
        most: Option<usize>,
    },
}

#[derive(Clone, Debug, Default)]
pub struct Monitor {
    pub name: String,
    /// It is stepped once this many expressions have been.
    pub after: usize,
    pub subject: Option<usize>,
    pub guards: Vec<usize>,
    pub lines: Vec<Line>,
    /// These are by severity.
    pub hysteresis: [f64; 5],
    pub persist: [Wait; 5],
    pub clear: [Wait; 5],
    pub latch: [bool; 5],
    pub responses: Vec<Response>,
    pub inhibit: Option<usize>,
    pub shadow: bool,
    pub disabled: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Response {
    /// `raised`, `released`, `nominal` or `blind`.
    pub on: &'static str,
    pub severity: usize,
    pub delay: i64,
    /// `None` is `act`.
    pub action: Option<usize>,
    pub argument: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Action {
    pub requires: Option<usize>,
    pub cooldown: i64,
    /// How many in how many ticks.
    pub budget: Option<(usize, i64)>,
    pub irreversible: bool,
    pub priority: i64,
    /// Another action, and whether only with the same argument.
    pub conflict: Option<(usize, bool)>,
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
    /// A comparison with an expression.
    Follows(&'static str, usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Wait {
    Ticks(i64),
    /// How many, of which expression.
    Samples(u32, usize),
}

impl Default for Wait {
    fn default() -> Self {
        Self::Ticks(0)
    }
}

/// A tick, a monitor, and `enable`, `disable` or `reset`.
pub type Order = (i64, usize, &'static str);

/// A tick, and samples by channel. `None` is an invalid sample.
pub type Row = (i64, Vec<(usize, Option<Value>)>);

/// Whether a test must have met enough cases to mean something. Seeds that are chosen, to rerun a failure, may be too few.
pub fn has_default_seeds() -> bool {
    std::env::var_os("ADP_SEEDS").is_none()
}

/// The seeds to try: `ADP_SEEDS=START..END`, or else these.
pub fn seeds(default: std::ops::Range<u64>) -> std::ops::Range<u64> {
    std::env::var("ADP_SEEDS").map_or(default, |text| {
        let (start, end) = text.split_once("..").expect("ADP_SEEDS is START..END");
        start.parse().unwrap()..end.parse().unwrap()
    })
}
