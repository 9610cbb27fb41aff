//! The benchmarks' models: an autoencoder on each channel of a [`Workload`], fitted on the channel's first samples.

use std::path::Path;

use adp_compiler::{Target, compile};
use adp_lang::Sources;
use adp_lang::model::Fitted;
use adp_models::Pinned;
use adp_project::ModelFolder;
use adp_runtime::{Artefact, Rows};

use crate::workload::Workload;

/// How well a model fits makes no difference to its speed.
const FITTED_SAMPLES: usize = 5_000;

/// The model and the rule of channel `c`, if a workload has them. Noise scores below 1, and an excursion far above it.
pub fn declarations(workload: &str, c: usize) -> Option<String> {
    let shape = match workload.strip_suffix("-int8").unwrap_or(workload) {
        "model" => "window: 50 samples, layers: [16, 4]",
        "model-large" => "window: 100 samples, layers: [64, 16]",
        _ => return None,
    };
    let precision = if workload.ends_with("-int8") { "int8" } else { "f32" };
    Some(format!(
        "model m{c} = autoencoder(c{c}, {shape}, precision: {precision}, epochs: 2)
         rule odd{c} {{ warning when m{c}.score > 1.25 }}"
    ))
}

/// A workload's artefact, and its models by name. It may have none.
pub fn fit(workload: &Workload) -> (Artefact, Vec<(String, Fitted)>) {
    let mut sources = Sources::single("policy.adp", workload.policy.as_str());
    let build = |sources: &Sources| {
        let compiled = compile(sources, Target::Table, &Default::default());
        compiled.build.unwrap_or_else(|| panic!("{:?}", compiled.diagnostics))
    };
    sources.models_mut().is_fitting = true;
    let fit = |(model, column): (adp_lang::model::Model, &Vec<f64>)| {
        let mut rows = Rows::default();
        (0..).zip(column).take(FITTED_SAMPLES).for_each(|(time, &x)| rows.push(time, time == 0, [x].into_iter()));
        let fitted = adp_fit::fit(&model, &rows, 0, &mut |_| {}).expect("enough frames").fitted;
        (model.name, fitted)
    };
    let models: Vec<_> = build(&sources).models.into_iter().zip(&workload.columns).map(fit).collect();
    sources.models_mut().fitted.extend(models.iter().map(|(name, fitted)| (name.clone(), Ok(fitted.clone()))));
    sources.models_mut().is_fitting = false;
    (Artefact::from_bytes(&build(&sources).artefact()).expect("a sound artefact"), models)
}

/// Writes models beside their policy, as `adpc fit` would.
pub fn save(models: Vec<(String, Fitted)>, policy: &Path) -> std::io::Result<()> {
    if models.is_empty() {
        return Ok(());
    }
    let pin = |(name, fitted): (String, Fitted)| {
        let pinned = Pinned {
            about: "an autoencoder of simulated noise".into(),
            declaration: format!("{:016x}", fitted.declaration),
            sha256: None,
            seed: 0,
            fitted_on: 0,
            held_out: 0,
            constants: fitted.constants.clone(),
            data: Vec::new(),
        };
        (name, pinned, fitted)
    };
    let saved = ModelFolder::of(policy, None).save(models.into_iter().map(pin).collect());
    saved.map_err(|error| std::io::Error::other(error.to_string()))
}
