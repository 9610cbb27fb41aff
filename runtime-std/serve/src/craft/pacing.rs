//! When rows leave the reorder window, when silence moves time on, and when a dump is run.

use std::time::{Duration, Instant};

use adp_runtime::Time;
use adp_runtime::report::counted;
use adp_runtime::telemetry::{Clock, Row};

use super::Craft;
use crate::api::Contact;
use crate::config::Dates;
use crate::machine::Input;
use crate::outbox::Scene;
use crate::wall::{self, SECOND};
use crate::words;

/// How often it looks again at what waits for no particular moment, and at nothing.
pub const POLL: Duration = Duration::from_millis(50);
const IDLE: Duration = Duration::from_millis(500);
/// How long telemetry must have come before a monitor that has never seen is a problem.
const LOOK: Duration = Duration::from_secs(10);
/// The most samples in the reorder window, and in a dump that is being sorted. The older half then goes on.
const MAX_HELD: usize = 500_000;
const MAX_DUMPED: usize = 4_000_000;
/// The longest that past rows wait for their dump to end.
const LONGEST_DUMP: Duration = Duration::from_secs(900);
/// The most deadlines that are taken before it looks for messages again.
const MAX_TICKS: usize = 1000;

impl Craft {
    /// Starts the wait of the rows that have just joined the reorder window, of which they have `waited` a part.
    pub(super) fn start_window(&mut self, waited: Time) {
        let ((held, size), rules) = (self.machine.held(), self.settings.rules);
        let (Some(first), Some(last)) = (held.front().map(|it| it.time), held.back().map(|it| it.time)) else { return };
        // A backlog is released by its times alone, so that it gives the same events however it is cut up.
        let mut until = last.saturating_sub(rules.max_age).saturating_sub(1);
        if size > MAX_HELD {
            until = until.max(held[held.len() / 2].time);
        }
        if self.releases.back().is_none_or(|(_, time)| *time < last) {
            // The queue stays short while a backlog is read.
            while self.releases.pop_front_if(|(_, time)| *time <= until).is_some() {}
            self.releases.push_back((Instant::now() + wall::duration(rules.reorder - waited), last));
        }
        if first <= until {
            self.release(until);
        }
    }

    /// The same for all that waited when the service stopped.
    pub(super) fn hold_again(&mut self) {
        self.start_window(0);
        let due = Instant::now() + self.settings.dump_wait;
        self.dump = (!self.machine.dumped().0.is_empty()).then_some((due, due + LONGEST_DUMP));
    }

    pub(super) fn release(&mut self, until: Time) {
        self.timed(Input::Release(until), Instant::now());
    }

    /// How far a release may go, if anywhere. The writer of a file may have paused among the rows of one time.
    fn whole(&self, until: Time, wall: Time) -> Option<Time> {
        let unfinished = self.cursor.timeline.unfinished(self.machine.feed().channels.len(), wall);
        let unfinished = unfinished.filter(|_| self.intakes[0].address.is_file());
        let until = unfinished.map_or(until, |time| until.min(time.saturating_sub(1)));
        self.machine.held().0.front().is_some_and(|row| row.time <= until).then_some(until)
    }

    /// An input that was due at some moment, from which its alarms' delay counts.
    fn timed(&mut self, input: Input, due: Instant) {
        self.feed(input);
        let alarms = std::mem::take(&mut self.desk.live_alarms);
        self.unjournalled.extend((alarms > 0).then_some((due, alarms)));
    }

    /// Has the live engine look again, after it was restored or replaced.
    pub(super) fn settle(&mut self) {
        self.machine.live.now().into_iter().for_each(|now| self.timed(Input::Tick(now), Instant::now()));
    }

    /// Holds a row for the engine for the past. One from a dump puts off the run, since more will follow.
    pub(super) fn store(&mut self, row: Row, is_dump: bool) {
        self.desk.counters.past_rows += 1;
        self.feed(Input::Past(row));
        if is_dump || self.dump.is_none() {
            let due = Instant::now() + self.settings.dump_wait;
            let latest = self.dump.map_or(due + LONGEST_DUMP, |(_, latest)| latest);
            self.dump = Some((due.min(latest), latest));
        }
        if let (rows, MAX_DUMPED..) = self.machine.dumped() {
            let mut times: Vec<_> = rows.iter().map(|row| row.time).collect();
            self.run_past(*times.select_nth_unstable(rows.len() / 2).1);
        }
    }

    pub(super) fn run_past(&mut self, until: Time) {
        let times = self.machine.dumped().0.iter().map(|row| row.time).filter(|&time| time <= until);
        let (Some(first), Some(last), count) = (times.clone().min(), times.clone().max(), times.count()) else {
            return;
        };
        self.feed(Input::RunPast(until));
        let (stage, alarms) = (self.machine.stage(), std::mem::take(&mut self.desk.past_alarms));
        let is_dump = self.machine.live.now().is_none_or(|now| now.saturating_sub(first) > self.settings.rules.max_age);
        if is_dump || alarms > 0 || self.intakes.len() > 1 {
            let (rows, alarms) = (counted(count as u64, "past row"), counted(alarms, "new alarm"));
            let text = format!(
                "{rows} from {} to {}: {alarms}; no action is taken on them{}",
                stage.instant(first),
                stage.instant(last),
                words::unseen(self.machine.unseen_in_past()).map(|it| format!("; {it}")).unwrap_or_default()
            );
            self.desk.note("dump", text);
        }
    }

    /// Does what has fallen due, and gives how long it is until more may.
    pub(super) fn keep_time(&mut self, is_drained: bool) -> Duration {
        let (now, wall, rules) = (Instant::now(), wall::now(), self.settings.rules);
        let mut wait = if is_drained { IDLE } else { Duration::ZERO };
        if !self.intakes[0].is_current() {
            return wait;
        }
        if self.cursor.timeline.has_doubts() && is_drained {
            let today = (self.machine.clock == Clock::Dates).then(|| wall.saturating_add(self.machine.shift));
            self.judge(|timeline, turn| timeline.wait(wall, today, turn));
            self.start_window(0);
            wait = POLL;
        }
        while let Some((due, until)) = self.releases.pop_front_if(|(due, _)| *due <= now) {
            self.whole(until, wall).into_iter().for_each(|until| self.timed(Input::Release(until), due));
        }
        // A row that repeats the last time released has no wait of its own.
        if self.releases.is_empty() && !self.machine.held().0.is_empty() {
            self.start_window(0);
        }
        if self.dump.take_if(|(due, _)| *due <= now).is_some() {
            self.run_past(Time::MAX);
        }
        let dues = self.releases.front().map(|(due, _)| *due).into_iter().chain(self.dump.map(|(due, _)| due));
        wait = dues.map(|due| due.saturating_duration_since(now)).fold(wait, Duration::min);

        // Time goes only as far as the deadlines need, so that as few rows as can be come too late.
        let is_silent =
            rules.ticks && is_drained && self.machine.held().0.is_empty() && self.machine.live.now().is_some();
        if let Some(certain) = self.cursor.timeline.certain(rules, wall).filter(|_| is_silent) {
            for _ in 0..MAX_TICKS {
                let deadline = self.machine.live.deadline();
                if deadline > certain.min(Time::MAX - 1) {
                    break;
                }
                self.timed(Input::Tick(deadline), now);
            }
            wait = wait.min(wall::duration(self.machine.live.deadline().saturating_sub(certain)));
        }
        self.watch_contact(wall);
        wait
    }

    /// How things stand with the signal, and how long it has been silent.
    pub(super) fn contact(&self, wall: Time) -> (Contact, Option<Time>) {
        let Some((_, at)) = self.cursor.timeline.newest() else { return (Contact::Never, None) };
        let (rules, silence) = (self.settings.rules, wall.saturating_sub(at).max(0));
        let quiet =
            self.machine.policy.quiet.unwrap_or(rules.max_age).saturating_add(self.cursor.timeline.patience(rules));
        let contact = match self.settings.expect_silence {
            _ if silence < quiet => Contact::Yes,
            Some(most) if silence <= most => Contact::Between,
            _ => Contact::Lost,
        };
        (contact, Some(silence))
    }

    /// Says what the engine cannot: that a pass is overdue, or that a source which does not move time has stopped.
    fn watch_contact(&mut self, wall: Time) {
        let (contact, silence) = self.contact(wall);
        let before = std::mem::replace(&mut self.contact, contact);
        if contact != Contact::Yes || before != Contact::Yes {
            self.looked = Instant::now();
        } else if self.looked.elapsed() >= LOOK {
            self.looked = Instant::now();
            self.watch_unseen();
        }
        if contact != Contact::Lost || before == Contact::Lost {
            return;
        }
        let silence = wall::span(silence.unwrap_or(0));
        if self.settings.expect_silence.is_some() {
            self.desk.note("signal", format!("contact is overdue: no telemetry for {silence}"));
        } else if !self.settings.rules.ticks || self.machine.policy.quiet.is_none() {
            self.desk.note("signal", format!("no telemetry for {silence}; monitors stand as the last row left them"));
        }
    }

    /// What the outbox judges by.
    pub(super) fn scene(&self) -> Scene {
        let (wall, timeline) = (wall::now(), &self.cursor.timeline);
        let today = (self.machine.clock == Clock::Dates && self.settings.dates == Dates::Utc).then_some(wall);
        let (contact, silence) = self.contact(wall);
        let usual =
            timeline.pause().saturating_mul(5).max(3 * SECOND).saturating_add(timeline.patience(self.settings.rules));
        let now = timeline.now(wall).unwrap_or(Time::MIN);
        // A date that is still to come does not show that its row is fresh.
        let is_dated = today.is_some_and(|today| now.saturating_sub(self.machine.shift) <= today + SECOND);
        Scene {
            wall,
            now,
            today,
            max_age: self.settings.rules.max_age,
            is_current: self.intakes[0].is_current()
                && (is_dated || !timeline.is_racing(wall))
                && !timeline.is_waiting(self.settings.rules, wall),
            shared_until: self.shared_until,
            contact,
            // The engine must have seen what contact has brought, which may end an action's cause.
            is_heard: contact == Contact::Yes
                && silence.is_some_and(|silence| silence < usual)
                && self.has_seen_contact(),
        }
    }

    fn has_seen_contact(&self) -> bool {
        let first = self.machine.held().0.front().map(|row| row.time);
        let gap = first.zip(self.machine.last_row()).map_or(0, |(first, last)| first.saturating_sub(last));
        !self.machine.is_silent() && gap < self.machine.policy.quiet.unwrap_or(self.settings.rules.max_age)
    }
}
