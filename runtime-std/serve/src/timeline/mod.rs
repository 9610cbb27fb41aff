//! Which rows are live, which are past and which are wild, and what time it is on the spacecraft.
//!
//! Times are the engine's; `at` is always the wall time at which something arrived.

mod pace;
mod tally;

use std::cmp::Ordering;

use adp_runtime::Time;
use adp_runtime::telemetry::Row;
use serde::{Deserialize, Serialize};

use self::pace::Pace;
use self::tally::Tally;
use crate::wall::SECOND;

/// How long rows from before the engine's time must keep pace with the wall clock, alone, to be taken as live.
const SETTLE: Time = 5 * SECOND;
/// How long a time waits for the rest of its rows.
const REST: Time = 5 * SECOND;
/// The longest jump that is believed of one row, unless rows have been further apart.
const LONE_JUMP: Time = 86_400 * SECOND;
/// How long a link's worst delay is remembered.
const MEMORY: Time = 300 * SECOND;
/// The most different times, and the most rows, that wait to be believed.
const MAX_DOUBTS: usize = 16;
const MAX_DOUBTED_ROWS: usize = 100_000;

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

/// Rows of one time, which is too far ahead to be believed yet.
#[derive(Debug, Serialize, Deserialize)]
struct Doubt {
    mark: Mark,
    rows: Vec<Row>,
    /// How many live rows have come since.
    passed: u32,
    is_told: bool,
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

    /// Whether the latest rows are in doubt, and may be about to move time on.
    pub fn is_waiting(&self, rules: Rules, wall: Time) -> bool {
        self.doubts
            .iter()
            .any(|it| it.passed == 0 && (0..self.lone_wait(rules)).contains(&wall.saturating_sub(it.mark.at)))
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

    pub fn has_doubts(&self) -> bool {
        !self.doubts.is_empty()
    }

    pub fn doubted_rows(&mut self) -> impl Iterator<Item = &mut Row> {
        self.doubts.iter_mut().flat_map(|doubt| &mut doubt.rows)
    }

    fn tolerance(&self, rules: Rules) -> Time {
        self.step.saturating_mul(4).max(rules.reorder).max(2 * SECOND)
    }

    fn lone_wait(&self, rules: Rules) -> Time {
        self.pause.saturating_mul(3).min(rules.max_age / 2).max(SECOND)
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

    /// Holds a row until others bear its time out.
    fn doubt(&mut self, row: Row, at: Time, turn: &mut Turn) {
        let (time, near) = (row.time, self.tolerance(turn.rules).max(turn.rules.max_age) as u64);
        if let Some(same) = self.doubts.iter_mut().find(|doubt| doubt.mark.time == time) {
            match (same.is_told, same.rows.len() < MAX_DOUBTED_ROWS) {
                (true, _) | (_, false) => turn.verdicts.push(Verdict::Wild(time, 1)),
                _ => same.rows.push(row),
            }
            return;
        }
        self.doubts.push(Doubt { mark: Mark { time, at }, rows: vec![row], passed: 0, is_told: false });
        let close = || self.doubts.iter().filter(|doubt| doubt.mark.time.abs_diff(time) <= near);
        let unpassed: Vec<_> = self.doubts.iter().filter(|it| it.passed == 0).map(|it| it.mark.time).collect();
        if close().filter(|doubt| doubt.passed == 0).count() > 1 || close().count() > 2 {
            self.believe(close().map(|doubt| doubt.mark.time).max().unwrap_or(time), turn);
        } else if let [.., first, second, third] = unpassed[..]
            && first < second
            && second < third
        {
            self.believe(second, turn);
            self.step = second.saturating_sub(first);
            self.believe(second.saturating_add(self.tolerance(turn.rules)).min(third), turn);
        } else if self.doubts.len() > MAX_DOUBTS {
            self.doubts.remove(0).tell(turn);
        }
    }

    /// Admits the doubted rows up to a time.
    fn believe(&mut self, until: Time, turn: &mut Turn) {
        let mut believed: Vec<_> = self.doubts.extract_if(.., |doubt| doubt.mark.time <= until).collect();
        believed.sort_by_key(|doubt| doubt.mark.time);
        for Doubt { mark, rows, .. } in believed {
            rows.into_iter().for_each(|row| self.admit(row, mark.at, turn));
        }
    }

    /// A doubted row that is only a little early stays, to be put in its place.
    fn pass_doubts(&mut self, live: Mark, turn: &mut Turn) {
        self.doubts.retain_mut(|doubt| {
            let is_far = doubt.mark.time.saturating_sub(live.time) > turn.rules.max_age;
            doubt.passed = doubt.passed.saturating_add(1);
            let is_over = is_far && live.at.saturating_sub(doubt.mark.at) > turn.rules.max_age;
            if is_over || is_far && doubt.passed >= 3 {
                doubt.tell(turn);
            }
            !is_over
        });
    }

    /// Believes the rows that nothing has followed for a while, if their jump is modest or their date is today's.
    pub fn wait(&mut self, wall: Time, today: Option<Time>, turn: &mut Turn) {
        let is_ripe = |it: &Doubt, wait| it.passed == 0 && !it.is_told && wall.saturating_sub(it.mark.at) >= wait;
        let wait = self.lone_wait(turn.rules);
        while let Some(doubt) = self.doubts.iter_mut().filter(|it| is_ripe(it, wait)).min_by_key(|it| it.mark.time) {
            let (time, most) = (doubt.mark.time, self.longest.saturating_mul(2).max(LONE_JUMP));
            let is_modest = self.newest.is_none_or(|newest| time.saturating_sub(newest.by(wall)) <= most);
            match is_modest || today.is_some_and(|today| today.abs_diff(time) <= LONE_JUMP as u64) {
                true => self.believe(time, turn),
                false => doubt.tell(turn),
            }
        }
    }
}

impl Doubt {
    fn tell(&mut self, turn: &mut Turn) {
        if !std::mem::replace(&mut self.is_told, true) {
            turn.verdicts.push(Verdict::Wild(self.mark.time, self.rows.len()));
        }
    }
}

#[cfg(test)]
mod tests;
