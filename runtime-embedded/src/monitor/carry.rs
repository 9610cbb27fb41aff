//! A monitor's state under a new version of its policy.

use super::respond::holds;
use super::state::*;
use super::{Spec, Trigger};
use crate::time::{Time, pack};

/// Gives a monitor, whose state is all zeros, what still holds of its predecessor's.
///
/// Raised severities stay raised until the new conditions release them, so nothing fires twice. Runs go on only if the
/// conditions are `alike`. `before` gives the predecessor's response that is the same as one of its own, if any is.
pub fn carry(
    (old_spec, old): (&impl Spec, &mut [u64]),
    (spec, state): (&impl Spec, &mut [u64]),
    alike: bool,
    before: impl Fn(usize) -> Option<usize>,
    now: Time,
) -> Option<()> {
    let (was, named) = (Flags::of(old), spec.levels().fold(0, |bits, level| bits | level.severity.bit()));
    let mut flags = Flags { raised: was.raised & named, running: if alike { was.running } else { 0 }, ..was };
    let starts_disabled = spec.controls().starts_disabled;
    if starts_disabled != old_spec.controls().starts_disabled {
        flags.set(if starts_disabled { TO_DISABLE } else { TO_ENABLE }, true);
    }
    flags.set(BUSY, flags.has(STARTED) && spec.response_count() > 0);
    flags.store(state);

    let (old_requests, old_words) = split(old, old_spec.response_count())?;
    let (old_runs, old_timers) = old_words.split_at_checked(old_spec.levels().count())?;
    let (requests, words) = split(state, spec.response_count())?;
    let (runs, timers) = words.split_at_mut_checked(spec.levels().count())?;
    runs.iter_mut().zip(old_runs).filter(|_| alike).for_each(|(run, old)| *run = *old);

    let mut timers = timers.iter_mut();
    for (index, (response, request)) in spec.responses().zip(requests).enumerate() {
        let timer = if response.delay > 0 { timers.next() } else { None };
        // What was only ever withheld in shadow is still to be asked for.
        if let Some(old_index) = before(index).filter(|_| spec.controls().shadow || !old_spec.controls().shadow) {
            let waits = old_requests.get(old_index)?.phase() != Phase::Idle && !spec.controls().shadow;
            *request = if waits { *old_requests.get(old_index)? } else { *request };
            let place = old_spec.responses().take(old_index).filter(|it| it.delay > 0).count();
            timer.into_iter().zip(old_timers.get(place)).for_each(|(timer, old)| *timer = *old);
        } else if matches!(response.on, Trigger::Raised(_) | Trigger::Blind) && holds(response.on, flags) {
            match timer {
                Some(timer) => *timer = pack(now.saturating_add(response.delay)),
                None if spec.controls().shadow => {}
                None => *request = Request::silently(Phase::Paused),
            }
        }
    }
    Some(())
}
