//! `adpc import` and `adpc export`

use std::path::PathBuf;

use adp_import::{Converted, Format, Options};
use adp_runtime::report::counted;
use adp_runtime::telemetry::survey;
use clap::{Args, Subcommand};

use crate::args::Models;
use crate::{Failure, data, files, print, say, warn};

#[derive(Debug, Subcommand)]
pub enum Import {
    /// From an XTCE file
    Xtce(Database),
    /// From OpenC3 COSMOS definitions: a file, or a folder with such files
    Cosmos(Database),
    /// From a folder of SCOS-2000 tables
    Mib(Database),
    /// Only the channels, from the columns of a table: CSV, xlsx, Parquet, JSON Lines or npy
    Csv {
        /// The table; `-` is standard input
        path: PathBuf,
        #[command(flatten)]
        reading: Box<data::Reading>,
    },
}

#[derive(Debug, Args)]
pub struct Database {
    /// The database
    path: PathBuf,
    /// Also declare the channels that no limit needs
    #[arg(long)]
    all_channels: bool,
    /// Name every parameter by its whole path, not only those whose names clash
    #[arg(long)]
    full_names: bool,
}

#[derive(Debug, Subcommand)]
pub enum Export {
    /// As XTCE 1.2
    Xtce {
        /// The .adp file
        policy: PathBuf,
        /// Whose constants to use, if the policy declares spacecraft
        #[arg(long, value_name = "NAME")]
        spacecraft: Option<String>,
        #[command(flatten)]
        models: Models,
    },
}

pub fn export(Export::Xtce { policy: path, spacecraft, models }: &Export) -> Result<(), Failure> {
    let (sources, spacecraft) = (files::sources(path, models)?, spacecraft.as_deref());
    let checked = adp_lang::check(&sources, &adp_lang::Options { spacecraft, index: false });
    files::show(&sources, &checked.diagnostics);
    let policy = checked.policy.ok_or(Failure::Check)?;
    files::check_spacecraft(&sources, &checked.spacecraft, spacecraft)?;
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    finish(&adp_import::export_xtce(&policy, &sources, &name), "exported")
}

pub fn run(args: &Import) -> Result<(), Failure> {
    match args {
        Import::Xtce(database) => limits(Format::Xtce, database),
        Import::Cosmos(database) => limits(Format::Cosmos, database),
        Import::Mib(database) => limits(Format::Mib, database),
        Import::Csv { path, reading } => {
            let columns = survey(&data::open(path)?, &reading.options()?).map_err(|error| Failure::at(path, error))?;
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            print(&adp_import::draft(&columns, &name).map_err(|cause| Failure::at(path, cause))?)
        }
    }
}

fn limits(format: Format, &Database { ref path, all_channels, full_names }: &Database) -> Result<(), Failure> {
    let options = Options { all_channels, full_names };
    let imported = adp_import::import(format, path, options, |fleet| _ = adp_analysis::gate(fleet, false))?;
    if imported.monitors == 0 && !all_channels {
        warn("no limit was imported; --all-channels declares the channels even so");
    }
    finish(&imported, "imported")
}

fn finish(converted: &Converted, verb: &str) -> Result<(), Failure> {
    converted.notes.iter().for_each(warn);
    let (limits, notes) = (counted(converted.monitors as u64, "limit"), counted(converted.notes.len() as u64, "item"));
    say(format_args!("{verb} {limits}; {notes} not carried over as in the source\n"));
    print(&converted.text)
}
