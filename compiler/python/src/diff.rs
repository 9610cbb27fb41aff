//! Two policies compared, and back-tested.

use std::sync::Arc;

use adp_compiler::Target;
use adp_diff::{Backtest, Options, Version};
use adp_jobs::{Failure, Voice};
use adp_runtime::Time;
use adp_runtime::report::times_arrow;
use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use pyo3::prelude::*;

use crate::arrow::Stream;
use crate::data::Data;
use crate::policy::Policy;
use crate::voice::{compilation, job};

#[pyclass(frozen, module = "adp._native")]
pub struct Diff {
    policies: [Py<Policy>; 2],
    diff: adp_diff::Diff,
}

#[pymethods]
impl Diff {
    #[new]
    fn new(py: Python, old: Py<Policy>, new: Py<Policy>, witnesses: usize) -> PyResult<Self> {
        let policies = [old, new];
        let diff = compilation(py, |_| {
            let sides = policies.each_ref().map(Py::get);
            let (names, builds) = (
                sides.map(|side| side.named.path.display().to_string()),
                sides.map(|side| {
                    // A pickled policy is compared as an artefact is, so that its files need not be where it runs.
                    let (sources, spacecraft) = (side.sources_at_hand()?, side.named.spacecraft.as_deref());
                    let options = adp_lang::Options { spacecraft, index: false };
                    Some((adp_compiler::compile(sources, Target::Ground, &options).build?, sources))
                }),
            );
            let versions = [0, 1].map(|at| Version {
                source: builds[at].as_ref().map(|(build, sources)| (build, *sources)),
                spacecraft: sides[at].named.spacecraft.as_deref(),
                ..Version::new(&names[at], sides[at].program())
            });
            adp_diff::Diff::new(versions, &Options { searches: witnesses, budget: None }).map_err(Failure::Input)
        })?;
        Ok(Self { policies, diff })
    }

    fn json(&self) -> String {
        self.diff.json()
    }

    fn text(&self) -> String {
        self.diff.text()
    }

    fn backtest(&self, py: Python, data: Data, exact_times: bool) -> PyResult<Stream> {
        job(py, |voice| {
            let (opened, programs) = (
                data.recording(&self.policies[1].get().chosen, voice)?,
                self.policies.each_ref().map(|it| it.get().program()),
            );
            let telemetry = opened.telemetry();
            let backtest = self.diff.replay(programs, telemetry, opened.commands.as_ref(), |it| voice.warn(it))?;
            Ok(table(&backtest, exact_times).into())
        })
    }
}

/// Each column of times, its policy, and whether it is an end.
const TIMES: [(&str, usize, bool); 4] =
    [("old_time", 0, false), ("old_until", 0, true), ("new_time", 1, false), ("new_until", 1, true)];

/// A row for each alarm or action that differs, and then one for each monitor that no longer sees.
fn table(backtest: &Backtest, has_exact_times: bool) -> RecordBatch {
    let Backtest { clock, shifts, blinded, .. } = backtest;
    let texts = |of: fn(&adp_diff::Shift) -> &str, otherwise: fn(&str) -> Option<&str>| {
        let all = shifts.iter().map(|shift| Some(of(shift))).chain(blinded.iter().map(|name| otherwise(name)));
        Arc::new(all.collect::<StringArray>()) as ArrayRef
    };
    let times = |side: usize, is_end: bool| -> Vec<Option<Time>> {
        let own = shifts
            .iter()
            .map(|shift| shift.times[side].and_then(|(start, end)| if is_end { end } else { Some(start) }));
        own.chain(blinded.iter().map(|_| None)).collect()
    };
    let columns = [
        ("outcome", texts(|it| it.outcome(), |_| Some("blinded"))),
        ("monitor", texts(|it| &it.monitor, |name| Some(name))),
        ("kind", texts(|it| if it.is_action { "action" } else { "alarm" }, |_| None)),
        ("what", texts(|it| &it.what, |_| None)),
    ];
    let exact = TIMES.into_iter().filter(|_| has_exact_times).map(|(name, side, is_end)| {
        (format!("{name}_ns"), Arc::new(Int64Array::from(times(side, is_end))) as ArrayRef)
    });
    let shown = TIMES.map(|(name, side, is_end)| (name, times_arrow(*clock, &times(side, is_end))));
    let all = columns.into_iter().chain(shown).map(|(name, column)| (name.to_owned(), column));
    let all = all.chain(exact).map(|(name, column)| (name, column, true));
    RecordBatch::try_from_iter_with_nullable(all).expect("columns of one length")
}
