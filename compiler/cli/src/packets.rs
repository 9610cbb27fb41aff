//! `adpc decode`, and the options that say how to read packets.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use adp_runtime::packets::xtce::{Database, MAX_BYTES};
use adp_runtime::packets::{Options, Timing};
use adp_runtime::report::list_packets;
use adp_runtime::telemetry::{self, Epoch, Packets, TimeUnit};
use clap::{Args, value_parser};

use crate::{Failure, data, print, warn};

#[derive(Debug, Args)]
#[command(mut_arg("xtce", |arg| arg.required(true)))]
pub struct Decode {
    /// A file of CCSDS space packets; `-` is standard input
    capture: PathBuf,
    /// Print raw values, with no calibrators and no labels
    #[arg(long)]
    raw: bool,
    /// What the first field of the time counts: s, ms, us, ns, or a period such as 100ms
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,
    /// What the time counts from: unix, none, or a date
    #[arg(long)]
    epoch: Option<Epoch>,
    #[command(flatten)]
    packets: PacketOptions,
}

#[derive(Debug, PartialEq, Args)]
#[command(next_help_heading = "Reading packets")]
pub struct PacketOptions {
    /// The data is CCSDS space packets, which this XTCE database describes
    #[arg(long, value_name = "FILE")]
    pub xtce: Option<PathBuf>,
    /// Use only the packets with this APID; may be repeated
    #[arg(long, value_name = "N", requires = "xtce", value_delimiter = ',', value_parser = value_parser!(u16).range(..2047))]
    apid: Vec<u16>,
    /// Pass over so many bytes before each packet
    #[arg(long, value_name = "BYTES", requires = "xtce")]
    packet_prefix: Option<u16>,
    /// Where a packet's time is: fields such as SECONDS+SUBSECONDS:1/65536, a code such as cuc4.2 or cds, or index
    #[arg(long, value_name = "WHERE", requires = "xtce")]
    packet_time: Option<String>,
    /// Read only this container; if it has no primary header, the file is records of its size
    #[arg(long, value_name = "NAME", requires = "xtce")]
    container: Option<String>,
    /// The value of a parameter that a condition reads, until a packet gives one; may be repeated
    #[arg(long, value_name = "NAME=VALUE", requires = "xtce", value_parser = assignment)]
    set: Vec<(String, String)>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.into(), value.into())).ok_or("give a name, `=` and a value")
}

impl PacketOptions {
    /// Reads the database, if there is one.
    pub fn load(&self) -> Result<Option<Packets>, Failure> {
        let Some(path) = &self.xtce else { return Ok(None) };
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
        read.map_err(|error| Failure::at(path, error))?;
        let database = Database::parse(&bytes).map_err(|problem| Failure::at(path, problem))?;
        let options = Options {
            prefix: self.packet_prefix.unwrap_or(0),
            apids: self.apid.clone(),
            container: self.container.clone(),
            given: self.set.clone(),
            timing: Timing { place: self.packet_time.clone(), ..Timing::default() },
        };
        Ok(Some(Packets { database: database.into(), options }))
    }
}

pub fn decode(args: &Decode) -> Result<(), Failure> {
    let packets = args.packets.load()?.ok_or_else(|| Failure::Input("name the database with --xtce".into()))?;
    let general = telemetry::Options { time_unit: args.time_unit, epoch: args.epoch, ..Default::default() };
    let (catalogue, name) = (packets.catalogue(&general)?, args.capture.display());
    list_packets(&data::open(&args.capture)?, &catalogue, args.raw, print, |it| warn(format_args!("{name}: {it}")))
}
