//! Rows that jump ahead in time, which wait until others bear them out or show them to be wild.

use adp_runtime::Time;
use adp_runtime::telemetry::Row;
use serde::{Deserialize, Serialize};

use super::{Mark, Rules, Timeline, Turn, Verdict};
use crate::wall::SECOND;

/// The longest jump that is believed of one row, unless rows have been further apart.
const LONE_JUMP: Time = 86_400 * SECOND;
/// The most different times, and the most rows, that wait to be believed.
pub(super) const MAX_DOUBTS: usize = 16;
const MAX_DOUBTED_ROWS: usize = 100_000;

/// Rows of one time, which is too far ahead to be believed yet.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Doubt {
    mark: Mark,
    rows: Vec<Row>,
    /// How many live rows have come since.
    passed: u32,
    is_told: bool,
}

impl Timeline {
    /// Whether the latest rows are in doubt, and may be about to move time on.
    pub fn is_waiting(&self, rules: Rules, wall: Time) -> bool {
        self.doubts
            .iter()
            .any(|it| it.passed == 0 && (0..self.lone_wait(rules)).contains(&wall.saturating_sub(it.mark.at)))
    }

    pub fn has_doubts(&self) -> bool {
        !self.doubts.is_empty()
    }

    pub fn doubted_rows(&mut self) -> impl Iterator<Item = &mut Row> {
        self.doubts.iter_mut().flat_map(|doubt| &mut doubt.rows)
    }

    fn lone_wait(&self, rules: Rules) -> Time {
        self.pause.saturating_mul(3).min(rules.max_age / 2).max(SECOND)
    }

    /// Holds a row until others bear its time out.
    pub(super) fn doubt(&mut self, row: Row, at: Time, turn: &mut Turn) {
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
    pub(super) fn believe(&mut self, until: Time, turn: &mut Turn) {
        let mut believed: Vec<_> = self.doubts.extract_if(.., |doubt| doubt.mark.time <= until).collect();
        believed.sort_by_key(|doubt| doubt.mark.time);
        for Doubt { mark, rows, .. } in believed {
            rows.into_iter().for_each(|row| self.admit(row, mark.at, turn));
        }
    }

    /// A doubted row that is only a little early stays, to be put in its place.
    pub(super) fn pass_doubts(&mut self, live: Mark, turn: &mut Turn) {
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
    pub(super) fn tell(&mut self, turn: &mut Turn) {
        if !std::mem::replace(&mut self.is_told, true) {
            turn.verdicts.push(Verdict::Wild(self.mark.time, self.rows.len()));
        }
    }
}
