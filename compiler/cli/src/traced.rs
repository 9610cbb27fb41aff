//! A policy that is compiled to compute expressions from the command line as well.

use std::path::Path;

use adp_compiler::Target;
use adp_lang::Sources;
use adp_runtime::Artefact;

use crate::args::Models;
use crate::{Failure, files};

/// `option` is what gave the expressions. Without any, every signal and score is traced.
pub fn traced(
    path: &Path,
    option: &str,
    expressions: &[String],
    spacecraft: Option<&str>,
    models: &Models,
) -> Result<(Artefact, Sources), Failure> {
    let bytes = adp_project::read(path)?;
    if Artefact::is_meant(&bytes) {
        return Err(Failure::at(
            path,
            "a trace or a score needs the policy's text; an artefact has no names for signals",
        ));
    }
    let mut sources = files::sources_of(path, &bytes, models)?;
    expressions.iter().for_each(|expression| sources.trace(option, expression));
    if expressions.is_empty() {
        sources.trace_signals();
    }
    let program = files::compile(&sources, Target::Ground, spacecraft)?.program;
    if program.traces.is_empty() {
        return Err(Failure::at(path, format_args!("it has no signals or models; say what to trace with {option}")));
    }
    Ok((Artefact::new(program, None).map_err(|error| Failure::at(path, error))?, sources))
}
