//! `precision: int8` for an imported graph: its runs of dense layers in integers, scaled for what the samples give them.

use adp_embedded::model::Network;
use adp_embedded::model::integer::NO_LIMIT;
use adp_embedded::model::kernel::{Kernel, Layer};
use adp_embedded::model::network::put_layer;
use adp_lang::model::{Fitted, Model, Onnx};
use adp_lang::onnx::{Engine, Imported, result_name};
use adp_runtime::Rows;
use nalgebra::{DMatrix, DVector};

use crate::windows::Windows;
use crate::{Outcome, Progress, head, layers, quantise, tell};

/// The most windows that scales are taken from, and that the loss is measured on.
const MOST_WINDOWS: usize = 2_000;
/// What the largest value into or out of a layer is scaled to. That leaves 14 bits below it and 16 above.
const LARGEST: f64 = 16.0;
/// A layer whose values hardly vary in the samples must still have room for those of a fault.
const MAX_GAIN: f64 = 64.0;
/// With fewer weights for each value that goes in or out, the conversions take more time than integers save.
const LEAST_WEIGHTS: usize = 2;
/// A loss above this is called large.
const LARGE_LOSS: f64 = 0.05;

const OVERFLOW: &str = "its values overflow; look for wild values in the data";

pub fn fit(
    (model, onnx, imported): (&Model, &Onnx, &Imported),
    rows: &Rows,
    windows: &Windows,
    progress: Progress,
) -> Result<Outcome, String> {
    let Engine::Layers(results) = &imported.engine else { return Err("it does not fit the shared kernels".into()) };
    let (start, length) = (head(model, &onnx.scaling()), model.recipe.window * model.inputs.len());
    let (mut fitted, mut scores) = (Fitted { declaration: model.declaration, ..Fitted::default() }, Vec::new());
    let [training, held_out] = windows.starts().map(|starts| &starts[..starts.len().min(MOST_WINDOWS)]);
    let mut has_changed = false;
    for (index, own) in results.iter().enumerate() {
        let real = [&start[..], own].concat();
        let each = |starts: &[usize], words: &[u32], see: &mut dyn FnMut(usize, &[u32])| {
            let network = Network::new(words).filter(Network::is_well_formed).ok_or("it is too large")?;
            let mut scratch = vec![0; network.scratch()];
            let scores = starts.iter().map(|&start| {
                let samples = rows.values[start..start + length].chunks(model.inputs.len());
                let window =
                    samples.flat_map(|it| it.iter().zip(network.scaling())).map(|(&x, by)| network.sample(x, by));
                let mut layer = 0;
                let see = |inputs: &[u32]| {
                    see(layer, inputs);
                    layer += 1;
                };
                network.watch(&window.collect::<Vec<_>>(), &mut scratch, see).map(|it| f64::from(it.0))
            });
            scores.map(|it| it.filter(|it| it.is_finite())).collect::<Option<Vec<_>>>().ok_or(OVERFLOW)
        };
        let layers: Vec<_> = Network::new(&real).iter().flat_map(Network::layers).collect();
        let (runs, mut seen) = (runs(&layers), vec![Vec::new(); layers.len()]);
        each(training, &real, &mut |layer, inputs| {
            if runs[layer] > 0 {
                seen[layer].extend(inputs.iter().map(|&bits| f64::from(f32::from_bits(bits))));
            }
        })?;
        let (mut words, mut next) = (start.clone(), 0);
        while let Some(layer) = layers.get(next) {
            match runs[next] {
                0 => put_layer(&mut words, layer),
                count => {
                    let seen = DMatrix::from_column_slice(layer.inputs, training.len(), &seen[next]);
                    put(&mut words, &layers[next..next + count], seen).ok_or(OVERFLOW)?;
                    has_changed = true;
                }
            }
            next += runs[next].max(1);
        }
        scores.push([each(held_out, &real, &mut |_, _| {})?, each(held_out, &words, &mut |_, _| {})?]);
        fitted.networks.insert(result_name(index), words);
        tell(progress, (index + 1) as f64 / results.len() as f64)?;
    }
    if !has_changed {
        return Err("`int8` is for dense layers, and it has none that is large enough to gain from it".into());
    }
    let (loss, notes) = losses(imported, &scores);
    fitted.constants.insert("int8_loss".into(), loss);
    Ok(Outcome { fitted, fitted_on: training.len(), held_out: held_out.len(), notes, ..Outcome::default() })
}

/// For each layer, how many from there on become integers together.
fn runs(layers: &[Layer]) -> Vec<usize> {
    let mut runs = Vec::new();
    while let rest @ [first, ..] = &layers[runs.len()..] {
        let follows = |pair: &&[Layer]| {
            pair[1].inputs == pair[0].outputs
                && matches!([pair[0].kernel, pair[1].kernel], [_, Kernel::Dense] | [Kernel::Dense, Kernel::Relu])
        };
        let run = &rest[..1 + rest.windows(2).take_while(follows).count()];
        let weights: usize = run.iter().filter(|it| it.kernel == Kernel::Dense).map(|it| it.inputs * it.outputs).sum();
        if first.kernel == Kernel::Dense && weights >= LEAST_WEIGHTS * (first.inputs + run[run.len() - 1].outputs) {
            runs.extend([run.len()].into_iter().chain(vec![0; run.len() - 1]));
        } else {
            runs.push(0);
        }
    }
    runs
}

/// Writes a run, given its inputs in each window as a column.
///
/// Each input is centred, and scaled by its largest weight. Scaled by its deviation instead, one that is constant in
/// the samples would lose all its weights, and a fault in it would not show. Nothing is cut off, for the same reason.
fn put(words: &mut Vec<u32>, run: &[Layer], mut seen: DMatrix<f64>) -> Option<()> {
    let gain = |largest: f64| largest.is_finite().then(|| (LARGEST / largest).min(MAX_GAIN));
    let plain = |words: &mut Vec<u32>, kernel, width| layers::put(words, &[layers::Layer::Plain(kernel)], width);
    let mut factors = DVector::zeros(0);
    for (index, layer) in run.iter().enumerate().filter(|(_, layer)| layer.kernel == Kernel::Dense) {
        let (inputs, outputs) = (layer.inputs, layer.outputs);
        let mut reals = layer.data.iter().map(|&bits| f64::from(f32::from_bits(bits)));
        let mut bias = DVector::from_iterator(outputs, reals.by_ref().take(outputs));
        let mut weights = DMatrix::from_iterator(outputs, inputs, reals);
        if index == 0 {
            let mean = seen.column_mean();
            seen.column_iter_mut().for_each(|mut column| column -= &mean);
            bias += &weights * &mean;
            factors = DVector::from_iterator(inputs, weights.column_iter().map(|it| it.amax()));
            factors *= gain(seen.row_iter().zip(&factors).map(|(row, by)| row.amax() * by).fold(0.0, f64::max))?;
            layers::put(words, &[layers::Layer::Affine(factors.clone(), -factors.component_mul(&mean))], inputs);
            plain(words, Kernel::ToIntegers, inputs);
        }
        seen = layers::dense(&weights, &bias, &seen);
        let own = gain(seen.amax().max(bias.amax()))?;
        weights.column_iter_mut().zip(&factors).filter(|(_, by)| **by > 0.0).for_each(|(mut it, by)| it *= own / by);
        let is_rectified = run.get(index + 1).is_some_and(|next| next.kernel == Kernel::Relu);
        let kernel = if is_rectified { Kernel::Int8Relu } else { Kernel::Int8 };
        put_layer(words, &Layer { kernel, inputs, outputs, data: &quantise::data(&weights, &(bias * own), NO_LIMIT)? });
        seen.apply(|x| *x = if is_rectified { x.max(0.0) } else { *x });
        factors = DVector::repeat(outputs, own);
    }
    plain(words, Kernel::ToReals, factors.len());
    layers::put(words, &[layers::Layer::Affine(factors.map(f64::recip), DVector::zeros(factors.len()))], factors.len());
    Some(())
}

/// The largest loss of any output, and a line on each, from each result's values in `f32` and in integers.
fn losses(imported: &Imported, mut scores: &[[Vec<f64>; 2]]) -> (f64, Vec<String>) {
    let outputs = imported.outputs.iter().map(|it| (it.name.as_str(), it.values, it.is_int));
    let compared = [("error", imported.errors, false), ("score", imported.errors.min(1), false)];
    let (mut worst, mut notes) = (0.0, Vec::new());
    for (name, count, is_int) in outputs.chain(compared).filter(|(_, count, _)| *count > 0) {
        let (own, name) = (scores.split_off(..count).unwrap_or_default(), name.escape_debug());
        let reals = || own.iter().flat_map(|[real, _]| real);
        let apart = || own.iter().flat_map(|[real, integer]| real.iter().zip(integer)).map(|(a, b)| (a - b).abs());
        let (loss, note) = if is_int {
            let (changed, all) = (apart().filter(|&it| it > 0.0).count(), apart().count());
            (changed as f64 / all as f64, format!("`{name}` is not as in `f32` in {changed} of {all} held-out values"))
        } else {
            let loss = apart().sum::<f64>() / reals().map(|it| it.abs()).sum::<f64>().max(f64::MIN_POSITIVE);
            let (share, most) = (100.0 * loss, apart().fold(0.0, f64::max));
            (loss, format!("`{name}` differs from `f32` by {share:.2} % of its mean size, and by {most:.2e} at most"))
        };
        notes.push(note + if loss > LARGE_LOSS { "; that is a large loss" } else { "" });
        worst = loss.max(worst);
    }
    (worst, notes)
}
