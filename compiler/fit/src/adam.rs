//! Dense networks, trained by Adam.

use std::f64::consts::PI;

use adp_embedded::model::kernel::Kernel;
use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use crate::family::random_weights;
use crate::layers::{Layer, dense, softmax};
use crate::{Progress, tell};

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

/// What a network is to learn.
pub struct Task<'a> {
    pub data: &'a DMatrix<f64>,
    pub targets: &'a DMatrix<f64>,
    /// Whether the loss is the cross-entropy of the outputs' softmax, and not their squared error.
    pub is_softmax: bool,
    /// The loss also has half of this times each weight's square.
    pub penalty: f64,
    pub epochs: usize,
}

/// `shape` has each layer's width, and whether it is rectified.
pub fn fit(task: &Task, shape: &[(usize, bool)], random: &mut Rng, progress: Progress) -> Result<Vec<Layer>, String> {
    let (mut inputs, count) = task.data.shape();
    let layer = |&(outputs, is_rectified): &(usize, bool)| {
        let inputs = std::mem::replace(&mut inputs, outputs);
        Trained {
            weights: random_weights(outputs, inputs, random) * 0.5,
            bias: DVector::zeros(outputs),
            is_rectified,
            moments: vec![[0.0; 2]; outputs * (inputs + 1)],
        }
    };
    let mut layers: Vec<_> = shape.iter().map(layer).collect();

    let steps = task.epochs * count.div_ceil(BATCH).max(LEAST_STEPS_AN_EPOCH);
    for step in 0..steps {
        let done = step as f64 / steps as f64;
        let picks: Vec<_> = std::iter::repeat_with(|| random.usize(..count)).take(BATCH).collect();
        let unbiased = (1.0 - 0.999f64.powf(step as f64 + 1.0)).sqrt() / (1.0 - 0.9f64.powf(step as f64 + 1.0));
        learn(&mut layers, task, &picks, LEARNING_RATE * unbiased * (1.0 + (PI * done).cos()) / 2.0);
        tell(progress, done)?;
    }
    let lowered = |it: Trained| {
        [Layer::Dense(it.weights, it.bias)].into_iter().chain(it.is_rectified.then_some(Layer::Plain(Kernel::Relu)))
    };
    Ok(layers.into_iter().flat_map(lowered).collect())
}

/// One step of gradient descent on a batch.
fn learn(layers: &mut [Trained], task: &Task, picks: &[usize], rate: f64) {
    let mut values = vec![task.data.select_columns(picks)];
    for (index, layer) in layers.iter().enumerate() {
        let sums = dense(&layer.weights, &layer.bias, &values[index]);
        values.push(if layer.is_rectified { sums.map(|sum| sum.max(0.0)) } else { sums });
    }
    let outputs = values[layers.len()].clone();
    let outputs = if task.is_softmax { softmax(outputs) } else { outputs };
    let mut error = (outputs - task.targets.select_columns(picks)) / BATCH as f64;
    for (index, layer) in layers.iter_mut().enumerate().rev() {
        if layer.is_rectified {
            error.zip_apply(&values[index + 1], |error, value| *error *= f64::from(value > 0.0));
        }
        let (mut weights, bias) = (&error * values[index].transpose(), error.column_sum());
        if task.penalty > 0.0 {
            weights += &layer.weights * task.penalty;
        }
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
