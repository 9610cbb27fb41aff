//! Sequential minimal optimisation, for the duals of support vector machines.

use nalgebra::{DMatrix, DVector};

const TOLERANCE: f64 = 1e-4;
const STEPS_A_WINDOW: usize = 200;

/// Minimises `w' K w / 2 - targets' w` with each weight within its bounds, and their sum kept. `K` has ones on its
/// diagonal. Gives the value of `K w - targets` on the boundary, unless no weight can move.
pub fn solve(
    kernel: &DMatrix<f64>,
    targets: &DVector<f64>,
    bounds: impl Fn(usize) -> [f64; 2],
    weights: &mut DVector<f64>,
) -> Option<f64> {
    let (count, mut slopes, mut rho) = (weights.len(), kernel * &*weights - targets, None);
    let bounds: Vec<_> = (0..count).map(bounds).collect();
    let (weights, slopes) = (weights.as_mut_slice(), slopes.as_mut_slice());
    // Each step moves weight from the steepest window that has some to the least steep that has room.
    for _ in 0..STEPS_A_WINDOW * count {
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let to = (0..count).filter(|&index| weights[index] < bounds[index][1]).min_by(by_slope);
        let from = (0..count).filter(|&index| weights[index] > bounds[index][0]).max_by(by_slope);
        let Some((to, from)) = to.zip(from) else { break };
        let gap = slopes[from] - slopes[to];
        rho = Some(slopes[to] + gap / 2.0);
        if gap < TOLERANCE {
            break;
        }
        let room = (weights[from] - bounds[from][0]).min(bounds[to][1] - weights[to]);
        let moved = (gap / (2.0 - 2.0 * kernel[(to, from)]).max(1e-12)).min(room);
        (weights[to], weights[from]) = (weights[to] + moved, weights[from] - moved);
        let [gained, lost] = [to, from].map(|column| &kernel.as_slice()[column * count..][..count]);
        slopes.iter_mut().zip(gained.iter().zip(lost)).for_each(|(slope, (up, down))| *slope += (up - down) * moved);
    }
    rho
}
