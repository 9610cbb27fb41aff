//! Where a spacecraft stands: its sources, alarms, actions and problems.

use serde::{Deserialize, Serialize};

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
