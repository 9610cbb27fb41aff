//! `adpc eval`

use adp_eval::{Evaluation, Settings};
use adp_report::{Data, Label, Report};
use adp_runtime::telemetry::{Input, Telemetry};

use crate::args::{Eval, ScoresFormat};
use crate::data::{open, open_all};
use crate::input::chosen;
use crate::report::{Page, policy};
use crate::{Failure, Stderr, print};

pub fn run(args: &Eval) -> Result<(), Failure> {
    let inputs = args.data.iter().chain(&args.labels).chain(args.reading.database());
    let page = Page::new(args.report.as_deref(), inputs.chain([&args.policy]))?;
    let (named, reading) = chosen(&args.policy, args.spacecraft.as_deref(), &args.models, &args.reading)?;
    let (score, option) = if args.class.is_some() { (&args.class, "--class") } else { (&args.score, "--score") };
    let (artefact, sources) = match score.as_slice() {
        [] => named.load(false, &Stderr)?,
        score => named.load_traced(option, score, &Stderr).map(|(artefact, sources)| (artefact, Some(sources)))?,
    };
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
        data: open_all(&args.data)?,
        label_column: args.label_column.clone(),
        filters: args.filters.clone(),
        tag: args.tag.clone(),
    };

    let name = args.policy.display().to_string();
    let mut report = Report::new(&format!("Evaluation of {name}"), args.data.len());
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
