//! The command line.

use std::path::PathBuf;

use adp_runtime::Severity;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

/// Check, build and run spacecraft detection policies.
#[derive(Debug, Parser)]
#[command(name = "adpc", version)]
#[command(
    after_help = "Exit status: 0 done, 1 the policy has errors or a check failed, 2 bad usage or unreadable input."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Report the mistakes in policies
    Check(Check),
    /// Compile a policy to a self-contained artefact
    Build(Build),
    /// Replay recorded telemetry through a policy. No action is performed
    Run(Run),
}

#[derive(Debug, Args)]
pub struct Check {
    /// The .adp files
    #[arg(required = true, value_name = "POLICY")]
    pub policies: Vec<PathBuf>,
    /// Where the policies are to run
    #[arg(long, value_enum, default_value_t = Target::Ground)]
    pub target: Target,
    /// How to write the findings
    #[arg(long, value_enum, default_value_t = FindingsFormat::Human)]
    pub format: FindingsFormat,
}

#[derive(Debug, Args)]
pub struct Build {
    /// The .adp file
    pub policy: PathBuf,
    /// Where the policy is to run
    #[arg(long, value_enum, default_value_t = Target::Ground)]
    pub target: Target,
    /// The artefact to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Debug, Args)]
pub struct Run {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    pub policy: PathBuf,
    /// CSV files of one recording, oldest first; `-` is standard input
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// The engine [default: jit, or table for a board's artefact]
    #[arg(long, value_enum)]
    pub engine: Option<Engine>,
    /// How to write the events
    #[arg(long, value_enum, default_value_t = EventsFormat::Table)]
    pub format: EventsFormat,
    /// Exit with 1 if a monitor reaches this severity, or never has the data to judge
    #[arg(long, value_name = "SEVERITY", value_parser = severity())]
    pub fail_on: Option<Severity>,
    /// The column that has the times, if it is not named `time` or the like
    #[arg(long, value_name = "NAME")]
    pub time_column: Option<String>,
}

fn severity() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(Severity::ALL.map(Severity::name))
        .try_map(|name| Severity::named(&name).ok_or("no severity"))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// The ground engine
    Ground,
    /// The Cortex-M0+ monitor board
    Samd21,
}

impl From<Target> for adp_compiler::Target {
    fn from(target: Target) -> Self {
        match target {
            Target::Ground => Self::Ground,
            Target::Samd21 => Self::Samd21,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum FindingsFormat {
    /// With the source, for people
    Human,
    /// One JSON array
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// Native code
    Jit,
    /// The board's interpreter
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum EventsFormat {
    /// A timeline, for people
    Table,
    /// One JSON object a line
    Jsonl,
}
