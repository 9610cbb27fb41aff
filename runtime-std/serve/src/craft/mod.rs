//! One spacecraft's thread: arrivals in, and commits and actions out. All that depends on a clock is decided here.

mod arrivals;
mod commands;
mod inbox;
mod pacing;
mod start;
mod status;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};

use adp_respond::Outcome;
use adp_runtime::{Program, Time, report};
use adp_sources::News;
use serde::{Deserialize, Serialize};

pub use self::commands::Deployment;
pub use self::inbox::{Inbox, Mail, inbox};
use crate::api::{Command, Contact, Kind, LATENCY_BOUNDS, Refusal, Status};
use crate::config::Settings;
use crate::desk::Desk;
use crate::intake::{Bookmark, Intake};
use crate::machine::{Input, Machine};
use crate::service::Shared;
use crate::timeline::{Timeline, Verdict};
use crate::wall;

/// The longest that recorded rows wait for a commit, if they have caused nothing.
const COMMIT_PERIOD: Duration = Duration::from_millis(200);
const RETRY_PERIOD: Duration = Duration::from_secs(1);
/// The longest that it goes on taking messages before it releases and commits.
const SHIFT: Duration = Duration::from_millis(2);
const CURSOR: &str = "cursor";

/// An action, and how an attempt at it ended.
type Ended = (i64, Outcome);

pub enum Message {
    /// From the source with this index.
    News(usize, News),
    Status(Sender<Status>),
    Command(String, Command, Option<Deployment>, Sender<Result<String, Refusal>>),
    Stop,
}

/// What each commit says of where things stand, besides the engines.
#[derive(Default, Serialize, Deserialize)]
struct Cursor {
    identity: String,
    bookmarks: Vec<Bookmark>,
    timeline: Timeline,
    /// The policy that it was last started with, which a deployment may have replaced.
    started_with: u64,
    /// The policies to roll back to, oldest first.
    previous: Vec<u64>,
    differences: u64,
}

pub struct Craft {
    settings: Settings,
    shared: Arc<Shared>,
    machine: Machine,
    desk: Desk,
    cursor: Cursor,
    intakes: Vec<Intake>,
    verdicts: Vec<Verdict>,
    inbox: Inbox,
    outcomes: (Sender<Ended>, Receiver<Ended>),
    /// When rows leave the reorder window, and up to which time.
    releases: VecDeque<(Instant, Time)>,
    /// When the rows that wait for the engine for the past are run, and the latest that this may become.
    dump: Option<(Instant, Instant)>,
    /// When the alarms that are not committed left the reorder window, and how many they are.
    unjournalled: Vec<(Instant, u64)>,
    /// How many of the uncommitted entries listeners have had.
    announced: usize,
    committed: Instant,
    has_moved: bool,
    is_failing: bool,
    contact: Contact,
    /// When it last looked for monitors that have never seen.
    looked: Instant,
    /// In a shared fleet: the end of what was there before this instance took over.
    shared_until: Option<Time>,
    /// Why it stops.
    ending: Option<Result<(), String>>,
}

impl Craft {
    /// Serves until it is stopped, or finds at once that its file cannot be read.
    pub fn run(mut self, inbox: &Mail) -> Result<(), String> {
        while self.ending.is_none() {
            let feed = self.machine.feed().clone();
            self.run_with(&feed, inbox);
        }
        self.intakes.iter_mut().for_each(|intake| intake.source = None);
        self.finish_sending();
        self.desk.note("service", "stopped".into());
        self.commit(true);
        self.ending.take().unwrap_or(Ok(()))
    }

    /// Serves for as long as the channels are those of `feed`.
    fn run_with(&mut self, feed: &Arc<Program>, inbox: &Mail) {
        let mut decoders: Vec<_> = (0..self.intakes.len()).map(|index| self.decoder(index, feed)).collect();
        let mut wait = Duration::ZERO;
        loop {
            inbox.wait(wait);
            let (mut next, start) = (inbox.take(), Instant::now());
            let mut is_drained = true;
            while let Some(message) = next {
                match message {
                    Message::News(index, news) => self.hear(index, news, &mut decoders[index], feed),
                    Message::Status(reply) => _ = reply.send(self.status()),
                    Message::Command(who, command, policy, reply) => {
                        _ = reply.send(self.command(&who, command, policy))
                    }
                    Message::Stop => self.ending = Some(Ok(())),
                }
                if self.ending.is_some() || !Arc::ptr_eq(feed, self.machine.feed()) {
                    return;
                }
                is_drained = start.elapsed() < SHIFT;
                next = is_drained.then(|| inbox.take()).flatten();
            }
            wait = self.keep_time(is_drained);
            wait = wait.min(self.commit_if_due());
            if self.dispatch() {
                wait = wait.min(self.commit_if_due()).min(pacing::POLL);
            }
        }
    }

    /// Records an input, and gives it to the engines.
    fn feed(&mut self, input: Input) {
        self.desk.journal.record(&input);
        if let Err(error) = self.machine.apply(input, &|_| Err("no policy is at hand".into()), &mut self.desk) {
            self.desk.problems.happened("engine", format!("the engine refused a frame: {error}"));
        }
    }

    /// Gives how long it is until a commit may be due.
    fn commit_if_due(&mut self) -> Duration {
        let (desk, now) = (&mut self.desk, wall::now());
        std::mem::take(&mut desk.outbox.failures).into_iter().for_each(|text| desk.problems.happened("delivery", text));
        desk.problems.take_notes(now).into_iter().for_each(|(topic, text)| desk.note(topic, text));
        for monitor in desk.alarms.overdue(now) {
            desk.alarms.unshelve(&monitor, &mut desk.journal);
            desk.note("shelf", format!("{monitor} is off the shelf, whose time is up"));
        }
        if desk.journal.is_clean() && !self.has_moved {
            return Duration::MAX;
        }
        let period = if self.is_failing { RETRY_PERIOD } else { COMMIT_PERIOD };
        let left = period.saturating_sub(self.committed.elapsed());
        if left.is_zero() || desk.journal.is_urgent() && !self.is_failing {
            return if self.commit(false) { Duration::MAX } else { Duration::ZERO };
        }
        if self.is_failing {
            self.announce(false);
        }
        left
    }

    /// Whether it succeeded. If not, detection goes on, and what is new is still shown.
    fn commit(&mut self, is_durable: bool) -> bool {
        self.cursor.bookmarks = self.intakes.iter().map(|intake| intake.bookmark.clone()).collect();
        self.cursor.differences += std::mem::take(&mut self.desk.differences);
        let Desk { journal, problems, counters, .. } = &mut self.desk;
        journal.keep(CURSOR.into(), Some(postcard::to_stdvec(&self.cursor).expect("it is plain data")));
        let outcome = journal.commit(&self.machine, is_durable);
        (self.committed, self.has_moved, self.is_failing) = (Instant::now(), false, outcome.is_err());
        match outcome {
            Ok(()) => {
                problems.ended("journal", "the journal is being written again");
                for (since, count) in self.unjournalled.drain(..) {
                    let seconds = since.elapsed().as_secs_f64();
                    counters.latency[LATENCY_BOUNDS.partition_point(|&bound| bound < seconds)] += count;
                    counters.latency_sum += seconds * count as f64;
                }
            }
            Err(error) => {
                counters.journal_failures += 1;
                self.unjournalled.clear();
                problems.lasts("journal", format!("the journal cannot be written, and waits in memory: {error}"), true);
            }
        }
        self.announce(!self.is_failing);
        !self.is_failing
    }

    /// Tells listeners of new entries.
    fn announce(&mut self, is_committed: bool) {
        let journal = &mut self.desk.journal;
        for record in journal.entries[self.announced..].iter().filter(|record| !record.folded) {
            self.shared.announce(&self.settings.name, record);
            let source = self.intakes[0].source.as_ref().filter(|_| matches!(record.kind, Kind::Event | Kind::Past));
            source.into_iter().for_each(|source| source.tell(&record.detail));
        }
        if is_committed {
            journal.entries.clear();
            journal.entries.shrink_to(1024);
        } else if let lost @ 1.. = journal.shed() {
            self.desk
                .problems
                .happened("lost", format!("the journal lacks {lost} entries, which did not fit in memory"));
        }
        self.announced = self.desk.journal.entries.len();
    }

    /// Starts the actions that may go. Gives whether anything about them is to be committed or waited for.
    fn dispatch(&mut self) -> bool {
        let scene = self.scene();
        let Desk { outbox, journal, .. } = &mut self.desk;
        self.outcomes.1.try_iter().for_each(|(id, outcome)| outbox.settle(id, outcome, journal));
        let sending = outbox.review(&scene, journal);
        let may_commit = !self.is_failing || self.committed.elapsed() >= COMMIT_PERIOD;
        let is_journalled = !sending.is_empty() && may_commit && self.commit(true);
        for id in sending {
            let Some(mut job) = self.desk.outbox.job(id, is_journalled, &mut self.desk.journal) else { continue };
            let (responder, outcomes, inbox) =
                (&self.desk.outbox.responder, self.outcomes.0.clone(), self.inbox.clone());
            if responder.terms(&job.action).is_some_and(|terms| terms.wants_values) {
                job.values = report::values(&self.machine.live);
            }
            let done = move |outcome| _ = (outcomes.send((id, outcome)), inbox.ring());
            responder.start(job, Box::new(done));
        }
        self.desk.journal.is_urgent() || self.desk.outbox.is_busy()
    }

    /// Gives attempts that are under way a moment to end, so that a stop leaves few outcomes unknown.
    fn finish_sending(&mut self) {
        let (Desk { outbox, journal, .. }, until) = (&mut self.desk, Instant::now() + Duration::from_secs(3));
        while outbox.is_sending()
            && let Ok((id, outcome)) = self.outcomes.1.recv_timeout(until.saturating_duration_since(Instant::now()))
        {
            outbox.settle(id, outcome, journal);
        }
    }
}
