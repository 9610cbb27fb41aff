//! Actions on their way to their targets.
//!
//! An attempt is journalled before it starts. So after a crash, each action is known either not to have been tried, or
//! to have an unknown outcome.

mod rules;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use adp_respond::{Job, Outcome, Responder};
use adp_runtime::{Change, Time, Trigger};
use serde::{Deserialize, Serialize};

pub use self::rules::Scene;
use crate::api::ActionState::{self, Done, Expired, Failed, Held, Rejected, Sending, Waiting, Withheld};
use crate::api::{Action, Counters, Kind, Refusal};
use crate::journal::Writer;
use crate::wall;

const ACTION: &str = "action/";
const UNSENT: &str = "unsent/";
const DOUBT: &str = "; an earlier attempt may have had its effect";
/// The most actions that are open at once.
const MAX_OPEN: usize = 10_000;
const FIRST_REST: Duration = Duration::from_millis(500);

/// An action that is not closed.
#[derive(Debug, Serialize, Deserialize)]
pub struct Open {
    shown: Action,
    job: Job,
    trigger: Trigger,
    /// Its event's time as the engine counts, and as the telemetry has it.
    time: Time,
    date: Time,
    /// The wall time from which its expiry counts, and the attempts that were made before then.
    asked: Time,
    earlier_attempts: u32,
    /// Its data has been found fresh, or an operator has answered for it.
    is_cleared: bool,
    is_approved: bool,
    awaits_approval: bool,
    /// Its trigger has stopped holding. That closes it only if it has had to wait.
    is_over: bool,
    is_moot_when_over: bool,
    may_have_acted: bool,
    #[serde(skip)]
    rests_until: Option<Instant>,
}

impl Open {
    pub fn new(shown: Action, job: Job, trigger: Trigger, [time, date]: [Time; 2]) -> Self {
        Self {
            is_moot_when_over: shown.state == Held,
            shown,
            job,
            trigger,
            time,
            date,
            asked: wall::now(),
            earlier_attempts: 0,
            is_cleared: false,
            is_approved: false,
            awaits_approval: false,
            is_over: false,
            may_have_acted: false,
            rests_until: None,
        }
    }
}

pub struct Outbox {
    pub responder: Arc<Responder>,
    open: BTreeMap<i64, Open>,
    /// Those whose triggers still hold, by monitor.
    standing: BTreeSet<(String, i64)>,
    /// The commands that the engine counts as taken, and that were never sent.
    unsent: BTreeSet<String>,
    /// The totals of those that were done, that failed and that were withheld.
    closed: [u64; 3],
    /// What has gone wrong, for the list of problems.
    pub failures: Vec<String>,
}

impl Outbox {
    pub fn load(responder: Arc<Responder>, journal: &mut Writer) -> Result<Self, String> {
        let unsent = journal.reader.values(UNSENT)?.into_iter().collect();
        let (open, standing) = Default::default();
        let mut this = Self { responder, open, standing, unsent, closed: [0; 3], failures: Vec::new() };
        for mut open in journal.reader.values::<Open>(ACTION)? {
            let (id, terms) = (open.shown.id, this.responder.terms(&open.job.action));
            // What was fresh before the service stopped may be old now.
            open.is_cleared &= open.is_approved || terms.is_some_and(|terms| terms.wait_for_contact);
            let was_sending = open.shown.state == Sending;
            this.insert(open);
            if was_sending {
                this.settle(id, Outcome::Unknown("the service stopped while it was being sent".into()), journal);
            }
        }
        Ok(this)
    }

    fn insert(&mut self, open: Open) {
        self.standing.extend((!open.is_over).then(|| (open.shown.monitor.clone(), open.shown.id)));
        self.open.insert(open.shown.id, open);
    }

    pub fn add(&mut self, open: Open, journal: &mut Writer) {
        let Action { id, state, ref why, .. } = open.shown;
        let why = why.clone();
        journal.keep_value(format!("{ACTION}{id}"), Some(&open));
        self.insert(open);
        if self.open.len() > MAX_OPEN {
            let oldest = self.open.values().find(|it| it.shown.state == Waiting).map_or(id, |it| it.shown.id);
            self.turn(oldest, Withheld, format!("more than {MAX_OPEN} actions are open"), journal);
        }
        if state == Held {
            self.turn(id, state, why, journal);
        }
    }

    /// Whether a command's last call was never sent, or never will be since it is over and from before `fresh`.
    pub fn is_unsent(&self, command: &str, fresh: Time) -> bool {
        let is_doomed = |it: &Open| it.is_over && it.time < fresh && !it.is_cleared && !it.may_have_acted;
        self.unsent.contains(command) || self.open.values().any(|it| is_doomed(it) && it.shown.command == command)
    }

    /// Notes which triggers a monitor's change ends.
    pub fn follow(&mut self, monitor: &str, change: Change, journal: &mut Writer) {
        if self.standing.is_empty() {
            return;
        }
        let ends = |trigger| match (trigger, change) {
            (Trigger::Raised(severity), Change::Alarm { to, .. }) => to < Some(severity),
            (Trigger::Released(severity), Change::Alarm { to, .. }) => to >= Some(severity),
            (Trigger::Nominal, Change::Alarm { to, .. }) => to.is_some(),
            (trigger, change) => trigger == Trigger::Blind && change == Change::Sighted,
        };
        let own = (monitor.to_owned(), 0)..=(monitor.to_owned(), i64::MAX);
        let ended: Vec<_> = self.standing.extract_if(own, |(_, id)| ends(self.open[id].trigger)).collect();
        for (_, id) in ended {
            self.open.entry(id).and_modify(|open| open.is_over = true);
            journal.keep_value(format!("{ACTION}{id}"), self.open.get(&id));
        }
    }

    /// Moves an action on, and journals that.
    fn turn(&mut self, id: i64, state: ActionState, why: String, journal: &mut Writer) {
        let Some(open) = self.open.get_mut(&id) else { return };
        (open.shown.state, open.shown.why) = (state, why);
        open.shown.attempts += u32::from(state == Sending);
        let (Action { command, monitor, time, why, .. }, detail) = (&open.shown, serde_json::json!(open.shown));
        let text = format!(
            "{command}, asked for by {monitor} at {time}: {}; {why}",
            detail["state"].as_str().unwrap_or_default()
        );
        self.failures.extend(matches!(state, Failed | Expired).then(|| text.clone()));
        journal.say(Kind::Action, Some(monitor), text, detail);
        if matches!(state, Waiting | Held | Sending) {
            return journal.keep_value(format!("{ACTION}{id}"), Some(&*open));
        }
        self.closed[if state == Done { 0 } else { 1 + usize::from(matches!(state, Withheld | Rejected)) }] += 1;
        let is_unsent = state != Done && !open.may_have_acted;
        if is_unsent != self.unsent.contains(command) {
            journal.keep_value(format!("{UNSENT}{command}"), is_unsent.then_some(command));
            _ = if is_unsent { self.unsent.insert(command.clone()) } else { self.unsent.remove(command) };
        }
        journal.keep(format!("{ACTION}{id}"), None);
        self.standing.remove(&(monitor.clone(), id));
        self.open.remove(&id);
    }

    /// Whether time alone may move one on.
    pub fn is_busy(&self) -> bool {
        self.open.values().any(|open| open.shown.state == Waiting)
    }

    pub fn is_sending(&self) -> bool {
        self.open.values().any(|open| open.shown.state == Sending)
    }

    /// Moves on all that can be. Those that it gives are marked as being sent, and may start once that is committed.
    pub fn review(&mut self, scene: &Scene, journal: &mut Writer) -> Vec<i64> {
        let (mut turns, mut blockers) = (Vec::new(), HashSet::new());
        for (&id, open) in &mut self.open {
            let (terms, is_blocked) = (self.responder.terms(&open.job.action), blockers.contains(&open.shown.monitor));
            let next = open
                .judge(scene, terms, is_blocked)
                .filter(|(state, why)| (*state, why) != (open.shown.state, &open.shown.why));
            // To cut the power must not overtake the later call that restores it.
            let state = next.as_ref().map_or(open.shown.state, |(state, _)| *state);
            if open.is_over && (state == Sending || state == Waiting && open.rests_until.is_some()) {
                blockers.insert(open.shown.monitor.clone());
            }
            turns.extend(next.map(|next| (id, next)));
        }
        let sending = turns.iter().filter(|(_, (state, _))| *state == Sending).map(|(id, _)| *id).collect();
        turns.into_iter().for_each(|(id, (state, why))| self.turn(id, state, why, journal));
        sending
    }

    /// The job of an action that is being sent. Without a journal, an irreversible one goes only at an operator's word.
    pub fn job(&mut self, id: i64, is_journalled: bool, journal: &mut Writer) -> Option<Job> {
        let open = self.open.get_mut(&id)?;
        if is_journalled || !open.shown.irreversible || open.is_approved {
            return Some(Job { attempt: open.shown.attempts, ..open.job.clone() });
        }
        open.shown.attempts -= 1;
        self.turn(
            id,
            Held,
            "it cannot be undone, and was not sent, since the journal cannot be written".into(),
            journal,
        );
        None
    }

    pub fn settle(&mut self, id: i64, outcome: Outcome, journal: &mut Writer) {
        let Some(open) = self.open.get_mut(&id) else { return };
        let made = open.shown.attempts - open.earlier_attempts;
        let may_retry = self.responder.terms(&open.job.action).is_some_and(|terms| made < terms.attempts);
        open.may_have_acted |= matches!(outcome, Outcome::Unknown(_));
        let (state, why) = match outcome {
            Outcome::Done(why) => (Done, why),
            Outcome::Refused(why) => (Failed, why),
            Outcome::Unknown(why) if open.shown.irreversible => {
                (open.is_moot_when_over, open.awaits_approval) = (false, false);
                (Held, format!("its outcome is unknown and it cannot be undone, so it is not sent again: {why}"))
            }
            Outcome::Unknown(why) => {
                (if may_retry { Waiting } else { Failed }, format!("its outcome is unknown: {why}"))
            }
            Outcome::NotSent(why) => (if may_retry { Waiting } else { Failed }, why),
        };
        let doubts = state == Failed && open.may_have_acted && !why.starts_with("its outcome is unknown");
        let why = if doubts { format!("{why}{DOUBT}") } else { why };
        open.rests_until = Some(Instant::now() + FIRST_REST * (1 << made.saturating_sub(1).min(7)));
        self.failures.extend(matches!(state, Waiting | Held).then(|| format!("{}: {why}", open.shown.command)));
        self.turn(id, state, why, journal);
    }

    /// An operator's word on an action. Gives it as it was.
    pub fn answer(&mut self, id: i64, approves: bool, who: &str, journal: &mut Writer) -> Result<Action, Refusal> {
        let open = self.open.get_mut(&id).ok_or_else(|| Refusal::NotFound(format!("no action {id} is open")))?;
        let before = open.shown.clone();
        match (before.state, approves) {
            (Held, true) => {
                (open.is_approved, open.is_cleared, open.rests_until) = (true, true, None);
                (open.asked, open.earlier_attempts, open.is_moot_when_over) = (wall::now(), before.attempts, false);
                self.turn(id, Waiting, format!("{who} approved it"), journal);
            }
            (Held | Waiting, false) => self.turn(id, Rejected, format!("{who} rejected it"), journal),
            _ => return Err(Refusal::Invalid(format!("{} is not held for an operator", before.command))),
        }
        Ok(before)
    }

    pub fn list(&self) -> Vec<Action> {
        self.open.values().map(|open| open.shown.clone()).collect()
    }

    pub fn count(&self, counters: &mut Counters) {
        [counters.actions_done, counters.actions_failed, counters.actions_withheld] = self.closed;
    }
}
