//! The parts of a monitor that both formats store.

use crate::op::NodeId;
use crate::time::Time;

/// How bad it is. A monitor's state is an `Option` of this, where `None` is nominal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub enum Severity {
    Watch,
    Warning,
    Distress,
    Critical,
    Severe,
}

impl Severity {
    /// All of them, rising.
    pub const ALL: [Self; 5] = [Self::Watch, Self::Warning, Self::Distress, Self::Critical, Self::Severe];

    /// The word for it in a policy.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Watch => "watch",
            Self::Warning => "warning",
            Self::Distress => "distress",
            Self::Critical => "critical",
            Self::Severe => "severe",
        }
    }

    /// The severity with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|severity| severity.name() == name)
    }

    /// The word for a monitor's state.
    pub fn state_name(state: Option<Self>) -> &'static str {
        state.map_or("nominal", Self::name)
    }

    #[inline]
    pub(crate) const fn bit(self) -> u8 {
        1 << self as u8
    }

    /// The highest severity in a set of bits.
    #[inline]
    pub(crate) fn highest(bits: u8) -> Option<Self> {
        if cfg!(not(target_os = "none")) {
            return Self::numbered((bits & 0x1f).checked_ilog2()?);
        }
        // A loop is shorter than counting zeros on the board, which has no instruction for that.
        Self::ALL.into_iter().rev().find(|severity| bits & severity.bit() != 0)
    }

    #[inline(always)]
    pub(crate) fn numbered(number: u32) -> Option<Self> {
        Some(match number {
            0 => Self::Watch,
            1 => Self::Warning,
            2 => Self::Distress,
            3 => Self::Critical,
            4 => Self::Severe,
            _ => return None,
        })
    }
}

/// What a limit judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Subject {
    /// Its node.
    pub node: NodeId,
    /// Whether it is an integer, and so its own key.
    pub int: bool,
}

/// One bound of a limit or one condition of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Line {
    /// What it reaches.
    pub severity: Severity,
    /// 0 outside any block, n in the n-th `when`, and one more than the last `when` in `otherwise`.
    pub block: u8,
    /// When it holds.
    pub test: Test,
}

/// When a line holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Test {
    /// When a node is true: the first, or the second while the line's severity is raised.
    Holds([NodeId; 2]),
    /// When the subject's key is inside, or else outside, a range. Every constant bound has this form.
    Bound {
        /// Whether being in the range is the alarm.
        inside: bool,
        /// The range while the line's severity is not raised.
        normal: Range,
        /// The range while it is: hysteresis.
        raised: Range,
    },
}

/// Keys from `low` to `high`, both included. Empty if `low` is greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[allow(missing_docs)]
pub struct Range {
    pub low: i64,
    pub high: i64,
}

/// A severity that a monitor names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Level {
    /// Which one.
    pub severity: Severity,
    /// How long it must be reached to be raised.
    pub persist: Wait,
    /// How long it must be not reached to be released.
    pub clear: Wait,
    /// Whether only a reset releases it.
    pub latch: bool,
}

/// The length of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Wait {
    /// A duration; zero is at once.
    Time(Time),
    /// A number of valid samples.
    Samples {
        /// How many.
        count: u32,
        /// Of which node.
        of: NodeId,
    },
}

/// When a response fires. What it then does is the format's business.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Response {
    /// What must come to hold.
    pub on: Trigger,
    /// How long it must then last.
    pub delay: Time,
}

/// What a response responds to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Trigger {
    /// A severity is raised.
    Raised(Severity),
    /// A severity is released.
    Released(Severity),
    /// The state returns to nominal.
    Nominal,
    /// The monitor goes blind, or starts so.
    Blind,
}

impl Trigger {
    /// The severity that it is about.
    pub fn severity(self) -> Option<Severity> {
        if let Self::Raised(severity) | Self::Released(severity) = self { Some(severity) } else { None }
    }
}

/// What can keep a monitor from alarming or acting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Controls {
    /// While this is true, the monitor is inhibited.
    pub inhibit: Option<NodeId>,
    /// It reports, but all its actions are withheld.
    pub shadow: bool,
    /// It waits for an operator to enable it.
    pub starts_disabled: bool,
}

/// What an operator can tell a monitor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Judge again.
    Enable,
    /// Stop judging, and keep the state as it is.
    Disable,
    /// Release the latched severities that are not reached.
    Reset,
}

impl Order {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Enable, Self::Disable, Self::Reset];

    /// The word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Enable => "enable",
            Self::Disable => "disable",
            Self::Reset => "reset",
        }
    }

    /// The order with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|order| order.name() == name)
    }
}
