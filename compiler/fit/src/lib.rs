//! Fits one model to the samples that the engine has given it. No I/O.
//!
//! `windows` cuts the samples up and holds some out, `family` fits layers to the rest, and `threshold` is taken from
//! what the engines' own kernels make of those held out.

pub mod cases;
mod family;
mod layers;
mod limits;
mod quantise;
mod threshold;
mod windows;

use adp_embedded::model::Network;
use adp_embedded::model::network::put_head;
use adp_lang::model::{Family, Fitted, Model};
use adp_runtime::Rows;
pub use limits::limit_text;

use self::windows::Windows;

/// A model, and how it came about.
#[derive(Debug)]
pub struct Outcome {
    /// The model.
    pub fitted: Fitted,
    /// How many windows its weights were fitted on.
    pub fitted_on: usize,
    /// How many others its thresholds come from.
    pub held_out: usize,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// Fits a model. `progress` is told the share of the work that is done, now and then.
pub fn fit(model: &Model, rows: &Rows, seed: u32, progress: &mut dyn FnMut(f64)) -> Result<Outcome, String> {
    let (recipe, mut fitted) = (&model.recipe, Fitted { declaration: model.declaration, ..Fitted::default() });
    if recipe.family == Family::Range {
        let finite = || rows.values.iter().copied().filter(|value| value.is_finite());
        let (low, high) =
            finite().reduce(f64::min).zip(finite().reduce(f64::max)).ok_or("its input never has a value")?;
        fitted.constants.extend([("low".into(), low), ("high".into(), high)]);
        return Ok(Outcome { fitted, fitted_on: finite().count(), held_out: 0, notes: Vec::new() });
    }

    let mut random = fastrand::Rng::with_seed(seed.into());
    let windows = Windows::new(rows, model.inputs.len(), recipe.window, &mut random)?;
    let constant = model.inputs.iter().zip(&windows.is_constant).filter(|(_, is_constant)| **is_constant);
    let mut notes: Vec<_> = constant
        .map(|(input, _)| {
            format!("`{}` never changes in the training data, so any change in it stands out", input.text)
        })
        .collect();
    let data = windows.training();
    let networks = family::fit(&recipe.family, &data, model.inputs.len(), &mut random, progress)?;
    for (&[score, name], layers) in recipe.family.scores().iter().zip(networks) {
        let mut words = Vec::new();
        put_head(&mut words, recipe.window, recipe.stride, &vec![0; model.inputs.len()], &windows.scaling);
        if recipe.int8 {
            quantise::put(&mut words, &layers, &data)
                .ok_or("its weights are too large for `int8`; look for wild values in the data")?;
        } else {
            layers::put(&mut words, &layers, data.nrows());
        }
        let network = Network::new(&words).filter(Network::is_well_formed).ok_or("it is too large")?;
        let mut scratch = vec![0; network.scratch()];
        let scores = windows.held_out().map(|window| {
            let window: Vec<_> = window.iter().map(|&x| network.encode(x)).collect();
            network.score(&window, &mut scratch).map(|(score, _)| f64::from(score)).filter(|it| it.is_finite())
        });
        let mut scores =
            scores.collect::<Option<Vec<_>>>().ok_or("its scores overflow; look for wild values in the data")?;
        let threshold = threshold::of(recipe.threshold, &mut scores)?;
        let above = scores.iter().filter(|&&score| score > threshold).count();
        if above > 0 {
            let share = 100.0 * above as f64 / scores.len() as f64;
            notes.push(format!("`{score}` is above `{name}` in {above} held-out windows ({share:.2} %), so its rule needs `persist` or a margin"));
        }
        fitted.constants.insert(name.into(), threshold);
        fitted.networks.insert(score.into(), words);
    }
    Ok(Outcome { fitted, fitted_on: data.ncols(), held_out: windows.held_out().len(), notes })
}
