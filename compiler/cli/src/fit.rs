//! `adpc fit`

use std::path::PathBuf;

use adp_eval::Filter;
use clap::Args;

use crate::args::Models;
use crate::data::{Reading, open};
use crate::input::chosen;
use crate::report::Page;
use crate::{Failure, Stderr, print_part, say};

#[derive(Debug, Args)]
pub struct Fit {
    /// The .adp file
    policy: PathBuf,
    /// Files of telemetry, or folders of them. Each file is a recording of its own
    #[arg(required = true)]
    data: Vec<PathBuf>,
    #[command(flatten)]
    models: Models,
    /// Use only the samples from START to END, in seconds or as dates; may be repeated
    #[arg(long, num_args = 2, value_names = ["START", "END"], allow_negative_numbers = true)]
    between: Vec<String>,
    /// Use only the ranges in this CSV file, with the columns file, start, end and perhaps tag
    #[arg(long, value_name = "FILE", conflicts_with = "between")]
    tags: Option<PathBuf>,
    /// Of those, use only the ones with this tag; may be repeated
    #[arg(long, value_name = "NAME", requires = "tags")]
    tag: Vec<String>,
    /// A CSV file of the faults, with the columns file, start, end and tag, which names the class. All other time is nominal
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The column that has each row's class
    #[arg(long, value_name = "NAME", conflicts_with = "labels")]
    label_column: Option<String>,
    /// Use only the rows with this value in this column; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", conflicts_with = "report")]
    filters: Vec<Filter>,
    /// Print each `tree` as rules, as text to review
    #[arg(long)]
    rules: bool,
    /// The seed of every random choice
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// Print a limit for each `range` model, as text to review
    #[arg(long)]
    limits: bool,
    /// Also write an HTML page with the scores and thresholds on this data
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Whose rows to read, and, if the policy declares spacecraft, whose constants and models these are
    #[arg(long, value_name = "NAME")]
    spacecraft: Option<String>,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: &Fit) -> Result<(), Failure> {
    let inputs = args.data.iter().chain(&args.tags).chain(&args.labels).chain(args.reading.database());
    let page = Page::new(args.report.as_deref(), inputs.chain([&args.policy]))?;
    let (policy, reading) = chosen(&args.policy, args.spacecraft.as_deref(), &args.models, &args.reading)?;
    let job = adp_jobs::Fit {
        policy,
        data: adp_jobs::recordings(&args.data, args.tags.iter().chain(&args.labels), &reading, &Stderr)?,
        reading,
        between: args.between.clone(),
        tags: args.tags.as_deref().map(open).transpose()?,
        tag: args.tag.clone(),
        labels: args.labels.as_deref().map(open).transpose()?,
        label_column: args.label_column.clone(),
        filters: args.filters.clone(),
        seed: args.seed,
        limits: args.limits,
        rules: args.rules,
    };
    let fitted = job.run(&Stderr)?;
    say(format_args!("wrote {}\n", fitted.lock.display()));
    if let Some(page) = page {
        page.write(job.report(&fitted, &Stderr)?)?;
    }
    print_part(&fitted.text)
}
