//! What operators see of the service and can ask of it. It is also the JSON of the HTTP API.
//!
//! A `wall` time is RFC 3339 in UTC. A `time` is the telemetry's, as text for people.

use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    /// An event as `adpc run` writes it; an [`Action`]; a command with its `by`; a note's `topic`; or a difference, which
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

/// Where a spacecraft stands.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Status {
    /// Its name.
    pub name: String,
    /// The hash of the policy that runs.
    pub policy: String,
    /// The hash of the one that a rollback would bring back.
    pub previous: Option<String>,
    /// The hash of the candidate in shadow.
    pub candidate: Option<String>,
    /// How many events have differed since the candidate started.
    pub differences: u64,
    /// Its live source, and then its source of dumps if it has one.
    pub sources: Vec<SourceStatus>,
    /// Whether live telemetry is coming.
    pub contact: Contact,
    /// The seconds since some last came.
    pub silent_for: Option<f64>,
    /// The live engine's time.
    pub time: Option<String>,
    /// How many monitors the policy has.
    pub monitors: usize,
    /// The alarms that stand or are not acknowledged, the most severe first.
    pub alarms: Vec<Alarm>,
    /// How many monitors are blind, by loss of signal or not.
    pub blind_count: usize,
    /// The first 200 of those that loss of signal does not explain.
    pub blind: Vec<Blind>,
    /// The monitors that an operator has switched off, or not yet on.
    pub disabled: Vec<String>,
    /// The monitors that their root causes silence.
    pub inhibited: Vec<String>,
    /// The shelves, also of monitors that have no alarm now.
    pub shelves: Vec<Shelf>,
    /// The actions that are not yet closed.
    pub actions: Vec<Action>,
    /// What is wrong with the service now, or was within the last minutes.
    pub problems: Vec<Problem>,
    /// Totals since the process started.
    pub counters: Counters,
}

/// Where a source stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SourceStatus {
    /// Its address, without secrets.
    pub url: String,
    /// Its state.
    pub state: SourceState,
    /// Why it is down or standing by.
    pub detail: String,
}

/// The state of a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum SourceState {
    #[default]
    Starting,
    CatchingUp,
    Up,
    Down,
    /// Another instance serves the spacecraft.
    Standby,
}

/// Whether live telemetry is coming.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Contact {
    /// None has ever come.
    #[default]
    Never,
    /// It is.
    Yes,
    /// It is not, for no longer than is expected between passes.
    Between,
    /// It is not, and it should be.
    Lost,
}

/// An alarm that stands, or that nobody has acknowledged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alarm {
    /// Its monitor.
    pub monitor: String,
    /// It was found in stored or late data.
    pub past: bool,
    /// The monitor's state now, which may be `nominal` again.
    pub state: String,
    /// The highest severity since it was last acknowledged.
    pub worst: String,
    /// When it reached that.
    pub time: String,
    /// The entry of that event.
    pub entry: i64,
    /// The values and the bound that caused it.
    pub why: String,
    /// The monitor's doc comment.
    pub doc: String,
    /// The advice and the past cases for that event: a label and a text for each line.
    #[serde(default)]
    pub triage: Vec<[String; 2]>,
    /// The monitor latches, so it may need a reset.
    pub latches: bool,
    /// The monitor cannot tell now.
    pub blind: bool,
    /// Who acknowledged it.
    pub acknowledged_by: Option<String>,
    /// Its monitor is shelved.
    pub shelved: bool,
    /// Its monitor runs in shadow, and takes no action.
    #[serde(default)]
    pub shadow: bool,
}

/// A monitor that cannot tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Blind {
    /// Its name.
    pub monitor: String,
    /// What it lacks.
    pub why: String,
    /// Whether it has ever been able to tell.
    pub has_seen: bool,
}

/// A monitor whose alarms are out of the way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Shelf {
    pub monitor: String,
    pub by: String,
    pub reason: String,
    /// A wall time.
    pub until: String,
}

/// An action on its way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Action {
    /// The id of its event's entry.
    pub id: i64,
    /// Its idempotency key.
    pub key: String,
    /// The action with its arguments, such as `cut_power(0)`.
    pub command: String,
    /// The monitor that asked.
    pub monitor: String,
    /// When it asked.
    pub time: String,
    /// It cannot be undone.
    pub irreversible: bool,
    /// Where it stands.
    pub state: ActionState,
    /// Why, or what its target said.
    pub why: String,
    /// How many attempts have been started.
    pub attempts: u32,
}

/// Where an action stands. The first three are open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ActionState {
    /// For its turn, for contact, or for its next attempt.
    Waiting,
    /// For an operator.
    Held,
    /// An attempt is under way.
    Sending,
    /// Its target took it.
    Done,
    /// Its attempts are used up, or its target refused it.
    Failed,
    /// It was not sent in time.
    Expired,
    /// It was not sent: its data was old, its cause is over, or it is bound to nothing.
    Withheld,
    /// An operator closed it.
    Rejected,
}

/// Something wrong with the service.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// A word for its kind, such as `journal`, `input` or `delivery`.
    pub topic: String,
    /// The latest case.
    pub text: String,
    /// How many cases there have been.
    pub count: u64,
    /// The wall time of the latest.
    pub wall: String,
    /// While it lasts, the spacecraft is not protected as it should be, and health fails.
    pub is_serious: bool,
}

/// The upper bounds of the buckets of [`Counters::latency`], in seconds.
pub const LATENCY_BOUNDS: [f64; 10] = [0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 1.0, f64::INFINITY];

/// Totals since the process started.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Counters {
    /// Samples that were decoded.
    pub samples: u64,
    /// Rows that went to the live engine.
    pub live_rows: u64,
    /// Rows that went to the engine for the past.
    pub past_rows: u64,
    /// Rows that were dropped for a wild time.
    pub wild_rows: u64,
    /// Lines, cells and packets that could not be used.
    pub bad_input: u64,
    /// Events, live and past.
    pub events: u64,
    /// Actions that their targets took.
    pub actions_done: u64,
    /// Actions that failed or expired.
    pub actions_failed: u64,
    /// Actions that were withheld.
    pub actions_withheld: u64,
    /// Commits that failed.
    pub journal_failures: u64,
    /// Live alarms, by the time from leaving the reorder window to being journalled. Each is in one bucket.
    pub latency: [u64; LATENCY_BOUNDS.len()],
    /// The sum of those times, in seconds.
    pub latency_sum: f64,
}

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
