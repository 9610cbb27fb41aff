//! Which rows are live, which are past and which are wild, and what time it is on the spacecraft.
//!
//! Times are the engine's; `at` is always the wall time at which something arrived.

mod doubt;
mod pace;
mod tally;

use std::cmp::Ordering;

use adp_runtime::Time;
use adp_runtime::telemetry::Row;
use serde::{Deserialize, Serialize};

use self::doubt::Doubt;
use self::pace::Pace;
use self::tally::Tally;
use crate::wall::SECOND;

/// How long rows from before the engine's time must keep pace with the wall clock, alone, to be taken as live.
const SETTLE: Time = 5 * SECOND;
/// How long a time waits for the rest of its rows.
const REST: Time = 5 * SECOND;
/// How long a link's worst delay is remembered.
const MEMORY: Time = 300 * SECOND;

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub reorder: Time,
    pub latency: Time,
    pub max_age: Time,
    pub dump_wait: Time,
    /// Whether time goes on while nothing arrives.
    pub ticks: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Live(Row),
    Past(Row),
    /// So many rows with this time are set aside, since the rows after them went on from the old time.
    Wild(Time, usize),
    /// The spacecraft's clock is now behind the engine's by so much more. It holds for the verdicts after it.
    SetBack(Time),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Mark {
    time: Time,
    at: Time,
}

impl Mark {
    /// Its clock's time at another moment.
    fn by(self, at: Time) -> Time {
        self.time.saturating_add(at.saturating_sub(self.at).max(0))
    }

    /// How its clock ran up to a later mark, against the wall's. Within a half is the same.
    fn pace_to(self, later: Self) -> Ordering {
        let (made, waited) = (later.time.saturating_sub(self.time), later.at.saturating_sub(self.at));
        if made.abs_diff(waited) <= waited.unsigned_abs() / 2 { Ordering::Equal } else { made.cmp(&waited) }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Timeline {
    newest: Option<Mark>,
    /// The usual step between live rows, in their times and on the wall.
    step: Time,
    pause: Time,
    /// The worst recent delay of a row that was in order.
    lag: Option<Mark>,
    /// The first live row after the last silence. What fills that silence later is a dump.
    resumed: Option<Time>,
    doubts: Vec<Doubt>,
    /// The first of a run of past rows with no live one among them.
    behind: Option<Mark>,
    /// The longest step between live rows.
    longest: Time,
    pace: Pace,
    tally: Tally,
}

/// What a timeline works with.
pub struct Turn<'a> {
    pub rules: Rules,
    /// The live engine's time.
    pub floor: Time,
    pub verdicts: &'a mut Vec<Verdict>,
}

impl Timeline {
    /// The time of the newest live row, and when it arrived.
    pub fn newest(&self) -> Option<(Time, Time)> {
        self.newest.map(|mark| (mark.time, mark.at))
    }

    /// The spacecraft's time, as far as can be told.
    pub fn now(&self, wall: Time) -> Option<Time> {
        self.pace.clock().or(self.newest).map(|mark| mark.by(wall))
    }

    /// How long a live row may still be on its way.
    pub fn patience(&self, rules: Rules) -> Time {
        let learnt = self.lag.map_or(0, |lag| lag.time.saturating_add(lag.time / 2)).min(rules.max_age / 2);
        rules.latency.max(learnt).saturating_add(rules.reorder)
    }

    /// The usual wait between live rows.
    pub fn pause(&self) -> Time {
        self.pause
    }

    /// Until when it is certain that no live row is still to come.
    pub fn certain(&self, rules: Rules, wall: Time) -> Option<Time> {
        let newest = self.newest.filter(|_| !self.is_waiting(rules, wall))?;
        Some(newest.by(wall).saturating_sub(self.patience(rules)))
    }

    /// Whether rows come so fast that they cannot be fresh, though nothing newer shows it yet.
    pub fn is_racing(&self, wall: Time) -> bool {
        self.pace.is_racing(wall)
    }

    /// The newest time, while more of its rows are to be expected for so many channels.
    pub fn unfinished(&self, channels: usize, wall: Time) -> Option<Time> {
        let newest = self.newest.filter(|it| (0..REST).contains(&wall.saturating_sub(it.at)))?;
        self.tally.may_lack_rows(channels).then_some(newest.time)
    }

    fn tolerance(&self, rules: Rules) -> Time {
        self.step.saturating_mul(4).max(rules.reorder).max(2 * SECOND)
    }

    #[inline]
    pub fn take(&mut self, row: Row, at: Time, turn: &mut Turn) {
        let (mark, rules) = (Mark { time: row.time, at }, turn.rules);
        let Some(newest) = self.newest.filter(|it| mark.time.saturating_sub(it.by(at)) <= self.tolerance(rules)) else {
            return self.doubt(row, at, turn);
        };
        let delay = newest.by(at).saturating_sub(mark.time);
        let lag = if rules.ticks { delay } else { newest.time.saturating_sub(mark.time) };
        let is_worst = |worst: Mark| delay > worst.time || at.saturating_sub(worst.at) > MEMORY;
        if mark.time > newest.time && delay <= rules.max_age && self.lag.is_none_or(is_worst) {
            self.lag = Some(Mark { time: delay, at });
        }
        let fills_silence = self.resumed.is_some_and(|resumed| mark.time.saturating_add(rules.reorder) < resumed);
        if mark.time < turn.floor || lag > rules.max_age || fills_silence {
            return self.fall_behind(row, at, newest, turn);
        }
        if !self.doubts.is_empty() {
            self.believe(mark.time, turn);
            self.pass_doubts(mark, turn);
        }
        self.admit(row, at, turn);
    }

    fn admit(&mut self, row: Row, at: Time, turn: &mut Turn) {
        if row.time < turn.floor {
            return turn.verdicts.push(Verdict::Past(row));
        }
        let mark = Mark { time: row.time, at };
        self.behind = None;
        let order = self.newest.map_or(Ordering::Greater, |newest| mark.time.cmp(&newest.time));
        if order.is_ge() {
            self.tally.count(row.samples.len(), order.is_gt());
        }
        if order.is_gt() {
            self.pace.note(self.newest, mark, turn.rules);
            // Both follow a fall at once and a rise slowly, so that one gap does not count.
            let follow = |usual: Time, own: Time| if usual == 0 { own } else { own.min(usual.saturating_mul(2)) };
            if let Some(before) = self.newest.replace(mark) {
                let (gap, tolerance) = (mark.time.saturating_sub(before.time), self.tolerance(turn.rules));
                if gap > tolerance && (gap > turn.rules.max_age || at.saturating_sub(before.at) > tolerance) {
                    self.resumed = Some(mark.time);
                }
                (self.step, self.longest) = (follow(self.step, gap), self.longest.max(gap));
                self.pause = if at > before.at { follow(self.pause, at.saturating_sub(before.at)) } else { self.pause };
            }
        }
        turn.verdicts.push(Verdict::Live(row));
    }

    /// A dump is faster than life. Rows that keep pace with the wall, with none newer, come from a clock that was set back.
    fn fall_behind(&mut self, mut row: Row, at: Time, newest: Mark, turn: &mut Turn) {
        let mark = Mark { time: row.time, at };
        let first = *self.behind.get_or_insert(mark);
        let waited = at.saturating_sub(first.at);
        if waited < SETTLE || first.pace_to(mark).is_ne() {
            self.behind = self.behind.filter(|_| waited < SETTLE).or(Some(mark));
            return turn.verdicts.push(Verdict::Past(row));
        }
        if row.time <= turn.floor.max(newest.time) {
            let time = newest.by(at).max(turn.floor).saturating_add(1);
            turn.verdicts.push(Verdict::SetBack(time.saturating_sub(row.time)));
            row.time = time;
        }
        std::mem::take(&mut self.doubts).iter_mut().for_each(|doubt| doubt.tell(turn));
        (self.newest, self.resumed, self.longest, self.pace) = (None, None, 0, Pace::default());
        self.admit(row, at, turn);
    }
}

#[cfg(test)]
mod tests;
