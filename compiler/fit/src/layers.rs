//! Fitted layers, and their words in `f32` or in 8 bits.

use adp_embedded::model::kernel::{self, Kernel, quantise};
use adp_embedded::model::network::put_layer;
use nalgebra::{DMatrix, DVector};

/// Room for inputs above the largest in the training data, before they saturate in 8 bits.
const HEADROOM: f64 = 1.25;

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
    /// A kernel without data.
    Plain(Kernel),
}

/// `weights * x + bias` for each column, of which only the first rows may be used.
pub fn dense(weights: &DMatrix<f64>, bias: &DVector<f64>, x: &DMatrix<f64>) -> DMatrix<f64> {
    let mut y = weights * x.rows(0, weights.ncols());
    y.column_iter_mut().for_each(|mut column| column += bias);
    y
}

fn reals<'a>(values: impl IntoIterator<Item = &'a f64>) -> Vec<u32> {
    values.into_iter().map(|&value| (value as f32).to_bits()).collect()
}

/// Writes the layers. Given training windows to find their ranges on, dense layers are in 8 bits.
pub fn put(words: &mut Vec<u32>, layers: &[Layer], int8: Option<&DMatrix<f64>>) {
    let (mut seen, mut width) = (int8.cloned(), adp_embedded::model::Network::new(words).map_or(0, |it| it.values()));
    for layer in layers {
        let (kernel, inputs, outputs, data) = match (layer, &mut seen) {
            (Layer::Dense(weights, bias), None) => {
                (Kernel::Dense, weights.ncols(), weights.nrows(), reals(bias.iter().chain(weights)))
            }
            (Layer::Dense(weights, bias), Some(x)) => {
                let data = eight_bits(weights, bias, x.rows(0, weights.ncols()).amax());
                *x = dense(weights, bias, x);
                (Kernel::Int8, weights.ncols(), weights.nrows(), data)
            }
            (Layer::Plain(Kernel::Relu), Some(x)) => {
                x.apply(|value| *value = value.max(0.0));
                (Kernel::Relu, width, width, Vec::new())
            }
            (Layer::Affine(factors, offsets), _) => {
                (Kernel::Affine, width, width, reals(factors.iter().chain(offsets)))
            }
            (Layer::Distances(points), _) => (Kernel::Distances, width, points.ncols(), reals(&points.transpose())),
            (Layer::Statistics(inputs), _) => (Kernel::Statistics, width, 4 * inputs, Vec::new()),
            (Layer::Least(count), _) => (Kernel::Least, width, 1, vec![width.min(*count) as u32]),
            (&Layer::Plain(kernel @ (Kernel::Mean | Kernel::Sum | Kernel::Max | Kernel::SoftMin)), _) => {
                (kernel, width, 1, Vec::new())
            }
            (&Layer::Plain(kernel), _) => (kernel, width, width, Vec::new()),
        };
        put_layer(words, &kernel::Layer { kernel, inputs, outputs, data: &data });
        width = outputs;
    }
}

/// Symmetric, with one step for all inputs and one for each output's weights.
fn eight_bits(weights: &DMatrix<f64>, bias: &DVector<f64>, largest_input: f64) -> Vec<u32> {
    let factor = 127.0 / (HEADROOM * largest_input.max(1e-3));
    let weight_steps: Vec<_> = weights.row_iter().map(|row| row.amax().max(1e-20) / 127.0).collect();
    let steps: Vec<_> = weight_steps.iter().map(|step| step / factor).collect();
    let mut bytes: Vec<_> = weights
        .iter()
        .zip(weight_steps.iter().cycle())
        .map(|(weight, step)| quantise((weight / step) as f32) as u8)
        .collect();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let mut data = reals([&factor].into_iter().chain(&steps).chain(bias));
    data.extend(bytes.as_chunks().0.iter().map(|four| u32::from_le_bytes(*four)));
    data
}
