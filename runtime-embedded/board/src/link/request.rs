//! What a board is told.

use adp_embedded::Time;
use adp_embedded::monitor::Order;
use serde::{Deserialize, Serialize};

use super::frame::{self, Frame};
use crate::Samples;
use crate::keys::{Credentials, TAG_BYTES};
use crate::news::WireOrder;

/// The length of each chunk of an upload but the last.
pub const CHUNK_BYTES: usize = 128;
/// The packed samples that fit in any request or report.
pub const SAMPLES_BYTES: usize = 192;
/// The most nodes that a replay can name.
pub const MAX_NODES: usize = 16;

/// A request with its number.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command<'a> {
    /// The answer repeats it. Where authentication is needed, it must be greater than any that was accepted before.
    pub counter: u64,
    /// What is asked.
    #[serde(borrow)]
    pub request: Request<'a>,
}

/// What is asked. Each gets one [`super::Report::Answer`], after any other reports that it asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
#[serde(bound(deserialize = "'de: 'a"))]
pub enum Request<'a> {
    /// Asks for the status.
    Status,
    /// Asks for the state of the monitors from `first`, as many as fit in a report.
    Monitors { first: u16 },
    /// Asks which chunks of the upload have arrived.
    Progress,
    /// Asks for those of `count` blocks of the log, from number `first`, that can still be read.
    ReadLog { first: u32, count: u32 },
    /// Gives a frame of channels that the link feeds. `boot` and `policy` are the status's. Samples have a counter of
    /// their own, which starts again with each boot.
    Samples { boot: u32, policy: u64, samples: Samples<'a> },
    /// Says whether each frame is to be reported.
    Watch(bool),
    /// Sets the date, in nanoseconds since 1970.
    SetTime(i64),
    /// Enables, disables or resets a monitor of the table with this hash.
    Order {
        policy: u64,
        monitor: u16,
        #[serde(with = "WireOrder")]
        order: Order,
    },
    /// Sets an output's resting level, as to restore a cut rail.
    SetOutput { output: u8, level: bool },
    /// Releases a sensor's latched ALERT pin.
    ClearAlert { sensor: u8 },
    /// Starts the upload of an image with this [`crate::image::Image::id`] and so many bytes, or resumes it. It is
    /// answered when the spare slot has been erased.
    Begin { image: u32, length: u32 },
    /// The bytes from `index` times [`CHUNK_BYTES`]. Chunks may come in any order, and again.
    Chunk { image: u32, index: u16, bytes: &'a [u8] },
    /// Checks the upload and switches to it. It is answered when that is done, or at once if it was done before.
    Commit { image: u32 },
    /// Switches to the image in the other slot, which must be this one.
    Rollback { image: u32 },
    /// Only for a board without keys, and so never in flight.
    Replay(Replay<'a>),
}

/// Runs the loaded table on given frames. Meanwhile nothing is sampled, driven, logged or saved, and no report is
/// dropped: the board waits for the link. It takes no request until it has answered the one before.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
#[serde(bound(deserialize = "'de: 'a"))]
pub enum Replay<'a> {
    /// Starts the table with empty state.
    Start(Wanted),
    /// Some samples of any channels. If `more` follow, they wait for the rest of their frame. Otherwise the frame is
    /// run, and its events and [`super::Report::Cost`] come before the answer.
    Frame { time: Time, samples: Samples<'a>, more: bool },
    /// An operator's order, as the interpreter takes it.
    Order {
        time: Time,
        monitor: u16,
        #[serde(with = "WireOrder")]
        order: Order,
    },
    /// Returns to protecting.
    Stop,
}

/// Which values follow each event of a replay.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wanted {
    /// Those of these nodes of the table, numbered by their place in this list.
    Nodes(heapless::Vec<u16, MAX_NODES>),
    /// Those of all channels and stateful nodes, numbered by their place in `Table::kept_nodes`.
    Kept,
}

impl Request<'_> {
    /// Whether it changes nothing, and so needs no authentication.
    pub fn is_query(&self) -> bool {
        matches!(self, Self::Status | Self::Monitors { .. } | Self::Progress | Self::ReadLog { .. })
    }
}

/// What shows who sent a command.
#[derive(Clone, Copy, Debug)]
pub struct Proof<'a> {
    body: &'a [u8],
    tag: Option<&'a [u8; TAG_BYTES]>,
}

impl Proof<'_> {
    /// Whether the command was encoded with these credentials.
    pub fn holds(&self, credentials: &Credentials) -> bool {
        self.tag.is_some_and(|tag| credentials.mac(self.body).finalize_verify(tag))
    }
}

impl<'a> Command<'a> {
    /// Its frame, unless it is too long for one.
    pub fn encode(&self, credentials: Option<&Credentials>) -> Option<Frame> {
        frame::encode(self, credentials)
    }

    /// Reads the payload of a frame.
    pub fn decode(payload: &'a [u8]) -> Option<(Self, Proof<'a>)> {
        let (command, rest) = postcard::take_from_bytes(payload).ok()?;
        let tag = if rest.is_empty() { None } else { Some(rest.try_into().ok()?) };
        Some((command, Proof { body: payload.get(..payload.len() - rest.len())?, tag }))
    }
}
