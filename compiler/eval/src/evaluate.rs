//! Replays recordings, and scores each against its labels.

use std::collections::BTreeMap;
use std::ops::Range;

use adp_runtime::telemetry::{Clock, Input, Label, Options, ReadError, Telemetry};
use adp_runtime::{Artefact, Events, InputError, Jit, JitError, Program, Severity, Time, report};

use crate::baseline;
use crate::counts::{Counts, Truth};
use crate::ranking::Ranking;
use crate::replay::Replay;
use crate::score::Score;
use crate::stretches::{Nanos, Stretches};
use crate::watch::{Watch, Watched};

/// What to score, and how.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The lowest state that is an alarm.
    pub severity: Severity,
    /// The monitors that count, or the arrays or instances that have them. If none is named, all count.
    pub monitors: Vec<String>,
    /// What is added to the end of every label.
    pub grace: Time,
    /// The expression to rank samples by. It must be the program's one trace.
    pub score: Option<String>,
    /// The seed of the random baseline.
    pub seed: u64,
    /// How to read the recordings.
    pub reading: Options,
}

/// Why a policy cannot be scored.
#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    /// The settings do not fit the policy.
    #[error("{0}")]
    Settings(String),
    /// The policy cannot be run on this machine.
    #[error(transparent)]
    Jit(#[from] JitError),
    /// A recording cannot be read.
    #[error(transparent)]
    Data(#[from] ReadError),
    /// The engine refused a recording's frames.
    #[error(transparent)]
    Frames(#[from] InputError),
    /// A label does not fit its recording.
    #[error(transparent)]
    Label(ReadError),
}

/// The results on one recording.
pub(crate) struct Scored {
    pub name: String,
    pub clock: Clock,
    /// The labels that lie in it, each with its delay if it was caught.
    pub events: Vec<(Label, Option<Nanos>)>,
    pub labels_outside: usize,
    pub false_alarms: Vec<Range<Nanos>>,
    pub policy: Counts,
    pub always_on: Counts,
    pub random: Counts,
    pub length: Nanos,
    pub blind: Nanos,
    pub partly_blind: Nanos,
}

/// A policy's results on the recordings that it has been given.
pub struct Evaluation<'p> {
    program: &'p Program,
    jit: Jit,
    monitors: Vec<usize>,
    score: Option<Score>,
    pub(crate) settings: Settings,
    pub(crate) recordings: Vec<Scored>,
    pub(crate) ranking: Ranking,
}

impl<'p> Evaluation<'p> {
    /// An evaluation with no recordings yet.
    pub fn new(artefact: &'p Artefact, settings: Settings) -> Result<Self, EvalError> {
        let program = artefact.program();
        let missing = || EvalError::Settings("the score is not one expression".into());
        let score = settings.score.as_ref().map(|_| Score::find(program).ok_or_else(missing)).transpose()?;
        let monitors = chosen(program, &settings).map_err(EvalError::Settings)?;
        let (jit, ranking) = (artefact.jit()?, Ranking::default());
        Ok(Self { program, jit, monitors, score, settings, recordings: Vec::new(), ranking })
    }

    /// Runs a fresh engine on a recording, and scores it. `warn` is told of whatever bears on the result.
    pub fn add(&mut self, input: &Input, labels: &[&Label], mut warn: impl FnMut(&str)) -> Result<(), EvalError> {
        let (name, grace) = (input.name().display().to_string(), Nanos::from(self.settings.grace));
        let range = |label: &Label| Nanos::from(label.start)..Nanos::from(label.end) + grace + 1;
        let start = |clock| {
            labels.iter().try_for_each(|label| label.check(clock)).map_err(EvalError::Label)?;
            Ok(Replay {
                engine: self.jit.start(),
                events: Events::default(),
                watch: Watch::new(self.program, &self.monitors, self.settings.severity),
                score: self.score.map(|score| (score, Ranking::default())),
                labelled: labels.iter().map(|label| range(label)).collect(),
                resumptions: Vec::new(),
            })
        };
        let telemetry = Telemetry { inputs: std::slice::from_ref(input), options: &self.settings.reading };
        let (replay, recording) = telemetry.replay(self.program, start, Replay::deliver, &mut warn)?;
        let (clock, mut warn) = (recording.clock(), |warning: &str| warn(&format!("{name}: {warning}")));
        replay.score.into_iter().for_each(|(_, ranking)| self.ranking.append(ranking));
        if let [first, others @ ..] = replay.watch.unseen() {
            let others = report::counted(others.len() as u64, "other monitor");
            let others = if replay.watch.unseen().len() > 1 { format!(" and {others}") } else { String::new() };
            warn(&format!("`{}`{others} never had the data to judge", self.program.monitors[*first].name));
        }

        let (first, last) = recording.span().ok_or(ReadError::NoRows)?;
        let (inside, outside): (Vec<&Label>, Vec<&Label>) =
            labels.iter().partition(|label| label.start <= last && range(label).end > first.into());
        if let Some(label) = outside.first() {
            warn(&format!(
                "{} not scored: outside the recording, which runs from {} to {} (the first: line {} of the labels)",
                report::counted(outside.len() as u64, "label"),
                clock.show(first),
                clock.show(last),
                label.line
            ));
        }

        // The last frame takes no time, but an alarm can be raised in it.
        let (timed, span) = (first.into()..last.into(), first.into()..Nanos::from(last) + 1);
        let ends = replay.resumptions.iter().copied().chain(std::iter::repeat(span.end));
        let held: Stretches = replay.labelled.ranges().iter().zip(ends).map(|(label, end)| label.start..end).collect();
        let truth = Truth {
            events: inside.iter().map(|label| range(label)).collect(),
            labelled: replay.labelled,
            nominal: held.gaps(&timed),
        };
        let (Watched { alarms, blind, impaired }, timed) = (replay.watch.end(span.end), Stretches::one(timed));
        self.recordings.push(Scored {
            name,
            clock,
            events: inside.into_iter().cloned().zip(truth.delays(&alarms)).collect(),
            labels_outside: outside.len(),
            false_alarms: truth.false_alarms(&alarms).map(|it| it.start..it.end.min(last.into())).collect(),
            policy: truth.count(&alarms, &blind),
            always_on: baseline::always_on(&truth, &span),
            random: baseline::random(&truth, &span, &alarms, self.settings.seed),
            length: timed.length(),
            blind: blind.shared(&timed),
            partly_blind: impaired.shared(&timed) - blind.shared(&timed),
        });
        Ok(())
    }

    /// The labels that lie in the last recording, each with whether an alarm caught it.
    pub fn last_outcomes(&self) -> impl Iterator<Item = (&Label, bool)> {
        self.recordings.last().into_iter().flat_map(|it| &it.events).map(|(label, delay)| (label, delay.is_some()))
    }

    pub(crate) fn total<T: std::iter::Sum>(&self, part: impl Fn(&Scored) -> T) -> T {
        self.recordings.iter().map(part).sum()
    }

    /// The hits and the misses of each tag. Only their counts and delays are filled in.
    pub(crate) fn tags(&self) -> BTreeMap<&str, Counts> {
        let mut tags = BTreeMap::<_, Counts>::new();
        for (label, delay) in self.recordings.iter().flat_map(|it| &it.events).filter(|it| !it.0.tag.is_empty()) {
            let counts = tags.entry(label.tag.as_str()).or_default();
            *(if delay.is_some() { &mut counts.hits } else { &mut counts.misses }) += 1;
            counts.total_delay += delay.unwrap_or(0);
        }
        tags
    }
}

/// The monitors whose alarms count.
pub(crate) fn chosen(program: &Program, settings: &Settings) -> Result<Vec<usize>, String> {
    let mut own: Vec<_> = program.monitors.iter().enumerate().collect();
    let covers = |wanted: &str, name: &str| {
        name.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    if let Some(wanted) = settings.monitors.iter().find(|wanted| !own.iter().any(|(_, it)| covers(wanted, &it.name))) {
        let names: String = own.iter().take(10).map(|(_, it)| format!("\n  - {}", it.name)).collect();
        return Err(format!(
            "there is no monitor `{wanted}`; it has {}{names}",
            report::counted(own.len() as u64, "monitor")
        ));
    }
    // One that cannot reach the severity must not pass for keeping watch.
    own.retain(|(_, it)| {
        (settings.monitors.is_empty() || settings.monitors.iter().any(|wanted| covers(wanted, &it.name)))
            && it.levels.iter().any(|level| level.severity >= settings.severity)
    });
    if own.is_empty() && settings.score.is_none() {
        let which = if settings.monitors.is_empty() { "monitor" } else { "chosen monitor" };
        return Err(format!("no {which} can reach {}, so there is nothing to score", settings.severity.name()));
    }
    Ok(own.into_iter().map(|(index, _)| index).collect())
}
