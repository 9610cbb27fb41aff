//! Telemetry on the command line: its files, and the options that say how to read them.

use std::path::{Path, PathBuf};

pub use adp_jobs::open;
use adp_runtime::telemetry::{DateOrder, Decimal, Epoch, Files, Input, Moment, Options, Period, TimeUnit};
use clap::error::ContextKind;
use clap::{Args, Parser};

use crate::packets::PacketOptions;
use crate::{Failure, warn};

#[derive(Debug, PartialEq, Args)]
#[command(next_help_heading = "Reading telemetry")]
pub struct Reading {
    /// The column that has the times, if it is not named `time` or the like
    #[arg(long, value_name = "NAME")]
    time_column: Option<String>,
    /// The rows have no times: number them from 0
    #[arg(long, conflicts_with = "time_column")]
    row_index: bool,
    /// What a time that is a number counts: s, ms, us, ns, or a period such as 100ms
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,
    /// What it counts from: unix, excel, none, or a date
    #[arg(long)]
    epoch: Option<Epoch>,
    /// How to read a date such as 03/04/2027: dmy, mdy or ymd
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,
    /// The decimal mark in a number such as 1,234: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// The sheet of a workbook, by its name or its number from 1
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Names for the first columns of a file that has none, with commas between them
    #[arg(long = "columns", value_name = "NAMES", value_delimiter = ',')]
    column_names: Vec<String>,
    /// Go on if a channel has no column; what needs it is then blind
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    packets: PacketOptions,
}

#[derive(Debug, Args)]
pub struct Between {
    /// Show nothing before this time, in seconds or as a date. Earlier data still fills windows and raises alarms
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<Moment>,
    /// Show nothing after this time
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<Moment>,
}

impl Between {
    pub fn get(&self) -> Period {
        Period { from: self.from, to: self.to }
    }
}

impl Reading {
    /// The database that packets are read by.
    pub fn database(&self) -> Option<&PathBuf> {
        self.packets.xtce.as_ref()
    }

    pub fn options(&self) -> Result<Options, Failure> {
        Ok(Options {
            time_column: self.time_column.clone(),
            row_index: self.row_index,
            time_unit: self.time_unit,
            epoch: self.epoch,
            date_order: self.date_order,
            decimal: self.decimal,
            sheet: self.sheet.clone(),
            columns: self.column_names.clone(),
            allow_missing: self.allow_missing,
            packets: self.packets.load()?,
            tick: Some(crate::progress::count),
            ..Options::default()
        })
    }
}

/// The options for reading telemetry, from words such as `--time-unit=ms`.
pub fn reading(words: &[String]) -> Result<Options, String> {
    #[derive(Parser)]
    #[command(no_binary_name = true, disable_help_flag = true)]
    struct Words {
        #[command(flatten)]
        reading: Reading,
    }
    let words = Words::try_parse_from(words).map_err(|mut error| {
        error.remove(ContextKind::Usage);
        error.to_string().trim_start_matches("error: ").split_whitespace().collect::<Vec<_>>().join(" ")
    })?;
    words.reading.options().map_err(|failure| match failure {
        Failure::Input(message) => message,
        Failure::Check | Failure::Closed => "the options cannot be used".into(),
    })
}

/// The files of one recording, also those in folders.
pub fn recording(paths: &[PathBuf], options: &Options) -> Result<Vec<Input>, Failure> {
    Ok(Files::list(paths, options, |warning| warn(warning))?.open(|warning| warn(warning))?)
}

/// Any file of commands, for the spacecraft that was chosen.
pub fn commands(path: Option<&Path>, options: &Options) -> Result<Option<Input>, Failure> {
    path.map(|path| Ok(open(path)?.of(options.spacecraft.as_deref()))).transpose()
}

#[cfg(test)]
mod tests {
    #[test]
    fn options_for_reading_are_parsed_from_words() {
        let reading = |word: &str| super::reading(&[word.into()]);
        assert_eq!(reading("--time-column=t").unwrap().time_column.as_deref(), Some("t"));
        for (word, words) in [("--time-unit=x", "invalid value 'x'"), ("--apid=1", "--xtce"), ("--help", "'--help'")] {
            let error = reading(word).unwrap_err();
            assert!(error.contains(words) && !error.contains(['\n', '\x1b']) && !error.contains("Usage"), "{error}");
        }
    }
}
