//! `adpc journal`

use std::path::PathBuf;

use adp_runtime::report::counted;
use adp_serve::Export;
use adp_serve::api::{Entry, Kind};
use adp_serve::journal::{Reader, spacecraft_in};
use clap::{Args, ValueEnum};

use crate::{Failure, complain, print, say, warn};

#[derive(Debug, Args)]
pub struct Journal {
    /// The state folder of a service, running or not
    #[arg(value_name = "DIR")]
    state: PathBuf,
    /// Whose journal, if there are several
    #[arg(long, value_name = "NAME")]
    spacecraft: Option<String>,
    /// How to write it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Every entry: in a table also the events that a loss of signal stands for, and in JSON Lines more than events
    #[arg(long)]
    all: bool,
    /// Print the recording instead, as `adpc run` reads it
    #[arg(long, value_enum, value_name = "WHAT", conflicts_with_all = ["format", "all"])]
    export: Option<What>,
    /// Run the recording again, and fail unless that gives the journal's events
    #[arg(long, conflicts_with_all = ["format", "all", "export"])]
    verify: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Format {
    /// Events, actions' outcomes, commands and notes, for people
    Table,
    /// The events, as `adpc run` writes them
    Jsonl,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum What {
    /// The frames of the live engine, as JSON Lines
    Telemetry,
    /// Those of dumps and late rows
    Past,
    /// Operators' commands to monitors, as CSV
    Commands,
}

/// An entry for people. Its text may come from anywhere, so it cannot steer a terminal or pass for another line.
pub fn line(spacecraft: Option<&str>, entry: &Entry) -> String {
    let text = entry.text.chars().flat_map(|c| {
        let is_plain = !c.is_control();
        is_plain.then_some(c).into_iter().chain(c.escape_default().filter(move |_| !is_plain))
    });
    let whose = spacecraft.map(|name| format!("{name}  ")).unwrap_or_default();
    format!("{:24}  {whose}{:10}  {}\n", entry.wall, entry.kind.name(), text.collect::<String>())
}

fn open(args: &Journal) -> Result<Reader, Failure> {
    let names = if args.state.is_dir() { spacecraft_in(&args.state) } else { Ok(Vec::new()) };
    let names = names.map_err(|error| Failure::at(&args.state, error))?;
    let name = match (&args.spacecraft, &names[..]) {
        (_, []) => {
            return Err(Failure::at(
                &args.state,
                "there is no journal here; give the folder that `adpc serve` had as --state",
            ));
        }
        (None, [only]) => only,
        (Some(name), _) if names.contains(name) => name,
        _ => {
            return Err(Failure::at(
                &args.state,
                format_args!("say with --spacecraft which of these: {}", names.join(", ")),
            ));
        }
    };
    Reader::open(&args.state.join(name)).map_err(Failure::Input)
}

pub fn run(args: &Journal) -> Result<(), Failure> {
    let journal = open(args)?;
    if args.verify {
        let verdict = adp_serve::verify(&journal).map_err(Failure::Input)?;
        let count = verdict.inspect_err(|difference| complain(difference)).map_err(|_| Failure::Check)?;
        say(format_args!("the recording gives the journal's {} again\n", counted(count, "live event")));
        return Ok(());
    }
    if let Some(what) = args.export {
        let (what, mut printed) = ([Export::Live, Export::Past, Export::Orders][what as usize], Ok(()));
        let write = |text: &str| print(text).map_err(|failure| printed = Err(failure)).is_ok();
        adp_serve::export(&journal, what, write).map_err(Failure::Input)?.into_iter().for_each(warn);
        return printed;
    }

    let mut text = String::new();
    for record in journal.after(0, None) {
        let record = record.map_err(Failure::Input)?;
        match (args.format, args.all) {
            (Format::Table, all) if all || !record.folded => text += &line(None, &record.entry()),
            (Format::Jsonl, true) => text += &format!("{}\n", serde_json::json!(record.entry())),
            (Format::Jsonl, _) if matches!(record.kind, Kind::Event | Kind::Past) => {
                text.extend([&record.detail, "\n"])
            }
            _ => {}
        }
        if text.len() > 1 << 16 {
            print(&std::mem::take(&mut text))?;
        }
    }
    print(&text)
}
