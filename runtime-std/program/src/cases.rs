//! A library of past anomalies, and how far the present is from each.

use adp_embedded::NodeId;
use serde::{Deserialize, Serialize};

/// Deviations from nominal that count for nothing, so that the noise of many calm features hides no other.
const CALM: f64 = 1.0;
/// A moment has nothing to be known by unless some feature is further from nominal than this.
const UNUSUAL: f64 = 3.0;
/// A wild value is only very large.
const WILD: f64 = 1e12;

/// Past cases, and the nodes by which an alarm is compared with them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Library {
    /// Its name.
    pub name: String,
    /// The nodes. They are among the causes of each monitor that has this library.
    pub features: Vec<NodeId>,
    /// For each of those, the signal that it is of.
    pub signals: Vec<String>,
    /// The greatest distance that is near.
    pub within: f64,
    /// The most cases that an event names.
    pub nearest: u32,
    /// What `adpc fit` has built; nothing while it does so.
    pub built: Cases,
}

/// What is learnt from the recordings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cases {
    /// The nominal mean and deviation of each feature.
    pub scales: Vec<[f64; 2]>,
    /// In the order of their file.
    pub cases: Vec<Case>,
}

/// One past anomaly.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// What operators call it.
    pub name: String,
    /// Its kind; empty if that is not said.
    pub tag: String,
    /// What was done about it; empty if that is not said.
    pub done: String,
    /// Its recording and its times.
    pub source: String,
    /// What it was like from its onset to its end, as some results of [`Cases::moment`].
    pub moments: Vec<Vec<f32>>,
}

impl Cases {
    /// The values of the features as a point to compare, unless they look nominal.
    ///
    /// Large deviations count by their logarithm, so that the shape of an anomaly matters more than its size.
    pub fn moment(&self, values: &[f64]) -> Option<Vec<f32>> {
        let deviations = || values.iter().zip(&self.scales).map(|(value, [mean, spread])| (value - mean) / spread);
        let place = |z: f64| libm::asinh((z.abs() - CALM).clamp(0.0, WILD)).copysign(z) as f32;
        deviations().any(|z| z.abs() > UNUSUAL).then(|| deviations().map(place).collect())
    }

    /// Between two moments: 0 if they are the same, from 0.71 if they share nothing, and 1 if they are opposites.
    pub fn distance(a: &[f32], b: &[f32]) -> f64 {
        let pairs = a.iter().zip(b).map(|(&a, &b)| (f64::from(a), f64::from(b)));
        let sums = pairs.fold([0.0; 3], |[apart, x, y], (a, b)| [apart + (a - b) * (a - b), x + a * a, y + b * b]);
        let [apart, a, b] = sums.map(f64::sqrt);
        apart / (a + b)
    }

    /// Every case, with its distance from a moment when it was most like that. The nearest come first.
    pub fn ranked(&self, moment: &[f32]) -> Vec<(f64, &Case)> {
        let least = |case: &Case| case.moments.iter().map(|own| Self::distance(own, moment)).fold(1.0, f64::min);
        let mut all: Vec<_> = self.cases.iter().map(|case| (least(case), case)).collect();
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all
    }

    /// As its file has it.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("cases are plain data")
    }

    /// The reverse.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Library {
    pub(crate) fn is_sound(&self) -> bool {
        let (width, Cases { scales, cases }) = (self.features.len(), &self.built);
        let mut moments = cases.iter().flat_map(|case| &case.moments);
        self.signals.len() == width
            && (0.0..1.0).contains(&self.within)
            && (scales.len() == width || scales.is_empty() && cases.is_empty())
            && scales.iter().all(|[mean, spread]| mean.is_finite() && spread.is_normal())
            && moments.all(|moment| moment.len() == width && moment.iter().all(|it| it.is_finite()))
    }
}
