//! The alarm state machine.

use super::judge::{self, Verdict};
use super::respond::respond;
use super::state::*;
use super::{Severity, Signals, Spec, Wait};
use crate::past::Outputs;
use crate::time::{NEVER, Time, Wake, pack, unpack};
use crate::value::Value;

/// Takes a monitor through one step. What it has to say stays in its state until [`super::report`].
#[cfg_attr(not(target_os = "none"), inline(always))]
pub fn step(spec: &impl Spec, state: &mut [u64], signals: &impl Signals, now: Time) -> Wake {
    let before = Flags::of(state);
    let verdict = judge::verdict(spec, signals, before.raised);
    let inhibited = spec.controls().inhibit.is_some_and(|node| signals.value(node).as_truth() == Some(true));
    let is_settled = before.bits == STARTED | SIGHTED | HAS_SEEN && !inhibited;
    if is_settled && verdict.unknown | verdict.reached | before.raised | before.running == 0 {
        return Wake::IDLE;
    }

    let (mut flags, mut wake) = (before, Wake::IDLE);
    let Some((requests, words)) = split(state, spec.response_count()) else { return wake };
    let mut words = words.iter_mut();
    if !is_settled {
        obey(spec, &verdict, &mut flags, inhibited);
    }
    advance_runs(spec, signals, &verdict, &mut flags, &mut words, now, &mut wake);
    if flags.has(HAS_SEEN) && !flags.has(MUTED) && flags.has(SAID_BLIND) == flags.has(SIGHTED) {
        flags.bits ^= SAID_BLIND;
        flags.news |= SIGHT;
    }
    flags.set(HAS_SEEN, flags.has(HAS_SEEN | SIGHTED));
    let state_now = Severity::highest(flags.raised);
    if state_now != Severity::highest(before.raised) {
        let line = state_now.and_then(|state| judge::cause(spec, signals, before.raised, state));
        flags = Flags {
            news: flags.news | ALARM,
            from: before.raised,
            line: line.map_or(0, |line| line.wrapping_add(1)),
            ..flags
        };
    }
    if !requests.is_empty() {
        wake.at = wake.at.min(respond(spec, (before, &mut flags), verdict.reached, (requests, words), now));
    }
    flags.store(state);
    wake
}

/// What other monitors read of this one: its state, and whether it is blind. Nominal counts only if it is looking.
#[inline]
pub fn outputs(state: &[u64]) -> Outputs {
    let flags = Flags::of(state);
    let is_known = !flags.has(DISABLED) && (flags.raised != 0 || flags.has(SIGHTED) && !flags.has(INHIBITED));
    let level = Value::real(Severity::highest(flags.raised).map_or(0, |severity| severity as u8 + 1).into());
    [if is_known { level } else { Value::UNKNOWN }, Value::truth(!flags.has(SIGHTED))]
}

/// Carries out the operator's orders, and follows the inhibition.
#[inline]
fn obey(spec: &impl Spec, verdict: &Verdict, flags: &mut Flags, inhibited: bool) {
    if !flags.has(STARTED) {
        flags.set(DISABLED, spec.controls().starts_disabled);
    }
    if flags.has(if flags.has(DISABLED) { TO_ENABLE } else { TO_DISABLE }) {
        flags.bits ^= DISABLED;
        flags.news |= SWITCHED;
    }
    if flags.has(TO_RESET) {
        flags.raised &= !latching(spec) | verdict.reached | verdict.unknown;
        flags.news |= RESET;
    }
    if flags.has(INHIBITED) != inhibited {
        flags.bits ^= INHIBITED;
        flags.news |= INHIBITION;
    }
    flags.bits = flags.bits & !(TO_ENABLE | TO_DISABLE | TO_RESET) | STARTED;
}

/// Starts, counts, pauses, breaks or completes the run of each severity.
#[cfg_attr(not(target_os = "none"), inline(always))]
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
    flags.bits |= SIGHTED;
    for (level, run) in spec.levels().zip(words) {
        let bit = level.severity.bit();
        if verdict.unknown & bit != 0 {
            flags.bits &= !SIGHTED;
        }
        if flags.has(MUTED) || level.latch && flags.raised & bit != 0 {
            flags.running &= !bit;
            continue;
        }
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
