//! What operators see of the service and can ask of it. It is also the JSON of the HTTP API.
//!
//! A `wall` time is RFC 3339 in UTC. A `time` is the telemetry's, as text for people.

mod entries;
mod plot;
mod status;

use serde::{Deserialize, Serialize};

pub use self::entries::{Entry, Kind, Query};
pub use self::plot::{Bound, Plot, Series};
pub use self::status::{
    Action, ActionState, Alarm, Blind, Contact, Counters, LATENCY_BOUNDS, Problem, Shelf, SourceState, SourceStatus,
    Status,
};

/// The service, as a console uses it. Every call may wait for a moment.
pub trait Control: Send + Sync {
    /// The spacecraft that this instance serves.
    fn spacecraft(&self) -> Vec<String>;
    /// Where one stands.
    fn status(&self, spacecraft: &str) -> Result<Status, Refusal>;
    /// Carries out a command and journals it with who gave it. The result is a sentence for them.
    fn command(&self, spacecraft: &str, who: &str, command: Command) -> Result<String, Refusal>;
    /// Some entries of its journal, oldest first.
    fn entries(&self, spacecraft: &str, query: &Query) -> Result<Vec<Entry>, Refusal>;
    /// What a monitor read around one of its events, from the recording.
    fn plot(&self, spacecraft: &str, entry: i64) -> Result<Plot, Refusal>;
    /// Has each new entry that is not folded given to a listener, until it returns `false`. It must never wait.
    fn listen(&self, listener: Listener);
}

/// Takes a spacecraft's name and an entry.
pub type Listener = Box<dyn Fn(&str, &Entry) -> bool + Send + Sync>;

/// Why something was not done.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// There is no such spacecraft, monitor, action or entry.
    #[error("{0}")]
    NotFound(String),
    /// It cannot be done as things stand.
    #[error("{0}")]
    Invalid(String),
    /// The journal cannot be written, or the spacecraft's thread does not answer.
    #[error("{0}")]
    Unavailable(String),
}

/// What an operator can ask for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs)]
pub enum Command {
    /// Says that an alarm has been seen. One that is over then leaves the list.
    Acknowledge(Seen),
    /// The same for many, in one commit. It leaves those that have changed since they were seen.
    AcknowledgeMany {
        alarms: Vec<Seen>,
    },
    /// Moves a monitor's alarms out of the way for a time. It still detects and acts.
    Shelve {
        monitor: String,
        seconds: u64,
        reason: String,
    },
    Unshelve {
        monitor: String,
    },
    Reset {
        monitor: String,
    },
    Enable {
        monitor: String,
    },
    Disable {
        monitor: String,
    },
    /// Sends an action that is held.
    Approve {
        action: i64,
    },
    /// Closes an action that is held or waiting, without sending it.
    Reject {
        action: i64,
    },
    /// Runs an artefact in place of the present one, or beside it in shadow.
    #[serde(skip)]
    Deploy {
        artefact: Vec<u8>,
        shadow: bool,
    },
    /// Runs the candidate in place of the present policy. With a hash, only if that is the candidate's.
    Promote {
        hash: Option<String>,
    },
    /// Stops the candidate, on the same terms.
    Discard {
        hash: Option<String>,
    },
    /// Goes back to the policy before the last deployment. With a hash, only if that is [`Status::previous`].
    Rollback {
        hash: Option<String>,
    },
}

/// An alarm as an operator saw it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    /// Its monitor.
    pub monitor: String,
    /// It is the monitor's past alarm.
    #[serde(default)]
    pub past: bool,
    /// Its [`Alarm::entry`]. Without one, it is whichever alarm the monitor has now.
    pub entry: Option<i64>,
}
