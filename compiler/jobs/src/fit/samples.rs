//! The samples that a policy's models take from the chosen parts of some files.

use std::collections::hash_map::{Entry, HashMap};
use std::path::Path;

use adp_lang::model::Model;
use adp_runtime::program::Enum;
use adp_runtime::telemetry::{Clock, Telemetry};
use adp_runtime::{Artefact, Batch, Engine, Events, Jit, Program, Rows, Runner, Time};

use super::truth::{self, Labelled, Truth};
use super::{Fit, Fitting};
use crate::{Failure, labels_of};

/// The most values that are kept for one round of fitting: 2 GiB.
const MAX_VALUES: usize = 1 << 28;

/// The first and the last time of a part of a recording.
pub type Part = [(Clock, Time); 2];

/// The samples of each model that is due, given its network, and where they come from. Each file is a recording of its
/// own.
pub fn replay(
    fitting: &Fitting,
    artefact: &Artefact,
    due: &[(&Model, usize)],
    first_classes: Option<&Enum>,
    warns: bool,
) -> Result<(Vec<Labelled>, Vec<adp_models::Recording>), Failure> {
    let job = fitting.job;
    let jit = artefact.jit().map_err(|error| Failure::Input(error.to_string()))?;
    let (mut rows, mut data) = (vec![Labelled::default(); due.len()], Vec::new());
    let warn = |warning: &str| _ = warns.then(|| fitting.voice.warn(warning));
    let labels = truth::labels(job, warn)?;
    for ((file, parts), labels) in fitting.data.iter().zip(chosen(job, warn)?).zip(labels) {
        if !is_used(job, file.input.name(), &parts, warn)? {
            continue;
        }
        let telemetry = Telemetry { inputs: std::slice::from_ref(file.input), options: &job.reading };
        let room = MAX_VALUES.saturating_sub(values(rows.iter().map(|it| &it.rows)));
        let (own, clock) = read(telemetry, artefact.program(), &jit, &parts, room, warn)?;
        let mut truths = HashMap::new();
        for (all, &(model, network)) in rows.iter_mut().zip(due) {
            // What is nominal for the policy's first classifier is so for the models that have no classes.
            let own_classes = truth::classes(model);
            let (classes, warns) = (own_classes.as_ref().or(first_classes), truths.is_empty());
            let warn = |warning: &str| _ = warns.then(|| warn(warning));
            let truth = match truths.entry(classes.map(|it| it.variants.clone())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    new.insert(Truth::read(job, (telemetry, clock), artefact.program(), classes, &labels, warn)?)
                }
            };
            truth.add(all, &own[network], own_classes.is_some());
        }
        let mut recording = file.recording(&parts)?;
        recording.only.extend(job.filters.iter().map(ToString::to_string));
        data.push(recording);
    }
    if let Some(file) = &fitting.labels {
        data.push(file.recording(&[])?);
    }
    Ok((rows, data))
}

/// Whether a file with these chosen parts is read at all.
pub fn is_used(job: &Fit, path: &Path, parts: &[Part], warn: impl Fn(&str)) -> Result<bool, Failure> {
    if parts.is_empty() && job.tags.is_some() {
        warn(&format!("{}: no chosen range is in this file, so it is not used", path.display()));
        return Ok(false);
    }
    if path == "-" {
        return Err(Failure::Input("fitting reads its data more than once, so give it as files".into()));
    }
    Ok(true)
}

/// Checks that some parts can be of a recording with this clock.
pub fn admit(clock: Clock, parts: &[Part]) -> Result<(), &'static str> {
    let is_alike = parts.as_flattened().iter().all(|&time| clock.admits(time));
    is_alike.then_some(()).ok_or("its times and the chosen ones must both be seconds, or both dates")
}

/// Whether a time is in one of some parts, if there are any.
pub fn is_chosen(parts: &[Part], time: Time) -> bool {
    parts.is_empty() || parts.iter().any(|[start, end]| (start.1..=end.1).contains(&time))
}

/// The chosen parts of each file.
pub fn chosen(job: &Fit, warn: impl Fn(&str)) -> Result<Vec<Vec<Part>>, Failure> {
    let Some(file) = &job.tags else {
        let part = |ends: &[String]| match [0, 1].map(|end| Clock::recognise(ends.get(end)?.as_bytes())) {
            [Some(start), Some(end)] if start.1 <= end.1 => Ok([start, end]),
            _ => Err(Failure::Input(format!(
                "--between {}: give two times, as seconds or dates, the earlier first",
                ends.join(" ")
            ))),
        };
        return Ok(vec![job.between.chunks(2).map(part).collect::<Result<_, _>>()?; job.data.len()]);
    };
    let each = labels_of(file, &job.tag, (&job.data, &job.reading), warn)?
        .into_iter()
        .map(|rows| rows.into_iter().map(|row| [(row.clock, row.start), (row.clock, row.end)]).collect());
    Ok(each.collect())
}

fn values<'a>(rows: impl Iterator<Item = &'a Rows>) -> usize {
    rows.map(|rows| rows.values.len() + rows.times.len()).sum()
}

/// The samples of some parts of a recording, or of all of it if there are none. They may have `room` values.
fn read(
    telemetry: Telemetry,
    program: &Program,
    jit: &Jit,
    parts: &[Part],
    room: usize,
    warn: impl FnMut(&str),
) -> Result<(Vec<Rows>, Clock), Failure> {
    let refused = |cause: &str| Failure::at(telemetry.inputs[0].name(), cause);
    let start = |clock: Clock| {
        admit(clock, parts).map_err(refused)?;
        let mut engine = jit.start();
        engine.take_rows();
        Ok((engine, vec![Rows::default(); program.networks.len()], vec![false; program.networks.len()]))
    };
    let is_chosen = |time| is_chosen(parts, time);
    let deliver = |(engine, rows, follows): &mut (Engine, Vec<Rows>, Vec<bool>), batch: &Batch| {
        engine.batch(batch, &mut Events::default())?;
        for ((all, taken), follows) in rows.iter_mut().zip(engine.take_rows()).zip(follows) {
            all.append(&taken, follows, is_chosen);
        }
        if values(rows.iter()) > room {
            Err(refused("the models' samples take more than 2 GiB; choose a part with --between"))
        } else {
            Ok(())
        }
    };
    telemetry.replay(program, start, deliver, warn).map(|((_, rows, _), recording)| (rows, recording.clock()))
}
