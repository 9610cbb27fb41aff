//! What the commands that replay telemetry run: a policy or an artefact.

use std::path::Path;

use adp_jobs::Named;
use adp_lang::Sources;
use adp_runtime::Artefact;

use crate::args::{Engine, Models};
use crate::{Failure, Stderr};

pub fn named(path: &Path, spacecraft: Option<&str>, models: &Models) -> Named {
    Named { path: path.into(), spacecraft: spacecraft.map(Into::into), models: models.folder.clone() }
}

/// An artefact that has a table if the engine needs one.
pub fn load(
    path: &Path,
    engine: Option<Engine>,
    spacecraft: Option<&str>,
    models: &Models,
) -> Result<Artefact, Failure> {
    load_with_sources(path, engine, spacecraft, models).map(|(artefact, _)| artefact)
}

/// The same with its sources, unless it was built before.
pub fn load_with_sources(
    path: &Path,
    engine: Option<Engine>,
    spacecraft: Option<&str>,
    models: &Models,
) -> Result<(Artefact, Option<Sources>), Failure> {
    named(path, spacecraft, models).load(matches!(engine, Some(Engine::Table | Engine::Emulator)), &Stderr)
}
