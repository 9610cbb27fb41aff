//! A search for a difference that has a history, such as one in how an alarm clears.
//!
//! A cone of two policies has too many rows of values to try every sequence of them. So each row is held steady, but
//! from only one moment for each way that the monitors can stand.

use std::collections::BTreeMap;

use adp_analysis::search::{Frame, Goal, Rig, Values};
use adp_embedded::monitor::Change;
use adp_embedded::{NEVER, Value};
use adp_program::Type;
use rustc_hash::FxHashSet;

/// Moments are told apart by how many actions came before, up to this.
const MAX_ACTIONS: usize = 8;

type Row = Vec<Option<Value>>;

/// Puts first the rows that read best: complete ones, with short numbers.
fn plainest(rig: &Rig, mut rows: Vec<Row>) -> Vec<Row> {
    let channels = &rig.cone.program.channels;
    let oddness = |(sample, channel): (&Option<Value>, &adp_program::Channel)| {
        let Some(value) = sample.filter(|value| value.is_known()) else {
            return if sample.is_some() { 2000 } else { 1000 };
        };
        let number = if channel.ty == Type::Int { value.as_int().unwrap_or(0) as f64 } else { value.as_real() };
        number.to_string().len() + usize::from(number < 0.0)
    };
    rows.sort_by_cached_key(|row| row.iter().zip(channels).map(oddness).sum::<usize>());
    rows
}

/// A search about two monitors.
pub(crate) struct Tour<'a> {
    rig: &'a Rig<'a>,
    values: &'a Values,
    rows: Vec<Row>,
    monitor: usize,
}

impl<'a> Tour<'a> {
    /// `monitor` is the old one's place in the cone.
    pub fn new(rig: &'a Rig<'a>, values: &'a Values, monitor: usize) -> Self {
        Self { rig, values, rows: plainest(rig, values.rows()), monitor }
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
                        // A difference is likeliest after an alarm, and else after seeing.
                        let (own, path) = (statuses[self.monitor], path());
                        let rank = 2 * path.len() + usize::from(own.state.is_none()) + 3 * usize::from(own.blind);
                        moments.insert((rank, seen.len()), (path, memory.clone(), first + count, taken));
                    }
                }
            }
        }
        None
    }
}
