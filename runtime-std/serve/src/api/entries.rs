//! The journal's entries, and how to ask for some.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A line of the journal.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Entry {
    /// It rises within one spacecraft's journal.
    pub id: i64,
    /// When it was made.
    pub wall: String,
    /// What it is.
    pub kind: Kind,
    /// It is one of the many events that a note on loss of signal stands for.
    pub folded: bool,
    /// One line for people.
    pub text: String,
    /// An event as `adpc run` writes it; an [`Action`](super::Action); a command with its `by`; a note's `topic`; or a difference, which
    /// is an event with `"only": "live"` or `"only": "candidate"`.
    pub detail: Value,
}

/// What an entry is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// An event of the live engine.
    Event,
    /// An event in stored or late data.
    Past,
    /// An event that only one of the policy and its candidate has.
    Difference,
    /// A change in an action's delivery.
    Action,
    /// An operator's command.
    Command,
    /// Something that happened to the service.
    Note,
}

/// Which entries are wanted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Query {
    /// The first ones after this id. Without it, the last ones.
    pub after: Option<i64>,
    /// Only those before this id.
    pub before: Option<i64>,
    /// Only of this kind.
    pub kind: Option<Kind>,
    /// Only about this monitor.
    pub monitor: Option<String>,
    /// Folded ones too.
    pub folded: bool,
    /// At most so many: 100 by default, and never more than 10,000.
    pub limit: Option<u32>,
}
