//! Support vector machines, in libsvm's arrangement.

use adp_embedded::model::kernel::Kernel::{Add, Distances, Divide, Exceeds, Exp, Multiply, Sigmoid, Tanh};

use super::Made;
use super::call::Call;
use super::classical::{labels, winner};
use super::steps::{Cell, Steps, Work, cells};

/// Each pair of classes has a score.
const MAX_CLASSES: usize = 32;

/// Sums over the support vectors, of the kernel function times a coefficient for each vector and sum.
fn scores(call: &mut Call, x: &[Cell], count: usize, weight: impl Fn(usize, usize) -> f32) -> Made<Vec<Cell>> {
    let (vectors, rho, kind) =
        (call.node.reals("support_vectors"), call.node.reals("rho"), call.text("kernel_type", "LINEAR"));
    if count == 0 || count.checked_mul(x.len()) != Some(vectors.len()) {
        return Err(format!("its support vectors are not {count} of {} features", x.len()));
    }
    let (own, steps) = (|input: usize, vector: usize| vectors[vector * x.len() + input], &mut *call.steps);
    steps.spend(vectors.len().saturating_mul(rho.len().div_ceil(8)))?;
    let near = match (kind, call.node.reals("kernel_params")) {
        ("LINEAR", _) => {
            let sum = |input, score| {
                (0..count).map(|it| f64::from(own(input, it)) * f64::from(weight(it, score))).sum::<f64>()
            };
            return steps.dense(x, rho, |input, score| sum(input, score) as f32);
        }
        ("RBF", &[gamma, ..]) => {
            let points = (0..vectors.len()).map(|it| own(it / count, it % count)).collect();
            let distances = steps.add(Work::Columns(Distances, points), x.to_vec(), count)?;
            steps.with(Multiply, &distances, (-gamma).into()).and_then(|it| steps.each(Exp, &[&it]))?
        }
        ("POLY" | "SIGMOID", &[gamma, offset, degree]) => {
            let products = steps.dense(x, &vec![offset; count], |input, vector| gamma * own(input, vector))?;
            if kind == "POLY" {
                steps.power(&products, &cells([degree]).repeat(count))?
            } else {
                steps.each(Tanh, &[&products])?
            }
        }
        _ => return call.refuse("kernel_type"),
    };
    steps.dense(&near, rho, weight)
}

pub fn regress(call: &mut Call, x: &[Cell]) -> Made<Vec<Cell>> {
    let (weights, rho) = (call.node.reals("coefficients"), call.node.reals("rho"));
    let score = match call.whole("n_supports", 0) as usize {
        0 if weights.len() == x.len() && rho.len() == 1 => call.steps.dense(x, rho, |input, _| weights[input])?,
        count if weights.len() == count && rho.len() == 1 => scores(call, x, count, |vector, _| weights[vector])?,
        _ => return call.refuse("coefficients"),
    };
    if call.whole("one_class", 0) == 0 {
        return Ok(score);
    }
    let is_inside = call.steps.with(Exceeds, &score, 0.0)?;
    call.steps.label(is_inside[0], &[-1.0, 1.0])
}

/// The class that wins most pairs; and each class's probability, or else each pair's score.
pub fn classify(call: &mut Call, x: &[Cell]) -> Made<(Vec<Cell>, Vec<Cell>)> {
    let (labels, node) = (labels(call)?, call.node);
    let (classes, weights, counts) = (labels.len(), node.reals("coefficients"), node.wholes("vectors_per_class"));
    if classes > MAX_CLASSES {
        return Err(format!("it has more than {MAX_CLASSES} classes"));
    }
    let pairs: Vec<_> = (0..classes).flat_map(|a| (a + 1..classes).map(move |b| (a, b))).collect();
    let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count as usize));
    if counts.len() != classes
        || total.checked_mul(classes - 1) != Some(weights.len())
        || node.reals("rho").len() != pairs.len()
    {
        return Err(format!("its coefficients do not fit {classes} classes"));
    }
    let class_of: Vec<_> = counts.iter().enumerate().flat_map(|(class, &count)| vec![class; count as usize]).collect();
    let scores = scores(call, x, total, |vector, pair| match pairs[pair] {
        (a, b) if class_of[vector] == a => weights[(b - 1) * total + vector],
        (a, b) if class_of[vector] == b => weights[a * total + vector],
        _ => 0.0,
    })?;

    // A class starts with the votes of the pairs in which it is second.
    let wins = call.steps.with(Exceeds, &scores, 0.0)?;
    let vote = |pair: usize, class| f32::from(pairs[pair].0 == class) - f32::from(pairs[pair].1 == class);
    let votes = call.steps.dense(&wins, &(0..classes).map(|class| class as f32).collect::<Vec<_>>(), vote)?;
    let (label, steps) = (winner(call, &votes, &labels)?, &mut *call.steps);
    let scores = match (node.reals("prob_a"), node.reals("prob_b")) {
        ([], []) if classes == 2 => [steps.negate(&scores)?, scores].concat(),
        ([], []) => scores,
        (slopes, offsets) if [slopes.len(), offsets.len()] == [pairs.len(); 2] => {
            let scaled = steps.each(Multiply, &[&scores, &cells(slopes.iter().copied())])?;
            let odds = steps.each(Add, &[&scaled, &cells(offsets.iter().copied())])?;
            let both = [steps.negate(&odds)?, odds].concat();
            let chances = steps.each(Sigmoid, &[&both])?;
            if classes == 2 { chances } else { couple(steps, &chances, &pairs, classes)? }
        }
        _ => return call.refuse("prob_a"),
    };
    Ok((label, scores))
}

/// The probabilities that best fit the chances of each pair's first class, and then of its second.
///
/// libsvm iterates until it is near the least of `p' Q p` with a sum of 1. This solves `(Q + 1) p = 1` and scales `p`,
/// which takes a fixed time. The matrix is positive definite, so it needs no pivots.
fn couple(steps: &mut Steps, chances: &[Cell], pairs: &[(usize, usize)], classes: usize) -> Made<Vec<Cell>> {
    let mut beats = vec![Cell::Constant(0.0); classes * classes];
    for (pair, &(a, b)) in pairs.iter().enumerate() {
        (beats[a * classes + b], beats[b * classes + a]) = (chances[pair], chances[pairs.len() + pair]);
    }
    let squares = steps.each(Multiply, &[&beats, &beats])?;
    let diagonal = steps.sum(&squares.chunks(classes).collect::<Vec<_>>())?;
    let (first, second) = chances.split_at(pairs.len());
    let across = steps.each(Multiply, &[first, second]).and_then(|it| steps.negate(&it))?;
    let width = classes + 1;
    let mut rows = vec![Cell::Constant(0.0); classes * width];
    diagonal.into_iter().enumerate().for_each(|(class, cell)| rows[class * width + class] = cell);
    pairs.iter().zip(across).for_each(|(&(a, b), cell)| (rows[a * width + b], rows[b * width + a]) = (cell, cell));
    rows = steps.with(Add, &rows, 1.0)?;
    for pivot in 0..classes {
        let own = &rows[pivot * width..][..width];
        let own = steps.each(Divide, &[own, &vec![own[pivot]; width]])?;
        let factors: Vec<_> = (0..rows.len()).map(|it| rows[it / width * width + pivot]).collect();
        let taken = steps.each(Multiply, &[&own.repeat(classes), &factors])?;
        rows = steps.subtract(&rows, &taken)?;
        rows[pivot * width..][..width].copy_from_slice(&own);
    }
    let solved = steps.clip(&rows.chunks(width).map(|row| row[classes]).collect::<Vec<_>>(), Some(0.0), None)?;
    let total = steps.sum(&solved.chunks(1).collect::<Vec<_>>())?;
    steps.each(Divide, &[&solved, &total.repeat(classes)])
}
