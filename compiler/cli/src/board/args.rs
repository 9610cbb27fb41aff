//! The command line of `adpc board`.

use std::path::PathBuf;

use adp_runtime::Time;
use adp_runtime::telemetry::Clock;
use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand};

use super::route::{Port, Route};
use crate::args::{EventsFormat, Models, seconds};

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Print a built-in board's file, to start your own from
    File {
        /// Which
        #[arg(default_value = "samd21", value_parser = PossibleValuesParser::new(adp_board_file::BUILT_IN.map(|it| it.0)))]
        name: String,
    },
    /// Make a board's key
    Keygen {
        /// The secret key to write, such as flight.key; the firmware's file goes beside it
        file: PathBuf,
    },
    /// Write a policy's signed image for a board
    Sign(Sign),
    /// Say how a board stands
    Status(Status),
    /// Give a board a new table, or go on with an upload that was interrupted
    Upload(Upload),
    /// Go back to the table before
    Rollback(Rollback),
    /// Fetch or read a board's log, and decode it into telemetry and events
    Log(Log),
    /// Record what a board samples. Type a tag, CHANNEL=VALUE to send a sample, or quit
    Record(Record),
    /// Have a monitor judge again
    Enable(Order),
    /// Silence a monitor
    Disable(Order),
    /// Release a monitor's latch
    Reset(Order),
    /// Set a board's date
    Time {
        /// Such as 2027-01-02T10:00:00Z [default: now]
        #[arg(value_parser = date)]
        date: Option<Time>,
        #[command(flatten)]
        route: Route,
    },
    /// Send one frame of channels that the link feeds
    Send {
        /// Each in its channel's unit, or `unknown`
        #[arg(value_name = "CHANNEL=VALUE", required = true)]
        samples: Vec<String>,
        #[command(flatten)]
        policy: Policy,
        #[command(flatten)]
        port: Port,
        /// The board's key, if it has one
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
    },
    /// Set an output, as to restore a rail that was cut
    Output {
        /// Its name in the board's file
        output: String,
        /// Its level
        #[arg(value_parser = ["low", "high"])]
        level: String,
        #[command(flatten)]
        route: Route,
    },
    /// Release a sensor's ALERT pin
    ClearAlert {
        /// Its name in the board's file
        sensor: String,
        #[command(flatten)]
        route: Route,
    },
    /// Send a file of telecommands over a port, to rehearse it
    Uplink {
        /// What --telecommands wrote
        file: PathBuf,
        #[command(flatten)]
        port: Port,
    },
}

/// The policy that a board runs, for its names.
#[derive(Debug, Args)]
pub struct Policy {
    /// The policy that the board runs, or its artefact
    #[arg(long, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Whose constants it has, if it declares spacecraft
    #[arg(long, value_name = "NAME", requires = "policy")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub models: Models,
}

/// What an image is made from.
#[derive(Debug, Args)]
pub struct Image {
    /// An .adp file or an artefact; for an upload, also a signed image
    #[arg(value_name = "POLICY|ARTEFACT")]
    pub policy: PathBuf,
    /// Whose constants to use, if the policy declares spacecraft
    #[arg(long, value_name = "NAME")]
    pub spacecraft: Option<String>,
    #[command(flatten)]
    pub models: Models,
}

#[derive(Debug, Args)]
pub struct Sign {
    #[command(flatten)]
    pub image: Image,
    /// The board's file [default: the built-in samd21]
    #[arg(long, value_name = "FILE")]
    pub board: Option<PathBuf>,
    /// The secret key
    #[arg(long, value_name = "FILE")]
    pub key: PathBuf,
    /// The image to write
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
}

#[derive(Debug, Args)]
pub struct Status {
    #[command(flatten)]
    pub port: Port,
    /// Read the last status, and any refusals, from what was downlinked
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["port", "policy"])]
    pub from: Vec<PathBuf>,
    /// The board's file, for the names of its outputs and sensors
    #[arg(long, value_name = "FILE")]
    pub board: Option<PathBuf>,
    #[command(flatten)]
    pub policy: Policy,
}

#[derive(Debug, Args)]
pub struct Upload {
    #[command(flatten)]
    pub image: Image,
    #[command(flatten)]
    pub route: Route,
    /// Write only these chunks, which the board lacks
    #[arg(long, value_name = "N,...", value_delimiter = ',', requires = "telecommands", conflicts_with = "port")]
    pub chunks: Vec<usize>,
}

#[derive(Debug, Args)]
pub struct Rollback {
    /// The spare image, as the status names it [default: whichever it is]
    #[arg(long, value_name = "IMAGE", value_parser = |text: &str| u32::from_str_radix(text, 16))]
    pub to: Option<u32>,
    #[command(flatten)]
    pub route: Route,
}

#[derive(Debug, Args)]
pub struct Order {
    /// The monitor's name
    pub monitor: String,
    #[command(flatten)]
    pub policy: Policy,
    #[command(flatten)]
    pub route: Route,
}

#[derive(Debug, Args)]
pub struct Log {
    #[command(flatten)]
    pub port: Port,
    /// Read what was downlinked, or an earlier log.bin; holes, repeats and any order will do
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "port")]
    pub from: Vec<PathBuf>,
    /// Write the telecommand that asks for the log, and send nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["port", "from", "output"])]
    pub telecommands: Option<PathBuf>,
    /// Ask only for the blocks from this number on
    #[arg(long, value_name = "BLOCK", default_value_t = 0, conflicts_with = "from")]
    pub since: u32,
    /// A new folder for the log, and for each stretch's telemetry, events and checkpoint
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    /// How to write the events
    #[arg(long, value_enum, default_value_t = EventsFormat::Table)]
    pub format: EventsFormat,
    /// The board's file, for the names of its outputs and sensors
    #[arg(long, value_name = "FILE")]
    pub board: Option<PathBuf>,
    #[command(flatten)]
    pub policy: Policy,
}

#[derive(Debug, Args)]
pub struct Record {
    /// The CSV file to write, which must be new; its tags go beside it
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,
    /// Stop after so long
    #[arg(long = "for", value_name = "SECONDS", value_parser = seconds)]
    pub length: Option<Time>,
    /// Start with this tag
    #[arg(long, value_name = "NAME")]
    pub tag: Option<String>,
    /// Start by sending this sample; may be repeated
    #[arg(long, value_name = "CHANNEL=VALUE")]
    pub send: Vec<String>,
    #[command(flatten)]
    pub policy: Policy,
    #[command(flatten)]
    pub port: Port,
    /// The board's key, if it has one
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

fn date(text: &str) -> Result<Time, &'static str> {
    match Clock::recognise(text.as_bytes()) {
        Some((Clock::Dates, time)) => Ok(time),
        _ => Err("give a date such as 2027-01-02T10:00:00Z"),
    }
}
