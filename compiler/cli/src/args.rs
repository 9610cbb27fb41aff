//! The commands, and the arguments that several of them share. Each command's own are beside it.

use std::path::PathBuf;

use adp_project::Target;
use adp_runtime::telemetry::Clock;
use adp_runtime::{Severity, Time};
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
    Check(crate::check::Check),
    /// Compile a policy to a self-contained artefact
    Build(crate::build::Build),
    /// Print a policy's table and its numbers as a C header
    Header(crate::header::Header),
    /// Say what a change to a policy means, and what it does to recorded telemetry
    Diff(crate::diff::Diff),
    /// Print a policy as tables, for a design review
    Doc(crate::doc::Doc),
    /// Replay recorded telemetry through a policy. No action is performed
    Run(crate::run::Run),
    /// Print the values of signals, scores or any expressions over recorded telemetry
    Trace(crate::trace::Trace),
    /// Explain why a monitor fired at some time, or did not
    Why(crate::why::Why),
    /// Print CCSDS space packets as CSV, by an XTCE database
    Decode(crate::packets::Decode),
    /// Fit a policy's models and their thresholds to nominal or labelled recordings
    Fit(crate::fit::Fit),
    /// Score a policy's alarms against labelled recordings
    Eval(crate::eval::Eval),
    /// Add simulated, labelled faults to a copy of a nominal recording
    Inject(crate::inject::Inject),
    /// Run the tests in policies, on both engines
    Test(crate::test::Test),
    /// Lay policies out in the standard way
    Fmt(crate::fmt::Fmt),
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

pub fn seconds(text: &str) -> Result<Time, &'static str> {
    match Clock::recognise(text.as_bytes()) {
        Some((Clock::Relative, time @ 0..)) => Ok(time),
        _ => Err("give a number of seconds from 0 up, such as 2.5"),
    }
}

pub fn severity() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(Severity::ALL.map(Severity::name))
        .try_map(|name| Severity::named(&name).ok_or("no severity"))
}

pub fn target() -> impl TypedValueParser<Value = Target> {
    PossibleValuesParser::new(Target::ALL.map(Target::name))
        .try_map(|name| Target::ALL.into_iter().find(|it| it.name() == name).ok_or("no target"))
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
