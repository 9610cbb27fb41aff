//! `adpc fit --report`: the new models on the data that they were fitted to.

use adp_compiler::Target;
use adp_report::{Data, Label, Policy, Report, Score};
use adp_runtime::Artefact;
use adp_runtime::telemetry::Telemetry;

use super::samples::chosen;
use crate::args::Fit;
use crate::{Failure, data, files};

/// `said` is what fitting said of the models.
pub fn report(args: &Fit, scores: &[Score], said: &str) -> Result<Report, Failure> {
    let mut sources = files::sources(&args.policy, &args.models)?;
    scores.iter().for_each(|score| sources.trace("--report", &score.expression));
    let program = files::compile(&sources, Target::Ground, args.spacecraft.as_deref())?.program;
    let artefact = Artefact::new(program, None).map_err(|error| Failure::at(&args.policy, error))?;
    let (name, options) = (args.policy.display().to_string(), args.reading.options()?);
    let policy = Policy { name: &name, artefact: &artefact, sources: Some(&sources), scores };

    let mut used: Vec<_> = args.data.iter().zip(chosen(args)?).collect();
    used.retain(|(_, parts)| !parts.is_empty() || args.tags.is_none());
    let mut report = Report::new(&format!("Fit of {name}"), used.len());
    report.text("Models", said);
    for (path, parts) in used {
        let labels =
            parts.iter().map(|&[(_, start), (_, end)]| Label { start, end, text: "fitted on".into(), is_caught: None });
        let telemetry = Telemetry { inputs: &[data::open(path)?], options: &options };
        report.replay(&[policy], &Data { labels: &labels.collect::<Vec<_>>(), ..Data::new(telemetry) })?;
    }
    Ok(report)
}
