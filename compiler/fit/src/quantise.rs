//! Fitted layers as integer kernels, with weights in 8 bits.

use adp_embedded::model::integer::{BLOCK, GROUP, MULTIPLIER_BITS, NO_LIMIT, ONE, SUM_SHIFT, WEIGHT_ZERO};
use adp_embedded::model::kernel::{self, Kernel};
use adp_embedded::model::network::put_layer;
use nalgebra::{DMatrix, DVector};

use crate::layers::{self, Layer};

/// Room for inputs above the largest in the training data, before they are cut off.
const HEADROOM: f64 = 1.25;
const MAX_MULTIPLIER: i32 = (1 << MULTIPLIER_BITS) - 1;
const MAX_WEIGHT: f64 = i8::MAX as f64;

/// Writes the layers, if integer kernels can stand for them. Their limits come from the training windows.
pub fn put(words: &mut Vec<u32>, mut layers: &[Layer], training: &DMatrix<f64>) -> Option<()> {
    use Kernel::{Abs, Mean, Relu, Residual, Square, Sum};
    use Layer::{Dense, Plain};
    // What is cut off cannot be reproduced, which adds to an error. From any other score it would take away.
    let is_limited = layers.iter().any(|layer| matches!(layer, Plain(Residual)));
    let mut seen = training.clone();
    while let [Dense(weights, bias), rest @ ..] = layers {
        let (outputs, inputs) = weights.shape();
        let limit = (HEADROOM * seen.rows(0, inputs).amax() * f64::from(ONE)).ceil() as u32;
        let data = data(weights, bias, if is_limited { limit.min(NO_LIMIT) } else { NO_LIMIT })?;
        let (kernel, least, rest) = match rest {
            [Plain(Relu), rest @ ..] => (Kernel::Int8Relu, 0.0, rest),
            _ => (Kernel::Int8, f64::NEG_INFINITY, rest),
        };
        put_layer(words, &kernel::Layer { kernel, inputs, outputs, data: &data });
        (layers, seen) = (rest, layers::dense(weights, bias, &seen).map(|it| it.max(least)));
    }
    let width = seen.nrows();
    let one = f64::from(ONE);
    let (kernel, divisor) = match layers {
        [Plain(Residual), Plain(Abs), Plain(Mean)] => (Kernel::MeanError, width as f64 * one),
        [Plain(Residual), Plain(Square), Plain(Sum)] => (Kernel::SquaredError, one * one),
        [Plain(Square), Plain(Sum)] => (Kernel::SquaredLength, one * one),
        _ => return None,
    };
    put_layer(words, &kernel::Layer { kernel, inputs: width, outputs: 1, data: &[(divisor.recip() as f32).to_bits()] });
    Some(())
}

/// An output's weights are whole numbers of its step, which is its multiplier times a power of two that all share.
pub fn data(weights: &DMatrix<f64>, bias: &DVector<f64>, limit: u32) -> Option<Vec<u32>> {
    let unit = |shift: i8| 0.5f64.powi(i32::from(shift) + SUM_SHIFT as i32);
    let largest = weights.amax();
    let shift =
        (i8::MIN..=i8::MAX).rev().find(|&shift| largest <= MAX_WEIGHT * f64::from(MAX_MULTIPLIER) * unit(shift))?;
    let weights = weights / unit(shift);
    let multipliers: Vec<_> = weights.row_iter().map(|row| best_multiplier(&row.transpose())).collect();

    let mut data = vec![i32::from(shift) as u32, limit];
    for (bias, multiplier) in bias.iter().zip(&multipliers) {
        data.push((((bias * f64::from(ONE)).round() as i32).checked_mul(1 << MULTIPLIER_BITS)? | multiplier) as u32);
    }
    let (mut bytes, mut first) = (Vec::new(), 0);
    while first < weights.ncols() {
        let inputs = first..first + if first + BLOCK <= weights.ncols() { BLOCK } else { GROUP };
        for (output, &multiplier) in multipliers.iter().enumerate() {
            let own = inputs.clone().map(|input| weights.get((output, input)).unwrap_or(&0.0));
            bytes.extend(own.map(|weight| ((weight / f64::from(multiplier)).round() as i32 + WEIGHT_ZERO) as u8));
        }
        first = inputs.end;
    }
    data.extend(bytes.as_chunks().0.iter().map(|four| u32::from_le_bytes(*four)));
    Some(data)
}

/// Of the multipliers that reach every weight, the one that rounds them least.
fn best_multiplier(weights: &DVector<f64>) -> i32 {
    let least = ((weights.amax() / MAX_WEIGHT).ceil() as i32).max(1);
    let error = |step: f64| weights.iter().map(|it| (it - (it / step).round() * step).powi(2)).sum::<f64>();
    let errors = (least..=MAX_MULTIPLIER.min(2 * least)).map(|multiplier| (error(multiplier.into()), multiplier));
    errors.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(MAX_MULTIPLIER, |(_, multiplier)| multiplier)
}

#[cfg(test)]
mod tests {
    use adp_embedded::model::network::{MAX_DEVIATIONS, MAX_WIDTH, put_head};
    use adp_embedded::model::{Blame, Network};
    use fastrand::Rng;

    use super::*;

    const ENDINGS: [&[Kernel]; 3] = [
        &[Kernel::Residual, Kernel::Abs, Kernel::Mean],
        &[Kernel::Residual, Kernel::Square, Kernel::Sum],
        &[Kernel::Square, Kernel::Sum],
    ];

    /// Of a window of two inputs, in `f32` and in integers that were fitted on that window times `seen`.
    fn scores(layers: &[Layer], window: &[f32], seen: f64) -> [(f32, Blame); 2] {
        let mut head = Vec::new();
        put_head(&mut head, window.len() / 2, 1, &[0, 0], &[[0.0, 1.0]; 2]);
        let [mut real, mut integer] = [head.clone(), head];
        crate::layers::put(&mut real, layers, window.len());
        put(&mut integer, layers, &DMatrix::from_fn(window.len(), 1, |row, _| seen * f64::from(window[row]))).unwrap();
        [real, integer].map(|words| {
            let network = Network::new(&words).filter(Network::is_well_formed).unwrap();
            let window: Vec<_> = window.iter().map(|&x| network.encode(x)).collect();
            network.score(&window, &mut vec![0; network.scratch()]).unwrap()
        })
    }

    fn dense(outputs: usize, inputs: usize, random: &mut Rng) -> Layer {
        let weights =
            DMatrix::from_fn(outputs, inputs, |_, _| (2.0 * random.f64() - 1.0) * 2.0 / (inputs as f64).sqrt());
        Layer::Dense(weights, DVector::from_fn(outputs, |_, _| random.f64() - 0.5))
    }

    #[test]
    fn integers_follow_reals_at_any_size() {
        let random = &mut Rng::with_seed(1);
        for (width, ending) in (6..70).step_by(2).flat_map(|width| ENDINGS.map(|ending| (width, ending))) {
            let hidden = random.usize(8..40);
            let mut layers =
                vec![dense(hidden, width, random), Layer::Plain(Kernel::Relu), dense(width, hidden, random)];
            layers.extend(ending.iter().copied().map(Layer::Plain));
            for spike in [1.0, -30.0, 5e3, MAX_DEVIATIONS, -MAX_DEVIATIONS] {
                let mut window: Vec<_> = (0..width).map(|_| 4.0 * random.f32() - 2.0).collect();
                window[random.usize(..width)] = spike;
                let [(real, real_blame), (integer, blame)] = scores(&layers, &window, 1.0);
                assert!((integer / real - 1.0).abs() < 0.05, "{width} {ending:?} {spike}: {integer} for {real}");
                let first = |blame: Blame| blame.shares().find(|(input, _)| *input == 0).map_or(0, |(_, share)| share);
                assert!(first(blame).abs_diff(first(real_blame)) <= 2, "{width} {ending:?} {spike}");
            }
        }
    }

    #[test]
    fn the_widest_layer_does_not_overflow() {
        let heaviest = MAX_WEIGHT * f64::from(MAX_MULTIPLIER) / 32_768.0;
        for (weight, x) in [heaviest, -heaviest].into_iter().flat_map(|it| [1.999, -2.0, 1e6, -1e6].map(|x| (it, x))) {
            let mut layers =
                vec![Layer::Dense(DMatrix::repeat(2, MAX_WIDTH, weight), DVector::repeat(2, 8_000.0 * weight))];
            layers.extend(ENDINGS[0].iter().copied().map(Layer::Plain));
            let [(real, _), (integer, _)] = scores(&layers, &[x; MAX_WIDTH], 0.8);
            assert!((integer - real).abs() < 0.002 * real.max(8_000.0), "{weight} {x}: {integer} for {real}");
        }
    }

    #[test]
    fn an_input_far_beyond_the_training_data_gives_a_large_score() {
        for (ending, wild) in ENDINGS.into_iter().flat_map(|it| [100.0, -MAX_DEVIATIONS].map(|wild| (it, wild))) {
            let mut layers = vec![Layer::Dense(DMatrix::identity(2, 2), DVector::zeros(2))];
            layers.extend(ending.iter().copied().map(Layer::Plain));
            let [_, (score, blame)] = scores(&layers, &[0.0, wild], f64::from(wild).recip());
            assert!(score > 0.4 * wild.abs(), "{ending:?} {wild}: {score}");
            assert_eq!(blame.shares().collect::<Vec<_>>(), [(1, 100)]);
        }
    }

    #[test]
    fn the_least_change_from_a_perfect_forecast_shows() {
        let mut layers = vec![Layer::Dense(DMatrix::identity(2, 2), DVector::zeros(2))];
        layers.extend(ENDINGS[0].iter().copied().map(Layer::Plain));
        assert_eq!(scores(&layers, &[0.0; 4], 1.0)[1].0, 0.0);
        for change in [1e-40, -1e-9] {
            assert!(scores(&layers, &[0.0, 0.0, 0.0, change], 0.0)[1].0 > 0.0, "{change}");
        }
    }
}
