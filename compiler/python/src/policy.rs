//! A compiled policy.

use std::path::PathBuf;
use std::sync::OnceLock;

use adp_jobs::{Failure, Named, Voice};
use adp_lang::Sources;
use adp_runtime::telemetry::Options;
use adp_runtime::{Artefact, Jit, Program};
use pyo3::prelude::*;

use crate::voice::{Listener, compilation};

#[pyclass(frozen, module = "adp._native")]
pub struct Policy {
    pub named: Named,
    /// Whose rows it reads.
    pub chosen: Options,
    pub artefact: Artefact,
    pub jit: Jit,
    /// A pickle leaves them out, and they are read again when they are needed.
    sources: OnceLock<Option<Sources>>,
}

impl Policy {
    fn of(
        named: Named,
        chosen: Options,
        artefact: Artefact,
        sources: OnceLock<Option<Sources>>,
    ) -> Result<Self, Failure> {
        let jit = artefact.jit().map_err(|error| Failure::at(&named.path, error))?;
        Ok(Self { named, chosen, artefact, jit, sources })
    }

    pub fn program(&self) -> &Program {
        self.artefact.program()
    }

    /// The text that it was compiled from, unless it was an artefact or has been pickled.
    pub fn sources_at_hand(&self) -> Option<&Sources> {
        self.sources.get()?.as_ref()
    }

    /// The same, read again if need be.
    fn sources(&self) -> Result<Option<&Sources>, Failure> {
        if let Some(sources) = self.sources.get() {
            return Ok(sources.as_ref());
        }
        let (artefact, sources) = self.named.load(false, &Listener::default())?;
        if artefact.program().hash() != self.program().hash() {
            return Err(Failure::at(&self.named.path, "it has changed since this policy was compiled and pickled"));
        }
        Ok(self.sources.get_or_init(|| sources).as_ref())
    }

    /// The same policy, computing these expressions too, or else every signal and score.
    pub fn traced(&self, option: &str, expressions: &[String], voice: &dyn Voice) -> Result<Artefact, Failure> {
        let sources = self.sources()?.ok_or_else(|| self.named.untraceable())?;
        Ok(self.named.traced(sources.clone(), option, expressions, voice)?.0)
    }
}

#[pymethods]
impl Policy {
    /// `pickled` is the program that was once compiled from that path, and whether it declares the spacecraft.
    #[new]
    #[pyo3(signature = (path, spacecraft, models, pickled = None))]
    fn new(
        py: Python,
        path: PathBuf,
        spacecraft: Option<String>,
        models: Option<PathBuf>,
        pickled: Option<(Vec<u8>, bool)>,
    ) -> PyResult<Self> {
        let mut named = Named { path, spacecraft, models };
        compilation(py, |voice| match pickled {
            Some((bytes, is_declared)) => {
                let chosen = named.choose_known(Options::default(), is_declared);
                let artefact = Artefact::from_bytes(&bytes).map_err(|error| Failure::at(&named.path, error))?;
                Self::of(named, chosen, artefact, OnceLock::new())
            }
            None => {
                let chosen = named.choose(Options::default(), voice)?;
                let (artefact, sources) = named.load(false, voice)?;
                Self::of(named, chosen, artefact, sources.into())
            }
        })
    }

    fn __getnewargs__(&self) -> (PathBuf, Option<String>, Option<PathBuf>, (Vec<u8>, bool)) {
        let Named { path, spacecraft, models } = self.named.clone();
        (path, self.chosen.spacecraft.clone(), models, (self.program().to_bytes(), spacecraft.is_some()))
    }

    #[getter]
    fn path(&self) -> &PathBuf {
        &self.named.path
    }

    #[getter]
    fn channels(&self) -> Vec<&str> {
        self.program().channels.iter().map(|channel| channel.name.as_str()).collect()
    }

    #[getter]
    fn monitors(&self) -> Vec<&str> {
        self.program().monitors.iter().map(|monitor| monitor.name.as_str()).collect()
    }
}

#[pyfunction]
pub fn spacecraft(py: Python, path: PathBuf) -> PyResult<Vec<String>> {
    compilation(py, |voice| Named { path, ..Named::default() }.declared_spacecraft(voice))
}
