//! A checked policy: a typed dataflow graph, and monitors that read it. Units and constants are resolved.

use adp_embedded::arbiter::Safeguards;
use adp_embedded::monitor::{Controls, Level, Line, Order, Reason, Response, Severity};
use adp_embedded::{Node, NodeId, Raw, Time, Value};
use adp_units::Unit;
use rustc_hash::FxHashMap;

use crate::{Code, Diagnostic, Span};

/// A policy without errors.
#[derive(Debug, Default)]
pub struct Policy {
    /// The enums, as declared.
    pub enums: Vec<Enum>,
    /// The channels, as declared.
    pub channels: Vec<Channel>,
    /// The actions, as declared.
    pub actions: Vec<Action>,
    /// The calls that have safeguards, each once.
    pub commands: Vec<Command>,
    /// The graph, operands first. No two nodes are equal, and some may be unused.
    pub nodes: Vec<Node>,
    /// For each node, the first expression that gave it.
    pub origins: Vec<Span>,
    /// The text of each node that has state, with parameters replaced by their arguments.
    pub texts: FxHashMap<NodeId, String>,
    /// The models, each after those that it reads.
    pub models: Vec<crate::model::Model>,
    /// The networks that their nodes refer to.
    pub networks: Vec<crate::model::Network>,
    /// The graphs that those refer to.
    pub graphs: Vec<std::sync::Arc<crate::onnx::Graph>>,
    /// The libraries of past cases.
    pub libraries: Vec<crate::model::Library>,
    /// The monitors, as declared.
    pub monitors: Vec<Monitor>,
    /// The tests of the policy's own file.
    pub tests: Vec<Test>,
    /// What is to be traced. No two have the same text.
    pub traces: Vec<Term>,
    /// What must never happen, as declared.
    pub assertions: Vec<Assertion>,
    /// How many enums, at the end of their list, only assertions need.
    pub assertion_enums: usize,
    /// The findings of a review that are to be let pass.
    pub allowances: Vec<Allowance>,
    /// For a review: a warning for each declaration in the policy's own file that nothing uses.
    pub unused: Vec<Diagnostic>,
}

/// An `assert`.
#[derive(Debug)]
pub struct Assertion {
    /// Its title, or else its text.
    pub title: String,
    /// Where it is written.
    pub span: Span,
    /// The actions that may not all be taken in one step, each with these arguments or with any.
    pub actions: Vec<(usize, Option<Vec<Value>>)>,
    /// With actions, they may not be taken while this is true or unknown. Without any, it may not be true.
    pub condition: Option<Term>,
    /// The condition as it is written, unless that is in a loop or a template, whose names mean nothing outside.
    pub source: Option<String>,
}

/// An `allow`.
#[derive(Clone, Debug)]
pub struct Allowance {
    /// What it allows.
    pub code: Code,
    /// Where it is written.
    pub span: Span,
    /// The text in which it allows that.
    pub regions: Vec<Span>,
    /// Whether that is a whole file, and not some declarations.
    pub is_file: bool,
}

impl Allowance {
    /// Whether it lets a finding pass: one in its file, or one that points to its declaration.
    pub fn covers(&self, finding: &Diagnostic) -> bool {
        let remarks = finding.labels.iter().map(|(span, _)| span).filter(|_| !self.is_file);
        finding.code == self.code
            && remarks.chain([&finding.span]).any(|span| self.regions.iter().any(|region| region.contains(*span)))
    }
}

/// The type of a value.
#[derive(Clone, Debug)]
pub enum Type {
    /// `bool`
    Bool,
    /// `int`
    Int,
    /// The enum with this index.
    Enum(usize),
    /// A quantity, or with no unit a `number`.
    Real(Unit),
}

/// An `enum`.
#[derive(Debug)]
pub struct Enum {
    /// Its name.
    pub name: String,
    /// Each variant's name and number.
    pub variants: Vec<(String, i64)>,
}

/// A `channel`.
#[derive(Debug)]
pub struct Channel {
    /// Its name.
    pub name: String,
    /// Its name in the declaration.
    pub span: Span,
    /// The node of its samples, whose `count` is the channel's index.
    pub node: NodeId,
    /// What those are. For a calibrated channel, that is counts.
    pub ty: Type,
    /// Its type on the wire.
    pub raw: Option<Raw>,
    /// The base in which a text file writes its whole numbers: 2, 8, 10 or 16.
    pub radix: Option<u8>,
    /// What its name stands for: the samples after calibration and the checks of validity.
    pub reading: Option<Term>,
    /// The ends of its `range` in the reading's type, and where that is written.
    pub range: Option<([Value; 2], Span)>,
    /// The packet that it arrives in.
    pub packet: Option<usize>,
    /// The text after `from`.
    pub from: Option<String>,
    /// The period after `every`.
    pub every: Option<Time>,
    /// When it goes stale.
    pub staleness: Staleness,
}

/// What a channel says about silence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staleness {
    /// Nothing, so it never goes stale, and only the simplest monitors may read it.
    Unsaid,
    /// `stale never`
    Never,
    /// `stale after`, or three periods.
    After(Time),
}

/// An `action`.
#[derive(Debug)]
pub struct Action {
    /// Its name.
    pub name: String,
    /// Its name in the declaration.
    pub span: Span,
    /// The number by which a board knows it.
    pub id: u32,
    /// Each parameter's name and type.
    pub parameters: Vec<(String, Type)>,
}

/// An action with its arguments, and its safeguards.
#[derive(Debug)]
pub struct Command {
    /// What the arbiter checks.
    pub safeguards: Safeguards,
    /// The text of what it requires.
    pub requires: String,
    /// Whether it is declared `irreversible`.
    pub irreversible: bool,
    /// The higher goes first.
    pub priority: i64,
    /// The commands that it may not be taken with in one step.
    pub conflicts: Vec<u32>,
}

/// A `limit` or a `rule`.
#[derive(Debug)]
pub struct Monitor {
    /// Its name.
    pub name: String,
    /// Its name in the declaration.
    pub span: Span,
    /// Its doc comment.
    pub doc: String,
    /// What a limit judges.
    pub subject: Option<Term>,
    /// The conditions of a limit's `when` blocks.
    pub guards: Vec<Term>,
    /// Whether it has an `otherwise`, even an empty one.
    pub has_otherwise: bool,
    /// Its bounds or conditions.
    pub conditions: Vec<Condition>,
    /// The severities that it names, rising.
    pub levels: Vec<Level>,
    /// Its responses, as written.
    pub calls: Vec<Call>,
    /// What can keep it from alarming or acting.
    pub controls: Controls,
    /// The text of what inhibits it.
    pub inhibit: String,
    /// What goes with its alarms.
    pub triage: Triage,
}

/// What helps an operator with a monitor's alarms.
#[derive(Debug)]
pub struct Triage {
    /// For each severity, if any has advice: what to do immediately, in the short term and in the long term.
    pub advice: Vec<(Severity, [String; 3])>,
    /// The index of the library that its alarms are compared with.
    pub library: Option<u32>,
}

/// An expression whose value can be shown.
#[derive(Clone, Debug)]
pub struct Term {
    /// Its node.
    pub node: NodeId,
    /// Its type.
    pub ty: Type,
    /// Where it is written.
    pub span: Span,
    /// Its text on one line, with parameters replaced by their arguments.
    pub text: String,
}

/// One line of a monitor.
#[derive(Debug)]
pub struct Condition {
    /// What the engines test.
    pub line: Line,
    /// Its text.
    pub span: Span,
    /// A limit's bound, in the subject's unit.
    pub bound: Option<Bound>,
    /// The first comparisons and other simple truths of a rule's condition.
    pub clauses: Vec<Clause>,
}

/// A bound as it was written, after conversion.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// Against one constant.
    Compare(Comparison, Value),
    /// `outside a .. b`
    Outside(Value, Value),
    /// `inside a .. b`
    Inside(Value, Value),
}

/// A part of a condition that explains an alarm.
#[derive(Clone, Debug)]
pub struct Clause {
    /// The node of the whole clause.
    pub truth: NodeId,
    /// The value of it that pushes the condition towards true.
    pub supports_when: bool,
    /// Its left side, or all of it if it is no comparison.
    pub left: Term,
    /// The rest of a comparison.
    pub right: Option<(Comparison, Term)>,
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

impl Comparison {
    /// All of them.
    pub const ALL: [Self; 6] = [Self::Less, Self::AtMost, Self::Greater, Self::AtLeast, Self::Equal, Self::Unequal];

    /// How it is written.
    pub fn symbol(self) -> &'static str {
        ["<", "<=", ">", ">=", "==", "!="][self as usize]
    }

    /// The comparison that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        [Self::AtLeast, Self::Greater, Self::AtMost, Self::Less, Self::Unequal, Self::Equal][self as usize]
    }

    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        [Self::Greater, Self::AtLeast, Self::Less, Self::AtMost, Self::Equal, Self::Unequal][self as usize]
    }

    /// Whether it asks which side is larger.
    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::Unequal)
    }
}

/// `on S do action(args)`
#[derive(Debug)]
pub struct Call {
    /// When it fires.
    pub response: Response,
    /// The index of the action.
    pub action: usize,
    /// The arguments, in their parameters' units.
    pub args: Vec<Value>,
    /// The index of its command, if that has safeguards.
    pub command: Option<u32>,
    /// Where it is written.
    pub span: Span,
}

/// A `test`.
#[derive(Debug)]
pub struct Test {
    /// Its title.
    pub name: String,
    /// Its title in the source.
    pub span: Span,
    /// The recording to replay, as it is written, instead of frames.
    pub replay: Option<(String, Span)>,
    /// Each frame's time, and its samples by channel.
    pub frames: Vec<(Time, Vec<(u32, Value)>)>,
    /// The operator's orders, each with its time and its monitor.
    pub orders: Vec<(Time, u32, Order)>,
    /// What must happen.
    pub expectations: Vec<Expectation>,
}

/// An `expect` line.
#[derive(Debug)]
pub struct Expectation {
    /// The events that it is about.
    pub pattern: Pattern,
    /// The earliest and the latest time that they may have.
    pub times: std::ops::RangeInclusive<Time>,
    /// Exactly how many there must be, if it says.
    pub count: Option<usize>,
    /// Where it is written.
    pub span: Span,
}

/// A kind of event.
#[derive(Debug)]
pub enum Pattern {
    /// A monitor's state becomes this.
    State(usize, Option<Severity>),
    /// A monitor has an event of this kind, such as `blind`.
    Kind(usize, String),
    /// An action is taken with these arguments.
    Taken(usize, Vec<Value>),
    /// It is withheld, for any reason or for this one.
    Withheld(usize, Vec<Value>, Option<Reason>),
}
