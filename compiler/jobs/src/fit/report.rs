//! The report of a fit: the new models on the data that they were fitted to.

use adp_report::{Data, Label, Policy, Report};
use adp_runtime::Artefact;
use adp_runtime::telemetry::Telemetry;

use super::samples::chosen;
use super::{Fit, Fitted};
use crate::{Failure, Voice};

impl Fit {
    /// The scores and thresholds of what this job has `fitted`.
    pub fn report(&self, Fitted { scores, said, .. }: &Fitted, voice: &dyn Voice) -> Result<Report, Failure> {
        let mut sources = self.policy.sources()?;
        scores.iter().for_each(|score| sources.trace("--report", &score.expression));
        let program = self.policy.compile(&sources, voice)?.program;
        let artefact = Artefact::new(program, None).map_err(|error| self.policy.failure(error))?;
        let name = self.policy.path.display().to_string();
        let policy = Policy { name: &name, artefact: &artefact, sources: Some(&sources), scores };

        let mut used: Vec<_> = self.data.iter().zip(chosen(self, |_| {})?).collect();
        used.retain(|(_, parts)| !parts.is_empty() || self.tags.is_none());
        let mut report = Report::new(&format!("Fit of {name}"), used.len());
        report.text("Models", said);
        for (input, parts) in used {
            let labels = parts.iter().map(|&[(_, start), (_, end)]| Label {
                start,
                end,
                text: "fitted on".into(),
                is_caught: None,
            });
            let telemetry = Telemetry { inputs: std::slice::from_ref(input), options: &self.reading };
            report.replay(&[policy], &Data { labels: &labels.collect::<Vec<_>>(), ..Data::new(telemetry) })?;
        }
        Ok(report)
    }
}
