//! A search for what has a history, such as how an alarm clears.
//!
//! A large cone has too many rows of values to try every sequence of them. So each row is held steady, but
//! from only one moment for each way that the monitors can stand.

use std::collections::BTreeMap;
use std::ops::Range;

use adp_embedded::monitor::Change;
use adp_embedded::{NEVER, Value};
use rustc_hash::FxHashSet;

use super::{Frame, Goal, Rig, Values};

/// Moments are told apart by how many actions came before, up to this.
const MAX_ACTIONS: usize = 8;

type Row = Vec<Option<Value>>;

/// Puts first the rows that read best: complete ones, with short numbers.
fn plainest(rig: &Rig, mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by_cached_key(|row| row.iter().enumerate().map(|(channel, it)| rig.oddness(channel, *it)).sum::<usize>());
    rows
}

/// A search that goes deep before it goes wide.
pub struct Tour<'a> {
    rig: &'a Rig<'a>,
    values: &'a Values,
    rows: Vec<Row>,
    monitors: Range<usize>,
}

impl<'a> Tour<'a> {
    /// It goes on first from where one of these monitors of the cone has an alarm.
    pub fn new(rig: &'a Rig<'a>, values: &'a Values, monitors: Range<usize>) -> Self {
        Self { rig, values, rows: plainest(rig, values.rows()), monitors }
    }

    /// Telemetry that meets a goal, if some is found within so many frames: first going deep, then wide.
    pub fn find(&self, effort: usize, goal: Goal) -> Option<Vec<Frame>> {
        [true, false].into_iter().find_map(|is_narrow| self.walk(is_narrow, effort / 2, goal))
    }

    /// The rows that differ from one in one channel, and the row without samples.
    fn near(&self, row: &Row) -> Vec<Row> {
        let own = self.values.of.iter().enumerate().filter(|(_, values)| !values.is_empty());
        let changes = own
            .flat_map(|(channel, values)| values.iter().copied().map(Some).chain([None]).map(move |it| (channel, it)));
        let changed = |(channel, sample): (usize, Option<Value>)| {
            let mut row = row.clone();
            row[channel] = sample;
            self.values.spread(&row)
        };
        plainest(self.rig, changes.map(changed).chain([vec![None; row.len()]]).collect())
    }

    fn walk(&self, is_narrow: bool, mut effort: usize, goal: Goal) -> Option<Vec<Frame>> {
        let rig = self.rig;
        // Each moment has the rows that led to it, each with its number of frames.
        let (mut moments, mut seen) =
            (BTreeMap::from([((0, 0), (Vec::<(Row, usize)>::new(), rig.start(), 0, 0))]), FxHashSet::default());
        while let Some((_, (path, start, first, taken))) = moments.pop_first() {
            let near = path.last().filter(|_| is_narrow).map(|(row, _)| self.near(row));
            for row in near.as_deref().unwrap_or(&self.rows) {
                let (mut memory, mut taken) = (start.clone(), taken);
                for count in 1..=rig.horizon {
                    effort = effort.checked_sub(1)?;
                    let time = rig.period.checked_mul((first + count - 1) as i64).filter(|&time| time < NEVER / 4)?;
                    let steps = rig.frame(&mut memory, time, row);
                    if steps.is_empty() && count < rig.horizon {
                        continue;
                    }
                    let (statuses, path) =
                        (rig.statuses(&mut memory), || [&path[..], &[(row.clone(), count)]].concat());
                    if steps.iter().any(|step| goal(step, &statuses)) {
                        let rows = path().into_iter().flat_map(|(row, count)| std::iter::repeat_n(row, count));
                        return Some(rig.shorten((0..).map(|nth| nth * rig.period).zip(rows).collect(), goal));
                    }
                    let events = steps.iter().flat_map(|step| &step.events);
                    taken += events.filter(|(_, change)| matches!(change, Change::Action { .. })).count();
                    let states: Vec<_> = statuses.iter().map(|it| (it.state, it.blind, it.has_seen)).collect();
                    if seen.insert((states, taken.min(MAX_ACTIONS), count == rig.horizon)) {
                        // The goal is likeliest after an alarm, and else after seeing.
                        let (own, path) = (&statuses[self.monitors.clone()], path());
                        let (is_calm, is_blind) =
                            (own.iter().all(|it| it.state.is_none()), own.iter().all(|it| it.blind));
                        let rank = 2 * path.len() + usize::from(is_calm) + 3 * usize::from(is_blind);
                        moments.insert((rank, seen.len()), (path, memory.clone(), first + count, taken));
                    }
                }
            }
        }
        None
    }
}
