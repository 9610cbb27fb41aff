//! What the commands that replay telemetry run: a policy or an artefact.

use std::path::Path;

use adp_compiler::{Build, Target};
use adp_lang::Sources;
use adp_runtime::Artefact;

use crate::args::{Engine, Models};
use crate::{Failure, files};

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
    load_by(files::compile, path, engine, spacecraft, models)
}

/// The same, with a policy compiled in some other way.
pub fn load_by(
    compile: fn(&Sources, Target, Option<&str>) -> Result<Build, Failure>,
    path: &Path,
    engine: Option<Engine>,
    spacecraft: Option<&str>,
    models: &Models,
) -> Result<(Artefact, Option<Sources>), Failure> {
    let (bytes, needs_table) = (adp_project::read(path)?, matches!(engine, Some(Engine::Table | Engine::Emulator)));
    let refused = |cause: &dyn std::fmt::Display| Failure::at(path, format_args!("this artefact is refused: {cause}"));
    if bytes.is_empty() {
        return Err(Failure::at(path, "the file is empty"));
    }
    if !Artefact::is_meant(&bytes) {
        let sources = files::sources_of(path, &bytes, models)?;
        let build = compile(&sources, if needs_table { Target::Table } else { Target::Ground }, spacecraft)?;
        let artefact = Artefact::new(build.program, build.board.map(|board| board.table));
        return Ok((artefact.map_err(|error| refused(&error))?, Some(sources)));
    }
    if models.folder.is_some() {
        return Err(Failure::at(path, "an artefact has its models in it, so --models cannot change them"));
    }
    if spacecraft.is_some() {
        return Err(Failure::at(path, "an artefact is built for one spacecraft, so --spacecraft cannot change it"));
    }
    let artefact = Artefact::from_bytes(&bytes).map_err(|error| refused(&error))?;
    if !needs_table || artefact.table_engine().is_some() {
        return Ok((artefact, None));
    }
    let table = adp_compiler::table(artefact.program()).map_err(|cause| Failure::at(path, cause))?;
    Ok((Artefact::new(artefact.program().clone(), Some(table.table)).map_err(|error| refused(&error))?, None))
}
