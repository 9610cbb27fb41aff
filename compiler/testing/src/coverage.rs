//! Which severities and responses the passing tests of one policy reach.

use std::collections::BTreeMap;

use adp_runtime::program::Monitor;
use adp_runtime::{Change, Event, Program, Reason, Severity};

/// A severity or a response, as it is written once for all the monitors that a loop or template makes of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: String,
    line: u32,
    /// Which of those on the line: a severity, or a response's index.
    item: Result<Severity, usize>,
}

/// For each place and each monitor's name: what is missing until it has been reached.
#[derive(Debug, Default)]
pub struct Coverage(BTreeMap<Place, BTreeMap<String, Option<String>>>);

/// Something that no test reaches.
#[derive(Debug)]
pub struct Gap {
    /// The import in which it is written; empty for the policy's own file.
    pub file: String,
    /// Its line.
    pub line: u32,
    /// What it is.
    pub text: String,
}

fn place(monitor: &Monitor, item: Result<Severity, usize>) -> Place {
    let line = match item {
        Ok(severity) => monitor
            .lines
            .iter()
            .zip(&monitor.story.lines)
            .find(|(line, _)| line.severity == severity)
            .map_or(0, |(_, words)| words.source_line),
        Err(response) => monitor.calls[response].source_line,
    };
    Place { file: monitor.story.source_file.clone(), line, item }
}

impl Coverage {
    pub(crate) fn expect(&mut self, program: &Program) {
        for monitor in &program.monitors {
            let severities =
                monitor.levels.iter().map(|level| (Ok(level.severity), format!("is never {}", level.severity.name())));
            let responses = monitor
                .calls
                .iter()
                .enumerate()
                .map(|(index, call)| (Err(index), format!("never takes {}", program.call_text(call))));
            for (item, missing) in severities.chain(responses) {
                self.0.entry(place(monitor, item)).or_default().entry(monitor.name.clone()).or_insert(Some(missing));
            }
        }
    }

    pub(crate) fn add(&mut self, program: &Program, event: &Event) {
        let item = match event.change {
            Change::Alarm { to: Some(severity), .. } => Ok(severity),
            Change::Action { response } | Change::Withheld { response, reason: Reason::Shadow } => Err(response.into()),
            _ => return,
        };
        let monitor = &program.monitors[event.monitor];
        self.0.entry(place(monitor, item)).or_default().insert(monitor.name.clone(), None);
    }

    /// How many severities are reached and how many there are; and the same for responses.
    pub fn totals(&self) -> [(usize, usize); 2] {
        [true, false].map(|severities| {
            let items = self
                .0
                .iter()
                .filter(|(place, _)| place.item.is_ok() == severities)
                .flat_map(|(_, monitors)| monitors.values());
            items.fold((0, 0), |(reached, all), missing| (reached + usize::from(missing.is_none()), all + 1))
        })
    }

    /// What is not reached, in the order of the source.
    pub fn gaps(&self) -> impl Iterator<Item = Gap> {
        self.0.iter().filter_map(|(place, monitors)| {
            let mut missing = monitors.iter().filter_map(|(name, missing)| Some((name, missing.as_ref()?)));
            let ((name, what), others) = (missing.next()?, missing.count());
            let more = if others == 0 {
                String::new()
            } else {
                format!(", and likewise {others} more of the {} made from this line", monitors.len())
            };
            Some(Gap { file: place.file.clone(), line: place.line, text: format!("`{name}` {what}{more}") })
        })
    }
}
