//! Forecasters: the window's last sample from those before it. They learn the step, so a penalty pulls towards no change.

use adp_embedded::model::kernel::Kernel;
use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use super::{MEAN_ERROR, less, random_weights};
use crate::layers::{Layer, dense};

/// Ridge regression of each input's last step on some features, with an intercept that is not penalised.
fn regress(
    features: &DMatrix<f64>,
    data: &DMatrix<f64>,
    inputs: usize,
    penalty: f64,
) -> Result<(DMatrix<f64>, DVector<f64>), String> {
    let steps = data.rows(data.nrows() - inputs, inputs) - data.rows(data.nrows() - 2 * inputs, inputs);
    let mean = features.column_mean();
    let centred = less(features, &mean);
    let gram = &centred * centred.transpose() + DMatrix::identity(mean.len(), mean.len()) * penalty;
    let weights = gram
        .cholesky()
        .ok_or("its `penalty` is too small for this data")?
        .solve(&(centred * steps.transpose()))
        .transpose();
    let bias = steps.column_mean() - &weights * mean;
    Ok((weights, bias))
}

pub fn ridge(data: &DMatrix<f64>, inputs: usize, penalty: f64) -> Result<Vec<Layer>, String> {
    let past = data.nrows() - inputs;
    let (mut weights, bias) = regress(&data.rows(0, past).into_owned(), data, inputs, penalty)?;
    (0..inputs).for_each(|input| weights[(input, past - inputs + input)] += 1.0);
    Ok([Layer::Dense(weights, bias)].into_iter().chain(MEAN_ERROR).collect())
}

/// An extreme learning machine: ridge regression on a random rectified layer.
pub fn elm(
    data: &DMatrix<f64>,
    inputs: usize,
    hidden: usize,
    penalty: f64,
    random: &mut Rng,
) -> Result<Vec<Layer>, String> {
    let past = data.nrows() - inputs;
    // Two more units for each input carry its latest sample through the rectifier, one for each sign.
    let carriers =
        || (0..inputs).flat_map(|input| [(hidden + 2 * input, input, 1.0), (hidden + 2 * input + 1, input, -1.0)]);
    let mut first = random_weights(hidden, past, random).insert_rows(hidden, 2 * inputs, 0.0);
    let offsets = DVector::from_fn(first.nrows(), |unit, _| if unit < hidden { 2.0 * random.f64() - 1.0 } else { 0.0 });
    carriers().for_each(|(unit, input, sign)| first[(unit, past - inputs + input)] = sign);
    let (mut weights, bias) = regress(&dense(&first, &offsets, data).map(|sum| sum.max(0.0)), data, inputs, penalty)?;
    carriers().for_each(|(unit, input, sign)| weights[(input, unit)] += sign);
    Ok([Layer::Dense(first, offsets), Layer::Plain(Kernel::Relu), Layer::Dense(weights, bias)]
        .into_iter()
        .chain(MEAN_ERROR)
        .collect())
}
