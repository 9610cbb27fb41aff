//! The alarm state machine. Its state is a word of flags, a word for each severity's run, and a word for each
//! delayed response. All zeros is the start: nominal, and blind.

use super::judge::{self, Verdict};
use super::{Severity, Signals, Spec, Wait};
use crate::time::{NEVER, Time, Wake, pack, unpack};

/// Something that a monitor reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It can no longer tell whether some severity is reached.
    Blind,
    /// It can tell again.
    Sighted,
    /// Its state changed; `None` is nominal.
    Alarm {
        /// The state before.
        from: Option<Severity>,
        /// The state now.
        to: Option<Severity>,
        /// The index of a line that holds and explains `to`.
        line: Option<u16>,
    },
    /// A response fired.
    Action {
        /// Its index in the monitor.
        response: u16,
    },
}

/// Where a monitor stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The highest raised severity. `None` is good news only if the monitor is not blind.
    pub state: Option<Severity>,
    /// Whether it cannot tell now.
    pub blind: bool,
    /// Whether it has ever been able to tell.
    pub has_seen: bool,
}

#[derive(Clone, Copy)]
struct Flags {
    raised: u8,
    /// Severities in a run towards the opposite of `raised`.
    running: u8,
    sighted: bool,
    has_seen: bool,
    /// A delayed response is waiting.
    waiting: bool,
}

impl Flags {
    #[inline]
    fn unpack(word: u64) -> Self {
        let bit = |index: u32| word >> index & 1 != 0;
        Self { raised: word as u8, running: (word >> 8) as u8, sighted: bit(16), has_seen: bit(17), waiting: bit(18) }
    }

    #[inline]
    fn pack(self) -> u64 {
        u64::from(self.raised)
            | u64::from(self.running) << 8
            | u64::from(self.sighted) << 16
            | u64::from(self.has_seen) << 17
            | u64::from(self.waiting) << 18
    }
}

/// The words of state that a monitor needs.
pub fn state_words(spec: &impl Spec) -> usize {
    1 + spec.levels().count() + spec.responses().filter(|response| response.delay > 0).count()
}

/// Reads a monitor's status from its state.
pub fn status(state: &[u64]) -> Status {
    let flags = Flags::unpack(state.first().copied().unwrap_or(0));
    Status { state: Severity::highest(flags.raised), blind: !flags.sighted, has_seen: flags.has_seen }
}

/// Takes a monitor through one step, and reports its changes in order.
#[inline(always)]
pub fn step(
    spec: &impl Spec,
    state: &mut [u64],
    signals: &impl Signals,
    now: Time,
    mut report: impl FnMut(Change),
) -> Wake {
    let Some((word, rest)) = state.split_first_mut() else { return Wake::IDLE };
    let before = Flags::unpack(*word);
    let verdict = judge::verdict(spec, signals, before.raised);
    let settled = before.sighted && before.running == 0 && !before.waiting;
    if settled && verdict.unknown == 0 && verdict.reached | before.raised == 0 {
        return Wake::IDLE;
    }

    let (mut flags, mut wake, mut words) = (before, Wake::IDLE, rest.iter_mut());
    advance_runs(spec, signals, &verdict, &mut flags, &mut words, now, &mut wake);
    if before.has_seen && flags.sighted != before.sighted {
        report(if flags.sighted { Change::Sighted } else { Change::Blind });
    }
    flags.has_seen |= flags.sighted;
    if flags.raised != before.raised || before.waiting {
        let (from, to) = (Severity::highest(before.raised), Severity::highest(flags.raised));
        if from != to {
            let line = to.and_then(|to| judge::cause(spec, signals, before.raised, to));
            report(Change::Alarm { from, to, line });
        }
        let due = respond(spec, before.raised, flags.raised, words, now, &mut report);
        flags.waiting = due != NEVER;
        wake.at = wake.at.min(due);
    }
    *word = flags.pack();
    wake
}

/// Starts, counts, pauses, breaks or completes the run of each severity.
#[inline(always)]
fn advance_runs<'a>(
    spec: &impl Spec,
    signals: &impl Signals,
    verdict: &Verdict,
    flags: &mut Flags,
    words: &mut impl Iterator<Item = &'a mut u64>,
    now: Time,
    wake: &mut Wake,
) {
    let valid_sample = |node| signals.sampled(node) && signals.value(node).is_known();
    let subject = spec.subject();
    if verdict.unknown & flags.running != 0 {
        flags.running &= !(verdict.unknown & judge::broken_by_staleness(spec, signals));
    }
    let pulled = (verdict.reached ^ flags.raised) & !verdict.unknown;
    flags.running &= pulled | verdict.unknown;
    flags.sighted = true;
    for (level, run) in spec.levels().zip(words) {
        let bit = level.severity.bit();
        flags.sighted &= verdict.unknown & bit == 0;
        if pulled & bit == 0 {
            continue;
        }
        if subject.is_some_and(|subject| !valid_sample(subject.node)) {
            wake.on_sample = true;
            continue;
        }
        let starts = flags.running & bit == 0;
        // Only a rule's duration ends by the clock; every other run ends at a sample.
        let (complete, deadline) = match if flags.raised & bit == 0 { level.persist } else { level.clear } {
            Wait::Time(duration) => {
                if starts {
                    *run = pack(now.saturating_add(duration));
                }
                (now >= unpack(*run), subject.is_none().then_some(unpack(*run)))
            }
            Wait::Samples { count, of } => {
                *run = (if starts { 0 } else { *run }).saturating_add((subject.is_some() || valid_sample(of)).into());
                (*run >= count.into(), None)
            }
        };
        if complete {
            flags.raised ^= bit;
            flags.running &= !bit;
        } else {
            flags.running |= bit;
            wake.at = wake.at.min(deadline.unwrap_or(NEVER));
            wake.on_sample |= deadline.is_none();
        }
    }
}

/// Fires, arms and cancels responses. Gives the time of the next one that is waiting.
#[inline(always)]
fn respond<'a>(
    spec: &impl Spec,
    before: u8,
    raised: u8,
    mut words: impl Iterator<Item = &'a mut u64>,
    now: Time,
    report: &mut impl FnMut(Change),
) -> Time {
    let mut next = NEVER;
    for (index, response) in spec.responses().enumerate() {
        let holds = |raised: u8| response.on.map_or(raised == 0, |severity| raised & severity.bit() != 0);
        let mut fires = holds(raised) && !holds(before);
        if response.delay > 0 {
            let Some(word) = words.next() else { break };
            let due = match (fires, holds(raised)) {
                (true, _) => now.saturating_add(response.delay),
                (_, true) => unpack(*word),
                _ => NEVER,
            };
            fires = now >= due;
            *word = pack(if fires { NEVER } else { due });
            next = next.min(unpack(*word));
        }
        if fires {
            report(Change::Action { response: index as u16 });
        }
    }
    next
}
