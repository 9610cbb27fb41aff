//! What a board says.

use adp_embedded::Time;
use adp_embedded::monitor::{self, Severity};
use serde::{Deserialize, Serialize};

use super::frame::{self, Frame};
use crate::image::ImageError;
use crate::{Event, Notice, Samples};

/// A report with its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message<'a> {
    /// It starts at 0 with each boot, wraps, and counts dropped reports too, so a gap shows a loss.
    pub sequence: u16,
    /// What is said.
    #[serde(borrow)]
    pub report: Report<'a>,
}

impl<'a> Message<'a> {
    /// Its frame, unless it is too long for one.
    pub fn encode(&self) -> Option<Frame> {
        frame::encode(self, None)
    }

    /// Reads the payload of a frame.
    pub fn decode(payload: &'a [u8]) -> Option<Self> {
        postcard::take_from_bytes(payload).ok().filter(|(_, rest)| rest.is_empty()).map(|(message, _)| message)
    }
}

/// What is said. Times are board time: nanoseconds that the board has run, over all its boots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, clippy::large_enum_variant)]
#[serde(bound(deserialize = "'de: 'a"))]
pub enum Report<'a> {
    /// The request with this counter is done, or was refused.
    Answer { counter: u64, outcome: Result<(), Refusal> },
    /// Asked for, or the heartbeat.
    Status(Status),
    /// A byte for each monitor from `first`, for [`monitor_status`].
    Monitors { first: u16, states: &'a [u8] },
    /// The upload.
    Progress(Progress<'a>),
    /// A block for [`crate::log::Block::decode`].
    Log(&'a [u8]),
    /// A monitor changed.
    Event { time: Time, event: Event },
    /// What the action of the event before is, for a receiver that does not have the policy.
    Action { id: u32, arguments: Samples<'a> },
    /// The board changed.
    Notice { time: Time, notice: Notice },
    /// A frame, while they are watched. If there are `more` samples, they follow with the same time.
    Frame { time: Time, samples: Samples<'a>, more: bool },
    /// The table has started and the link must feed its channels again. It is repeated until samples arrive.
    Resend { boot: u32, policy: u64 },
    /// In a replay, the [wanted](super::Wanted) values at the event before, in as many reports as they need. A
    /// value under which a channel is stale is followed by a count with the same number.
    Values(Samples<'a>),
    /// In a replay, the cost of a frame and of each deadline before it, by the port's counter and without reporting.
    Cost { steps: u32, worst: u32, total: u32 },
}

/// Why a request was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Refusal {
    /// Its tag is missing or wrong.
    Forged,
    /// Its counter has been passed, or its samples are for another boot.
    Replayed,
    /// This board does not do that.
    Unsupported,
    /// Not now: a slot is being erased, an image checked or the log sent, or a replay is or is not running.
    Busy,
    /// No table runs.
    NoTable,
    /// It is meant for another table or image.
    Mismatch,
    /// A number, length, time or sample in it is out of range.
    Invalid,
    /// Chunks are missing.
    Incomplete,
    /// The flash or a sensor failed.
    Hardware,
    /// The image is not fit to run.
    Image(ImageError),
}

/// What a board is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// It has no table.
    Unprotected,
    /// It runs its table on its sensors.
    Protecting,
    /// It runs its table on frames from the link, and protects nothing.
    Replaying,
}

/// An image in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stored {
    /// Its [`crate::image::Image::id`].
    pub image: u32,
    /// The hash of its policy.
    pub policy: u64,
}

/// How a board stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// [`super::VERSION`].
    pub version: u8,
    /// Its identity.
    pub board: u64,
    /// Whether it has keys.
    pub keyed: bool,
    /// What it is doing.
    pub mode: Mode,
    /// How often it has started.
    pub boot: u32,
    /// Board time.
    pub time: Time,
    /// The date less board time, if the date is known.
    pub clock: Option<i64>,
    /// The counter of the last authenticated command.
    pub counter: u64,
    /// The image that runs.
    pub active: Option<Stored>,
    /// The image that a rollback would run.
    pub spare: Option<Stored>,
    /// How many monitors the table has.
    pub monitors: u16,
    /// The highest state of any.
    pub worst: Option<Severity>,
    /// How many are blind.
    pub blind: u16,
    /// A bit for each output that is high.
    pub outputs: u32,
    /// A bit for each sensor that the table reads and that does not answer.
    pub silent_sensors: u16,
    /// The number of the oldest block that the log may hold, and of the next to be written.
    pub log: (u32, u32),
    /// What has gone wrong.
    pub counters: Counters,
}

/// Counts since the boot. They stop at their greatest value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counters {
    /// Reports for which the link had no room.
    pub dropped_reports: u32,
    /// Frames that were damaged, or held no command.
    pub damaged_frames: u32,
    /// Commands that were forged or replayed.
    pub denied_commands: u32,
    /// Times that a whole sampling period was missed.
    pub late_samples: u32,
    /// Readings that failed.
    pub failed_readings: u32,
    /// Times that table, state or saved state were found corrupt.
    pub corruptions: u32,
    /// Erases and writes that failed, and entries that found no room to be saved.
    pub storage_faults: u32,
    /// The greatest cost of a frame, by the port's counter.
    pub worst_cost: u32,
}

/// How far an upload has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress<'a> {
    /// Its image.
    pub image: u32,
    /// Its bytes, or 0 if there is no upload.
    pub length: u32,
    /// A bit for each chunk that has arrived, lowest first.
    pub arrived: &'a [u8],
}

impl Progress<'_> {
    /// The chunks that have yet to arrive.
    pub fn missing(&self) -> impl Iterator<Item = u16> {
        let chunks = (0..=u16::MAX).take((self.length as usize).div_ceil(super::CHUNK_BYTES));
        chunks.filter(|index| self.arrived.get(usize::from(index / 8)).is_none_or(|byte| byte >> (index % 8) & 1 == 0))
    }
}

/// A monitor's byte in [`Report::Monitors`].
pub fn monitor_byte(status: monitor::Status) -> u8 {
    let flags = [status.disabled, status.inhibited, status.has_seen, status.blind];
    flags.into_iter().fold(0, |bits, flag| bits << 1 | u8::from(flag)) << 3 | status.state.map_or(0, |it| it as u8 + 1)
}

/// What such a byte says.
pub fn monitor_status(byte: u8) -> monitor::Status {
    let [blind, has_seen, inhibited, disabled] = [3, 4, 5, 6].map(|bit| byte >> bit & 1 != 0);
    let state = Severity::ALL.get(usize::from(byte & 7).wrapping_sub(1)).copied();
    monitor::Status { state, blind, has_seen, inhibited, disabled }
}
