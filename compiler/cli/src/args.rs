//! The command line.

use std::path::PathBuf;

use adp_eval::Filter;
use adp_eval::inject::Fault;
use adp_project::Target;
use adp_runtime::telemetry::Clock;
use adp_runtime::{Severity, Time};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};

use crate::data::{Between, Reading};
use crate::packets::Decode;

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
    /// Print a policy's table and its numbers as a C header
    Header(crate::header::Header),
    /// Say what a change to a policy means, and what it does to recorded telemetry
    Diff(crate::diff::Diff),
    /// Print a policy as tables, for a design review
    Doc(crate::doc::Doc),
    /// Replay recorded telemetry through a policy. No action is performed
    Run(Run),
    /// Print the values of signals, scores or any expressions over recorded telemetry
    Trace(Trace),
    /// Explain why a monitor fired at some time, or did not
    Why(crate::why::Why),
    /// Print CCSDS space packets as CSV, by an XTCE database
    Decode(Decode),
    /// Fit a policy's models and their thresholds to nominal or labelled recordings
    Fit(Fit),
    /// Score a policy's alarms against labelled recordings
    Eval(Eval),
    /// Add simulated, labelled faults to a copy of a nominal recording
    Inject(Inject),
    /// Run the tests in policies, on both engines
    Test(Test),
    /// Lay policies out in the standard way
    Fmt(Fmt),
    /// Print a policy with the limits of a mission database
    #[command(subcommand)]
    Import(crate::import::Import),
    /// Print a policy's plain limits as a mission database
    #[command(subcommand)]
    Export(crate::import::Export),
    /// Watch live telemetry, journal its events, and perform actions
    Serve(crate::serve::Serve),
    /// Print what a service has journalled or recorded
    Journal(crate::journal::Journal),
    /// Give a running service a new policy, try one in shadow, or go back
    Deploy(crate::deploy::Deploy),
    /// Make, revoke or list the tokens of a service's console
    Token(crate::deploy::Token),
    /// Work with a monitor board
    #[command(subcommand)]
    Board(crate::board::Command),
    /// Start a project, with an adp.toml and a policy
    Init {
        /// Where
        #[arg(default_value = ".")]
        folder: PathBuf,
    },
    /// Explain a diagnostic's code, such as E0304
    Explain {
        /// The code; without one, all are listed
        code: Option<String>,
    },
    /// Print a script that completes adpc's arguments in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Serve an editor, by the Language Server Protocol on standard input and output
    Lsp {
        /// Has no effect; some editors always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
}

#[derive(Debug, Args)]
pub struct Check {
    /// The .adp files; also a service's .toml file, or a .rhai script [default: those of the project's adp.toml]
    #[arg(value_name = "POLICY")]
    pub policies: Vec<PathBuf>,
    /// Where the policies are to run [default: ground, or as adp.toml says]
    #[arg(long, value_parser = target())]
    pub target: Option<Target>,
    /// The board's file, or `samd21` or `emulator`: its sensors, pins and actions are all that may be used
    #[arg(long, value_name = "FILE")]
    pub board: Option<PathBuf>,
    /// How to write the findings
    #[arg(long, value_enum, default_value_t = FindingsFormat::Human)]
    pub format: FindingsFormat,
    #[command(flatten)]
    pub deny: Deny,
    #[command(flatten)]
    pub models: Models,
}

#[derive(Debug, Args)]
pub struct Build {
    /// The .adp file [default: all of the project's, into its build folder]
    #[arg(requires = "output")]
    pub policy: Option<PathBuf>,
    /// Where the policy is to run [default: ground, or as adp.toml says]
    #[arg(long, value_parser = target())]
    pub target: Option<Target>,
    /// The board's file, or `samd21` or `emulator`: its sensors, pins and actions are all that may be used
    #[arg(long, value_name = "FILE")]
    pub board: Option<PathBuf>,
    /// The artefact to write
    #[arg(short, long, value_name = "FILE", requires = "policy")]
    pub output: Option<PathBuf>,
    /// Whose constants to use, if the policy declares spacecraft
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub deny: Deny,
    #[command(flatten)]
    pub models: Models,
}

#[derive(Debug, Args)]
pub struct Deny {
    /// Fail on any warning too [default: as adp.toml says, for the project's policies]
    #[arg(long = "deny", value_name = "WHAT", value_parser = ["warnings"])]
    pub what: Option<String>,
}

#[derive(Debug, Default, Args)]
pub struct Models {
    /// Where the policy's fitted models are kept [default: POLICY.models, beside POLICY.adp]
    #[arg(long = "models", value_name = "DIR")]
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Fit {
    /// The .adp file
    pub policy: PathBuf,
    /// Files of telemetry, each a recording of its own
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub models: Models,
    /// Use only the samples from START to END, in seconds or as dates; may be repeated
    #[arg(long, num_args = 2, value_names = ["START", "END"], allow_negative_numbers = true)]
    pub between: Vec<String>,
    /// Use only the ranges in this CSV file, with the columns file, start, end and perhaps tag
    #[arg(long, value_name = "FILE", conflicts_with = "between")]
    pub tags: Option<PathBuf>,
    /// Of those, use only the ones with this tag; may be repeated
    #[arg(long, value_name = "NAME", requires = "tags")]
    pub tag: Vec<String>,
    /// A CSV file of the faults, with the columns file, start, end and tag, which names the class. All other time is nominal
    #[arg(long, value_name = "FILE")]
    pub labels: Option<PathBuf>,
    /// The column that has each row's class
    #[arg(long, value_name = "NAME", conflicts_with = "labels")]
    pub label_column: Option<String>,
    /// Use only the rows with this value in this column; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", conflicts_with = "report")]
    pub filters: Vec<Filter>,
    /// Print each `tree` as rules, as text to review
    #[arg(long)]
    pub rules: bool,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    pub seed: u32,
    /// Print a limit for each `range` model, as text to review
    #[arg(long)]
    pub limits: bool,
    /// Also write an HTML page with the scores and thresholds on this data
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Whose rows to read, and, if the policy declares spacecraft, whose constants and models these are
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Test {
    /// The .adp files [default: those of the project's adp.toml]
    #[arg(value_name = "POLICY")]
    pub policies: Vec<PathBuf>,
    /// Run only the tests whose titles contain this
    #[arg(long, value_name = "TEXT")]
    pub filter: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Fail if a severity or a response is reached by no test
    #[arg(long, conflicts_with = "filter")]
    pub require_coverage: bool,
    #[command(flatten)]
    pub models: Models,
}

#[derive(Debug, Args)]
pub struct Fmt {
    /// The .adp files; `-` is standard input [default: the project's policies and their imports]
    #[arg(value_name = "POLICY")]
    pub policies: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    pub check: bool,
}

#[derive(Debug, Args)]
pub struct Run {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    pub policy: PathBuf,
    /// The files and folders of one recording, merged by time: CSV, xlsx, Parquet, JSON Lines or npy; `-` is standard
    /// input. An archive with folders `spacecraft=NAME` is run by spacecraft
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// Run each file or folder as a recording of its own
    #[arg(long, conflicts_with_all = ["by", "report", "checkpoint", "commands"])]
    pub each: bool,
    /// Run each spacecraft, as this partition key names them, or else this column, or else the subfolders
    #[arg(long, value_name = "NAME", conflicts_with_all = ["report", "checkpoint"])]
    pub by: Option<String>,
    /// How many recordings to run at once [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub jobs: Option<u16>,
    /// The engine [default: jit, or table for a board's artefact]
    #[arg(long, value_enum)]
    pub engine: Option<Engine>,
    /// The emulator's qemu-system-arm [default: ADP_QEMU, or the one on PATH]
    #[arg(long, value_name = "FILE")]
    pub qemu: Option<PathBuf>,
    /// The emulator's firmware [default: ADP_FIRMWARE, or the one beside adpc or built in its source]
    #[arg(long, value_name = "FILE")]
    pub firmware: Option<PathBuf>,
    /// How to write the events
    #[arg(long, value_enum, default_value_t = EventsFormat::Table)]
    pub format: EventsFormat,
    /// Exit with 1 if a monitor reaches this severity, or never has the data to judge
    #[arg(long, value_name = "SEVERITY", value_parser = severity())]
    pub fail_on: Option<Severity>,
    /// Also write an HTML page with the timeline, plots and the causes of each alarm
    #[arg(long, value_name = "FILE", conflicts_with = "checkpoint")]
    pub report: Option<PathBuf>,
    #[command(flatten)]
    pub period: Between,
    /// A CSV file of operators' commands, with the columns time, command and monitor
    #[arg(long, value_name = "FILE")]
    pub commands: Option<PathBuf>,
    /// Go on from a board's state, which `adpc board log` wrote, on the table engine
    #[arg(long, value_name = "FILE", conflicts_with = "engine")]
    pub checkpoint: Option<PathBuf>,
    /// Whose rows to read, if the data names spacecraft, and whose constants to use, if the policy declares them
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub models: Models,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Trace {
    /// The .adp file
    pub policy: PathBuf,
    /// The files of one recording, merged by time; `-` is standard input
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// An expression, an array, a model or a use of a template; may be repeated [default: every signal and score]
    #[arg(long = "signal", value_name = "EXPR", allow_hyphen_values = true)]
    pub signals: Vec<String>,
    /// How to write the values
    #[arg(long, value_enum, default_value_t = TraceFormat::Csv)]
    pub format: TraceFormat,
    #[command(flatten)]
    pub period: Between,
    /// A CSV file of operators' commands, with the columns time, command and monitor
    #[arg(long, value_name = "FILE")]
    pub commands: Option<PathBuf>,
    /// Whose rows to read, if the data names spacecraft, and whose constants to use, if the policy declares them
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub models: Models,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Eval {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    pub policy: PathBuf,
    /// Files of telemetry, each a recording of its own
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// A CSV file of the anomalies, with the columns file, start and end, and perhaps tag
    #[arg(long, value_name = "FILE", required_unless_present = "label_column")]
    pub labels: Option<PathBuf>,
    /// Score row by row against this column: 0 or 1, or the classes of --class
    #[arg(long, value_name = "NAME", conflicts_with_all = ["labels", "tag", "grace", "score", "seed", "report"])]
    pub label_column: Option<String>,
    /// Score only the rows with this value in this column; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", conflicts_with = "labels")]
    pub filters: Vec<Filter>,
    /// Also compare this enum, such as a model's class, with the column of labels
    #[arg(long, value_name = "SIGNAL", conflicts_with = "labels")]
    pub class: Option<String>,
    /// Of the anomalies, count only the ones with this tag as anomalies; may be repeated
    #[arg(long, value_name = "NAME")]
    pub tag: Vec<String>,
    /// The lowest state that counts as an alarm
    #[arg(long, value_parser = severity(), default_value = "watch")]
    pub severity: Severity,
    /// Count only this monitor, or those of this array or instance; may be repeated
    #[arg(long = "monitor", value_name = "NAME")]
    pub monitors: Vec<String>,
    /// Lengthen every label by this much, for alarms that come after a short fault has ended
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0")]
    pub grace: Time,
    /// Also give the ROC and precision-recall areas of this expression, which is high for an anomaly
    #[arg(long, value_name = "SIGNAL", allow_hyphen_values = true)]
    pub score: Option<String>,
    /// The seed of the random baseline
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How to write the results
    #[arg(long, value_enum, default_value_t = ScoresFormat::Table)]
    pub format: ScoresFormat,
    /// Also write an HTML page with the labels, alarms and plots of each recording
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Whose rows to read, if the data names spacecraft, and whose constants to use, if the policy declares them
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub models: Models,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Debug, Args)]
pub struct Inject {
    /// A CSV file of nominal telemetry, which is never changed; `-` is standard input
    pub data: PathBuf,
    /// A column of numbers to put faults in; may be repeated
    #[arg(long = "column", value_name = "NAME", required = true)]
    pub columns: Vec<String>,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// The labels to write, for `adpc eval`
    #[arg(long, value_name = "FILE")]
    pub labels: PathBuf,
    /// The kinds of fault, with commas between them [default: all]
    #[arg(long = "fault", value_name = "KIND", value_parser = fault(), value_delimiter = ',')]
    pub faults: Vec<Fault>,
    /// How many faults of each kind to put in each column
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub count: u32,
    /// The size of a fault, in standard deviations of its column, up or down at random
    #[arg(long, value_name = "K", value_parser = positive, default_value_t = 4.0)]
    pub sigmas: f64,
    /// The size of a fault, in its column's unit and with its sign
    #[arg(long, value_name = "X", value_parser = size, conflicts_with = "sigmas", allow_hyphen_values = true)]
    pub size: Option<f64>,
    /// How long a fault lasts [default: a quarter of its share of the recording]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub duration: Option<Time>,
    /// How much of the start to leave alone, for windows to fill [default: a tenth of the samples]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub after: Option<Time>,
    /// The same seed gives the same faults
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub reading: Reading,
}

fn fault() -> impl TypedValueParser<Value = Fault> {
    PossibleValuesParser::new(Fault::ALL.map(Fault::name))
        .try_map(|name| Fault::ALL.into_iter().find(|it| it.name() == name).ok_or("no fault"))
}

fn size(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|size: &f64| size.is_normal()).ok_or("give a number other than 0, without a unit")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    size(text).ok().filter(|&size| size > 0.0).ok_or("give a number above 0")
}

pub fn seconds(text: &str) -> Result<Time, &'static str> {
    match Clock::recognise(text.as_bytes()) {
        Some((Clock::Relative, time @ 0..)) => Ok(time),
        _ => Err("give a number of seconds from 0 up, such as 2.5"),
    }
}

fn severity() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(Severity::ALL.map(Severity::name))
        .try_map(|name| Severity::named(&name).ok_or("no severity"))
}

fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.map(Target::name))
        .try_map(|name| Target::ALL.into_iter().find(|it| it.name() == name).ok_or("no target"))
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
    /// The board's firmware, in QEMU
    Emulator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum EventsFormat {
    /// A timeline, for people
    Table,
    /// One JSON object a line
    Jsonl,
    /// A table that is safe to open in a spreadsheet
    Csv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum TraceFormat {
    /// A column for each expression, with its unit
    Csv,
    /// One JSON object a line
    Jsonl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ScoresFormat {
    /// Tables, for people
    Table,
    /// One JSON object, with the counts behind every figure
    Json,
}
