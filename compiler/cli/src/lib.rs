//! The `adpc` command: arguments, files, and what goes to which stream. It holds no logic of its own.

mod args;
mod board;
mod build;
mod check;
mod data;
mod deploy;
mod diff;
mod doc;
mod eval;
mod files;
mod fit;
mod fmt;
mod header;
mod help;
mod import;
mod inject;
mod input;
mod journal;
mod output;
mod packets;
mod report;
mod run;
mod serve;
mod spool;
mod test;
mod trace;
mod traced;
mod why;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anstyle::AnsiColor;
use clap::Parser;

use self::args::Command;

/// Why a command did not succeed.
#[derive(Debug)]
enum Failure {
    /// The policy has errors, or a check failed. That has been said.
    Check,
    /// Bad usage, or input that cannot be read.
    Input(String),
    /// Whoever was reading the results has stopped.
    Closed,
}

impl Failure {
    fn at(path: &Path, cause: impl Display) -> Self {
        Self::Input(format!("{}: {cause}", path.display()))
    }

    fn writing(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::Closed,
            _ => Self::Input(format!("cannot write the results: {error}")),
        }
    }

    /// For results that are only a part of the job, which goes on if nobody reads them.
    fn unless_closed(self) -> Result<(), Self> {
        if let Self::Closed = self { Ok(()) } else { Err(self) }
    }
}

impl From<adp_runtime::telemetry::ReadError> for Failure {
    fn from(error: adp_runtime::telemetry::ReadError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<adp_runtime::InputError> for Failure {
    fn from(error: adp_runtime::InputError) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<adp_project::FileError> for Failure {
    fn from(error: adp_project::FileError) -> Self {
        Self::Input(error.to_string())
    }
}

/// Does every one of some jobs, and gives the worst failure. All but that one have been reported.
fn each<T>(jobs: impl IntoIterator<Item = T>, mut work: impl FnMut(T) -> Result<(), Failure>) -> Result<(), Failure> {
    let mut worst = Ok(());
    for job in jobs {
        worst = match (worst, work(job)) {
            (Err(Failure::Input(earlier)), Err(later @ Failure::Input(_))) => {
                complain(&earlier);
                Err(later)
            }
            (Ok(()) | Err(Failure::Closed), later) => later,
            (Err(Failure::Check), later @ Err(Failure::Input(_))) => later,
            (worst, _) => worst,
        };
    }
    worst
}

/// Runs the command on the process's arguments.
pub fn main() -> ExitCode {
    let outcome = match args::Cli::parse().command {
        Command::Check(args) => check::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Header(args) => header::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Doc(args) => doc::run(&args),
        Command::Run(args) => run::run(&args),
        Command::Trace(args) => trace::run(&args),
        Command::Why(args) => why::run(&args),
        Command::Decode(args) => packets::decode(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Inject(args) => inject::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Fit(args) => fit::run(&args),
        Command::Fmt(args) => fmt::run(&args),
        Command::Import(args) => import::run(&args),
        Command::Export(args) => import::export(&args),
        Command::Serve(args) => serve::run(&args),
        Command::Journal(args) => journal::run(&args),
        Command::Deploy(args) => deploy::run(&args),
        Command::Token(args) => deploy::token(&args),
        Command::Board(command) => board::run(&command),
        Command::Init { folder } => help::init(&folder),
        Command::Explain { code } => help::explain(code.as_deref()),
        Command::Completions { shell } => help::completions(shell),
        Command::Lsp { .. } => adp_lsp::serve().map_err(|error| Failure::Input(error.to_string())),
    };
    match outcome {
        Ok(()) | Err(Failure::Closed) => ExitCode::SUCCESS,
        Err(Failure::Check) => ExitCode::from(1),
        Err(Failure::Input(message)) => {
            complain(&message);
            ExitCode::from(2)
        }
    }
}

/// Writes results to standard output.
fn print(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(Failure::writing)
}

/// Whether results should have colours.
fn prints_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Writes to standard error, which drops colours where they are not wanted. There is nowhere to report a failure.
fn say(text: impl Display) {
    _ = write!(anstream::stderr(), "{text}");
}

fn complain(message: &str) {
    let style = AnsiColor::Red.on_default().bold();
    say(format_args!("{style}error{style:#}: {message}\n"));
}

/// Writes results that are only a part of the job, which goes on if nobody reads them.
fn print_part(text: &str) -> Result<(), Failure> {
    print(text).or_else(Failure::unless_closed)
}

fn warn(message: impl Display) {
    let style = AnsiColor::Yellow.on_default().bold();
    say(format_args!("{style}warning{style:#}: {message}\n"));
}
