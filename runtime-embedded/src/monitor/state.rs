//! A monitor's state: a word of flags, a byte for each response, a word for each severity's run, and a word for each
//! delayed response. All zeros is the start: nominal, and blind.

use super::{Order, Severity, Spec};

// The bits of `Flags::bits`.
pub(super) const STARTED: u16 = 1;
pub(super) const SIGHTED: u16 = 1 << 1;
pub(super) const HAS_SEEN: u16 = 1 << 2;
/// The last that was reported was `blind`.
pub(super) const SAID_BLIND: u16 = 1 << 3;
/// A response is delayed or waiting.
pub(super) const BUSY: u16 = 1 << 4;
pub(super) const INHIBITED: u16 = 1 << 5;
pub(super) const DISABLED: u16 = 1 << 6;
pub(super) const MUTED: u16 = INHIBITED | DISABLED;
// Orders for the next step.
pub(super) const TO_ENABLE: u16 = 1 << 7;
pub(super) const TO_DISABLE: u16 = 1 << 8;
pub(super) const TO_RESET: u16 = 1 << 9;

// The bits of `Flags::news`: what this step has still to report.
pub(super) const SWITCHED: u8 = 1;
pub(super) const RESET: u8 = 1 << 1;
pub(super) const INHIBITION: u8 = 1 << 2;
pub(super) const SIGHT: u8 = 1 << 3;
pub(super) const ALARM: u8 = 1 << 4;
pub(super) const RESPONSES: u8 = 1 << 5;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Flags {
    pub raised: u8,
    /// Severities in a run towards the opposite of `raised`.
    pub running: u8,
    pub bits: u16,
    pub news: u8,
    /// With [`ALARM`]: what was raised before, and one more than the index of the line that explains it, or 0.
    pub from: u8,
    pub line: u16,
}

impl Flags {
    #[inline]
    pub fn of(state: &[u64]) -> Self {
        bytemuck::cast(state.first().copied().unwrap_or(0))
    }

    #[inline]
    pub fn store(self, state: &mut [u64]) {
        state.first_mut().into_iter().for_each(|word| *word = bytemuck::cast(self));
    }

    #[inline]
    pub fn has(self, bits: u16) -> bool {
        self.bits & bits != 0
    }

    #[inline]
    pub fn set(&mut self, bits: u16, on: bool) {
        self.bits = if on { self.bits | bits } else { self.bits & !bits };
    }
}

/// Where a response's request for its action stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    Idle,
    /// It was made in this step. If the arbiter has no say in it, it is taken.
    Fresh,
    /// For the action's guard or cooldown.
    Waiting,
    /// For the monitor to be neither inhibited nor disabled.
    Paused,
}

/// A [`Phase`], and above it what is to be reported: nothing, 1 for taken, or 2 and up for a [`super::Reason`].
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Request(pub(super) u8);

impl Request {
    #[inline]
    pub fn phase(self) -> Phase {
        match self.0 & 3 {
            0 => Phase::Idle,
            1 => Phase::Fresh,
            2 => Phase::Waiting,
            _ => Phase::Paused,
        }
    }

    #[inline]
    pub fn silently(phase: Phase) -> Self {
        Self(phase as u8)
    }

    pub const TAKEN: Self = Self(1 << 2);

    #[inline]
    pub fn withheld(reason: super::Reason, then: Phase) -> Self {
        Self((reason as u8 + 2) << 2 | then as u8)
    }
}

/// The requests, and the words after them.
#[inline]
pub(super) fn split(state: &mut [u64], responses: usize) -> Option<(&mut [Request], &mut [u64])> {
    let (requests, words) = state.get_mut(1..)?.split_at_mut_checked(responses.div_ceil(8))?;
    Some((bytemuck::try_cast_slice_mut(requests).ok()?.get_mut(..responses)?, words))
}

/// Has `change` look at a response's request, and notes that there may be something to report.
#[inline]
pub(crate) fn request(state: &mut [u64], response: usize, change: impl FnOnce(Request) -> Request) -> Option<()> {
    let request = split(state, response + 1)?.0.last_mut()?;
    *request = change(*request);
    let (news, flags) = (if request.0 >> 2 != 0 { RESPONSES } else { 0 }, Flags::of(state));
    Flags { news: flags.news | news, ..flags }.store(state);
    Some(())
}

/// The words of state that a monitor needs.
pub fn state_words(spec: &impl Spec) -> usize {
    1 + spec.response_count().div_ceil(8) + spec.levels().count() + spec.responses().filter(|it| it.delay > 0).count()
}

/// Copies all of a monitor's state that a later step can read. That leaves out the words of runs that are not under way.
pub fn copy_live(spec: &impl Spec, from: &[u64], to: &mut [u64]) {
    let (running, head) = (Flags::of(from).running, 1 + spec.response_count().div_ceil(8));
    let mut runs = spec.levels().map(|level| running & level.severity.bit() != 0);
    for (index, (from, to)) in from.iter().zip(to).enumerate().take(state_words(spec)) {
        if index < head || runs.next().unwrap_or(true) {
            *to = *from;
        }
    }
}

/// Gives a monitor an order, which takes effect in its next step.
pub fn order(state: &mut [u64], order: Order) {
    let mut flags = Flags::of(state);
    match order {
        Order::Enable => flags.bits = flags.bits & !TO_DISABLE | TO_ENABLE,
        Order::Disable => flags.bits = flags.bits & !TO_ENABLE | TO_DISABLE,
        Order::Reset => flags.bits |= TO_RESET,
    }
    flags.store(state);
}

/// Whether it is nominal and has nothing under way, so that a step in which no severity is reached changes nothing.
#[inline]
pub fn is_settled(state: &[u64]) -> bool {
    let flags = Flags::of(state);
    flags.bits == STARTED | SIGHTED | HAS_SEEN && flags.raised | flags.running == 0
}

/// The raised severities among those that latch, as bits from `watch` up. Any others of `raise` that latch are raised first.
pub fn latches(spec: &impl Spec, state: &mut [u64], raise: u8) -> u8 {
    let (flags, latching) = (Flags::of(state), latching(spec));
    Flags { raised: flags.raised | raise & latching, ..flags }.store(state);
    (flags.raised | raise) & latching
}

#[inline]
pub(super) fn latching(spec: &impl Spec) -> u8 {
    spec.levels().filter(|level| level.latch).fold(0, |bits, level| bits | level.severity.bit())
}

/// Whether [`super::report`] has anything to do.
#[inline]
pub fn has_news(state: &[u64]) -> bool {
    Flags::of(state).news != 0
}

/// Whether it may have a request for the arbiter.
#[inline]
pub fn is_claiming(state: &[u64]) -> bool {
    Flags::of(state).has(BUSY)
}

/// Where a monitor stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// The highest raised severity. `None` is good news only if the monitor is neither blind nor silenced.
    pub state: Option<Severity>,
    /// Whether it cannot tell now.
    pub blind: bool,
    /// Whether it has ever been able to tell.
    pub has_seen: bool,
    /// Whether its root cause silences it.
    pub inhibited: bool,
    /// Whether an operator has switched it off, or not yet on.
    pub disabled: bool,
}

/// Reads a monitor's status from its state.
#[inline]
pub fn status(state: &[u64]) -> Status {
    let flags = Flags::of(state);
    Status {
        state: Severity::highest(flags.raised),
        blind: !flags.has(SIGHTED),
        has_seen: flags.has(HAS_SEEN),
        inhibited: flags.has(INHIBITED),
        disabled: flags.has(DISABLED),
    }
}
