//! Follows some monitors through a recording: when any was in alarm, and when they could not judge.

use adp_runtime::{Change, Event, Program, Severity, Status};

use crate::stretches::{Nanos, Stretches};

/// The times at which something held.
#[derive(Default)]
struct Trace {
    past: Stretches,
    since: Option<Nanos>,
}

impl Trace {
    /// What starts and ends at one time is taken to last for `least`.
    fn set(&mut self, now: Nanos, holds: bool, least: Nanos) {
        if holds {
            self.since.get_or_insert(now);
        } else if let Some(since) = self.since.take() {
            self.past.push(since..now.max(since + least));
        }
    }

    fn end(mut self, end: Nanos) -> Stretches {
        self.set(end, false, 0);
        self.past
    }
}

pub(crate) fn cannot_judge(status: &Status) -> bool {
    !status.has_seen || status.blind || status.inhibited || status.disabled
}

/// What the monitors did, together.
pub(crate) struct Watched {
    pub alarms: Stretches,
    /// None was in alarm, and none could judge.
    pub blind: Stretches,
    /// At least one could not judge.
    pub impaired: Stretches,
}

pub(crate) struct Watch {
    severity: Severity,
    /// By monitor: where it stands, if it is followed.
    statuses: Vec<Option<Status>>,
    followed: usize,
    /// Those that have never had the data to judge.
    unseen: Vec<usize>,
    in_alarm: usize,
    unable: usize,
    alarms: Trace,
    blind: Trace,
    impaired: Trace,
}

impl Watch {
    pub fn new(program: &Program, monitors: &[usize], severity: Severity) -> Self {
        let mut statuses = vec![None; program.monitors.len()];
        for &index in monitors {
            let disabled = program.monitors[index].controls.starts_disabled;
            statuses[index] = Some(Status { state: None, blind: false, has_seen: false, inhibited: false, disabled });
        }
        Self {
            severity,
            statuses,
            followed: monitors.len(),
            unseen: monitors.to_vec(),
            in_alarm: 0,
            unable: monitors.len(),
            alarms: Trace::default(),
            blind: Trace { since: Some(Nanos::MIN), ..Trace::default() },
            impaired: Trace { since: Some(Nanos::MIN), ..Trace::default() },
        }
    }

    pub fn unseen(&self) -> &[usize] {
        &self.unseen
    }

    pub fn event(&mut self, event: &Event) {
        self.update(event.time.into(), event.monitor, |status| match event.change {
            Change::Alarm { to, .. } => status.state = to,
            Change::Blind | Change::Sighted => status.blind = event.change == Change::Blind,
            Change::Inhibited | Change::Uninhibited => status.inhibited = event.change == Change::Inhibited,
            Change::Disabled | Change::Enabled => status.disabled = event.change == Change::Disabled,
            Change::Reset | Change::Action { .. } | Change::Withheld { .. } => {}
        });
    }

    /// A first sight is no event, so it must be looked for after each frame while any monitor is [`Self::unseen`].
    pub fn look(&mut self, now: Nanos, statuses: &[Status]) {
        let seen: Vec<_> = self.unseen.extract_if(.., |monitor| statuses[*monitor].has_seen).collect();
        seen.into_iter().for_each(|monitor| self.update(now, monitor, |status| status.has_seen = true));
    }

    fn update(&mut self, now: Nanos, monitor: usize, change: impl FnOnce(&mut Status)) {
        let Some(status) = &mut self.statuses[monitor] else { return };
        let weigh = |it: &Status| [it.state >= Some(self.severity), cannot_judge(it)].map(usize::from);
        let before = weigh(status);
        change(status);
        let after = weigh(status);
        self.in_alarm = self.in_alarm + after[0] - before[0];
        self.unable = self.unable + after[1] - before[1];
        self.alarms.set(now, self.in_alarm > 0, 1);
        self.blind.set(now, self.in_alarm == 0 && self.unable == self.followed, 0);
        self.impaired.set(now, self.unable > 0, 0);
    }

    pub fn end(self, end: Nanos) -> Watched {
        Watched { alarms: self.alarms.end(end), blind: self.blind.end(end), impaired: self.impaired.end(end) }
    }
}
