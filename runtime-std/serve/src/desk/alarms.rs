//! The alarms that an operator has still to deal with, and the shelves.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use adp_runtime::program::Monitor;
use adp_runtime::{Engine, Runner, Severity, Time};

use crate::api::{Alarm, Refusal, Seen, Shelf};
use crate::journal::Writer;
use crate::wall;

const ALARM: &str = "alarm/";
const SHELF: &str = "shelf/";
const NOMINAL: &str = "nominal";

pub struct Alarms {
    /// By monitor, and whether it is past.
    open: BTreeMap<(String, bool), Alarm>,
    /// By monitor, with the wall time of its end.
    shelves: BTreeMap<String, (Shelf, Time)>,
}

impl Alarms {
    pub fn load(journal: &Writer) -> Result<Self, String> {
        let (open, shelves) = (journal.reader.values::<Alarm>(ALARM)?, journal.reader.values::<(Shelf, Time)>(SHELF)?);
        Ok(Self {
            open: open.into_iter().map(|it| ((it.monitor.clone(), it.past), it)).collect(),
            shelves: shelves.into_iter().map(|it| (it.0.monitor.clone(), it)).collect(),
        })
    }

    /// Keeps an alarm, unless it has been seen and is over.
    fn put(&mut self, alarm: Alarm, journal: &mut Writer) {
        let is_open = alarm.acknowledged_by.is_none() || alarm.state != NOMINAL && !alarm.past;
        journal.keep_value(format!("{ALARM}{}/{}", alarm.monitor, alarm.past), is_open.then_some(&alarm));
        self.open.extend(is_open.then(|| ((alarm.monitor.clone(), alarm.past), alarm)));
    }

    /// `news` has the entry, the time and the cause of a monitor's change of state.
    pub fn change(&mut self, monitor: &Monitor, [from, to]: [Option<Severity>; 2], news: Alarm, journal: &mut Writer) {
        let (known, state) =
            (self.open.remove(&(monitor.name.clone(), news.past)), Severity::state_name(to).to_owned());
        let alarm = match known {
            Some(it) if to < from || to < Severity::named(&it.worst) && it.acknowledged_by.is_none() => {
                Alarm { state, ..it }
            }
            // The engine for the past can inherit an alarm from the live one, which has shown it.
            None if to < from => return,
            _ => Alarm {
                monitor: monitor.name.clone(),
                worst: state.clone(),
                state,
                doc: monitor.story.doc.clone(),
                latches: monitor.levels.iter().any(|level| level.latch),
                ..news
            },
        };
        self.put(alarm, journal);
    }

    /// Brings the live alarms in line with a new policy, and names those that it has ended.
    pub fn follow(&mut self, engine: &Engine, journal: &mut Writer) -> Vec<String> {
        let monitors = engine.program().monitors.iter().zip(engine.statuses());
        let states: BTreeMap<_, _> = monitors.map(|(monitor, status)| (&monitor.name, status.state)).collect();
        let state = |alarm: &Alarm| Severity::state_name(states.get(&alarm.monitor).copied().flatten());
        let changed: Vec<_> =
            self.open.extract_if(.., |_, it| !it.past && it.state != state(it)).map(|it| it.1).collect();
        let names = changed.iter().map(|alarm| alarm.monitor.clone()).collect();
        changed.into_iter().for_each(|alarm| self.put(Alarm { state: state(&alarm).into(), ..alarm }, journal));
        names
    }

    pub fn acknowledge(&mut self, seen: &Seen, who: &str, journal: &mut Writer) -> Result<(), Refusal> {
        let Seen { monitor, past, entry } = seen;
        let Entry::Occupied(known) = self.open.entry((monitor.clone(), *past)) else {
            return Err(Refusal::NotFound(format!("{monitor:?} has no {}alarm", if *past { "past " } else { "" })));
        };
        let Alarm { entry: own, worst, time, .. } = known.get();
        if entry.is_some_and(|entry| entry != *own) {
            let news = format!("it became {worst} at {time}, in entry {own}");
            return Err(Refusal::Invalid(format!("{monitor} has changed since you saw it: {news}")));
        }
        let alarm = known.remove();
        self.put(Alarm { acknowledged_by: Some(who.into()), ..alarm }, journal);
        Ok(())
    }

    pub fn shelve(&mut self, monitor: &str, by: &str, reason: &str, until: Time, journal: &mut Writer) {
        let shelf =
            (Shelf { monitor: monitor.into(), by: by.into(), reason: reason.into(), until: wall::show(until) }, until);
        journal.keep_value(format!("{SHELF}{monitor}"), Some(&shelf));
        self.shelves.insert(monitor.into(), shelf);
    }

    /// Whether it was shelved.
    pub fn unshelve(&mut self, monitor: &str, journal: &mut Writer) -> bool {
        journal.keep(format!("{SHELF}{monitor}"), None);
        self.shelves.remove(monitor).is_some()
    }

    /// The monitors whose shelves have run out.
    pub fn overdue(&self, now: Time) -> Vec<String> {
        self.shelves.iter().filter(|(_, (_, until))| *until <= now).map(|(monitor, _)| monitor.clone()).collect()
    }

    pub fn shelves(&self) -> Vec<Shelf> {
        self.shelves.values().map(|(shelf, _)| shelf.clone()).collect()
    }

    /// Those that stand come first, by severity, and then the latest.
    pub fn list(&self, is_blind: impl Fn(&str) -> bool, is_shadow: impl Fn(&str) -> bool) -> Vec<Alarm> {
        let shown = |it: &Alarm| Alarm {
            blind: !it.past && is_blind(&it.monitor),
            shelved: self.shelves.contains_key(&it.monitor),
            shadow: is_shadow(&it.monitor),
            ..it.clone()
        };
        let mut alarms: Vec<_> = self.open.values().map(shown).collect();
        let rank = |it: &Alarm| (Severity::named(&it.state).filter(|_| !it.past), Severity::named(&it.worst), it.entry);
        alarms.sort_by_cached_key(|it| std::cmp::Reverse(rank(it)));
        alarms
    }
}
