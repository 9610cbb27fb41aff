//! What the commands that replay telemetry run: a policy or an artefact.

use std::path::Path;

use adp_jobs::Named;
use adp_runtime::Artefact;
use adp_runtime::telemetry::Options;
use clap::Args;

use crate::args::Models;
use crate::data::Reading;
use crate::{Failure, Stderr};

// What the commands that replay telemetry end with.
#[derive(Debug, Args)]
pub struct Choice {
    /// Whose rows to read, if the data names spacecraft, and whose constants to use, if the policy declares them
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub models: Models,
    #[command(flatten)]
    pub reading: Reading,
}

impl Choice {
    /// See [`chosen`].
    pub fn of(&self, policy: &Path) -> Result<(Named, Options), Failure> {
        chosen(policy, self.spacecraft.as_deref(), &self.models, &self.reading)
    }
}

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

/// An artefact that has a table if it needs one.
pub fn load(path: &Path, needs_table: bool, spacecraft: Option<&str>, models: &Models) -> Result<Artefact, Failure> {
    named(path, spacecraft, models).load(needs_table, &Stderr).map(|(artefact, _)| artefact)
}
