//! `adpc eval`

use adp_eval::{EvalError, Evaluation, Labels, RowEvaluation, Settings};
use adp_report::{Data, Label, Report};
use adp_runtime::telemetry::Telemetry;

use crate::args::{Eval, ScoresFormat};
use crate::data::open;
use crate::input::load_with_sources;
use crate::report::{Page, policy};
use crate::traced::traced;
use crate::{Failure, print, warn};

pub fn run(args: &Eval) -> Result<(), Failure> {
    let inputs = args.data.iter().chain(&args.labels).chain(args.reading.database());
    let page = Page::new(args.report.as_deref(), inputs)?;
    let (score, option) = if args.class.is_some() { (&args.class, "--class") } else { (&args.score, "--score") };
    let (artefact, sources) = match score {
        Some(expression) => {
            let expressions = std::slice::from_ref(expression);
            let (artefact, sources) =
                traced(&args.policy, option, expressions, args.spacecraft.as_deref(), &args.models)?;
            (artefact, Some(sources))
        }
        None => load_with_sources(&args.policy, None, args.spacecraft.as_deref(), &args.models)?,
    };
    page.iter().try_for_each(|page| page.spare_policy(&args.policy, sources.as_ref(), &args.models))?;
    let (name, options) = (args.policy.display().to_string(), args.reading.options()?);
    let mut report = Report::new(&format!("Evaluation of {name}"), args.data.len());
    let settings = Settings {
        severity: args.severity,
        monitors: args.monitors.clone(),
        grace: args.grace,
        score: score.clone(),
        seed: args.seed,
        reading: options.clone(),
    };
    let Some(file) = &args.labels else { return by_rows(args, RowEvaluation::new(&artefact, settings)) };
    let mut evaluation = Evaluation::new(&artefact, settings).map_err(|error| Failure::at(&args.policy, error))?;

    let labels = Labels::read(&open(file)?)?.tagged(&args.tag).map_err(|cause| Failure::at(file, cause))?;
    let labels = labels.of(&args.data, file).map_err(|error| Failure::at(file, error))?;
    for (path, labels) in args.data.iter().zip(&labels) {
        let inputs = [open(path)?];
        evaluation.add(&inputs[0], labels, |warning| warn(warning)).map_err(|error| match error {
            EvalError::Data(error) => error.into(),
            EvalError::Label(_) => Failure::at(file, error),
            _ => Failure::at(path, error),
        })?;
        if page.is_some() {
            let labels = evaluation.last_outcomes().map(|(it, is_caught)| Label {
                start: it.start,
                end: it.end,
                text: it.tag.clone(),
                is_caught: Some(is_caught),
            });
            let data = Data::new(Telemetry { inputs: &inputs, options: &options });
            report.replay(
                &[policy(&name, &artefact, sources.as_ref())],
                &Data { labels: &labels.collect::<Vec<_>>(), focus: &args.monitors, ..data },
            )?;
        }
    }
    if labels.iter().all(Vec::is_empty) {
        warn(format_args!("{}: no row names any of these files, so they are taken as nominal", file.display()));
    }
    if let Some(page) = page {
        report.text("Figures", &evaluation.table());
        page.write(report)?;
    }
    print(&match args.format {
        ScoresFormat::Table => evaluation.table(),
        ScoresFormat::Json => evaluation.json(),
    })
}

fn by_rows(args: &Eval, evaluation: Result<RowEvaluation, EvalError>) -> Result<(), Failure> {
    let mut evaluation = evaluation.map_err(|error| Failure::at(&args.policy, error))?;
    for path in &args.data {
        if path == "-" {
            return Err(Failure::Input("scoring by rows reads its data twice, so give it as files".into()));
        }
        let column = args.label_column.as_deref().unwrap_or_default();
        evaluation.add(&open(path)?, column, &args.filters, |warning| warn(warning)).map_err(|error| match error {
            EvalError::Data(error) => error.into(),
            _ => Failure::at(path, error),
        })?;
    }
    print(&match args.format {
        ScoresFormat::Table => evaluation.table(),
        ScoresFormat::Json => evaluation.json(),
    })
}
