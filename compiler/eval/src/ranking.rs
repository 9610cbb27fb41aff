//! How well a score tells labelled samples from nominal ones, whatever the threshold.

use crate::counts::ratio;

/// The samples of a score.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranking {
    /// Each known score, and whether it is labelled.
    known: Vec<(f64, bool)>,
    unknown_labelled: u64,
    unknown_nominal: u64,
}

/// A ranking, summed up.
pub(crate) struct Areas {
    pub roc: Option<f64>,
    /// Average precision: steps, since straight lines between the points of this curve flatter it.
    pub precision_recall: Option<f64>,
    /// The precision-recall area of a score that says nothing.
    pub chance: Option<f64>,
    pub labelled: u64,
    pub nominal: u64,
    pub unknown_labelled: u64,
    pub unknown_nominal: u64,
}

impl Ranking {
    pub fn add(&mut self, score: f64, is_labelled: bool) {
        match (score.is_nan(), is_labelled) {
            (false, _) => self.known.push((score, is_labelled)),
            (true, true) => self.unknown_labelled += 1,
            (true, false) => self.unknown_nominal += 1,
        }
    }

    pub fn append(&mut self, other: Self) {
        self.known.extend(other.known);
        self.unknown_labelled += other.unknown_labelled;
        self.unknown_nominal += other.unknown_nominal;
    }

    /// An unknown score earns nothing: a labelled one is never found, and a nominal one is left out.
    pub fn areas(&self) -> Areas {
        let mut known = self.known.clone();
        known.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let (mut found, mut nominal, mut pairs_in_order, mut precisions) = (0, 0, 0.0, 0.0);
        for tied in known.chunk_by(|a, b| a.0 == b.0) {
            let right = tied.iter().filter(|(_, is_labelled)| *is_labelled).count() as u64;
            let wrong = tied.len() as u64 - right;
            pairs_in_order += wrong as f64 * (found as f64 + right as f64 / 2.0);
            (found, nominal) = (found + right, nominal + wrong);
            precisions += right as f64 * found as f64 / (found + nominal) as f64;
        }
        let labelled = found + self.unknown_labelled;
        Areas {
            roc: ratio(pairs_in_order, labelled as f64 * nominal as f64),
            precision_recall: ratio(precisions, labelled as f64).filter(|_| nominal > 0),
            chance: ratio(labelled as f64, (labelled + nominal) as f64),
            labelled,
            nominal: nominal + self.unknown_nominal,
            unknown_labelled: self.unknown_labelled,
            unknown_nominal: self.unknown_nominal,
        }
    }
}
