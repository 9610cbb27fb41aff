//! Event-wise scoring: what is counted, and the figures that follow from it.

use std::iter::Sum;
use std::ops::Range;

use crate::stretches::{Nanos, Stretches, seconds};

/// What the labels say about one recording.
pub(crate) struct Truth {
    /// The labelled ranges, which may overlap.
    pub events: Vec<Range<Nanos>>,
    pub labelled: Stretches,
    pub nominal: Stretches,
}

impl Truth {
    /// For each event, how long after its start there was first an alarm in it.
    pub fn delays(&self, alarms: &Stretches) -> impl Iterator<Item = Option<Nanos>> {
        self.events.iter().map(|event| alarms.within(event).next().map(|part| part.start - event.start))
    }

    pub fn false_alarms<'a>(&self, alarms: &'a Stretches) -> impl Iterator<Item = &'a Range<Nanos>> {
        alarms.ranges().iter().filter(|alarm| !self.labelled.meets(alarm))
    }

    pub fn count(&self, alarms: &Stretches, blind: &Stretches) -> Counts {
        let delays: Vec<_> = self.delays(alarms).flatten().collect();
        Counts {
            hits: delays.len() as u64,
            misses: (self.events.len() - delays.len()) as u64,
            false_alarms: self.false_alarms(alarms).count() as u64,
            nominal: self.nominal.length(),
            nominal_in_alarm: self.nominal.shared(alarms),
            nominal_blind: self.nominal.shared(blind),
            total_delay: delays.iter().sum(),
            worst_delay: delays.into_iter().max(),
        }
    }
}

/// How a detector did. The counts of several recordings add up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub hits: u64,
    pub misses: u64,
    pub false_alarms: u64,
    pub nominal: Nanos,
    pub nominal_in_alarm: Nanos,
    pub nominal_blind: Nanos,
    pub total_delay: Nanos,
    pub worst_delay: Option<Nanos>,
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |a, b| Self {
            hits: a.hits + b.hits,
            misses: a.misses + b.misses,
            false_alarms: a.false_alarms + b.false_alarms,
            nominal: a.nominal + b.nominal,
            nominal_in_alarm: a.nominal_in_alarm + b.nominal_in_alarm,
            nominal_blind: a.nominal_blind + b.nominal_blind,
            total_delay: a.total_delay + b.total_delay,
            worst_delay: a.worst_delay.max(b.worst_delay),
        })
    }
}

/// A figure with nothing to go on is `None`, not a flattering 0 or 1.
pub(crate) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

impl Counts {
    pub fn precision(&self) -> Option<f64> {
        ratio(self.hits as f64, (self.hits + self.false_alarms) as f64)
    }

    pub fn recall(&self) -> Option<f64> {
        ratio(self.hits as f64, (self.hits + self.misses) as f64)
    }

    pub fn f(&self, beta: f64) -> Option<f64> {
        self.discounted_f(beta, 1.0)
    }

    /// ESA-ADB's F0.5, whose precision is multiplied by the share of nominal time without an alarm.
    pub fn corrected_f05(&self) -> Option<f64> {
        match self.hits {
            0 => self.f(0.5),
            _ => self.discounted_f(0.5, 1.0 - self.share_in_alarm()?),
        }
    }

    fn discounted_f(&self, beta: f64, discount: f64) -> Option<f64> {
        let (precision, recall) = (self.precision().unwrap_or(0.0) * discount, self.recall()?);
        Some(ratio((1.0 + beta * beta) * precision * recall, beta * beta * precision + recall).unwrap_or(0.0))
    }

    /// Silence while blind shows nothing, so that time dilutes no rate.
    fn watched_seconds(&self) -> f64 {
        seconds(self.nominal - self.nominal_blind)
    }

    pub fn share_in_alarm(&self) -> Option<f64> {
        ratio(seconds(self.nominal_in_alarm), self.watched_seconds())
    }

    pub fn false_alarms_a_day(&self) -> Option<f64> {
        ratio(self.false_alarms as f64 * 86_400.0, self.watched_seconds())
    }

    pub fn mean_delay(&self) -> Option<f64> {
        ratio(seconds(self.total_delay), self.hits as f64)
    }
}
