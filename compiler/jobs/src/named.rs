//! What the jobs that replay telemetry run: a policy or an artefact.

use std::fmt::Display;
use std::path::PathBuf;

use adp_compiler::{Build, Target};
use adp_lang::{Diagnostic, Options, Sources};
use adp_runtime::Artefact;

use crate::{Failure, Voice, compile, read_policy};

/// A policy or an artefact on disk, and how to compile it.
#[derive(Clone, Debug, Default)]
pub struct Named {
    /// Its file.
    pub path: PathBuf,
    /// Whose constants to use, if the policy declares spacecraft.
    pub spacecraft: Option<String>,
    /// The folder of its fitted models, if that is not the one beside it.
    pub models: Option<PathBuf>,
}

impl Named {
    /// Its artefact, and its sources unless it was built before.
    pub fn load(&self, needs_table: bool, voice: &dyn Voice) -> Result<(Artefact, Option<Sources>), Failure> {
        self.load_by(needs_table, |sources, target, spacecraft| compile(sources, target, spacecraft, voice))
    }

    /// The same, with a policy compiled in some other way.
    pub fn load_by(
        &self,
        needs_table: bool,
        compile: impl FnOnce(&Sources, Target, Option<&str>) -> Result<Build, Failure>,
    ) -> Result<(Artefact, Option<Sources>), Failure> {
        let bytes = read_policy(&self.path)?;
        let refused = |cause: &dyn Display| self.failure(format_args!("this artefact is refused: {cause}"));
        if bytes.is_empty() {
            return Err(self.failure("the file is empty"));
        }
        if !Artefact::is_meant(&bytes) {
            let (sources, target) =
                (self.sources_of(&bytes)?, if needs_table { Target::Table } else { Target::Ground });
            let build = compile(&sources, target, self.spacecraft.as_deref())?;
            let artefact = Artefact::new(build.program, build.board.map(|board| board.table));
            return Ok((artefact.map_err(|error| refused(&error))?, Some(sources)));
        }
        if self.models.is_some() {
            return Err(self.failure("an artefact has its models in it, so --models cannot change them"));
        }
        if self.spacecraft.is_some() {
            return Err(self.failure("an artefact is built for one spacecraft, so --spacecraft cannot change it"));
        }
        let artefact = Artefact::from_bytes(&bytes).map_err(|error| refused(&error))?;
        if !needs_table || artefact.table_engine().is_some() {
            return Ok((artefact, None));
        }
        let table = adp_compiler::table(artefact.program()).map_err(|cause| self.failure(cause))?;
        Ok((Artefact::new(artefact.program().clone(), Some(table.table)).map_err(|error| refused(&error))?, None))
    }

    /// The spacecraft that it declares, which are none for an artefact. Its models need not be fitted.
    /// It fails on a policy's errors only if it finds none, since each spacecraft has errors of its own.
    pub fn declared_spacecraft(&self, voice: &dyn Voice) -> Result<Vec<String>, Failure> {
        let bytes = read_policy(&self.path)?;
        if bytes.is_empty() || Artefact::is_meant(&bytes) {
            return Ok(Vec::new());
        }
        let mut sources = self.sources_of(&bytes)?;
        crate::fit::forget_models(&mut sources);
        let checked = adp_lang::check(&sources, &Options::default());
        if checked.spacecraft.is_empty() && checked.diagnostics.iter().any(Diagnostic::is_error) {
            voice.diagnostics(&sources, &checked.diagnostics);
            return Err(Failure::Check);
        }
        Ok(checked.spacecraft)
    }

    /// The policy's text, with its imports and its models.
    pub fn sources(&self) -> Result<Sources, Failure> {
        self.sources_of(&read_policy(&self.path)?)
    }

    /// The same, if its file has already been read.
    pub fn sources_of(&self, bytes: &[u8]) -> Result<Sources, Failure> {
        if Artefact::is_meant(bytes) {
            return Err(self.failure("it is not a policy's text; an artefact can only be run"));
        }
        let text = adp_project::read_text(&self.path, bytes)?;
        Ok(adp_project::load(&self.path, text, self.models.as_deref(), |_| None))
    }

    /// The policy, compiled to compute some expressions as well, or else every signal and score. `option` is what gave them.
    pub fn traced(
        &self,
        mut sources: Sources,
        option: &str,
        expressions: &[String],
        voice: &dyn Voice,
    ) -> Result<(Artefact, Sources), Failure> {
        expressions.iter().for_each(|expression| sources.trace(option, expression));
        if expressions.is_empty() {
            sources.trace_signals();
        }
        let program = self.compile(&sources, voice)?.program;
        if program.traces.is_empty() {
            return Err(self.failure(format_args!("it has no signals or models; say what to trace with {option}")));
        }
        Ok((Artefact::new(program, None).map_err(|error| self.failure(error))?, sources))
    }

    /// The same, from its file.
    pub fn load_traced(
        &self,
        option: &str,
        expressions: &[String],
        voice: &dyn Voice,
    ) -> Result<(Artefact, Sources), Failure> {
        let bytes = read_policy(&self.path)?;
        if Artefact::is_meant(&bytes) {
            return Err(self.untraceable());
        }
        self.traced(self.sources_of(&bytes)?, option, expressions, voice)
    }

    /// Why it cannot be traced, if it is an artefact.
    pub fn untraceable(&self) -> Failure {
        self.failure("a trace or a score needs the policy's text; an artefact has no names for signals")
    }

    pub(crate) fn compile(&self, sources: &Sources, voice: &dyn Voice) -> Result<Build, Failure> {
        compile(sources, Target::Ground, self.spacecraft.as_deref(), voice)
    }

    /// What the lock file calls a model or a library of this spacecraft.
    pub(crate) fn pinned_name(&self, name: &str) -> String {
        self.spacecraft.as_ref().map_or_else(|| name.into(), |spacecraft| format!("{spacecraft}.{name}"))
    }

    pub(crate) fn failure(&self, cause: impl Display) -> Failure {
        Failure::at(&self.path, cause)
    }
}
