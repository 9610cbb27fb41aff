//! Scores a table row by row against a column of labels.

use adp_runtime::program::{Enum, Type};
use adp_runtime::report::counted;
use adp_runtime::telemetry::{Input, Telemetry};
use adp_runtime::{Artefact, Batch, Engine, Events, Jit, Program, Runner};
use serde_json::json;

use crate::evaluate::chosen;
use crate::watch::cannot_judge;
use crate::{Annotations, Confusion, EvalError, Filter, Settings};

/// A policy's results on the rows that it has been given.
pub struct RowEvaluation<'p> {
    program: &'p Program,
    jit: Jit,
    monitors: Vec<usize>,
    settings: Settings,
    classes: Option<&'p Enum>,
    tally: Tally,
}

#[derive(Clone)]
struct Tally {
    /// Whether each row was in alarm, against whether it is labelled an anomaly.
    alarms: Confusion,
    classes: Confusion,
}

/// One file on its way through an engine.
struct Pass {
    engine: Engine,
    tally: Tally,
    class: f64,
}

impl<'p> RowEvaluation<'p> {
    /// With no rows yet. The score, if there is one, must be the program's one trace, and gives each row's class.
    pub fn new(artefact: &'p Artefact, settings: Settings) -> Result<Self, EvalError> {
        let program = artefact.program();
        let classes = match (&settings.score, program.traces.first().map(|term| &term.ty)) {
            (None, _) => None,
            (_, Some(&Type::Enum(index))) if program.traces.len() == 1 => Some(&program.enums[index as usize]),
            (Some(text), _) => {
                return Err(EvalError::Settings(format!("`{text}` is no enum, as a model's `class` is")));
            }
        };
        let empty = |names: Vec<String>| Confusion { counts: vec![vec![0; names.len() + 1]; names.len()], names };
        let tally = Tally {
            alarms: empty(vec!["nominal".into(), "anomaly".into()]),
            classes: empty(classes.iter().flat_map(|it| &it.variants).map(|(name, _)| name.clone()).collect()),
        };
        let monitors = chosen(program, &settings).map_err(EvalError::Settings)?;
        Ok(Self { program, jit: artefact.jit()?, monitors, settings, classes, tally })
    }

    /// Runs a fresh engine on all of a file, and scores the rows that meet the filters.
    pub fn add(
        &mut self,
        input: &Input,
        column: &str,
        filters: &[Filter],
        mut warn: impl FnMut(&str),
    ) -> Result<(), EvalError> {
        let telemetry = Telemetry { inputs: std::slice::from_ref(input), options: &self.settings.reading };
        let annotations = Annotations { labels: Some(column), classes: self.classes, filters };
        let rows = annotations.read(telemetry, self.program, &mut warn)?;
        // Each row is unknown until it is judged, since one with a label and nothing else makes no frame.
        for &(_, truth) in &rows {
            self.tally.alarms.add_unknown(truth.min(1));
            self.classes.iter().for_each(|_| self.tally.classes.add_unknown(truth));
        }
        let start = |_| Ok(Pass { engine: self.jit.start(), tally: self.tally.clone(), class: f64::NAN });
        let deliver = |pass: &mut Pass, batch: &Batch| {
            let mut frames = batch.frames(0..batch.times.len());
            while let Some((time, samples)) = frames.take() {
                pass.engine.frame(time, samples, &mut Events::default())?;
                if let Some(traces) = pass.engine.traces().filter(|_| self.classes.is_some()) {
                    pass.class = traces.columns[0].reals.last().copied().unwrap_or(pass.class);
                    traces.clear();
                }
                if let Ok(row) = rows.binary_search_by_key(&time, |row| row.0) {
                    self.count(pass, rows[row].1);
                }
            }
            Ok::<_, EvalError>(())
        };
        self.tally = telemetry.replay(self.program, start, deliver, warn)?.0.tally;
        Ok(())
    }

    fn count(&self, pass: &mut Pass, truth: usize) {
        let statuses = || self.monitors.iter().map(|&monitor| pass.engine.status(monitor));
        let is_alarm = statuses().any(|it| it.state >= Some(self.settings.severity));
        // A monitor that cannot judge might have been the one to raise the alarm.
        if is_alarm || !statuses().any(|it| cannot_judge(&it)) {
            pass.tally.alarms.settle(truth.min(1), is_alarm.into());
        }
        let mut numbers = self.classes.iter().flat_map(|it| &it.variants).map(|(_, number)| *number as f64);
        if let Some(taken) = numbers.position(|number| number == pass.class) {
            pass.tally.classes.settle(truth, taken);
        }
    }

    /// For people.
    pub fn table(&self) -> String {
        let Tally { alarms, classes } = &self.tally;
        let mut out = counted(alarms.counts.iter().flatten().sum(), "row") + "\n";
        out.extend((!self.monitors.is_empty()).then(|| format!("\nby the alarms\n{}", alarms.table())));
        out.extend(self.settings.score.iter().map(|text| format!("\nby {text}\n{}", classes.table())));
        out
    }

    /// One JSON object.
    pub fn json(&self) -> String {
        let Tally { alarms, classes } = &self.tally;
        let all = json!({
            "rows": alarms.counts.iter().flatten().sum::<u64>(),
            "alarms": (!self.monitors.is_empty()).then(|| alarms.json()),
            "class": self.classes.map(|_| classes.json()),
        });
        format!("{all:#}\n")
    }
}
