//! The advice and the past cases that go with an alarm, worked out from the values that it carries.

use std::fmt::Write;

use adp_embedded::monitor::Change;
use adp_program::{Advice, Case, Library, Program};
use serde_json::{Value as Json, json};

use super::json::{bracketed, quoted};
use super::keys::{Key, Record};
use super::value_in;
use crate::Event;

/// What helps an operator with one event. It is empty unless the event leaves its monitor in alarm.
#[derive(Debug, Default)]
pub struct Triage<'p> {
    /// The advice for the new state.
    pub advice: Option<&'p Advice>,
    /// If the state has risen, what the monitor's library has like it.
    pub cases: Option<(&'p Library, Likeness<'p>)>,
}

/// How an alarm compares with a library.
#[derive(Debug)]
pub enum Likeness<'p> {
    /// The nearest cases, with their distances.
    Near(Vec<(f64, &'p Case)>),
    /// Even the nearest is this far. It goes unnamed, so that nobody takes it for a diagnosis.
    Far(f64),
    /// The features show nothing to know a case by.
    Featureless,
    /// These signals have features that are unknown.
    Unknown(Vec<&'p str>),
}

impl<'p> Likeness<'p> {
    fn of(program: &Program, library: &'p Library, event: &Event) -> Self {
        let real = |&node: &u32| value_in(program, event, node).map_or(f64::NAN, |it| it.as_real());
        let values: Vec<_> = library.features.iter().map(real).collect();
        let unknown = values.iter().zip(&library.signals).filter(|(value, _)| value.is_nan());
        let mut unknown: Vec<_> = unknown.map(|(_, signal)| signal.as_str()).collect();
        unknown.dedup();
        if !unknown.is_empty() {
            return Self::Unknown(unknown);
        }
        let Some(moment) = library.built.moment(&values) else { return Self::Featureless };
        let mut near = library.built.ranked(&moment);
        let least = near.first().map_or(1.0, |(distance, _)| *distance);
        near.truncate(library.nearest as usize);
        near.retain(|(distance, _)| *distance <= library.within);
        if near.is_empty() { Self::Far(least) } else { Self::Near(near) }
    }

    fn lines(&self, library: &Library) -> Vec<[String; 2]> {
        let line = |(distance, case): &(f64, &Case)| {
            let tag = if case.tag.is_empty() { String::new() } else { format!("{}, ", case.tag) };
            let done = if case.done.is_empty() { String::new() } else { format!("; done then: {}", case.done) };
            ["resembles".into(), format!("{} ({tag}distance {distance:.3}){done}", case.name)]
        };
        let text = match self {
            Self::Near(cases) => return cases.iter().map(line).collect(),
            Self::Far(least) => format!("none is near: the least distance is {least:.3}, over {}", library.within),
            Self::Featureless => "not compared: the signals that they are known by show nothing unusual".into(),
            Self::Unknown(signals) => {
                let more = if signals.len() > 1 { format!(" and {} more", signals.len() - 1) } else { String::new() };
                format!("not compared: the features of {}{more} are unknown", signals[0])
            }
        };
        vec![["past cases".into(), text]]
    }

    fn json(&self, library: &Library) -> Json {
        let rounded = |distance: f64| (distance * 1e4).round() / 1e4;
        let case = |&(distance, Case { name, tag, done, source, .. }): &(f64, &Case)| json!({ "name": name, "tag": tag, "done": done, "source": source, "distance": rounded(distance) });
        let mut all = match self {
            Self::Near(cases) => json!({ "match": "near", "nearest": cases.iter().map(case).collect::<Json>() }),
            Self::Far(least) => json!({ "match": "far", "nearest": [], "distance": rounded(*least) }),
            Self::Featureless => json!({ "match": "featureless", "nearest": [] }),
            Self::Unknown(signals) => json!({ "match": "unknown", "nearest": [], "signals": signals }),
        };
        all["library"] = library.name.as_str().into();
        all
    }
}

impl<'p> Triage<'p> {
    /// That of an event.
    #[inline]
    pub fn of(program: &'p Program, event: &Event) -> Self {
        let (Some(monitor), Change::Alarm { from, to, .. }) = (program.monitors.get(event.monitor), event.change)
        else {
            return Self::default();
        };
        let library = monitor.story.library.filter(|_| to > from).map(|index| &program.libraries[index as usize]);
        Self {
            advice: monitor.story.advice.iter().find(|it| Some(it.severity) == to),
            cases: library.map(|library| (library, Likeness::of(program, library, event))),
        }
    }

    fn case_lines(&self) -> impl Iterator<Item = [String; 2]> {
        self.cases.iter().flat_map(|(library, likeness)| likeness.lines(library))
    }

    /// For people: a label and a text for each line.
    pub fn lines(&self) -> Vec<[String; 2]> {
        let advice = self.advice.into_iter().flat_map(Advice::said).map(|(label, text)| [label.into(), text.into()]);
        advice.chain(self.case_lines()).collect()
    }

    /// Gives the keys that it adds to an event.
    #[inline]
    pub(super) fn describe(&self, record: &mut impl Record) {
        if let Some(advice) = self.advice {
            record.json(Key::Advice, |out| push_advice(out, advice));
        }
        if let Some((library, likeness)) = &self.cases {
            record.json(Key::Cases, |out| _ = write!(out, "{}", likeness.json(library)));
        }
    }

    /// The past cases in words, as one cell.
    pub(super) fn cases_cell(&self) -> String {
        self.case_lines().map(|[_, text]| text).collect::<Vec<_>>().join(" | ")
    }
}

fn push_advice(out: &mut String, Advice { texts: [immediate, short_term, long_term], .. }: &Advice) {
    let texts = [("\"immediate\":", immediate), ("\"long_term\":", long_term), ("\"short_term\":", short_term)];
    bracketed(out, ['{', '}'], texts.into_iter().filter(|(_, text)| !text.is_empty()), |out, (key, text)| {
        out.push_str(key);
        quoted(out, |out| out.push_str(text));
    });
}
