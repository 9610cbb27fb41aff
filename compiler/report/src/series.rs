//! The points of one trace, in bounded room.

use std::collections::VecDeque;

use adp_runtime::Time;
use serde_json::{Value as Json, json};

use crate::{Axis, number};

/// More than a wide screen has pixels.
const MAX_BUCKETS: usize = 4_000;
/// The points that are kept on each side of an alarm.
const AROUND: (usize, usize) = (8, 250);

/// One point, or the extremes of several. Unknown is NaN.
#[derive(Clone, Copy, Debug)]
struct Entry {
    start: Time,
    end: Time,
    last: f64,
    least: f64,
    greatest: f64,
    count: u64,
}

impl Entry {
    fn point((time, value): (Time, f64)) -> Self {
        Self { start: time, end: time, last: value, least: value, greatest: value, count: 1 }
    }
}

/// Keeps every point if there is room. Otherwise it keeps those around alarms, and the extremes of the rest.
#[derive(Clone, Debug)]
pub(crate) struct Series {
    room: usize,
    /// Only changes matter.
    is_discrete: bool,
    last: Option<f64>,
    /// Every point, until there are too many.
    whole: Option<Vec<(Time, f64)>>,
    entries: Vec<Entry>,
    /// The length of a bucket, and the end of the last entry's while that is open.
    width: u64,
    open: Option<Time>,
    /// The times of the alarms to come, the next one last.
    alarms: Vec<Time>,
    around: usize,
    /// The latest points, which an alarm may yet need.
    recent: VecDeque<(Time, f64)>,
    /// How many more are kept for the last alarm.
    owed: usize,
    lacks_room: bool,
}

impl Series {
    /// `alarms` are the times that need detail, the most important first.
    pub fn new((start, end): (Time, Time), room: usize, is_discrete: bool, mut alarms: Vec<Time>) -> Self {
        let around = (room / 4 / alarms.len().max(1)).clamp(AROUND.0, AROUND.1);
        let lacks_room = alarms.len() > room / 4 / around;
        alarms.truncate(room / 4 / around);
        alarms.sort_unstable_by(|a, b| b.cmp(a));
        Self {
            room,
            is_discrete,
            last: None,
            whole: Some(Vec::new()),
            entries: Vec::new(),
            width: end.abs_diff(start) / (room / 2).clamp(2, MAX_BUCKETS) as u64,
            open: None,
            alarms,
            around,
            recent: VecDeque::new(),
            owed: 0,
            lacks_room,
        }
    }

    pub fn push(&mut self, time: Time, value: f64) {
        let is_repeat = self.last.replace(value).is_some_and(|last| last == value || last.is_nan() && value.is_nan());
        if is_repeat && (self.is_discrete || value.is_nan()) {
            return;
        }
        match &mut self.whole {
            Some(whole) if whole.len() < self.room => whole.push((time, value)),
            whole => {
                whole.take().into_iter().flatten().for_each(|point| self.thin(point));
                self.thin((time, value));
            }
        }
    }

    fn thin(&mut self, point: (Time, f64)) {
        while self.alarms.pop_if(|alarm| *alarm < point.0).is_some() {
            self.keep_recent();
            self.owed = self.around;
        }
        if self.owed > 0 {
            self.owed -= 1;
            return self.entries.push(Entry::point(point));
        }
        self.recent.push_back(point);
        let is_full = self.recent.len() > self.around;
        let Some((time, value)) = self.recent.pop_front_if(|_| is_full) else { return };
        match self.entries.last_mut().filter(|_| self.open.is_some_and(|end| time <= end)) {
            Some(it) => {
                (it.end, it.last, it.count) = (time, value, it.count + 1);
                (it.least, it.greatest) = (it.least.min(value), it.greatest.max(value));
            }
            None => {
                self.open = Some(time.saturating_add_unsigned(self.width));
                self.entries.push(Entry::point((time, value)));
            }
        }
    }

    fn keep_recent(&mut self) {
        self.entries.extend(self.recent.drain(..).map(Entry::point));
        self.open = None;
    }

    /// Takes no more points.
    pub fn end(&mut self) {
        self.entries.extend(self.whole.iter().flatten().copied().map(Entry::point));
        self.keep_recent();
    }

    pub fn is_thinned(&self) -> bool {
        self.whole.is_none()
    }

    /// Whether some alarm is without its points.
    pub fn lacks_detail(&self) -> bool {
        self.is_thinned() && self.lacks_room
    }

    pub fn json(&self, axis: Axis) -> Json {
        let entry = |it: &Entry| match (axis.place(it.start), number(it.last)) {
            (start, last) if it.count == 1 => json!([start, last]),
            (start, last) => json!([start, last, axis.place(it.end), number(it.least), number(it.greatest), it.count]),
        };
        self.entries.iter().map(entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn room_is_kept_to_and_extremes_and_the_points_around_an_alarm_survive() {
        let mut series = Series::new((0, 99_999), 400, false, vec![70_000]);
        let value = |time| match time {
            12_345 => 9.0,
            12_346 => f64::NAN,
            12_347 => -9.0,
            _ => 0.0,
        };
        (0..100_000).for_each(|time| series.push(time, value(time)));
        series.end();
        let entries = &series.entries;
        assert!(entries.len() <= 502, "{}", entries.len());
        assert_eq!(entries.iter().map(|it| it.count).sum::<u64>(), 100_000);
        let spiked = entries.iter().find(|it| (it.start..=it.end).contains(&12_345)).unwrap();
        assert_eq!((spiked.least, spiked.greatest), (-9.0, 9.0));
        let exact: Vec<_> = entries.iter().filter(|it| it.count == 1 && it.start < 90_000).map(|it| it.start).collect();
        assert_eq!(exact, (69_901..=70_100).collect::<Vec<_>>());
    }
}
