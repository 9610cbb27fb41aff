//! What a monitor read around an event, by running the recording again with traces.

use std::sync::Arc;

use adp_runtime::program::{Monitor, Parts, Term};
use adp_runtime::report::drawn;
use adp_runtime::{Engine, Program, Runner, Sample, Time};

use crate::api::{Bound, Kind, Plot, Query, Refusal, Series};
use crate::journal::Reader;
use crate::machine::{Lane, Machine, Stage, Watch};
use crate::policy::{Policies, Policy};
use crate::replay::Replay;
use crate::wall::SECOND;

/// The most points that are shown before an event and after it.
const BEFORE: usize = 600;
const AFTER: usize = 150;
const MAX_SERIES: usize = 8;

/// The terms of a monitor's plot, each with the constants that it is compared with.
fn terms(program: &Program, monitor: &Monitor) -> Vec<(Term, Series)> {
    let series = drawn(program, monitor).into_iter().take(MAX_SERIES).map(|(term, bounds)| {
        let words = term.ty.words(&program.enums).into_iter().flatten();
        let (unit, names) = (term.ty.unit().into(), words.map(|(number, word)| (number as f64, word)).collect());
        let bounds = bounds.into_iter().map(|(severity, value)| Bound { severity: severity.name().into(), value });
        let series = Series { label: term.text.clone(), unit, names, bounds: bounds.collect(), ..Series::default() };
        (term, series)
    });
    series.collect()
}

struct Pen<'a> {
    monitor: &'a str,
    lane: Lane,
    at: Time,
    /// The series of the present policy's traces, and those of the policies before it.
    series: Vec<Series>,
    after: usize,
}

impl Pen<'_> {
    /// Has a machine trace the monitor, as its present policy has it.
    fn attach(&mut self, machine: &mut Machine) -> Result<(), String> {
        let program = &machine.policy.program;
        let terms = program.monitor(self.monitor).map(|index| terms(program, &program.monitors[index as usize]));
        let (traces, mut series): (Vec<_>, Vec<_>) = terms.into_iter().flatten().unzip();
        for new in &mut series {
            if let Some(old) = self.series.iter_mut().find(|old| (&old.label, &old.unit) == (&new.label, &new.unit)) {
                (new.times, new.values) = (std::mem::take(&mut old.times), std::mem::take(&mut old.values));
            }
        }
        self.series = series;
        let traced = Program::new(Parts { traces, ..Parts::clone(program) }).map_err(|error| error.to_string())?;
        machine.load(Arc::new(Policy::new(traced)?), None, Vec::new())
    }
}

impl Watch for Pen<'_> {
    fn frame(&mut self, _: Stage, lane: Lane, _: Time, _: &[(u32, Sample)], engine: &mut Engine) {
        let Some(traces) = engine.traces() else { return };
        for (series, column) in self.series.iter_mut().zip(&traces.columns).filter(|_| lane == self.lane) {
            for (&row, &value) in column.rows.iter().zip(&column.reals) {
                let time = traces.times[row as usize].saturating_sub(self.at) as f64 / SECOND as f64;
                if time <= 0.0 && series.times.last().is_some_and(|&last| last > time) {
                    // The engine for the past has started again.
                    (series.times, series.values) = Default::default();
                }
                let past = series.times.partition_point(|&own| own <= 0.0);
                if series.times.len() - past < AFTER && series.times.last().is_none_or(|&last| last <= time) {
                    series.times.push(time);
                    series.values.push(Some(value).filter(|value| value.is_finite()));
                }
                if time > 0.0 {
                    self.after = self.after.max(series.times.len() - past);
                }
                if past > 2 * BEFORE {
                    series.times.drain(..past - BEFORE);
                    series.values.drain(..past - BEFORE);
                }
            }
        }
        traces.clear();
    }
}

pub(crate) fn plot(journal: &Reader, policies: &Policies, entry: i64) -> Result<Plot, Refusal> {
    let query = Query { after: Some(entry.saturating_sub(1)), folded: true, limit: Some(1), ..Query::default() };
    let record = journal.entries(&query).map_err(Refusal::Unavailable)?.pop().filter(|record| record.id == entry);
    let record = record.filter(|record| matches!(record.kind, Kind::Event | Kind::Past));
    let Some((record, (monitor, at))) = record.as_ref().and_then(|it| Some((it, it.monitor.as_ref().zip(it.time)?)))
    else {
        return Err(Refusal::NotFound(format!("the journal has no event {entry}")));
    };
    let checkpoints = journal.checkpoints().map_err(Refusal::Unavailable)?;
    let own = checkpoints
        .iter()
        .rposition(|it| it.next_entry <= entry)
        .filter(|&own| checkpoints.get(own + 1).is_none_or(|it| !it.is_break));
    let own =
        own.ok_or_else(|| Refusal::NotFound("the telemetry of that event is no longer in the recording".into()))?;
    // The checkpoints beside the event's own give what came before it and after it.
    let first = if checkpoints[own].is_break { own } else { own.saturating_sub(1) };
    let last = checkpoints.get(own + 2).map_or(i64::MAX, |it| it.after - i64::from(it.is_break));

    let lane = if record.kind == Kind::Past { Lane::Past } else { Lane::Live };
    let mut pen = Pen { monitor, lane, at, series: Vec::new(), after: 0 };
    let mut draw = || {
        let mut replay = Replay::new(journal, policies, checkpoints[first])?;
        pen.attach(&mut replay.machine)?;
        // A policy that came after the event has other bounds, so the plot ends there.
        let mut is_over = false;
        while replay.after < last && pen.after < AFTER && !is_over {
            let more = replay.step(&mut pen, |machine, pen| {
                is_over |= lane == Lane::Live && machine.live.now() > Some(at) || pen.after > 0;
                if is_over { Ok(()) } else { pen.attach(machine) }
            })?;
            is_over |= !more;
        }
        Ok(())
    };
    draw().map_err(Refusal::Unavailable)?;
    Ok(Plot { event: record.entry().detail, series: pen.series })
}
