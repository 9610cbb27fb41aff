//! Principal components.

use adp_embedded::model::kernel::Kernel;
use nalgebra::{DMatrix, DVector};

use super::less;
use crate::layers::Layer;

/// Of a standardised input. It keeps a direction that never varies from being divided by zero.
pub const LEAST_VARIANCE: f64 = 1e-6;

/// The variances of centred columns, falling, and the direction of each as a row.
pub fn axes(centred: &DMatrix<f64>, count: f64) -> (DVector<f64>, DMatrix<f64>) {
    let eigen = (centred * centred.transpose() / count).symmetric_eigen();
    let mut order: Vec<_> = (0..centred.nrows()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    (
        eigen.eigenvalues.select_rows(&order).map(|it| it.max(LEAST_VARIANCE)),
        eigen.eigenvectors.select_columns(&order).transpose(),
    )
}

/// Q, the squared distance from the components' plane; and Hotelling's T², that from the mean within it.
pub fn fit(data: &DMatrix<f64>, components: usize) -> Vec<Vec<Layer>> {
    let mean = data.column_mean();
    let (variances, axes) = axes(&less(data, &mean), data.ncols() as f64 - 1.0);
    let kept = axes.rows(0, components).into_owned();
    let whitened = DMatrix::from_diagonal(&variances.rows(0, components).map(|it| it.sqrt().recip())) * &kept;
    let project = |rows: &DMatrix<f64>| Layer::Dense(rows.clone(), -(rows * &mean));
    let [residual, square, sum] = [Kernel::Residual, Kernel::Square, Kernel::Sum].map(Layer::Plain);
    vec![
        vec![project(&kept), Layer::Dense(kept.transpose(), mean.clone()), residual, square.clone(), sum.clone()],
        vec![project(&whitened), square, sum],
    ]
}
