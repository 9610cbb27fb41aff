//! The classifiers that give each class a margin, which a softmax then turns into probabilities.

use adp_embedded::model::kernel::Kernel;
use nalgebra::{DMatrix, DVector};

use crate::family::{distances, less, pca};
use crate::layers::{Layer, dense, softmax};
use crate::smo;

/// Partial least squares from the features to each class's indicator (Barker and Rayens, 2003).
pub fn plsda(data: &DMatrix<f64>, targets: &DMatrix<f64>, components: usize) -> Vec<Layer> {
    let (mean, shares) = (data.column_mean(), targets.column_mean());
    let (mut rest, centred) = (less(data, &mean), less(targets, &shares));
    let (mut weights, least) = (DMatrix::zeros(targets.nrows(), data.nrows()), 1e-12 * rest.norm_squared());
    let mut taken: Vec<[DVector<f64>; 2]> = Vec::new();
    for _ in 0..components {
        let covariance = &centred * rest.transpose();
        let direction = covariance.transpose() * pca::axes(&covariance, 1.0).1.row(0).transpose();
        let Some(direction) = direction.try_normalize(1e-12) else { break };
        let scores = rest.tr_mul(&direction);
        let size = scores.norm_squared();
        if size <= least {
            break;
        }
        let loading = &rest * &scores / size;
        // The same scores from the features as they were before the earlier components were taken out.
        let whole = taken.iter().fold(direction.clone(), |sum, [whole, loading]| sum - whole * loading.dot(&direction));
        weights += &centred * &scores / size * whole.transpose();
        rest.ger(-1.0, &loading, &scores, 1.0);
        taken.push([whole, loading]);
    }
    let bias = shares - &weights * mean;
    calibrated(&weights, &bias, data, targets).into()
}

/// A support vector machine with a Gaussian kernel, for each class against the rest.
pub fn svc(data: &DMatrix<f64>, targets: &DMatrix<f64>, cost: f64, gamma: f64) -> Vec<Layer> {
    let (kernel, (classes, count)) = (distances(data, data).map(|distance| (-gamma * distance).exp()), targets.shape());
    let (mut weights, mut bias) = (DMatrix::<f64>::zeros(classes, count), DVector::<f64>::zeros(classes));
    for class in 0..classes {
        let (signs, mut own) = (targets.row(class).transpose().map(|it| 2.0 * it - 1.0), DVector::zeros(count));
        let bounds = |window: usize| if signs[window] > 0.0 { [0.0, cost] } else { [-cost, 0.0] };
        // Of two classes, each one's machine mirrors the other's.
        (bias[class], own) = if (class, classes) == (1, 2) {
            (-bias[0], -weights.row(0).transpose())
        } else {
            (-smo::solve(&kernel, &signs, bounds, &mut own).unwrap_or(0.0), own)
        };
        weights.set_row(class, &own.transpose());
    }
    let support: Vec<_> = (0..count).filter(|&window| weights.column(window).amax() > 0.0).collect();
    let mut layers = vec![
        Layer::Distances(data.select_columns(&support)),
        Layer::Affine(DVector::repeat(support.len(), -gamma), DVector::zeros(support.len())),
        Layer::Plain(Kernel::Exp),
    ];
    layers.extend(calibrated(&weights.select_columns(&support), &bias, &kernel.select_rows(&support), targets));
    layers
}

/// Scales all margins by the one factor that makes the labels likeliest. As in Platt's scaling, the labels are
/// softened, so that classes that lie apart do not make it infinite.
fn calibrated(weights: &DMatrix<f64>, bias: &DVector<f64>, data: &DMatrix<f64>, targets: &DMatrix<f64>) -> [Layer; 2] {
    let (margins, (classes, count)) = (dense(weights, bias, data), targets.shape());
    let doubt = classes as f64 / (count + classes * classes) as f64;
    let targets = targets.map(|it| it * (1.0 - classes as f64 * doubt) + doubt);
    // The loss is convex in the factor, so its slope has one zero.
    let (mut low, mut high) = (1e-2f64, 1e3f64);
    for _ in 0..20 {
        let factor = (low * high).sqrt();
        *(if (softmax(&margins * factor) - &targets).dot(&margins) > 0.0 { &mut high } else { &mut low }) = factor;
    }
    [Layer::Dense(weights * low, bias * low), Layer::Plain(Kernel::Softmax)]
}
