//! Fits one model to the samples that the engine has given it. No I/O.
//!
//! `windows` cuts the samples up and holds some out, `family` fits layers to the rest, and `threshold` is taken from
//! what the engines' own kernels make of those held out. `classify` does the same for samples that have labels.

mod adam;
mod calibrate;
pub mod cases;
mod classify;
mod family;
mod layers;
mod limits;
mod quantise;
mod rules;
mod smo;
mod threshold;
mod windows;

use adp_embedded::model::Network;
use adp_embedded::model::network::put_head;
use adp_lang::model::{Family, Fitted, Model, member_name};
use adp_runtime::Rows;
pub use classify::classify;
pub use limits::limit_text;
pub use rules::rules_text;

use self::windows::Windows;

/// A model, and how it came about.
#[derive(Debug, Default)]
pub struct Outcome {
    /// The model.
    pub fitted: Fitted,
    /// How many windows its weights were fitted on.
    pub fitted_on: usize,
    /// How many others its thresholds come from.
    pub held_out: usize,
    /// What the user should know.
    pub notes: Vec<String>,
    /// For a classifier: how many held-out windows of each class were taken for each.
    pub confusion: Vec<Vec<u64>>,
}

/// Is told the share of the work that is done, now and then. The fit fails if it gives `false`.
pub type Progress<'a> = &'a mut dyn FnMut(f64) -> bool;

fn tell(progress: Progress, share: f64) -> Result<(), String> {
    if progress(share) { Ok(()) } else { Err("it was interrupted".into()) }
}

/// Fits a model that has no classes.
pub fn fit(model: &Model, rows: &Rows, seed: u32, progress: Progress) -> Result<Outcome, String> {
    let (recipe, mut fitted) = (&model.recipe, Fitted { declaration: model.declaration, ..Fitted::default() });
    if recipe.family == Family::Range {
        let finite = || rows.values.iter().copied().filter(|value| value.is_finite());
        let (low, high) =
            finite().reduce(f64::min).zip(finite().reduce(f64::max)).ok_or("its input never has a value")?;
        fitted.constants.extend([("low".into(), low), ("high".into(), high)]);
        return Ok(Outcome { fitted, fitted_on: finite().count(), ..Outcome::default() });
    }

    let mut random = fastrand::Rng::with_seed(seed.into());
    let windows = Windows::new(rows, model.inputs.len(), recipe.window, &mut random)?;
    if let (Family::Onnx(onnx), Some(imported)) = (&recipe.family, &model.imported) {
        return calibrate::fit((model, onnx, imported), rows, &windows, progress);
    }
    let constant = model.inputs.iter().zip(&windows.is_constant).filter(|(_, is_constant)| **is_constant);
    let mut notes: Vec<_> = constant
        .map(|(input, _)| {
            format!("`{}` never changes in the training data, so any change in it stands out", input.text)
        })
        .collect();
    let data = windows.training();
    let (count, mut members) = (recipe.family.members(), Vec::new());
    for member in 0..count {
        let mut progress = |share| progress((member as f64 + share) / count as f64);
        tell(&mut progress, 0.0)?;
        members.push(family::fit(&recipe.family, &data, model.inputs.len(), &mut random, &mut progress)?);
    }
    for (index, &[score, name]) in recipe.family.scores().iter().enumerate() {
        let mut scores = vec![0.0; windows.held_out().len()];
        for (member, networks) in members.iter().enumerate() {
            let mut words = head(model, &windows.scaling);
            if recipe.int8 {
                quantise::put(&mut words, &networks[index], &data)
                    .ok_or("its weights are too large for `int8`; look for wild values in the data")?;
            } else {
                layers::put(&mut words, &networks[index], data.nrows());
            }
            scores.iter_mut().zip(run(&words, windows.held_out())?).for_each(|(sum, own)| *sum += own);
            fitted.networks.insert(member_name(score, member, count), words);
        }
        scores.iter_mut().for_each(|sum| *sum /= count as f64);
        let threshold = threshold::of(recipe.threshold, &mut scores)?;
        let above = scores.iter().filter(|&&score| score > threshold).count();
        if above > 0 {
            let share = 100.0 * above as f64 / scores.len() as f64;
            notes.push(format!("`{score}` is above `{name}` in {above} held-out windows ({share:.2} %), so its rule needs `persist` or a margin"));
        }
        fitted.constants.insert(name.into(), threshold);
    }
    Ok(Outcome { fitted, fitted_on: data.ncols(), held_out: windows.held_out().len(), notes, confusion: Vec::new() })
}

/// The start of one of a model's networks.
fn head(model: &Model, scaling: &[[f64; 2]]) -> Vec<u32> {
    let mut words = Vec::new();
    put_head(&mut words, model.recipe.window, model.recipe.stride, &vec![0; model.inputs.len()], scaling);
    words
}

/// What the engines make of some standardised windows.
fn run<'a>(words: &[u32], windows: impl Iterator<Item = &'a [f32]>) -> Result<Vec<f64>, String> {
    let network = Network::new(words).filter(Network::is_well_formed).ok_or("it is too large")?;
    let mut scratch = vec![0; network.scratch()];
    let scores = windows.map(|window| {
        let window: Vec<_> = window.iter().map(|&x| network.encode(x)).collect();
        network.score(&window, &mut scratch).map(|(score, _)| f64::from(score)).filter(|it| it.is_finite())
    });
    scores.collect::<Option<_>>().ok_or_else(|| "its scores overflow; look for wild values in the data".into())
}
