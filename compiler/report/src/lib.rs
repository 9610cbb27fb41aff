//! Replays as one offline HTML page: timelines, plots, and the causes of each alarm.
//!
//! A recording is read twice for each policy. The first reading finds the alarms, and so what to plot and where to keep
//! every sample. The second traces that. Neither memory nor the page grows with the recording.

mod history;
mod html;
mod plots;
mod run;
mod series;
mod source;
mod stretches;

use adp_lang::Sources;
use adp_lang::model::{Fitted, Model};
use adp_runtime::report::{counted, instant};
use adp_runtime::telemetry::{Clock, Input, Period, Telemetry};
use adp_runtime::{Artefact, Time};
pub use adp_why::Error;
use serde_json::{Value as Json, json};

const MAX_RECORDINGS: usize = 100;
const MAX_LANES: usize = 200;
/// What all of a page's recordings and policies share.
const POINTS: usize = 240_000;
const EVENTS: usize = 3_000;
const LANES: usize = 2_000;
const LABELS: usize = 20_000;

/// A policy to show.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    /// What to call it.
    pub name: &'a str,
    /// The policy. Its traces are plotted too.
    pub artefact: &'a Artefact,
    /// Its text, to be shown beside its alarms.
    pub sources: Option<&'a Sources>,
    /// Lines to draw across its traces.
    pub scores: &'a [Score],
}

/// An expression to trace, and the thresholds that go with it.
#[derive(Clone, Debug)]
pub struct Score {
    /// Its text.
    pub expression: String,
    /// Each one's name and value.
    pub thresholds: Vec<(String, f64)>,
}

impl Score {
    /// Those of a model. A `range` has its input, unless that is named within a template or a loop.
    pub fn of(model: &Model, fitted: &Fitted) -> Vec<Self> {
        let score = |expression, members: &[&str]| {
            let own =
                members.iter().filter_map(|&it| Some((format!("{}.{it}", model.name), *fitted.constants.get(it)?)));
            Self { expression, thresholds: own.collect() }
        };
        match model.recipe.family.scores() {
            [] if model.name.contains(['.', '[']) => Vec::new(),
            [] => model.inputs.iter().map(|input| score(input.text.clone(), &["low", "high"])).collect(),
            all => all.iter().map(|[own, threshold]| score(format!("{}.{own}", model.name), &[threshold])).collect(),
        }
    }
}

/// A stretch of a recording that somebody has marked.
#[derive(Clone, Debug)]
pub struct Label {
    /// Its first time.
    pub start: Time,
    /// Its last.
    pub end: Time,
    /// What it is.
    pub text: String,
    /// For an anomaly, whether an alarm caught it.
    pub is_caught: Option<bool>,
}

/// A recording to replay.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    /// Its files.
    pub telemetry: Telemetry<'a>,
    /// Operators' commands.
    pub commands: Option<&'a Input>,
    /// The part to show.
    pub period: Period,
    /// What is marked in it.
    pub labels: &'a [Label],
    /// The monitors that come first if not all can be shown.
    pub focus: &'a [String],
}

impl<'a> Data<'a> {
    /// All of it, with nothing else.
    pub fn new(telemetry: Telemetry<'a>) -> Self {
        Self { telemetry, commands: None, period: Period::default(), labels: &[], focus: &[] }
    }
}

/// A page that is being put together.
#[derive(Debug)]
pub struct Report {
    title: String,
    expected: usize,
    left_out: u64,
    recordings: Vec<Json>,
    texts: Vec<Json>,
}

impl Report {
    /// An empty page, whose room is shared among so many recordings.
    pub fn new(title: &str, recordings: usize) -> Self {
        let expected = recordings.clamp(1, MAX_RECORDINGS);
        Self { title: title.into(), expected, left_out: 0, recordings: Vec::new(), texts: Vec::new() }
    }

    /// Replays a recording through some policies, whose monitors are then side by side. It repeats no warning.
    pub fn replay(&mut self, policies: &[Policy], data: &Data) -> Result<(), Error> {
        if self.recordings.len() == MAX_RECORDINGS {
            self.left_out += 1;
            return Ok(());
        }
        let shares = self.expected * policies.len().max(1);
        let room =
            run::Room { points: POINTS / shares, events: EVENTS / shares, lanes: (LANES / shares).clamp(1, MAX_LANES) };
        let runs = policies.iter().map(|policy| run::replay(policy, data, room)).collect::<Result<Vec<_>, _>>()?;
        let (Some(start), Some(end)) = (runs.iter().map(|it| it.span.0).min(), runs.iter().map(|it| it.span.1).max())
        else {
            return Ok(());
        };
        let (clock, axis) = (runs[0].clock, Axis::new(runs[0].clock, start));
        let labels = data.labels.iter().take(LABELS / self.expected).map(|it| {
            json!({ "start": axis.place(it.start), "end": axis.place(it.end), "text": it.text, "caught": it.is_caught })
        });
        let lost = data.labels.len() - labels.len();
        let names: Vec<_> = data.telemetry.inputs.iter().map(|input| input.name().display().to_string()).collect();
        self.recordings.push(json!({
            "name": names.join(", "),
            "midnight": (clock == Clock::Dates).then_some(axis.origin / 1_000_000),
            "start": axis.place(start),
            "end": axis.place(end),
            "about": format!("{} from {} to {}", counted(runs[0].frames, "frame"), instant(clock, start), instant(clock, end)),
            "labels": labels.collect::<Json>(),
            "notes": Json::from_iter((lost > 0).then(|| format!("Left out: the last {}.", counted(lost as u64, "label")))),
            "runs": runs.iter().map(|run| run.json(axis)).collect::<Json>(),
        }));
        Ok(())
    }

    /// Adds some text in a fixed width, such as a command's own results.
    pub fn text(&mut self, title: &str, text: &str) {
        self.texts.push(json!({ "title": title, "text": text }));
    }

    /// The page.
    pub fn html(self) -> String {
        let notes = (self.left_out > 0).then(|| format!("Left out: the last {}.", counted(self.left_out, "recording")));
        let notes = Json::from_iter(notes);
        html::page(&json!({ "title": self.title, "recordings": self.recordings, "texts": self.texts, "notes": notes }))
    }
}

/// A page's times are seconds, for dates from the first midnight, since a script's numbers have 53 bits.
#[derive(Clone, Copy)]
struct Axis {
    origin: Time,
}

impl Axis {
    fn new(clock: Clock, start: Time) -> Self {
        const DAY: Time = 86_400_000_000_000;
        Self { origin: if clock == Clock::Dates { start.saturating_sub(start.rem_euclid(DAY)) } else { 0 } }
    }

    fn place(self, time: Time) -> f64 {
        (i128::from(time) - i128::from(self.origin)) as f64 / 1e9
    }
}

/// JSON has no infinities, so the largest numbers stand for them. Unknown is `null`.
fn number(value: f64) -> Json {
    value.clamp(f64::MIN, f64::MAX).into()
}
