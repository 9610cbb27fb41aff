//! `adpc why`

use std::path::PathBuf;

use adp_runtime::telemetry::{Moment, Telemetry};
use clap::Args;

use crate::input::Choice;
use crate::{Failure, Stderr, data, print, warn};

#[derive(Debug, Args)]
pub struct Why {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    policy: PathBuf,
    /// The files of one recording, merged by time; `-` is standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The monitor's name, as in its events
    monitor: String,
    /// The time to explain, in seconds or as a date
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Moment,
    /// A CSV file of operators' commands, with the columns time, command and monitor
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

pub fn run(args: &Why) -> Result<(), Failure> {
    let (policy, options) = args.choice.of(&args.policy)?;
    let (artefact, _) = policy.load(false, &Stderr)?;
    let is_monitor = |path: &&PathBuf| path.to_str().and_then(|name| artefact.program().monitor(name)).is_some();
    if let Some(name) = args.data.iter().filter(is_monitor).find(|path| !path.exists()) {
        return Err(Failure::at(name, "there is no such file; a monitor's name comes after the data"));
    }
    let commands = data::commands(args.commands.as_deref(), &options)?;
    let telemetry = Telemetry { inputs: &data::recording(&args.data, &options)?, options: &options };
    print(&adp_why::why(&artefact, (telemetry, commands.as_ref()), &args.monitor, args.at, |warning| warn(warning))?)
}
