//! Going on from the journal.

use std::collections::VecDeque;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use adp_runtime::Runner;
use adp_runtime::telemetry::Options;
use adp_sources::{News, Setup};

use super::inbox::DOZE;
use super::{CURSOR, Craft, Cursor, Deployment, Inbox, Message};
use crate::api::{Contact, Counters, Kind, Query};
use crate::config::Settings;
use crate::desk::{Alarms, Desk, Problems};
use crate::intake::Intake;
use crate::journal::Writer;
use crate::machine::Machine;
use crate::outbox::Outbox;
use crate::policy::{self, Policy};
use crate::replay::Replay;
use crate::service::Shared;
use crate::wall;

/// An arrival with fewer bytes is not worth a turn of its own.
const TRICKLE: usize = 16 << 10;

pub(super) fn lesson_key(index: usize) -> String {
    format!("lesson/{index}")
}

/// The engines and the cursor as the last commit left them, if there was one.
fn recover(journal: &Writer, shared: &Shared) -> Result<Option<(Machine, Cursor)>, String> {
    let reader = &journal.reader;
    let (Some(last), Some(cursor)) = (reader.checkpoints()?.pop(), reader.kept(CURSOR)?) else { return Ok(None) };
    let mut replay = Replay::new(reader, &shared.policies, last)?;
    replay.run(i64::MAX, &mut ())?;
    Ok(Some((replay.machine, postcard::from_bytes(&cursor).map_err(|_| reader.failure("its cursor is damaged"))?)))
}

impl Craft {
    pub fn new(
        settings: Settings,
        policy: Arc<Policy>,
        options: &Options,
        shared: Arc<Shared>,
        inbox: Inbox,
    ) -> Result<Self, String> {
        let mut journal = Writer::open(&shared.state.join(&settings.name), settings.retention)?;
        let (machine, cursor) = match recover(&journal, &shared)? {
            Some(recovered) => recovered,
            None => {
                journal.store(&policy.program);
                let identity = format!("{:016x}", getrandom::u64().map_err(|error| error.to_string())?);
                (Machine::new(policy.clone()), Cursor { identity, started_with: policy.hash(), ..Cursor::default() })
            }
        };
        let intakes = settings.sources.iter().enumerate().map(|(index, address)| {
            let lesson = journal.reader.kept(&lesson_key(index))?.unwrap_or_default();
            Ok(Intake::new(address.clone(), options, cursor.bookmarks.get(index).cloned(), lesson))
        });
        let intakes = intakes.collect::<Result<Vec<_>, String>>()?;
        let desk = Desk {
            spacecraft: settings.name.clone(),
            identity: cursor.identity.clone(),
            expect_silence: settings.expect_silence,
            max_age: settings.rules.max_age,
            alarms: Alarms::load(&journal)?,
            outbox: Outbox::load(shared.responder.clone(), &mut journal)?,
            journal,
            problems: Problems::default(),
            counters: Counters::default(),
            silenced: Default::default(),
            causes: Default::default(),
            keys: Default::default(),
            differences: 0,
            live_alarms: 0,
            past_alarms: 0,
        };
        let mut craft = Self {
            shared_until: shared.is_shared.then_some(i64::MAX),
            settings,
            shared,
            machine,
            desk,
            cursor,
            intakes,
            verdicts: Vec::new(),
            inbox,
            outcomes: mpsc::channel(),
            releases: VecDeque::new(),
            dump: None,
            unjournalled: Vec::new(),
            announced: 0,
            committed: Instant::now(),
            has_moved: true,
            is_failing: false,
            contact: Contact::Yes,
            looked: Instant::now(),
            ending: None,
        };
        craft.recall()?;
        craft.resume(policy)?;
        Ok(craft)
    }

    /// Works out again what is not worth keeping in each commit.
    fn recall(&mut self) -> Result<(), String> {
        for (monitor, status) in self.machine.policy.program.monitors.iter().zip(self.machine.live.statuses()) {
            if status.blind && status.has_seen && self.machine.is_silent() {
                self.desk.silenced.insert(monitor.name.clone());
            }
            if status.state.is_some() && !monitor.calls.is_empty() {
                let query = Query { monitor: Some(monitor.name.clone()), kind: Some(Kind::Event), ..Query::default() };
                let events = self.desk.journal.reader.entries(&query)?;
                let alarm = events.into_iter().rfind(|record| record.entry().detail["kind"] == "alarm");
                self.desk.causes.extend(alarm.map(|record| (monitor.name.clone(), record.detail)));
            }
        }
        Ok(())
    }

    /// A policy that has changed since the last start is deployed. One that has not undoes no deployment.
    fn resume(&mut self, policy: Arc<Policy>) -> Result<(), String> {
        let (given, running) = (policy.hash(), self.machine.policy.hash());
        let is_new = std::mem::replace(&mut self.cursor.started_with, given) != given && given != running;
        let feed = if is_new { &policy.program } else { self.machine.feed() };
        self.intakes.iter().try_for_each(|intake| intake.decoder(feed).map(drop))?;
        let deployed = if is_new || given == running { "" } else { ", which was deployed over the one that is given" };
        let (name, url) = (policy::name(if is_new { given } else { running }), &self.intakes[0].status.url);
        self.desk.note("service", format!("started on {url} with the policy {name}{deployed}"));
        if is_new {
            let text = self.deploy(Deployment { policy, shadow: false }).map_err(|refusal| refusal.to_string())?;
            self.desk.note("policy", text);
        }
        self.settle();
        self.hold_again();
        Ok(())
    }

    /// Starts its sources.
    pub fn connect(&mut self) -> Result<(), String> {
        let wanted = self.wanted();
        for (index, intake) in self.intakes.iter_mut().enumerate() {
            let setup = Setup {
                spacecraft: self.settings.name.clone(),
                journal: self.cursor.identity.clone(),
                is_shared: self.shared.is_shared,
                framing: intake.framing(),
                position: intake.bookmark.position.clone(),
                program: self.machine.policy.program.clone(),
                wanted: wanted.clone(),
            };
            let inbox = self.inbox.clone();
            // A source that is kept waiting for a moment brings many rows at once, long before they are due.
            let gathers = wall::duration(self.settings.rules.reorder / 20).min(DOZE);
            let gathers = if intake.address.is_lossy() { Duration::ZERO } else { gathers };
            let sink = Arc::new(move |news| {
                let is_trickle = matches!(&news, News::Data(it) if !it.has_more && it.bytes.len() < TRICKLE);
                let is_sent = inbox.send(Message::News(index, news), Duration::MAX);
                if is_trickle {
                    std::thread::sleep(gathers);
                }
                is_sent
            });
            intake.source = Some(adp_sources::start(&intake.address, setup, sink)?);
        }
        if self.machine.candidate().is_some() {
            self.tell_sources();
        }
        Ok(())
    }

    /// Tells them of the policies, the one that runs last, and of the channels that those read.
    pub(super) fn tell_sources(&self) {
        for source in self.intakes.iter().flat_map(|intake| &intake.source) {
            self.machine.candidate().into_iter().chain([&self.machine.policy]).for_each(|it| source.learn(&it.program));
            source.want(&self.wanted());
        }
    }

    fn wanted(&self) -> Vec<String> {
        self.machine.feed().channels.iter().map(|channel| channel.column().to_owned()).collect()
    }
}
