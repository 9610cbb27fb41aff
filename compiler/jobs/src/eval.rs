//! Scoring a policy against labelled recordings.

use std::path::Path;

use adp_eval::{EvalError, Evaluation, Filter, RowEvaluation, Settings};
use adp_runtime::Artefact;
use adp_runtime::telemetry::Input;

use crate::{Failure, Voice, labels_of, refuse};

/// What to score a policy against.
pub struct Eval {
    /// Each is a recording of its own.
    pub data: Vec<Input>,
    /// The ranges that are anomalies.
    pub labels: Option<Input>,
    /// Or else the column to score each row against.
    pub label_column: Option<String>,
    /// Which rows to score against that column.
    pub filters: Vec<Filter>,
    /// The tags of the ranges that count as anomalies. If there is none, all do.
    pub tag: Vec<String>,
    /// What counts as an alarm, and how to read the data.
    pub settings: Settings,
}

/// How a policy did.
pub struct Scores {
    /// For people.
    pub table: String,
    /// One object, with the counts behind every figure.
    pub json: String,
}

impl Eval {
    /// Scores a policy, which must trace the settings' score if there is one.
    pub fn run(&self, artefact: &Artefact, voice: &dyn Voice) -> Result<Scores, Failure> {
        self.run_with(artefact, None, voice, |_, _| Ok(()))
    }

    /// The same, with the policy's `path` for messages. `scored` is told of each recording that is scored against ranges.
    pub fn run_with(
        &self,
        artefact: &Artefact,
        path: Option<&Path>,
        voice: &dyn Voice,
        scored: impl FnMut(&Input, &Evaluation) -> Result<(), Failure>,
    ) -> Result<Scores, Failure> {
        refuse([
            (self.data.is_empty(), "there is no data to score on"),
            (self.labels.is_some() && !self.filters.is_empty(), "--where cannot go with --labels"),
            (self.label_column.is_some() && !self.tag.is_empty(), "--tag cannot go with --label-column"),
            (self.label_column.is_some() && self.settings.grace != 0, "--grace cannot go with --label-column"),
        ])?;
        let refused = |error: EvalError| match path {
            Some(path) => Failure::at(path, error),
            None => Failure::Input(error.to_string()),
        };
        let settings = self.settings.clone();
        match (&self.labels, &self.label_column) {
            (Some(file), None) => {
                self.by_ranges(Evaluation::new(artefact, settings).map_err(refused)?, file, voice, scored)
            }
            (None, Some(column)) => {
                self.by_rows(RowEvaluation::new(artefact, settings).map_err(refused)?, column, voice)
            }
            _ => Err(Failure::Input("give either --labels FILE or --label-column NAME".into())),
        }
    }

    fn by_ranges(
        &self,
        mut evaluation: Evaluation,
        file: &Input,
        voice: &dyn Voice,
        mut scored: impl FnMut(&Input, &Evaluation) -> Result<(), Failure>,
    ) -> Result<Scores, Failure> {
        let labels = labels_of(file, &self.tag, (&self.data, &self.settings.reading), |it| voice.warn(it))?;
        for (input, labels) in self.data.iter().zip(&labels) {
            let added = evaluation.add(input, &Vec::from_iter(labels), |warning| voice.warn(warning));
            added.map_err(|error| match error {
                EvalError::Data(error) => error.into(),
                EvalError::Label(_) => Failure::at(file.name(), error),
                _ => Failure::at(input.name(), error),
            })?;
            scored(input, &evaluation)?;
        }
        if labels.iter().all(Vec::is_empty) {
            let name = file.name().display();
            voice.warn(&format!("{name}: no row names any of these files, so they are taken as nominal"));
        }
        Ok(Scores { table: evaluation.table(), json: evaluation.json() })
    }

    fn by_rows(&self, mut evaluation: RowEvaluation, column: &str, voice: &dyn Voice) -> Result<Scores, Failure> {
        for input in &self.data {
            if input.name() == "-" {
                return Err(Failure::Input("scoring by rows reads its data twice, so give it as files".into()));
            }
            evaluation.add(input, column, &self.filters, |warning| voice.warn(warning)).map_err(
                |error| match error {
                    EvalError::Data(error) => error.into(),
                    _ => Failure::at(input.name(), error),
                },
            )?;
        }
        Ok(Scores { table: evaluation.table(), json: evaluation.json() })
    }
}
