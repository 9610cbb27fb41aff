//! A one-class support vector machine with a Gaussian kernel (Schölkopf and others, 2001).

use adp_embedded::model::kernel::Kernel;
use nalgebra::{DMatrix, DVector};

use super::distances;
use crate::layers::Layer;

const TOLERANCE: f64 = 1e-4;
const STEPS_A_WINDOW: usize = 200;

/// The score is `ln(rho / sum(alpha * kernel))`: 0 on the boundary. Unlike the usual difference it has no ceiling,
/// which a threshold of some deviations could lie above.
pub fn fit(data: &DMatrix<f64>, nu: f64) -> Vec<Layer> {
    let (count, gamma) = (data.ncols(), 1.0 / data.nrows() as f64);
    let kernel = distances(data, data).map(|distance| (-gamma * distance).exp());
    let mut alphas = DVector::from_fn(count, |index, _| (nu * count as f64 - index as f64).clamp(0.0, 1.0));
    let (mut densities, mut rho) = (&kernel * &alphas, 1.0);
    // Each step moves weight from the densest window that has some to the sparsest that has room.
    for _ in 0..STEPS_A_WINDOW * count {
        let by_density = |a: &usize, b: &usize| densities[*a].total_cmp(&densities[*b]);
        let to = (0..count).filter(|&index| alphas[index] < 1.0).min_by(by_density);
        let Some((to, from)) = to.zip((0..count).filter(|&index| alphas[index] > 0.0).max_by(by_density)) else {
            break;
        };
        let gap = densities[from] - densities[to];
        rho = densities[to] + gap / 2.0;
        if gap < TOLERANCE {
            break;
        }
        let moved = (gap / (2.0 - 2.0 * kernel[(to, from)]).max(1e-12)).min(alphas[from]).min(1.0 - alphas[to]);
        (alphas[to], alphas[from]) = (alphas[to] + moved, alphas[from] - moved);
        densities += (kernel.column(to) - kernel.column(from)) * moved;
    }
    let support: Vec<_> = (0..count).filter(|&index| alphas[index] > 0.0).collect();
    let offsets = alphas.select_rows(&support).map(|alpha| (rho / alpha).ln());
    vec![
        Layer::Distances(data.select_columns(&support)),
        Layer::Affine(DVector::repeat(support.len(), gamma), offsets),
        Layer::Plain(Kernel::SoftMin),
    ]
}
