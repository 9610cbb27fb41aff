//! A dense autoencoder, trained by Adam on the squared error.

use std::f64::consts::PI;

use adp_embedded::model::kernel::Kernel;
use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use super::{MEAN_ERROR, random_weights};
use crate::layers::{Layer, dense};

const BATCH: usize = 64;
/// A small recording is gone over several times in an epoch.
const LEAST_STEPS_AN_EPOCH: usize = 100;
const LEARNING_RATE: f64 = 5e-3;

struct Trained {
    weights: DMatrix<f64>,
    bias: DVector<f64>,
    is_rectified: bool,
    /// Adam's two moments of each weight and bias.
    moments: Vec<[f64; 2]>,
}

pub fn fit(
    data: &DMatrix<f64>,
    encoder: &[usize],
    epochs: usize,
    random: &mut Rng,
    progress: &mut dyn FnMut(f64),
) -> Vec<Layer> {
    let widths = [&[data.nrows()], encoder].concat();
    let widths: Vec<_> = widths.iter().chain(widths.iter().rev().skip(1)).copied().collect();
    let layer = |(index, pair): (usize, &[usize])| Trained {
        weights: random_weights(pair[1], pair[0], random) * 0.5,
        bias: DVector::zeros(pair[1]),
        // The narrowest layer is linear, like the last: a rectifier that died there would never come back.
        is_rectified: !(index + 1).is_multiple_of(encoder.len()),
        moments: vec![[0.0; 2]; pair[1] * (pair[0] + 1)],
    };
    let mut layers: Vec<_> = widths.windows(2).enumerate().map(layer).collect();

    let steps = epochs * data.ncols().div_ceil(BATCH).max(LEAST_STEPS_AN_EPOCH);
    for step in 0..steps {
        let (done, picks) = (
            step as f64 / steps as f64,
            std::iter::repeat_with(|| random.usize(..data.ncols())).take(BATCH).collect::<Vec<_>>(),
        );
        let unbiased = (1.0 - 0.999f64.powf(step as f64 + 1.0)).sqrt() / (1.0 - 0.9f64.powf(step as f64 + 1.0));
        learn(&mut layers, data.select_columns(&picks), LEARNING_RATE * unbiased * (1.0 + (PI * done).cos()) / 2.0);
        progress(done);
    }
    let lowered = |it: Trained| {
        [Layer::Dense(it.weights, it.bias)].into_iter().chain(it.is_rectified.then_some(Layer::Plain(Kernel::Relu)))
    };
    layers.into_iter().flat_map(lowered).chain(MEAN_ERROR).collect()
}

/// One step of gradient descent on a batch.
fn learn(layers: &mut [Trained], batch: DMatrix<f64>, rate: f64) {
    let mut values = vec![batch];
    for (index, layer) in layers.iter().enumerate() {
        let sums = dense(&layer.weights, &layer.bias, &values[index]);
        values.push(if layer.is_rectified { sums.map(|sum| sum.max(0.0)) } else { sums });
    }
    let mut error = (&values[layers.len()] - &values[0]) / BATCH as f64;
    for (index, layer) in layers.iter_mut().enumerate().rev() {
        if layer.is_rectified {
            error.zip_apply(&values[index + 1], |error, value| *error *= f64::from(value > 0.0));
        }
        let (weights, bias) = (&error * values[index].transpose(), error.column_sum());
        if index > 0 {
            error = layer.weights.transpose() * error;
        }
        let pairs =
            layer.weights.as_mut_slice().iter_mut().zip(weights.as_slice()).chain(layer.bias.iter_mut().zip(&bias));
        for ((parameter, gradient), [first, second]) in pairs.zip(&mut layer.moments) {
            // The small terms keep a dead unit's moments from becoming subnormal, which is slow.
            (*first, *second) =
                (0.9 * *first + 0.1 * gradient + 1e-30, 0.999 * *second + 0.001 * gradient * gradient + 1e-30);
            *parameter -= rate * *first / (second.sqrt() + 1e-8);
        }
    }
}
