//! Decides, at the end of a step, which of the actions that responses ask for are taken.
//!
//! A *command* is an action with its arguments, so cutting one rail does not use up another's budget. An engine calls
//! [`decide`] for the requests in order of priority, and then [`close`] for their commands.

use crate::monitor::{self, Phase, Reason, Request, Signals};
use crate::op::NodeId;
use crate::time::{NEVER, Time};

/// What stands between a request and its command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Safeguards {
    /// What must be true.
    pub requires: Option<NodeId>,
    /// The least time between two takings.
    pub cooldown: Time,
    /// How often it may be taken in [`Self::period`]; zero for no limit.
    pub budget: u16,
    /// [`NEVER`] for an irreversible action without a budget of its own.
    pub period: Time,
}

/// Whether it was taken in this step, and ever; how often; and the oldest slot of the ring.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Tally {
    taken_now: u16,
    ever: u16,
    used: u16,
    oldest: u16,
}

impl Safeguards {
    /// The words of a command's state: its tally, when it was last taken, and a ring of the times in its budget.
    pub fn state_words(&self) -> usize {
        2 + usize::from(self.budget)
    }

    /// Whether they make sense in a graph of `nodes` nodes.
    pub fn is_well_formed(&self, nodes: NodeId) -> bool {
        self.requires.is_none_or(|node| node < nodes) && self.cooldown >= 0 && self.period >= 0
    }
}

/// Whether the command with this state has been taken in this step.
#[inline]
pub fn is_taken(command: &[u64]) -> bool {
    command.first().is_some_and(|&word| bytemuck::cast::<_, Tally>(word).taken_now != 0)
}

/// Ends the step for a command.
#[inline]
pub fn close(command: &mut [u64]) {
    command
        .first_mut()
        .into_iter()
        .for_each(|word| *word = bytemuck::cast(Tally { taken_now: 0, ..bytemuck::cast(*word) }));
}

/// Gives a command, whose state is all zeros, the times at which it was taken under other safeguards.
pub fn carry(old: &[u64], command: &mut [u64]) {
    let ([old_word, old_last, old_ring @ ..], [word, last, ring @ ..]) = (old, command) else { return };
    let was = bytemuck::cast::<_, Tally>(*old_word);
    let newest_first = old_ring.iter().rev().cycle().skip(old_ring.len().saturating_sub(was.oldest.into()));
    let count = usize::from(was.used).min(old_ring.len()).max(usize::from(was.ever != 0)).min(ring.len());
    let times = newest_first.chain([old_last]).take(count);
    ring.iter_mut().take(count).rev().zip(times).for_each(|(slot, time)| *slot = *time);
    let oldest = if count == ring.len() { 0 } else { count as u16 };
    (*word, *last) = (bytemuck::cast(Tally { taken_now: 0, ever: was.ever, used: count as u16, oldest }), *old_last);
}

/// Decides on one response's request, if it has one. `monitor` and `command` are their states, and `conflicted` says
/// whether a conflicting command [`is_taken`]. Gives the time at which to decide again, if it waits for one.
pub fn decide(
    safeguards: &Safeguards,
    command: &mut [u64],
    (monitor, response): (&mut [u64], usize),
    conflicted: bool,
    signals: &impl Signals,
    now: Time,
) -> Time {
    let mut again = NEVER;
    monitor::request(monitor, response, |request| {
        let (phase @ (Phase::Fresh | Phase::Waiting), [word, last, ring @ ..]) = (request.phase(), command) else {
            return request;
        };
        let wait = |reason| if phase == Phase::Fresh { Request::withheld(reason, Phase::Waiting) } else { request };
        let (mut tally, ready) =
            (bytemuck::cast::<_, Tally>(*word), (*last as Time).saturating_add(safeguards.cooldown));
        if safeguards.requires.is_some_and(|node| signals.value(node).as_truth() != Some(true)) {
            return wait(Reason::Guard);
        }
        if tally.ever != 0 && now < ready {
            again = ready;
            return wait(Reason::Cooldown);
        }
        let oldest = ring.get_mut(usize::from(tally.oldest)).filter(|_| tally.oldest < safeguards.budget);
        let is_recent = |time: u64| safeguards.period == NEVER || now.abs_diff(time as Time) < safeguards.period as u64;
        if tally.used >= safeguards.budget && oldest.as_deref().is_some_and(|&time| is_recent(time)) {
            return Request::withheld(
                if safeguards.period == NEVER { Reason::Irreversible } else { Reason::Budget },
                Phase::Idle,
            );
        }
        if conflicted {
            return Request::withheld(Reason::Conflict, Phase::Idle);
        }
        if let Some(oldest) = oldest {
            *oldest = now as u64;
            tally.used = tally.used.saturating_add(1);
            tally.oldest = if tally.oldest + 1 == safeguards.budget { 0 } else { tally.oldest + 1 };
        }
        (*word, *last) = (bytemuck::cast(Tally { taken_now: 1, ever: 1, ..tally }), now as u64);
        Request::TAKEN
    });
    again
}
