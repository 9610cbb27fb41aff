//! Each family of models, as layers over the shared kernels. Data has one standardised window a column.

mod autoencoder;
mod clusters;
mod forecast;
pub mod novelty;
pub mod pca;
mod svm;

use adp_embedded::model::kernel::Kernel;
use adp_lang::model::Family;
use fastrand::Rng;
use nalgebra::DMatrix;

use crate::Progress;
use crate::layers::Layer;

/// The mean absolute difference from the end of the window.
const MEAN_ERROR: [Layer; 3] = [Layer::Plain(Kernel::Residual), Layer::Plain(Kernel::Abs), Layer::Plain(Kernel::Mean)];

/// The layers of each of the family's scores; of an ensemble, one member's.
pub fn fit(
    family: &Family,
    data: &DMatrix<f64>,
    inputs: usize,
    random: &mut Rng,
    progress: Progress,
) -> Result<Vec<Vec<Layer>>, String> {
    // The windows are in random order, so the first are a fair sample.
    let first = |count: usize| data.columns(0, count.min(data.ncols())).into_owned();
    let nearest = |points, count| vec![Layer::Distances(points), Layer::Plain(Kernel::Sqrt), Layer::Least(count)];
    Ok(vec![match *family {
        Family::Autoencoder { ref layers, epochs } => autoencoder::fit(data, layers, epochs, random, progress)?,
        Family::Pca { components } => return Ok(pca::fit(data, components)),
        Family::Ridge { penalty } => forecast::ridge(data, inputs, penalty)?,
        Family::Elm { hidden, penalty } => forecast::elm(data, inputs, hidden, penalty, random)?,
        Family::Novelty => novelty::fit(data, inputs),
        Family::Knn { neighbours, stored } => nearest(first(stored), neighbours),
        Family::Kmeans { clusters } => nearest(clusters::kmeans(data, clusters, random).0, 1),
        Family::Mixture { clusters, components } => clusters::mixture(data, clusters, components, random, progress)?,
        Family::Svm { nu, stored } => svm::fit(&first(stored), nu),
        Family::Ensemble { ref of, .. } => {
            // Random starts set networks apart. Other families need a sample of their own, drawn with replacement.
            let is_seeded = matches!(**of, Family::Autoencoder { .. });
            let pick = |own| if is_seeded { own } else { random.usize(..data.ncols()) };
            let picks: Vec<_> = (0..data.ncols()).map(pick).collect();
            return fit(of, &data.select_columns(&picks), inputs, random, progress);
        }
        Family::Range | Family::Onnx(_) | Family::Classifier(_) => return Ok(Vec::new()),
    }])
}

/// Uniform weights that keep the size of their inputs through a rectifier.
pub fn random_weights(outputs: usize, inputs: usize, random: &mut Rng) -> DMatrix<f64> {
    DMatrix::from_fn(outputs, inputs, |_, _| (2.0 * random.f64() - 1.0) * (6.0 / inputs as f64).sqrt())
}

/// The squared distance of each point (rows) from each window (columns).
pub fn distances(points: &DMatrix<f64>, data: &DMatrix<f64>) -> DMatrix<f64> {
    let (mut products, lengths) = (points.transpose() * data, points.map(|x| x * x).row_sum_tr());
    for (mut column, window) in products.column_iter_mut().zip(data.column_iter()) {
        let length = window.norm_squared();
        column.zip_apply(&lengths, |product, own| *product = (own + length - 2.0 * *product).max(0.0));
    }
    products
}

/// Each column less a vector.
pub fn less(data: &DMatrix<f64>, centre: &nalgebra::DVector<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(data.nrows(), data.ncols(), |row, column| data[(row, column)] - centre[row])
}
