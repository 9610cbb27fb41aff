//! A model's samples as standardised windows: some to fit on, and others that share no sample with those.

use adp_embedded::model::network::standardise;
use adp_embedded::past::threshold::mean;
use adp_runtime::Rows;
use nalgebra::DMatrix;

/// The samples are cut into this many stretches, and the end of each is held out, so that every regime is on both sides.
const STRETCHES: usize = 10;
const TRAINING_SHARE: f64 = 0.7;
const LEAST_WINDOWS: usize = 10;
/// Beyond these, windows are drawn at random.
pub const MOST_TRAINING: usize = 20_000;
pub const MOST_HELD_OUT: usize = 200_000;

pub struct Windows {
    /// Each input's mean, and the factor that makes its deviation 1.
    pub scaling: Vec<[f64; 2]>,
    pub is_constant: Vec<bool>,
    values: Vec<f32>,
    /// The values in a window.
    length: usize,
    /// Where each window starts among the values.
    training: Vec<usize>,
    held_out: Vec<usize>,
}

impl Windows {
    pub fn new(rows: &Rows, inputs: usize, window: usize, random: &mut fastrand::Rng) -> Result<Self, String> {
        let count = rows.times.len();
        let is_training = |row| is_training(row, count, window);
        let (mut training, mut held_out, mut run) = (Vec::new(), Vec::new(), 0);
        for (row, values) in rows.values.chunks(inputs).enumerate() {
            let goes_on = row > 0 && !rows.is_first[row] && is_training(row) == is_training(row - 1);
            run = if values.iter().all(|value| value.is_finite()) { 1 + if goes_on { run } else { 0 } } else { 0 };
            if run >= window {
                (if is_training(row) { &mut training } else { &mut held_out }).push((row + 1 - window) * inputs);
            }
        }
        if training.len().min(held_out.len()) < LEAST_WINDOWS {
            return Err(format!(
                "its {count} samples give {} full windows to fit on and {} to hold out, and it needs {LEAST_WINDOWS} of each; a window ends at a gap, and where its `while` does not hold",
                training.len(),
                held_out.len()
            ));
        }
        for (starts, most) in [(&mut training, MOST_TRAINING), (&mut held_out, MOST_HELD_OUT)] {
            random.shuffle(starts);
            starts.truncate(most);
        }

        let (scaling, is_constant) = scaling(rows, inputs, is_training)?;
        let values = rows
            .values
            .iter()
            .zip(scaling.iter().cycle())
            .map(|(&value, &scaling)| standardise(value, scaling))
            .collect();
        Ok(Self { scaling, is_constant, values, length: window * inputs, training, held_out })
    }

    /// One window a column, in random order.
    pub fn training(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.length, self.training.len(), |value, window| {
            self.values[self.training[window] + value].into()
        })
    }

    /// Where each window to fit on starts among the samples' values, and each that is held out.
    pub fn starts(&self) -> [&[usize]; 2] {
        [&self.training, &self.held_out]
    }

    pub fn held_out(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        self.held_out.iter().map(|&start| &self.values[start..start + self.length])
    }
}

/// Whether one of `count` samples is to be fitted on, or else held out.
pub fn is_training(place: usize, count: usize, window: usize) -> bool {
    let stretch = count.div_ceil((count / (12 * window)).clamp(1, STRETCHES)).max(1);
    ((place % stretch) as f64) < TRAINING_SHARE * stretch as f64
}

/// Each input's mean and factor in some of the rows, and whether it is constant there.
pub fn scaling(
    rows: &Rows,
    inputs: usize,
    is_training: impl Fn(usize) -> bool,
) -> Result<(Vec<[f64; 2]>, Vec<bool>), String> {
    let moments = (0..inputs).map(|input| {
        let own = rows.values.iter().skip(input).step_by(inputs).enumerate();
        moments(
            &own.filter(|(row, value)| is_training(*row) && value.is_finite())
                .map(|(_, value)| *value)
                .collect::<Vec<_>>(),
        )
    });
    let (scaling, is_constant): (Vec<_>, _) = moments
        .map(|[mean, deviation]| ([mean, if deviation > 0.0 { deviation.recip() } else { 1.0 }], deviation == 0.0))
        .unzip();
    if !scaling.as_flattened().iter().all(|value| value.is_finite()) || scaling.iter().any(|[_, factor]| *factor == 0.0)
    {
        return Err("the spread of an input overflows; look for wild values in the data".into());
    }
    Ok((scaling, is_constant))
}

/// The mean and the deviation. Equal values have exactly their own mean.
fn moments(values: &[f64]) -> [f64; 2] {
    let (mean, count) = (mean(values), values.len() as f64);
    [mean, (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()]
}
