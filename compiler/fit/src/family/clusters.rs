//! k-means, and a mixture of probabilistic PCA (Tipping and Bishop, 1999).

use std::f64::consts::TAU;

use adp_embedded::model::kernel::Kernel;
use fastrand::Rng;
use nalgebra::{DMatrix, DVector};

use super::{distances, less, pca};
use crate::layers::{Layer, dense};
use crate::{Progress, tell};

const STARTS: usize = 4;
const ROUNDS: usize = 50;

/// The centres, and each window's. There are fewer than asked for if there are too few different windows.
pub fn kmeans(data: &DMatrix<f64>, clusters: usize, random: &mut Rng) -> (DMatrix<f64>, Vec<usize>) {
    let tries = std::iter::repeat_with(|| settle(data, spread(data, clusters, random))).take(STARTS);
    tries.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, centres, owners)| (centres, owners)).expect("there is a start")
}

/// k-means++: each further centre is a window, drawn by its squared distance from those before.
fn spread(data: &DMatrix<f64>, clusters: usize, random: &mut Rng) -> DMatrix<f64> {
    let (mut picks, mut nearest) = (vec![random.usize(..data.ncols())], vec![f64::INFINITY; data.ncols()]);
    while picks.len() < clusters {
        let latest = distances(&data.select_columns(&picks[picks.len() - 1..]), data);
        nearest.iter_mut().zip(&latest).for_each(|(nearest, latest)| *nearest = nearest.min(*latest));
        let mut left = random.f64() * nearest.iter().sum::<f64>();
        let pick = nearest.iter().position(|distance| {
            left -= distance;
            left < 0.0
        });
        let Some(pick) = pick else { break };
        picks.push(pick);
    }
    data.select_columns(&picks)
}

/// Lloyd's rounds. Gives the sum of the squared distances first.
fn settle(data: &DMatrix<f64>, mut centres: DMatrix<f64>) -> (f64, DMatrix<f64>, Vec<usize>) {
    let (mut owners, mut total) = (Vec::new(), f64::INFINITY);
    for _ in 0..ROUNDS {
        let (nearest, squares): (_, Vec<f64>) =
            distances(&centres, data).column_iter().map(|column| column.argmin()).unzip();
        let before = std::mem::replace(&mut total, squares.iter().sum());
        owners = nearest;
        let (mut sums, mut counts) = (DMatrix::zeros(data.nrows(), centres.ncols()), vec![0.0; centres.ncols()]);
        for (window, &owner) in data.column_iter().zip(&owners) {
            sums.column_mut(owner).axpy(1.0, &window, 1.0);
            counts[owner] += 1.0;
        }
        for (owner, count) in counts.into_iter().enumerate().filter(|(_, count)| *count > 0.0) {
            centres.set_column(owner, &(sums.column(owner) / count));
        }
        if total >= before * (1.0 - 1e-5) {
            break;
        }
    }
    (total, centres, owners)
}

/// One Gaussian of a mixture: its cost for `x` is `|weights * x + bias|² + offset`.
struct Part {
    weights: DMatrix<f64>,
    bias: DVector<f64>,
    offset: f64,
}

impl Part {
    fn new(data: &DMatrix<f64>, shares: &DVector<f64>, components: usize) -> Self {
        let (count, size) = (shares.sum(), data.nrows());
        let mean = data * shares / count;
        let mut centred = less(data, &mean);
        centred.column_iter_mut().zip(shares).for_each(|(mut column, share)| column *= share.sqrt());
        let (mut variances, axes) = pca::axes(&centred, count);
        let noise = variances.rows(components, size - components).mean();
        variances.rows_mut(components, size - components).fill(noise);
        let weights = DMatrix::from_diagonal(&variances.map(|variance| (2.0 * variance).sqrt().recip())) * axes;
        let offset = variances.map(|variance| (TAU * variance).ln()).sum() / 2.0 - (count / data.ncols() as f64).ln();
        Self { bias: -(&weights * mean), weights, offset }
    }
}

/// Expectation and maximisation from k-means. The score is the negative logarithm of the density.
pub fn mixture(
    data: &DMatrix<f64>,
    clusters: usize,
    components: usize,
    random: &mut Rng,
    progress: Progress,
) -> Result<Vec<Layer>, String> {
    let (centres, owners) = kmeans(data, clusters, random);
    let mut shares = DMatrix::from_fn(centres.ncols(), data.ncols(), |part, window| f64::from(owners[window] == part));
    let (mut parts, mut total) = (Vec::new(), f64::INFINITY);
    for round in 0..ROUNDS {
        tell(progress, round as f64 / ROUNDS as f64)?;
        parts = shares
            .row_iter()
            .filter(|row| row.sum() >= 0.5)
            .map(|row| Part::new(data, &row.transpose(), components))
            .collect();
        let costs = parts
            .iter()
            .map(|part| dense(&part.weights, &part.bias, data).map(|x| x * x).row_sum().add_scalar(part.offset));
        shares = DMatrix::from_rows(&costs.collect::<Vec<_>>());
        let before = std::mem::take(&mut total);
        for mut column in shares.column_iter_mut() {
            let least = column.min();
            column.apply(|cost| *cost = (least - *cost).exp());
            total += (least - column.sum().ln()) / data.ncols() as f64;
            column /= column.sum();
        }
        if before - total < 1e-3 {
            break;
        }
    }
    let (size, all) = (data.nrows(), parts.len() * data.nrows());
    let weights = DMatrix::from_fn(all, size, |row, column| parts[row / size].weights[(row % size, column)]);
    let sums = DMatrix::from_fn(parts.len(), all, |part, row| f64::from(row / size == part));
    Ok(vec![
        Layer::Dense(weights, DVector::from_fn(all, |row, _| parts[row / size].bias[row % size])),
        Layer::Plain(Kernel::Square),
        Layer::Dense(sums, DVector::from_fn(parts.len(), |part, _| parts[part].offset)),
        Layer::Plain(Kernel::SoftMin),
    ])
}
