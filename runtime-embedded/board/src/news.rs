//! What a board both reports and logs.

use adp_embedded::monitor::{Change, Order, Reason, Severity};
use serde::{Deserialize, Serialize};

/// A change of one monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// The monitor's index.
    pub monitor: u16,
    /// What changed.
    #[serde(with = "WireChange")]
    pub change: Change,
}

/// Why a board started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ResetCause {
    /// Power came, or dipped.
    Power,
    /// The watchdog ran out, or the processor faulted.
    Watchdog,
    /// Anything else, such as the reset pin.
    Other,
}

/// Something that happened to the board itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Notice {
    /// It started.
    Boot(ResetCause),
    /// A table starts, with empty state but for what is carried over.
    Started { policy: u64, image: u32, slot: u8 },
    /// No table runs, so nothing is protected.
    Unprotected,
    /// The table in RAM was corrupt.
    TableCorrupt,
    /// The table's state was corrupt.
    StateCorrupt,
    /// The copy in RAM of what survives a reset was corrupt.
    SavedCorrupt,
    /// The image in this slot cannot be loaded, or keeps running the watchdog out.
    SlotFailed(u8),
    /// A sensor stopped answering, or answers again.
    Sensor { sensor: u8, answers: bool },
    /// An action, the end of a pulse or an operator drove an output.
    Output { output: u8, level: bool },
    /// The date is now board time plus this.
    Clock { offset: i64 },
    /// What must survive a reset could not be written.
    NotSaved,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Change")]
enum WireChange {
    Enabled,
    Disabled,
    Reset,
    Inhibited,
    Uninhibited,
    Blind,
    Sighted,
    Alarm {
        from: Option<Severity>,
        to: Option<Severity>,
        line: Option<u16>,
        raised: u8,
    },
    Action {
        response: u16,
    },
    Withheld {
        response: u16,
        #[serde(with = "WireReason")]
        reason: Reason,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Reason")]
enum WireReason {
    Guard,
    Cooldown,
    Inhibited,
    Disabled,
    Budget,
    Irreversible,
    Conflict,
    Shadow,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Order")]
pub(crate) enum WireOrder {
    Enable,
    Disable,
    Reset,
}
