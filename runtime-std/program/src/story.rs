//! The words that explain a monitor's events.

use adp_embedded::NodeId;
use serde::{Deserialize, Serialize};

use crate::{Advice, Type};

/// The words that explain a monitor's events. No engine reads them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Story {
    /// Its doc comment.
    pub doc: String,
    /// The import in which it is written; empty for the policy's own file.
    pub source_file: String,
    /// The source line of its declaration.
    pub source_line: u32,
    /// A limit's subject.
    pub subject: Option<Term>,
    /// The text of what inhibits it.
    pub inhibit: String,
    /// The text of each guard.
    pub guards: Vec<String>,
    /// One for each of [`Monitor::lines`](crate::Monitor::lines).
    pub lines: Vec<LineStory>,
    /// The text of each of [`Monitor::causes`](crate::Monitor::causes); empty for a channel, and for what only its library reads.
    pub causes: Vec<String>,
    /// For each severity that has any.
    pub advice: Vec<Advice>,
    /// The index of the library that its alarms are compared with.
    pub library: Option<u32>,
}

/// The words for one bound or condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineStory {
    /// Where it stands in the source.
    pub source_line: u32,
    /// A limit's bound in its subject's unit, such as `> 250 mA`.
    pub bound: String,
    /// The parts of a rule's condition.
    pub clauses: Vec<Clause>,
}

/// A comparison, or another simple truth, in a condition.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause {
    /// The node of the whole clause.
    pub truth: NodeId,
    /// The value of it that pushes the condition towards true.
    pub supports_when: bool,
    /// Its left side, or all of it.
    pub left: Term,
    /// The operator that stands between the sides when the clause is false and when it is true, and the right side.
    pub right: Option<([String; 2], Term)>,
}

/// An expression whose value can be shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// Its node.
    pub node: NodeId,
    /// Its type.
    pub ty: Type,
    /// Its source text.
    pub text: String,
}
