//! A monitor's insides, for those who explain it. No engine needs them.

use super::state::{Flags, split};
use super::{Level, Severity, Signals, Spec, Wait, judge};
use crate::time::{Time, unpack};

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Run {
    /// It is long enough at this time.
    Until(Time),
    /// It has so many samples.
    Counted(u64),
}

/// Where one severity stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The severity and its settings.
    pub level: Level,
    /// Whether it is raised.
    pub is_raised: bool,
    /// The run towards the opposite, if one is under way.
    pub run: Option<Run>,
}

/// Where each severity that a monitor names stands, rising. The state is not changed.
pub fn progress<'a>(spec: &'a impl Spec, state: &'a mut [u64]) -> impl Iterator<Item = Progress> {
    let flags = Flags::of(state);
    let (_, words) = split(state, spec.response_count()).unwrap_or_default();
    spec.levels().zip(words).map(move |(level, word)| {
        let is_raised = flags.raised & level.severity.bit() != 0;
        let run = match if is_raised { level.clear } else { level.persist } {
            Wait::Time(_) => Run::Until(unpack(*word)),
            Wait::Samples { .. } => Run::Counted(*word),
        };
        Progress { level, is_raised, run: (flags.running & level.severity.bit() != 0).then_some(run) }
    })
}

fn bits(raised: [bool; 5]) -> u8 {
    Severity::ALL.into_iter().zip(raised).fold(0, |bits, (it, is)| if is { bits | it.bit() } else { bits })
}

/// Whether each of [`Severity::ALL`] is reached, while some of them are raised.
pub fn reached(spec: &impl Spec, signals: &impl Signals, raised: [bool; 5]) -> [Option<bool>; 5] {
    let verdict = judge::verdict(spec, signals, bits(raised));
    Severity::ALL.map(|it| (verdict.unknown & it.bit() == 0).then_some(verdict.reached & it.bit() != 0))
}

/// Calls `each` with the index and the value of every line that applies, while some severities are raised.
pub fn applying(
    spec: &impl Spec,
    signals: &impl Signals,
    raised: [bool; 5],
    mut each: impl FnMut(usize, Option<bool>),
) {
    judge::applicable(spec, signals, bits(raised), |index, _, holds| each(index, holds));
}
