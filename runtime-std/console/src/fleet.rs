//! The status of every spacecraft, asked so that one which hangs holds up no other; and what it adds up to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use adp_serve::api::{ActionState, Alarm, Contact, Control, Refusal, SourceState, Status};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use crate::answer::{Refused, blocking};

pub const SEVERITIES: [&str; 5] = ["watch", "warning", "distress", "critical", "severe"];
const PATIENCE: Duration = Duration::from_secs(4);
/// However many pages are open, the fleet is asked no more often than this.
const FRESH: Duration = Duration::from_millis(250);

/// Each spacecraft's name, and its status or why there is none.
pub type Survey = Vec<(String, Result<Status, String>)>;

pub struct Fleet {
    pub control: Arc<dyn Control>,
    names: Vec<String>,
    /// One call at a time, so a spacecraft that hangs holds one thread.
    turns: HashMap<String, Arc<Mutex<()>>>,
    last: Mutex<Option<(Instant, Arc<Survey>)>>,
}

impl Fleet {
    pub fn new(control: Arc<dyn Control>) -> Self {
        let names = control.spacecraft();
        let turns = names.iter().map(|name| (name.clone(), Arc::default())).collect();
        Self { control, names, turns, last: Mutex::default() }
    }

    pub async fn status(&self, name: &str) -> Result<Status, Refused> {
        let turn = self.turns.get(name).ok_or_else(|| Refusal::NotFound(format!("there is no spacecraft {name:?}")))?;
        let (control, name) = (self.control.clone(), name.to_owned());
        let call = async {
            let turn = turn.clone().lock_owned().await;
            blocking(move || (control.status(&name), turn).0).await
        };
        let late = |_| Refused::unavailable(format_args!("it gave no answer within {} s", PATIENCE.as_secs()));
        tokio::time::timeout(PATIENCE, call).await.map_err(late)?
    }

    pub async fn survey(&self) -> Arc<Survey> {
        let mut last = self.last.lock().await;
        if let Some((_, survey)) = last.as_ref().filter(|(made, _)| made.elapsed() < FRESH) {
            return survey.clone();
        }
        let ask = async |name: &String| (name.clone(), self.status(name).await.map_err(|refused| refused.1));
        let survey = Arc::new(join_all(self.names.iter().map(ask)).await);
        last.insert((Instant::now(), survey)).1.clone()
    }

    /// After a command, whose effect the next survey must show.
    pub fn forget(&self) {
        if let Ok(mut last) = self.last.try_lock() {
            *last = None;
        }
    }
}

/// Another instance serves it.
pub fn is_standby(status: &Status) -> bool {
    status.sources.first().is_some_and(|source| source.state == SourceState::Standby)
}

/// Why a spacecraft is not protected as it should be.
pub fn reasons(status: &Result<Status, String>) -> Vec<String> {
    let status = match status {
        Ok(status) => status,
        Err(why) => return vec![format!("it does not answer: {why}")],
    };
    let contact = match status.contact {
        _ if is_standby(status) => None,
        Contact::Never => Some("no telemetry has come".to_owned()),
        Contact::Lost => Some("the signal is lost".to_owned()),
        Contact::Yes | Contact::Between => None,
    };
    let down = status.sources.iter().filter(|source| source.state == SourceState::Down);
    let serious = status.problems.iter().filter(|problem| problem.is_serious);
    let down = down.filter(|source| !serious.clone().any(|problem| problem.text.ends_with(&source.detail)));
    let down = down.map(|source| format!("{} is down: {}", source.url, source.detail));
    serious.clone().map(|problem| format!("{}: {}", problem.topic, problem.text)).chain(down).chain(contact).collect()
}

pub fn count_actions(status: &Status, state: ActionState) -> usize {
    status.actions.iter().filter(|action| action.state == state).count()
}

/// A spacecraft's line in the overview. Its size does not grow with the alarms.
pub fn summary(name: &str, answer: &Result<Status, String>) -> Value {
    let Ok(status) = answer else { return json!({ "name": name, "answers": false, "reasons": reasons(answer) }) };
    let shown = || status.alarms.iter().filter(|alarm| !alarm.shelved);
    let standing = || shown().filter(|alarm| !alarm.past && alarm.state != "nominal");
    let active = SEVERITIES.map(|severity| (severity, standing().filter(|alarm| alarm.state == severity).count()));
    let rank = |alarm: &&Alarm| SEVERITIES.iter().rev().position(|severity| *severity == alarm.state);
    json!({
        "name": name,
        "answers": true,
        "reasons": reasons(answer),
        "policy": status.policy,
        "previous": status.previous,
        "candidate": status.candidate,
        "differences": status.differences,
        "source": status.sources.first().map(|source| source.state).unwrap_or_default(),
        "contact": status.contact,
        "silent_for": status.silent_for,
        "monitors": status.monitors,
        "active": BTreeMap::from(active),
        "worst": standing().min_by_key(rank).map(|alarm| &alarm.monitor),
        "over": shown().filter(|alarm| !alarm.past && alarm.state == "nominal").count(),
        "past": shown().filter(|alarm| alarm.past).count(),
        "unacknowledged": shown().filter(|alarm| alarm.acknowledged_by.is_none()).count(),
        "shelved": status.alarms.len() - shown().count(),
        "blind": status.blind_count,
        "disabled": status.disabled.len(),
        "held": count_actions(status, ActionState::Held),
        "waiting": count_actions(status, ActionState::Waiting),
        "problems": status.problems.len(),
    })
}
