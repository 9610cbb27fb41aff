//! The arguments of `adpc run`.

use std::path::PathBuf;

use adp_runtime::Severity;
use clap::{Args, ValueEnum};

use crate::args::{EventsFormat, severity};
use crate::data::Between;
use crate::input::Choice;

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
    #[command(flatten)]
    pub choice: Choice,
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
