//! When responses ask for their actions.

use super::state::{BUSY, DISABLED, Flags, MUTED, Phase, RESPONSES, Request, SIGHTED, STARTED};
use super::{Reason, Spec, Trigger};
use crate::time::{NEVER, Time, pack, unpack};

#[inline]
pub(super) fn holds(trigger: Trigger, flags: Flags) -> bool {
    match trigger {
        Trigger::Raised(severity) => flags.raised & severity.bit() != 0,
        Trigger::Released(severity) => flags.raised & severity.bit() == 0,
        Trigger::Nominal => flags.raised == 0,
        Trigger::Blind => flags.has(STARTED) && !flags.has(SIGHTED),
    }
}

/// Fires, arms and cancels responses. `reached` is as judged in this step. Gives the time at which the next is due.
#[inline]
pub(super) fn respond<'a>(
    spec: &impl Spec,
    (before, flags): (Flags, &mut Flags),
    reached: u8,
    (requests, mut timers): (&mut [Request], impl Iterator<Item = &'a mut u64>),
    now: Time,
) -> Time {
    let (mut next, mut busy) = (NEVER, false);
    for (response, request) in spec.responses().zip(requests) {
        let stands = holds(response.on, *flags);
        let mut fires = stands && !holds(response.on, before);
        if response.delay > 0 {
            let Some(timer) = timers.next() else { break };
            let due = match (fires, stands) {
                (true, _) => now.saturating_add(response.delay),
                (_, true) => unpack(*timer),
                _ => NEVER,
            };
            fires = now >= due;
            *timer = pack(if fires { NEVER } else { due });
            next = next.min(unpack(*timer));
        }
        // A silenced monitor's state is old, so what was paused goes on only once the data bears it out.
        let is_borne_out = !matches!(response.on, Trigger::Raised(severity) if reached & severity.bit() == 0);
        let muted = flags.has(MUTED).then(|| if flags.has(DISABLED) { Reason::Disabled } else { Reason::Inhibited });
        let (changed, is_news) = match (request.phase(), muted) {
            _ if !stands => (Request::silently(Phase::Idle), false),
            _ if fires && spec.controls().shadow => (Request::withheld(Reason::Shadow, Phase::Idle), true),
            (_, Some(reason)) if fires => (Request::withheld(reason, Phase::Paused), true),
            (Phase::Waiting, Some(_)) => (Request::silently(Phase::Paused), false),
            (phase, None) if fires || phase == Phase::Paused && is_borne_out => (Request::silently(Phase::Fresh), true),
            _ => (*request, false),
        };
        *request = changed;
        flags.news |= if is_news { RESPONSES } else { 0 };
        busy |= request.phase() != Phase::Idle;
    }
    flags.set(BUSY, busy || next != NEVER);
    next
}
