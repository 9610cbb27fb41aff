//! `adpc eval`

use std::path::PathBuf;

use adp_eval::{Evaluation, Filter, Settings};
use adp_report::{Data, Label, Report};
use adp_runtime::telemetry::{Input, Telemetry};
use adp_runtime::{Severity, Time};
use clap::{Args, ValueEnum};

use crate::args::{seconds, severity};
use crate::data::open;
use crate::input::Choice;
use crate::report::{Page, policy};
use crate::{Failure, Stderr, print};

#[derive(Debug, Args)]
pub struct Eval {
    /// An .adp file, or an artefact from `adpc build`
    #[arg(value_name = "POLICY|ARTEFACT")]
    policy: PathBuf,
    /// Files of telemetry, or folders of them. Each file is a recording of its own
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// A CSV file of the anomalies, with the columns file, start and end, and perhaps tag
    #[arg(long, value_name = "FILE", required_unless_present = "label_column")]
    labels: Option<PathBuf>,
    /// Score row by row against this column: 0 or 1, or the classes of --class
    #[arg(long, value_name = "NAME", conflicts_with_all = ["labels", "tag", "grace", "score", "seed", "report"])]
    label_column: Option<String>,
    /// Score only the rows with this value in this column; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", conflicts_with = "labels")]
    filters: Vec<Filter>,
    /// Also compare this enum, such as a model's class, with the column of labels
    #[arg(long, value_name = "SIGNAL", conflicts_with = "labels")]
    class: Option<String>,
    /// Of the anomalies, count only the ones with this tag as anomalies; may be repeated
    #[arg(long, value_name = "NAME")]
    tag: Vec<String>,
    /// The lowest state that counts as an alarm
    #[arg(long, value_parser = severity(), default_value = "watch")]
    severity: Severity,
    /// Count only this monitor, or those of this array or instance; may be repeated
    #[arg(long = "monitor", value_name = "NAME")]
    monitors: Vec<String>,
    /// Lengthen every label by this much, for alarms that come after a short fault has ended
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0")]
    grace: Time,
    /// Also give the ROC and precision-recall areas of this expression, which is high for an anomaly
    #[arg(long, value_name = "SIGNAL", allow_hyphen_values = true)]
    score: Option<String>,
    /// The seed of the random baseline
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to write the results
    #[arg(long, value_enum, default_value_t = ScoresFormat::Table)]
    format: ScoresFormat,
    /// Also write an HTML page with the labels, alarms and plots of each recording
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum ScoresFormat {
    /// Tables, for people
    Table,
    /// One JSON object, with the counts behind every figure
    Json,
}

pub fn run(args: &Eval) -> Result<(), Failure> {
    let inputs = args.data.iter().chain(&args.labels).chain(args.choice.reading.database());
    let page = Page::new(args.report.as_deref(), inputs.chain([&args.policy]))?;
    let (named, reading) = args.choice.of(&args.policy)?;
    let (score, option) = if args.class.is_some() { (&args.class, "--class") } else { (&args.score, "--score") };
    let (artefact, sources) = match score.as_slice() {
        [] => named.load(false, &Stderr)?,
        score => named.load_traced(option, score, &Stderr).map(|(artefact, sources)| (artefact, Some(sources)))?,
    };
    let data = adp_jobs::recordings(&args.data, &args.labels, &reading, &Stderr)?;
    let job = adp_jobs::Eval {
        settings: Settings {
            severity: args.severity,
            monitors: args.monitors.clone(),
            grace: args.grace,
            score: score.clone(),
            seed: args.seed,
            reading,
        },
        labels: args.labels.as_deref().map(open).transpose()?,
        data,
        label_column: args.label_column.clone(),
        filters: args.filters.clone(),
        tag: args.tag.clone(),
    };

    let name = args.policy.display().to_string();
    let mut report = Report::new(&format!("Evaluation of {name}"), job.data.len());
    let plot = |input: &Input, evaluation: &Evaluation| {
        if page.is_some() {
            let labels = evaluation.last_outcomes().map(|(it, is_caught)| Label {
                start: it.start,
                end: it.end,
                text: it.tag.clone(),
                is_caught: Some(is_caught),
            });
            let data = Data::new(Telemetry { inputs: std::slice::from_ref(input), options: &job.settings.reading });
            report.replay(
                &[policy(&name, &artefact, sources.as_ref())],
                &Data { labels: &labels.collect::<Vec<_>>(), focus: &args.monitors, ..data },
            )?;
        }
        Ok(())
    };
    let scores = job.run_with(&artefact, Some(&args.policy), &Stderr, plot)?;
    if let Some(page) = page {
        report.text("Figures", &scores.table);
        page.write(report)?;
    }
    print(match args.format {
        ScoresFormat::Table => &scores.table,
        ScoresFormat::Json => &scores.json,
    })
}
