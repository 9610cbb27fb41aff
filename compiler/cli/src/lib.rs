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
mod progress;
mod report;
mod run;
mod serve;
mod spool;
mod test;
mod trace;
mod why;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use adp_jobs::{Failure, Voice};
use adp_lang::{Diagnostic, Sources};
use anstyle::AnsiColor;
use clap::Parser;

use self::args::Command;
pub use self::data::reading;

/// Gives a job's messages to standard error.
struct Stderr;

impl Voice for Stderr {
    fn diagnostics(&self, sources: &Sources, diagnostics: &[Diagnostic]) {
        files::show(sources, diagnostics);
    }

    fn warn(&self, text: &str) {
        warn(text);
    }

    fn say(&self, text: &str) {
        say(text);
    }

    fn progress(&self, what: &str, share: f64) {
        progress::task(what, share);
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
    main_with(std::env::args_os().collect()).into()
}

/// Runs the command, and gives its exit status. The first of the `args` is the program's name.
pub fn main_with(args: Vec<OsString>) -> u8 {
    let status = match args::Cli::try_parse_from(args).map(|cli| perform(cli.command)) {
        Ok(Ok(()) | Err(Failure::Closed)) => 0,
        Ok(Err(Failure::Check)) => 1,
        Ok(Err(Failure::Input(message))) => {
            complain(&message);
            2
        }
        Err(usage) => {
            _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
    };
    // A host that is not written in Rust does not do this at its exit.
    _ = io::stdout().flush();
    status
}

fn perform(command: Command) -> Result<(), Failure> {
    // These wait for something else than their own work, or show how far they are themselves.
    let waits = matches!(command, Command::Serve(_) | Command::Board(_) | Command::Lsp { .. } | Command::Fmt(_));
    if waits { dispatch(command) } else { progress::during(|| dispatch(command)) }
}

fn dispatch(command: Command) -> Result<(), Failure> {
    match command {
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
    }
}

/// Writes results to standard output.
fn print(text: &str) -> Result<(), Failure> {
    progress::aside(|| io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()))
        .map_err(Failure::writing)
}

/// Whether results should have colours.
fn prints_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Writes to standard error, which drops colours where they are not wanted. There is nowhere to report a failure.
fn say(text: impl Display) {
    // In one piece, so that another thread's output cannot land inside it.
    _ = progress::aside(|| anstream::stderr().write_all(text.to_string().as_bytes()));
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
