//! `adpc doc`

use std::path::PathBuf;

use adp_compiler::Target;
use adp_doc::Document;
use adp_runtime::Artefact;
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};

use crate::args::Models;
use crate::{Failure, Stderr, files, input, print};

#[derive(Debug, Args)]
pub struct Doc {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    policy: PathBuf,
    /// How to write the tables
    #[arg(long, value_enum, default_value_t = Format::Markdown)]
    format: Format,
    /// Print only this table; CSV needs one
    #[arg(long, value_parser = PossibleValuesParser::new(Document::TABLES), required_if_eq("format", "csv"))]
    table: Option<String>,
    /// Whose constants to use, if the policy declares spacecraft
    #[arg(long, value_name = "NAME")]
    spacecraft: Option<String>,
    #[command(flatten)]
    models: Models,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Markdown,
    Csv,
    Json,
}

pub fn run(args: &Doc) -> Result<(), Failure> {
    let (name, spacecraft) = (args.policy.display().to_string(), args.spacecraft.as_deref());
    let bytes = adp_jobs::read_policy(&args.policy)?;
    let mut document = if Artefact::is_meant(&bytes) {
        Document::new(&name, input::load(&args.policy, false, spacecraft, &args.models)?.program(), None, None)
    } else {
        let sources = files::sources_of(&args.policy, &bytes, &args.models)?;
        let build = adp_jobs::compile(&sources, Target::Ground, spacecraft, &Stderr)?;
        Document::new(&name, &build.program, Some((&build, &sources)), spacecraft)
    };
    args.table.iter().for_each(|table| document.only(table));
    print(&match args.format {
        Format::Markdown => document.markdown(),
        Format::Csv => document.csv(),
        Format::Json => document.json(),
    })
}
