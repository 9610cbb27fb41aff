//! What the commands that replay telemetry run: a policy or an artefact.

use std::path::Path;

use adp_jobs::Named;
use adp_runtime::Artefact;
use adp_runtime::telemetry::Options;

use crate::args::{Engine, Models};
use crate::data::Reading;
use crate::{Failure, Stderr};

pub fn named(path: &Path, spacecraft: Option<&str>, models: &Models) -> Named {
    Named { path: path.into(), spacecraft: spacecraft.map(Into::into), models: models.folder.clone() }
}

/// The policy and the way to read telemetry, both for any spacecraft that was chosen.
pub fn chosen(
    path: &Path,
    spacecraft: Option<&str>,
    models: &Models,
    reading: &Reading,
) -> Result<(Named, Options), Failure> {
    let mut named = named(path, spacecraft, models);
    named.choose(reading.options()?, &Stderr).map(|options| (named, options))
}

/// An artefact that has a table if the engine needs one.
pub fn load(
    path: &Path,
    engine: Option<Engine>,
    spacecraft: Option<&str>,
    models: &Models,
) -> Result<Artefact, Failure> {
    let needs_table = matches!(engine, Some(Engine::Table | Engine::Emulator));
    named(path, spacecraft, models).load(needs_table, &Stderr).map(|(artefact, _)| artefact)
}
