//! The windows of each class.

use adp_embedded::model::network::standardise;
use adp_lang::model::Classifier;
use adp_runtime::Rows;
use fastrand::Rng;
use nalgebra::DMatrix;

use super::warp;
use crate::windows::is_training;

const LEAST_TRAINING: usize = 5;
const LEAST_HELD_OUT: usize = 2;

/// For each class, where its windows start among the values. No window spans two classes, and none that is held out
/// shares a sample with one of `training`.
pub struct Split {
    pub training: Vec<Vec<usize>>,
    pub held_out: Vec<Vec<usize>>,
    pub all: Vec<Vec<usize>>,
    /// By row.
    pub is_training: Vec<bool>,
}

impl Split {
    pub fn new(rows: &Rows, labels: &[usize], of: &Classifier, inputs: usize, window: usize) -> Result<Self, String> {
        let (mut counts, none) = (vec![0; of.classes.len()], vec![Vec::new(); of.classes.len()]);
        let place = |&class: &usize| {
            counts[class] += 1;
            counts[class] - 1
        };
        let places: Vec<_> = labels.iter().map(place).collect();
        let sides = labels.iter().zip(places).map(|(&class, place)| is_training(place, counts[class], window));
        let mut split =
            Self { training: none.clone(), held_out: none.clone(), all: none, is_training: sides.collect() };
        let (mut run, mut on_side) = (0, 0);
        for (row, (values, &class)) in rows.values.chunks(inputs).zip(labels).enumerate() {
            let goes_on = row > 0 && !rows.is_first[row] && labels[row - 1] == class;
            run = if values.iter().all(|value| value.is_finite()) { 1 + if goes_on { run } else { 0 } } else { 0 };
            on_side = if row > 0 && split.is_training[row] == split.is_training[row - 1] { on_side + 1 } else { 1 };
            if run >= window {
                let start = (row + 1 - window) * inputs;
                let side = if split.is_training[row] { &mut split.training } else { &mut split.held_out };
                side[class].extend((on_side >= window).then_some(start));
                split.all[class].push(start);
            }
        }
        for (class, (name, _)) in of.classes.iter().enumerate() {
            let (samples, training, held_out) =
                (counts[class], split.training[class].len(), split.held_out[class].len());
            if training < LEAST_TRAINING || held_out < LEAST_HELD_OUT {
                return Err(format!(
                    "the class `{name}` has too few examples: its {samples} samples give {training} full windows to fit on and {held_out} to hold out, and it needs {LEAST_TRAINING} and {LEAST_HELD_OUT}; a window ends where its label does, at a gap, and where its `while` does not hold"
                ));
            }
        }
        Ok(split)
    }
}

/// Standardised windows, by class.
#[derive(Clone)]
pub struct Examples(Vec<Vec<Vec<f32>>>);

impl Examples {
    /// If there are more than `most` in all, those of the largest classes are drawn at random.
    pub fn new(
        rows: &Rows,
        starts: &[Vec<usize>],
        length: usize,
        scaling: &[[f64; 2]],
        most: usize,
        random: &mut Rng,
    ) -> Self {
        let fits = |each: &usize| starts.iter().map(|own| own.len().min(*each)).sum::<usize>() <= most;
        let each = (1..=most).take_while(fits).last().unwrap_or(1);
        let window = |start: usize| {
            let values = rows.values[start..start + length].iter().zip(scaling.iter().cycle());
            values.map(|(&value, &scaling)| standardise(value, scaling)).collect()
        };
        let class = |own: &Vec<usize>| {
            random.choose_multiple(own.iter().copied(), each.min(own.len())).into_iter().map(window).collect()
        };
        Self(starts.iter().map(class).collect())
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    /// Each window, after its class.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[f32])> {
        self.0.iter().enumerate().flat_map(|(class, own)| own.iter().map(move |window| (class, &window[..])))
    }

    /// As many of each class, drawn with replacement.
    pub fn drawn(&self, random: &mut Rng) -> Self {
        Self(self.0.iter().map(|own| own.iter().map(|_| own[random.usize(..own.len())].clone()).collect()).collect())
    }

    /// Makes new windows until every class is as large as the largest, or has its share of `most`.
    pub fn fill(&mut self, inputs: usize, most: usize, random: &mut Rng) {
        let wanted = self.0.iter().map(Vec::len).max().unwrap_or(0).min(most / self.0.len());
        // Real windows of the largest classes make way for those of the rarest.
        if self.0.iter().map(|own| own.len().max(wanted)).sum::<usize>() > most {
            for own in &mut self.0 {
                random.shuffle(own);
                own.truncate(wanted);
            }
        }
        for own in &mut self.0 {
            let made: Vec<_> = (own.len()..wanted).map(|_| warp::between(own, inputs, random)).collect();
            own.extend(made);
        }
    }

    /// One window a column, and the class of each.
    pub fn matrix(&self) -> (DMatrix<f64>, Vec<usize>) {
        let values = self.iter().flat_map(|(_, window)| window).map(|&value| f64::from(value));
        (DMatrix::from_iterator(self.0[0][0].len(), self.count(), values), self.iter().map(|it| it.0).collect())
    }
}
