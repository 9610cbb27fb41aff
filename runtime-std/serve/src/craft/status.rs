//! Where a spacecraft stands.

use std::collections::HashSet;

use adp_runtime::report::explain;
use adp_runtime::{Change, Event, Runner};

use super::Craft;
use crate::api::{Blind, Contact, Status};
use crate::{machine, policy, wall, words};

const MAX_BLIND: usize = 200;

impl Craft {
    /// Names the monitors that have never seen although telemetry comes, as when a channel's name is misspelt.
    pub(super) fn watch_unseen(&mut self) {
        match words::unseen(&machine::unseen(&self.machine.live)) {
            None => self.desk.problems.ended("unseen", "every monitor has had the data to judge"),
            Some(text) => self.desk.problems.lasts("unseen", text, false),
        }
    }

    pub(super) fn status(&self) -> Status {
        let Self { machine, desk, .. } = self;
        let (program, statuses) = (&machine.policy.program, machine.live.statuses());
        let monitors = || program.monitors.iter().zip(&statuses);
        let names = |has: fn(&adp_runtime::Status) -> bool| {
            monitors().filter(move |(_, status)| has(status)).map(|(monitor, _)| monitor.name.as_str())
        };
        let (blind, (contact, silence)) = (names(|it| it.blind).collect::<HashSet<_>>(), self.contact(wall::now()));
        let unexplained = monitors().enumerate().filter(|(_, (monitor, status))| {
            status.blind && (contact == Contact::Yes || !desk.silenced.contains(&monitor.name))
        });
        let unexplained = unexplained.take(MAX_BLIND).map(|(index, (monitor, status))| {
            let event = Event { time: 0, monitor: index, change: Change::Blind, causes: &machine.live.causes(index) };
            Blind { monitor: monitor.name.clone(), why: explain(program, &event), has_seen: status.has_seen }
        });
        let shadow: HashSet<_> =
            program.monitors.iter().filter(|it| it.controls.shadow).map(|it| it.name.as_str()).collect();
        let mut counters = desk.counters.clone();
        desk.outbox.count(&mut counters);
        Status {
            name: self.settings.name.clone(),
            policy: policy::name(program.hash()),
            previous: self.cursor.previous.last().copied().map(policy::name),
            candidate: machine.candidate().map(|candidate| policy::name(candidate.hash())),
            differences: self.cursor.differences + desk.differences,
            sources: self.intakes.iter().map(|intake| intake.status.clone()).collect(),
            contact,
            silent_for: silence.map(|silence| wall::duration(silence).as_secs_f64()),
            time: machine.live.now().map(|now| machine.stage().instant(now)),
            monitors: statuses.len(),
            alarms: desk.alarms.list(|monitor| blind.contains(monitor), |monitor| shadow.contains(monitor)),
            blind_count: blind.len(),
            blind: unexplained.collect(),
            disabled: names(|it| it.disabled).map(str::to_owned).collect(),
            inhibited: names(|it| it.inhibited).map(str::to_owned).collect(),
            shelves: desk.alarms.shelves(),
            actions: desk.outbox.list(),
            problems: desk.problems.list(),
            counters,
        }
    }
}
