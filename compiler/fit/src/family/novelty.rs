//! Novelty: how many deviations the most unusual of a window's statistics is from its usual value.

use adp_embedded::model::kernel::{Kernel, statistics};
use nalgebra::DMatrix;

use super::pca::LEAST_VARIANCE;
use crate::layers::Layer;

pub fn fit(data: &DMatrix<f64>, inputs: usize) -> Vec<Layer> {
    let scaling = standardised(&mut features(data, inputs));
    vec![Layer::Statistics(inputs), scaling, Layer::Plain(Kernel::Abs), Layer::Plain(Kernel::Max)]
}

/// The statistics of each window, as the engines find them.
pub fn features(data: &DMatrix<f64>, inputs: usize) -> DMatrix<f64> {
    let (windows, mut features) = (data.clone().cast::<f32>(), DMatrix::<f32>::zeros(4 * inputs, data.ncols()));
    for (window, own) in windows.as_slice().chunks(data.nrows()).zip(features.as_mut_slice().chunks_mut(4 * inputs)) {
        statistics(window, own);
    }
    features.cast()
}

/// Standardises each row, and gives the layer that does so.
pub fn standardised(features: &mut DMatrix<f64>) -> Layer {
    let factors = features.column_variance().map(|variance| variance.max(LEAST_VARIANCE).sqrt().recip());
    let offsets = -features.column_mean().component_mul(&factors);
    for mut column in features.column_iter_mut() {
        column.component_mul_assign(&factors);
        column += &offsets;
    }
    Layer::Affine(factors, offsets)
}
