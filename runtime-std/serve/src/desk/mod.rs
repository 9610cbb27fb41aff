//! What becomes of the engines' events: entries in the journal, alarms for the operator, and actions.

mod alarms;
mod problems;

use std::collections::{HashMap, HashSet};

use adp_respond::Job;
use adp_runtime::report::Triage;
use adp_runtime::{Change, Event, Reason, Time};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub use self::alarms::Alarms;
pub use self::problems::Problems;
use crate::api::{Action, ActionState, Alarm, Counters, Kind};
use crate::journal::{Record, Writer};
use crate::machine::{Lane, Stage, Watch};
use crate::outbox::{Open, Outbox};
use crate::{wall, words};

pub struct Desk {
    pub spacecraft: String,
    /// What tells this journal from every other.
    pub identity: String,
    pub expect_silence: Option<Time>,
    pub max_age: Time,
    pub journal: Writer,
    pub alarms: Alarms,
    pub outbox: Outbox,
    pub problems: Problems,
    pub counters: Counters,
    /// The monitors that went blind with the signal, and have not seen since.
    pub silenced: HashSet<String>,
    /// The last live alarm of each monitor that has responses, which goes with its actions.
    pub causes: HashMap<String, String>,
    /// The keys of the actions of the latest time.
    pub keys: (Time, HashSet<String>),
    /// Counts that are taken and reset by others.
    pub differences: u64,
    pub live_alarms: u64,
    pub past_alarms: u64,
}

impl Desk {
    pub fn note(&mut self, topic: &str, text: String) {
        self.journal.say(Kind::Note, None, text, json!({ "topic": topic }));
    }

    /// Whether a past event is in the journal already, since a dump overlaps a pass or comes twice.
    fn is_known(&self, monitor: &str, time: Time, detail: &str) -> bool {
        let gist = |detail: &str| {
            let event: Value = serde_json::from_str(detail).unwrap_or_default();
            let kind = if event["action"].is_null() { &event["kind"] } else { &event["action"] };
            [kind.clone(), event["to"].clone(), event["args"].clone()]
        };
        let stored = self.journal.reader.events_at(monitor, time).unwrap_or_default();
        stored.iter().any(|record| gist(&record.detail) == gist(detail))
    }

    /// The same for the same cause, also in another instance. Times that are not dates repeat, so they are one journal's.
    fn key(&mut self, stage: Stage, event: &Event, command: &str) -> String {
        if self.keys.0 != event.time {
            self.keys = (event.time, HashSet::new());
        }
        let journal = if stage.clock == adp_runtime::telemetry::Clock::Dates { "" } else { &self.identity };
        let cause = json!([self.spacecraft, journal, event.time, stage.program.monitors[event.monitor].name, command]);
        let mut keys = (0..).map(|nth: u32| hex::encode(&Sha256::digest(format!("{cause}{nth}"))[..16]));
        keys.find(|key| self.keys.1.insert(key.clone())).unwrap_or_default()
    }

    fn ask(&mut self, stage: Stage, event: &Event, id: i64, detail: &str) {
        let monitor = &stage.program.monitors[event.monitor];
        let Some(call) = event.change.response().map(|response| &monitor.calls[usize::from(response)]) else { return };
        let command = stage.program.call_text(call);
        let (state, why) = match event.change {
            Change::Action { .. } => (ActionState::Waiting, ""),
            Change::Withheld { reason: Reason::Irreversible | Reason::Budget, .. }
                if self.outbox.is_unsent(&command, event.time.saturating_sub(self.max_age))
                    && self.outbox.responder.terms(&stage.program.actions[call.action as usize].name).is_some() =>
            {
                (ActionState::Held, "the policy counts it as taken, but it was never sent")
            }
            _ => return,
        };
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
        let mut own = parse(detail);
        // Blindness has no alarm behind it. The keys are then null, so that a script finds them whatever the trigger.
        let cause = self.causes.get(&monitor.name).filter(|_| call.response.on != adp_runtime::Trigger::Blind);
        let alarm = cause.map(|it| parse(it)).unwrap_or_default();
        [own["why"], own["severity"], own["values"]] = ["why", "to", "values"].map(|key| alarm[key].clone());
        [own["advice"], own["cases"]] = ["advice", "cases"].map(|key| alarm[key].clone());
        let key = self.key(stage, event, &command);
        let job = Job {
            key: key.clone(),
            spacecraft: self.spacecraft.clone(),
            action: stage.program.actions[call.action as usize].name.clone(),
            args: own["args"].as_array().cloned().unwrap_or_default(),
            event: own,
            values: Default::default(),
            attempt: 0,
        };
        let irreversible = call.command.is_some_and(|index| stage.program.commands[index as usize].irreversible);
        let (monitor, time) = (monitor.name.clone(), stage.instant(event.time));
        let shown = Action { id, key, command, monitor, time, irreversible, state, why: why.into(), attempts: 0 };
        let times = [event.time, event.time.saturating_sub(stage.shift)];
        self.outbox.add(Open::new(shown, job, call.response.on, times), &mut self.journal);
    }
}

impl Watch for Desk {
    fn event(&mut self, stage: Stage, lane: Lane, event: &Event) {
        let monitor = &stage.program.monitors[event.monitor];
        let (detail, (text, why)) = (words::detail(stage, lane, event), words::text(stage, lane, event));
        let kind = match lane {
            Lane::Live | Lane::Silent => Kind::Event,
            Lane::Past if self.is_known(&monitor.name, event.time, &detail) => return,
            Lane::Past => Kind::Past,
            Lane::OnlyLive | Lane::OnlyCandidate => Kind::Difference,
        };
        let folded = match (kind, event.change) {
            (Kind::Event, Change::Blind) if lane == Lane::Silent => {
                self.silenced.insert(monitor.name.clone());
                true
            }
            (Kind::Event, Change::Sighted) => self.silenced.remove(&monitor.name),
            _ => false,
        };
        let (time, name) = (Some(event.time), Some(monitor.name.clone()));
        let record =
            Record { id: 0, wall: wall::now(), kind, folded, time, monitor: name, text, detail: detail.clone() };
        let entry = self.journal.add(record);
        if kind == Kind::Difference {
            return self.differences += 1;
        }

        self.counters.events += 1;
        let past = kind == Kind::Past;
        if let Change::Alarm { from, to, .. } = event.change {
            *if past { &mut self.past_alarms } else { &mut self.live_alarms } += u64::from(!past || to > from);
            let triage = Triage::of(stage.program, event).lines();
            let news = Alarm { past, entry, why, triage, time: stage.instant(event.time), ..Alarm::default() };
            self.alarms.change(monitor, [from, to], news, &mut self.journal);
            self.causes.extend((!past && !monitor.calls.is_empty()).then(|| (monitor.name.clone(), detail.clone())));
        }
        if !past {
            self.outbox.follow(&monitor.name, event.change, &mut self.journal);
            self.ask(stage, event, entry, &detail);
        }
    }

    fn signal(&mut self, stage: Stage, since: Time, back: Option<Time>) {
        let text = match (back, self.expect_silence) {
            (Some(back), _) => {
                format!("signal again at {}, after {}", stage.instant(back), wall::span(back.saturating_sub(since)))
            }
            (None, Some(most)) => {
                format!(
                    "loss of signal after {}, as expected for up to {}; monitors are blind",
                    stage.instant(since),
                    wall::span(most)
                )
            }
            (None, None) => format!("loss of signal after {}; monitors are blind", stage.instant(since)),
        };
        self.note("signal", text);
    }
}
