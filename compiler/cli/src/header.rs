//! `adpc header`

use std::path::PathBuf;

use clap::Args;

use crate::args::Models;
use crate::input::named;
use crate::{Failure, files, print};

#[derive(Debug, Args)]
pub struct Header {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    policy: PathBuf,
    /// What every name starts with [default: the file's name]
    #[arg(long, value_name = "NAME")]
    prefix: Option<String>,
    /// Whose constants to use, if the policy declares spacecraft
    #[arg(long, value_name = "NAME")]
    spacecraft: Option<String>,
    #[command(flatten)]
    models: Models,
}

pub fn run(args: &Header) -> Result<(), Failure> {
    let (artefact, _) =
        named(&args.policy, args.spacecraft.as_deref(), &args.models).load_by(true, files::compile_reviewed)?;
    let stem = || args.policy.file_stem().unwrap_or_default().to_string_lossy().replace(['-', '.', ' '], "_");
    let header = artefact.c_header(&args.prefix.clone().unwrap_or_else(stem));
    print(&header.map_err(|error| Failure::at(&args.policy, error))?)
}
