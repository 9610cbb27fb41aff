//! A checked policy: a typed dataflow graph, and monitors that read it. Units and constants are resolved.

use adp_embedded::monitor::{Level, Line, Response};
use adp_embedded::{Node, NodeId, Time, Value};
use adp_units::Unit;

use crate::Span;

/// A policy without errors.
#[derive(Debug, Default)]
pub struct Policy {
    /// The enums, as declared.
    pub enums: Vec<Enum>,
    /// The channels, as declared. A channel's index is also its node.
    pub channels: Vec<Channel>,
    /// The actions, as declared.
    pub actions: Vec<Action>,
    /// The graph, operands first. No two nodes are equal, and some may be unused.
    pub nodes: Vec<Node>,
    /// For each node, the first expression that gave it.
    pub origins: Vec<Span>,
    /// The monitors, as declared.
    pub monitors: Vec<Monitor>,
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
    /// What it carries.
    pub ty: Type,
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
    /// The number by which a board knows it.
    pub id: u32,
    /// Each parameter's name and type.
    pub parameters: Vec<(String, Type)>,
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
    /// Its bounds or conditions.
    pub conditions: Vec<Condition>,
    /// The severities that it names, rising.
    pub levels: Vec<Level>,
    /// Its responses, as written.
    pub calls: Vec<Call>,
}

/// An expression whose value can be shown.
#[derive(Clone, Debug)]
pub struct Term {
    /// Its node.
    pub node: NodeId,
    /// Its type.
    pub ty: Type,
    /// Its text.
    pub span: Span,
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
}
