//! What a monitor says at the end of a step, once the arbiter has decided on its actions.

use super::Severity;
use super::state::{
    self, ALARM, DISABLED, Flags, INHIBITED, INHIBITION, Phase, RESET, Request, SAID_BLIND, SIGHT, SWITCHED,
};

/// Something that a monitor reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// An operator switched it on.
    Enabled,
    /// An operator switched it off.
    Disabled,
    /// An operator reset it. If that released anything, an alarm follows.
    Reset,
    /// Its root cause silences it.
    Inhibited,
    /// That is over.
    Uninhibited,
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
        /// The severities that were raised before, as bits from `watch` up. Those below `from` need not have been.
        raised: u8,
    },
    /// A response's action is to be taken.
    Action {
        /// The response's index in the monitor.
        response: u16,
    },
    /// A response's action is held back.
    Withheld {
        /// The response's index in the monitor.
        response: u16,
        /// Why.
        reason: Reason,
    },
}

impl Change {
    /// The word for its kind.
    pub const fn kind(self) -> &'static str {
        match self {
            Self::Enabled => "enabled",
            Self::Disabled => "disabled",
            Self::Reset => "reset",
            Self::Inhibited => "inhibited",
            Self::Uninhibited => "uninhibited",
            Self::Blind => "blind",
            Self::Sighted => "sighted",
            Self::Alarm { .. } => "alarm",
            Self::Action { .. } => "action",
            Self::Withheld { .. } => "withheld",
        }
    }

    /// The response that it is about.
    pub const fn response(self) -> Option<u16> {
        if let Self::Action { response } | Self::Withheld { response, .. } = self { Some(response) } else { None }
    }
}

/// Why an action is held back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// What it `requires` is false or unknown. It waits.
    Guard,
    /// It was taken too recently. It waits.
    Cooldown,
    /// The monitor is inhibited. It waits.
    Inhibited,
    /// The monitor is disabled. It waits.
    Disabled,
    /// It has been taken as often as it may be.
    Budget,
    /// It is irreversible, and has been taken.
    Irreversible,
    /// An action that it conflicts with goes first.
    Conflict,
    /// The monitor runs in shadow.
    Shadow,
}

impl Reason {
    /// All of them.
    pub const ALL: [Self; 8] = [
        Self::Guard,
        Self::Cooldown,
        Self::Inhibited,
        Self::Disabled,
        Self::Budget,
        Self::Irreversible,
        Self::Conflict,
        Self::Shadow,
    ];

    /// The word for it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Guard => "guard",
            Self::Cooldown => "cooldown",
            Self::Inhibited => "inhibited",
            Self::Disabled => "disabled",
            Self::Budget => "budget",
            Self::Irreversible => "irreversible",
            Self::Conflict => "conflict",
            Self::Shadow => "shadow",
        }
    }
}

/// Gives the changes of a monitor with so many responses, in order, and forgets them.
#[inline]
pub fn report(state: &mut [u64], responses: usize, mut say: impl FnMut(Change)) {
    let flags = Flags::of(state);
    Flags { news: 0, from: 0, line: 0, ..flags }.store(state);
    let either = |bit, yes, no| if flags.has(bit) { yes } else { no };
    if flags.news & !ALARM != 0 {
        let changes = [
            (SWITCHED, either(DISABLED, Change::Disabled, Change::Enabled)),
            (RESET, Change::Reset),
            (INHIBITION, either(INHIBITED, Change::Inhibited, Change::Uninhibited)),
            (SIGHT, either(SAID_BLIND, Change::Blind, Change::Sighted)),
        ];
        changes.into_iter().filter(|(news, _)| flags.news & news != 0).for_each(|(_, change)| say(change));
    }
    if flags.news & ALARM != 0 {
        say(Change::Alarm {
            from: Severity::highest(flags.from),
            to: Severity::highest(flags.raised),
            line: flags.line.checked_sub(1),
            raised: flags.from,
        });
    }
    for (response, request) in (0..=u16::MAX).zip(state::split(state, responses).unwrap_or_default().0) {
        if request.phase() == Phase::Fresh {
            *request = Request::TAKEN;
        }
        let outcome = usize::from(request.0 >> 2);
        *request = Request::silently(request.phase());
        match outcome.checked_sub(2).and_then(|index| Reason::ALL.get(index)) {
            Some(&reason) => say(Change::Withheld { response, reason }),
            None if outcome == 1 => say(Change::Action { response }),
            None => {}
        }
    }
}
