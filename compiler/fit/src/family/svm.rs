//! A one-class support vector machine with a Gaussian kernel (Schölkopf and others, 2001).

use adp_embedded::model::kernel::Kernel;
use nalgebra::{DMatrix, DVector};

use super::distances;
use crate::layers::Layer;
use crate::smo;

/// The score is `ln(rho / sum(alpha * kernel))`: 0 on the boundary. Unlike the usual difference it has no ceiling,
/// which a threshold of some deviations could lie above.
pub fn fit(data: &DMatrix<f64>, nu: f64) -> Vec<Layer> {
    let (count, gamma) = (data.ncols(), 1.0 / data.nrows() as f64);
    let kernel = distances(data, data).map(|distance| (-gamma * distance).exp());
    let mut alphas = DVector::from_fn(count, |index, _| (nu * count as f64 - index as f64).clamp(0.0, 1.0));
    let rho = smo::solve(&kernel, &DVector::zeros(count), |_| [0.0, 1.0], &mut alphas).unwrap_or(1.0);
    let support: Vec<_> = (0..count).filter(|&index| alphas[index] > 0.0).collect();
    let offsets = alphas.select_rows(&support).map(|alpha| (rho / alpha).ln());
    vec![
        Layer::Distances(data.select_columns(&support)),
        Layer::Affine(DVector::repeat(support.len(), gamma), offsets),
        Layer::Plain(Kernel::SoftMin),
    ]
}
