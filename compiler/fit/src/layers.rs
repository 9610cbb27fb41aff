//! Fitted layers, and their words in `f32`.

use adp_embedded::model::kernel::{self, Kernel};
use adp_embedded::model::network::put_layer;
use nalgebra::{DMatrix, DVector};

#[derive(Clone)]
pub enum Layer {
    /// `weights * x + bias`
    Dense(DMatrix<f64>, DVector<f64>),
    /// Factors and offsets.
    Affine(DVector<f64>, DVector<f64>),
    /// One point a column.
    Distances(DMatrix<f64>),
    /// Of this many inputs.
    Statistics(usize),
    Least(usize),
    /// The input at this place.
    Pick(usize),
    /// The data of one tree, with this many values in a leaf.
    Tree(Vec<u32>, usize),
    /// A kernel without data.
    Plain(Kernel),
}

/// `weights * x + bias` for each column, of which only the first rows may be used.
pub fn dense(weights: &DMatrix<f64>, bias: &DVector<f64>, x: &DMatrix<f64>) -> DMatrix<f64> {
    let mut y = weights * x.rows(0, weights.ncols());
    y.column_iter_mut().for_each(|mut column| column += bias);
    y
}

/// Each column's exponentials, as shares of their sum.
pub fn softmax(mut x: DMatrix<f64>) -> DMatrix<f64> {
    for mut column in x.column_iter_mut() {
        let most = column.max();
        column.apply(|x| *x = (*x - most).exp());
        column /= column.sum();
    }
    x
}

fn reals<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u32> {
    values.into_iter().map(|&value| (value as f32).to_bits()).collect()
}

/// Writes the layers of a network whose window has `width` values.
pub fn put(words: &mut Vec<u32>, layers: &[Layer], mut width: usize) {
    for layer in layers {
        let (kernel, inputs, outputs, data) = match layer {
            Layer::Dense(weights, bias) => {
                (Kernel::Dense, weights.ncols(), weights.nrows(), reals(bias.iter().chain(weights)))
            }
            Layer::Affine(factors, offsets) => (Kernel::Affine, width, width, reals(factors.iter().chain(offsets))),
            Layer::Distances(points) => (Kernel::Distances, width, points.ncols(), reals(&points.transpose())),
            Layer::Statistics(inputs) => (Kernel::Statistics, width, 4 * inputs, Vec::new()),
            Layer::Least(count) => (Kernel::Least, width, 1, vec![width.min(*count) as u32]),
            &Layer::Pick(place) => (Kernel::Pick, width, 1, vec![place as u32]),
            Layer::Tree(data, outputs) => (Kernel::Forest, width, *outputs, data.clone()),
            &Layer::Plain(kernel @ (Kernel::Mean | Kernel::Sum | Kernel::Max | Kernel::SoftMin | Kernel::ArgMax)) => {
                (kernel, width, 1, Vec::new())
            }
            &Layer::Plain(kernel) => (kernel, width, width, Vec::new()),
        };
        put_layer(words, &kernel::Layer { kernel, inputs, outputs, data: &data });
        width = outputs;
    }
}
