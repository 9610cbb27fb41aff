//! Whether live rows come faster than they were made, as those of a dump do that no newer row has gone before.

use adp_runtime::Time;
use serde::{Deserialize, Serialize};

use super::{Mark, Rules, SETTLE};
use crate::wall::SECOND;

/// So many leaps ahead of the wall clock are no burst of a link, but a dump or a backlog, which may pause and go on.
const FLOOD: u32 = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pace {
    /// What the next leap is measured from.
    from: Option<Mark>,
    /// When the last leap came, and how long rows are suspect after it.
    leap: Option<(Time, Time)>,
    /// The start of the stretch whose pace is being taken, and the leaps since rows were last no faster than life.
    stretch: Option<Mark>,
    leaps: u32,
    /// The clock from before a pause, while rows are far behind it; and whether a flood has shown that it ran on.
    earlier: Option<(Mark, bool)>,
}

impl Pace {
    /// Takes the newest live row, and the one before it.
    #[inline]
    pub fn note(&mut self, before: Option<Mark>, mark: Mark, rules: Rules) {
        let is_ahead = |clock: &Mark| clock.by(mark.at).saturating_sub(mark.time) > rules.max_age;
        self.earlier = self.earlier.or(before.map(|it| (it, false))).filter(|(clock, _)| is_ahead(clock));

        let first = *self.stretch.get_or_insert(mark);
        if mark.at.saturating_sub(first.at) >= SETTLE {
            let pace = first.pace_to(mark);
            self.leaps = if pace.is_gt() { self.leaps } else { 0 };
            (self.stretch, self.earlier) = (Some(mark), self.earlier.filter(|_| pace.is_ne()));
        }

        let from = *self.from.get_or_insert(mark);
        if mark.time.saturating_sub(from.by(mark.at)) > rules.max_age / 10 {
            self.leaps = self.leaps.saturating_add(1);
            let is_flood = self.leaps >= FLOOD;
            let wait = if is_flood { rules.dump_wait.min(rules.max_age / 2).max(SECOND) } else { SECOND };
            (self.from, self.leap) = (Some(mark), Some((mark.at, wait)));
            self.earlier.iter_mut().for_each(|(_, ran_on)| *ran_on |= is_flood);
        } else if mark.at.saturating_sub(from.at) > SECOND {
            self.from = Some(mark);
        }
    }

    pub fn is_racing(&self, wall: Time) -> bool {
        self.leap.is_some_and(|(at, wait)| (0..wait).contains(&wall.saturating_sub(at)))
    }

    /// The spacecraft's clock, if the newest rows are a dump that has not reached it.
    pub fn clock(&self) -> Option<Mark> {
        self.earlier.and_then(|(clock, ran_on)| ran_on.then_some(clock))
    }
}
