//! `adpc inject`

use std::path::{Path, PathBuf};

use adp_eval::inject::{Fault, Recipe, SIMULATED, Size, inject};
use adp_runtime::Time;
use adp_runtime::telemetry::{Labels, Sheet, counted};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::args::seconds;
use crate::data::{Reading, open};
use crate::output::{destination, is_taken};
use crate::{Failure, print, warn};

#[derive(Debug, Args)]
pub struct Inject {
    /// A CSV file of nominal telemetry, which is never changed; `-` is standard input
    data: PathBuf,
    /// A column of numbers to put faults in; may be repeated
    #[arg(long = "column", value_name = "NAME", required = true)]
    columns: Vec<String>,
    /// The CSV file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The labels to write, for `adpc eval`
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,
    /// The kinds of fault, with commas between them [default: all]
    #[arg(long = "fault", value_name = "KIND", value_parser = fault(), value_delimiter = ',')]
    faults: Vec<Fault>,
    /// How many faults of each kind to put in each column
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    count: u32,
    /// The size of a fault, in standard deviations of its column, up or down at random
    #[arg(long, value_name = "K", value_parser = positive, default_value_t = 4.0)]
    sigmas: f64,
    /// The size of a fault, in its column's unit and with its sign
    #[arg(long, value_name = "X", value_parser = size, conflicts_with = "sigmas", allow_hyphen_values = true)]
    size: Option<f64>,
    /// How long a fault lasts [default: a quarter of its share of the recording]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    duration: Option<Time>,
    /// How much of the start to leave alone, for windows to fill [default: a tenth of the samples]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    after: Option<Time>,
    /// The same seed gives the same faults
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: Reading,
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

pub fn run(args: &Inject) -> Result<(), Failure> {
    // Both places are checked first, so that a mistake leaves no recording without its labels.
    let (output, labels) = (destination(&args.output)?, destination(&args.labels)?);
    let input = (if args.data == *"-" { Path::new("/dev/stdin") } else { &args.data }).canonicalize().ok();
    if input.is_some_and(|input| input == output || input == labels) {
        return Err(Failure::at(&args.data, "the input is never overwritten; give -o and --labels other names"));
    }
    if output == labels {
        return Err(Failure::at(&args.output, "the recording and its labels need a file each"));
    }
    spare_what_is_real(args)?;

    let options = args.reading.options()?;
    if options.packets.is_some() {
        return Err(Failure::at(&args.data, "faults are put in CSV files; `adpc decode` makes one from packets"));
    }
    let sheet =
        Sheet::read(&open(&args.data)?, &args.columns, &options).map_err(|error| Failure::at(&args.data, error))?;
    if sheet.unusable > 0 {
        let (name, rows) = (args.data.display(), counted(sheet.unusable, "row"));
        warn(format_args!("{name}: {rows} that a replay cannot use will be copied unchanged; `adpc run` says why"));
    }
    let recipe = Recipe {
        columns: args.columns.clone(),
        faults: Fault::ALL.into_iter().filter(|it| args.faults.is_empty() || args.faults.contains(it)).collect(),
        count: args.count,
        size: args.size.map_or(Size::Sigmas(args.sigmas), Size::Absolute),
        duration: args.duration,
        after: args.after,
        seed: args.seed,
    };
    let injected = inject(&sheet, &recipe).map_err(|cause| Failure::at(&args.data, cause))?;
    let name = args.output.file_name().unwrap_or_default().to_string_lossy();
    adp_project::replace(&args.output, &injected.text)?;
    adp_project::replace(&args.labels, injected.labels(&name).as_bytes())?;
    print(&injected.table())
}

/// Only an earlier injection is replaced. Its recording looks like any other, so its labels must vouch for it.
fn spare_what_is_real(args: &Inject) -> Result<(), Failure> {
    let mut earlier = Labels::default();
    if is_taken(&args.labels) {
        let cause = "this would replace a file that is not labels of simulated faults; choose another name";
        earlier = (Labels::read(&open(&args.labels)?, None).ok())
            .filter(|labels| labels.rows.iter().all(|row| row.tag.starts_with(SIMULATED)))
            .ok_or_else(|| Failure::at(&args.labels, cause))?;
    }
    let is_named = earlier.of(std::slice::from_ref(&args.output), &args.labels).is_ok_and(|each| !each[0].is_empty());
    if is_taken(&args.output) && !is_named {
        let cause =
            "this would replace a file that the labels do not show to be simulated; delete it, or choose another name";
        return Err(Failure::at(&args.output, cause));
    }
    Ok(())
}
