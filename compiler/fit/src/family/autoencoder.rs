//! A dense autoencoder, trained on the squared error.

use fastrand::Rng;
use nalgebra::DMatrix;

use super::MEAN_ERROR;
use crate::Progress;
use crate::adam::{self, Task};
use crate::layers::Layer;

pub fn fit(
    data: &DMatrix<f64>,
    encoder: &[usize],
    epochs: usize,
    random: &mut Rng,
    progress: Progress,
) -> Result<Vec<Layer>, String> {
    let widths = encoder.iter().chain(encoder.iter().rev().skip(1)).copied().chain([data.nrows()]);
    // The narrowest layer is linear, like the last: a rectifier that died there would never come back.
    let shape: Vec<_> = widths.zip((1usize..).map(|place| !place.is_multiple_of(encoder.len()))).collect();
    let task = Task { data, targets: data, is_softmax: false, penalty: 0.0, epochs };
    Ok(adam::fit(&task, &shape, random, progress)?.into_iter().chain(MEAN_ERROR).collect())
}
