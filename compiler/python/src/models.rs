//! Fitting a policy's models, and scoring a policy.

use std::path::PathBuf;

use adp_eval::{Filter, Settings};
use adp_jobs::{Eval, Failure, Fit, Named};
use adp_runtime::Severity;
use adp_runtime::telemetry::Clock;
use pyo3::prelude::*;

use crate::data::{Data, Source, open_if};
use crate::policy::Policy;
use crate::voice::job;

/// What says which samples are what.
#[derive(FromPyObject)]
pub struct Truth {
    labels: Option<Source>,
    label_column: Option<String>,
    /// Each as `COLUMN=VALUE`.
    filters: Vec<String>,
    tag: Vec<String>,
}

fn filters(texts: &[String]) -> Result<Vec<Filter>, Failure> {
    texts.iter().map(|text| text.parse().map_err(|cause| Failure::Input(format!("where `{text}`: {cause}")))).collect()
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Fitting {
    path: PathBuf,
    spacecraft: Option<String>,
    models: Option<PathBuf>,
    between: Vec<String>,
    tags: Option<Source>,
    seed: u32,
    limits: bool,
    rules: bool,
}

/// Gives the lock file, what there is to say of each model, and any text to review.
#[pyfunction]
pub fn fit(py: Python, data: Data, truth: Truth, how: Fitting) -> PyResult<(PathBuf, String, String)> {
    job(py, |voice| {
        let Fitting { path, spacecraft, models, between, tags, seed, limits, rules } = how;
        let mut policy = Named { path, spacecraft, models };
        let opened = data.recordings(&policy.choose(Default::default(), voice)?)?;
        let fit = Fit {
            policy,
            data: opened.inputs,
            reading: opened.options,
            between,
            tags: open_if(tags)?,
            tag: truth.tag,
            labels: open_if(truth.labels)?,
            label_column: truth.label_column,
            filters: filters(&truth.filters)?,
            seed,
            limits,
            rules,
        };
        fit.run(voice).map(|fitted| (fitted.lock, fitted.said, fitted.text))
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Scoring {
    severity: String,
    monitors: Vec<String>,
    grace: String,
    score: Option<String>,
    seed: u64,
}

/// Gives the results as text for people, and as JSON.
#[pyfunction]
pub fn evaluate(py: Python, policy: &Policy, data: Data, truth: Truth, how: Scoring) -> PyResult<(String, String)> {
    job(py, |voice| {
        let (Scoring { severity, monitors, grace, score, seed }, opened) = (how, data.recordings(&policy.chosen)?);
        let severity = Severity::named(&severity).ok_or_else(|| {
            Failure::Input(format!(
                "the severity `{severity}` is none of {}",
                Severity::ALL.map(Severity::name).join(", ")
            ))
        })?;
        let Some((Clock::Relative, grace @ 0..)) = Clock::recognise(grace.as_bytes()) else {
            return Err(Failure::Input(format!("the grace `{grace}` is not a number of seconds from 0 up")));
        };
        let traced = score.as_ref().map(|it| policy.traced("score", std::slice::from_ref(it), voice)).transpose()?;
        let eval = Eval {
            data: opened.inputs,
            labels: open_if(truth.labels)?,
            label_column: truth.label_column,
            filters: filters(&truth.filters)?,
            tag: truth.tag,
            settings: Settings { severity, monitors, grace, score, seed, reading: opened.options },
        };
        eval.run(traced.as_ref().unwrap_or(&policy.artefact), voice).map(|scores| (scores.table, scores.json))
    })
}
