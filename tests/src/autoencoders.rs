//! The benchmarks' models: an autoencoder on each channel of a [`Workload`], fitted on the channel's first samples.

use std::path::Path;

use adp_compiler::Target;
use adp_lang::Sources;
use adp_lang::model::Fitted;
use adp_models::Pinned;
use adp_project::ModelFolder;
use adp_runtime::Artefact;

use crate::model::fitted;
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
    let first = |c: usize, _| workload.columns[c].iter().copied().take(FITTED_SAMPLES).collect();
    let artefact = fitted::on_samples(&mut sources, Target::Table, first);
    let models = sources.models().fitted.iter().map(|(name, fitted)| (name.clone(), fitted.clone().expect("a model")));
    (artefact, models.collect())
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
