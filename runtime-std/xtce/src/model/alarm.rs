//! Alarms.

use super::{Criteria, Range};
use crate::Part;

/// A level of concern, from the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// `normal`
    Normal,
    /// `watch`
    Watch,
    /// `warning`
    Warning,
    /// `distress`
    Distress,
    /// `critical`
    Critical,
    /// `severe`
    Severe,
}

impl Level {
    /// Every level.
    pub const ALL: [Self; 6] = [Self::Normal, Self::Watch, Self::Warning, Self::Distress, Self::Critical, Self::Severe];

    /// How XTCE writes it.
    pub fn name(self) -> &'static str {
        ["normal", "watch", "warning", "distress", "critical", "severe"][self as usize]
    }
}

/// An alarm that applies in a context.
#[derive(Clone, Debug)]
pub struct ContextAlarm {
    /// When it applies.
    pub context: Part<Criteria>,
    /// The alarm.
    pub alarm: Part<Alarm>,
    /// Where it is defined.
    pub line: u32,
}

/// Checks on calibrated values. The most severe that is violated wins.
#[derive(Clone, Debug)]
pub struct Alarm {
    /// The checks.
    pub checks: Vec<Part<Check>>,
    /// The violations in a row that raise it.
    pub min_violations: u32,
    /// The good samples in a row that clear it, if it says.
    pub min_conformance: Option<u32>,
    /// The level of a label or a string that no check matches.
    pub default_level: Level,
    /// Whether it is switched off.
    pub disabled: bool,
    /// Where it is defined.
    pub line: u32,
}

/// One way to reach a level.
#[derive(Clone, Debug)]
pub struct Check {
    /// The level.
    pub level: Level,
    /// What violates it.
    pub test: Test,
    /// Where it is written.
    pub line: u32,
}

/// What violates a check.
#[derive(Clone, Debug)]
pub enum Test {
    /// A static range, or one of several multi ranges.
    Range {
        /// The range.
        range: Range,
        /// Whether values inside it violate the check, or values outside it.
        inside: bool,
    },
    /// A range on the change of the value.
    Change {
        /// The range.
        range: Range,
        /// Whether changes inside it violate the check, or changes outside it.
        inside: bool,
        /// How the change is measured.
        change: Change,
    },
    /// An alarm condition. Boolean alarms have only these.
    Condition(Criteria),
    /// A label of an enumeration. XTCE 1.1 may give its number.
    Label(String),
    /// A regular expression on a string.
    Pattern(String),
}

/// How a change is measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// Per second, or per sample.
    pub per_second: bool,
    /// As a percentage, or absolute.
    pub percentage: bool,
    /// `spanOfInterestInSamples`, 1 by default.
    pub span_samples: u32,
    /// `spanOfInterestInSeconds`, 0 by default.
    pub span_seconds: f64,
}
